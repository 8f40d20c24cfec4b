"""Notices that a record may be of use in other projects. A hint never stops a write."""

from contextlib import suppress
from pathlib import Path

from tausik.errors import TausikError
from tausik.knowledge import index
from tausik.knowledge.records import KINDS, SHARED, Record
from tausik.knowledge.words import telling_words, terms_in, terms_of, words_in
from tausik.store.shared import reading_shared

TOPICS = {
    "rbac": "rbac, role based access",
    "jwt": "jwt, jwts, json web token",
    "oauth": "oauth, oauth2",
    "rate-limit": "rate limit, ratelimit, throttle",
    "pagination": "paginate",
    "retry": "retry, exponential backoff",
    "idempotency": "idempotent",
    "webhook": "webhook",
    "csrf": "csrf, xsrf, cross site request forgery",
    "graphql": "graphql, gql query, gql mutation, gql subscription, gql schema, gql resolver",
    "feature-flag": "feature flag, feature toggle",
    "circuit-breaker": "circuit breaker, bulkhead pattern",
}
_WORDS_TRIED, _WORDS_SHARED, _ENTRIES_READ = 8, 2, 5


def named_in(text: str) -> list[str]:
    """By whole words, in any inflection."""
    terms = f" {' '.join(terms_in(text))} "
    return [topic for topic, phrases in TOPICS.items() if any(_has(terms, one) for one in phrases.split(", "))]


def resembled(text: str) -> list[str]:
    """The topics that tag the shared entries which have several of the text's distinctive words."""
    found: set[str] = set()
    with reading_shared() as db:
        words = sorted(telling_words(text, 4), key=len, reverse=True)[:_WORDS_TRIED]
        if db is None or not words:
            return []
        tagged = " OR ".join(f"({index.all_of(words_in(topic))})" for topic in TOPICS)
        for _, kind, number in index.best(db, f"({index.any_of(words)}) AND tags: ({tagged})", KINDS, _ENTRIES_READ):
            title, body, tags = index.texts_of(db, kind, number) or ("", "", "")
            theirs = set(terms_in(f"{title} {body}"))
            if sum(terms_of(word)[-1] in theirs for word in words) >= _WORDS_SHARED:
                found.update(tags.lower().split())
    return [topic for topic in TOPICS if topic in found]


def hints(root: Path, record: Record) -> list[str]:
    if record.source == SHARED:
        return []
    promote = f"To share it, run `tausik knowledge promote --{record.kind} {record.id}`."
    named = named_in(record.text)
    lines = [f"Universal pattern(s) detected: {', '.join(named)}. {promote}"] if named else []
    with suppress(TausikError):
        if alike := [topic for topic in resembled(record.text) if topic not in named]:
            from tausik.config.settings import publication

            if [True, *publication(root, "semantic_hints")][-1]:
                lines.append(
                    f"Semantic universality hint: it resembles shared entries on {', '.join(alike)}. {promote}"
                )
    return lines


def _has(terms: str, phrase: str) -> bool:
    return f" {phrase[:3]}" in terms and f" {' '.join(terms_in(phrase))} " in terms
