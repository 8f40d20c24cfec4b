"""What a check is given: the files, and what each of them says."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

from tausik.coherence.cache import Cache
from tausik.coherence.history import former_files
from tausik.coherence.layout import Layout
from tausik.coherence.modules import Modules
from tausik.coherence.reading.facts import Document, Module, Naming, Tests
from tausik.coherence.tree import LARGEST, Tree
from tausik.config.settings import project_tier
from tausik.patterns import matches
from tausik.store.database import reading

Progress = Callable[[Sequence[str]], Iterable[str]]  # gives back the files that have to be read, one by one

_NOT_ITS_OWN = re.compile(
    r"(^|/)(_?vendor(ed)?|third_?party|test_?data|[^/]*\{\{[^/]*)/"
    r"|(^|/)(tests?|testing)/(.*/)?_*(data|fixtures?|examples?|\w*files|snippets|samples?|resources|roots|templates)/"
).search
_NAMES_CODE = re.compile(
    r"\.(toml|cfg|ini|conf|ya?ml|json|sh|bat|ps1|in|mk|nix|spec|service|tf|ipynb)$|(^|/)(\.?[\w-]+|Dockerfile[^/]*)$"
).search
_READERS = {".py": "python", ".md": "markdown", ".markdown": "markdown", ".rst": "rest"}


class Project:
    def __init__(
        self, tree: Tree, cache: Cache, progress: Progress = iter, settings: dict[str, Any] | None = None
    ) -> None:
        self.root, self.tree, self.layout = tree.root, tree, Layout(tree)
        if settings is None:
            settings = project_tier(self.root, tree.text).values.get("coherence", {})
        self.settings: dict[str, Any] = settings
        self.not_examined: list[str] = []  # a check adds what it had to pass over
        self.unread: dict[str, str] = {}  # file -> why
        self._cache, self._progress = cache, progress

    def leaves_out(self, path: str) -> bool:
        """Test data, others' code and what the settings exclude. Nothing is reported in such a file."""
        return bool(_NOT_ITS_OWN(path)) or matches(path, self.settings.get("exclude", ()))

    @cached_property
    def python(self) -> dict[str, Module]:
        """The Python files that could be read."""
        return {path: Module(*facts[0]) for path, facts in self._read("python", "suite").items()}

    @cached_property
    def tests(self) -> dict[str, Tests]:
        return {path: Tests(*facts[1]) for path, facts in self._read("suite").items()}

    @cached_property
    def documents(self) -> dict[str, Document]:
        return {path: Document(*facts) for path, facts in self._read("markdown", "rest").items()}

    @cached_property
    def configuration(self) -> dict[str, str]:
        """The words in each file of settings, each script and each job of CI."""
        return self._read("words")

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.tree, self.layout, self.python)

    @cached_property
    def former_files(self) -> set[str]:
        return former_files(self.tree, self._cache)

    def select(self, query: str, *values: object) -> list[Any]:
        """Rows of the project's database; none where it has no database, which is noted."""
        with reading(self.root) as db:
            if db is None:
                self.not_examined.append("tasks, memory and decisions: this clone has no database")
            return db.execute(query, values).fetchall() if db else []

    def _read(self, *readers: str) -> dict[str, Any]:
        return {path: facts for path, (reader, facts) in self._facts.items() if reader in readers}

    @cached_property
    def _facts(self) -> dict[str, tuple[str, Any]]:
        readers = {path: reader for path in self.tree.files if (reader := self._reader_of(path))}
        namings = {path: self.layout.naming(path) for path, reader in readers.items() if reader == "suite"}
        keys = {path: f"{namings.get(path, reader)} {self.tree.identity(path)}" for path, reader in readers.items()}
        texts = self.tree.texts([path for path, key in keys.items() if self._cache.get(key) is None])
        for path in self._progress(list(texts)):
            self._cache.put(keys[path], _read(readers[path], texts[path], namings.get(path)))
        found = {}
        for path, key in keys.items():
            facts, problem = self._cache.get(key)
            if not problem:
                found[path] = (readers[path], facts)
            elif readers[path] != "words" and not self.leaves_out(path):
                self.unread[path] = problem
        return found

    def _reader_of(self, path: str) -> str | None:
        reader = _READERS.get(path[path.rfind(".") :].lower())
        if reader == "python":
            return "suite" if self.layout.naming(path) else reader
        return None if _NOT_ITS_OWN(path) else reader or ("words" if _NAMES_CODE(path) else None)


def _read(reader: str, text: bytes | None, naming: Naming | None) -> tuple[object, str | None]:
    """The facts, or why there are none. The reader is imported late, since most commits need few of them."""
    if text is None:
        return None, f"it is larger than {LARGEST >> 20} MiB, or cannot be read"
    try:
        read = import_module(f"tausik.coherence.reading.{reader}").read
        return read(text, naming) if naming else read(text), None
    except UnicodeDecodeError:
        return None, "it is not UTF-8"
    except SyntaxError as error:
        return None, f"this Python cannot parse it ({error.msg}, line {error.lineno or 1})"
    except ValueError as error:
        return None, f"this Python cannot parse it ({error})"
    except (RecursionError, MemoryError):
        return None, "it is nested too deeply"
