"""Follow an edit inside a function to the tests that reached the edited lines, and spare its other callers."""

from __future__ import annotations

from functools import cached_property

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.marks import Marks
from tausik.selection.stored import Generation
from tausik.selection.syntax.diff import Diff


class Branches:
    def __init__(self, generation: Generation, marks: Marks) -> None:
        self.reworded: set[int] = set()  # lines to blur from now on
        self._generation, self._marks = generation, marks

    def note_rewording(self, path: str, diff: Diff) -> None:
        for qualname, versions in diff.blocks.items():
            lines = (line for blocks in versions for line in blocks.reworded)
            self.reworded.update(nodes.node(nodes.line(f"{path}::{qualname}", line)) for line in lines)

    def changed(self, path: str, qualname: str, diff: Diff, cause: Cause) -> bool:
        """False, with nothing marked, if the function has to change as a whole."""
        subject, entrances = f"{path}::{qualname}", diff.entrances(qualname)
        if entrances is None or not nodes.may_have_lines(subject) or nodes.KEEPER + subject in self._generation.scopes:
            return False
        keys = [nodes.line(subject, line) for line in sorted(entrances)]
        if not self._blurred.isdisjoint(map(nodes.node, [nodes.CODE + subject, *keys])):
            return False
        for key in (*keys, nodes.UNLINED + subject, nodes.WHOLE + path):
            self._marks.mark(key, cause)
        return True

    @cached_property
    def _blurred(self) -> set[int]:
        return set(self._generation.blurred)
