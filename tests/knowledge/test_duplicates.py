import random
import sqlite3
from contextlib import closing
from difflib import SequenceMatcher
from itertools import combinations

import pytest

from tausik.knowledge.duplicates import closest
from tausik.knowledge.similarity import ratio

ALPHABETS = ("ab", "abcde ", "etaoin shrdlu кошка", "".join(map(chr, range(0x4E00, 0x4F90))))


def plain_ratio(first, second):
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def family(chance, count):
    """Texts at all distances from each other."""
    alphabet = chance.choice(ALPHABETS)
    texts = []
    for _ in range(count):
        text = list(chance.choice(texts)) if texts and chance.random() < 0.8 else chance.choices(alphabet, k=60)
        for _ in range(chance.randrange(5)):
            at = chance.randrange(len(text))
            text[at : at + chance.randrange(4)] = chance.choices(alphabet, k=chance.randrange(4))
        cut = chance.randrange(len(text)) * (chance.random() < 0.2)
        texts.append("".join(text[cut:] + text[:cut]))
    return texts


def test_the_ratio_is_difflibs():
    chance = random.Random(0)
    long = "run the tests before the commit. " * 7
    pairs = [("", ""), ("", "a"), (f"Do {long}", f"Now {long}"), *(family(chance, 2) for _ in range(600))]
    for first, second in pairs:
        assert ratio(first, second) == plain_ratio(first, second)


@pytest.mark.parametrize("seed", range(12))
def test_the_pairs_are_those_of_comparing_every_pair(seed):
    chance = random.Random(seed)
    groups = [dict(enumerate(family(chance, 14), start)) for start in (0, 100)]
    every = [(plain_ratio(texts[new], texts[old]), old, new) for texts in groups for old, new in combinations(texts, 2)]
    every.sort(key=lambda pair: (-pair[0], *pair[1:]))
    # A threshold that a pair meets exactly is the hard case for the bounds.
    for threshold in (0.05, 0.5, 0.85, 1, *(pair[0] for pair in chance.sample(every[:60], 4) if pair[0])):
        expected = [pair for pair in every if pair[0] >= threshold]
        assert closest(groups, threshold, 1000) == expected
        assert [pair[0] for pair in closest(groups, threshold, 5)] == [pair[0] for pair in expected[:5]]


def test_dedupe_looks_at_every_row_of_a_type_and_changes_nothing(tausik):
    for type_, ending in (("gotcha", "cent"), ("pattern", "cent"), ("gotcha", "whole penny"), ("gotcha", "cent.")):
        tausik(f"memory add {type_} Rounding 'Rounding every line and then the sum loses a {ending}'")
    before = tausik("memory list")
    assert [pair["ids"] for pair in tausik("memory dedupe")["pairs"]] == [[1, 4], [1, 3], [3, 4]]
    assert [pair["ids"] for pair in tausik("memory dedupe --threshold 0.95 --limit 500")["pairs"]] == [[1, 4]]
    first = tausik("memory dedupe --limit 1")
    assert ([pair["ids"] for pair in first["pairs"]], first["examined"], first["has_more"]) == ([[1, 4]], 4, True)
    assert tausik("memory list") == before


def test_the_originals_sample_has_the_pairs_that_it_reports(samples):
    groups = {}
    with closing(sqlite3.connect(f"{(samples / 'tausik-1.7.db').as_uri()}?immutable=1", uri=True)) as db:
        for number, type_, text in db.execute(
            "SELECT id, type, title || ' ' || content FROM memory WHERE archived_at IS NULL"
        ):
            groups.setdefault(type_, {})[number] = text
    scores, *ids = zip(*closest(list(groups.values()), 0.85, 9), strict=True)
    assert ids == [(34, 9, 7), (35, 17, 31)]
    assert scores == pytest.approx((0.951, 0.914, 0.906), abs=0.001)
