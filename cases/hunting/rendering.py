"""From a project's pieces to the text of its files."""

import re
from collections import defaultdict
from random import Random

from hunting.project import CHOICE, NAME, Piece, Project
from hunting.runner import Files

_STANDARD = re.compile(
    r"(?<![\w.])(abc|annotationlib|asyncio|collections|configparser|contextlib|contextvars|copy|dataclasses|enum"
    r"|functools|importlib|inspect|itertools|json|operator|os|pathlib|pickle|pkgutil|pytest|sqlite3|sys|threading"
    r"|tomllib|types|typing|unittest(?:\.mock)?|weakref)\.\w"
)
_IS_NO_READ = re.compile(r"""(?:[."']|def |class )$""").search
_IS_STATEMENT = re.compile(r" +(?:return|assert|yield) ").match
_LAZY = """def __getattr__(name):
    if name not in {names}:
        raise AttributeError(name)
    value = {store}getattr(importlib.import_module("{module}"), name)
    return value
"""
_ALL_LAZY = """import sys

sys.set_lazy_imports_filter(lambda importer, name, fromlist: name.startswith("app") and bool(fromlist))
sys.set_lazy_imports("all")
"""


def _module_name(number: int) -> str:
    return f"app.sub.m{number}" if number % 4 == 3 else f"app.m{number}"


def _path(module: str) -> str:
    return module.replace(".", "/") + ".py"


