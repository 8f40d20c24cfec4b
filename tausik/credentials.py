"""Spots text that looks like a credential, before it reaches a file that goes into git."""

import re
from collections.abc import Iterator

_KINDS = {
    "a private key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "an AWS access key": r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20})",
    "a GitLab token": r"\bglpat-[\w-]{20}",
    "a Slack token": r"\bxox[abprs]-[\w-]{10}|hooks\.slack\.com/services/\w",
    "a Google API key": r"\bAIza[\w-]{35}",
    "a package registry token": r"\b(pypi-AgE[\w-]{20}|npm_[A-Za-z0-9]{30}|hf_[A-Za-z0-9]{30})",
    "an API key": r"\b(sk-(?=[\w-]{0,40}\d)[\w-]{20}|[sr]k_(live|test)_[A-Za-z0-9]{16})",
    "a JSON web token": r"\beyJ[\w-]{8,500}\.eyJ[\w-]{8}",
    "a password in a URL": r"://[^\s/:@]{0,100}:(?![$<{*])[^\s/@]{1,200}@",
    "an authorization header": r"(?i:\b(bearer|authorization: basic)) (?=\S{0,60}[\d=])[\w.~+/=-]{16}",
    "a Telegram token": r"\b\d{8,10}:AA[\w-]{30}",
    "a password on a command line": (
        r"(--pass(word)?[ =](?=\S{0,60}\d)|\bcurl\b.{0,200} (-u|--user) [^\s:]{1,60}:|\bmysql\w*\b.{0,200} -p)"
        r"(?![$<{*\"'])\S{4}"
    ),
    # With no space around it, this is no prose and no Python.
    "a password": (
        r"(?i:pass(word|wd|phrase)?)(?<![a-z]pass)="
        r"(?![$<{*]|(?i:pass|none|true|false|your|xxx))[^\W_]{8,80}(?![\w.(\[])"
    ),
    # A value with a digit in it: "the password: required" is prose.
    "a password or key": (
        r"(?i:(password|passwd|_pass|secret|token|(api|access|secret|private|signing)[_-]?key|пароль))"
        r"([\"']? ?[:=] ?|(?<=password) is )[\"']?(?![A-Za-z_][\w.]{0,80}[(\[])"
        r"(?![$<{*])(?=[^\s\"']{0,80}\d)(?=[^\s\"']{0,80}[^\W\d])[^\s\"':(]{7}(?![\w/.]{0,200}\.py\b)"
    ),
}


def credential_in(text: str) -> str | None:
    """What kind it is. Never the text itself, which would then be in a log."""
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, text)), None)


def credential_spans(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each. A pattern knows how one begins, so the span goes on to where it must be over."""
    for kind, pattern in _KINDS.items():
        rest = r"(?s:.*?-----END [^\n]*|.*)" if "BEGIN" in pattern else r"\S*"
        yield from ((kind, *found.span()) for found in re.finditer(f"(?:{pattern}){rest}", text))
