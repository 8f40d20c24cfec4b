"""Follow a change inside a function to the tests that reached those lines, and spare its other callers."""

from __future__ import annotations

from functools import cached_property

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.marks import Marks
from tausik.selection.stored import Generation, pack, unpack
from tausik.selection.syntax.diff import Diff


class Branches:
    def __init__(self, generation: Generation, marks: Marks) -> None:
        self.reworded: set[int] = set()  # lines to blur from now on
        self._generation, self._marks = generation, marks

    def note_rewording(self, path: str, diff: Diff) -> None:
        for qualname, versions in diff.blocks.items():
            subject = f"{path}::{qualname}"
            numbers = {nodes.node(nodes.line(subject, line)) for blocks in versions for line in blocks.reworded}
            self.reworded.update(numbers)
            for _, cause in self._marks.among(pack(numbers)):
                self._marks.mark(nodes.CODE + subject, cause)

    def has_lines(self, subject: str) -> bool:
        return nodes.may_have_lines(subject) and nodes.node(nodes.CODE + subject) not in self._blurred

    def changed(self, subject: str, entrances: set[bytes] | None, cause: Cause) -> list[str]:
        """The keys that were marked. None are if the function has to change as a whole."""
        if entrances is None or not self.has_lines(subject):
            return []
        keys = [nodes.line(subject, line) for line in sorted(entrances)]
        if any(number in self._blurred or number in self.reworded for number in map(nodes.node, keys)):
            return []
        self._unline_keepers(subject)
        keys.append(nodes.UNLINED + subject)
        for key in keys:
            self._marks.mark(key, cause)
        return keys

    def _unline_keepers(self, subject: str) -> None:
        """Not every call of a keeper is followed, so any line of what it was seen to run may be behind its result."""
        ran, any_line = nodes.node(nodes.CODE + subject), nodes.node(nodes.UNLINED + subject)
        for key, needs in self._keepers.items():
            if ran in needs and any_line not in needs:
                needs.add(any_line)
                self._generation.scopes[key] += pack([any_line])

    @cached_property
    def _keepers(self) -> dict[str, set[int]]:
        scopes = self._generation.scopes
        return {key: set(unpack(needs)) for key, needs in scopes.items() if key.startswith(nodes.KEEPER)}

    @cached_property
    def _blurred(self) -> set[int]:
        return set(self._generation.blurred)
