"""Short digests, in Markdown, to put before an agent."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tausik.knowledge import records
from tausik.knowledge.records import CONVENTION, DEAD_END, DECISION, MEMORY, Record, one_line
from tausik.knowledge.words import telling_words, terms_of
from tausik.reasons import counted

_FILE = r"(?<![\w./-])[\w./-]{1,200}\.(?:py|pyi|toml|cfg|ini|json|ya?ml|md|rst|sql|sh|html|css|[jt]sx?|txt|csv)\b"
_MOST_LISTED = 8


class Compacted(NamedTuple):
    """Each count is of lines of the journal."""

    lines: int
    tasks: dict[str, int]
    phases: dict[str, int]
    words: dict[str, int]
    files: dict[str, int]

    def markdown(self) -> list[str]:
        named = {"Tasks": self.tasks, "Phases": self.phases, "Recurring words": self.words, "Files": self.files}
        listed = {name: ", ".join(f"{one} ({n})" for one, n in counts.items()) for name, counts in named.items()}
        heading = [f"## The journal's last {counted(self.lines, 'line')}"] if self.lines else []
        return [*heading, *(f"- {name}: {text}" for name, text in listed.items() if text)]


def block(root: Path, *, decisions: int = 5, conventions: int = 10, dead_ends: int = 5, lines: int = 50) -> list[str]:
    """The newest of what is in force. Where the lines run out, every section gives up its oldest."""
    newest = "ORDER BY id DESC LIMIT ?"
    of_type = f"type = ? AND {records.is_current(MEMORY)} {newest}"
    with records.viewing(root) as db:
        sections = {
            "Decisions": records.load(root, db, DECISION, f"{records.is_current(DECISION)} {newest}", decisions),
            "Conventions": records.load(root, db, MEMORY, of_type, CONVENTION, conventions),
            "Dead ends": records.load(root, db, MEMORY, of_type, DEAD_END, dead_ends),
        }
    shown: dict[str, list[str]] = {heading: [] for heading in sections}
    left = lines - 1
    for row in zip_longest(*sections.values()):
        for heading, record in zip(sections, row, strict=True):
            added = [*([] if shown[heading] else [f"### {heading}"]), _item(record)] if record else []
            if len(added) <= left:
                shown[heading] += added
                left -= len(added)
    body = [line for section in shown.values() for line in section]
    return ["## Project memory", *body] if body else []


def compact(root: Path, last: int = 50) -> Compacted:
    """What the newest lines of the journal keep coming back to."""
    query = "SELECT slug, phase, message FROM journal JOIN tasks ON tasks.id = task ORDER BY journal.id DESC LIMIT ?"
    with records.viewing(root) as db:
        rows = db.execute(query, (last,)).fetchall() if db else []
    files, words, spellings = Counter[str](), Counter[str](), dict[str, str]()
    for _, _, message in rows:
        files.update(sorted(set(re.findall(_FILE, message))))
        for word in telling_words(re.sub(_FILE, " ", message), 3):
            words[spellings.setdefault(terms_of(word)[-1], word.lower())] += 1
    recurring = Counter({word: count for word, count in words.items() if count > 1})
    counters = (Counter(row[0] for row in rows), Counter(row[1] for row in rows), recurring, files)
    return Compacted(len(rows), *(dict(counter.most_common(_MOST_LISTED)) for counter in counters))


def _item(record: Record) -> str:
    text = ": ".join(filter(None, [one_line(record.title, 120), one_line(record.content, 160)]))
    text += f" ({record.staleness})" if record.staleness else ""
    # On one line, and with no tag, comment or link that could act in the file that it is put into.
    return f"- #{record.id} " + re.sub(r"[\\<]|(?<=\])[(\[]", r"\\\g<0>", text)
