"""Memories and decisions in force that are about code that is gone."""

from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.knowledge.code import place_of
from tausik.knowledge.records import MEMORY, TABLES, is_current, one_line


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("memory", _check)]


def _check(project: Project) -> Iterator[Finding]:
    gone = []
    for kind, table in TABLES.items():
        query = f"""SELECT {table}.id, slug, {"title" if kind == MEMORY else "decision"}, path, name
            FROM anchors JOIN {table} ON {table}.id = record WHERE kind = ? AND {is_current(kind)}"""
        gone += [(kind, *row) for row in project.select(query, kind) if _is_gone(project, *row[3:])]
    ignored = project.tree.ignored(path for *_, path, _ in gone)
    for kind, number, slug, title, path, name in gone:
        if path not in ignored:
            place = place_of(path, name)
            message = f'{kind} #{number}, "{one_line(title)}", is about {place}, which is gone'
            fix = f"If it still holds, run `tausik memory edit {number} --about PATH[::NAME]`."
            fix = fix if kind == MEMORY else f"Replace it: `tausik decide TEXT --supersedes {number} --because WHY`."
            yield Finding("anchor-gone", WARN, path, 1, message, fix, f"{slug} {name}".strip())


def _is_gone(project: Project, path: str, name: str) -> bool:
    module = project.python.get(path)
    return not module.may_define(name) if module and name else not project.tree.may_have(path)
