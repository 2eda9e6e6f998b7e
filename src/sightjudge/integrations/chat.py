"""Judging the answer to a conversation, which is what TRL and Inspect hand over."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sightjudge.api.judge import Judge, JudgeName, RubricLike, as_judge
from sightjudge.inputs.cases import case_from_mapping
from sightjudge.inputs.rubrics import load_rubric
from sightjudge.records import Failure, InputError, Score

Turn = tuple[str, str]
"""A message's role and text."""


class ChatJudge:
    """Scores answers by `rubric`, or else by each one's own. A wrong setting is refused at once."""

    def __init__(
        self, judge: JudgeName | Judge, rubric: RubricLike | None, settings: dict[str, Any]
    ) -> None:
        self._judge = as_judge(judge, settings)
        self._judge._describe("score")
        self._rubric = None if rubric is None else load_rubric(rubric)

    async def __call__(self, turns: Sequence[Turn], row: Mapping[str, Any]) -> Score | Failure:
        """`row` has the `response` and `images`, and may have `reference`, `context`, `rubric`."""
        row = {**row, "instruction": _instruction(turns)}
        if self._rubric:
            row.pop("rubric", None)
        try:
            # In a thread, since a PIL image has to be encoded.
            case = await asyncio.to_thread(case_from_mapping, row, "score", allow_paths=True)
        except InputError as error:
            return Failure(reason="bad_row", message=str(error))
        outcome = await self._judge(replace(case, rubric=self._rubric or case.rubric))
        assert isinstance(outcome, Score | Failure)
        return outcome


def _instruction(turns: Sequence[Turn]) -> str:
    """A lone message as it is, and several as a transcript."""
    if len(turns) == 1:
        return turns[0][1]
    return "\n\n".join(f"{role.capitalize()}: {text}" for role, text in turns)
