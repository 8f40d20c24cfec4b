"""Statements of the project's version that disagree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tausik.coherence.api import BLOCK, WARN, Check, Finding, Project, hookimpl
from tausik.coherence.layout import PYPROJECT, as_module
from tausik.coherence.modules import join

_FILES = ("__init__.py", "_version.py", "version.py", "__version__.py", "__about__.py")
_SPHINX = ("docs/conf.py", "doc/conf.py", "docs/source/conf.py", "doc/source/conf.py")
_IS_NOT_SHIPPED = re.compile(r"|t|test\w*|docs?|examples?|bench\w*|scripts|tools").fullmatch
_SPELLINGS = {"alpha": "a", "beta": "b", "c": "rc", "pre": "rc", "preview": "rc", "rev": "post", "r": "post"}


class _Statement(NamedTuple):
    path: str
    line: int
    version: str
    severity: str


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("versions", _check)]


def _check(project: Project) -> Iterator[Finding]:
    stated = [one for one in _statements(project) if _meaning(one.version)]
    for other in stated[1:]:
        first = stated[0]
        if _meaning(other.version) != _meaning(first.version):
            message = f"the version is {other.version} here, but {first.version} at {first.path}:{first.line}"
            fix = "Make them agree, or state the version in one place."
            severity = other.severity if first.severity == BLOCK else WARN
            yield Finding("version-mismatch", severity, other.path, other.line, message, fix, other.version)


def _statements(project: Project) -> Iterator[_Statement]:
    """The most authoritative first."""
    layout = project.layout
    version = layout.table("project").get("version") or layout.table("tool", "poetry").get("version")
    if isinstance(version, str):
        yield _Statement(PYPROJECT, layout.line_of("version", version), version, BLOCK)
    yield from _assigned(project, "setup.py", "version", WARN)
    if stated := layout.metadata.get("version"):
        yield _Statement("setup.cfg", layout.line_of("version", stated, "setup.cfg"), stated, WARN)
    for package, severity in _packages(project):
        for path in (f"{package}.py", *(f"{package}/{name}" for name in _FILES)):
            yield from _assigned(project, path, "__version__", severity if path.endswith(_FILES[0]) else WARN)
    for path in _SPHINX:
        yield from _assigned(project, path, "release", WARN)
    for path, document in project.documents.items():
        for line, name, pinned in document.pins if path.lower().startswith("readme") else ():
            yield from [_Statement(path, line, pinned, WARN)] if as_module(name) == layout.name else ()


def _packages(project: Project) -> list[tuple[str, str]]:
    """The one with the distribution's name. Failing that, the only one that there is."""
    roots, name = dict.fromkeys(project.modules.roots_for(PYPROJECT)), project.layout.name
    if named := [join(root, name) for root in roots if name and project.modules.file_of(join(root, name))]:
        return [(package, BLOCK) for package in named]
    packages = project.tree.by_name.get("__init__.py", ())
    tops = [one for one in packages if one.rpartition("/")[0] in roots and not _IS_NOT_SHIPPED(one.rpartition("/")[2])]
    return [(tops[0], WARN)] if len(tops) == 1 else []


def _assigned(project: Project, path: str, variable: str, severity: str) -> Iterator[_Statement]:
    """One of several assignments is a fallback."""
    module = project.python.get(path)
    found = [(line, value) for line, name, value in module.versions if name == variable] if module else []
    is_imported = module and any(variable in names for _, _, _, names, _ in module.imports)
    if len(found) == 1 and not is_imported:
        yield _Statement(path, *found[0], severity)


def _meaning(version: str) -> str:
    """Alike for the spellings that packaging takes as one. Empty for a placeholder, such as 0.0.0 or `unknown`."""
    found = re.fullmatch(r"v?(\d+(?:\.\d+)*)([^+]*)(\+.*)?", version.strip().lower())
    if not found or not found[1].strip("0."):
        return ""
    release = re.sub(r"(\.0)+$", "", ".".join(part.lstrip("0") or "0" for part in found[1].split(".")))
    marks = re.findall(r"([a-z]+)[._-]?0*(\d*)", re.sub(r"^-(?=\d)", "post", found[2]))
    return " ".join([release, *(_SPELLINGS.get(mark, mark) + number for mark, number in marks)])
