"""Seeded damage to texts and to JSON values, and the bounds within which a reader has to answer."""

import os
import time
from contextlib import contextmanager

import pytest

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))  # multiplies every count of rounds
_MEMORY = 1 << 30
PIECES = (
    *"\0\x1b\r\n\t \"'`\\%#*?:;,.-=|&!@{}[]()<>/",
    *("", "\r\n", "\ufeff", "\u2028", "\u202e", "\x85", "ё", "İ", "ß", "😀", "²", "٣", "e\u0301", "\udcff", "\ud800"),
    *("::", "..", "../", "--", "---\n", "%ff", "%00", "\\ud800", "\\u0000", "&a ", "*a", "!!", "? ", "```", "~x"),
    *("0", "-1", "1e999", "nan", "inf", "null", "true", "9" * 19, "9" * 5000, "x" * 300, "0001-01-01T00:00+23:59"),
    *("AC-1: ", "manual:", "NEAR(", "OR", "HEAD", "job", "1", "src/money.py"),
)
VALUES = (None, True, 0, -1, 1.5, 1 << 70, float("inf"), [], {}, [[]], [None], [1], {"a": {}}, *PIECES)


def rounds(count):
    return range(count * SCALE)


def noise(chance):
    return "".join(chance.choices(PIECES, k=chance.randint(1, 4)))


def damaged(text, chance):
    """With a few stretches dropped, doubled or replaced."""
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        end = start + chance.choice((0, 0, 1, 3, 20, len(text)))
        text = text[:start] + chance.choice((noise(chance), noise(chance), "", text[start:end] * 2)) + text[end:]
    return text


def as_bytes(text):
    return text.replace("\ud800", "\udc80").encode("utf-8", "surrogateescape")


def altered(value, chance):
    """With one member, at any depth, replaced or left out."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(VALUES)
    copy, place = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del copy[place]
    else:
        copy[place] = altered(value[place], chance)
    return copy


@contextmanager
def bounded(seconds):
    """Of CPU time, and with a gigabyte more memory than the process has now."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_AS)
    if os.path.exists("/proc/self/statm"):
        with open("/proc/self/statm", "rb") as sizes:
            cap = int(sizes.read().split()[0]) * resource.getpagesize() + _MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    started = time.process_time()
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert time.process_time() - started < seconds
