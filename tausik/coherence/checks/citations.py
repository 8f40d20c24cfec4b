"""Paths and tests that the docs cite, and that are gone. Most paths in docs are examples, so it takes evidence."""

import posixpath
import re
from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.coherence.tree import folders_above

_TELLS_OF_THE_PAST = re.compile(
    r"(?i)(^|[/._-])(change(s|logs?|sets?)|history|news\w*|releases?|release_?notes|whats_?new|upgrad\w+|migrat\w+|adrs?"
    r"|decisions|blog|posts|archived?|plans?|proposals?|rfcs?)([/._-]|$)"
).search
_IS_FOR_SHOW = re.compile(r"\b(tests?|docs?|examples?|tutorials?)\b").search
_IS_EXAMPLE = re.compile(r"(?i)(^|[/_:])(foo|bar|baz|x+|my\w*|your\w*|new|example|some\w*|name)([/_.]|$)").search


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("citations", _check)]


def _check(project: Project) -> Iterator[Finding]:
    tree, absent = project.tree, []
    if tree.commit is None:
        project.not_examined.append("most paths that the docs cite: only git's history tells one that is gone")
    for path, document in project.documents.items():
        for line, cited in document.citations if document.citations and not _TELLS_OF_THE_PAST(path) else ():
            file, _, name = cited.partition("[")[0].partition("::")
            file = file.partition(":")[0]
            homes = ("", *folders_above(path), *project.layout.import_roots)
            readings = list(dict.fromkeys(posixpath.normpath(posixpath.join(home, file)) for home in homes))
            found = next(filter(tree.may_have, readings), None)
            if found is None:
                absent.append((path, line, file, readings))
            elif name and _lacks(project, found, name):
                message = f"{cited} is cited, but {found} does not define {name}"
                fix = "Cite it under its present name, or remove the mention."
                yield Finding("stale-citation", WARN, path, line, message, fix, cited)
    gone = [one for one in absent if any(_was_meant(project, reading) for reading in one[3])]
    ignored = tree.ignored(reading for *_, readings in gone for reading in readings)
    for path, line, file, readings in gone:
        if ignored.isdisjoint(readings):
            fix = "Cite the file where it is now, or remove the mention."
            yield Finding("stale-citation", WARN, path, line, f"{file} is cited, but there is no such file", fix, file)


def _lacks(project: Project, path: str, name: str) -> bool:
    module = project.python.get(path)
    return module is not None and not module.may_define(name.replace("::", ".")) and not _IS_EXAMPLE(name)


def _was_meant(project: Project, path: str) -> bool:
    """As the project's own: it once had the file, or the folder is one of its packages."""
    folder = posixpath.dirname(path)
    is_in_package = path.endswith(".py") and project.modules.is_package(folder) and not _IS_FOR_SHOW(folder)
    return (is_in_package and not _IS_EXAMPLE(path)) or path in project.former_files
