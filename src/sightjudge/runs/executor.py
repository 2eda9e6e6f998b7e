"""Where a run's cases are judged."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from itertools import islice
from typing import Protocol

from sightjudge.judges.build import OpenJudge
from sightjudge.records import Case, Outcome, Usage

Job = tuple[str, Case]
"""A case with its key."""


class Executor(Protocol):
    """Judges cases, in this process or elsewhere."""

    def __call__(self, jobs: Iterator[Job]) -> AsyncGenerator[tuple[str, Outcome], None]:
        """Yields each job's key with its outcome, in any order.

        Jobs that share an image come together. They are read from disk as they are taken, which
        may be from any one thread. An outcome is on disk by the time that the generator goes on.
        """

    @property
    def spent(self) -> Usage:
        """What its calls have used so far."""


class LocalExecutor:
    """Keeps as many cases in flight as the judge asks for."""

    def __init__(self, judge: OpenJudge) -> None:
        self._judge = judge

    @property
    def spent(self) -> Usage:
        return self._judge.budget.usage

    async def __call__(self, jobs: Iterator[Job]) -> AsyncGenerator[tuple[str, Outcome], None]:
        running: dict[asyncio.Task[Outcome], str] = {}
        finished: asyncio.Queue[asyncio.Task[Outcome]] = asyncio.Queue()
        stop: BaseException | None = None

        def start(count: int) -> None:
            for key, case in islice(jobs, count):
                task = asyncio.create_task(self._judge(case))
                task.add_done_callback(finished.put_nowait)
                running[task] = key

        async with self._judge:
            try:
                start(self._judge.concurrency)
                while running:
                    task = await finished.get()
                    key = running.pop(task)
                    if error := task.exception():
                        # The calls in flight are paid for, so their verdicts are still collected.
                        stop = stop or error
                        continue
                    yield key, task.result()
                    # Only now, so that a kill loses no more than the cases in flight.
                    start(0 if stop else 1)
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)
        if stop:
            raise stop
