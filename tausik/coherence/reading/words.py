"""The words by which a text may name a module."""

import re
from collections.abc import Iterable

_QUALIFIED = re.compile(r"(?<!\w)\w++(?:[./:\\]\w++)++|(?:\bimport|\bfrom|-m|::)[ \t]++\w++(?![./])|`\w++`")
_WORD = re.compile(r"\w+")


def read(text: bytes) -> str:
    """Of a file of settings, or a script: any word."""
    return "" if b"\0" in text else joined(_WORD.findall(text.decode("utf-8", "replace")))


def in_prose(text: str) -> set[str]:
    """Only those that are written as code is."""
    return set(_WORD.findall(" ".join(_QUALIFIED.findall(text))))


def joined(words: Iterable[str]) -> str:
    return " ".join(sorted(set(words)))
