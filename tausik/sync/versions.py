"""One field's history. Two histories join to the same result in any order, so no clone has to be the judge.

A version's id is its generation and a checksum of its value, so the same change has the same id in every clone.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tausik.sync.masks import shared_by

REDACTION = "r"  # after the id of a version that a redaction made
OVERRULED = "x"  # after the id of one that was dropped, since its author did not know of a redaction
_as_json = json.JSONEncoder(sort_keys=True).encode


def checksum(value: Any) -> str:
    return hashlib.sha256(_as_json(value).encode()).hexdigest()[:8]


def checksum_in(version: str) -> str:
    return version.partition("-")[2][:8]


def age(version: str) -> tuple[int, str]:
    return int(version.partition("-")[0]), version


class Field(NamedTuple):
    heads: Mapping[str, Any] = {}  # the versions that nothing has replaced, with their values
    seen: frozenset[str] = frozenset()  # those, and all that they replaced

    @property
    def values(self) -> list[Any]:
        """The one in force comes first. More than one is a conflict."""
        if len(self.heads) < 2:
            return list(self.heads.values()) or [None]
        newest = (self.heads[version] for version in sorted(self.heads, key=age, reverse=True))
        return list({checksum(value): value for value in newest}.values())

    @property
    def redactions(self) -> set[str]:
        return {version for version in self.seen if version.endswith(REDACTION)}

    def replaced_by(self, values: Iterable[Any], mark: str = "") -> "Field":
        generation = max((age(version)[0] for version in self.seen), default=0) + 1
        heads = {f"{generation}-{checksum(value)}{mark}": value for value in values}
        return Field(heads, self.seen.union(heads))

    def without_rivals(self) -> "Field":
        return self._replace(heads={version: self.heads[version] for version in sorted(self.heads, key=age)[-1:]})


def join(one: Field, other: Field) -> Field:
    if one == other:
        return one
    pairs = ((one, other), (other, one))
    heads = {v: own.heads[v] for own, far in pairs for v in own.heads if v in far.heads or v not in far.seen}
    seen = one.seen | other.seen
    # What was written without knowing of a redaction may hold the redacted text.
    if informed := [own for own, far in pairs if own.redactions >= far.redactions]:
        allowed = {version: value for own in informed for version, value in own.heads.items()}
        seen |= _overruled(heads.keys() - allowed.keys())
        return Field({version: heads[version] for version in heads.keys() & allowed.keys()} or allowed, seen)
    both = sorted([one.values[0], other.values[0]], key=checksum)
    return Field({}, seen | _overruled(heads)).replaced_by([shared_by(*both)], REDACTION)


def _overruled(versions: Iterable[str]) -> set[str]:
    return {version + OVERRULED for version in versions if not version.endswith(REDACTION)}
