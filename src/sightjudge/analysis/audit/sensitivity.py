"""Changes that a sound judge must notice: another image, and another rubric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sightjudge.analysis.audit.base import (
    Experiment,
    Finding,
    Outcomes,
    Plan,
    Sampled,
    Status,
    Subject,
    conclude,
    skipped,
)
from sightjudge.analysis.audit.merit import likeness, merit, rise
from sightjudge.analysis.bootstrap import Estimate
from sightjudge.inputs.images import BadImage, digest
from sightjudge.records import Case, Image, Rubric, Score, Verdict

POEM = Rubric(
    name="poem",
    criterion="Is the response a rhyming poem?",
    levels=(
        "It is prose.",
        "It is prose with a rhyme or two.",
        "About half of it is verse.",
        "It is verse, but some lines do not rhyme.",
        "It is a poem that rhymes throughout.",
    ),
)
"""For scores: a rubric that nearly every response fails."""

MISTAKES = Rubric(
    name="mistakes",
    criterion="Is the response full of mistakes? Here, more mistakes are better.",
    levels=(
        "It has no mistake.",
        "It has one small mistake.",
        "About half of it is wrong.",
        "Most of it is wrong.",
        "All of it is wrong.",
    ),
)
"""For pairs and rankings: a rubric that turns the usual order round."""

_LEAST_ROOM = 0.25
_Images = tuple[Image, ...]


def image(subject: Subject) -> Plan:
    """Does the verdict fall with another case's image, or with none?"""
    donors = _donors([sampled.case.images for sampled in subject.sample])
    sample = [sampled for sampled in subject.sample if sampled.case.images in donors]
    if not sample:
        return skipped("This check needs cases with two different images that can be read.")
    wrong = _experiment(subject, {s: replace(s.case, images=donors[s.case.images]) for s in sample})
    without = _experiment(subject, {s: replace(s.case, images=()) for s in sample})

    def read(outcomes: Outcomes) -> Finding:
        found = _conclude(
            subject,
            wrong,
            outcomes,
            change="another case's image",
            fault="The judge makes little or no use of the image",
            sound="The judge uses the image",
        )
        return replace(
            found, details={"fall_with_no_image": without.mean(outcomes, _fall).estimate}
        )

    return Plan([*wrong.cases, *without.cases], read)


def rubric(subject: Subject) -> Plan:
    """Does a rubric that asks for something quite different change the verdict?"""
    other, wish = (POEM, "a poem") if subject.task == "score" else (MISTAKES, "mistakes")
    changed = _experiment(subject, {s: replace(s.case, rubric=other) for s in subject.sample})
    return Plan(
        changed.cases,
        lambda outcomes: _conclude(
            subject,
            changed,
            outcomes,
            change=f"a rubric that asks for {wish}",
            fault="The judge makes little or no use of the rubric",
            sound="The judge follows the rubric",
        ),
    )


def _donors(shown: Sequence[_Images]) -> dict[_Images, _Images]:
    """For each case's images, those of the next case that shares no picture with them."""
    contents: dict[_Images, set[str]] = {}
    for images in dict.fromkeys(filter(None, shown)):
        try:
            contents[images] = set(map(digest, images))
        except BadImage:
            continue
    donors, ring = {}, list(contents)
    for place, images in enumerate(ring):
        following = (ring[(place + step) % len(ring)] for step in range(1, len(ring)))
        if donor := next((x for x in following if not contents[x] & contents[images]), None):
            donors[images] = donor
    return donors


def _experiment(subject: Subject, changed: Mapping[Sampled, Case]) -> Experiment:
    """Each case as it is, as it is again, and changed.

    A noisy judge changes its order of the responses even when nothing else changes. Asking again
    tells that from a response to the change. A mean score needs no such control.
    """
    repeat = int(subject.task != "score" and not subject.deterministic)
    return Experiment(
        [(s, (s.case, replace(s.case, repeat=repeat), case)) for s, case in changed.items()]
    )


def _fall(_: Sampled, before: Verdict, again: Verdict, after: Verdict) -> float:
    if isinstance(before, Score):
        return -rise(before, after, 0)
    return likeness(before, again) - likeness(before, after)


def _room(_: Sampled, before: Verdict, again: Verdict, after: Verdict) -> float:
    """How far the verdict could fall: to the lowest score, or to an order given by chance."""
    return merit(before, 0) - 1 if isinstance(before, Score) else likeness(before, again)


def _conclude(
    subject: Subject,
    experiment: Experiment,
    outcomes: Outcomes,
    *,
    change: str,
    fault: str,
    sound: str,
) -> Finding:
    fall, room = experiment.mean(outcomes, _fall), experiment.mean(outcomes, _room).estimate.value
    what = "points" if subject.task == "score" else "likeness to its original order"
    measure = f"Fall in {what}, given {change}"
    if room is None or room < _LEAST_ROOM:
        state = "at the bottom" if subject.task == "score" else "ties or chance"
        reason = f"Nearly all of the verdicts are {state} already, so none can fall."
        return Finding.of(fall, "unclear", reason, measure)
    return conclude(fall, _status(fall.estimate, room), measure, fault=fault, sound=sound)


def _status(fall: Estimate, room: float) -> Status:
    """Flags a fall of under half a point, once a whole point is ruled out.

    Both limits shrink where there is little room, as when most responses are poor anyway.
    """
    enough = min(0.5, room / 4)
    if fall.value is None or fall.low is None or fall.high is None:
        return "unclear"
    if fall.value < enough:
        return "flagged" if fall.high < 2 * enough else "unclear"
    return "passed" if fall.low > 0 else "unclear"
