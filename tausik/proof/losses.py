"""What the suite has lost since the baseline. A rename or a move is no loss."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from tausik.gates.api import Change
from tausik.proof.edits import Edits
from tausik.proof.forms import Source, name_in_file
from tausik.proof.past import Past
from tausik.proof.runs import DESELECTED
from tausik.proof.suites import NO_RUN, PASSED, XPASSED, Suite, by_function, file_of, is_live
from tausik.reasons import counted
from tausik.selection.places import is_test_file

Cases = Mapping[str, str | None]
_EXAMPLES = re.compile(rb"(?m)^[ \t]*>>> (?!.*\+SKIP)").findall
_NOW = {DESELECTED: "deselected by settings or a conftest file", XPASSED: "marked xfail"}


class Losses:
    def __init__(self, edits: Edits, suite: Suite, past: Past) -> None:
        self._edits, self._now, self._then = edits, by_function(suite.outcomes), by_function(past.outcomes)
        self._broken = {name for name in suite.failures if "::" not in name}  # refused as red, not as lost
        self._words = edits.renamed_words
        self.rewritten: list[str] = []  # tests that make as many checks as before, but others
        self._newcomers: dict[str, list[str]] = defaultdict(list)  # new live tests, by their body
        self._gained: Counter[str] = Counter()  # checks that live tests make now and did not before
        unread = [path for path in edits.test_modules if past.problem or path in past.failures]
        for path in edits.test_modules:
            before, after = edits.before(path), edits.after(path)
            for name in after.functions:
                if any(map(is_live, self._now.get(f"{path}::{name}", {}).values())):
                    self._gained += self._checks(after, name) - self._checks(before, name)
                    if name not in before:
                        self._newcomers[self._body(after, name)].append(f"{path}::{name}")
            for name in before.functions:
                test = f"{path}::{name}"
                # Where the baseline could not be collected, its text has to do.
                if path in unread and is_test_file(path) and name.rpartition("::")[2].startswith("test"):
                    self._then.setdefault(test, {} if test in self._now else {test: None})
                elif test in self._now or (name in after and not is_test_file(path)):
                    self._then.setdefault(test, {})
        known = {file_of(test) for test in self._then}
        known.update(edits.change.paths)
        self._unexplained: dict[str, list[str]] = defaultdict(list)  # tests that the baseline lacks, by their name
        for test in self._now:
            if test not in self._then and file_of(test) in known:
                self._unexplained[_last_name(test)].append(test)
        self.lost = [*self._lost_tests(), *self._lost_examples()]

    def _lost_tests(self) -> Iterator[str]:
        for test, cases in self._then.items():
            live = {case: outcome for case, outcome in cases.items() if is_live(outcome)}
            if any(f"{file_of(test)}/".startswith(f"{broken}/") for broken in self._broken) or (cases and not live):
                continue
            heir = test if test in self._now or not cases else self._heir_of(test)
            if heir is None:
                if not self._checks_moved(test):
                    still_written = name_in_file(test) in self._edits.after(file_of(test))
                    yield f"{test} is {'no longer collected' if still_written else 'deleted'}"
            elif loss := self._lost_cases(test, live, heir) or self._lost_checks(test, heir):
                yield f"{test} {loss}"

    def _lost_examples(self) -> Iterator[str]:
        """Of doctests. One may have moved to another file."""
        edits = self._edits
        collected = {file_of(test) for test in self._now if "." in name_in_file(test)}
        paths = [path for path in edits.change.paths if path in collected]
        before, after = (sum(len(_EXAMPLES(side(path).text)) for path in paths) for side in (edits.before, edits.after))
        fewer = [
            path for path in paths if len(_EXAMPLES(edits.after(path).text)) < len(_EXAMPLES(edits.before(path).text))
        ]
        if after < before:
            yield f"{fewer[0]} lost {counted(before - after, 'doctest example')}"

    def _heir_of(self, test: str) -> str | None:
        """The test with the same body, or else the one with the same name in another place."""
        same = self._newcomers.get(self._body(self._edits.before(file_of(test)), name_in_file(test)), [])
        namesakes = (other for other in self._unexplained[_last_name(test)] if self._is_namesake(test, other))
        heir = next(iter(same), None) or next(namesakes, None)
        if heir is not None:
            body = self._body(self._source(heir), name_in_file(heir))
            for candidates in (self._newcomers[body], self._unexplained[_last_name(heir)]):
                if heir in candidates:
                    candidates.remove(heir)
        return heir

    def _is_namesake(self, test: str, other: str) -> bool:
        """Unrelated tests share names such as test_empty, so it has to share a check or its subject too."""
        old, new = (self._edits.before(file_of(test)), name_in_file(test)), (self._source(other), name_in_file(other))
        if old[1] not in old[0] or new[1] not in new[0]:  # inherited or generated
            return True
        is_about_the_same = old[0].names(old[1]) - self._words <= new[0].names(new[1])
        return is_about_the_same or bool(self._checks(*old) & self._checks(*new))

    def _lost_cases(self, test: str, live: Cases, heir: str) -> str | None:
        old = [case[len(test) :] for case in live]
        new = {case[len(heir) :]: outcome for case, outcome in self._now.get(heir, {}).items()}
        # A test that gained or lost its parameters has no case in common with what it was.
        affected = old if any(case in new for case in old) or any(map(is_live, new.values())) else list(new)
        if silenced := [new[case] for case in affected if old and case in new and not is_live(new[case])]:
            state = _NOW.get(str(silenced[0]), str(silenced[0]))
            return f"is now {state}" if len(new) == 1 else f"has {counted(len(silenced), 'case')} newly {state}"
        gone = [case for case in old if case not in new]
        fresh = [case for case, outcome in new.items() if case not in old and is_live(outcome)]
        if len(gone) < len(old):  # else the ids are written another way, and only their number tells
            edited = Counter(map(_first_parameter, gone)) & Counter(map(_first_parameter, fresh))
            missing = len(gone) - edited.total()
        else:
            missing = len(gone) - len(fresh)
        if missing > 0:  # they may have been given a test of their own
            twins = self._newcomers.get(self._body(self._source(heir), name_in_file(heir)), [])
            missing -= sum(is_live(outcome) for one in twins for outcome in self._now[one].values())
        return f"lost {counted(missing, 'parameter case')}: {', '.join(gone[:3])}" if missing > 0 else None

    def _lost_checks(self, test: str, heir: str) -> str | None:
        if file_of(test) not in self._edits.test_modules or name_in_file(heir) not in self._source(heir):
            return None
        before, after = (
            (self._edits.before(file_of(test)), name_in_file(test)),
            (self._source(heir), name_in_file(heir)),
        )
        old, new = self._checks(*before), self._checks(*after)
        dropped = old - new - self._gained
        # Three assertions may have become one assertion with three cases.
        more_cases = max(len(self._now.get(heir, ())) / (len(self._then[test]) or 1), 1)
        missing = dropped.total() - (new - old).total() * more_cases - self._put_in_helpers(before, after)
        if missing > 0:
            return f"lost {counted(round(missing) or 1, 'assertion')}: {next(iter(dropped))}"
        if test in self._now and before[1] in before[0] and after[0].ways_out(after[1]) > before[0].ways_out(before[1]):
            return "can now get past a check: it has a new return, skip or condition"
        self.rewritten += [heir] if dropped else []
        return None

    def _put_in_helpers(self, before: tuple[Source, str], after: tuple[Source, str]) -> int:
        """The checks of the helpers in other changed files that the test has begun to use."""
        words = after[0].names(after[1]) - before[0].names(before[1])
        others = (source for source in map(self._edits.after, self._edits.test_modules) if source is not after[0])
        return sum(len(source.checks(word)) for source in others for word in words if word in source)

    def _checks_moved(self, test: str) -> bool:
        """It was split up, or merged into another test."""
        checks = self._checks(self._edits.before(file_of(test)), name_in_file(test))
        return bool(checks) and len(self._then[test]) == 1 and not checks - self._gained

    def _checks(self, source: Source, name: str) -> Counter[str]:
        return Counter(map(self._plain, source.checks(name) if name in source else ()))

    def _body(self, source: Source, name: str) -> str:
        """For a test that is not written there, a text that no body equals."""
        return self._plain(source.body(name)) if name in source else "?"

    def _source(self, test: str) -> Source:
        return self._edits.after(file_of(test))

    def _plain(self, code: str) -> str:
        """The same before and after a rename in the source."""
        return re.sub(r"\w+", lambda word: "_" if word[0] in self._words else word[0], code) if self._words else code


def lost_by_reading(change: Change) -> list[str]:
    """With no run of either side: the tests are taken as they are written, without their parameters."""

    def written(side: Callable[[str], Source]) -> dict[str, str | None]:
        return {
            f"{path}::{name}": "skipped" if side(path).is_marked_off(name) else PASSED
            for path in filter(is_test_file, edits.test_modules)
            for name in side(path).functions
            if _last_name(name).startswith("test")
        }

    edits = Edits(change, NO_RUN)
    return Losses(
        edits, NO_RUN._replace(outcomes=written(edits.after)), Past(written(edits.before), {}, on_record=True)
    ).lost


def _last_name(test: str) -> str:
    return test.rpartition("::")[2]


def _first_parameter(case: str) -> str:
    return re.split(r"(?<=[^\[])[-\]]", case)[0]
