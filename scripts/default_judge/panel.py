"""The second fit: with the attention fixed, each expert is a logistic regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from attention import gather, known_loss
from experts import CHOICES, CHOOSING_HEADS, EXPERTS, HEADS_OF, OF_THE_WHOLE
from questions import Questions
from torch.nn import functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

_PENALTIES = (3000, 1000, 300, 100, 30, 10, 3)
_CHOICE_PENALTY = 30
KNOTS, SLOPES = (-6.0, -3.0, -1.0), (0.017, 0.143, 0.47)
"""A choice's say is the exponential of its logit, as a sum of ramps that an MLP can compute."""
LEAST_SAY = 0.002
"""That of the first expert on the whole response, which answers where no other is chosen."""


@dataclass(frozen=True)
class Table:
    """Many sheets' questions. `gathered` has a row for each head, and the rest is as there."""

    gathered: torch.Tensor
    last: torch.Tensor
    choice: torch.Tensor
    yes: torch.Tensor
    raters: torch.Tensor

    @classmethod
    def of(cls, sheets: Sequence[Questions], keys: torch.Tensor) -> "Table":
        gathered = [gather(s, s.tokens.float() @ keys, s.tokens.float()).half() for s in sheets]
        names = ("last", "choice", "yes", "raters")
        return cls(
            torch.cat(gathered), *(torch.cat([getattr(s, n) for s in sheets]) for n in names)
        )

    def inputs(self, expert: str | None, rows: torch.Tensor | slice = slice(None)) -> torch.Tensor:
        """What an expert reads, or else the choice. The last two are a constant and the raters."""
        if expert is None:
            heads = [sum(self.gathered[rows, head].float() for head in CHOOSING_HEADS)]
        else:
            heads = [self.gathered[rows, head].float() for head in HEADS_OF[expert]]
        last = self.last[rows] if expert in (None, *OF_THE_WHOLE) else self.last[rows, -1:]
        return torch.column_stack([*heads, last, self.raters[rows] * (expert in OF_THE_WHOLE)])


@dataclass(frozen=True)
class Panel:
    """Weights on `Table.inputs`. Those on the raters serve only the fit."""

    experts: dict[str, torch.Tensor]
    choice: torch.Tensor
    penalties: dict[str, float]

    def logits(self, table: Table) -> tuple[torch.Tensor, torch.Tensor]:
        """For each question: what each expert says, and how well each choice fits."""
        said = [table.inputs(name)[:, :-1] @ self.experts[name][:-1] for name in EXPERTS]
        return torch.column_stack(said), table.inputs(None) @ self.choice

    def answers(self, table: Table) -> torch.Tensor:
        """The log-odds of yes."""
        said, fit = self.logits(table)
        says = sum(slope * (fit - knot).relu() for knot, slope in zip(KNOTS, SLOPES, strict=True))
        says[:, EXPERTS.index(OF_THE_WHOLE[0])] += LEAST_SAY
        return (says * said[:, CHOICES]).sum(1) / says.sum(1)


def fit_panel(table: Table, learn: torch.Tensor) -> Panel:
    """Fits to the rows of `learn`. The others choose how far each expert is shrunk."""
    experts, penalties = {}, {}
    for number, name in enumerate(EXPERTS):
        known = table.yes[:, number] >= 0
        (inputs, yes), (other_inputs, other_yes) = (
            (table.inputs(name, rows), table.yes[rows, number : number + 1])
            for rows in (known & learn, known & ~learn)
        )
        weights, best = torch.zeros(inputs.shape[1], 1), torch.inf
        for penalty in _PENALTIES:
            weights = _minimise(known_loss, inputs, yes, weights, penalty)
            loss = known_loss(other_inputs @ weights, other_yes)
            if loss > 0.995 * best:
                break
            experts[name], penalties[name], best = weights, penalty, loss
    inputs = table.inputs(None, learn)
    start = torch.zeros(inputs.shape[1], len(CHOICES))
    choice = _minimise(_choice_loss, inputs, table.choice[learn], start, _CHOICE_PENALTY, 80)
    return Panel(experts, choice, penalties)


def refit(panel: Panel, table: Table) -> Panel:
    """To all rows, with the same penalties."""
    experts = {}
    for number, name in enumerate(EXPERTS):
        known = table.yes[:, number] >= 0
        inputs, yes = table.inputs(name, known), table.yes[known, number : number + 1]
        experts[name] = _minimise(
            known_loss, inputs, yes, panel.experts[name], panel.penalties[name]
        )
    inputs = table.inputs(None)
    choice = _minimise(_choice_loss, inputs, table.choice, panel.choice, _CHOICE_PENALTY)
    return Panel(experts, choice, panel.penalties)


def _choice_loss(logits: torch.Tensor, choice: torch.Tensor) -> torch.Tensor:
    """The second term keeps the logits where the ramps follow the exponential."""
    level = logits.logsumexp(1).square().sum()
    return functional.cross_entropy(logits, choice, reduction="sum") + 0.05 * level


def _minimise(
    loss: Loss,
    inputs: torch.Tensor,
    labels: torch.Tensor,
    start: torch.Tensor,
    penalty: float,
    steps: int = 30,
) -> torch.Tensor:
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=steps, line_search_fn="strong_wolfe")

    def total() -> torch.Tensor:
        optimizer.zero_grad()
        value = loss(inputs @ weights, labels) + penalty / 2 * weights[:-2].square().sum()
        (value := value / len(inputs)).backward()
        return value

    optimizer.step(total)
    return weights.detach()
