"""How long to wait after a fault, and how many calls to send while the server says `too many`."""

import asyncio
import random
import time
from collections import deque
from dataclasses import dataclass

_LONGEST_BACKOFF = 30
_SUSTAINED_SHARE = 1 / 3
_RECENT_CALLS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Patience:
    """How hard one request is tried."""

    retries: int = 5
    rate_limit_retries: int = 8
    """In a row, with no call of any request getting through. The waits outlast a minute."""
    first_wait: float = 0.5
    connect_timeout: float = 15
    timeout: float = 600

    def wait(self, retry: int, asked: float | None) -> float:
        """The seconds before retry number `retry`, from 1. Never less than the server asked."""
        backoff: float = min(self.first_wait * 2 ** (retry - 1), _LONGEST_BACKOFF)
        jitter = backoff * random.uniform(0.75, 1.25)
        return jitter if asked is None else asked + jitter / 10


class Throttle:
    """A limit on calls in flight that halves under sustained 429s, and grows back by one a round.

    A stray 429 delays only its own request.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._limited_share = 0.0
        self._paused_until = 0.0

    async def __aenter__(self) -> None:
        while True:
            if (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= int(self._limit):
                self._waiting.append(turn := asyncio.get_running_loop().create_future())
                await turn
            else:
                self._in_flight += 1
                return

    async def __aexit__(self, *exception: object) -> None:
        self._in_flight -= 1
        while self._waiting:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)

    def got_through(self) -> None:
        self._limited_share -= self._limited_share / _RECENT_CALLS
        self._limit = min(self._limit + 1 / self._limit, self._most)

    def was_limited(self, wait: float) -> None:
        self._limited_share += (1 - self._limited_share) / _RECENT_CALLS
        if self._limited_share > _SUSTAINED_SHARE:
            self._limited_share = 0
            self._limit = max(self._limit / 2, 1)
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
