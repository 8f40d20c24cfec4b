"""Imports of a module or a name that the project does not have."""

import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder

from tausik.coherence.api import BLOCK, WARN, Check, Finding, Project, hookimpl
from tausik.coherence.modules import Gap, join
from tausik.coherence.reading.facts import AT_TOP, GUARDED, IN_FUNCTION


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("imports", _check)]


def _check(project: Project) -> Iterator[Finding]:
    modules = project.modules
    found = [
        (path, line, "." * level + source, where, gap)
        for path, module in project.python.items()
        for line, level, source, names, where in module.imports
        if where != GUARDED
        for gap in modules.gaps(modules.starts(path, level, source), source, names)
    ]
    real = modules.unexplained(gap for *_, gap in found)
    for path, line, source, where, gap in found:
        if gap in real:
            # A test may make the module that it goes on to import.
            surely_runs = where == AT_TOP or (where == IN_FUNCTION and path not in project.tests)
            top = source.partition(".")[0]
            is_own = not top or (modules.is_surely_own(path, top) and not _may_be_installed(project, top))
            is_sure = gap.is_sure and surely_runs and is_own
            yield _finding(project, path, line, source, gap._replace(is_sure=is_sure))
    yield from _of_former_modules(project)


def _may_be_installed(project: Project, top: str) -> bool:
    """A folder such as alembic/ or docker/ has the name of the package that the import means."""
    installed = [folder for folder in sys.path if folder.endswith("-packages")]
    return top.lower() != project.layout.name and PathFinder.find_spec(top, installed) is not None


def _finding(project: Project, path: str, line: int, source: str, gap: Gap) -> Finding:
    severity = BLOCK if gap.is_sure else WARN
    if gap.name is None:
        message = f"{source} is imported, but there is no {gap.would_be[0]}"
        return Finding(
            "missing-module", severity, path, line, message, "Correct the import, or add the module.", source
        )
    message = f"{gap.name} is imported from {project.modules.file_of(gap.place)}, which does not define it"
    fix = "Correct the import, or define the name."
    return Finding("missing-name", severity, path, line, message, fix, f"{source}:{gap.name}")


def _of_former_modules(project: Project) -> Iterator[Finding]:
    """Only history tells a top-level module that is gone from a package that is not installed."""
    asked = [
        (path, line, source, top)
        for path, module in project.python.items()
        for line, level, source, _, where in module.imports
        if not level and where != GUARDED and not project.modules.is_known(top := source.partition(".")[0])
    ]
    absent = {top for top in {top for *_, top in asked} if top not in sys.modules and not PathFinder.find_spec(top)}
    for path, line, source, top in (one for one in asked if one[3] in absent):
        roots = (*project.modules.roots_for(path), path.rpartition("/")[0])
        for gap in (Gap(join(root, top), None, is_sure=False) for root in roots):
            if not project.former_files.isdisjoint(gap.would_be) and project.modules.unexplained([gap]):
                yield _finding(project, path, line, source, gap)
                break
