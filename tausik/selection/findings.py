"""All that one pytest process learned, as plain data that an xdist worker can send."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tausik.selection import nodes, plain
from tausik.selection.fingerprints import EXECUTABLE, UNKNOWN, Fingerprints, Remembered, digest, kind_of, stamp
from tausik.selection.places import ANCHORS, EDITABLE_FINDER, LIBRARY, PROJECT, STANDARD, absolute
from tausik.selection.record.imports import module_attribute, module_file
from tausik.selection.record.recorder import Recorder
from tausik.selection.stored import Result, pack


class Collected(NamedTuple):
    needs: bytes
    watched: bytes
    tests: dict[str, int]  # node id -> signature
    left_out: list[str] | None  # by the narrowing options; None if the file was collected only in part
    failed: bool


def _data_as_read(recorder: Recorder) -> Iterator[tuple[str, str]]:
    """The project's files that were written to during the run. An edit that is undone leaves no other trace."""
    inputs = recorder.inputs
    for key, first in inputs.stamps.items():
        kind, name = nodes.split(key)
        if kind != nodes.FILE or name.startswith(("../", *ANCHORS)) or inputs.is_made(name):
            continue
        last = stamp(recorder.places.path(name))
        if last and kind_of(last) == "file" and (first != last or last[4] >= recorder.started):
            yield name, inputs.first_values.get(key, UNKNOWN)


class Findings:
    def __init__(self) -> None:
        self.inputs: dict[str, str] = {}
        self.texts: dict[str, bytes] = {}
        self.ran_as: dict[str, str] = {}  # file -> the fingerprint of the text that ran, or was read
        self.scopes: dict[str, bytes] = {}
        self.states: Mapping[str, Sequence[str]] = {}
        self.blurred: list[int] = []
        self.modules: dict[str, str] = {}
        self.files: dict[str, Collected] = {}
        self.results: dict[str, dict[str, Result]] = {}  # by file
        self.walk: tuple[dict[str, str], list[str]] | None = None  # None if collection stopped short
        self.reds: list[tuple[str, str, str, str | None, bool]] = []  # file, node id, phase, error, by a check
        self.spared: dict[str, tuple[int, float]] = {}  # file -> tests reused, seconds saved
        self.first_imports: dict[str, dict[str, bool]] = {}
        self.red_sources: dict[str, bytes] = {}
        self.loaded: set[str] = set()
        self.blind_spot: str | None = None  # a sensor failed, and some tests count as not seen
        self.fault: str | None = None
        self.reasons: dict[str, str] = {}  # for tests that ran although they had a result
        self.for_other_shards = 0  # tests
        self.machine = ""  # digest of a worker's interpreter, and of the variables that no sensor sees
        self.is_remote = False  # a worker with files or variables of its own

    def dumps(self) -> bytes:
        return plain.dumps(vars(self))

    @classmethod
    def loads(cls, data: bytes) -> Findings:
        findings = cls()
        vars(findings).update(plain.loads(data))
        findings.loaded = set(findings.loaded)
        findings.files = {path: Collected(*collected) for path, collected in findings.files.items()}
        for tests in findings.results.values():
            tests.update({nodeid: Result(*result) for nodeid, result in tests.items()})
        return findings

    def never_reuse(self, why: str) -> None:
        self.inputs[nodes.ALWAYS + why] = UNKNOWN
        self.scopes[nodes.SESSION] = self.scopes.get(nodes.SESSION, b"") + pack([nodes.node(nodes.ALWAYS + why)])

    def note_what_ran(self, recorder: Recorder) -> None:
        recorder.inputs.distrust_edited_files()
        sources = {name: digest(text) for name, text in recorder.inputs.texts.items()}
        self.ran_as = dict(_data_as_read(recorder)) | sources

    def take_from(self, recorder: Recorder, remembered: Remembered) -> None:
        """Fingerprint what the run touched. An input that changed on the way matches nothing afterwards."""
        self._note_modules(recorder)
        self.note_what_ran(recorder)
        places, inputs = recorder.places, recorder.inputs
        now = Fingerprints(places, recorder.variables, remembered)
        for key, first in inputs.stamps.items():
            kind, name = nodes.split(key)
            value = now[key]
            untouched = first is None or first[4] < recorder.started
            if kind == nodes.SOURCE and name in inputs.texts:
                steady = untouched and value == self.ran_as[name]
                self.texts[value] = inputs.texts[name]
            elif key in inputs.first_values:
                steady = value.removesuffix(EXECUTABLE) == inputs.first_values[key]
            elif kind == nodes.FILE and kind_of(first) == "file":
                steady = untouched and first == stamp(places.path(name))
            elif kind in (nodes.FILE, nodes.LISTING):
                steady = value.removesuffix(EXECUTABLE) == kind_of(first)
            else:
                steady = True
            self.inputs[key] = value if steady else UNKNOWN
        self.scopes = {key: pack(needs) for key, needs in recorder.scopes.items()}
        self.states, self.loaded = recorder.keeping.states, recorder.loaded
        self.blurred = list(recorder.lines.blurred)
        self.blind_spot = recorder.sensors.problem
        self.red_sources = {path: inputs.texts[path] for path, *_ in self.reds if path in inputs.texts}

    def _note_modules(self, recorder: Recorder) -> None:
        """Where imports look, and what they found that is not Python source of the project."""
        places = recorder.places
        folders = {posixpath.dirname(name) or "." for name in recorder.inputs.texts}
        for entry in map(absolute, filter(lambda entry: isinstance(entry, str), {*recorder.import_path, *sys.path})):
            if places.owner(entry) != STANDARD and not recorder.inputs.is_made(places.name(entry)):
                recorder.note_for_all(nodes.SITE + places.name(entry))
                if places.owner(entry) == PROJECT:
                    folders.add(places.name(entry))
        for name, module in list(sys.modules.items()):
            filename = module_file(module)
            owner = places.owner(filename) if filename else STANDARD
            self.modules[name] = places.name(filename) if filename and owner == PROJECT else ""
            if filename and owner == LIBRARY:
                # An editable install's finder holds paths. Where they lead is a part of the context.
                if not name.startswith(EDITABLE_FINDER):
                    recorder.note_for_all(nodes.LIBRARY + places.name(filename))
            elif filename and owner == PROJECT and not filename.endswith(".py"):
                recorder.note_for_all(nodes.FILE + places.name(filename))
            elif not filename:
                portions = getattr(module_attribute(module, "__path__"), "_path", ())  # of a namespace package
                folders.update(places.name(path) for path in portions if places.owner(path) == PROJECT)
        folders.update(name.removesuffix(".py") for name in recorder.inputs.texts)  # a package there would win
        for folder in folders:
            if os.path.isdir(places.path(folder)) and not recorder.inputs.is_made(folder):
                recorder.inputs.admit(nodes.IMPORTABLE + folder)
