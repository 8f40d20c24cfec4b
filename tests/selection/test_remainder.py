"""When a long analysis is given up."""

import pytest

from tausik.selection import nodes
from tausik.selection.causes import fact
from tausik.selection.index import Index
from tausik.selection.marks import Marks
from tausik.selection.remainder import Remainder
from tausik.selection.stored import FileRecord, Generation, Result, pack


@pytest.mark.parametrize(
    ("reached", "other_marks", "seconds_of_last", "gives_up"),
    [(98, 300, 1, True), (90, 300, 1, False), (98, 300, 50, False), (100, 0, 1, False)],
    ids=["nearly-all", "a-tenth-is-left", "a-slow-test-is-left", "short"],
)
def test_only_a_long_analysis_with_little_left_to_spare(tmp_path, reached, other_marks, seconds_of_last, gives_up):
    index, generation, marks = Index(tmp_path), Generation.empty({}), Marks()
    keys = [f"{nodes.CODE}app.py::f{number}" for number in range(100 + other_marks)]
    tests = {
        f"t.py::test_{at}": Result("passed", seconds_of_last if at == 99 else 1, 0, pack([nodes.node(key)]), False)
        for at, key in enumerate(keys[:100])
    }
    generation.files["t.py"] = index.add_record(FileRecord(b"", b"", tests, {"": []}))
    remainder = Remainder(index, generation, marks)
    for key in keys[:reached] + keys[100:]:
        marks.mark(key, fact("app.py changed"))
        remainder.share_reached()
    cause = remainder.why_give_up()
    assert remainder.share_reached() == reached / 100
    assert (cause and [edge.text for edge in cause.chain()]) == (
        ["app.py changed", "the changes reach nearly every test"] if gives_up else None
    )
