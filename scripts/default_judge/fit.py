"""From the kept states to a judge's folder."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from adapter import save_adapter
from attention import Whitening, fit_keys
from card import CAVEAT
from panel import Table, fit_panel, refit
from questions import load_questions
from sheets import OVERALL, Response
from states import PROMPTS

from sightjudge.engines.base import BASE_MODEL, EngineSettings
from sightjudge.engines.embedded.model import Model
from sightjudge.judges.trained import Card
from sightjudge.protocols.claims import fact_criteria, split_claims
from sightjudge.protocols.mapping import ScoreMapping
from sightjudge.protocols.probe import Reading
from sightjudge.records import Item, Target
from sightjudge.training.finetune.fit_mapping import Observed, fit_mapping
from sightjudge.training.finetune.lessons import Lesson

_VALIDATION_PERCENT = 20


def fit_judge(
    sheets: Mapping[str, Sequence[Response]], states: Mapping[str, Path], folder: Path
) -> None:
    """A fifth of the images choose the penalties and fit the score mapping, and then join in."""
    questions = [load_questions(states[name]) for name in sheets]
    last = torch.cat([each.last for each in questions])
    whitening = Whitening.fit(questions)
    questions = [whitening(each) for each in questions]
    images = (sheet[0].case.images[0].name.encode() for sheet in sheets.values())
    learn = [zlib.crc32(name) % 100 >= _VALIDATION_PERCENT for name in images]
    keys = fit_keys([each for each, learnt in zip(questions, learn, strict=True) if learnt])
    table, sizes = Table.of(questions, keys), [len(each.choice) for each in questions]
    panel = fit_panel(table, torch.tensor(learn).repeat_interleave(torch.tensor(sizes)))

    answers = panel.answers(table).split(sizes)
    observed = [
        each
        for sheet, odds, learnt in zip(sheets.values(), answers, learn, strict=True)
        if not learnt
        for each in _observed(sheet, iter(odds.tolist()))
    ]
    mapping = fit_mapping(observed, ScoreMapping(fact_criteria=fact_criteria()))
    model = Model.load(EngineSettings(model=BASE_MODEL, precision="fp32"))
    save_adapter(model, whitening, keys, refit(panel, table), last, folder)
    protocol = {"name": "probe", "prompts": PROMPTS, "mapping": mapping.to_json()}
    Card(protocol=protocol, caveats=(CAVEAT,)).write(folder)


def _observed(sheet: Sequence[Response], odds: Iterator[float]) -> Iterator[Observed]:
    """The responses on which the model was asked all that `probe` would ask."""
    for each in sheet:
        under = [next(odds) for _ in each.asked]
        claims = {text: next(odds) for text in each.claims}
        texts = [text for _, text in split_claims(each.case.responses[0])]
        if not (texts and claims.keys() >= set(texts) and each.asked[0][0] in OVERALL):
            continue
        sure = {text: true > 0.5 for text, true in each.claims.items() if abs(true - 0.5) > 0.3}
        target = Target(score=each.scores[each.asked[0][0]], claims=sure)
        item = Item(id="", case=each.case, origin=f"{each.source}, row")
        reading = Reading(under[0], tuple(claims[text] for text in texts))
        yield Lesson(item, target, each.case.images[0].name), reading
