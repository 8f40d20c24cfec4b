"""Calls that run tests. A job outlives the request that began it, and the same call joins it."""

import asyncio
import json
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from subprocess import PIPE

from tausik.agents.server.calls import Answer, Call, failure
from tausik.errors import TausikError
from tausik.git.content import of_work_tree
from tausik.work.installations import interpreter_of

Progress = Callable[[float, str], Awaitable[None]]
_BEAT_SECONDS = 5.0
_KEPT_SECONDS = 600.0  # the content is compared, but an installed package, say, is not


class Job:
    def __init__(self, call: Call, turn: asyncio.Lock) -> None:
        self.call, self.began = call, time.monotonic()
        self.content: str | None = None  # None until its turn has come
        self.ended: float | None = None
        self.task = asyncio.create_task(self._run(turn))

    def state(self) -> str:
        doing = "running" if self.content else "waiting for its turn"
        return f"{self.call.tool} is still {doing} after {time.monotonic() - self.began:.0f} s"

    async def still_holds(self) -> bool:
        """A close that went through has happened, whatever came after it."""
        if self.call.tool == "tausik_task_done" and not self.task.result().is_error:
            return True
        is_recent = time.monotonic() - (self.ended or 0) < _KEPT_SECONDS
        return is_recent and self.content == await _content(self.call.root)

    async def _run(self, turn: asyncio.Lock) -> Answer:
        try:
            async with turn:
                self.content = await _content(self.call.root)
                return await _in_own_process(self.call)
        except Exception as error:
            return failure(error)
        finally:
            self.ended = time.monotonic()


class Jobs:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._unanswered: dict[str, Job] = {}
        self._turns: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(self, call: Call, progress: Progress) -> Answer:
        """Within `patience` seconds. What an earlier request began counts only if the files are as they were then."""
        asked, key = time.monotonic(), json.dumps(call, default=str)
        while True:
            job = self._unanswered.get(key)
            is_joined = job is not None
            if job is None:
                job = self._unanswered[key] = Job(call, self._turns[call.root])
            await self._wait(job, asked, progress)
            holds = not is_joined or await job.still_holds()
            if self._unanswered.get(key) is job:
                del self._unanswered[key]
            if holds:
                return job.task.result()

    def forget_finished(self, root: Path) -> None:
        """For when the records have changed, and with them perhaps a refusal."""
        for key, job in list(self._unanswered.items()):
            if job.call.root == root and job.task.done() and job.task.result().is_error:
                del self._unanswered[key]

    async def stop(self) -> None:
        tasks = [job.task for job in self._unanswered.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _wait(self, job: Job, asked: float, progress: Progress) -> None:
        while not job.task.done():
            left = asked + self._patience - time.monotonic()
            if left <= 0:
                fix = f"Edit nothing, and call {job.call.tool} again with the same arguments: that joins this run."
                raise TausikError("still-running", f"{job.state()}, so there is no result yet", fix)
            await asyncio.wait([job.task], timeout=min(left, _BEAT_SECONDS))
            if not job.task.done():
                await progress(time.monotonic() - asked, job.state())


async def _content(root: Path) -> str:
    return (await asyncio.to_thread(of_work_tree, root)).id


async def _in_own_process(call: Call) -> Answer:
    """A new one sees the packages and plugins of now, in the environment that the git hooks use."""
    python = interpreter_of(call.root, None, sys.executable)
    process = await asyncio.create_subprocess_exec(
        python,
        "-P",
        "-m",
        "tausik.agents.server.worker",
        cwd=call.root,
        stdin=PIPE,
        stdout=PIPE,
        start_new_session=True,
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
