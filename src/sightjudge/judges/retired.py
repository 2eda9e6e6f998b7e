"""Names of models that the literature uses and that no longer answer, with what to use instead."""

from pathlib import Path

from sightjudge.records import InputError

_GEMINI = "gemini:gemini-3.8-flash"
_OPENAI = "openai:gpt-6-luna"
_QWEN = "qwen:qwen3.7-plus"

_RETIRED = {
    "gemini": _GEMINI,
    "gemini-pro-vision": _GEMINI,
    "gpt-4v": _OPENAI,
    "gpt-4-vision-preview": _OPENAI,
    "gpt-4o-2024-05-13": _OPENAI,
    "qwen-vl-plus": _QWEN,
    "qwen-vl-max": _QWEN,
}
_OPEN_WEIGHTS = {
    "llava-1.6-34b": "vllm:llava-hf/llava-v1.6-34b-hf or ollama:llava:34b",
    "llava-1.6-13b": "vllm:llava-hf/llava-v1.6-vicuna-13b-hf or ollama:llava:13b",
    "llava-1.6-7b": "vllm:llava-hf/llava-v1.6-mistral-7b-hf or ollama:llava:7b",
    "qwen-vl-chat": "vllm:Qwen/Qwen-VL-Chat, on vLLM 0.23 or older",
}


def refuse_retired(name: str, base_url: str | None = None) -> None:
    """Raises an `InputError` for such a name, unless it is a folder's or another server has it."""
    if base_url and ":" in name:
        return
    model = name.lower()
    for provider in ("openai:", "gemini:", "qwen:"):
        model = model.removeprefix(provider)
    if name.lower() == "gpt-4o":  # The benchmark's name for one snapshot. OpenAI's alias lives on.
        model = "gpt-4o-2024-05-13"
    if model in _RETIRED and not Path(name).is_dir():
        raise InputError(
            f"The model {name} has been retired by its provider. Use {_RETIRED[model]}. "
            "That is another judge, so it will not reproduce published figures."
        )
    if model in _OPEN_WEIGHTS and not Path(name).is_dir():
        raise InputError(f"To judge with {name}, serve its weights and use {_OPEN_WEIGHTS[model]}.")
