"""Whatever a host sends, the hook answers quickly, and by name."""

import json
import random

import pytest

from fuzzing import altered, bounded, damaged, noise, rounds
from tausik.hosts.declaration import EVENTS, HOSTS


@bounded(seconds=len(rounds(30)))
def test_no_payload_is_taken_for_a_bug(root, scoped, hook):
    chance = random.Random(9)
    (root / "tausik.toml").write_text("output_cap_bytes = 1000\nread_ledger.enabled = true\n")
    for _ in rounds(150):
        host = chance.choice(list(HOSTS.values()))
        command = damaged("cp -t ~/a src/*.py; cd src && echo a > b\n*** Add File: c\n", chance)
        whole = {
            "cwd": str(root) + chance.choice(["", "", noise(chance)]),
            "session_id": noise(chance),
            "tool_name": chance.choice(list(host.tools)),
            "tool_input": {"file_path": noise(chance), "command": command},
            "tool_response": {"stdout": noise(chance) + "line\n" * 300},
        }
        payload = json.dumps(chance.choice([whole, altered(whole, chance)])).encode()
        assert "[internal]" not in hook(chance.choice(EVENTS), payload, host.name).complaint, payload


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"cwd": "a/" * 1_000_000}, "bad-payload"),
        ({"tool_name": "Write", "tool_input": {"file_path": "a/" * 1_000_000}}, "bad-payload"),
        ({"tool_name": "Bash", "tool_input": {"command": "$(" * 5_000_000}}, "bad-payload"),
        ({"tool_name": "Bash", "tool_input": {"command": "rm -r src;" * 100_000}}, "no-task"),
    ],
)
def test_a_huge_payload_is_answered_quickly(root, hook, fields, code):
    with bounded(seconds=5):
        assert hook("write", fields).refusal == code
