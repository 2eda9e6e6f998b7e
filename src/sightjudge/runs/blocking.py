"""Calling async code from blocking code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.2


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs `coroutine` to its end, even if this thread already runs a loop, as a notebook's does.

    The coroutine gets a thread and a loop of its own. So Ctrl-C never lands in the middle of its
    work: it is cancelled, and has cleaned up by the time that `KeyboardInterrupt` is raised here.
    """
    started: Future[asyncio.Future[T]] = Future()
    finished: Future[T] = Future()

    async def main() -> T:
        task = asyncio.ensure_future(coroutine)
        started.set_result(task)
        return await task

    def work() -> None:
        try:
            finished.set_result(asyncio.run(main()))
        except BaseException as error:  # noqa: BLE001 (the caller's thread raises it again)
            finished.set_exception(error)

    Thread(target=work, name="sightjudge", daemon=True).start()
    try:
        _wait_for(finished)
    except KeyboardInterrupt:
        task = started.result()
        with suppress(RuntimeError):  # Its loop has closed in the meantime.
            task.get_loop().call_soon_threadsafe(task.cancel)
        _wait_for(finished)
        raise
    return finished.result()


def _wait_for(future: Future[T]) -> None:
    # On Windows, a wait with no time limit cannot be interrupted.
    while not future.done():
        wait([future], _SECONDS_BETWEEN_SIGNAL_CHECKS)
