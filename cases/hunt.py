#!/usr/bin/env python3
"""Hold `pytest --tausik` to plain pytest on projects and edits that are made at random from a seed."""

import argparse
import copy
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

from hunting import edits
from hunting.project import SINKS, Project, generate
from hunting.rendering import render
from hunting.runner import Files, Runner, Seen
from run_cases import Finding, judge, version_of

EDITS_PER_PROJECT = 20
NO_SESSION, NO_TESTS = 4, 5  # pytest's exit codes
DIED = -1  # as it does on Python 3.15 when it describes a missing module of a package that cannot be imported
# Ways to break the selector, which show that the hunt can fail.
FAULTS = {
    "names": "from tausik.selection.names import Names; Names._follow = lambda *_: None",
    "keepers": "from tausik.selection.record import keepers; keepers.examine = lambda *_: None",
    "imports": "from tausik.selection.impact import Impact; Impact._import_changed = lambda *_: None",
    "members": "from tausik.selection.members import Members; Members._reach_users = lambda *_, **__: None",
    "lazy": "from tausik.selection.lazy import LazyImports; LazyImports._binders = lambda *_: ()",
    "objects": "from tausik.selection.objects import Objects; Objects._changed = lambda *_: None",
}


def sink_of(nodeid: str) -> int | None:
    found = re.search(r"::\D+(\d+)", nodeid)
    return int(found[1]) if found else None


def accept(project: Project, plain: Seen) -> None:
    """Make the red tests expect what they got."""
    for nodeid, value in plain.values.items():
        project.pieces[sink_of(nodeid)].expected = value


def disagreements(plain: Seen, selected: Seen) -> list[Finding]:
    if plain.code == NO_SESSION:
        return [] if selected.code == NO_SESSION else [("MISSED", "a conftest file cannot be imported")]
    if plain.code == DIED:
        return [] if selected.code == DIED else [("MISSED", "plain pytest dies of an exception")]
    found = list(judge({"breaks": bool(plain.code)}, selected, plain))
    if "tausik: ran everything" in selected.output or "Traceback" in selected.output:
        found.append(("CRASH", selected.output))
    return found


