"""Finding a Hugging Face model's files, and reading them as data, with the optional libraries."""

import hashlib
import importlib
import json
import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from auditor.errors import AuditorError, InputError
from auditor.util.progress import Progress

DATA_ONLY = {"local_files_only": True, "trust_remote_code": False}
_CONVERT = "Only safetensors are read, as other weights can run code. Convert the model first."
_CHOOSES_CODE = ("auto_map", "custom_pipelines", "transformers_weights")
_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_TOKENIZER = ("*.json", "*.txt", "*.model")


def _library(name: str) -> Any:
    """One of the libraries of the `models` extra."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            "Hugging Face models need an optional part of Auditor. In its checkout, run: "
            'pip install ".[models]"'
        ) from None


def libraries() -> tuple[Any, Any]:
    """torch, and transformers with its chatter turned off."""
    torch, transformers = _library("torch"), _library("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return torch, transformers


@contextmanager
def loading(name: str, kind: str) -> Iterator[None]:
    """The libraries raise all kinds of error for a file that is not right."""
    try:
        yield
    except AuditorError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} can't be loaded as {kind} ({_first_line(error)}). "
            "Check its files, or choose another model."
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def folder_of(model: str, progress: Progress, weights: bool = True) -> Path:
    """A folder as it is or, for a name, the hub's cache of it. No code or pickle is fetched."""
    path = Path(model).expanduser()
    named = bool(_NAME.fullmatch(model))
    if model and path.is_dir():
        return path.resolve()
    if not named or path.exists():
        raise InputError(f"“{model}” is neither a folder nor a name like owner/model. Check it.")
    hub, result = _library("huggingface_hub"), Future[str]()
    wanted = [*_TOKENIZER, *["*.safetensors"] * weights]

    def download() -> None:
        try:
            with hub.utils.disable_progress_bars():
                folder = hub.snapshot_download(model, allow_patterns=wanted, ignore_patterns="*/*")
            result.set_result(folder)
        except Exception as error:
            result.set_exception(error)

    # The hub's client can't be interrupted. If the user cancels, it goes on filling its cache.
    threading.Thread(target=download, daemon=True).start()
    while not wait([result], 0.1).done:
        progress(f"Getting {model} from Hugging Face", 0, 0)
    try:
        return Path(result.result())
    except Exception as error:
        raise InputError(
            f"“{model}” is no folder here, and couldn't be downloaded from Hugging Face "
            f"({_first_line(error)}). Check the name and the connection."
        ) from None


def config_of(folder: Path, name: str) -> Any:
    """The model's settings, less those that would choose code or other files to load."""
    if not (folder / "config.json").is_file():
        raise InputError(f"{name} has no config.json. Choose a Hugging Face model's folder.")
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ()
    if not all(shard.endswith(".safetensors") for shard in shards) or not (
        shards or (folder / "model.safetensors").exists()
    ):
        raise InputError(f"{name} has no model.safetensors. {_CONVERT}")
    settings = json.loads((folder / "config.json").read_bytes(), object_hook=_harmless)
    transformers = _library("transformers")
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"{name} needs code of its own, which Auditor never runs. Choose a model of "
            "a kind that the transformers library knows."
        )
    if settings.get("quantization_config") or (folder / "adapter_config.json").exists():
        raise InputError(f"{name} is quantised or an adapter. Choose the full model.")
    return transformers.AutoConfig.for_model(**settings)


def _harmless(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in settings.items()
        if not (key.startswith("_") or "_implementation" in key or key in _CHOOSES_CODE)
    }


def digest(folders: list[Path], progress: Progress) -> str:
    """What tells these weights and this vocabulary from others under the same name."""
    whole = hashlib.sha256()
    for folder in folders:
        for path in sorted(p for kind in (*_TOKENIZER, "*.safetensors") for p in folder.glob(kind)):
            with path.open("rb") as file:
                while block := file.read(2**24):
                    progress("Checking the model's files", 0, 0)
                    whole.update(block)
    return whole.hexdigest()[:16]
