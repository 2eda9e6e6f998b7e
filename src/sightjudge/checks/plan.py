"""Decides what to check in a response, and settles all that needs no picture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sightjudge.checks import style
from sightjudge.checks.demands import asked_for, criteria_of, demanded_styles, rubric_text
from sightjudge.checks.facts import ANSWER, Fact, Passage, read_passages, with_titles_as_answers
from sightjudge.checks.labels import BEYOND, FACT_CRITERIA
from sightjudge.checks.reference import Match, match_reference
from sightjudge.checks.reference.text import words as content_words
from sightjudge.checks.tagger import WORD, Tagger
from sightjudge.records import Case

MOST_FACTS = 150

_ALL_FACTS = frozenset({"general", "facts", "answer", "caption", "reasoning"})
_ANSWERING = frozenset({"general", "answer", "caption", "reasoning"})
_ATTEMPTING = _ANSWERING | {"omission", "relevance", "instruction"}
_KINDS_UNDER = {"object": ("object", "absent"), "value": ("value", "text")}
"""The kinds of fact that a criterion counts, where that is more than its own."""
_ALSO_TELLS = {
    "count": ("absent", "value"),
    "position": ("relation",),
    "text": ("value",),
    "value": ("text", "count"),
}
_ANSWERED_BY = {
    **{kind: (kind, *_ALSO_TELLS.get(kind, ())) for kind in FACT_CRITERIA if kind != "object"},
    "action": ("relation", "attribute"),
    "yesno": ("absent",),
}
_SURELY_TAGGED = (["colour"], ["count"])
"""What a question may ask for alone, and be taken as unanswered where no such fact is found."""
_LONGEST_QUESTION = 2000
_LEAST_RELEVANCE = 0.15
"""The tagger alone is too often wrong to take all of a score."""
_SHORT_WORDS = 30
_OPENING_SENTENCES = 4

_match_reference = lru_cache(256)(match_reference)


@dataclass(frozen=True, slots=True)
class Finding:
    """A check that is settled without the picture."""

    penalty: str
    """The name of the weight that it counts with."""
    support: float
    """From 0 to 1: how far `statement` holds."""
    statement: str
    source: str = "text"


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """All the checks of one response under one rubric."""

    facts: tuple[Fact, ...]
    """To look for in the picture."""
    whole: Fact | None
    """A response of one short statement is also checked as it stands."""
    setting: str
    """Which weights the facts count with: `caption` or `short` beside `whole`, `referenced` beside
    a reference answer, `narrow` for a lone fact or one kind of fact, and else `long`."""
    findings: tuple[Finding, ...]
    unchecked: tuple[Passage, ...]
    asked: frozenset[str]
    """What the question asks for, from `labels.QUESTIONS`."""
    is_chart: bool
    """Whether the question or much of the response is about values, as in a chart or a table."""
    limits: tuple[str, ...]
    """Why the case is beyond the judge, by the names in `records.scope`."""


def plan_checks(tagger: Tagger, case: Case) -> Plan:
    """For the case's first response."""
    return _Planner(tagger, case).plan()


