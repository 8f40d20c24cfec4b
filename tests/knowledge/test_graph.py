import json
import os
import subprocess

import pytest

TITLES = [
    'say "hi" [now] (or) {never}',
    'x"] --> evil["y',
    "two\nlines\r\nend",
    "<script>alert(1)</script> &amp; `**bold**`",
    "%%{init: {}}%% #35; a|b \\",
    "go in direction TB now",
    "style a fill:#f00; classDef b",
    "Кошка $$x$$ fa:fa-car 🙂",
]
# Prints the labels and edges that Mermaid draws for the chart on standard input. No spaces: it wraps lines.
READER = """
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";
globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");
const { svg } = await mermaid.render("chart", readFileSync(0, "utf8"));
const drawn = new window.DOMParser().parseFromString(svg, "image/svg+xml");
const labels = [...drawn.querySelectorAll(".node")].map((node) => node.textContent.replace(/\\s/g, ""));
console.log(JSON.stringify([labels, drawn.querySelectorAll(".edge").length]));
"""


@pytest.fixture
def linked(tausik):
    """memory 1 -> memory 2 -> memory 3 -> decision 1"""
    for title in ("One", "Two", "Three"):
        tausik(f"memory add gotcha {title} Text")
    tausik("decide Choice")
    tausik("memory link memory 1 memory 2 supersedes")
    tausik("memory link memory 2 memory 3 relates_to --confidence 0.5 --created-by reviewer")
    tausik("memory link memory 3 decision 1 caused_by")
    return tausik


def edges(tausik, options=""):
    return [edge["id"] for edge in tausik(f"memory graph {options}")["edges"]]


def related(tausik, options):
    return [(one["hops"], one["title"]) for one in tausik(f"memory related {options}")["related"]]


def test_related_goes_both_ways_as_far_as_it_is_asked(linked):
    assert related(linked, "memory 2") == [(1, "One"), (1, "Three")]
    assert related(linked, "decision 1 --hops 2") == [(1, "Three"), (2, "Two")]
    linked("memory link decision 1 memory 1 contradicts")
    assert related(linked, "memory 1 --hops 99") == [(1, "Two"), (1, "Choice"), (2, "Three")]


def test_the_graph_with_its_filters(linked):
    assert edges(linked) == [3, 2, 1]
    assert edges(linked, "--limit 1") == edges(linked, "--type decision") == [3]
    assert edges(linked, "--type decision --id 1") == [3]
    assert edges(linked, "--id 1") == edges(linked, "--type memory --id 1") == [1]
    (edge,) = linked("memory graph --relation relates_to")["edges"]
    assert (edge["confidence"], edge["created_by"]) == (0.5, "reviewer")
    assert "memory #2 relates_to memory #3" in linked.text("memory graph --format table")


def test_an_edge_is_kept_when_it_is_unlinked_or_loses_an_end(linked):
    assert linked("memory unlink 2 --replacement 3")["invalidated_by"] == 3
    assert related(linked, "memory 2") == [(1, "One")]
    assert related(linked, "memory 2 --include-invalid") == [(1, "One"), (1, "Three")]
    assert linked.refusal("memory unlink 2") == "invalid-edge"
    linked("memory delete 1")
    assert (edges(linked), edges(linked, "--include-invalid")) == ([3], [3, 2, 1])
    assert linked("memory show 2")["superseded_by"] == []
    assert "memory1 -.->" in linked.text("memory graph --include-invalid --format mermaid")


def test_edges_that_make_no_sense_are_refused(linked):
    linked("memory link memory 2 memory 3 supersedes")
    for line, code in {
        "link memory 1 memory 1 relates_to": "invalid-edge",
        "link memory 3 memory 1 supersedes": "invalid-edge",
        "link memory 1 memory 2 supersedes": "edge-exists",
        "link memory 1 decision 2 relates_to": "unknown-decision",
        "link task 1 memory 2 relates_to": "invalid-kind",
        "link memory 1 memory 2 likes": "invalid-relation",
        "link memory 1 memory 3 relates_to --confidence nan": "invalid-confidence",
        "unlink 9": "unknown-edge",
        "unlink 1 --replacement 1": "invalid-edge",
        "related memory 9": "unknown-memory",
    }.items():
        assert linked.refusal(f"memory {line}") == code
    assert edges(linked) == [4, 3, 2, 1]


@pytest.mark.skipif("TAUSIK_TEST_MERMAID" not in os.environ, reason="names a folder where npm put mermaid and jsdom")
def test_mermaid_reads_any_title_as_it_was_written(tausik):
    for number, title in enumerate(TITLES, 1):
        tausik("memory add gotcha --", title, "text")
        if number > 1:
            tausik(f"memory link memory {number - 1} memory {number} relates_to")
    tausik("memory unlink 1")
    chart = tausik.text("memory graph --format mermaid --include-invalid")
    command = ["node", "--input-type=module", "--eval", READER]
    printed = subprocess.check_output(command, input=chart, cwd=os.environ["TAUSIK_TEST_MERMAID"], encoding="utf-8")
    labels = [f"memory{number}-{''.join(title.split())}" for number, title in enumerate(TITLES, 1)]
    assert json.loads(printed) == [labels, len(TITLES) - 1]
