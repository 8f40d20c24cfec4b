"""The files that a patch or a command obviously writes. What this misses, the commit and the close see in the diff."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from tausik.agents.shell import UNKNOWN, Command, commands, paths_of, unquoted

Write = tuple[str, bool]  # a path, and whether the write follows a link of that name
_PREFIXES = {
    *("sudo", "env", "time", "nohup", "command", "exec", "uv", "poetry", "pdm", "run"),
    *("if", "then", "else", "elif", "do", "while", "!", "{"),
}
# Program -> its options that take a value.
_VALUED = {
    "tee": (),
    "rm": (),
    "unlink": (),
    "touch": ("-d", "-r", "-t", "--date", "--reference"),
    "truncate": ("-s", "-r", "--size", "--reference"),
    "sed": ("-e", "-f", "-l", "--expression", "--file"),
    "perl": ("-e", "-E"),
    **dict.fromkeys(("cp", "mv", "ln"), ("-t", "-S", "--target-directory", "--suffix")),
}
_DEEPEST, _MOST_FILES = 3, 2_000


def of_patch(text: str, folder: str) -> Iterator[Write]:
    for verb, name in re.findall(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)", text, re.MULTILINE):
        yield os.path.join(folder, name.strip()), verb != "Delete File"


def of_command(line: str, folder: str, depth: int = 0) -> Iterator[Write]:
    outer = []
    for command in commands(line):
        yield from ((path, True) for word in command.outputs for path in paths_of(word, folder))
        program, words = _invoked(command.words)
        if program in ("cd", "pushd", "popd"):
            places = [word for word in words if not word.startswith("-")]
            folder = next(iter(paths_of(places[0], folder) if places else ()), UNKNOWN)
        elif program in _VALUED:
            yield from _of_utility(program, words, folder)
        elif UNKNOWN not in folder and depth < _DEEPEST:
            yield from _of_script(program, words, command, folder, depth)
        if command.ending == "(":
            outer.append(folder)
        elif command.ending == ")" and outer:
            folder = outer.pop()


def _invoked(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    for place, word in enumerate(words):
        if word not in _PREFIXES and not re.match(r"\w+=", word):
            return os.path.basename(unquoted(word)), words[place + 1 :]
    return "", ()


def _of_script(program: str, words: Sequence[str], command: Command, folder: str, depth: int) -> Iterator[Write]:
    """Of a program that is given text: after `-c`, or as a here-document."""
    given = (unquoted(word) for option, word in pairwise(words) if re.fullmatch(r"-\w*c", option))
    if program in ("apply_patch", "applypatch"):
        yield from of_patch(command.input or "\n".join(map(unquoted, words)), folder)
    elif program in ("sh", "bash", "zsh", "dash"):
        yield from of_command(next(given, command.input), folder, depth + 1)
    elif program.startswith("python"):
        is_read = all(word.startswith("-") for word in words) or "-" in words[:1]
        yield from _of_python(next(given, command.input if is_read else ""), folder)
    elif program == "dd":
        yield from ((path, True) for word in words if word.startswith("of=") for path in paths_of(word[3:], folder))


def _of_utility(program: str, words: Sequence[str], folder: str) -> Iterator[Write]:
    options, operands = _split(words, _VALUED[program])
    if program in ("sed", "perl"):
        if not any(re.match(r"-[nprszElw0]*i|--in-place", option) for option in options):
            return
        operands = [word for word in operands if unquoted(word)]  # BSD's -i ''
        has_script = any(re.fullmatch(r"-[a-z]*[ef]|--expression|--file", option) for option in options)
        operands = operands if has_script else operands[1:]
    if program in ("cp", "mv", "ln"):
        into = options.get("-t") or options.get("--target-directory")
        if not into and len(operands) < 2:
            return
        targets = paths_of(into or operands.pop(), folder)
        for source in (path for word in operands for path in paths_of(word, folder)):
            for inner in [""] if program == "ln" else _inside(source):
                yield from [(source + inner, False)] * (program == "mv")
                for target in targets:
                    is_folder = (os.path.isdir(target) or target.endswith("/")) and "-T" not in options
                    name = os.path.basename(source.rstrip("/"))
                    yield (os.path.join(target, name) if is_folder else target) + inner, program == "cp"
        return
    for path in (path for word in operands for path in paths_of(word, folder)):
        if program not in ("rm", "unlink"):
            yield path, True
        elif os.path.lexists(path):
            yield from ((path + inner, False) for inner in _inside(path))


def _split(words: Sequence[str], valued: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    operands: list[str] = []
    options, left = {}, iter(words)
    for word in left:
        if word == "--":
            operands += left
        elif word.startswith("-"):
            name, equals, value = word.partition("=")
            is_valued = name in valued or (re.fullmatch("-[a-z]+", name) and f"-{name[-1]}" in valued)
            options[name] = next(left, "") if is_valued and not equals else value
        else:
            operands.append(word)
    return options, operands


def _inside(path: str) -> list[str]:
    """What to add to the path to name each file of a folder, since a scope is matched against files."""
    if os.path.islink(path) or not os.path.isdir(path):
        return [""]
    files = (os.path.join(inner, name)[len(path) :] for inner, _, names in os.walk(path) for name in names)
    return [os.sep + file.lstrip(os.sep) for file in islice(files, _MOST_FILES)]


def _of_python(source: str, folder: str) -> Iterator[Write]:
    """`open("x", "w")` and `Path("x").write_text(...)`, where the name is a literal or a variable set once to one."""
    if not re.search(r"open|write_|unlink|touch", source) or "chdir" in source:
        return
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source.replace(UNKNOWN, "\ufffd"))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    bound = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    values = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}

    def literal(node: ast.expr | None, steps: int = 4) -> str:
        match node:
            case ast.Constant(str(text)) if "\ufffd" not in text and UNKNOWN not in text:
                return text
            case ast.Name(name) if steps and bound.count(name) == 1:
                return literal(values.get(name), steps - 1)
            case ast.Call(ast.Name("Path") | ast.Attribute(attr="Path"), [only]) if steps:
                return literal(only, steps - 1)
        return ""

    for call in (node for node in nodes if isinstance(node, ast.Call)):
        named = [keyword.value for keyword in call.keywords if keyword.arg == "mode"]
        match call:
            case ast.Call(ast.Name("open"), [file, *rest]) | ast.Call(ast.Attribute(file, "open"), [*rest]):
                is_write = bool(re.search("[wax+]", literal(next(iter([*named, *rest]), None))))
            case ast.Call(ast.Attribute(file, "write_text" | "write_bytes" | "touch" | "unlink")):
                is_write = True
            case _:
                continue
        if is_write and (name := literal(file)):
            yield os.path.join(folder, name), True
