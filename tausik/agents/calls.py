"""What a host sends to a hook, in the same terms for every host."""

import json
import os
from pathlib import Path
from typing import Any, BinaryIO

from tausik.config.root import find_root
from tausik.errors import TausikError
from tausik.git.worktrees import find_worktree
from tausik.hosts.declaration import Host
from tausik.store.home import is_initialised

_LARGEST = 64 << 20
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "path", "target_file")


class Call:
    def __init__(self, host: Host, payload: dict[str, Any]) -> None:
        self.host, self.payload = host, payload
        self.folder = os.path.abspath(self.text("cwd") or ".")
        self.session = self.text("session_id") or self.text("conversation_id")
        self.tool = self.text("tool_name")
        self.kind = host.tools.get(self.tool or "")

    def text(self, field: str) -> str | None:
        value = self.payload.get(field)
        return value if isinstance(value, str) and value else None

    def argument(self, *names: str) -> str | None:
        given = self.payload.get("tool_input")
        values = map(given.get, names) if isinstance(given, dict) else ()
        return next((value for value in values if isinstance(value, str) and value), None)

    @property
    def file(self) -> str | None:
        path = self.argument(*_PATH_FIELDS)
        return path and os.path.join(self.folder, os.path.expanduser(path))

    def project(self) -> Path | None:
        """The one that the agent is in, as in a worktree; else the one whose hooks these are."""
        for folder in (self.folder, os.getcwd()):
            root = find_root(Path(os.path.realpath(folder)))
            # The agent may be in a package with settings of its own, below the project.
            for one in (root, *root.parents):
                if not find_worktree(one):
                    break
                if is_initialised(one) and one != Path.home():
                    return one
        return None


def read_payload(stream: BinaryIO) -> dict[str, Any]:
    data = stream.read(_LARGEST + 1)
    if len(data) > _LARGEST:
        raise malformed("is larger than 64 MiB")
    try:
        payload = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise malformed(f"is not JSON: {error}") from error
    if not isinstance(payload, dict):
        raise malformed("is not a JSON object")
    return payload


def malformed(problem: str) -> TausikError:
    return TausikError(
        "bad-payload", f"the hook's input {problem}", "Check `--host`; if the host is new, upgrade tausik."
    )
