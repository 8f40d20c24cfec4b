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
    r"|bench\w*|scripts|bin)/|(^|/)test\w*/(.*/)?(typing|type_?(check|test)\w*|mypy|pyright)/"
    r"|(^|/)(__\w+__|conftest|setup|conf|\w+file|(site|user)customize|hatch_build|pdm_build|dodo|main|app|manage|wsgi|asgi"
    r"|admin|apps|models|tasks|tests?|test_\w+|\w+_hooks|\w*settings|_?version|[^/]*[^\w/][^/]*)\.py$"
).search
_IS_BELOW_TESTS = re.compile(r"(^|/)tests?/").search
_FIX = "Delete it. If it is for your users to import, name it in the docs."


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("orphans", _check)]


def _check(project: Project) -> Iterator[Finding]:
    if project.tree.has("PKG-INFO") and not project.tests:
        project.not_examined.append("modules that nothing uses: this source release leaves out the tests")
        return
    named, loaded = _named(project), _loaded(project)
    by_folder: dict[str, list[str]] = {}
    for path in project.python:
        if not path.endswith("__init__.py") and path not in project.tests:
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
    for folder, paths in by_folder.items():
        unnamed = [path for path in paths if _name_of(path) not in named]
        is_loaded = not unnamed or _is_loaded(folder, loaded, len(unnamed), len(paths))
        for path in () if is_loaded or _is_given_to_a_tool(project, folder) else unnamed:
            if _is_importable(project, path) and not _needs_no_importer(project, path):
                yield Finding(
                    "orphan-module", WARN, path, 1, "nothing imports, runs or names this module", _FIX, _name_of(path)
                )
    for folder in _orphan_packages(project, named, loaded):
        message = "nothing imports, runs or names this package"
        yield Finding("orphan-module", WARN, f"{folder}/__init__.py", 1, message, _FIX, _name_of(folder))


def _orphan_packages(project: Project, named: set[str], loaded: set[str]) -> Iterator[str]:
    """Its modules import each other, so none of them looks like an orphan."""
    by_parent: dict[str, list[str]] = {}
    for folder in project.tree.by_name.get("__init__.py", ()):
        by_parent.setdefault(folder.rpartition("/")[0], []).append(folder)
    for parent, folders in by_parent.items():
        unnamed = [folder for folder in folders if _name_of(folder) not in named]
        if not project.modules.is_package(parent) or _is_loaded(parent, loaded, len(unnamed), len(folders)):
            continue
        for folder in unnamed:
            inside = [path for path in project.python if path.startswith(f"{folder}/")]
            modules = [path for path in inside if not path.endswith("__init__.py")]
            is_found = any(path in project.tests or _needs_no_importer(project, path) for path in modules)
            if modules and not is_found and not any(project.python[path].runs for path in inside):
                yield folder


def _needs_no_importer(project: Project, path: str) -> bool:
    """A module with `__getattr__` keeps an old name for users. A folder of no tests among the tests is their input."""
    module, folder = project.python[path], path.rpartition("/")[0]
    if module.runs or "__getattr__" in module.names.split() or _IS_FOUND_UNASKED(path):
        return True
    return bool(_IS_BELOW_TESTS(folder)) and not any(test.startswith(f"{folder}/") for test in project.tests)


def _is_loaded(folder: str, loaded: set[str], unnamed: int, members: int) -> bool:
    """Where something loads by computed names, a folder of mostly unnamed modules is a folder of plugins."""
    return _name_of(folder) in loaded or (bool(loaded) and unnamed > max(members // 2, 1))


def _is_given_to_a_tool(project: Project, folder: str) -> bool:
    """A folder of loose files that a script or a setting names, as in `mypy checks/`."""
    name = _name_of(folder)
    if name in ("", "src") or folder in project.layout.declared_roots or project.modules.is_package(folder):
        return False
    return any(name in text and name in text.split() for text in project.configuration.values())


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
