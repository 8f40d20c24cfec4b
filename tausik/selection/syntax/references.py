"""What one Python file says about other modules, read from its source without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_COMPUTED = "loads code by a computed name, which may be"
_PROCESS = "starts a process, which may run"

# Harmless when given one literal, which is then read like any other string.
_LOADERS = frozenset({"import_module", "__import__", "importorskip", "import_string", "run_module", "run_path"})
_EVALUATORS = frozenset({"exec", "eval", "builtins.exec", "builtins.eval"})
# Modules, functions and fixtures whose mere use means that any file of the project may be loaded.
_OPEN_ENDED = {
    **dict.fromkeys(
        ["pkgutil", "zipimport", "pkg_resources", "entry_points", "load_setuptools_entrypoints"], _COMPUTED
    ),
    **dict.fromkeys(["spec_from_file_location", "module_from_spec", "SourceFileLoader", "INSTALLED_APPS"], _COMPUTED),
    **dict.fromkeys(["subprocess", "multiprocessing", "pexpect", "pty", "sh", "plumbum", "execnet"], _PROCESS),
    **dict.fromkeys(["ProcessPoolExecutor", "create_subprocess_exec", "create_subprocess_shell"], _PROCESS),
    **dict.fromkeys(["subprocess_exec", "subprocess_shell", "run_process", "open_process"], _PROCESS),
    **dict.fromkeys(["pytester", "testdir", "script_runner"], _PROCESS),
}
_PROCESS_PREFIXES = ("os.system", "os.popen", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile", "sys.executable")
# pytest calls these hooks of a conftest.py only for the tests below it; it calls any other for the whole session.
_LOCAL_HOOKS = ("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown", "pytest_generate_tests")

_NAME_IN_STRING = re.compile(r"(\w[\w.]*)(?::[\w.]+)?")  # "app.tax.RATE", "app.main:run", "app.plugins."
_IMPORT_IN_STRING = re.compile(r"\b(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^()]*\)|[\w., \t*]+)")


class Import(NamedTuple):
    level: int  # the number of leading dots
    name: str  # may go on past the module, to an attribute; ends in * for every submodule


class References(NamedTuple):
    imports: set[Import]
    guesses: set[Import]  # strings and attributes that may name a module
    file_names: set[str]  # strings that end in .py, without their folders
    plugins: set[str]  # what `pytest_plugins` lists
    has_session_hooks: bool
    open_ended: str | None  # why the file may depend on any other, worded to stand between the two names


def read_references(path: str) -> References | None:
    """None if the file cannot be read or does not parse."""
    try:
        with open(path, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # under -W error, an invalid escape would pass for a syntax error
            tree = ast.parse(stream.read())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return _Reader(tree).references()


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.imports: set[Import] = set()
        self.guesses: set[Import] = set()
        self.file_names: set[str] = set()
        self.plugins: set[str] = set()
        self.has_session_hooks = False
        self.open_ended: str | None = None
        self.bound: dict[str, set[Import]] = {}
        self.uses: set[tuple[str, bool]] = set()  # a dotted expression, and whether it is called with one literal

    def references(self) -> References:
        # A stack, since generated code can nest deeper than Python recurses.
        stack: list[ast.AST] = [self.tree]
        while stack:
            node = stack.pop()
            if not self._take(node):
                stack.extend(ast.iter_child_nodes(node))
        for dotted, literal_call in self.uses:
            self._judge_use(dotted, literal_call)
        return References(
            self.imports, self.guesses, self.file_names, self.plugins, self.has_session_hooks, self.open_ended
        )

    def _take(self, node: ast.AST) -> bool:
        """Note what the node says. True if that covers its children too."""
        match node:
            case ast.Name() | ast.Attribute():
                dotted = _dotted(node)
                self.uses.add((dotted, False))
                return not dotted.startswith(".")
            case ast.Constant(value=str(text)):
                self._take_string(text)
            case ast.Call(func=function, args=[ast.Constant(value=str(text))], keywords=[]):
                dotted = _dotted(function)
                if not dotted.startswith("."):
                    self.uses.add((dotted, True))
                    self._take_string(text)
                    if dotted.rpartition(".")[2] in _LOADERS and not text.endswith(".py"):
                        self.imports.add(Import(0, text))
                    return True
            case ast.Import(names=aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self._bind(alias.asname or top, Import(0, alias.name if alias.asname else top))
                    self.imports.add(Import(0, alias.name))
            case ast.ImportFrom(module=module, names=aliases, level=level):
                for alias in aliases:
                    imported = Import(level, f"{module}.{alias.name}" if module else alias.name)
                    self._bind(alias.asname or alias.name, imported)
                    self.imports.add(imported)
                    if alias.name == "*" and module in _OPEN_ENDED:
                        self.open_ended = _OPEN_ENDED[module]
            case ast.FunctionDef(name=name) if name.startswith("pytest_") and name not in _LOCAL_HOOKS:
                self.has_session_hooks = True
            case ast.arg(arg=name):  # a fixture
                self.uses.add((name, False))
            case (
                ast.Assign(targets=[ast.Name(id="pytest_plugins")], value=value)
                | ast.AnnAssign(target=ast.Name(id="pytest_plugins"), value=ast.expr() as value)
                | ast.AugAssign(target=ast.Name(id="pytest_plugins"), value=value)
            ):
                self._take_plugins(value)
        return False

    def _bind(self, name: str, imported: Import) -> None:
        self.bound.setdefault(name, set()).add(imported)

    def _take_plugins(self, value: ast.expr) -> None:
        for item in value.elts if isinstance(value, ast.List | ast.Tuple) else [value]:
            if isinstance(item, ast.Constant) and isinstance(item.value, str):
                self.plugins.update(name.strip() for name in item.value.split(","))
            else:
                self.open_ended, self.has_session_hooks = _COMPUTED, True

    def _take_string(self, text: str) -> None:
        if text.endswith("*.py"):
            self.open_ended = "lists Python files, which may include"
        elif text.endswith(".py"):
            self.file_names.add(text.replace("\\", "/").rpartition("/")[2])
        elif named := _NAME_IN_STRING.fullmatch(text):
            self.guesses.add(Import(0, named[1] + "*" if named[1].endswith(".") else named[1]))
        elif "import" in text:  # a doctest, or code for exec
            self.guesses.update(_imports_in_text(text))

    def _judge_use(self, dotted: str, literal_call: bool) -> None:
        head, dot, rest = dotted.partition(".")
        origins = self.bound.get(head, ())
        if dot:  # `import app` is enough for `app.tax.rate()` once anything else has imported app.tax
            self.guesses.update(Import(origin.level, f"{origin.name}.{rest}") for origin in origins)
        for name in [origin.name + dot + rest for origin in origins] or [dotted]:
            parts = name.split(".")
            if not literal_call and (parts[-1] in _LOADERS or name in _EVALUATORS):
                self.open_ended = _COMPUTED
            elif name.startswith(_PROCESS_PREFIXES):
                self.open_ended = _PROCESS
            elif reason := next(filter(None, map(_OPEN_ENDED.get, parts)), None):
                self.open_ended = reason


def _dotted(node: ast.expr) -> str:
    """The text of `a.b.c`. It starts with a dot when the leftmost part is not a plain name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    head = node.id if isinstance(node, ast.Name) else "" if parts else "."
    return ".".join([head, *reversed(parts)])


def _imports_in_text(text: str) -> Iterator[Import]:
    for source, names in _IMPORT_IN_STRING.findall(text):
        module = source.lstrip(".")
        for name in re.findall(r"[\w.]+|\*", names):
            yield Import(len(source) - len(module), f"{module}.{name}" if module else name)
