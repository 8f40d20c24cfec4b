"""Notice every import: those that find the module loaded, those by computed name, and those that fail."""

from __future__ import annotations

import builtins
import sys
from opcode import opmap, opname

from tausik.selection import nodes
from tausik.selection.places import LIBRARY, PROJECT, RUNNER, STANDARD, absolute
from tausik.selection.record.eager import LAZY_IMPORT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from tausik.selection.record.sensors import Sensors

# The warnings module skips frames whose file name has these two words, so `stacklevel` still finds the importer.
_INVISIBLE_FILE = "<tausik importlib _bootstrap>"
# These open files from C, where no audit event tells of it.
NATIVE_READERS = frozenset(
    {"lxml", "h5py", "tables", "netCDF4", "pyarrow", "polars", "duckdb", "apsw", "cv2", "av", "soundfile", "fitz"}
    | {"pymupdf", "rasterio", "fiona", "pyogrio", "geopandas", "osgeo", "xarray", "pysam", "onnxruntime"}
    | {"tensorflow", "safetensors", "tokenizers", "sentencepiece"}
)
_SURVEYORS = frozenset({"dir", "vars", "__dict__", "getmembers", "getmembers_static"})
# By how many bits each instruction's argument is shifted from the name's index.
_READS_A_NAME = {"LOAD_GLOBAL": 1, "LOAD_ATTR": 1, "LOAD_NAME": 0, "IMPORT_FROM": 0, "LOAD_FROM_DICT_OR_GLOBALS": 0}
_module_namespace = vars(type(sys))["__dict__"].__get__  # getattr would wake a lazy module


def module_attribute(module: object, name: str) -> object:
    return _module_namespace(module).get(name) if issubclass(type(module), type(sys)) else None


def module_file(module: object) -> str | None:
    filename = module_attribute(module, "__file__")
    return absolute(filename) if isinstance(filename, str) else None


