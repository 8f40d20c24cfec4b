"""Cuts text into the terms that the search index holds: English and Russian stems, and the parts of identifiers."""

import re
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

WORD = re.compile(r"\w+(?:'\w+)*(?:\+\+|#(?!\w))?")
_FIRST_IDEOGRAPH = "\u2e80"  # these scripts put no spaces between words
_COMMON_ENGLISH = """
    a about after again all also always an and any are as at be because been before being both but by can could did do
    does done each else even every for from get gets had has have how if in into is it its just make makes may more most
    must need needs never new no not now of off on once one only or other our out over same should so some such than
    that the their them then there these they this those to too under until up use used uses very was we were what when
    where which while who why will with without would yet you your
    com http https org right way wrong www
"""
_COMMON_RUSSIAN = """
    без бы был была были было быть все всегда для до должен должна должно его если есть еще за из или их как когда
    который ли между мы на над надо не нет ни но нужно он она они от перед по под после почему при так также там то
    только уже чем через что чтобы эта эти это этот
"""  # noqa: RUF001
# Some forms of a Russian word have it, and others do not.
_FLEETING_VOWEL = "(?<=..[бвгджзклмнпрстфхцчшщ])[оеь](?=[кц]$)"
_COMMON = frozenset((_COMMON_ENGLISH + _COMMON_RUSSIAN).split())


def normalised(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata  # only here, to keep it out of most commands' start

    text = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return text.replace("\N{CYRILLIC SMALL LETTER IO}", "\N{CYRILLIC SMALL LETTER IE}")


def words_in(text: str) -> list[str]:
    return WORD.findall(normalised(text))


def terms_in(text: str) -> list[str]:
    return [term for word in words_in(text) for term in terms_of(word)]


@lru_cache(maxsize=1 << 16)
def terms_of(word: str) -> tuple[str, ...]:
    """The stem of each part, and last that of the whole: `parseConfig` gives pars, config and parseconfig."""
    parts = [word] if word.isalpha() and word.islower() else list(_parts(word))
    return tuple(map(_stem, [*parts, "".join(parts)] if parts[1:] else parts))


def distinct_words(text: str) -> list[str]:
    """One spelling of each, in the order of the text."""
    found: dict[str, str] = {}
    for word in words_in(text):
        if terms := terms_of(word):
            found.setdefault(terms[-1], word)
    return list(found.values())


def telling_words(text: str, shortest: int = 2) -> list[str]:
    """Without those that any text has."""
    return [word for word in distinct_words(text) if is_telling(word, shortest)]


def is_telling(word: str, shortest: int) -> bool:
    return len(word) >= shortest and word.lower() not in _COMMON and not word.isdecimal()


def _parts(word: str) -> Iterator[str]:
    for piece in filter(None, word.split("_")):
        start = 0
        for at in range(1, len(piece)):
            before, here, after = piece[at - 1], piece[at], piece[at + 1 : at + 3]
            # HTTPServer has two parts, and URLs has one.
            is_hump = here.isupper() and (before.islower() or (after[:1].islower() and after != "s" and before != "'"))
            if is_hump or max(before, here) >= _FIRST_IDEOGRAPH:
                yield piece[start:at]
                start = at
        yield piece[start:]


def _stem(part: str) -> str:
    part = normalised(part.casefold())
    language = "russian" if "\u0400" <= part[-1] <= "\u04ff" else "english"
    # One for each word, since a stemmer must not be shared between threads.
    stem = str(Stemmer(language, 0).stemWord(part)).replace("'", "")
    return re.sub(_FLEETING_VOWEL, "", stem) if language == "russian" else stem
