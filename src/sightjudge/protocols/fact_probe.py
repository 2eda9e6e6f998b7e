"""`probe` for a judge with heads: it asks about short facts, and settles the rest from the text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from sightjudge.checks.demands import rubric_key
from sightjudge.checks.facts import Fact
from sightjudge.checks.plan import Plan, plan_checks
from sightjudge.checks.tagger import load_tagger
from sightjudge.protocols.chances import joined_feedback, support_line, verdict_from
from sightjudge.protocols.fact_questions import FactQuestions
from sightjudge.protocols.heads import Answer, Fault, Head, Heads
from sightjudge.protocols.probe import unreadable, yes_or_no
from sightjudge.protocols.templates import built_in
from sightjudge.records import Case, Claim, Example, Failure, Outcome, Reply, Request, Target
from sightjudge.records.scope import LIMITS

_WHY_UNCHECKED = {
    "chat": "small talk",
    "heading": "a heading",
    "guess": "a guess",
    "opinion": "an opinion",
    "knowledge": "knowledge or reasoning",
    "refusal": "a refusal",
    "foreign": "not English",
    "code": "code",
    "unread": "too long",
}
_SHOWN_WHEN_MET = ("answer", "reference", "likeness", "style", "omission")
_POINTS, _POINTS_A_SENTENCE = 4, 2
_MOST_OF_ERRORS = 0.95
"""Some of the score is left, so that the doubt still orders the worst responses."""
_LONGEST_QUOTE = 160


def describe_fact_probe() -> dict[str, Any]:
    """The description of a judge whose heads are yet to be fitted."""
    prompts = {name: built_in(f"fact_{name}") for name in ("claim", "caption", "text", "answer")}
    prompts["rubric"] = built_in("probe_rubric")
    return {"name": "probe", "prompts": prompts, "heads": Heads().to_json()}


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """What the models said about one response. Scoring and fitting both start from it."""

    plan: Plan
    facts: Sequence[tuple[Fact, str, Answer]]
    """Each with the name of its head. The plan's whole statement, if any, comes last."""
    rubric_state: str
    """For a rubric that has a head of its own."""

    def supports(self, heads: Heads) -> list[float]:
        return [heads.support(name, answer) for _, name, answer in self.facts]

    def faults(self, heads: Heads) -> list[Fault]:
        """The facts cost their mean doubt, and each clear error up to a point more."""
        supports, setting = self.supports(heads), self.plan.setting
        faults = [(finding.penalty, 1 - finding.support) for finding in self.plan.findings]
        if self.plan.whole:
            faults.append((setting, 1 - supports.pop()))
        if supports:
            faults.append((f"{setting} doubt", 1 - fmean(supports)))
            share = self._errors(supports) / min(len(supports), _POINTS)
            faults.append((f"{setting} error", min(share, _MOST_OF_ERRORS)))
        return faults

    def _errors(self, supports: Sequence[float]) -> float:
        """One invented thing makes several facts false, so a sentence costs only so much."""
        by_sentence: defaultdict[int, float] = defaultdict(float)
        for (fact, _, _), support in zip(self.facts, supports, strict=False):
            by_sentence[fact.sentence] += max(0.0, 1 - 2 * support)
        most = max(_POINTS_A_SENTENCE, _POINTS / len(by_sentence))
        return sum(min(errors, most) for errors in by_sentence.values())

    def for_rubric(self, heads: Heads) -> Answer:
        """What a rubric's own head is given: the quality by the shared heads, and the state."""
        return Answer(heads.quality(self.faults(heads)), self.rubric_state)

    def quality(self, heads: Heads, rubric: str) -> float:
        return heads.rubrics.get(rubric, Head())(self.for_rubric(heads))


