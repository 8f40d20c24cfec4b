"""`git tausik-hook`: finds each project of the repository, and has its own installation of TAUSIK run the hook."""

import argparse
import gc
import io
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from precommit_hooks import hooks
from tausik.errors import TausikError, refusal_of
from tausik.reasons import refusal_lines
from tausik.selection.edges import printable
from tausik.work.installations import interpreter_of, projects_in

REFUSED, BUG, INTERRUPTED = 1, 3, 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    layout = partial(argparse.HelpFormatter, width=100)  # asking the terminal takes milliseconds of every commit
    parser = argparse.ArgumentParser("git tausik-hook", description="TAUSIK's git hooks.", formatter_class=layout)
    parser.add_argument("hook", choices=hooks.NAMES)
    parser.add_argument("message", nargs="?", type=os.path.abspath, help="the file of the commit's message")
    parser.add_argument("--python", metavar="PATH", help="the project's interpreter, from the top of the repository")
    parser.add_argument("--from-repo", action="store_true", help="this environment is pre-commit's, not the project's")
    parser.add_argument("--project", type=Path, help=argparse.SUPPRESS)  # how one installation hands over to another
    options = parser.parse_intermixed_args()
    code = _guarded(options)
    gc.freeze()  # spares the exit a pass over every object
    sys.exit(code)


def _guarded(options: argparse.Namespace) -> int:
    try:
        if options.project:
            hooks.run(options.hook, options.project, options.message)
            return 0
        return _dispatch(options)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if refusal := refusal_of(error):
            return _refuse(refusal)
        sys.excepthook(*sys.exc_info())
        print("error [internal]: this is a bug in TAUSIK. Report it with the traceback.", file=sys.stderr)
        return 0 if hooks.is_skipped() else BUG


def _refuse(refusal: TausikError) -> int:
    if hooks.is_skipped():
        print(printable(f"tausik: skipped, but that is not on record: {refusal.message}"), file=sys.stderr)
        return 0
    print(*map(printable, refusal_lines(refusal)), sep="\n", file=sys.stderr)
    return REFUSED


def _dispatch(options: argparse.Namespace) -> int:
    if options.from_repo:
        _leave_environment()
    roots, codes = projects_in(Path.cwd()), [0]
    for root in roots:
        python = interpreter_of(root, options.python, fallback=None if options.from_repo else sys.executable)
        if len(roots) == 1 and Path(python).parent.samefile(Path(sys.executable).parent):
            hooks.run(options.hook, root, options.message)
        else:
            if len(roots) > 1:
                print(printable(f"tausik: the project in {os.path.relpath(root)}"), flush=True)
            words = [options.hook, *filter(None, [options.message]), f"--project={root}"]
            codes.append(subprocess.call([python, "-P", "-m", "precommit_hooks", *words]))
    return max(codes, key=abs)


def _leave_environment() -> None:
    """pre-commit has activated the hook's environment over the user's."""
    os.environ.pop("VIRTUAL_ENV", None)
    folders = os.environ.get("PATH", "").split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(one for one in folders if not Path(one).is_relative_to(sys.prefix))
