"""The kept states of a sheet, as tensors to fit to."""

from dataclasses import dataclass
from pathlib import Path

import torch
from experts import CHOICES, EXPERTS, OF_THE_WHOLE, choice_for, expert_for

UNKNOWN = -1.0
_CLAIM_TOKENS = slice(77, -11)
"""Of the prompt for a claim, without the image and the fixed words."""
_RATERS = {"expert": -1.0, "composite": 1.0}


@dataclass(frozen=True)
class Questions:
    """Those about one image. Every tensor but `tokens` has a row for each question."""

    tokens: torch.Tensor
    reads: torch.Tensor
    """Which tokens are in its prompt."""
    quoted: torch.Tensor
    """Which of them are the claim's own words. None are, in a question on a criterion."""
    last: torch.Tensor
    """The state of its last token."""
    choice: torch.Tensor
    """The right one of `CHOICES`."""
    yes: torch.Tensor
    """What each expert should say, from 0 to 1, or `UNKNOWN`."""
    raters: torch.Tensor
    """Tells the two sets of rated captions apart, since one's raters are stricter."""


def load_questions(path: Path) -> Questions:
    """For each response in turn: its criteria, and then its claims."""
    kept = torch.load(path, weights_only=True)
    rows = []
    for each in kept["responses"]:
        source, scores = each["source"], each["scores"]
        shares = {name: (score - 1) / 4 for name, score in scores.items()}
        traits = {name: share for name, share in shares.items() if name in EXPERTS}
        for criterion, wording, tokens in each["asked"]:
            expert = expert_for(criterion, source)
            own = {expert: shares[criterion]} if expert in OF_THE_WHOLE and shares else {}
            rows.append((tokens, choice_for(expert, wording), traits | own, source))
        expert = expert_for(None, source)
        choice = choice_for(expert, "")
        rows += [(tokens, choice, {expert: true}, source) for true, tokens in each["claims"]]
    prompts, choices, labels, sources = zip(*rows, strict=True)
    reads = torch.zeros(len(rows), len(kept["states"]), dtype=torch.bool)
    quoted = torch.zeros_like(reads)
    for row, prompt in enumerate(prompts):
        reads[row, prompt] = True
        quoted[row, prompt[_CLAIM_TOKENS]] = EXPERTS[CHOICES[choices[row]]].startswith("claim")
    return Questions(
        tokens=kept["states"],
        reads=reads,
        quoted=quoted,
        last=kept["states"][[prompt[-1] for prompt in prompts]].float(),
        choice=torch.tensor(choices),
        yes=torch.tensor([[each.get(name, UNKNOWN) for name in EXPERTS] for each in labels]),
        raters=torch.tensor([_RATERS.get(source, 0.0) for source in sources]),
    )
