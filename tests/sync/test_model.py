"""Three clones and two worktrees act at random. A model says what has to be left when all have pulled."""

import os
import random
from collections import defaultdict
from itertools import count

import pytest

SEEDS = range(*map(int, os.environ.get("TAUSIK_TEST_SEEDS", "0 1").split()))  # from, and up to
STEPS = 70
TEXTS = {"tasks": "goal", "memory": "title"}


class Model:
    """Each text that is written is a word of its own, so that it can be looked for."""

    def __init__(self, seed, clones):
        self.random, self.numbers = random.Random(seed), count()
        self.clones = clones
        self.places = [*clones, clones[0].worktree("left"), clones[0].worktree("right")]
        self.branches = {place: [place.git("branch", "--show-current").strip()] for place in self.places}
        self.standing = defaultdict(set)  # a record's uid -> the values that nobody has knowingly replaced
        self.lines = defaultdict(set)
        self.deleted = set()  # words that somebody saw, and deleted
        self.redacted = set()

    def word(self):
        return f"w{next(self.numbers)}x"

    def pick(self, place, table):
        """The uid of one of the first few, so that people meet, with the name that it has there."""
        place("status")
        rows = place.sql(f"SELECT uid, {'slug' if table == 'tasks' else 'id'} FROM {table} ORDER BY uid LIMIT 3")
        return self.random.choice(rows) if rows else (None, None)

    def values(self, place, table, uid):
        ((value, kept),) = place.sql(
            f"SELECT {TEXTS[table]}, kept FROM {table} LEFT JOIN synced USING (uid) WHERE uid = ?", uid
        )
        return {value, *(word for word in self.standing[uid] if word in (kept or ""))}

    def add_task(self, place):
        slug, word = f"job-{self.random.randrange(5)}", self.word()
        if slug not in place.slugs():
            self.standing[place("task add Job --slug", slug, "--goal", word)["uid"]].add(word)

    def add_memory(self, place):
        self.standing[place("memory add gotcha", word := self.word(), "Words")["uid"]].add(word)

    def change(self, place):
        table = self.random.choice(list(TEXTS))
        uid, name = self.pick(place, table)
        if uid:
            self.standing[uid] -= self.values(place, table, uid)
            command = f"task update {name} --goal" if table == "tasks" else f"memory edit {name} --title"
            place(command, word := self.word())
            self.standing[uid].add(word)

    def log(self, place):
        uid, slug = self.pick(place, "tasks")
        if uid:
            place("task log", slug, f"{(word := self.word())} and s{word}")
            self.lines[uid].add(word)

    def delete(self, place):
        table = self.random.choice(list(TEXTS))
        uid, name = self.pick(place, table)
        if uid:
            self.deleted |= self.values(place, table, uid) | self.journal(place, uid)
            place("task delete" if table == "tasks" else "memory delete", name)

    def redact(self, place):
        uid, _ = self.pick(place, "tasks")
        for word in sorted(self.journal(place, uid) - self.redacted)[:1]:
            place.redact(f"s{word}")
            self.redacted.add(word)

    def journal(self, place, uid):
        lines = place.sql("SELECT message FROM journal JOIN tasks ON tasks.id = task WHERE tasks.uid = ?", uid)
        return {message.split()[0] for (message,) in lines}

    def commit(self, place):
        place.commit()

    def pull(self, place):
        place.pull(self.random.choice(["--rebase", "--no-rebase"]))

    def push(self, place):
        place.push()

    def switch(self, place):
        place.commit()
        if self.random.random() < 0.5:
            self.branches[place].append(self.word())
            place.git("branch", self.branches[place][-1], self.random.choice(["HEAD", "HEAD~1", "origin/main"]))
        place.git("switch", self.random.choice(self.branches[place]))

    def sync(self, place):
        answer = place("state sync --confirm", code=None)
        problems = {problem["code"] for half in answer.values() for problem in half["problems"]}
        assert problems <= {"state-conflict", "slug-conflict"}

    def step(self):
        actions = [self.add_task, self.add_memory, self.change, self.log, self.delete, self.redact]
        actions += [self.commit, self.pull, self.push, self.switch, self.sync]
        (action,) = self.random.choices(actions, [3, 2, 6, 5, 1, 1, 1, 3, 5, 2, 1])
        action(self.random.choice(self.places))

    def merge_everything(self):
        """By git alone, and commands that know nothing of syncing."""
        for place in self.places:
            for branch in reversed(self.branches[place]):
                place.commit()
                place.git("switch", branch)
                place("status")
                place.push()
        for _ in range(4):
            for place in self.places:
                place.pull()
                place("status")
                if place.staged():
                    place.push()
                    break
            else:
                return
        pytest.fail("the clones keep writing to each other")


@pytest.mark.parametrize("seed", SEEDS)
def test_clones_and_worktrees_converge_and_lose_nothing(clone, seed, monkeypatch):
    model = Model(seed, [clone(name) for name in ("one", "two", "three")])
    monkeypatch.setattr(os, "urandom", model.random.randbytes)  # uids decide who keeps a slug
    for place in model.clones:
        model.add_task(place)
        model.add_memory(place)
        place.push()
    for _ in range(STEPS):
        model.step()
    model.merge_everything()

    def contents(place):
        tasks = place.sql("SELECT uid, slug, goal FROM tasks ORDER BY uid")
        memory = place.sql("SELECT uid, title FROM memory ORDER BY uid")
        return tasks, memory, place.sql("SELECT uid, message FROM journal ORDER BY uid"), place.files()

    newcomer = clone("four")
    newcomer("status")
    for place in model.places:
        assert contents(place) == contents(newcomer)
        assert place("state export --check")["written"] == []
        assert not any(place.holds(f"s{word}") for word in model.redacted)
    tables = {uid: table for table in TEXTS for (uid,) in newcomer.sql(f"SELECT uid FROM {table}")}
    for uid, standing in model.standing.items():
        found = model.values(newcomer, tables[uid], uid) | model.journal(newcomer, uid) if uid in tables else set()
        written = standing | model.lines[uid]
        assert written - model.deleted <= found
        assert found <= written or written & model.deleted  # a change that a deletion met may bring its record back
