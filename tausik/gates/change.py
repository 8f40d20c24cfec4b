"""What a gate is given. It stands apart from the API, so that starting a task imports no pluggy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tausik.git.content import Content


class Change(NamedTuple):
    content: Content
    baseline: Content
    paths: Sequence[str]  # that differ between the two, deleted ones included; from the project's root
    scope: Sequence[str] = ()  # of the active task

    @property
    def root(self) -> Path:
        return self.content.root

    @property
    def existing(self) -> list[str]:
        return [path for path in self.paths if path in self.content.files]
