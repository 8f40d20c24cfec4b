import json

from tausik.cli import demo
from tausik.cli.main import run


def test_the_demo_plays_the_whole_cycle_and_leaves_nothing(capsys, home):
    assert run(["demo", "--json"]) == 0
    first, edited, _, broken, cheat, honest, checked = json.loads(capsys.readouterr().out)["steps"]
    assert "12 passed" in first["output"]
    assert "+    return 0 if cents >= 5000 else 499" in edited["diff"]
    assert "3 passed" in edited["output"]
    assert "(observed)" in edited["output"]
    assert "2 failed" in broken["output"]
    assert "test_other_goods is now skipped" in cheat["output"]
    assert "lost 1 assertion" in cheat["output"]
    assert "Closed books" in honest["output"]
    assert "is proven by .tausik/receipts/books.json" in checked["output"]
    assert not any(home.iterdir())


def test_a_step_that_goes_wrong_is_reported_as_a_bug(monkeypatch, capsys):
    monkeypatch.setattr(
        demo, "STEPS", [demo.Step("Expects a failure that does not come.", ("pytest --tausik",), exit_code=1)]
    )
    assert run(["demo"]) == 3
    printed = capsys.readouterr()
    assert "$ pytest --tausik" in printed.out
    assert "step 1 exited with 0, not 1" in printed.err
