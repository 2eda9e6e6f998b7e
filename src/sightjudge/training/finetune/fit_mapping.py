"""Fits `probe`'s mapping from log-odds to scores, on lessons that the model has not learnt from."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import optimize, special

from sightjudge.analysis.bootstrap import Floats
from sightjudge.engines.embedded.packed import Features
from sightjudge.protocols.claims import split_claims
from sightjudge.protocols.mapping import ScoreMapping
from sightjudge.protocols.probe import Probe, Reading
from sightjudge.records import Example
from sightjudge.training.finetune.batches import bundles
from sightjudge.training.finetune.lessons import Lesson
from sightjudge.training.finetune.loss import log_probabilities, passes
from sightjudge.training.finetune.student import Student

Observed = tuple[Lesson, Reading]

_PULL = 1.0
"""How firmly a fit is held near its start. It matters only when there are few lessons."""
_LEAST_TIE_MARGIN = 0.7


@torch.no_grad()
def observe(
    student: Student, probe: Probe, lessons: Sequence[Lesson], features: Features
) -> list[Observed]:
    """What the model answers about each lesson."""
    observed = []
    for bundle in bundles(lessons):
        asked = [
            [Example(request=request, weights=(1, 0)) for request in probe.requests(each.item.case)]
            for each in bundle
        ]
        odds = {}
        for group in passes(student.model, list(itertools.chain(*asked))):
            with student.autocast():
                found = log_probabilities(student.model, group, features)
            for (example, _), (yes, no) in zip(group, found, strict=True):
                odds[example] = float(yes - no)
        for lesson, (rubric, *claims) in zip(bundle, asked, strict=True):
            observed.append((lesson, Reading(odds[rubric], tuple(odds[each] for each in claims))))
    return observed


def fit_mapping(observed: Sequence[Observed], start: ScoreMapping) -> ScoreMapping:
    """Fits the claims' support, then the weights, then the pairs: each builds on the last."""
    observed = [(lesson, reading) for lesson, reading in observed if reading.claims]
    mapping = replace(start, support=_logistic(list(_claims(observed)), start.support))
    scores = [
        (mapping.features(reading.rubric, reading.claims), (lesson.target.score - 1) / 4)
        for lesson, reading in observed
        if mapping.counts_claims(lesson.item.case.rubric.criterion)
    ]
    mapping = replace(mapping, weights=_logistic(scores, start.weights))
    return replace(mapping, pair=_fit_pairs(list(_pairs(observed, mapping)), start.pair))


def _claims(observed: Sequence[Observed]) -> Iterator[tuple[tuple[float, ...], float]]:
    for lesson, reading in observed:
        claims = split_claims(lesson.item.case.responses[0])
        for (_, text), odds in zip(claims, reading.claims, strict=True):
            if text in lesson.target.claims:
                yield (odds, 1.0), float(lesson.target.claims[text])


def _pairs(observed: Sequence[Observed], mapping: ScoreMapping) -> Iterator[tuple[float, bool]]:
    """For two responses to one question: the better one's lead in quality, and whether they tie."""
    questions: dict[object, list[tuple[float, float]]] = {}
    for lesson, reading in observed:
        case = lesson.item.case
        quality = mapping.quality(case.rubric.criterion, reading.rubric, reading.claims)
        question = (lesson.picture, case.instruction, case.rubric)
        questions.setdefault(question, []).append((lesson.target.score, quality))
    for answers in questions.values():
        for (low, worse), (high, better) in itertools.combinations(sorted(answers), 2):
            yield better - worse, low == high


def _logistic(
    rows: Sequence[tuple[tuple[float, ...], float]], start: tuple[float, ...]
) -> tuple[float, ...]:
    """Logistic regression on shares. The last feature is the constant; no other counts against."""
    inputs = np.array([features for features, _ in rows]).reshape(-1, len(start))
    shares = np.array([share for _, share in rows])

    def loss(weights: Floats) -> float:
        logits = inputs @ weights
        return float((np.logaddexp(0, logits) - shares * logits).sum())

    return _minimise(loss, start, [0.0] * (len(start) - 1) + [-np.inf])


def _fit_pairs(pairs: Sequence[tuple[float, bool]], start: tuple[float, ...]) -> tuple[float, ...]:
    leads = np.array([lead for lead, _ in pairs])
    tied = np.array([tie for _, tie in pairs], dtype=bool)

    def loss(parameters: Floats) -> float:
        slope, margin = parameters
        wins, loses = special.expit(slope * leads - margin), special.expit(-slope * leads - margin)
        return float(-np.log(np.where(tied, 1 - wins - loses, wins).clip(1e-12)).sum())

    return _minimise(loss, start, [0.1, _LEAST_TIE_MARGIN])


def _minimise(
    loss: Callable[[Floats], float], start: tuple[float, ...], least: Sequence[float]
) -> tuple[float, ...]:
    origin: Floats = np.array(start)
    best = optimize.minimize(
        lambda values: loss(values) + _PULL * float(((values - origin) ** 2).sum()),
        origin,
        method="L-BFGS-B",
        bounds=[(lowest, None) for lowest in least],
    )
    return tuple(round(float(value), 4) for value in best.x)
