"""`tausik hook EVENT --host NAME`: a host's payload in, its kind of answer out.

Hosts take exit code 2 for a refusal. So only the write gate exits with it when it cannot do its work. An edit waits
for this module: it imports no click, and each event imports only what it needs.
"""

import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tausik.agents.calls import Call, read_payload
from tausik.errors import TausikError
from tausik.hosts.declaration import CLAUDE, CURSOR, EVENTS, HOSTS, OUTPUT, READ, START, STOP, WRITE

REFUSED, FAILED = 2, 1
SKIP = "TAUSIK_SKIP_HOOKS"
USAGE = f"tausik hook {'|'.join(EVENTS)} --host {'|'.join(HOSTS)}"


def main(arguments: Sequence[str]) -> NoReturn:
    code = run(arguments)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # taking the interpreter down is a tenth of the write gate's time


def run(arguments: Sequence[str]) -> int:
    words = [part for word in arguments if word != "--json" for part in word.split("=", 1)]
    if "--help" in words or "-h" in words:
        print(f"Usage: {USAGE}\n\n  Answer an agent's host, which gives its payload on stdin.")
        return 0
    try:
        return _respond(*_parse(words))
    except TausikError as error:
        _complain(error)
    except Exception as error:
        sys.excepthook(*sys.exc_info())
        _complain(TausikError("internal", repr(error), "This is a bug in TAUSIK. Report it with the traceback."))
    if WRITE not in words:
        return FAILED
    return 0 if is_set(SKIP) else REFUSED  # the host's line turns every other code into a refusal


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in ("1", "true", "yes")


def _parse(words: list[str]) -> tuple[str, Call]:
    match words:
        case [event, "--host", name] | ["--host", name, event] if event in EVENTS and name in HOSTS:
            return event, Call(HOSTS[name], read_payload(sys.stdin.buffer))
    raise TausikError("usage", f"the hook is called as: {USAGE}", "Run `tausik init --ide HOST` to renew the hooks.")


def _respond(event: str, call: Call) -> int:
    root = call.project()
    if root is None:
        return 0
    if "cursor_version" in call.payload and call.host.style != CURSOR:  # Cursor runs Claude's hooks too
        call = Call(HOSTS[CURSOR], call.payload)
        own = root / call.host.hooks
        if event in call.host.lacks or (own.is_file() and f"tausik hook {event}".encode() in own.read_bytes()):
            return 0
    if event == WRITE:
        from tausik.agents import write_gate

        write_gate.admit(root, call, is_skipped=is_set(SKIP), fails_open=is_set("TAUSIK_HOOK_FAIL_OPEN"))
    elif event == START:
        from tausik.agents import context

        _say(START, call, context.begin(root, call))
    elif is_set(SKIP):
        pass
    elif event == STOP:
        from tausik.agents import stopping

        _say(STOP, call, stopping.notice(root, call))
    elif event == OUTPUT:
        from tausik.agents import output_cap

        _say(OUTPUT, call, output_cap.capped(root, call))
    elif event == READ:
        from tausik.agents import read_ledger

        if repeat := read_ledger.objection(root, call):
            _complain(repeat)
            return REFUSED
    return 0


def _say(event: str, call: Call, text: str | None) -> None:
    if not text:
        return
    answer: object
    if call.host.style == CURSOR:
        answer = {"additional_context" if event == START else "followup_message": text}
    elif call.host.style != CLAUDE:
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
        return
    elif event == START:
        answer = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    elif event == OUTPUT and call.host.name != "codex":  # which shows the reason of a block in the output's place
        is_claude = call.host.name == CLAUDE
        output = {**call.payload["tool_response"], "stdout": text, "stderr": ""} if is_claude else {"llmContent": text}
        answer = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}
    else:
        answer = {"decision": "block", "reason": text}
    print(json.dumps(answer))


def _complain(error: TausikError) -> None:
    from tausik.reasons import refusal_lines
    from tausik.selection.edges import printable

    print(*map(printable, refusal_lines(error)), sep="\n", file=sys.stderr)
