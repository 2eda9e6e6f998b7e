"""The report: one HTML file with the findings on top, and every case below them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from sightjudge.judges.spec import judge_caveats
from sightjudge.records import Image, InputError, Rubric
from sightjudge.records.files import replacing
from sightjudge.records.scope import limit_notes
from sightjudge.runs.folder import Run
from sightjudge.web.changes import Step, find_steps
from sightjudge.web.distance import distance_from_people
from sightjudge.web.overview import facts, verdict_panels
from sightjudge.web.pages import data_block, render_page
from sightjudge.web.pictures import place_pictures, remove_unused_pictures
from sightjudge.web.shown import ShownRun
from sightjudge.web.trust import trust_panels
from sightjudge.web.views import View, case_view, rubric_view, verdict_view, without_blanks

_Thing = TypeVar("_Thing", bound=Hashable)

_LONGEST_MENU = 200
_VERDICTS = {
    "score": {str(score): f"Score {score}" for score in range(1, 6)},
    "compare": {"A": "A wins", "B": "B wins", "tie": "Tie"},
    "rank": {},
}


def write_report(runs: Sequence[Run], out: Path) -> Path | None:
    """Writes `out`. Returns the folder beside it that holds the pictures, if they did not fit."""
    shown = [ShownRun.read(runs[number], number, name) for number, name in enumerate(_names(runs))]
    steps = find_steps(shown)
    seen = [result.item.case for each in shown for result in each.results]
    images = _numbered(image for case in seen for image in case.images)
    rubrics = _numbered(case.rubric for case in seen)
    cases = list(_cases(shown, steps, images, rubrics))
    folder = out.with_name(f"{out.stem}-pictures")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        pictures, beside = place_pictures(list(images), folder)
        data = {"cases": cases, "rubrics": [*map(rubric_view, rubrics)], "pictures": pictures}
        allow = "img-src data: 'self' file:" if beside else "img-src data:"
        page = render_page("report", allow, data=data_block(data), **_top(shown, steps, cases))
        with replacing(out) as file:
            file.write(page)
        remove_unused_pictures(folder, pictures)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    return folder if beside else None


def _names(runs: Sequence[Run]) -> list[str]:
    """The folders' names, or their paths where two have the same name."""
    names = [run.path.resolve().name for run in runs]
    return names if len(set(names)) == len(names) else [run.path.as_posix() for run in runs]


def _numbered(things: Iterable[_Thing]) -> dict[_Thing, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}


def _cases(
    runs: Sequence[ShownRun],
    steps: Mapping[int, Step],
    images: dict[Image, int],
    rubrics: dict[Rubric, int],
) -> Iterator[View]:
    """The cases of all runs as one list. `before` is a place in that list."""
    starts = list(accumulate((len(shown.rows) for shown in runs), initial=0))
    for number, shown in enumerate(runs):
        step = steps.get(number)
        for place, (result, row) in enumerate(zip(shown.results, shown.rows, strict=True)):
            case = result.item.case
            verdict = row.verdict if row.expected is None else row.expected
            gap = distance_from_people(row, verdict, shown.scale)
            optional = {
                "models": row.models,
                "group": row.group,
                "human": row.human,
                "gap": gap and round(gap, 3),
                "verdict": verdict_view(result.outcome),
            }
            view = {"run": number, "id": row.id, **case_view(case), **without_blanks(optional)}
            view |= {"rubric": rubrics[case.rubric], "pictures": [images[x] for x in case.images]}
            if step and place in step.matches:
                view["before"] = starts[step.before.number] + step.matches[place]
            if step and place in step.changes:
                view["change"] = asdict(step.changes[place])
            yield view


def _top(runs: Sequence[ShownRun], steps: Mapping[int, Step], cases: Sequence[View]) -> View:
    """All that the template draws."""
    return {
        "title": ", ".join(shown.name for shown in runs),
        "runs": [
            {
                "name": shown.name,
                "facts": facts(shown),
                "caveats": [*_limits(shown), *judge_caveats(shown.run.spec)],
                "verdicts": verdict_panels(shown),
                "trust": trust_panels(shown),
                "shortcuts": _shortcuts([case for case in cases if case["run"] == number]),
            }
            for number, shown in enumerate(runs)
        ],
        "steps": steps.values(),
        "first_shown": max(steps, default=0),
        "menus": _menus(runs, cases),
    }


def _limits(shown: ShownRun) -> list[str]:
    notes = Counter(note for x in shown.results if x.outcome for note in limit_notes(x.outcome))
    return [f"In {count:,} of the cases, {note}." for note, count in notes.most_common()]


def _kinds(cases: Sequence[View]) -> dict[str, str]:
    """The filters of `static/report.js` that would find something."""
    verdicts = [case.get("verdict", {}) for case in cases]
    changes = {case["change"]["kind"] for case in cases if "change" in case}
    claims = (claim for verdict in verdicts for claim in verdict.get("claims", ()))
    kinds = [
        ("failed", "Failures", any("failure" in verdict for verdict in verdicts)),
        ("unsupported", "Unsupported claims", any(not claim["supported"] for claim in claims)),
        ("beyond", "Beyond the judge", any("limits" in verdict for verdict in verdicts)),
        ("unstable", "Orders disagree", any(x.get("orders_disagree") for x in verdicts)),
        ("worse", "Got worse", "worse" in changes),
        ("better", "Got better", "better" in changes),
        ("changed", "Any change", bool(changes)),
    ]
    return {name: text for name, text, found in kinds if found}


def _sorts(cases: Sequence[View]) -> dict[str, str]:
    scored = any("value" in case.get("verdict", {}) for case in cases)
    sorts = [
        ("lowest", "Lowest scores", scored),
        ("highest", "Highest scores", scored),
        ("furthest", "Furthest from people", any("gap" in case for case in cases)),
        ("change", "Largest change", any("change" in case for case in cases)),
    ]
    return {name: text for name, text, found in sorts if found}


def _shortcuts(cases: Sequence[View]) -> dict[str, tuple[str, str]]:
    """The buttons over the list: for each, the filter and the order that it chooses."""
    sorts, kinds = _sorts(cases), _kinds(cases)
    return {sorts[name]: ("", name) for name in ("lowest", "furthest") if name in sorts} | {
        kinds[name]: (name, "") for name in kinds if name not in ("worse", "better", "changed")
    }


def _menus(runs: Sequence[ShownRun], cases: Sequence[View]) -> list[tuple[str, str, View]]:
    """For each menu: its name, its first entry, and the text of each other value."""
    rows = [row for shown in runs for row in shown.rows]
    verdicts = {name: text for x in runs for name, text in _VERDICTS[x.run.task].items()}
    return [
        ("show", "All verdicts", verdicts | _kinds(cases)),
        ("model", "All models", _choices(model for row in rows for model in row.models)),
        ("rubric", "All rubrics", _choices(row.rubric for row in rows)),
        ("group", "All groups", _choices(row.group for row in rows if row.group)),
        ("sort", "File order", _sorts(cases)),
    ]


def _choices(values: Iterable[str]) -> View:
    """Nothing where there is no choice, or too much of it: the search finds those."""
    names = sorted(set(values))
    return {name: name for name in names} if 1 < len(names) <= _LONGEST_MENU else {}
