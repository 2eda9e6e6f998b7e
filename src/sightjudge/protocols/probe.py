"""The `probe` protocol: yes or no on the rubric and on each claim, read as probabilities.

A small model can't write a verdict, but its odds of yes against no are a fair measure. Each
response is weighed alone, so the order in which responses are given can't matter.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from sightjudge.inputs.rubrics import built_in_rubrics
from sightjudge.protocols.claims import split_claims
from sightjudge.protocols.mapping import ScoreMapping, sigmoid
from sightjudge.protocols.probabilities import answer_probabilities
from sightjudge.protocols.templates import built_in, fill, placeholders
from sightjudge.records import (
    LETTERS,
    Case,
    Claim,
    Comparison,
    Example,
    Failure,
    InputError,
    Outcome,
    Ranking,
    Reply,
    Request,
    Sampling,
    Score,
    Target,
    Winner,
)

ANSWERS = ("Yes", "No")
_LEAST_PROBABILITY = 1e-7
_BARE_WORDS = 2


@dataclass(frozen=True, slots=True)
class Reading:
    """The log-odds of yes for one response."""

    rubric: float
    claims: tuple[float, ...]


def describe_probe(template: str | None = None) -> dict[str, Any]:
    """The built-in description. A `template` replaces the question that it has the text for."""
    prompts = {name: built_in(f"probe_{name}") for name in ("rubric", "claim")}
    if template is not None:
        names = placeholders(template)
        if not names & {"claim", "response"}:
            raise InputError(
                "The template leaves out what is to be judged. For the probe protocol, write a "
                "yes/no question about {response}, or about each {claim}."
            )
        prompts["claim" if "claim" in names else "rubric"] = template
    return {"name": "probe", "prompts": prompts, "mapping": ScoreMapping().to_json()}


@dataclass(frozen=True, slots=True, kw_only=True)
class Probe:
    """Every question begins with the image, so an engine runs that once for them all."""

    prompts: Mapping[str, str]
    mapping: ScoreMapping

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Probe":
        complete = {**describe_probe(), **description}
        return cls(prompts=complete["prompts"], mapping=ScoreMapping.from_json(complete["mapping"]))

    def requests(self, case: Case) -> list[Request]:
        """For each response, the rubric's question and then one for each claim."""
        requests = []
        for response in case.responses:
            alone = replace(case, responses=(response,))
            requests.append(self.question(alone))
            requests += [self.question(alone, claim) for _, claim in split_claims(response)]
        return requests

    def verdict(self, case: Case, replies: Sequence[Reply]) -> Outcome:
        readings = read(case, replies)
        if isinstance(readings, Failure):
            return readings
        criterion = case.rubric.criterion
        qualities = [self.mapping.quality(criterion, r.rubric, r.claims) for r in readings]
        claims = tuple(self._claims(case, readings))
        reasons: dict[str, Any] = {
            "feedback": _feedback(claims, qualities),
            "claims": claims,
            "replies": tuple(replies),
        }
        if case.task == "score":
            return replace(_score(qualities[0]), **reasons)
        if case.task == "rank":
            return replace(self._ranking(case, qualities), **reasons)
        return replace(self._comparison(*qualities), **reasons)

    def examples(self, case: Case, target: Target) -> list[Example]:
        """The chance of yes is the score's place on its scale. A claim needs a label of its own."""
        chances = [(self.question(case), (target.score - 1) / 4)]
        for _, claim in split_claims(case.responses[0]):
            if claim in target.claims:
                chances.append((self.question(case, claim), float(target.claims[claim])))
        return [Example(request=request, weights=(yes, 1 - yes)) for request, yes in chances]

    def question(self, case: Case, claim: str | None = None) -> Request:
        """About the first response: on one of its claims, or else on the rubric."""
        rubric = case.rubric
        # A built-in criterion says it all. A user's may leave it to the levels which way is good.
        own_levels = rubric.levels and built_in_rubrics().get(rubric.name) != rubric
        # An answer such as "Three" says nothing about the image without its question.
        bare = len(case.responses[0].split()) <= _BARE_WORDS
        extra = {
            "claim": claim or "",
            "question": case.instruction if bare else "",
            "best": rubric.levels[-1] if own_levels else "",
        }
        return Request(
            parts=fill(self.prompts["rubric" if claim is None else "claim"], case, extra),
            sampling=Sampling(temperature=0.0),
            answers=ANSWERS,
            probabilities="required",
        )

    def _comparison(self, a: float, b: float) -> Comparison:
        p_a, p_b, p_tie = chances = self.mapping.chances(a, b)
        winner: Winner = "tie" if p_tie >= max(p_a, p_b) else "A" if p_a > p_b else "B"
        return Comparison(
            winner=winner,
            p_a=p_a,
            p_b=p_b,
            p_tie=p_tie,
            orders_disagree=False,
            confidence=max(chances),
        )

    def _ranking(self, case: Case, qualities: Sequence[float]) -> Ranking:
        """Equal qualities go by the responses' text, which no order of presentation changes."""
        order = sorted(range(len(qualities)), key=lambda i: (-qualities[i], case.responses[i]))
        pairs = itertools.combinations((qualities[i] for i in order), 2)
        return Ranking(
            ranking="".join(LETTERS[i] for i in order),
            orders_disagree=False,
            confidence=fmean(self.mapping.chances(*pair)[0] for pair in pairs),
        )

    def _claims(self, case: Case, readings: Sequence[Reading]) -> Iterator[Claim]:
        for index, (response, reading) in enumerate(zip(case.responses, readings, strict=True)):
            for (start, text), odds in zip(split_claims(response), reading.claims, strict=True):
                support = self.mapping.support_of(odds)
                yield Claim(text=text, start=start, response=index, support=support)


