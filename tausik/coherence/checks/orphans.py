"""Modules that nothing imports, runs or names."""

import re
from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.coherence.reading import words
from tausik.coherence.reading.facts import OWN_FOLDER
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
    named, loaded = _named(project), _loaded(project)
    by_folder: dict[str, list[str]] = {}
    for path in project.python:
        if not path.endswith("__init__.py") and path not in project.tests:
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
    for folder, paths in by_folder.items():
        unnamed = [path for path in paths if _name_of(path) not in named]
        # Where something loads by computed names, a folder of mostly unnamed modules is a folder of plugins.
        is_loaded = _name_of(folder) in loaded or (loaded and len(unnamed) > max(len(paths) // 2, 1))
        for path in () if is_loaded else unnamed:
            if _is_importable(project, path) and not project.python[path].runs and not _IS_FOUND_UNASKED(path):
                fix = "Delete it. If it is for your users to import, name it in the docs."
                yield Finding(
                    "orphan-module", WARN, path, 1, "nothing imports, runs or names this module", fix, _name_of(path)
                )


def _named(project: Project) -> set[str]:
    """A module goes by the last part of its name, so a namesake can hide an orphan, but never makes one."""
    named = {project.layout.name}
    for path, module in project.python.items():
        named |= set(module.words.split()) - {_name_of(path)}
        named.update(word for _, _, source, names, _ in module.imports for word in (*source.split("."), *names))
    for text in (*project.configuration.values(), *(document.words for document in project.documents.values())):
        named.update(text.split())
    for unread in project.tree.texts(project.unread).values():
        named.update(words.read(unread or b"").split())
    return named


def _loaded(project: Project) -> set[str]:
    """The folders, by name, from which any module may be loaded. A test that imports everything uses nothing."""
    loaders = ((path, module) for path, module in project.python.items() if path not in project.tests)
    return {
        _name_of(path.rpartition("/")[0]) if name == OWN_FOLDER else name
        for path, module in loaders
        for name in module.loads.split()
    }


def _is_importable(project: Project, path: str) -> bool:
    folders = list(folders_above(path))
    return folders[0] in project.layout.import_roots or any(map(project.modules.is_package, folders))


def _name_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".py")
