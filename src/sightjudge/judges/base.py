"""The judge interface."""

from typing import Protocol

from sightjudge.records import Case, Outcome


class Judge(Protocol):
    """Turns a case of any task into a verdict or a failure.

    Raises `RunStopped` for what would fail every case.
    """

    async def __call__(self, case: Case) -> Outcome: ...
