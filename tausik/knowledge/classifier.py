"""Advises whether a text belongs in its project or in the shared store. In doubt it says local."""

import re
from pathlib import Path
from typing import NamedTuple

from tausik.git.worktrees import main_root
from tausik.knowledge import topics
from tausik.knowledge.privacy import Scrubber, name_pattern
from tausik.knowledge.records import CONTEXT, SHARED

LOCAL = "local"
_SIGNS = {
    r"(?<![\w/.:-])(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}\b|\.py::\w": "a file of the project",
    r"(?<![\w/-])[a-z0-9]+(?:-[a-z0-9]+){3,}(?![\w-])": "what looks like a task's slug",
}


class Advice(NamedTuple):
    place: str  # local or shared
    reasons: list[str]

    def __str__(self) -> str:
        return f"{self.place}: {'; '.join(self.reasons)}"


def classify(root: Path, text: str, type_: str | None = None, task: str | None = None) -> Advice:
    named = [finding.what for finding in Scrubber(root).findings(text)]
    named += [what for pattern, what in _SIGNS.items() if re.search(pattern, text)]
    if re.search(name_pattern(main_root(root).name), text, re.IGNORECASE):
        named.append("this project's name")
    reasons = [f"it holds {what}" for what in dict.fromkeys(named)]
    if type_ == CONTEXT:
        reasons.append("context describes one project")
    if type_ == "decision" and task:
        reasons.append("it was decided for a task")
    if reasons:
        return Advice(LOCAL, reasons)
    general = [f"it is about {', '.join(found)}"] if (found := topics.named_in(text)) else []
    return Advice(SHARED, [*general, "nothing in it points to this project"])
