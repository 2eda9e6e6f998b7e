"""What every judge that makes several calls needs: running them, and passing a failure on."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from typing import TypeVar

from sightjudge.records import Failure, Outcome

T = TypeVar("T")


async def all_of(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Runs the calls at once. If one raises, the rest still finish, so paid replies are cached."""
    pending = list(calls)
    if len(pending) == 1:
        return [await pending[0]]
    results: list[T] = []
    for result in await asyncio.gather(*pending, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def first_failure(parts: Sequence[Outcome]) -> Failure | None:
    """The first failure among `parts`, with all of them as its evidence."""
    for part in parts:
        if isinstance(part, Failure):
            return Failure(reason=part.reason, message=part.message, parts=tuple(parts))
    return None
