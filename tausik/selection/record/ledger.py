"""Who is being credited right now: a test, a file's collection, a fixture, an import or a keeper."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from types import CodeType, FrameType

from tausik.selection import nodes
from tausik.selection.record.lines import Lines
from tausik.selection.record.tracers import Site, Tracer, address


class Ledger:
    def __init__(self, tracer: Tracer, lines: Lines) -> None:
        self.scopes: dict[str, set[int]] = {nodes.SESSION: set()}
        self.calls: list[tuple[Site, str, dict[str, object]]] = []  # running imports and keepers, outermost first
        self.overflowed: dict[int, str] = {}  # keepers that are called too often to be followed call by call
        self._tracer, self._lines = tracer, lines
        self._parts = [(self.scopes[nodes.SESSION], False)]
        self._targets = [self.scopes[nodes.SESSION]]

    @property
    def in_test(self) -> bool:
        return self._parts[-1][1]

    def credited(self) -> set[int]:
        """All that those who are being credited depend on so far."""
        return set[int]().union(*self._targets)

    @property
    def part(self) -> set[int]:
        return self._parts[-1][0]

    def begin(self, into: set[int], *, is_test: bool) -> None:
        self._parts.append((into, is_test))
        self._retarget()

    def end(self) -> set[int]:
        found, _ = self._parts.pop()
        self._retarget()
        return found

    def credit(self, numbers: Collection[int]) -> None:
        for target in self._targets:
            target.update(numbers)

    def credit_overflowed(self, number: int, frame: FrameType | None) -> None:
        while frame and (code := frame.f_code).co_name not in ("<module>", "pytest_pyfunc_call"):
            if key := self.overflowed.get(address(code)):
                self.scopes[key].add(number)
            frame = frame.f_back

    def flush(self, *, rearm: bool) -> None:
        if hits := self._tracer.drain(rearm=rearm):
            self.credit({site.node for site in hits})
        if lines := self._lines.drain(rearm=rearm):
            self.credit(lines)

    def enter(self, site: Site, key: str, frame: FrameType, *, rearm: bool) -> None:
        self.flush(rearm=rearm)
        if not site.wants_exit:
            self._tracer.watch_exit(site)
        self.calls.append((site, key, frame.f_globals))
        self.scopes.setdefault(key, set())
        self._retarget()

    def leave(self, site: Site) -> tuple[str, dict[str, object]] | None:
        """The key and globals of the call that has ended, if it was being followed."""
        for position in range(len(self.calls) - 1, -1, -1):
            if self.calls[position][0] is site:
                # What ran under a keeper is credited to its caller too, so it need not be seen again.
                self.flush(rearm=self.calls[position][1].startswith(nodes.IMPORT))
                _, key, namespace = self.calls.pop(position)
                self._retarget()
                return key, namespace
        return None

    def _retarget(self) -> None:
        part, is_test = self._parts[-1]
        targets = []
        for _, key, _ in reversed(self.calls):
            targets.append(self.scopes[key])
            if key.startswith(nodes.IMPORT):
                # Importers depend on an import only through the names that they use. A test may have threads, though.
                self._targets = [*targets, part] if is_test else targets
                return
        self._targets = [*targets, part]


def stack(frame: FrameType | None) -> Iterator[CodeType]:
    while frame is not None:
        yield frame.f_code
        frame = frame.f_back
