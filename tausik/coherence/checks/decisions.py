"""Decisions that are both in force, though an edge says that they contradict each other."""

from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.knowledge.records import DECISION, is_current, one_line
from tausik.store.home import HOME_NAME

_PAIRS = f"""WITH active AS (SELECT id, slug, decision FROM decisions WHERE {is_current(DECISION)})
    SELECT min(edges.id), old.id, old.slug, old.decision, new.id, new.slug, new.decision FROM edges
    JOIN active AS old ON old.id = min(source_id, target_id) JOIN active AS new ON new.id = max(source_id, target_id)
    WHERE relation = 'contradicts' AND valid_to IS NULL AND source_type = 'decision' AND target_type = 'decision'
    GROUP BY old.id, new.id"""


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("decisions", _check, at_commit=False)]


def _check(project: Project) -> Iterator[Finding]:
    for edge, old, old_slug, old_text, new, new_slug, new_text in project.select(_PAIRS):
        message = f'decision #{new}, "{one_line(new_text)}", contradicts #{old}, "{one_line(old_text)}"'
        fix = (
            f"Retire one, as with `tausik memory link decision {new} decision {old} supersedes`,"
            f" or run `tausik memory unlink {edge}`."
        )
        subject = " ".join(sorted([old_slug, new_slug]))
        yield Finding("decisions-contradict", WARN, f"{HOME_NAME}/tausik.db", 1, message, fix, subject)
