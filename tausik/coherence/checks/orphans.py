"""Modules that nothing imports, runs or names."""

import re
from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.coherence.tree import folders_above

# What tools and frameworks find by its name or its folder.
_IS_FOUND_UNASKED = re.compile(
    r"(^|/)(\.[^/]*|migrations|versions|commands|templatetags|locale|settings|pages|dags|steps|plugins|examples?|docs?"
    r"|bench\w*|scripts|bin)/"
    r"|(^|/)(__\w+__|conftest|setup|conf|\w+file|(site|user)customize|hatch_build|pdm_build|dodo|main|app|manage|wsgi|asgi"
    r"|admin|apps|models|tasks|tests?|test_\w+|\w+_hooks|\w*settings|_?version|[^/]*[^\w/][^/]*)\.py$"
).search


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("orphans", _check)]


def _check(project: Project) -> Iterator[Finding]:
    named: set[str] = set()
    loaded: set[str] = set()  # the names of folders from which something may load any module
    for path, module in project.python.items():
        words = set(module.words.split())
        words.update(word for _, _, source, names, _ in module.imports for word in (*source.split("."), *names))
        folder, _, name = path.rpartition("/")
        named |= words - {name.removesuffix(".py")} | {
            source.rpartition(".")[2] for _, _, source, _, _ in module.imports
        }
        if module.loads:
            loaded |= {*module.words.split(), folder.rpartition("/")[2]}
            loaded |= words if path not in project.tests else set()
    for text in (*project.configuration.values(), *(document.words for document in project.documents.values())):
        named.update(text.split())
    if unread := [path for path in project.tree.files if path.endswith(".py") and path not in project.python]:
        named.update(word for text in project.tree.texts(unread).values() for word in _words(text))
    for path, module in project.python.items():
        folder, _, name = path.removesuffix(".py").rpartition("/")
        if name in named or module.runs or path in project.tests or _IS_FOUND_UNASKED(path):
            continue
        is_importable = folder in project.layout.import_roots or any(
            map(project.modules.is_package, folders_above(path))
        )
        if is_importable and folder.rpartition("/")[2] not in loaded and name.lower() != project.layout.name:
            fix = "Delete it. If it is for your users to import, name it in the docs."
            yield Finding("orphan-module", WARN, path, 1, "nothing imports, runs or names this module", fix, name)


def _words(text: bytes | None) -> list[str]:
    from tausik.coherence.reading.words import read

    return read(text or b"").split()