class Hunt:
    def __init__(self, runner: Runner, *, has_lazy_imports: bool) -> None:
        self.tally: Counter[str] = Counter()
        self._runner, self._has_lazy_imports = runner, has_lazy_imports
        self._verdicts: dict[frozenset[tuple[str, str]], Seen] = {}

    def play(self, seed: int, count: int) -> Iterator[str]:
        """Edit one project `count` times on one cache. Yields a report for each wrong verdict."""
        random, folder = Random(seed), self._runner.new_folder()
        self._verdicts.clear()
        project = generate(random, recent=self._has_lazy_imports and seed % 4 != 2)
        accept(project, self._plain(project))
        history, what = [project], "the first run"
        if (start := self._plain(project)).code:
            yield f"BROKEN PROJECT seed {seed}\n{start.output}"
            return
        for step in range(count + 1):
            if step:
                project, what = self._next(history, random)
                history.append(project)
            plain, selected = self._plain(project), self._runner.selecting(folder, render(project))
            if step:
                self._count(self._plain(history[-2]), plain, selected)
            if found := disagreements(plain, selected):
                if self._rests_on_order(project, (plain.failed ^ selected.failed)):
                    self.tally["rest on order"] += 1
                    continue
                self.tally["wrong"] += 1
                yield f"# seed {seed}, edit {step}: {what}\n# {found}\n{self._as_case(history, plain, selected)}"
                folder = self._runner.new_folder()  # or the stale result would be reported again and again
                self._runner.selecting(folder, render(project))
                history = [project]

    def summary(self) -> str:
        tally = self.tally
        return (
            f"edits {tally['edits']} wrong {tally['wrong']} rest-on-order {tally['rest on order']}"
            f" turned-red {tally['turned red'] / max(tally['edits'], 1):.0%}"
            f" reused {tally['reused'] / max(tally['tests'], 1):.0%} of {tally['tests']} tests"
        )

    def _plain(self, project: Project) -> Seen:
        files = render(project)
        if (key := frozenset(files.items())) not in self._verdicts:
            self._verdicts[key] = self._runner.plain(files)
        return self._verdicts[key]

    def _next(self, history: list[Project], random: Random) -> tuple[Project, str]:
        """An undo, new expectations, or an edit. Once much is red, one of the first two comes with the edit."""
        project, plain, done = copy.deepcopy(history[-1]), self._plain(history[-1]), []
        green = [old for old in history if not self._plain(old).code] or history[:1]
        is_worn = len(plain.failed) * 2 >= len(plain.ran) or plain.failed - plain.values.keys()
        if plain.code and random.random() < (0.9 if is_worn else 0.3):
            if plain.values and plain.values.keys() == plain.failed and random.random() < 0.5:
                accept(project, plain)
                done.append("new values are accepted")
            else:
                earlier = random.choice([history[-2:][0], *green[-2:]])
                project, plain = copy.deepcopy(earlier), self._plain(earlier)
                done.append("an undo")
            if random.random() < 0.25 and render(project) != render(history[-1]):
                return project, done[0]
        passing = {sink_of(nodeid) for nodeid in plain.ran - plain.failed}
        sinks = [number for number in project.numbers(SINKS) if number in passing] or project.numbers(SINKS)
        before = render(project)
        while True:
            number = random.choice(project.upstream(random.choice(sinks)))
            (edit,) = random.choices(list(edits.WEIGHTS), list(edits.WEIGHTS.values()))
            if (what := edit(project, random, number)) and render(project) != before:
                return project, "; ".join([*done, f"{project.pieces[number].mechanism} {number}: {what}"])

    def _count(self, before: Seen, plain: Seen, selected: Seen) -> None:
        self.tally.update(edits=1, tests=len(plain.ran), reused=len(plain.ran - selected.ran))
        self.tally["turned red"] += bool(plain.failed - before.failed)

    def _rests_on_order(self, project: Project, disputed: set[str]) -> bool:
        """A package that fails halfway through its import leaves modules behind for whoever comes second."""
        files, together = render(project), self._plain(project).failed
        alone = (bool(self._runner.plain(files, nodeid).code) != (nodeid in together) for nodeid in sorted(disputed))
        return bool(disputed) and all(alone)

    def _as_case(self, history: list[Project], plain: Seen, selected: Seen) -> str:
        """The fewest tests and steps that we can quickly find to go wrong too, in the format of cases/*.toml."""
        project = history[-1]
        sinks = set(project.numbers(SINKS))
        tries = []
        if disputed := sorted(sinks.intersection(map(sink_of, plain.failed ^ selected.failed))):
            chain = set(project.upstream(disputed[0]))
            tries = [{disputed[0]}, {sink for sink in sinks if chain.intersection(project.upstream(sink))}]
        for steps in (history[-2:], history):
            for kept in (*tries, sinks):
                if self._goes_wrong(smaller := [_only(step, kept) for step in steps]):
                    return self._toml(smaller)
        return self._toml(history)

    def _goes_wrong(self, steps: list[Project]) -> bool:
        folder = self._runner.new_folder()
        last = [self._runner.selecting(folder, render(step)) for step in steps][-1]
        return bool(self._plain(steps[-1]).code != NO_TESTS and disagreements(self._plain(steps[-1]), last))

    def _toml(self, steps: list[Project]) -> str:
        why = ", ".join(piece.mechanism for piece in steps[-1].pieces.values())
        before = render(steps[0])
        text = f'[[case]]\nname = "found"\nwhy = "{why}"\n[case.files]\n{_table(before)}'
        for step in steps[1:]:
            after = render(step)
            text += f"[[case.step]]\nbreaks = {json.dumps(bool(self._plain(step).code))}\n"
            text += f"delete = {json.dumps(sorted(before.keys() - after.keys()))}\n"
            text += f"[case.step.write]\n{_table(dict(after.items() - before.items()))}"
            before = after
        return text


def _only(project: Project, sinks: set[int]) -> Project:
    kept = {number for sink in sinks & project.pieces.keys() for number in project.upstream(sink)}
    return replace(project, pieces={number: piece for number, piece in project.pieces.items() if number in kept})


def _table(files: Files) -> str:
    return "".join(f"\"{path}\" = '''\n{text}'''\n" for path, text in sorted(files.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="interpreter that has pytest and tausik")
    parser.add_argument("--seed", type=int, default=0, help="of the first project; each next one adds 1")
    parser.add_argument("--edits", type=int, default=200, help=f"in all, {EDITS_PER_PROJECT} to a project")
    parser.add_argument("--fault", choices=FAULTS, help="switch off a part of the selector")
    options = parser.parse_args()
    reports = 0
    with (
        tempfile.TemporaryDirectory(prefix="hunt-") as scratch,
        closing(Runner(options.python, Path(scratch).resolve(), FAULTS.get(options.fault, ""))) as runner,
    ):
        hunt = Hunt(runner, has_lazy_imports=version_of(options.python) >= (3, 15))
        for seed, done in enumerate(range(0, options.edits, EDITS_PER_PROJECT), options.seed):
            for report in hunt.play(seed, min(EDITS_PER_PROJECT, options.edits - done)):
                reports += 1
                print(report, flush=True)
            print(f"seed {seed}: {hunt.summary()}", file=sys.stderr, flush=True)
    print("#", hunt.summary())
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main())
