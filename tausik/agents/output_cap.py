"""Cuts a command's long output to its head and its tail, and keeps the full text in a file."""

import os
from pathlib import Path

from tausik.agents import notes
from tausik.agents.calls import Call
from tausik.hosts.declaration import RUNS
from tausik.hosts.options import options_of


def capped(root: Path, call: Call) -> str | None:
    """None where the output stays as it is."""
    cap, data = options_of(root).output_cap, _output(call.payload.get("tool_response")).encode("utf-8", "replace")
    if not cap or call.kind != RUNS or len(data) <= cap:
        return None
    file = notes.make_folder(root) / f"output-{os.urandom(6).hex()}.txt"
    file.write_bytes(data)
    middle = f"\n[TAUSIK cut the middle. All {len(data):,} bytes are in {file}]\n"
    half = max(1, (cap - len(os.fsencode(middle))) // 2)
    return data[:half].decode(errors="ignore") + middle + data[-half:].decode(errors="ignore")


def _output(response: object) -> str:
    if not isinstance(response, dict):
        return response if isinstance(response, str) else ""
    if response.get("isImage") or response.get("persistedOutputPath"):  # the host has cut it, and kept the rest
        return ""
    texts = (response.get(field) for field in ("stdout", "stderr", "llmContent"))
    return "\n".join(text for text in texts if isinstance(text, str) and text)