def read(case: Case, replies: Sequence[Reply]) -> list[Reading] | Failure:
    """What the replies to `Probe.requests` say about each response."""
    found = []
    for reply in replies:
        odds = _log_odds(reply)
        if odds is None:
            return Failure(
                reason="unreadable",
                message=f"The judge was asked for yes or no, and began {reply.text[:60]!r}. "
                "For a model that explains or thinks first, use --protocol feedback.",
                replies=tuple(replies),
            )
        found.append(odds)
    remaining = iter(found)
    return [
        Reading(next(remaining), tuple(itertools.islice(remaining, len(split_claims(response)))))
        for response in case.responses
    ]


def _log_odds(reply: Reply) -> float | None:
    """Of yes against no at the reply's first word, if that word is one of them."""
    first = next((token for token in reply.tokens if any(map(str.isalnum, token.text))), None)
    if first is None or not _is_answer(first.text):
        return None
    chances = answer_probabilities(first, ANSWERS)
    if chances is None:
        return None
    yes, no = (max(chances[answer], _LEAST_PROBABILITY) for answer in ANSWERS)
    return math.log(yes / no)


def _is_answer(text: str) -> bool:
    return "".join(c for c in text if c.isascii() and c.isalnum()).capitalize() in ANSWERS


def _score(quality: float) -> Score:
    """Takes the score less 1 to be binomial: four points, each won with the same chance."""
    chance = sigmoid(quality)
    won = round(4 * chance)
    confidence = math.comb(4, won) * chance**won * (1 - chance) ** (4 - won)
    return Score(score=1 + won, expected=1 + 4 * chance, confidence=confidence)


def _feedback(claims: Sequence[Claim], qualities: Sequence[float]) -> str:
    sections = []
    for index, quality in enumerate(qualities):
        lines = [
            f"{'Supported' if claim.supported else 'Not supported'} by the image "
            f"({claim.support:.2f}): {claim.text}"
            for claim in claims
            if claim.response == index
        ] or ["The response makes no claim, so the image supports none."]
        if len(qualities) > 1:
            lines.insert(0, f"Response {LETTERS[index]} scores {_score(quality).value:.1f}.")
        sections.append("\n".join(lines))
    return "\n\n".join(sections)