@dataclass(frozen=True, slots=True, kw_only=True)
class FactProbe:
    """Its functions run the tagger, so they take some milliseconds for each new sentence."""

    prompts: Mapping[str, str]
    heads: Heads

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "FactProbe":
        return cls(prompts=description["prompts"], heads=Heads.from_json(description["heads"]))

    def requests(self, case: Case) -> list[Request]:
        """For each response, one for each fact, and then any for its rubric's own head."""
        requests = []
        for questions in self._questions(case):
            requests += [questions.about(fact).request for fact in _asked(questions.plan)]
            if self._asks_rubric(case):
                request = yes_or_no(self.prompts["rubric"], questions.case)
                requests.append(replace(request, hidden_state=True))
        return requests

    def observe(self, case: Case, replies: Sequence[Reply]) -> list[Observation] | Failure:
        """What the replies to `requests` say about each response."""
        remaining, observations = iter(replies), []
        for questions in self._questions(case):
            facts = []
            for fact, reply in zip(_asked(questions.plan), remaining, strict=False):
                query = questions.about(fact)
                if (odds := query.odds(reply)) is None:
                    return unreadable(reply, replies)
                facts.append((fact, query.head, Answer(odds, reply.hidden_state)))
            state = next(remaining).hidden_state if self._asks_rubric(case) else ""
            observations.append(Observation(plan=questions.plan, facts=facts, rubric_state=state))
        return observations

    def verdict(self, case: Case, replies: Sequence[Reply]) -> Outcome:
        observations = self.observe(case, replies)
        if isinstance(observations, Failure):
            return observations
        key = rubric_key(case.rubric)
        qualities = [each.quality(self.heads, key) for each in observations]
        claims = [list(self._claims(case, *each)) for each in enumerate(observations)]
        lines = [_lines(each.plan, own) for each, own in zip(observations, claims, strict=True)]
        lifted = self.heads.rubrics[key].covers if key in self.heads.rubrics else ()
        limits = {limit for each in observations for limit in each.plan.limits} - set(lifted)
        verdict = verdict_from(case, qualities, self.heads.pair)
        return replace(
            verdict,
            feedback=joined_feedback(lines, qualities),
            claims=tuple(claim for own in claims for claim in own),
            replies=tuple(replace(reply, hidden_state="") for reply in replies),
            notes=tuple(note for limit, note in LIMITS.items() if limit in limits),
            confidence=None if limits else verdict.confidence,
        )

    def examples(self, case: Case, target: Target) -> list[Example]:
        """None: its models stay as they are, and only its heads learn."""
        return []

    def _questions(self, case: Case) -> Iterator[FactQuestions]:
        for response in case.responses:
            alone = replace(case, responses=(response,))
            plan = plan_checks(load_tagger(self.heads.tagger), alone)
            yield FactQuestions(alone, plan, self.prompts, self.heads.vqa_model)

    def _asks_rubric(self, case: Case) -> bool:
        head = self.heads.rubrics.get(rubric_key(case.rubric))
        return head is not None and bool(head.weights)

    def _claims(self, case: Case, index: int, observation: Observation) -> Iterator[Claim]:
        """The whole statement is shown only where its facts do not account for it."""
        supports = observation.supports(self.heads)
        if observation.plan.whole and len(supports) > 1:
            *parts, whole = supports
            supports = supports if whole < 0.5 <= min(parts) else parts
        for (fact, _, _), support in zip(observation.facts, supports, strict=False):
            text = case.responses[index][fact.start : fact.end]
            wording = "" if fact.wording == text else fact.wording
            yield Claim(text=text, start=fact.start, response=index, support=support, fact=wording)


def _asked(plan: Plan) -> tuple[Fact, ...]:
    return (*plan.facts, plan.whole) if plan.whole else plan.facts


def _lines(plan: Plan, claims: Sequence[Claim]) -> list[str]:
    """The findings on the whole response, then its claims and other sentences in their order."""
    findings = [
        support_line(each.support, _quoted(each.statement), each.source)
        for each in plan.findings
        if each.statement and (each.support < 0.5 or each.penalty in _SHOWN_WHEN_MET)
    ]
    placed = [(c.start, support_line(c.support, _quoted(c.fact or c.text))) for c in claims]
    for passage in plan.unchecked:
        why = _WHY_UNCHECKED.get(passage.role, "outside the rubric, or the judge's reach")
        placed.append((passage.whole.start, f"Not checked ({why}): {_quoted(passage.whole.text)}"))
    lines = [*findings, *(line for _, line in sorted(placed, key=lambda pair: pair[0]))]
    return lines or [support_line(1.0, "it does what the rubric asks", "text")]


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 3]}..."
