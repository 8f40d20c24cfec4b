"""Where the work stands, in words."""

from typing import TYPE_CHECKING

from tausik.replies.reply import Reply
from tausik.work.overview import WAIVED, Status
from tausik.work.tasks import DONE, IMPORTED, UNPROVEN

if TYPE_CHECKING:
    from tausik.work.sessions import Handoff

_CAVEATS = {UNPROVEN: "unproven", IMPORTED: "imported with no proof", WAIVED: "with a waiver"}


def summary(found: Status) -> Reply:
    task = found.active
    counts = {state: f"{count} {state}" for state, count in found.tasks.items() if count}
    if caveats := ", ".join(f"{count} {_CAVEATS[name]}" for name, count in found.of_done.items() if count):
        counts[DONE] += f" ({caveats})"
    lines = [f"Tasks: {', '.join(counts.values()) or 'none'}"]
    lines.append(f"Active here: {task.slug}  {task.title}" if task else "Active here: none")
    lines += [f"Next step: {step['step']}" for step in (task.plan if task else ()) if not step["done"]][:1]
    lines += (f"Ready: {one['slug']}  {one['title']}" for one in found.ready)
    lines += (f"Blocked: {one['slug']}  {one['reason']}" for one in found.blocked)
    return Reply(found._asdict() | {"active": task and {"slug": task.slug, "title": task.title}}, lines)


def handed_off(handoff: "Handoff") -> Reply:
    return Reply({"handoff": handoff._asdict()}, [f"Saved the handoff of session #{handoff.session}"])


def handoff_lines(handoff: "Handoff") -> list[str]:
    where = ", in another worktree" if handoff.is_from_elsewhere else ""
    heading = f"Handoff of session #{handoff.session}{where}, {handoff.at}:"
    return [heading, *(f"  {line}" for line in handoff.lines())]
