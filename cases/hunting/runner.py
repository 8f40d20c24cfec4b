"""Put a project's files on disk and run pytest on them, with and without the selector."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from run_cases import Run

Files = dict[str, str]

_UNUSED = (
    "junitxml pastebin stepwise faulthandler logging unraisableexception threadexception legacypath setupplan"
    " doctest recwarn tmpdir subtests"
)
_QUICK = ["-q", "--tb=no", "--capture=sys", *(f"-pno:{name}" for name in _UNUSED.split())]
_PLAIN = ["--assert=plain", "-pno:cacheprovider"]


@dataclass(frozen=True)
class Seen(Run):
    values: dict[str, int]  # what each red test got in place of the number that it expects


class Folder:
    """Only the files that differ are written, as by an editor."""

    def __init__(self, root: Path) -> None:
        self.root, self._files = root, Files()

    def hold(self, files: Files) -> None:
        for name in self._files.keys() - files.keys():
            (self.root / name).unlink()
        for name, text in files.items() - self._files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, "utf-8")
        for gone in _folders(self._files) - _folders(files):
            shutil.rmtree(self.root / gone, ignore_errors=True)
        self._files = files


def _folders(files: Files) -> set[Path]:
    return {folder for name in files for folder in Path(name).parents}


class Runner:
    """`tampering` is Python that is run once the selector's modules are loaded."""

    def __init__(self, python: str, scratch: Path, tampering: str = "") -> None:
        self._scratch, self._projects = scratch, 0
        self._plain = Folder(scratch / "plain")
        variables = {key: value for key, value in os.environ.items() if not key.startswith(("PYTEST_", "TAUSIK_"))}
        self._server = subprocess.Popen(
            [python, "-P", "-c", Path(__file__).with_name("server.py").read_text("utf-8"), tampering],
            env=variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self) -> None:
        self._server.communicate()

    def new_folder(self) -> Folder:
        self._projects += 1
        return Folder(self._scratch / f"project{self._projects}")

    def plain(self, files: Files, *arguments: str) -> Seen:
        self._plain.hold(files)
        return self._pytest(self._plain, [*_PLAIN, *arguments], writes_bytecode=False)

    def selecting(self, folder: Folder, files: Files) -> Seen:
        folder.hold(files)
        return self._pytest(folder, ["-ppytest_tausik.plugin", "--tausik"], writes_bytecode=True)

    def _pytest(self, folder: Folder, arguments: list[str], *, writes_bytecode: bool) -> Seen:
        record = self._scratch / "seen.json"
        record.write_text('{"code": -1, "ran": [], "failed": [], "values": {}}', "utf-8")
        request = [str(folder.root), [*_QUICK, *arguments], writes_bytecode, str(record.with_suffix(""))]
        print(json.dumps(request), file=self._server.stdin, flush=True)
        if not self._server.stdout.readline():
            raise RuntimeError("the interpreter has stopped: it needs pytest and tausik")
        seen, output = json.loads(record.read_text("utf-8")), record.with_suffix(".txt").read_text("utf-8")
        return Seen(seen["code"], set(seen["ran"]), set(seen["failed"]), output, seen["values"])
