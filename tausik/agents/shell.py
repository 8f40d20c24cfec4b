"""Cuts a shell's command line into simple commands, far enough to see its obvious writes. It runs nothing."""

import os
import re
from collections.abc import Iterator

UNKNOWN = "\0"  # in a word, for what only the shell can work out
_MESSAGE = r"\$\(cat ?<<[^\n]*+\n.*?\n\t*\w+\n\s*\)"  # as for a commit: prose, whose brackets need not pair
_SUBSTITUTION = _MESSAGE + r"|\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|`[^`]*+`"
_PIECE = rf"""'[^']*+'|"(?:{_SUBSTITUTION}|[^"\\]|\\.)*+"|\\.|{_SUBSTITUTION}"""
_TOKEN = re.compile(
    r"(?:[ \t\r]|\\\n)++|#[^\n]*+|\[\[\s[^\n]{0,300}?\]\]|\(\([^\n]{0,300}?\)\)"
    r"|(?P<redirection>\d*+(?:<<<|<<-?|>>|>\||[<>]&|[<>](?!\())|&>>?)"
    rf"|(?P<word>(?:{_PIECE}|[^\s;&|()<>'\"\\])++)"
    r"|(?P<operator>&&|\|\||.)",
    re.DOTALL,
)


class Command:
    def __init__(self) -> None:
        self.words: list[str] = []  # as they are written
        self.outputs: list[str] = []  # the files that it is redirected to
        self.input = ""  # its here-document
        self.ending = ""  # the operator after it


def commands(line: str) -> Iterator[Command]:
    found, place, redirection = [Command()], 0, ""
    awaited: list[tuple[Command, str]] = []
    while token := _TOKEN.match(line, place):
        place, command = token.end(), found[-1]
        if token["redirection"]:
            redirection = token[0].lstrip("0123456789")
        elif word := token["word"]:
            if redirection in ("<<", "<<-"):
                awaited.append((command, re.sub(r"""['"\\]""", "", word)))
            elif not redirection:
                command.words.append(word)
            elif ">" in redirection and not (redirection == ">&" and word.rstrip("-").isdigit()) and word != "-":
                command.outputs.append(word)
            redirection = ""
        elif token["operator"]:
            if token[0] in "'\"":  # never closed, so the shell runs nothing from here on
                break
            command.ending, redirection = token[0], ""
            found.append(Command())
            while token[0] == "\n" and awaited:
                reader, mark = awaited.pop(0)
                end = re.compile(rf"^\t*{re.escape(mark)}\r?$|\Z", re.MULTILINE).search(line, place)
                assert end is not None
                reader.input, place = line[place : end.start()], end.end()
    return iter(found)


def unquoted(word: str) -> str:
    def value(found: re.Match[str]) -> str:
        piece = found[0]
        if piece[0] == "'":
            return piece[1:-1]
        if piece[0] == '"':
            return re.sub(r'\\([$`"\\])|[$`]', lambda inner: inner[1] or UNKNOWN, piece[1:-1])
        return piece[1:].strip("\n") if piece[0] == "\\" else UNKNOWN

    return re.sub(rf"{_PIECE}|[${{]", value, word, flags=re.DOTALL)


def paths_of(word: str, folder: str) -> list[str]:
    """What the shell makes of it, or nothing where that cannot be told."""
    text = os.path.expanduser(unquoted(word)) if word.startswith("~") and "$" not in word else unquoted(word)
    path = os.path.join(folder, text)
    if not text or UNKNOWN in path:
        return []
    if not re.search(r"[*?\[]", re.sub(_PIECE, "", word, flags=re.DOTALL)):
        return [path]
    import glob

    return sorted(glob.glob(os.path.join(glob.escape(folder), text)))
