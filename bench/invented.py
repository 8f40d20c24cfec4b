"""Fills the current folder with an invented project of any size, for the report's benchmark and tests.

    invented.py TASKS MEMORIES RUNS

Its history is written straight into the database, and no test of it has run. Its receipts are really signed.
"""

import json
import random
import re
import sys
import time
from pathlib import Path
from typing import Any

from tausik.git.content import of_work_tree
from tausik.knowledge import records
from tausik.proof import keys, receipts
from tausik.proof.forms import name_in_file, on_disk
from tausik.proof.receipts import Prose
from tausik.proof.runs import Run, record_run
from tausik.proof.suites import file_of
from tausik.store.blobs import encode
from tausik.store.ledger import insert_row, new_uid, timestamp
from tausik.work.records import Book, book
from tausik.work.setup import initialise

HOUR, DAYS = 3600, 110
# A module, a task's title, and its criteria.
WORK = (
    ("money", "Round totals half up", "2.675 rounds to 2.68", "a negative total is refused"),
    ("refunds", "Refund part of an order", "a refund never exceeds the payment", "tax is refunded in proportion"),
    ("stock", "Reserve stock at checkout", "the last item is sold once", "a reservation lapses after an hour"),
    ("tax", "Charge no tax on books", "a book has no tax", "a mixed cart is taxed by the line"),
    ("shipping", "Ship large orders free", "an order of 50.00 ships free", "a coupon counts before the limit"),
    ("invoices", "Number invoices without gaps", "a failed payment takes no number", "numbers restart each year"),
    ("coupons", "Expire coupons at midnight", "a coupon holds through its last day", "the shop's time zone decides"),
    ("payments", "Retry a declined webhook", "a repeated event is applied once", "the fifth failure is reported"),
    ("cart", "Merge carts at sign-in", "quantities of one item add up", "a sold-out item is dropped"),
    ("exports", "Export orders as CSV", "a comma in a name is quoted", "amounts keep two decimals"),
)
AREAS = ("", "gift cards", "subscriptions", "pre-orders", "bundles", "trade accounts", "downloads", "guest orders")
JOURNAL = ("Wrote the tests first.", "The old rule was in two places.", "Moved it into one, and the suite is green.")
LESSONS = (
    ("gotcha", "Floats drift when {} are summed", "Keep whole cents, and round once, at the end of the invoice."),
    ("convention", "Times of {} are stored in UTC", "Only the view layer knows the shop's time zone."),
    ("pattern", "Give {} an idempotency key", "The gateway repeats a request after a timeout, with the same key."),
    ("context", "The warehouse reads {} at night", "Its import skips a row with a field that it does not know."),
    ("dead_end", "Locking the table of {}", "Two checkouts waited for each other. A conditional update does it."),
)


def nth_task(number: int) -> tuple[str, str, dict[str, str]]:
    """Its slug, its title, and each criterion under its test."""
    module, title, *criteria = WORK[number % len(WORK)]
    turn, area = divmod(number // len(WORK), len(AREAS))
    title += f" for {AREAS[area]}" * bool(area) + f", part {turn + 1}" * bool(turn)
    file = f"tests/{module}/test_{_name(AREAS[area] or module)}{f'_{turn + 1}' * bool(turn)}.py"
    return f"{module}-{number + 1}", title, {f"{file}::test_{_name(text)}": text for text in criteria}


def fill(root: Path, tasks: int, memories: int, runs: int, test_files: int = 300) -> None:
    """`root` is an empty git repository. Tasks beyond `test_files` cite the tests of earlier ones."""
    chance, now = random.Random(1), time.time()
    sheets: dict[str, dict[str, str]] = {}
    for number in range(min(tasks, test_files)):
        cited = nth_task(number)[2]
        file = root / file_of(next(iter(cited)))
        tests = [*cited, *(f"{file_of(next(iter(cited)))}::test_case_{case}" for case in range(number % 3))]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"def {name_in_file(test)}(shop):\n    assert shop.is_open\n\n\n" for test in tests))
        sheets[file_of(tests[0])] = dict.fromkeys(tests, "passed")
    initialise(root, hooks=False)
    content = of_work_tree(root).id
    with book(root) as ledger:
        for slug, *_ in WORK:
            ledger.insert("story", slug, title=slug.capitalize(), status="active")
        key = keys.signing_key()
        for number in range(tasks):
            created = now - DAYS * 24 * HOUR * (1 - min(number / tasks * 1.1, 0.97) ** 0.8)
            slug = _add_task(ledger, chance, number, created, is_done=number < tasks * 0.9)
            if number < tasks * 0.9:
                closure = _closure(ledger, chance, number, nth_task(number % test_files)[2])
                receipts.receipt_path(root, slug).parent.mkdir(exist_ok=True)
                receipts.receipt_path(root, slug).write_bytes(receipt := receipts.sign(content, closure, key))
                waivers = json.dumps({waiver["code"]: waiver["because"] for waiver in closure["waivers"]}, default=str)
                statement = "INSERT INTO closures SELECT id, ?, '[]', ?, ? FROM tasks WHERE slug = ?"
                ledger.db.execute(statement, (content, waivers, receipt.decode(), slug))
        for number in range(memories):
            _add_memory(ledger, chance, number, nth_task(chance.randrange(tasks))[0])
    every = [test for sheet in sheets.values() for test in sheet]
    for number in range(runs):
        started = now - DAYS * 24 * HOUR * (1 - ((number + chance.random()) / runs) ** 0.75)
        is_red = number < runs - 1 and chance.random() < 0.2
        ran, seconds = dict.fromkeys(every[: 1 + number % 3], "passed"), chance.uniform(1, 9)
        earlier = dict.fromkeys(every[:1], "failed" if number % 97 == 96 else "passed")
        saved = chance.uniform(10, 20) * (1 + number / runs)
        fields = (False, str(number), "", ran, len(every), dict.fromkeys(sheets, ""), (), {}, True, content, [])
        record_run(root, Run(started, seconds, is_red, "select", *fields, saved, earlier), sheets.__getitem__)


