import random
import sqlite3
from contextlib import closing

import pytest

from tausik.knowledge import index, memory, records
from tausik.knowledge.search import search
from tausik.knowledge.words import words_in
from tausik.store import database
from tausik.store.copies import copy_path, remove
from tausik.store.migrations import MIGRATIONS

MATCHES = {
    "foo-bar": "the foo-bar switch",
    "C++": "built with C++ only",
    "don't": "we don\N{RIGHT SINGLE QUOTATION MARK}t flush",
    "a.py": "see a.py",
    "NOT": "NOT NULL",
    "connections": "connected twice",
    "задача": "Задачи закрыты",
    "ёлка": "ЕЛКИ",
    "счет": "два счёта",
    "БД": "схема бд",
    "parse_config": "call parseConfig",
    "loadHTTPServer": "call load_http_server",
    "sqlite": "SQLite locks",
    "GitHub": "on github",
    "cafe": "un café",
    "数据": "备份数据库",
    "-x": "pass -x",
}


def test_words_match_however_they_are_written(tausik):
    for text in (*MATCHES.values(), "plain C", "config to parse"):
        tausik("memory add context Note --", text)
    for number, query in enumerate(MATCHES, 1):
        assert tausik.found(query) == [f"context #{number}"], query
    assert tausik("search -x")["hits"]


def test_any_text_is_a_query_and_finds_itself(root):
    chance = random.Random(0)
    pieces = [*"\"'*^:()-+#_{},.\\ \0\n\u0301ßİǅ²½ﷺ٣ー😀", "AND", "OR", "NEAR", "title:", "aB", "Ёж", "'s", "x"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(1, 7))) for _ in range(300)]
    with records.changing(root) as ledger:
        for text in texts:
            records.insert(ledger, "memory", {"type": "context", "title": "-", "content": text}, ())
    assert search(root, "\udcff").hits == search(root, "").hits == []
    with records.viewing(root) as db:
        for number, text in enumerate(texts, 1):
            if any(char.isalnum() for word in words_in(text) for char in word):
                from_text = index.all_of(word for word in words_in(text) if word.strip("_"))
                assert number in index.newest(db, from_text, "memory", 300), text
    for text in texts[:40]:
        assert len(search(root, text, limit=1).hits) <= 1


def test_every_kind_is_found_ranked_and_with_a_snippet(tausik):
    tausik("task add Refunds --slug refunds --ac 'A voucher is kept'")
    tausik("task log refunds 'The voucher table is locked'")
    tausik("memory add gotcha Aside", "filler " * 60 + "a voucher expires " + "filler " * 60)
    tausik("memory add gotcha Vouchers 'They are single-use' --tags coupon")
    tausik("decide 'Refund to the card' --rejected 'Voucher :: customers dislike it'")
    tausik("memory add pattern Codes 'A voucher code has a check digit' --global")
    hits = {hit["name"]: hit for hit in tausik("search voucher")["hits"]}
    assert next(iter(hits)) == "gotcha #2"
    assert set(hits) == {
        "gotcha #1",
        "gotcha #2",
        "decision #1",
        "task refunds",
        "journal refunds",
        "shared pattern #1",
    }
    assert hits["shared pattern #1"]["source"] == "shared"
    assert "a voucher expires" in hits["gotcha #1"]["snippet"] and len(hits["gotcha #1"]["snippet"]) < 170
    assert set(tausik.found("voucher", "--scope=tasks")) == {"task refunds", "journal refunds"}
    assert tausik.found("voucher", "--scope=decisions") == ["decision #1"]
    assert len(tausik.found("voucher", "--scope=memory")) == len(tausik("memory search voucher")["hits"]) == 3
    assert tausik.found("coupon") == tausik.found("voucher", "--limit=1") == ["gotcha #2"]
    tausik("task update refunds --ac 'Cash only'")
    assert tausik.found("cash") == ["task refunds"]
    tausik("task delete refunds")
    assert tausik.found("voucher", "--scope=tasks") == []


def test_partial_matches_come_only_when_nothing_has_every_word(tausik):
    tausik("memory add gotcha Configuration 'Read it once'")
    tausik("memory add gotcha Logging 'Read it twice'")
    assert (tausik.found("read twice"), tausik.hints) == (["gotcha #2"], "")
    assert tausik.found("where is the config kept") == ["gotcha #1"]
    assert "partial" in tausik.hints


def test_an_old_title_is_found_among_more_matches_than_are_ranked(root):
    for title in ("Cache", *["Other"] * 6):
        memory.add(root, "gotcha", title, "the cache is cold")
    with records.viewing(root) as db:
        assert [number for _, _, number in index.best(db, '"cach"', ["memory"], 9, window=3)] == [1, 7, 6, 5]


def test_a_task_brings_the_memory_that_bears_on_it(tausik):
    tausik("task add 'Round the totals' --slug round --goal 'Invoices add up' --ac 'No cent is lost'")
    assert "Relevant memory (0): nothing matches Round, totals, Invoices, add, cent, lost" in tausik.text(
        "task show round"
    )
    tausik("memory add gotcha 'Rounding twice' 'An invoice total loses a cent'")
    tausik("memory add gotcha Fonts 'The logo is no text'")
    tausik("decide 'Invoice in dollars'")
    tausik("decide 'Invoice in euros' --supersedes 1 --because Moved")
    tausik("knowledge promote --memory 1 --yes")
    for line in ("task start round", "task show round"):
        assert "Relevant memory (2):\n  gotcha #1: Rounding twice\n" in tausik.text(line)
    assert [one["id"] for one in tausik("task show round")["relevant_memory"]["records"]] == [1, 2]


def test_the_copy_keeps_the_index(root, tausik):
    tausik("task add Vouchers")
    tausik("memory add gotcha Voucher Expires")
    before = tausik.found("voucher")
    remove(database.database_path(root))
    tausik("db restore")
    assert tausik.found("voucher") == before != []


def test_a_database_of_the_first_schema_opens_whole_and_becomes_searchable(root, tausik):
    path = database.database_path(root)
    for file in (path, copy_path(root)):
        remove(file)
    with closing(database.open_file(path, database.APPLICATION_ID, MIGRATIONS[:1])) as db:
        db.execute(
            "INSERT INTO tasks (uid, created_at, updated_at, slug, title, status, criteria)"
            " VALUES ('u', 't', 't', 'old', 'Закрыть задачи', 'planning', '[\"Vouchers expire\"]')"
        )
        db.execute("INSERT INTO journal VALUES (1, 'v', 1, 't', 'planning', 'Tried parseConfig')")
    shown = tausik("task show old")
    assert (shown["criteria"], shown["journal"][0]["message"]) == (["Vouchers expire"], "Tried parseConfig")
    assert tausik.found("задача") == tausik.found("voucher") == ["task old"]
    assert tausik.found("parse_config") == ["journal old"]
    assert tausik.sql("PRAGMA integrity_check") == [("ok",)]
    assert path.with_name("tausik.db.bak.v1").exists()
    for change in ("message = ''", "message = '', revision = 2"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            tausik.sql(f"UPDATE journal SET {change}")


def test_russian_words_whose_vowel_comes_and_goes(tausik):
    tausik("memory add gotcha Ошибка 'список, кошелёк'")
    assert tausik("search ошибок списка кошелька")["has_all_words"]
