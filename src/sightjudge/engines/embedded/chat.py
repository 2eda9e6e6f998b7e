"""Lays a request out as a model's chat template does, and turns it into tokens."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from transformers.tokenization_utils_base import VERY_LARGE_INTEGER
from transformers.utils.chat_template_utils import encode_marked_chat, mark_control_tokens

from sightjudge.records import Request

_SURROGATES = re.compile("[\ud800-\udfff]")
_NOTHING = re.compile("(?!)")
_SAMPLE = "Sample"


class Chat:
    """One model's conventions for text. Users' text that spells a control token stays text."""

    def __init__(self, processor: Any, stop_ids: Sequence[int]) -> None:
        self._processor = processor
        self._tokenizer = tokenizer = processor.tokenizer
        processor.chat_template = processor.chat_template or tokenizer.chat_template
        if not processor.chat_template:
            raise ValueError("it has no chat template")
        tokenizer.model_max_length = VERY_LARGE_INTEGER  # The engine checks lengths, and says why.
        self._controls = _control_tokens(processor)
        adds_start = tokenizer.encode(_SAMPLE)[0] == tokenizer.bos_token_id
        self._start: str = tokenizer.bos_token if adds_start else ""
        self._gap, ending = self._around_an_answer()
        endings = [i for i in (*ending, *stop_ids, tokenizer.eos_token_id) if i is not None]
        self._end = endings[0]
        self.stop_ids = frozenset(endings)
        self._spellings: dict[str, list[int]] = {}

    def render(self, request: Request) -> str:
        """The prompt as text, with one placeholder for each image."""
        content: list[dict[str, str]] = []
        for is_text, parts in itertools.groupby(request.parts, lambda part: isinstance(part, str)):
            if is_text:
                content.append({"type": "text", "text": self._marked("".join(map(str, parts)))})
            else:
                content.extend({"type": "image"} for _ in parts)
        text = self._apply(content or [{"type": "text", "text": ""}])
        start = "" if text.startswith(self._start) else self._start
        return start + text + self._before(request.answers)

    def spells_control_token(self, text: str) -> bool:
        """Whether rendered text holds users' text that only looks like a control token."""
        # With nothing to mark, it only drops the marks that are there.
        return bool(mark_control_tokens(text, _NOTHING) != text)

    def tokens(self, text: str) -> list[int]:
        """The ids of rendered text."""
        return list(encode_marked_chat(self._tokenizer, text))

    def written(self, answer: str) -> list[int]:
        """The ids that the model would write to give `answer` and stop."""
        return [*self.tokens(self._gap + self._marked(answer)), self._end]

    def answer_ids(self, answer: str) -> list[int]:
        """The single tokens that spell `answer`: with or without a space before, in any case."""
        if answer not in self._spellings:
            cases = (answer, answer.capitalize(), answer.lower(), answer.upper())
            # A tokenizer may put a token for a space in front, so take the last and check it.
            last = (self.tokens(gap + case)[-1:] for case in cases for gap in (self._gap, " ", ""))
            named = [self._tokenizer.convert_tokens_to_ids(case) for case in cases]
            found = dict.fromkeys(i for i in itertools.chain(*last, named) if i is not None)
            self._spellings[answer] = [i for i in found if self.text([i]).strip() in cases]
        return self._spellings[answer]

    def text(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids), clean_up_tokenization_spaces=False))

    def piece(self, token: int) -> str:
        """A token's text in mid-sentence. Decoded alone, it may lose the space before it."""
        anchor = self.text([self._end])
        return self.text([self._end, token]).removeprefix(anchor)

    def _marked(self, text: str) -> str:
        return str(mark_control_tokens(_SURROGATES.sub("\ufffd", text), self._controls))

    def _apply(self, content: list[dict[str, str]], *replies: dict[str, Any]) -> str:
        messages = [{"role": "user", "content": content}, *replies]
        return str(self._processor.apply_chat_template(messages, add_generation_prompt=not replies))

    def _around_an_answer(self) -> tuple[str, list[int]]:
        """The space that the template puts before an answer, and the token that it ends it with."""
        question = [{"type": "text", "text": "?"}]
        reply = {"role": "assistant", "content": [{"type": "text", "text": _SAMPLE}]}
        before, _, after = self._apply(question, reply).rpartition(_SAMPLE)
        gap = before.removeprefix(self._apply(question))
        ending = [i for i in self.tokens(after) if self._controls.fullmatch(self.text([i]))]
        return gap if gap.isspace() else "", ending[:1]

    def _before(self, answers: Sequence[str]) -> str:
        """The space before the answers, where it is a token of its own, as it is before digits."""
        apart = answers and all(len(self.tokens(self._gap + answer)) > 1 for answer in answers)
        return self._gap if apart else ""


def _control_tokens(processor: Any) -> re.Pattern[str]:
    template = str(processor.chat_template)
    tokens = {
        token.content
        for token in processor.tokenizer.added_tokens_decoder.values()
        if token.special or (token.content.strip() and token.content in template)
    }
    tokens.update(map(str, processor.all_special_multimodal_tokens))
    return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))))
