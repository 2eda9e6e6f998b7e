"""Finds a model's files: in a folder, in the hub's cache, or by downloading them once."""

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sightjudge.engines.embedded.released import released_name
from sightjudge.records import InputError, RunStopped

ADAPTER_CONFIG = "adapter_config.json"
_SETTINGS_SUFFIXES = (".json", ".jinja", ".model", ".txt", ".tiktoken")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_JUDGE_NAMES = (
    "A judge is a folder, a name on the Hugging Face hub such as owner/model, "
    "or a hosted model such as openai:MODEL."
)


def needed_files(names: Iterable[str]) -> list[str]:
    """Those of a model's files that loading reads: no exports, and one format of weights."""
    top = sorted(name for name in names if "/" not in name)
    weights = [n for n in top if n.endswith(".safetensors") and not n.startswith("consolidated")]
    pickles = [n for n in top if n.endswith(".bin") and n.startswith(("pytorch_", "adapter_"))]
    return [name for name in top if name.endswith(_SETTINGS_SUFFIXES)] + (weights or pickles)


def read_settings(path: Path) -> dict[str, Any]:
    """One of a model's JSON files."""
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}. Restore the file.") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path} is not a JSON object. Restore the file.")
    return settings


def base_of(folder: Path) -> str | None:
    """The model that an adapter's folder adapts, or None for a whole model."""
    path = folder / ADAPTER_CONFIG
    if not path.is_file():
        return None
    base = read_settings(path).get("base_model_name_or_path")
    if not isinstance(base, str) or not base:
        raise InputError(f"{path} names no model. Set its base_model_name_or_path.")
    return base


def locate(name: str) -> list[Path]:
    """The folder of a whole model, then those of the adapters on it, in the order they apply."""
    folders = [_folder(name)]
    while (base := base_of(folders[0])) is not None:
        try:
            folder = _folder(base)
        except InputError as error:
            raise InputError(f"The adapter {name} needs its base model. {error}") from error
        if folder in folders:
            raise InputError(f"{folders[0] / ADAPTER_CONFIG} names itself as its base model.")
        folders.insert(0, folder)
    return folders


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(name):
            raise InputError(f"There is no folder {name}. {_JUDGE_NAMES}")
        name = released_name(name) or name
        folder = _downloaded(name) or _download(name)
    if not any((folder / config).is_file() for config in ("config.json", ADAPTER_CONFIG)):
        raise InputError(
            f"{name} is not a model: it has neither config.json nor {ADAPTER_CONFIG}. "
            + _JUDGE_NAMES
        )
    return folder.resolve()


def _downloaded(name: str) -> Path | None:
    """The cached copy, found without the network. Weights come last, so they mark it whole."""
    from huggingface_hub import try_to_load_from_cache

    with _explaining(name):
        configs = [try_to_load_from_cache(name, file) for file in ("config.json", ADAPTER_CONFIG)]
    folder = next((Path(path).parent for path in configs if isinstance(path, str)), None)
    if folder and _reads_images(name, (p.name for p in folder.iterdir())) and _has_weights(folder):
        return folder
    return None


def _reads_images(name: str, files: Iterable[str]) -> bool:
    """Whether these files may be a vision-language model's, or an adapter's for one."""
    signs = ("processor_config.json", ADAPTER_CONFIG)
    return released_name(name) is not None or any(file.endswith(signs) for file in files)


def _has_weights(folder: Path) -> bool:
    for index in folder.glob("*.index.json"):
        shards = set(read_settings(index).get("weight_map", {}).values())
        if shards and all((folder / shard).is_file() for shard in shards):
            return True
    whole = ("model.safetensors", "pytorch_model.bin", "adapter_model.*")
    return any(any(folder.glob(pattern)) for pattern in whole)


def _download(name: str) -> Path:
    from huggingface_hub import HfApi

    hub = HfApi()
    with _explaining(name):
        files = needed_files(hub.list_repo_files(name))
    if not _reads_images(name, files):
        raise InputError(
            f"{name} is not an image-text-to-text model for transformers. {_JUDGE_NAMES}"
        )
    print(f"Downloading {name}. This happens once.", file=sys.stderr)
    with _explaining(name):
        # One at a time, since Ctrl-C would have to wait for a pool of threads.
        paths = [hub.hf_hub_download(name, file) for file in files]
    return Path(paths[-1]).parent


@contextlib.contextmanager
def _explaining(name: str) -> Iterator[None]:
    from huggingface_hub.errors import GatedRepoError

    try:
        yield
    except GatedRepoError as error:
        raise InputError(
            f"{name} is gated. Accept its terms on the hub, then set HF_TOKEN to your token."
        ) from error
    except Exception as error:  # The hub's HTTP library has exceptions of its own.
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            raise InputError(
                f"{name} is neither a folder nor a model that the hub offers. {_JUDGE_NAMES} "
                "For a private model, set HF_TOKEN."
            ) from error
        raise RunStopped(
            f"{name} is not on this machine and could not be downloaded: {summarise(error)}. "
            "Check the name, the network and the disk, or pass a folder that holds the model."
        ) from error


def summarise(error: Exception) -> str:
    """The first line of a library's message, to go inside a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
