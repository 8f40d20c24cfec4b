"""Scripts and entry points in pyproject.toml that lead nowhere."""

import re
from collections.abc import Iterator

from tausik.coherence.api import BLOCK, WARN, Check, Finding, Project, hookimpl
from tausik.coherence.layout import PYPROJECT
from tausik.coherence.modules import join
from tausik.coherence.reading.facts import Module

_TARGET = re.compile(r"\s*(\w+(?:\.\w+)*)\s*(?::\s*([\w.]+))?\s*(?:\[.*\])?\s*").fullmatch
_RENAMES_PACKAGES = re.compile(r"package[-_]dir|\bsources\b|force-include|module-name|\bto\s*=|maturin|scikit").search


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("entry-points", _check)]


def _check(project: Project) -> Iterator[Finding]:
    layout = project.layout
    if layout.pyproject is None:
        project.not_examined.append(f"{PYPROJECT}: it is not valid TOML")
    groups: list[tuple[str, ...]] = [("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts")]
    for kind in (("project", "entry-points"), ("tool", "poetry", "plugins")):
        groups += [(*kind, group) for group in layout.table(*kind)]
    for keys in groups:
        for name, target in layout.table(*keys).items():
            parts = _TARGET(target) if isinstance(target, str) else None
            problem = parts and _problem(project, parts[1], parts[2] or "")
            is_script = keys[0] == "project" and len(keys) == 2
            if parts and is_script and not parts[2]:
                problem = "a script has to name a function, as in MODULE:FUNCTION", True
            if parts and problem:
                # What another group's value means is up to the program that reads it.
                severity = BLOCK if problem[1] and (parts[2] or is_script or keys[-1] == "pytest11") else WARN
                message = f"{name} in [{'.'.join(keys)}] leads to {target}, but {problem[0]}"
                line, fix = layout.line_of(name, target), "Correct the entry, or remove it."
                yield Finding("broken-entry-point", severity, PYPROJECT, line, message, fix, f"{keys[-1]} {name}")


def _problem(project: Project, module: str, attribute: str) -> tuple[str, bool] | None:
    """And whether it is sure."""
    modules, top = project.modules, module.partition(".")[0]
    if not modules.is_known(top) and not _RENAMES_PACKAGES(project.layout.build_settings):
        return f"the project has no {top}", False
    if f"{module}.".startswith(f"src.{project.layout.name}.") and not modules.is_package("src"):
        return "src is no part of the installed package's name", False
    starts = modules.starts(PYPROJECT, 0, module)
    names_file = any(project.tree.has(join(start, f"{module.replace('.', '/')}/{attribute}")) for start in starts)
    names = [attribute.partition(".")[0]] if attribute and not names_file else []
    for gap in modules.unexplained(modules.gaps(starts, module, names)):
        lack = f"{modules.file_of(gap.place)} does not define {gap.name}"
        is_sure = gap.is_sure and modules.is_surely_own(PYPROJECT, top)
        return lack if gap.name else f"there is no {gap.would_be[0]}", is_sure
    files = (modules.file_of(join(start, module.replace(".", "/"))) for start in starts)
    file = next(filter(None, files), "")
    if file in project.python and _lacks_member(project.python[file], attribute):
        return f"{file} does not define {attribute}", False
    return None


def _lacks_member(module: Module, attribute: str) -> bool:
    """Of a class. What a function or an object has is not known."""
    holder, _, member = attribute.rpartition(".")
    is_class = member and any(name.startswith(f"{holder}.") for name in module.names.split())
    return bool(holder and is_class) and not module.may_define(attribute)