class ImportSensor:
    def __init__(self, sensors: Sensors) -> None:
        self._sensors = sensors
        self._statements: dict[tuple[object, ...], list[str]] = {}
        self._files: dict[str, str] = {}  # by module; empty for one that is not the project's

    def install(self) -> None:
        bootstrap: Any = sys.modules["_frozen_importlib"]
        plain_import, computed_import, safely = builtins.__import__, bootstrap._gcd_import, self._sensors.safely

        def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            __tracebackhide__ = True
            if fromlist is None and LAZY_IMPORT and "." in name:
                name = safely(self._as_without_us, name, globals) or name
            try:
                module = plain_import(name, globals, locals, fromlist, level)
            except BaseException:
                safely(self._failed, name, fromlist)
                raise
            safely(self._imported, name, globals, locals, fromlist, level)
            return module

        def _gcd_import(name: str, package: str | None = None, level: int = 0) -> Any:
            __tracebackhide__ = True
            try:
                module = computed_import(name, package, level)
            except BaseException:
                safely(self._failed, name, ())
                raise
            safely(self._computed, _resolve(name, package, level))
            return module

        for owner, stand_in in ((builtins, __import__), (bootstrap, _gcd_import)):
            stand_in.__code__ = stand_in.__code__.replace(co_filename=_INVISIBLE_FILE)
            self._sensors.patches.replace(owner, stand_in.__name__, stand_in)
        sys.meta_path.append(self)

    def uninstall(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> None:
        """Last on sys.meta_path, so asked only for modules that nobody else has found."""
        self._sensors.safely(self._failed, name, ())

    def _as_without_us(self, name: str, namespace: Any) -> str:
        """After `lazy import a.b`, a use of `a` loads only a. Python asks a replaced `__import__` for all of a.b."""
        top = name.partition(".")[0]
        is_lazy = type(namespace) is dict and type(namespace.get(top)) is LAZY_IMPORT
        return top if is_lazy and _name_being_read(self._sensors.caller()) == top else name

    def _failed(self, name: str, fromlist: Any) -> None:
        parts = name.split(".")
        missing = [part for end, part in enumerate(parts, 1) if ".".join(parts[:end]) not in sys.modules]
        for part in (*missing, *(fromlist or ())):
            self._sensors.listener.note(nodes.LOOKUP + part)
        for path in self._project_files(name):
            self._sensors.listener.note(nodes.IMPORT + path)

    def _imported(self, name: str, namespace: Any, local_names: Any, fromlist: Any, level: int) -> None:
        package = namespace.get("__package__") if level else None
        # Most statements can be told by their arguments, which is quicker than asking the caller's frame.
        usual = namespace and (local_names is None or local_names is namespace) and type(fromlist) is not list
        if not usual and not _is_at_import_statement(self._sensors.caller()):
            self._computed(_resolve(name, package, level))
        if name.partition(".")[0] in NATIVE_READERS and self._sensors.blame(self._sensors.caller())[0] == PROJECT:
            self._sensors.listener.note(nodes.DATA)
        statement = (name, package, level, tuple(fromlist or ()))
        keys = self._statements.get(statement)
        if keys is None:
            base = _resolve(name, package, level)
            members: Any = module_attribute(sys.modules.get(base), "__all__") if fromlist == ("*",) else fromlist
            submodules = filter(sys.modules.__contains__, (f"{base}.{member}" for member in members or ()))
            keys = self._statements[statement] = [
                nodes.IMPORT + path for path in self._project_files(base, *submodules)
            ]
        for key in keys:
            self._sensors.listener.note(key)
        if keys:
            importer = self._sensors.caller().f_code.co_filename
            if self._sensors.places.owner(importer) in (LIBRARY, STANDARD) or not importer.endswith(".py"):
                self._sensors.listener.note_from_unread_code(keys[-1][len(nodes.IMPORT) :], importer)

    def _computed(self, dotted: str) -> None:
        if not (paths := self._project_files(dotted)):
            return
        caller = self._sensors.caller()
        owner, frame = self._sensors.blame(caller)
        listener = self._sensors.listener
        for path in paths:
            listener.note(nodes.IMPORT + path)
        if str(caller.f_globals.get("__name__")).endswith(("_bootstrap", "_frozen_importlib", "importlib.util")):
            return  # the parent package of the module that was asked for
        asker = caller.f_back if caller.f_globals.get("__name__") == "importlib" else caller
        through_library = asker is not frame
        if owner == RUNNER and not through_library and frame.f_code.co_name not in ("resolve", "importorskip"):
            return  # pytest is loading a test module or a plugin
        names = frame.f_code.co_names
        looks_up = through_library or ("getattr" in names and _SURVEYORS.isdisjoint(names))
        for kind in (nodes.HANDLE,) if looks_up else (nodes.HANDLE, nodes.SURVEY):
            # Frameworks import a project's module once and keep what they find there.
            (listener.note_for_all if owner == LIBRARY else listener.note)(kind + paths[-1])
        if owner == LIBRARY:
            listener.note_for_all(nodes.IMPORT + paths[-1])

    def _project_files(self, base: str, *submodules: str) -> list[str]:
        """The project's files behind a module, its parent packages and some of its submodules, parents first."""
        names = [base, *submodules]
        while base := base.rpartition(".")[0]:
            names.insert(0, base)
        places, files = self._sensors.places, self._files
        for name in names:
            if name not in files and (filename := module_file(sys.modules.get(name))):
                files[name] = places.name(filename) if places.owner(filename) == PROJECT else ""
        return list(filter(None, map(files.get, names)))


def _is_at_import_statement(frame: FrameType) -> bool:
    return frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_NAME"]


def _name_being_read(frame: FrameType) -> str | None:
    code, at = frame.f_code.co_code, frame.f_lasti
    index = code[at + 1] + (code[at - 1] << 8 if code[at - 2] == opmap["EXTENDED_ARG"] else 0)
    shift = _READS_A_NAME.get(opname[code[at]])
    return None if shift is None else frame.f_code.co_names[index >> shift]


def _resolve(name: str, package: str | None, level: int) -> str:
    return ".".join(filter(None, [(package or "").rsplit(".", level - 1)[0], name])) if level else name
