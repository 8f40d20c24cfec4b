"""`tausik session`."""

import click

from tausik.cli.options import limit_option, project, together
from tausik.cli.output import emit, emit_reply, hint, json_option, table
from tausik.replies.status import handed_off, handoff_lines
from tausik.work import sessions
from tausik.work.sessions import Session


@click.group()
@json_option
def session() -> None:
    """Who is at work in this worktree, on which model, and what they hand over."""


@session.command()
@json_option
def start() -> None:
    """Start a session, unless one is open, and show the last handoff."""
    started, last = sessions.start(project()), sessions.last_handoff(project())
    result = {"session": started._asdict(), "handoff": last and last._asdict()}
    emit(result, [_described(started), *(handoff_lines(last) if last else ())])


@session.command()
@together(click.option("--summary", help="What was done."), json_option)
def end(summary: str | None) -> None:
    """End the open session."""
    ended = sessions.end(project(), summary)
    emit({"session": ended._asdict()}, [f"Ended session #{ended.id}"])


@session.command()
@json_option
def current() -> None:
    """Show the open session."""
    found = sessions.current(project())
    emit({"session": found and found._asdict()}, [_described(found)] if found else [])
    if not found:
        hint("This worktree has no open session.")


@session.command("list")
@together(limit_option(20), json_option)
def list_(limit: int) -> None:
    """List sessions, newest first."""
    found = sessions.every(project(), limit)
    rows = (
        [
            f"#{one.id}",
            one.started_at,
            one.ended_at or "open",
            one.host,
            one.model,
            " ".join((one.summary or "").split()),
        ]
        for one in found
    )
    emit({"sessions": [one._asdict() for one in found]}, table(rows))
    if not found:
        hint("No sessions.")


@session.command()
@together(click.argument("text", metavar="JSON|TEXT"), json_option)
def handoff(text: str) -> None:
    """Leave a JSON object, or plain text, for the next session."""
    emit_reply(handed_off(sessions.hand_off(project(), text)))


@session.command("last-handoff")
@json_option
def last_handoff() -> None:
    """Show this worktree's newest handoff; if it has none, the repository's."""
    last = sessions.last_handoff(project())
    emit({"handoff": last and last._asdict()}, handoff_lines(last) if last else [])
    if not last:
        hint("No handoff was left.")


def _described(found: Session) -> str:
    model = " ".join(filter(None, (found.model, found.model_version))) if found.model else "not known"
    return f"Session #{found.id}{f' in {found.host}' if found.host else ''}, since {found.started_at}. Model: {model}"
