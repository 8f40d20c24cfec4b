"""Puts our hooks into `.pre-commit-config.yaml`, and takes them out. No other byte of the file changes."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from tausik.config.yaml_limits import require_modest
from tausik.errors import TausikError

CONFIG = ".pre-commit-config.yaml"
STAGES = ("pre-commit", "pre-merge-commit", "commit-msg")
INSTALL_TYPES, _DEFAULT_STAGES = "default_install_hook_types", "default_stages"
_IDS = ("tausik-verify", "tausik-gates", "tausik-trailer")
_REMOVED_IDS = (*_IDS, "tausik-coherence")  # which the user adds
_ADDED, _WAS_EMPTY = "  # added by tausik init", "  # empty before tausik init"
_LARGEST = 1 << 20
_HOOK = """\
    - id: tausik-{name}
      name: tausik {name}
      entry: git tausik-hook {name}
      language: system
      stages: [{stages}]
      always_run: true
      pass_filenames: {takes_file}
      require_serial: true
      verbose: true
"""
_ENTRY = (
    "- repo: local  # each clone needs `tausik init` once, which tells git what `git tausik-hook` is\n  hooks:\n"
    + "".join(
        _HOOK.format(name=name, stages=", ".join(stages), takes_file=str(name == "trailer").lower())
        for name, stages in (("verify", STAGES[:2]), ("gates", STAGES[:2]), ("trailer", STAGES[2:]))
    )
)


class _File:
    def __init__(self, data: bytes) -> None:
        try:
            if len(data) > _LARGEST:
                raise ValueError("it is larger than 1 MiB")
            text = data.decode("utf-8-sig")
            require_modest(text)
            self.settings: dict[str, Any] = yaml.safe_load(text) or {}
            self.repos: list[dict[str, Any]] = self.settings.get("repos") or []
            self.ids = [str(hook["id"]) for repo in self.repos for hook in repo["hooks"]]
        except (ValueError, OverflowError, RecursionError, yaml.YAMLError) as error:
            raise _unusable(f"cannot be read: {' '.join(str(error).split())}") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise _unusable("has no list of `repos`, each with `hooks` that have an `id`") from error
        if not isinstance(self.settings.get(INSTALL_TYPES) or [], list):
            raise _unusable(f"has a `{INSTALL_TYPES}` that is no list")
        self._mark = data[: len(data) - len(text.encode())]
        self.lines = text.splitlines(keepends=True)
        self.end = "\r\n" if "\r\n" in text else "\n"
        self.key, self.value = _field(yaml.compose(text), "repos")

    def saved(self) -> bytes:
        return self._mark + "".join(self.lines).encode()

    def cut(self, item: yaml.Node) -> None:
        """An entry of a list, from its dash to its last line that is indented further."""
        first = max(row for row in range(item.start_mark.line + 1) if self.lines[row].lstrip().startswith("-"))
        last = first
        for row, line in enumerate(self.lines[first + 1 :], first + 1):
            if line.strip() and not line.lstrip().startswith("#"):
                if len(_indent(line)) <= len(_indent(self.lines[first])):
                    break
                last = row
        del self.lines[first : last + 1]


def settings_in(data: bytes) -> dict[str, Any]:
    return _File(data).settings


def with_ours(data: bytes, installed: Collection[str]) -> bytes:
    """`installed` are the stages at which git runs this file's hooks already."""
    file = _File(data)
    has_ours = any(one in _IDS for one in file.ids)
    keys = {} if has_ours and INSTALL_TYPES in file.settings else _keys(file.settings, installed)
    if has_ours and not keys:
        return data
    if file.key is None:
        unfinished = file.lines and not file.lines[-1].endswith("\n")
        file.lines += [file.end] * bool(unfinished) + [f"repos:{_ADDED}{file.end}"]
    row = len(file.lines) - 1 if file.key is None else file.key.start_mark.line
    if file.key is not None and not file.repos:
        file.lines[row] = (
            re.sub(r":( \[\])?", lambda was: ":" + _WAS_EMPTY * bool(was[1]), file.lines[row].rstrip(), count=1)
            + file.end
        )
    items = (line for line in file.lines[row + 1 :] if file.repos and line.lstrip().startswith("-"))
    indent = _indent(next(items, "  "))
    entry = [] if has_ours else [f"{indent}{line}{file.end}" for line in _ENTRY.splitlines()]
    above = [f"{key}: [{', '.join(stages)}]{_ADDED}{file.end}" for key, stages in keys.items()]
    file.lines[row : row + 1] = [*above, file.lines[row], *entry]
    repos = file.repos if has_ours else [*yaml.safe_load(_ENTRY), *file.repos]
    return _checked(file.saved(), file.settings | keys | {"repos": repos})


def without_ours(data: bytes) -> bytes:
    file = _File(data)
    for item in reversed(list(_our_items(file))):
        file.cut(item)
    kept = [repo | {"hooks": [hook for hook in repo["hooks"] if hook["id"] not in _REMOVED_IDS]} for repo in file.repos]
    repos = [repo for repo, was in zip(kept, file.repos, strict=True) if repo["hooks"] or not was["hooks"]]
    added = {line.partition(":")[0] for line in file.lines if line.rstrip().endswith(_ADDED)} - (
        {"repos"} if repos else set()
    )
    file.lines = [line for line in file.lines if line.partition(":")[0] not in added]
    for row, line in enumerate(file.lines):
        if line.startswith("repos:") and repos != file.repos:
            plain = line.replace(_ADDED, "").replace(_WAS_EMPTY, "")
            file.lines[row] = plain if repos else plain.replace("repos:", "repos: []", 1)
    expected = file.settings | ({"repos": repos} if file.repos else {})
    return _checked(file.saved(), {key: value for key, value in expected.items() if key not in added})


def _keys(settings: dict[str, Any], installed: Collection[str]) -> dict[str, list[str]]:
    """A hook that names no stage runs at every one, so the user's own would start to run at the two that we add."""
    before = ["pre-commit", "pre-push", "manual", *installed, *map(str, settings.get(INSTALL_TYPES) or ())]
    keys = {INSTALL_TYPES: list(STAGES), _DEFAULT_STAGES: list(dict.fromkeys(before))}
    return {key: stages for key, stages in keys.items() if key not in settings}


def _our_items(file: _File) -> Iterator[yaml.Node]:
    for repo, node in zip(file.repos, file.value.value if file.repos else (), strict=True):
        ours = [hook["id"] in _REMOVED_IDS for hook in repo["hooks"]]
        if any(ours):
            hooks = _field(node, "hooks")[1].value
            yield from [node] if all(ours) else (hook for hook, is_ours in zip(hooks, ours, strict=True) if is_ours)


def _field(table: Any, name: str) -> tuple[Any, Any]:
    pairs = table.value if isinstance(table, yaml.MappingNode) else ()
    return next(((key, value) for key, value in reversed(pairs) if key.value == name), (None, None))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def _checked(data: bytes, expected: dict[str, Any]) -> bytes:
    try:
        if _File(data).settings == expected:
            return data
    except TausikError:
        pass
    raise _unusable("is laid out in a way that cannot be edited safely: `repos` has to be a list with dashes")


def _unusable(problem: str) -> TausikError:
    return TausikError("hooks-config", f"{CONFIG} {problem}", "Correct it, or run `tausik init --no-hooks`.")
