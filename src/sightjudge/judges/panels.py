"""Better judges from weak ones: repeats, a jury and a cascade."""

from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, replace

from sightjudge.judges.base import Judge
from sightjudge.judges.pooling import pool
from sightjudge.judges.together import all_of, first_failure
from sightjudge.records import Case, Failure, Outcome

ESCALATED = "escalated"


@dataclass(frozen=True, slots=True)
class Repeats:
    """Pools several independent judgements by one judge."""

    judge: Judge
    times: int

    async def __call__(self, case: Case) -> Outcome:
        first = case.repeat * self.times
        numbers = range(first, first + self.times)
        return await _pooled(case, (self.judge(replace(case, repeat=n)) for n in numbers))


@dataclass(frozen=True, slots=True)
class Jury:
    """Pools the verdicts of several judges. Without one of them it would be another jury, so
    one's failure fails the case."""

    judges: Sequence[Judge]

    async def __call__(self, case: Case) -> Outcome:
        return await _pooled(case, (judge(case) for judge in self.judges))


@dataclass(frozen=True, slots=True)
class Cascade:
    """Asks `costly` only where `cheap` fails, or does not show a confidence of at least `below`."""

    cheap: Judge
    costly: Judge
    below: float

    async def __call__(self, case: Case) -> Outcome:
        first = await self.cheap(case)
        if not isinstance(first, Failure) and (first.confidence or 0.0) >= self.below:
            return first
        second = await self.costly(case)
        return replace(second, replies=(), parts=(first, second), notes=(ESCALATED,))


async def _pooled(case: Case, calls: Iterable[Awaitable[Outcome]]) -> Outcome:
    parts = await all_of(calls)
    verdicts = [part for part in parts if not isinstance(part, Failure)]
    return first_failure(parts) or pool(case, verdicts)