class Rendering:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._imports: dict[str, dict[str, int]] = defaultdict(dict)  # by file: each line, with its module's number
        self._bodies: dict[str, list[str]] = defaultdict(list)
        self._lazy: dict[tuple[str, int], list[str]] = defaultdict(list)
        self._listed: dict[str, set[str]] = defaultdict(set)  # by file: its `__lazy_modules__`

    def files(self) -> Files:
        project = self._project
        for number, piece in project.pieces.items():
            for at, text in enumerate(self._texts(number)):
                if piece.parts[at].kind != "gives" and at not in piece.deleted and text.strip():
                    path = self._place(number, at)
                    self._bodies[path] += [
                        "".join(self._line(line, path, number, at) for line in text.splitlines(True))
                    ]
        for (kind, module), names in self._lazy.items():
            store = "globals()[name] = " * (kind == "lazier")
            text = _LAZY.format(names=sorted(set(names)), module=_module_name(module), store=store)
            self._bodies[f"app/{kind}{module}.py"] = [text]
        files = {"pytest.ini": f"[pytest]\naddopts = {project.options}\n"}
        if project.all_lazy:
            files["conftest.py"] = _ALL_LAZY
        for path in sorted({"app/__init__.py", "app/sub/__init__.py", *self._bodies, *self._imports} - project.missing):
            files[path] = self._python(path) if path.endswith(".py") else "".join(self._bodies[path])
        return files

    def _python(self, path: str) -> str:
        imports, body = self._imports[path], "\n".join(self._bodies[path])
        standard = [f"import {name}" for name in sorted(set(_STANDARD.findall(body + "\n".join(imports))))]
        listed = [f"__lazy_modules__ = {sorted(self._listed[path])}"] if self._listed[path] else []
        text = "\n".join([*standard, *listed, *sorted(imports, key=imports.get), "", body]).lstrip()
        text += "\nunread = 1 / 0\n" * (path in self._project.broken)
        for count in range(self._project.padding.get(path, 0)):
            text = f"# Note {count}\n{text}" if count % 2 else f"{text}\ndef spare{count}():\n    return {count}\n"
        return text

    def _texts(self, number: int) -> list[str]:
        """The parts with their choices made, and each name marked with its piece: `rate$4$`."""
        piece = self._project.pieces[number]
        choices = iter(piece.choices)

        def choose(match: re.Match[str]) -> str:
            return str(next(choices) + 1) if match[1] is None else match[1].split("||")[next(choices)]

        taken = "1" if piece.source is None else self._texts(piece.source)[-1].strip()
        texts = (NAME.sub(rf"\g<0>{number}$", CHOICE.sub(choose, part.text)) for part in piece.parts)
        texts = (re.sub(r"<check (.*)>", rf"assert (got := \1) == {piece.expected}, got", text) for text in texts)
        return [text.replace("<in>", taken) for text in texts]

    def _place(self, number: int, at: int) -> str:
        piece = self._project.pieces[number]
        folder = "tests/deep" if piece.test_file == 4 else "tests"
        return {
            "module": _path(_module_name(piece.modules[at])),
            "test": f"{folder}/test_{piece.test_file}.py",
            "conftest": f"{folder}/conftest.py",
            "file": piece.parts[at].path.replace("$", str(number)),
        }[piece.parts[at].kind]

    def _line(self, line: str, path: str, user: int, at: int) -> str:
        local: list[str] = []

        def resolve(match: re.Match[str]) -> str:
            name, number = match[2], int(match[3])
            piece = self._project.pieces[number]
            home, word = piece.home(name), _spelling(piece, name, number)
            if (number, home) == (user, at) and name in piece.half_renamed:
                return word + "_old"
            is_read = not _IS_NO_READ(line[: match.start()]) and not line[match.end() :].startswith((" = ", "="))
            if not is_read or piece.parts[home].kind != "module" or self._place(number, home) == path:
                return "" if match[1] else word
            style = Random(f"{self._project.pieces[user].styles} {name}").choice(self._project.styles)
            if ("local" in style and not _IS_STATEMENT(line)) or line.lstrip().startswith("case "):
                style = "from"
            means, _, style = ("dotted" if match[1] else style).rpartition(": ")
            statement, use = self._import(style, path, piece.modules[home], word, means)
            statement = self._deferred(means, path, statement, piece.modules[home])
            if "local" in style and _IS_STATEMENT(line):
                local.append(f"{line[: -len(line.lstrip())]}{statement}\n")
            elif statement:
                self._imports[path][statement] = piece.modules[home]
            return "" if match[1] else use

        text = re.sub(r"(<load )?(\w+\$)(\d+)\$(?(1)>)", resolve, line)
        return "".join(local) + text

    def _deferred(self, means: str, path: str, statement: str, number: int) -> str:
        if means == "list":
            source = statement.split()[1]
            self._listed[path].add(_module_name(number) if source.startswith(".") else source)
        return "lazy " * (means == "keyword") + statement

    def _import(self, style: str, path: str, number: int, name: str, means: str) -> tuple[str, str]:
        """The statement that brings a name in, and the expression that then reads it."""
        module = _module_name(number)
        package, _, stem = module.rpartition(".")
        whole, by_name = f"from {package} import {stem}", f"from {module} import {name}"
        kind = style.split()[0]
        facade = f"app/{kind}{number}/__init__.py"
        dots = "." * path.count("/") if path.startswith("app/") else "app."
        match style:
            case "from" | "local":
                return by_name, name
            case "alias":
                return f"{by_name} as my_{name}", f"my_{name}"
            case "dotted":
                return f"import {module}", f"{module}.{name}"
            case "module" | "local module":
                return whole, f"{stem}.{name}"
            case "module alias":
                return f"import {module} as lib{number}", f"lib{number}.{name}"
            case "relative":
                return f"from {dots}{module[4:]} import {name}", name
            case "relative module":
                return whole if dots == "app." else f"from {dots}{package[4:]} import {stem}", f"{stem}.{name}"
            case "star":
                return f"from {module} import *", name
            case "facade":
                self._imports[facade][self._deferred(means, facade, by_name, number)] = number
                return f"from app.facade{number} import {name}", name
            case "facade module":
                self._imports[facade][self._deferred(means, facade, f"{by_name} as public_{name}", number)] = number
                return f"from app import facade{number}", f"facade{number}.public_{name}"
            case "star facade":
                self._imports[facade][f"from {module} import *"] = number
                return f"from app.star{number} import {name}", name
            case "lazy facade" | "lazier facade":
                self._lazy[kind, number].append(name)
                return f"from app import {kind}{number}", f"{kind}{number}.{name}"
            case "lazy name" | "lazier name":
                self._lazy[kind, number].append(name)
                return f"from app.{kind}{number} import {name}", name
            case "package":
                self._imports["app/__init__.py"][self._deferred(means, "app/__init__.py", by_name, number)] = number
                return f"from app import {name}", name
            case "guarded":
                return f"try:\n    {by_name}\nexcept ImportError:\n    {name} = None", name
            case "rebound":
                return f"import {module}\nown_{name} = {module}.{name}", f"own_{name}"
            case "import_module":
                return "", f'importlib.import_module("{module}").{name}'
            case "getattr":
                return whole, f'getattr({stem}, "{name}")'
            case "computed":
                return whole, f'getattr({stem}, "{name[:2]}" + "{name[2:]}")'
            case "vars":
                return whole, f'vars({stem})["{name}"]'
            case "sys.modules":
                return f"import {module}", f'sys.modules["{module}"].{name}'
            case "module variable":
                return f"{whole}\nbackend{number} = {stem}", f"backend{number}.{name}"
        raise ValueError(style)


def _spelling(piece: Piece, name: str, number: int) -> str:
    return f"{name[:-1]}{'_new' * (name in piece.renamed)}{number}"


def render(project: Project) -> Files:
    return Rendering(project).files()
