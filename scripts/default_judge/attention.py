"""The first fit: which tokens each attention head gathers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import torch
from experts import CHOICES, CHOOSING_HEADS, END_HEAD, EXPERTS, HEADS, HEADS_OF, MEAN_HEAD
from questions import Questions
from torch.nn import functional

_EPOCHS, _SHEETS_A_STEP = 6, 4
_LEARNING_RATE, _DECAY, _DROPOUT = 3e-3, 4.0, 0.3
_BIAS_PACE = 5
_TOKEN_DAMPING, _LAST_DAMPING = 1.0, 0.5


def unit_length(states: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(states.float(), states.shape[-1:], eps=1e-5)


def constant(rows: torch.Tensor) -> torch.Tensor:
    """The linear function that is nearest to 1 on all `rows`. The layer has no other bias."""
    moments = (rows.T @ rows).double() / len(rows)
    damped = moments + 1e-2 * moments.diag().median() * torch.eye(len(moments))
    return torch.linalg.solve(damped, rows.mean(0).double()).float()


def _whitener(rows: torch.Tensor, damping: float) -> torch.Tensor:
    """A matrix that evens out the directions of `rows`, but for the faint ones."""
    sizes = rows.std(0).clamp(min=rows.std(0).median())
    rows = rows / sizes
    strengths, directions = torch.linalg.eigh((rows.T @ rows).double() / len(rows))
    matrix = (directions * (strengths + damping * rows.var(0).mean()).rsqrt()).float()
    return matrix / sizes[:, None] / (rows @ matrix).square().mean().sqrt()


@dataclass(frozen=True)
class Whitening:
    """Linear maps from the model's states to ones on which a fit is quick and even-handed."""

    tokens: torch.Tensor
    """Applies to states of unit length."""
    last: torch.Tensor
    """It centres them too. Its last column is `constant`."""

    @classmethod
    def fit(cls, sheets: Sequence[Questions]) -> "Whitening":
        texts = [each.tokens[~each.reads.all(0)][::16] for each in sheets]
        last = torch.cat([each.last for each in sheets])
        one = constant(last)
        centring = torch.eye(len(one)) - torch.outer(one, last.mean(0))
        whitened = centring @ _whitener(last @ centring, _LAST_DAMPING)
        tokens = _whitener(unit_length(torch.cat(texts)), _TOKEN_DAMPING)
        return cls(tokens, torch.column_stack([whitened, one]))

    def __call__(self, sheet: Questions) -> Questions:
        tokens = (unit_length(sheet.tokens) @ self.tokens).half()
        return replace(sheet, tokens=tokens, last=sheet.last @ self.last)


def gather(sheet: Questions, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """By question and head, the mean of the tokens' `values` under a softmax of their `keys`."""
    blocked = torch.where(sheet.reads, 0.0, -torch.inf)
    return (keys.T + blocked[:, None]).softmax(-1) @ values


def known_loss(logits: torch.Tensor, yes: torch.Tensor) -> torch.Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, yes.clamp(min=0), reduction="none")
    return losses[yes >= 0].sum()


def _astray(sheet: Questions, keys: torch.Tensor) -> torch.Tensor:
    """How far the two heads that are told where to look are from doing so."""
    claims = sheet.quoted.any(1)
    quoted, blocked = sheet.quoted[claims], torch.where(sheet.reads[claims], 0.0, -1e4)
    ends = (quoted * torch.arange(quoted.shape[1])).argmax(1)
    wanted = ((MEAN_HEAD, quoted / quoted.sum(1, keepdim=True)), (END_HEAD, ends))
    return sum(
        functional.cross_entropy(keys[:, head] + blocked, where, reduction="sum")
        for head, where in wanted
    )


def fit_keys(sheets: Sequence[Questions]) -> torch.Tensor:
    """A column for each head. Values are learnt along with them, and then thrown away."""
    torch.manual_seed(0)
    count, width = len(EXPERTS), sheets[0].tokens.shape[1]
    serves = torch.zeros(HEADS, count + len(CHOICES))
    for number, heads in enumerate(HEADS_OF.values()):
        serves[heads, number] = 1 / len(heads)
    serves[[MEAN_HEAD, END_HEAD]] = 0
    serves[CHOOSING_HEADS, count:] = 1 / len(CHOOSING_HEADS)
    weights = torch.zeros(width, HEADS + count + len(CHOICES))
    weights[:, :HEADS].normal_(std=0.005)
    biases = torch.zeros(count + len(CHOICES))
    parameters = [weights.requires_grad_(), biases.requires_grad_()]
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.99), weight_decay=_DECAY)
    rng = Random(0)
    order = [sheet for _ in range(_EPOCHS) for sheet in rng.sample(sheets, len(sheets))]
    for done, sheet in enumerate(order, start=1):
        kept = functional.dropout(torch.ones(width, 1), _DROPOUT)
        outputs = sheet.tokens.float() @ (kept * weights)
        gathered = gather(sheet, outputs[:, :HEADS], outputs[:, HEADS:])
        logits = (gathered * serves).sum(1) + _BIAS_PACE * biases
        choice = functional.cross_entropy(logits[:, count:], sheet.choice, reduction="sum")
        (known_loss(logits[:, :count], sheet.yes) + choice + _astray(sheet, outputs)).backward()
        if done % _SHEETS_A_STEP == 0:
            share = done / len(order)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(share / 0.02, 1 - share)
            optimizer.step()
            optimizer.zero_grad()
    return weights[:, :HEADS].detach()
