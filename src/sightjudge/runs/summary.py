"""What a run came to. A failure is counted by its reason, and stays out of every average."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sightjudge.records import LETTERS, Comparison, Failure, Item, Outcome, Ranking, Score, Usage

_WINS = {"A": (1.0, 0.0), "B": (0.0, 1.0), "tie": (0.5, 0.5)}


@dataclass(slots=True)
class Mean:
    """A running mean of scores, of wins (a tie is half of one) or of places."""

    count: int = 0
    total: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


@dataclass(slots=True)
class Summary:
    """Running totals over a run's cases. A case is one row under one rubric."""

    verdicts: Counter[str] = field(default_factory=Counter)
    """How often each score was given, or each letter won or came first."""
    overall: Mean = field(default_factory=Mean)
    """Of the scores, or else of the first response's wins or places. So is `by_rubric`."""
    expected: Mean = field(default_factory=Mean)
    by_rubric: defaultdict[str, Mean] = field(default_factory=lambda: defaultdict(Mean))
    by_model: defaultdict[str, Mean] = field(default_factory=lambda: defaultdict(Mean))
    """Where compared or ranked responses name no model, their letters stand in."""
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """For each reason of failure, one case's row and message."""
    notes: Counter[str] = field(default_factory=Counter)
    orders_disagree: int = 0
    usage: Usage = field(default_factory=Usage)
    """Behind these outcomes, whenever they were made."""
    left: int = 0
    """The cases not judged yet, inside the sample or out."""
    resumed: int = 0
    """The verdicts that were there before this command."""
    spent: Usage = field(default_factory=Usage)
    """By this command, retries included."""

    @property
    def ok(self) -> int:
        return self.overall.count

    @property
    def failed(self) -> int:
        return sum(self.failures.values())

    def add(self, item: Item, rubric: str, outcome: Outcome) -> None:
        self.usage += outcome.usage
        for note in outcome.all_notes:
            self.notes[note] += 1
        if isinstance(outcome, Failure):
            self.failures[outcome.reason] += 1
            self.examples.setdefault(outcome.reason, locate_failure(item, outcome))
            return
        verdict, values = _measure(outcome)
        self.verdicts[verdict] += 1
        self.overall.add(values[0])
        self.by_rubric[rubric].add(values[0])
        letters = "" if isinstance(outcome, Score) else LETTERS
        for model, value in zip(item.models or letters, values, strict=False):
            self.by_model[model].add(value)
        if not isinstance(outcome, Score):
            self.orders_disagree += bool(outcome.orders_disagree)
        elif outcome.expected is not None:
            self.expected.add(outcome.expected)

    def projected(self) -> Usage | None:
        """What the cases that are left would use, going by those that called the model."""
        usage = self.usage
        if not (self.left and usage.calls):
            return None
        reached = self.ok + self.failed - self.failures["bad_image"] - self.failures["bad_row"]
        scale = self.left * (usage.calls + usage.cache_hits) / max(reached, 1) / usage.calls
        return Usage(
            calls=round(usage.calls * scale),
            input_tokens=round(usage.input_tokens * scale),
            output_tokens=round(usage.output_tokens * scale),
        )


def locate_failure(item: Item, failure: Failure) -> str:
    """Its message, behind the file and row."""
    return f"{item.origin}: {failure.message.removeprefix(f'{item.origin}: ')}"


def _measure(verdict: Score | Comparison | Ranking) -> tuple[str, tuple[float, ...]]:
    """What to count the verdict as, and each response's score, share of a win, or place."""
    if isinstance(verdict, Score):
        return str(verdict.score), (verdict.score,)
    if isinstance(verdict, Comparison):
        return verdict.winner, _WINS[verdict.winner]
    ranking = verdict.ranking
    return ranking[0], tuple(ranking.index(letter) + 1 for letter in sorted(ranking))