class _Planner:
    def __init__(self, tagger: Tagger, case: Case) -> None:
        self.tagger, self.case, self.response = tagger, case, case.responses[0]
        self.understood = criteria_of(tagger, case.rubric)
        self.criteria = self.understood - {BEYOND} or frozenset({"general"})
        self.wants_truth = bool(self.criteria & {*_ALL_FACTS, *FACT_CRITERIA})
        self.asked = asked_for(tagger, case.instruction)
        self.passages = read_passages(tagger, self.response)
        if "describe" not in self.asked:
            self.passages = with_titles_as_answers(self.passages)
        self.roles = {passage.role for passage in self.passages}
        self.statements = [passage for passage in self.passages if passage.facts]
        self.told = Counter(fact.kind for each in self.statements for fact in each.facts)
        self.is_short = len(self.statements) == 1 and _is_short(self.statements[0])
        self.match = self._match()
        self.is_foreign = self._is_foreign()

    def plan(self) -> Plan:
        facts = self._facts()
        checked = tuple(facts[:MOST_FACTS])
        findings = [*self._of_reference(), *self._of_attempt(), *self._of_style()]
        limits = list(self._limits(too_many=len(facts) > MOST_FACTS))
        if self.wants_truth and not (checked or self._has_key()):
            if self._says_something():
                findings.append(Finding("unverified", 0.0, ""))
                limits = limits or ["content"]
            else:
                findings.append(Finding("empty", 0.0, "it says something about the picture"))
        whole = None
        if self.is_short and checked and self.criteria & _ALL_FACTS:
            whole = self.statements[0].whole if self.statements[0].role == "fact" else None
        return Plan(
            facts=tuple(fact for fact in checked if fact != whole),
            whole=whole,
            setting=self._setting(checked, whole),
            findings=tuple(findings),
            unchecked=tuple(self._unchecked(checked)),
            asked=self.asked,
            is_chart="value" in self.asked or 3 * self.told["value"] > self.told.total(),
            limits=tuple(limits),
        )

    def _setting(self, facts: Sequence[Fact], whole: Fact | None) -> str:
        if self._has_key():
            return "referenced"
        if whole:
            is_caption = "describe" in self.asked and self.criteria & {"general", "caption"}
            return "caption" if is_caption else "short"
        return "long" if self.criteria & _ALL_FACTS and len(facts) > 1 else "narrow"

    def _unchecked(self, checked: Sequence[Fact]) -> Iterator[Passage]:
        """The sentences with no fact among those checked, unless a reference has judged them."""
        keys = {fact.key for fact in checked}
        for passage in self.passages if self.wants_truth else ():
            judged = self._has_key() and (passage.facts or passage.role == "knowledge")
            if not (judged or any(fact.key in keys for fact in passage.facts)):
                yield passage

    def _match(self) -> Match | None:
        """A rubric on facts alone heeds a reference only where the response is just an answer."""
        reference = self.case.reference
        is_answer = self.wants_truth and self.is_short and "describe" not in self.asked
        if reference and reference.strip() and (is_answer or self.criteria & _ATTEMPTING):
            return _match_reference(self.case.instruction, self.response, reference)
        return None

    def _has_key(self) -> bool:
        """Whether the reference is the answer to the question, and not one description of many."""
        return self.match is not None and (self.match.exact or "describe" not in self.asked)

    def _facts(self) -> list[Fact]:
        """Those that the rubric counts, each once, unless the reference settles them."""
        settled = self._has_key() and (self.is_short or self.criteria == {"answer"})
        if settled or not (self.wants_truth and (self.case.images or self.case.context)):
            return []
        facts = [fact for passage in self.statements for fact in passage.facts]
        if self._has_key() or BEYOND in self.asked:
            facts = [fact for fact in facts if fact.kind != ANSWER]
        if not self.criteria & _ALL_FACTS:
            kinds = {kind for name in self.criteria for kind in _KINDS_UNDER.get(name, (name,))}
            answers = [fact for fact in facts if fact.kind == ANSWER]
            facts = [fact for fact in facts if fact.kind in kinds] or answers
        distinct: dict[tuple[str, str], Fact] = {}
        for fact in facts:
            distinct.setdefault(fact.key, fact)
        return list(distinct.values())

    def _says_something(self) -> bool:
        """A description must state a fact about the picture. Another answer may only reason."""
        thinks = self.roles & {"knowledge", "guess", "opinion", "code"}
        calls_for_it = "describe" not in self.asked or BEYOND in self.understood
        is_alike = self.match is not None and self.match.agreement >= 0.5
        return bool(
            self.statements or is_alike or "foreign" in self.roles or (thinks and calls_for_it)
        )

    def _of_reference(self) -> Iterator[Finding]:
        if self.match is None or not self.wants_truth:
            return
        strict = "general" not in self.criteria
        name = "likeness" if not self._has_key() else "answer" if strict else "reference"
        yield Finding(name, self.match.agreement, self.match.reason, "reference")

    def _of_attempt(self) -> Iterator[Finding]:
        """Whether the response takes up the question at all, and every part of it."""
        if not self.criteria & _ATTEMPTING or self.is_foreign:
            return
        agrees = self.match.agreement if self.match and self._has_key() else 0.0
        said = [each for each in self.passages if each.role not in ("chat", "heading", "refusal")]
        if "refusal" in self.roles or not said:
            attempt = self._attempt(agrees)
            name = "refusal" if attempt else "empty"
            yield Finding(name, attempt, "it answers, and does not decline")
        if not said:
            return
        if "describe" not in self.asked:
            relevance = max(map(self._relevance, said[:_OPENING_SENTENCES] + said[-1:]))
            support = max(agrees, min(1.0, 2 * relevance))  # Even odds cost nothing.
            yield Finding("relevance", support, "it addresses the question")
        elif not (self.statements or self.wants_truth):
            yield Finding("empty", 0.0, "it says something about the picture")
        asked = sorted(self.asked & set(FACT_CRITERIA))
        if len(asked) > 1 or asked in _SURELY_TAGGED or (asked and "omission" in self.criteria):
            yield self._of_omission(asked, agrees)

    def _attempt(self, agrees: float) -> float:
        """How far a response that declines something, or only chats, answers all the same."""
        if not self._has_key():
            return 1 - 1 / (1 + len(self.statements)) ** 2
        if self._only_declines() and self.tagger.tag(self.case.reference or "").role != "refusal":
            return 0.0
        return agrees

    def _only_declines(self) -> bool:
        return "refusal" in self.roles and self.roles <= {"refusal", "chat", "heading"}

    def _relevance(self, passage: Passage) -> float:
        """Stating a fact of the kind asked for, or naming what the question names, is enough."""
        question, text = self.case.instruction, passage.whole.text
        kinds = {fact.kind for fact in passage.facts}
        wanted = {kind for name in self.asked for kind in _ANSWERED_BY.get(name, ())}
        shared = set(content_words(question[:_LONGEST_QUESTION])) & set(content_words(text))
        if ANSWER in kinds or kinds & wanted or shared:
            return 1.0
        chance = self.tagger.classify("relevance", text, question)["relevant"]
        return max(chance, _LEAST_RELEVANCE)

    def _of_omission(self, asked: Sequence[str], agrees: float) -> Finding:
        told = set(self.told)
        missing = [kind for kind in asked if not told & {kind, ANSWER, *_ALSO_TELLS.get(kind, ())}]
        name = "omission" if self.criteria & {"omission", "instruction"} else "gap"
        support = max(agrees, 0.4 * (1 - len(missing) / len(asked))) if missing else 1.0
        return Finding(
            name, support, f"it gives the {' and the '.join(missing or asked)} asked for"
        )

    def _of_style(self) -> Iterator[Finding]:
        demands = dict.fromkeys(sorted(self.criteria & style.WORDINGS.keys()), "")
        if "instruction" in self.criteria:
            demands |= dict(demanded_styles(self.tagger, self.case.instruction))
        for name, demand in demands.items():
            demand = demand or rubric_text(self.case.rubric)
            support = style.meets(self.tagger, name, self.response, demand)
            yield Finding("style", support if self.passages else 0.0, style.WORDINGS[name])

    def _is_foreign(self) -> bool:
        """Whether the question, or a quarter of the response, is not in English."""
        # The tagger has seen few questions, so one with an English function word is English.
        question = self.case.instruction[:_LONGEST_QUESTION]
        is_bare = len(content_words(question)) >= len(WORD.findall(question))
        if self.wants_truth and is_bare and self.tagger.tag(question).role == "foreign":
            return True
        sizes = [(each.role == "foreign", len(each.whole.text)) for each in self.passages]
        return 4 * sum(size for foreign, size in sizes if foreign) > sum(s for _, s in sizes)

    def _limits(self, *, too_many: bool) -> Iterator[str]:
        """Why the case is beyond the judge, if it is."""
        if BEYOND in self.understood:
            yield "rubric"
        is_settled = self.match is not None and self.match.exact and self.wants_truth
        if self.is_foreign and not (is_settled or self.criteria <= style.LANGUAGE_FREE):
            yield "language"
        needs_thought = "reasoning" in self.criteria or BEYOND in self.asked
        if needs_thought and self.criteria & _ANSWERING and not self._has_key():
            yield "question"
        if too_many or (self.wants_truth and "unread" in self.roles):
            yield "length"


def _is_short(passage: Passage) -> bool:
    return len(WORD.findall(passage.whole.text)) <= _SHORT_WORDS