def _name(text: str) -> str:
    return re.sub(r"\W+", "_", text.removeprefix("a ").removeprefix("an ").removeprefix("the "))


def _add_task(ledger: Book, chance: random.Random, number: int, created: float, *, is_done: bool) -> str:
    slug, title, cited = nth_task(number)
    fields = {"goal": "What the customer pays matches the invoice, to the cent.", "criteria": list(cited.values())}
    defect_of = nth_task(number - len(WORK))[0] if number % 19 == 18 else None
    fields |= {"slug": slug, "title": title, "story": slug.partition("-")[0], "defect_of": defect_of}
    status = "done" if is_done else ("planning", "active", "planning", "blocked", "planning")[number % 5]
    started = created + chance.uniform(2, 50) * HOUR
    history = {"status": status, "created_at": timestamp(created)}
    if status != "planning":
        history |= {"started_at": timestamp(started), "attempts": 1 + (chance.random() < 0.17)}
    if status == "blocked":
        history["reason"] = "The gateway's sandbox rejects partial captures"
    if is_done:
        history["completed_at"] = timestamp(started + chance.uniform(1, 14) * HOUR)
    task = insert_row(ledger.db, "tasks", {"uid": new_uid(), "updated_at": timestamp(created)} | fields | history)
    for message in JOURNAL if status != "planning" else ():
        line = {"uid": new_uid(), "task": task, "at": timestamp(started), "phase": "implementation", "message": message}
        insert_row(ledger.db, "journal", line)
    return slug


def _closure(ledger: Book, chance: random.Random, number: int, cited: dict[str, str]) -> dict[str, Any]:
    slug, title, own_tests = nth_task(number)
    source, criteria = f"shop/{slug.partition('-')[0]}.py", []
    for test, text in cited.items():
        how = chance.choice(["seen-red", "baseline", "sabotage"])
        detail = f"it fails when {source}::total returns a wrong value" * (how == "sabotage")
        if test in own_tests:
            form = on_disk(ledger.root, file_of(test)).form(name_in_file(test))
            ledger.db.execute("INSERT INTO abilities VALUES (?, ?, ?, ?)", (encode(test), form, how, detail))
        criteria.append(
            {"text": Prose(text), "tests": [{"id": test, "ableToFail": how, "detail": detail}], "manual": []}
        )
    if number % 13 == 5:
        criteria[-1]["manual"] = [Prose("Compared with a printed invoice")]
    because = Prose("The old rule is gone, and its test with it")
    waiver = {"code": "suite-shrank", "because": because, "covers": [f"{file_of(test)}::test_old_rule"]}
    return {
        "task": {"slug": slug, "title": Prose(title), "goal": None},
        "signedAt": ledger.db.execute("SELECT completed_at FROM tasks WHERE slug = ?", (slug,)).fetchone()[0],
        "baseline": {"content": ""},
        "files": {source: None, file_of(test): None},
        "criteria": criteria,
        "suite": {"passed": 40 + 2 * number},
        "gates": [{"name": name, "outcome": "passed"} for name in ("tests", "ruff")],
        "waivers": [waiver] * (number % 21 == 19),
        "rewritten": [test] * (number % 17 == 8),
        "scopeChanged": False,
        **{name: [] for name in ("scope", "redAtBaseline", "weakened")},
    }


def _add_memory(ledger: Book, chance: random.Random, number: int, task: str) -> None:
    type_, title, lesson = LESSONS[number % len(LESSONS)]
    subject = chance.choice([*AREAS[1:], "refunds", "invoices", "coupons", "payments"])
    content = " ".join([lesson, *(f"It matters where {text}." for *_, text in chance.sample(WORK, 6))])
    fields = {"type": type_, "title": title.format(subject), "content": content, "task": task, "tags": [subject]}
    stamps = dict.fromkeys(("created_at", "updated_at"), timestamp(time.time()))
    own = insert_row(ledger.db, "memory", records.identity(type_) | stamps | fields)
    if number % 2:
        relation = chance.choice(["relates_to", "relates_to", "caused_by", "contradicts"])
        ends = {"source_id": own, "target_id": 1 + int(number * chance.random() ** 2), "relation": relation}
        kinds = dict.fromkeys(("source_type", "target_type"), records.MEMORY)
        insert_row(ledger.db, "edges", {"uid": new_uid()} | stamps | ends | kinds)


if __name__ == "__main__":
    fill(Path.cwd(), *map(int, sys.argv[1:]))
