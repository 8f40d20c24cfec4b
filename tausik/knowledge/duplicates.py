"""Finds every pair of near-duplicate memories. Cheap bounds set most pairs aside, and none that could qualify."""

import heapq
from bisect import bisect_left
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from tausik.errors import TausikError
from tausik.knowledge.records import viewing
from tausik.knowledge.similarity import THRESHOLD, joined, ratio

_SLACK = 1e-9  # so that rounding never makes a bound too tight
_KEPT_PER_EDIT = 2.1


class Pair(NamedTuple):
    ratio: float
    type: str
    ids: tuple[int, int]
    titles: tuple[str, str]


class Duplicates(NamedTuple):
    pairs: list[Pair]  # the most alike first
    examined: int
    has_more: bool


def find(root: Path, threshold: float = THRESHOLD, limit: int = 200) -> Duplicates:
    if not 0 < threshold <= 1:
        raise TausikError("invalid-threshold", f"{threshold} is not above 0 and up to 1", "Try --threshold 0.85.")
    with viewing(root) as db:
        query = "SELECT id, type, title, content FROM memory WHERE archived_at IS NULL"
        rows = db.execute(query).fetchall() if db else []
    groups: dict[str, dict[int, str]] = {}
    for number, type_, title, content in rows:
        groups.setdefault(type_, {})[number] = joined(title, content)
    by_id = {row[0]: row for row in rows}
    pairs = [
        Pair(score, by_id[old][1], (old, new), (by_id[old][2], by_id[new][2]))
        for score, old, new in closest(list(groups.values()), threshold, limit + 1)
    ]
    return Duplicates(pairs[:limit], len(rows), len(pairs) > limit)


def closest(groups: list[dict[int, str]], threshold: float, most: int) -> list[tuple[float, int, int]]:
    """The ratio and the two ids of the best pairs within each group. The newer text is compared with the older.

    A ratio counts a common subsequence, so a pair that reaches it is within a known number of insertions and deletions.
    That holds for the texts' lengths, and for what is left of them when some letters are struck out of both.
    """
    best: list[tuple[float, int, int]] = []
    for texts in groups:
        ids = sorted(texts, key=lambda number: len(texts[number]))
        sizes = [len(texts[number]) for number in ids]
        outlines = _outlines([texts[number] for number in ids], _KEPT_PER_EDIT * (1 - threshold))
        for place, number in enumerate(ids):
            bar = (best[0][0] if len(best) == most else threshold) - _SLACK
            first = bisect_left(sizes, sizes[place] * bar / (2 - bar), hi=place)
            edits = int((1 - bar) * 2 * sizes[place])
            near = process.extract(
                outlines[place], outlines[first:place], scorer=Indel.distance, score_cutoff=edits, limit=None
            )
            for _, distance, offset in near:
                old, new = sorted((number, ids[first + offset]))
                total = sizes[place] + sizes[first + offset]
                # Once there are enough pairs, only a better one counts.
                bar = best[0][0] + _SLACK if len(best) == most else threshold
                edits = int((1 - bar + _SLACK / 2) * total // 1)
                if distance > edits or Indel.distance(texts[old], texts[new], score_cutoff=edits) > edits:
                    continue
                if score := ratio(texts[new], texts[old], bar):
                    (heapq.heapreplace if len(best) == most else heapq.heappush)(best, (score, old, new))
            if len(best) == most and best[0][0] == 1:
                break
    return sorted(best, key=lambda pair: (-pair[0], *pair[1:]))


def _outlines(texts: list[str], share: float) -> list[bytes]:
    """Each text with only the rarer characters, which tell texts apart best, up to this share of all."""
    counts = Counter("".join(texts[:: len(texts) // 200 + 1]))  # a sample: the choice affects only the speed
    table: dict[int, int | None] = {}
    left = counts.total() * (1 - share)
    for rank, (character, count) in enumerate(counts.most_common()):
        table[ord(character)] = None if count / 2 <= left else rank % 256
        left -= count
    return [text.translate(table).encode("latin-1", "replace") for text in texts]
