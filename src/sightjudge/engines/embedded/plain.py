"""The plain path: one request at a time through the model's own `generate`."""

from collections.abc import Callable, Iterator, Sequence

import torch

from sightjudge.engines.embedded.answering import Batch, Question, Writer, weighed
from sightjudge.engines.embedded.loading import quietly
from sightjudge.engines.embedded.model import Model
from sightjudge.records import Reply


class PlainPath:
    """Serves any architecture, and is what the packed path is checked against."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def has_room(self, batch: Batch, new_image: bool) -> bool:
        """It gains nothing from a batch."""
        return False

    def shrink(self) -> bool:
        """It has no batch to halve."""
        return False

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[Question, Reply]]:
        for question in questions:
            yield question, self._weigh(question) if question.choices else self._write(question)

    def _weigh(self, question: Question) -> Reply:
        replies: list[Reply] = []
        states: list[torch.Tensor] = []

        def read(logits: torch.Tensor) -> int:
            chosen = logits[list(question.choices)]
            replies.append(weighed(self._model.chat, question, chosen, states[-1]))
            return question.choices[0]

        output_layer = self._model.network.get_output_embeddings()
        with output_layer.register_forward_pre_hook(lambda _, args: states.append(args[0][0, -1])):
            self._generate(question, read, 1)
        return replies[0]

    def _write(self, question: Question) -> Reply:
        writer = Writer(self._model.chat, question)
        self._generate(question, writer.step, question.room)
        return writer.reply()

    def _generate(self, question: Question, pick: Callable[[torch.Tensor], int], most: int) -> None:
        """Has `pick` choose each token, from logits that the model's own defaults leave alone."""

        def force(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            forced = torch.full_like(logits, -torch.inf)
            forced[0, pick(logits[0])] = 0
            return forced

        with quietly():
            self._model.network.generate(
                **self._model.inputs(question.prompt),
                logits_processor=[force],
                max_new_tokens=most,
                eos_token_id=sorted(self._model.chat.stop_ids),
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                use_cache=True,
            )
