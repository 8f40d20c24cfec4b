"""Sort pytest's options into those that can change a test's outcome and those that only pick or show tests."""

from __future__ import annotations

import os
import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import pytest

from tausik.config.settings import Settings
from tausik.selection.fingerprints import digest
from tausik.selection.places import EDITABLE_FINDER, Places, absolute

_NARROWING = ("keyword", "markexpr", "deselect")
_WALKING = ("ignore", "ignore_glob", "pyargs")
# Any option that is not listed here, a third party's too, keeps its results apart.
_HARMLESS = frozenset(
    {*_NARROWING, *_WALKING, "file_or_dir", "maxfail", "collectonly", "continue_on_collection_errors", "rootdir"}
    | {"lf", "failedfirst", "newfirst", "last_failed_no_failures", "cacheclear", "basetemp", "inifilename"}
    | {"verbose", "quiet", "no_header", "no_summary", "reportchars", "disable_warnings", "showlocals", "tbstyle"}
    | {"showcapture", "fulltrace", "color", "code_highlight", "fold_skipped", "force_short_summary", "xfail_tb"}
    | {"durations", "durations_min", "xmlpath", "junitprefix", "usepdb", "usepdb_cls", "trace", "pastebin"}
    | {"numprocesses", "maxprocesses", "dist", "distload", "tx", "maxworkerrestart", "maxschedchunk", "testrunuid"}
    | {"rsyncdir", "rsyncignore", "px"}
    | {"no_cov", "no_cov_on_fail", "htmlpath", "self_contained_html", "report_log", "loadgroup"}
)
_HARMLESS_FAMILIES = ("tausik", "cov_", "stepwise")
_OURSELVES = ("tausik", "pytest_tausik.plugin")
_SCRIPTS = os.path.realpath(os.path.dirname(sys.executable))
# Read by C code or by pytest itself, where no sensor looks.
_UNSEEN_VARIABLES = (
    *("TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "PYTHONHASHSEED", "PYTHONIOENCODING"),
    *("PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"),
)
# The parts of an xdist worker's spec that give it another machine, interpreter or variable. Not a port.
_ELSEWHERE = re.compile(r"(?:ssh=|python=|env:).*?(?=//|$)|socket=(?!127\.|localhost:)[^:]+").findall
_INTERPRETER_FLAGS = (
    "optimize",
    "bytes_warning",
    "dev_mode",
    "utf8_mode",
    "warn_default_encoding",
    "int_max_str_digits",
    "lazy_imports",
    "context_aware_warnings",
    "thread_inherit_context",
    "gil",
)


class Scope(NamedTuple):
    """Which tests the command line asks for."""

    view: str
    walk: str
    named: dict[str, list[str]]  # file -> the parts after "::" of the node ids given for it
    resumes: bool  # --lf or --sw picks tests by what pytest remembers
    narrowed: bool  # it runs less than the project's own settings select, or runs it in another way


def scope_of(config: pytest.Config, parser: pytest.Parser, places: Places) -> Scope:
    named: dict[str, list[str]] = {}
    for argument in config.args:
        file, _, selector = argument.partition("::")
        if selector:
            named.setdefault(places.name(absolute(str(config.invocation_params.dir / file))), []).append(selector)
    view = [config.getoption(name, None) or None for name in _NARROWING]
    walk = [[argument.partition("::")[0] for argument in config.args], *(config.getoption(name) for name in _WALKING)]
    resumes = any(config.getoption(name, False) for name in ("lf", "stepwise", "stepwise_skip", "stepwise_reset"))
    typed = parser.parse_known_args(
        [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *config.invocation_params.args]
    )
    narrowed = resumes or any(getattr(typed, name, None) for name in (*_NARROWING, *_WALKING, "file_or_dir"))
    altered = _unusual(typed, parser).keys() - {"capture"} or typed.inifilename or sys.flags.optimize
    is_elsewhere = config.invocation_params.dir != config.rootpath
    view_key, walk_key = (digest(places.without_places(repr(one))) for one in (view, walk))
    return Scope(view_key, walk_key, named, resumes, bool(narrowed or altered or is_elsewhere))


def context_of(
    config: pytest.Config,
    parser: pytest.Parser,
    places: Places,
    settings: Settings,
    variables: Mapping[str, str],
    import_path: Sequence[str],
) -> dict[str, str]:
    """Keyed by the words that a message uses."""
    # `pytest` has its own folder on the import path. Leaving that out makes it the same as `python -P -m pytest`.
    folders = (folder for folder in map(absolute, import_path) if folder != _SCRIPTS)
    context = {
        **_machine(places, variables),
        "the import path": repr(list(map(places.name, folders))),
        "the current folder": places.name(str(config.invocation_params.dir)),
        "the choice of settings file": places.name(str(config.inipath)) if config.inipath else "",
        "the `inputs` setting": repr(settings.inputs),
    }
    for name, value in _unusual(config.option, parser).items():
        context[f"the option `{name}`"] = digest(places.without_places(repr(value)))
    if workers := sorted({found for spec in config.getoption("tx", None) or () for found in _ELSEWHERE(spec)}):
        context["the choice of workers"] = digest(repr(workers))
    # Such an install would not follow a copy of the project.
    finders = (module for name, module in sorted(sys.modules.items()) if name.startswith(EDITABLE_FINDER))
    if leads := [
        getattr(finder, table, digest(places.root)) for finder in finders for table in ("MAPPING", "NAMESPACES")
    ]:
        context["where an editable install leads"] = digest(places.without_places(repr(leads)))
    return context


def machine(places: Places, variables: Mapping[str, str]) -> str:
    return digest(repr(_machine(places, variables)))


def _machine(places: Places, variables: Mapping[str, str]) -> dict[str, str]:
    build = [sys.version, sys.platform, getattr(sys.implementation, "_multiarch", "")]
    flags = [getattr(sys.flags, name, None) for name in _INTERPRETER_FLAGS]
    unseen = {f"${name}": places.without_places(variables[name]) for name in _UNSEEN_VARIABLES if name in variables}
    return {
        name: digest(value)
        for name, value in {"the interpreter": repr([build, flags, sys.warnoptions]), **unseen}.items()
    }


def runs_as_module() -> bool:
    return sys.argv[0].endswith("__main__.py") and not sys.flags.safe_path


def _unusual(options: Namespace, parser: pytest.Parser) -> dict[str, object]:
    """The options that can change an outcome, and are not at their defaults."""
    defaults = _defaults(parser)
    given = vars(options) | {"plugins": [name for name in options.plugins if name not in _OURSELVES]}
    return {
        name: value
        for name, value in given.items()
        if name not in _HARMLESS and not name.startswith(_HARMLESS_FAMILIES) and value != defaults.get(name, value)
    }


@cache
def _defaults(parser: pytest.Parser) -> dict[str, object]:
    return vars(parser.parse_known_args([]))


def coverage_threshold(config: pytest.Config) -> float | None:
    options = getattr(config.pluginmanager.get_plugin("_cov"), "options", None)
    return None if getattr(options, "no_cov", True) else getattr(options, "cov_fail_under", None)
