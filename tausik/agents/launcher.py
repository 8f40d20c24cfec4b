"""`git tausik`: undoes what git does for an alias, and hands over to the project's own installation."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(20_000)
    os.chdir(os.environ.get("GIT_PREFIX") or ".")
    # In a linked worktree these name the repository, and a test that runs git would work on it.
    for name in ("GIT_PREFIX", "GIT_DIR", "GIT_WORK_TREE"):
        os.environ.pop(name, None)
    if sys.argv[1:2] == ["hook"]:  # any installation can answer it, and it has no time for a second start
        from tausik.agents import hook

        hook.main(sys.argv[2:])
    _hand_over()


def _hand_over() -> None:
    import subprocess
    from pathlib import Path

    from tausik.config.root import find_root
    from tausik.work.installations import interpreter_of

    python = interpreter_of(find_root(Path.cwd()), None, sys.executable)
    folders = [folder for folder in os.get_exec_path() if folder != os.environ.get("GIT_EXEC_PATH")]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([os.path.dirname(python), *folders]))
    command = [python, "-P", "-m", "tausik", *sys.argv[1:]]
    if os.name == "nt":  # where exec lets the caller go on at once
        sys.exit(subprocess.call(command))
    os.execv(python, command)
