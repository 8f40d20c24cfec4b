"""How alike two memories are, and whether a new one repeats an old one."""

import sqlite3
from collections import Counter

from tausik.knowledge import index
from tausik.knowledge.words import distinct_words, telling_words

THRESHOLD = 0.85
_BANDS, _BAND_WORDS, _BAND_ROWS, _COMPARED = 8, 3, 100, 4
_LONGEST_COMPARED = 2000


def joined(title: str, content: str) -> str:
    return f"{title} {content}"


def ratio(first: str, second: str, at_least: float = 0) -> float:
    """That of `SequenceMatcher(None, first, second, autojunk=False)`, or 0 as soon as it cannot reach `at_least`.

    difflib compares character by character in Python. Finding each block with `str.find` is many times faster.
    """
    total, waiting = len(first) + len(second), [(first, second)]
    possible = min(len(first), len(second))  # the characters that are matched, or may still be
    while waiting:
        left, right = waiting.pop()
        start, size = _longest_block(left, right)
        possible += size - min(len(left), len(right))
        if size:
            other = right.find(left[start : start + size])
            for sides in ((left[:start], right[:other]), (left[start + size :], right[other + size :])):
                if all(sides):
                    possible += min(map(len, sides))
                    waiting.append(sides)
        if total and 2 * possible / total < at_least:
            return 0
    return 2 * possible / total if total else 1


def repeated(db: sqlite3.Connection, type_: str, title: str, content: str) -> tuple[float, int] | None:
    """The likeness and id of an indexed memory that this text nearly repeats.

    A near copy keeps most words, so it has all three of at least one group of them, and little else has.
    """
    text = joined(title, content)[:_LONGEST_COMPARED]
    words = sorted(telling_words(text) or distinct_words(text), key=len, reverse=True)[: _BANDS * _BAND_WORDS]
    bands = min(len(words), _BANDS)
    queries = (index.all_of(words[band::bands]) for band in range(bands))
    votes = Counter(number for query in queries for number in index.newest(db, query, index.MEMORY, _BAND_ROWS))
    scores: list[tuple[float, int]] = []
    for number, _ in votes.most_common():
        for row in db.execute("SELECT title, content FROM memory WHERE id = ? AND type = ?", (number, type_)):
            scores.append((ratio(text, joined(*row)[:_LONGEST_COMPARED], THRESHOLD), number))
        if len(scores) == _COMPARED:
            break
    return max((score for score in scores if score[0]), key=lambda score: (score[0], -score[1]), default=None)


def _longest_block(left: str, right: str) -> tuple[int, int]:
    """The start in `left` and the size of the longest text that both have; of equal ones, the first."""
    best = size = start = 0
    while start + size < len(left):
        if left[start : start + size + 1] in right:
            best, size, step = start, size + 1, 1
            while start + size + step <= len(left) and left[start : start + size + step] in right:
                size, step = size + step, step * 2
        else:
            # No longer block can hold all of an end that `right` lacks.
            half = (size + 1) // 2
            start += 1 if left[start + half : start + size + 1] in right else half + 1
    return best, size
