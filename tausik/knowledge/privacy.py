"""Finds what must not leave a project: paths, addresses, private URLs, blocklisted names and credentials."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from tausik.config.settings import publication
from tausik.credentials import credential_spans
from tausik.knowledge.spans import Spans

PATH, EMAIL, URL, PROJECT, CREDENTIAL = "path", "email", "url", "project", "credential"
_REST = r"[^\s\"'`<>|]*[^\s\"'`<>|.,;:!?)\]]"  # punctuation at the end is the sentence's
_SPACED = r"(?:[^\s\"'`<>|]* [^\s\"'`<>|/\\]+[/\\])*"  # a folder's name may hold a space, as a user's name does
_PATHS = (
    rf"(?<![\w/\\])(?:[A-Za-z]:[\\/](?!/)|\\\\(?=[\w.$-]{{2,}}\\)|file://){_SPACED}{_REST}",
    # Also after a scheme such as sqlite:/// or an option such as -I.
    rf"(?:(?<![\w/.~*)\]}}<>])|(?<=://)|(?<=:///)|(?<=-[A-Za-z]))/(?:home|Users|Volumes|root)/{_SPACED}{_REST}",
    rf"(?<=:///)/[\w.@-]+/{_REST}",
    # Not the route of a request, nor what every machine has.
    rf"(?<![\w/.~*)\]}}<>])(?<!GET )(?<!PUT )(?<!POST )(?<!PATCH )(?<!DELETE )"
    rf"/(?!(?:api|v\d+|dev|proc)/|usr/bin/env\b|[\w/-]+/[{{<:])[\w.@-]+/{_REST}",
)
_EMAIL = r"(?<![\w.%+-])[\w.%+-]+@(?!\dx\.)(?:[\w-]+\.)+[^\W\d_]{2,}"
_URL = rf"(?<![\w+])[A-Za-z][A-Za-z0-9+]{{1,30}}://(?=(?:[^\s/@]*@)?(\[[\w:.]+\]|[\w.-]+)){_REST}\]?"
_ADDRESS = r"(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}(?!\.?\w)"
# With no scheme before it, a dotted name may be a module's, so it has to end as a host's does.
_HOST = (
    r"(?<![\w.-])(?:(?:[\w-]+\.)+(?:internal|intranet|corp|lan)"
    r"|(?:[\w-]+\.)*(?:internal|intranet|corp)\.(?:[\w-]+\.)*(?:com|net|org|io|dev|ru))(?!\.?[\w(-])"
)
_PRIVATE_LABELS = frozenset({"internal", "intranet", "corp", "local", "localhost", "localdomain", "lan", "svc"})
_PRIVATE_ENDINGS = (".home", ".home.arpa", ".private", ".ts.net")


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    what: str  # in words


class Scrubber:
    def __init__(self, root: Path, more_names: Iterable[str] = ()) -> None:
        names = [*(name for names in publication(root, "project_names") for name in names), *more_names]
        self._names = [name_pattern(spelling) for name in names for spelling in spellings(name)]
        self._private = [pattern for patterns in publication(root, "private_url_patterns") for pattern in patterns]
        self._listed: dict[str, Spans | None] = {}  # a text or a URL -> where those match it; None if none does

    def read_ahead(self, texts: Iterable[str]) -> None:
        """The user's own patterns take a process, which so serves many texts."""
        if not self._private:
            return
        from tausik.knowledge.expressions import spans_in_time

        unread = [text for text in texts if text not in self._listed]
        pieces = list(dict.fromkeys([*unread, *(url[0] for text in unread for url in re.finditer(_URL, text))]))
        found = spans_in_time(pieces, self._private, re.IGNORECASE, "a pattern in publication.private_url_patterns")
        self._listed |= {piece: found.get(number) for number, piece in enumerate(pieces)}

    def findings(self, text: str, *, every_url: bool = False) -> list[Finding]:
        """In the order of the text. Those that overlap are one."""
        self.read_ahead([text])
        found: list[Finding] = []
        for one in sorted(self._all(text, every_url), key=lambda one: (one.start, -one.end)):
            if found and one.start < found[-1].end:
                worse = one if one.kind == CREDENTIAL else found[-1]
                found[-1] = worse._replace(start=found[-1].start, end=max(one.end, found[-1].end))
            else:
                found.append(one)
        return found

    def masked(self, text: str) -> str:
        """For publication, where no URL is taken to be public."""
        pieces, done = [], 0
        for start, end, kind, _ in self.findings(text, every_url=True):
            pieces += [text[done:start], placeholder(kind)]
            done = end
        return "".join([*pieces, text[done:]])

    def _all(self, text: str, every_url: bool) -> Iterator[Finding]:
        for what, start, end in credential_spans(text):
            yield Finding(start, end, CREDENTIAL, what)
        for url in re.finditer(_URL, text):
            if every_url or self._listed.get(url[0]) is not None or _is_private(url[1]):
                yield Finding(*url.span(), URL, "a private URL")
        yield from (Finding(start, end, URL, "a private address") for start, end in self._listed.get(text) or ())
        for patterns, flags, kind, what in (
            (_PATHS, 0, PATH, "an absolute path"),
            ([_EMAIL], 0, EMAIL, "an e-mail address"),
            ([_ADDRESS, _HOST], re.IGNORECASE, URL, "a private address"),
            (self._names, re.IGNORECASE, PROJECT, "the name of a project"),
        ):
            matches = (found for pattern in patterns for found in re.finditer(pattern, text, flags))
            yield from (Finding(*found.span(), kind, what) for found in matches if found[0])


def texts_of(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text of a record, with the name of its field."""
    for name, value in fields.items():
        yield from ((name, text or "") for text in (value if isinstance(value, list) else [value]))


def placeholder(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def spellings(text: str) -> list[str]:
    """An accent is part of its letter, or a character of its own, as macOS has it."""
    return list(dict.fromkeys([text, *(normalize(form, text) for form in ("NFC", "NFD"))]))


def name_pattern(name: str) -> str:
    """`acme-shop` is also `Acme Shop` and `acme_shop_db`, and is in `AcmeShopClient`. To be used ignoring case."""
    body = r"[\s_.-]?".join(map(re.escape, re.findall(r"[^\s_.-]+", name) or [name]))
    hump = r"(?-i:(?<=[a-z])(?=[A-Z]))"
    return rf"(?:(?<![^\W\d_])|{hump}){body}(?:(?![^\W\d_])|{hump})"


def _is_private(host: str) -> bool:
    host = host.lower().strip("[].")
    with suppress(ValueError):
        return not ip_address(host).is_global
    return "." not in host or host.endswith(_PRIVATE_ENDINGS) or not _PRIVATE_LABELS.isdisjoint(host.split("."))
