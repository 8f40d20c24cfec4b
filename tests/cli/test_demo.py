import json

from tausik.cli import demo
from tausik.cli.main import run


def test_the_demo_runs_less_after_an_edit_and_catches_a_break(capsys):
    assert run(["demo", "--json"]) == 0
    first, unchanged, edited, broken = json.loads(capsys.readouterr().out)["steps"]
    assert "12 passed" in first["output"]
    assert "passed" not in unchanged["output"].splitlines()[-1]
    assert "+    return 0 if cents >= 5000 else 499" in edited["diff"]
    assert "3 passed" in edited["output"]
    assert "(observed)" in edited["output"]
    assert "FAILED tests/test_shipping.py::test_free_from_fifty" in broken["output"]


def test_a_step_that_goes_wrong_is_reported_as_a_bug(monkeypatch, capsys):
    monkeypatch.setattr(demo, "STEPS", [demo.Step("Expects a failure that does not come.", exit_code=1)])
    assert run(["demo"]) == 3
    printed = capsys.readouterr()
    assert "$ pytest --tausik" in printed.out
    assert "step 1 exited with 0, not 1" in printed.err
