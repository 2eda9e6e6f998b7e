"""A judge as a reward function for TRL's `GRPOTrainer`. It needs nothing from TRL itself."""

from collections.abc import Mapping, Sequence
from typing import Any

from sightjudge.api.judge import Judge, JudgeName, RubricLike, refuse_unknown
from sightjudge.integrations.chat import ChatJudge, Turn
from sightjudge.judges.together import all_of
from sightjudge.records import Failure, InputError, Score

Messages = str | Sequence[Mapping[str, Any]]

_OPTIONAL_COLUMNS = ("reference", "context", "rubric")


class Reward:
    """Rewards each completion from 0 to 1, as `(score - 1) / 4`, or with None if judging failed.

        GRPOTrainer(model, reward_funcs=sightjudge.Reward(rubric="faithfulness"), ...)

    The score is the expected one where the judge has probabilities, so that fewer completions tie.

    Args:
        judge: What `--judge` takes, a list for a jury, or a `Judge`. By default the embedded one.
        rubric: A built-in name, a file, a sentence or a dict. By default the dataset's column.
        columns: The dataset's names for `reference`, `context` and `rubric`, where they differ.
        name: What the trainer's logs call it.
        **settings: Those of `Judge`, such as `base_url` and `concurrency`.
    """

    def __init__(
        self,
        judge: JudgeName | Judge = None,
        *,
        rubric: RubricLike | None = None,
        columns: Mapping[str, str] | None = None,
        name: str = "sightjudge",
        **settings: Any,
    ) -> None:
        self.__name__ = name
        self._judge = ChatJudge(judge, rubric, settings)
        self._columns = dict(columns or {})
        refuse_unknown(self._columns, _OPTIONAL_COLUMNS)

    async def __call__(
        self, prompts: Sequence[Messages], completions: Sequence[Messages], **given: Any
    ) -> list[float | None]:
        """`given` has the dataset's other columns, and the trainer's logging functions."""
        for column in self._columns.values():
            if column not in given:
                raise InputError(f'The dataset has no column "{column}". Correct `columns`.')
        outcomes = await all_of(
            self._judge(_turns(prompt), self._row(prompt, completion, given, index))
            for index, (prompt, completion) in enumerate(zip(prompts, completions, strict=True))
        )
        rewards = [(each.value - 1) / 4 if isinstance(each, Score) else None for each in outcomes]
        if log_metric := given.get("log_metric"):
            log_metric(f"rewards/{self.__name__}/failed", rewards.count(None) / len(rewards))
        if log_extra := given.get("log_extra"):
            said = [o.message if isinstance(o, Failure) else o.feedback for o in outcomes]
            log_extra(f"{self.__name__}_feedback", said)
        return rewards

    def _row(
        self, prompt: Messages, completion: Messages, given: Mapping[str, Any], index: int
    ) -> dict[str, Any]:
        names = {part: self._columns.get(part, part) for part in _OPTIONAL_COLUMNS}
        row = {part: given[name][index] for part, name in names.items() if name in given}
        answers = [text for role, text in _turns(completion) if role != "tool"]
        row["response"] = answers[-1] if answers else ""
        # The trainer copies a column's images into the prompt, so only one of the two is read.
        column = given.get("images", given.get("image"))
        images = None if column is None else column[index]
        return row | {"images": _images(prompt) if images is None else images}


def _parts(content: Any) -> Sequence[Mapping[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _turns(messages: Messages) -> list[Turn]:
    if isinstance(messages, str):
        return [("user", messages)]
    return [(message["role"], _text(message.get("content"))) for message in messages]


def _text(content: Any) -> str:
    return "\n".join(part["text"] for part in _parts(content) if part["type"] == "text")


def _images(messages: Messages) -> list[Mapping[str, Any]]:
    """The image parts as they are: a case finds the picture, path or URL inside each."""
    if isinstance(messages, str):
        return []
    parts = [part for message in messages for part in _parts(message.get("content"))]
    return [part for part in parts if part["type"] in ("image", "image_url")]
