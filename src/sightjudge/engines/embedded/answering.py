"""From the network's logits to a reply. The packed path and the plain one share this."""

import base64
import hashlib
import itertools
import operator
from dataclasses import dataclass, field

import torch

from sightjudge.engines.embedded.chat import Chat
from sightjudge.engines.embedded.prompt import Prompt
from sightjudge.engines.embedded.waiting import Job
from sightjudge.records import Reply, Token, Usage

_ALTERNATIVES = 20


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Question:
    """A job that is ready for the network."""

    job: Job
    prompt: Prompt
    choices: tuple[int, ...] = ()
    """The tokens to weigh. With none, the model writes."""
    room: int = 0
    """The most tokens that it may write."""


@dataclass(slots=True)
class Batch:
    """Questions to answer together, with running totals."""

    questions: list[Question] = field(default_factory=list)
    tokens: int = 0
    """At least as many as the nodes of their prefix tree, written tokens included."""
    writers: int = 0

    def add(self, question: Question) -> None:
        prompt = question.prompt
        self.tokens += len(prompt.ids) + question.room
        if self.questions and (before := self.questions[-1].prompt).layouts == prompt.layouts:
            self.tokens -= sum(itertools.takewhile(bool, map(operator.eq, before.ids, prompt.ids)))
        self.writers += not question.choices
        self.questions.append(question)


def weighed(chat: Chat, question: Question, logits: torch.Tensor, state: torch.Tensor) -> Reply:
    """The likeliest answer, given the logits of `question.choices` and the state behind them."""
    logprobs = dict(zip(question.choices, _log_softmax(logits).tolist(), strict=True))

    def weight(answer: str) -> float:
        return float(torch.tensor([logprobs[i] for i in chat.answer_ids(answer)]).logsumexp(0))

    best = max(question.job.request.answers, key=weight)
    likeliest = sorted(logprobs, key=logprobs.__getitem__, reverse=True)
    token = Token(
        chat.piece(max(chat.answer_ids(best), key=logprobs.__getitem__)),
        tuple((chat.piece(i), logprobs[i]) for i in likeliest),
    )
    hidden_state = packed_state(state) if question.job.request.hidden_state else ""
    return Reply(text=best, tokens=(token,), hidden_state=hidden_state, usage=_usage(question, 1))


def packed_state(state: torch.Tensor) -> str:
    """In the form of `Reply.hidden_state`."""
    numbers = state.to("cpu", torch.float32).numpy().astype("<f2")
    return base64.b64encode(numbers.tobytes()).decode()


class Writer:
    """Picks one reply's tokens. Its seed comes from the request, never from the batch."""

    def __init__(self, chat: Chat, question: Question) -> None:
        self.question = question
        self._chat = chat
        self._request = request = question.job.request
        self._ids: list[int] = []
        self._tokens: list[Token] = []
        self._stopped = False
        seed = hashlib.sha256(repr((question.prompt.ids, request.repeat)).encode()).digest()
        self._random = torch.Generator().manual_seed(int.from_bytes(seed[:7], "big"))

    @property
    def done(self) -> bool:
        return self._stopped or len(self._ids) >= self.question.room

    def step(self, logits: torch.Tensor) -> int:
        """Takes the logits of the whole vocabulary, and returns the next token."""
        logprobs = _log_softmax(logits)
        token = self._pick(logprobs)
        self._stopped = token in self._chat.stop_ids
        if not self._stopped:
            self._ids.append(token)
            if self._request.probabilities != "no":
                self._tokens.append(self._with_alternatives(token, logprobs))
        return token

    def reply(self) -> Reply:
        return Reply(
            text=self._chat.text(self._ids).strip(),
            finish_reason="stop" if self._stopped else "length",
            tokens=tuple(self._tokens),
            usage=_usage(self.question, len(self._ids) + self._stopped),
        )

    def _pick(self, logprobs: torch.Tensor) -> int:
        sampling = self._request.sampling
        if not sampling.temperature:
            return int(logprobs.argmax())
        chances = ((logprobs - logprobs.max()).double() / sampling.temperature).softmax(0)
        if sampling.top_p is not None and sampling.top_p < 1:
            ordered, order = chances.sort(descending=True)
            chances[order[1:][ordered.cumsum(0)[:-1] >= sampling.top_p]] = 0
        return int(torch.multinomial(chances, 1, generator=self._random))

    def _with_alternatives(self, token: int, logprobs: torch.Tensor) -> Token:
        ids = list(dict.fromkeys([*logprobs.topk(_ALTERNATIVES).indices.tolist(), token]))
        pieces = map(self._chat.piece, ids)
        alternatives = tuple(zip(pieces, logprobs[ids].tolist(), strict=True))
        return Token(self._chat.piece(token), alternatives)


def _log_softmax(logits: torch.Tensor) -> torch.Tensor:
    logprobs = logits.to("cpu", torch.float32).log_softmax(0)
    if logprobs.isnan().any():
        raise ArithmeticError("its output is not a number. Check its weights, or use fp32")
    return logprobs


def _usage(question: Question, written: int) -> Usage:
    return Usage(calls=1, input_tokens=len(question.prompt.ids), output_tokens=written)
