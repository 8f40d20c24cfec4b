import sys

from harness import timed


def test_a_command_is_timed_to_its_exit(tmp_path):
    script = "import os, sys; print(os.environ['WORD']); sys.exit(4)"
    assert timed([sys.executable, "-c", script], tmp_path, tmp_path / "log", WORD="hello").code == 4
    assert (tmp_path / "log").read_text() == "hello\n"


def test_a_command_that_hangs_is_stopped(tmp_path):
    seconds, code = timed([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path, tmp_path / "log", 0.2)
    assert code is None
    assert seconds < 30
