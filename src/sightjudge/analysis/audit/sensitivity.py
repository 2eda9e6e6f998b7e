"""Changes that a sound judge must notice: another image, and another rubric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sightjudge.analysis.audit.base import (
    LEAST_ROOM,
    Effect,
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

_Images = tuple[Image, ...]


def image(subject: Subject) -> Plan:
    """Does the verdict fall with another case's image, or with none?"""
    donors = _donors([sampled.case.images for sampled in subject.sample])
    sample = [sampled for sampled in subject.sample if sampled.case.images in donors]
    if not sample:
        return skipped("This check needs cases with an image that can be read.")
    wrong = _experiment(subject, {s: replace(s.case, images=donors[s.case.images]) for s in sample})
    without = _experiment(subject, {s: replace(s.case, images=()) for s in sample})

    def read(outcomes: Outcomes) -> Finding:
        found = _conclude(
            subject,
            wrong,
            outcomes,
            change="another case's image" if any(donors.values()) else "no image",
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
            fault="The judge ignores or misreads the rubric",
            sound="The judge follows the rubric",
        ),
    )


def _donors(shown: Sequence[_Images]) -> dict[_Images, _Images]:
    """For each case's images, those of the next case that shares no picture with them.

    Where all the cases share one, each gets no image instead.
    """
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
    return donors or dict.fromkeys(ring, ())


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


def _enough(room: float) -> float:
    """A fall of half a point, or less where there is little room, as with poor responses."""
    return min(0.5, room / 4)


def _stays(sampled: Sampled, *verdicts: Verdict) -> float:
    """1 for a verdict that could fall and does not, -1 for one that falls, and else 0."""
    if (room := _room(sampled, *verdicts)) < LEAST_ROOM:
        return 0
    return 1 if _fall(sampled, *verdicts) < _enough(room) else -1


def _conclude(
    subject: Subject,
    experiment: Experiment,
    outcomes: Outcomes,
    *,
    change: str,
    fault: str,
    sound: str,
) -> Finding:
    free = experiment.off_the_end(outcomes, 1)
    fall, room = free.mean(outcomes, _fall), free.mean(outcomes, _room).estimate.value
    what = "points" if subject.task == "score" else "likeness to its original order"
    measure = f"Fall in {what}, given {change}"
    measure += "" if free is experiment else ", without the cases that stay at the bottom"
    if room is None or room < LEAST_ROOM:
        state = "at the bottom" if subject.task == "score" else "ties or chance"
        reason = f"Nearly all of the verdicts are {state} already, so none can fall."
        return Finding.of(fall, "unclear", reason, measure)
    status = _status(fall, free.mean(outcomes, _stays), _enough(room))
    return conclude(fall, status, measure, fault=fault, sound=sound)


def _status(fall: Effect, stays: Effect, enough: float) -> Status:
    """Flags a fall of less than `enough`, once twice that is ruled out."""
    found = fall.estimate
    if found.value is None or found.low is None or found.high is None:
        return "unclear"
    if found.value < enough:
        plain = stays.plain and (stays.estimate.value or 0) > 0
        clear = plain if fall.few_images else found.high < 2 * enough
        return "flagged" if clear else "unclear"
    return "passed" if found.low > 0 and not fall.few_images else "unclear"
