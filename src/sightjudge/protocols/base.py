"""The protocol interface."""

from collections.abc import Sequence
from typing import Protocol

from sightjudge.records import Case, Example, Outcome, Reply, Request, Target


class JudgingProtocol(Protocol):
    """Pure functions that say how to ask about a case, and how to read the replies.

    Training uses the same ones, so a model is never trained on one prompt and asked another.
    """

    def requests(self, case: Case) -> Sequence[Request]:
        """What to ask. The requests are independent, so they can all be sent at once."""

    def verdict(self, case: Case, replies: Sequence[Reply]) -> Outcome:
        """Reads one reply for each request, in the same order."""

    def examples(self, case: Case, target: Target) -> Sequence[Example]:
        """The requests for a case to score, each with the reply that would give `target`."""
