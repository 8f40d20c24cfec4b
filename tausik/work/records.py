"""What epics, stories and tasks have in common: a slug, a revision, and an event for every change."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.store.database import writing
from tausik.store.ledger import Ledger, checked_text, new_uid, now, require_init, unknown

__all__ = ["LONGEST_SLUG", "TABLES", "Book", "book", "checked_text", "new_uid", "now", "require_init", "unknown"]

TABLES = {"epic": "epics", "story": "stories", "task": "tasks"}
LONGEST_SLUG = 64
_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"  # a slug names a file, and Windows keeps these names


def is_slug(text: str) -> bool:
    return bool(re.fullmatch(rf"(?!({_DEVICES})$)[a-z0-9][a-z0-9-]*", text)) and len(text) <= LONGEST_SLUG


class Book(Ledger):
    """One write transaction on the records of work."""

    def has(self, entity: str, slug: str) -> bool:
        return bool(self.db.execute(f"SELECT 1 FROM {TABLES[entity]} WHERE slug = ?", (slug,)).fetchone())

    def require(self, entity: str, slug: str | None) -> None:
        if slug is not None and not self.has(entity, slug):
            raise unknown(entity, slug)

    def insert(self, entity: str, slug: str, **fields: Any) -> None:
        if not is_slug(slug):
            fix = f"Use up to {LONGEST_SLUG} lower-case letters, digits and hyphens, such as round-half-up."
            raise TausikError("invalid-slug", f"{slug!r} cannot be a slug", fix)
        if self.has(entity, slug):
            raise TausikError("slug-taken", f"the {entity} {slug!r} exists already", "Choose another slug.")
        self.add_row(TABLES[entity], slug=slug, **fields)
        self.event(entity, slug, "created")

    def change(self, entity: str, slug: str, action: str, **fields: Any) -> None:
        self.require(entity, slug)
        self.revise_row(TABLES[entity], "slug", slug, **fields)
        self.event(entity, slug, action, **fields)

    def delete(self, entity: str, slug: str) -> None:
        self.require(entity, slug)
        self.db.execute(f"DELETE FROM {TABLES[entity]} WHERE slug = ?", (slug,))
        self.event(entity, slug, "deleted")


@contextmanager
def book(root: Path) -> Iterator[Book]:
    require_init(root)
    with writing(root, precious=True) as db:
        yield Book(root, db)
