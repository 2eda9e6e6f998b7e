"""Runs the two small text models on the CPU. Each is loaded when it is first needed."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightjudge.engines.base import ENTAILMENT_MODEL, TEXT_MODEL

_LOCK = threading.Lock()
"""A tokenizer cannot be shared between threads, and a model must load only once."""


def similarity(rows: Sequence[str], columns: Sequence[str]) -> NDArray[np.float64]:
    """The cosine similarity of each text in `rows` with each in `columns`."""
    vectors = []
    for texts in (rows, columns):
        output, mask = _run(TEXT_MODEL, "AutoModel", list(texts))
        summed = (output.last_hidden_state * mask[..., None]).sum(dim=1).double().numpy()
        vectors.append(summed / np.linalg.norm(summed, axis=1, keepdims=True))
    return np.asarray(vectors[0] @ vectors[1].T)


def infer(pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
    """For each premise and hypothesis, the probabilities of entailment and of contradiction."""
    output, _ = _run(ENTAILMENT_MODEL, "AutoModelForSequenceClassification", list(pairs))
    return [(entailed, against) for against, entailed, _ in output.logits.softmax(dim=1).tolist()]


def _run(name: str, loader: str, texts: list[Any]) -> tuple[Any, Any]:
    with _LOCK:
        tokenizer, network = _load(name, loader)
        batch = tokenizer(texts, padding=True, truncation=True, max_length=160, return_tensors="pt")
        return network(**batch), batch["attention_mask"]


@functools.cache
def _load(name: str, loader: str) -> tuple[Any, Any]:
    import transformers

    from sightjudge.engines.embedded.files import hub_folder
    from sightjudge.engines.embedded.loading import quietly

    folder = hub_folder(name)
    with quietly():
        network = getattr(transformers, loader).from_pretrained(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer, network.eval().requires_grad_(False)
