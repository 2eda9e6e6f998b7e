"""A judge as a scorer for Inspect AI, which finds it by its entry point as `sightjudge/score`."""

from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageUser, ContentImage
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from sightjudge.integrations.chat import ChatJudge, Turn
from sightjudge.records import Failure, InputError
from sightjudge.runs.export import verdict_fields

_REMOVED_IMAGE = "<base64-data-removed>"
_REPLIES_WITHOUT_A_VERDICT = ("unreadable", "cut_off", "refused", "empty", "no_choices")


@scorer(metrics=[mean(), stderr()])
def score(
    judge: str | list[str] | None = None,
    rubric: str | dict[str, Any] | None = None,
    **settings: Any,
) -> Scorer:
    """Scores the model's answer from 1 to 5, with the sample's target as the reference.

    Args:
        judge: What `--judge` takes, or a list for a jury. By default the embedded one.
        rubric: A built-in name, a file, a sentence or a dict. By default the sample's metadata's.
        **settings: Those of `sightjudge.Judge`, such as `base_url` and `concurrency`.
    """
    if settings.get("headers"):
        raise InputError(
            "Inspect writes a scorer's arguments to its log, so this one takes no headers. "
            "Give the key in the provider's environment variable."
        )
    ask = ChatJudge(judge, rubric, settings)

    async def score_sample(state: TaskState, target: Target) -> Score:
        answer, given = state.output.completion, state.input
        messages = [ChatMessageUser(content=given)] if isinstance(given, str) else given
        parts = [part for message in messages for part in message.content_list]
        images = [part.image for part in parts if isinstance(part, ContentImage)]
        if _REMOVED_IMAGE in images:
            why = "The log was saved without its images. Run the eval again with --log-images."
            return Score.unscored(reason="scoring_failed", answer=answer, explanation=why)
        row = {name: state.metadata.get(name) for name in ("context", "rubric")}
        row |= {"response": answer, "images": images, "reference": list(target)}
        outcome = await ask(_turns(messages, state), row)
        if isinstance(outcome, Failure):
            replied = outcome.reason in _REPLIES_WITHOUT_A_VERDICT
            reason = "grader_failed" if replied else "scoring_failed"
            return Score.unscored(reason=reason, answer=answer, explanation=outcome.message)
        fields = verdict_fields(outcome, "score")
        feedback = fields.pop("feedback")
        return Score(value=outcome.value, answer=answer, explanation=feedback, metadata=fields)

    return score_sample


def _turns(messages: list[ChatMessage] | list[ChatMessageUser], state: TaskState) -> list[Turn]:
    """The input, with any choices, without which an answer such as `B` cannot be judged."""
    *earlier, (role, text) = [(str(message.role), message.text) for message in messages]
    choices = sorted((choice.original_position, choice.value) for choice in state.choices)
    listed = "".join(f"\n{chr(ord('A') + place)}. {value}" for place, value in choices)
    return [*earlier, (role, text + listed)]
