"""Calls that run tests. A job outlives the request that began it, and the same call joins it."""

import asyncio
import json
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from pathlib import Path
from subprocess import PIPE

from tausik.agents.server.calls import Answer, Call, failure
from tausik.errors import TausikError
from tausik.git.content import Content, of_work_tree
from tausik.reasons import capped
from tausik.work import tasks
from tausik.work.installations import interpreter_of

Progress = Callable[[float, str], Awaitable[None]]
_BEAT_SECONDS = 5.0
_KEPT_SECONDS = 600.0  # the files are compared, but an installed package, say, is not


class Job:
    def __init__(self, call: Call, turn: asyncio.Lock, in_order: Executor, *, is_rerun: bool) -> None:
        self.call, self._is_rerun = call, is_rerun
        self._began = self._ended = time.monotonic()
        self._content: Content | None = None  # None until its turn has come
        self.task = asyncio.create_task(self._run(turn, in_order))

    def state(self) -> str:
        doing = "waiting for its turn" if self._content is None else "running"
        return f"{self.call.tool} is still {doing} after {time.monotonic() - self._began:.0f} s"

    def answer_if_current(self, asked: float) -> Answer | None:
        """For a request that did not begin it, since the agent may have gone on working."""
        answer, root = self.task.result(), self.call.root
        if self.call.tool == "tausik_task_done" and not answer.is_error:
            return answer if tasks.show(root, self.call.arguments["slug"]).task.status == tasks.DONE else None
        if self._content is None or asked - self._ended > _KEPT_SECONDS:
            return None
        moved = of_work_tree(root).differences(self._content)
        if moved and self._is_rerun:  # a third run would fare no better
            fix = "Edit nothing while it runs. If tests write these files, have git ignore them."
            return failure(TausikError("not-proven", f"files changed meanwhile: {', '.join(capped(moved))}", fix))
        return None if moved else answer

    async def _run(self, turn: asyncio.Lock, in_order: Executor) -> Answer:
        try:
            async with turn:
                self._content = await asyncio.wrap_future(in_order.submit(of_work_tree, self.call.root))
                return await _in_own_process(self.call)
        except Exception as error:
            return failure(error)
        finally:
            self._ended = time.monotonic()


class Jobs:
    """One runs at a time in each project, after what `in_order` was given before it."""

    def __init__(self, patience: float, in_order: Executor) -> None:
        self._patience, self._in_order = patience, in_order
        self._unanswered: dict[str, Job] = {}
        self._turns: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(self, call: Call, progress: Progress) -> Answer:
        """Within `patience` seconds."""
        asked, key = time.monotonic(), json.dumps(call, default=str)
        is_rerun = False
        while job := self._unanswered.get(key):
            await self._collect(key, job, asked, progress)
            if answer := await asyncio.to_thread(job.answer_if_current, asked):
                return answer
            is_rerun = True
        job = self._unanswered[key] = Job(call, self._turns[call.root], self._in_order, is_rerun=is_rerun)
        await self._collect(key, job, asked, progress)
        return job.task.result()

    def forget_refusals(self, root: Path) -> None:
        """For when the records change, which may be what a refusal asked for."""
        for key, job in list(self._unanswered.items()):
            if job.call.root == root and job.task.done() and job.task.result().is_error:
                del self._unanswered[key]

    async def stop(self) -> None:
        running = [job.task for job in self._unanswered.values()]
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _collect(self, key: str, job: Job, asked: float, progress: Progress) -> None:
        while not job.task.done():
            left = asked + self._patience - time.monotonic()
            if left <= 0:
                fix = f"Edit nothing, and call {job.call.tool} again with the same arguments: that joins this run."
                raise TausikError("still-running", f"{job.state()}, so there is no result yet", fix)
            await asyncio.wait([job.task], timeout=min(left, _BEAT_SECONDS))
            if not job.task.done():
                await progress(time.monotonic() - asked, job.state())
        if self._unanswered.get(key) is job:
            del self._unanswered[key]


async def _in_own_process(call: Call) -> Answer:
    """A new one sees the packages and plugins of now, in the environment that the git hooks use."""
    python = interpreter_of(call.root, None, sys.executable)
    command = (python, "-P", "-m", "tausik.agents.server.worker")
    # In a session of its own: a host that kills the server's whole group would leave the tests running.
    process = await asyncio.create_subprocess_exec(
        *command, cwd=call.root, stdin=PIPE, stdout=PIPE, start_new_session=True
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(json.dumps([call.tool, call.arguments]).encode() + b"\n")
        output = await process.stdout.read()
        await process.wait()
    finally:
        process.stdin.close()
        await process.wait()
    if not output:
        fix = f"See the server's log. Check that {python} has the same version of tausik as the server."
        raise TausikError("could-not-run", f"{call.tool} ended with code {process.returncode} and no answer", fix)
    return Answer(*json.loads(output))
