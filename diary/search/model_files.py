"""Where the model's files are, and fetching them when they are not there."""

import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from diary.config import ConfigFile
from diary.config.keys import DEFAULT_MODEL
from diary.errors import ModelError
from diary.words import one_line

# A fixed commit, so that a change on the hub cannot change what new installations run.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# The 8-bit file is a quarter of the size and twice as fast. The original Recall kept a `model.onnx`.
_ON_HUB = ("onnx/model_quantized.onnx", "onnx/model.onnx")
_IN_FOLDER = ("model_quantized.onnx", "model.onnx", *_ON_HUB)


@dataclass(frozen=True)
class ModelSpec:
    """All that decides a model's vectors. A new one differs when the config or the files have changed."""

    onnx: Path
    tokenizer: Path
    modified: tuple[int, int]
    pooling: str
    query_prefix: str
    passage_prefix: str


def folder(config_file: ConfigFile) -> Path:
    config = config_file.current()
    path = config_file.resolve(config.model_path or f"models/{config.model_name.partition('/')[2]}")
    return path.parent if path.suffix == ".onnx" else path


def locate(config_file: ConfigFile) -> ModelSpec | None:
    config, place = config_file.current(), folder(config_file)
    given = Path(config.model_path or "")
    named = config.model_file or (given.name if given.suffix == ".onnx" else None)
    onnx = _first(place, (named,) if named else _IN_FOLDER)
    tokenizer = _first(place, ("tokenizer.json", "vocab.txt"))
    if not onnx or not tokenizer:
        return None
    modified = onnx.stat().st_mtime_ns, tokenizer.stat().st_mtime_ns
    prefixes = config.model_query_prefix, config.model_passage_prefix
    return ModelSpec(onnx, tokenizer, modified, config.model_pooling, *prefixes)


def download(config_file: ConfigFile) -> None:
    """One process fetches while the others wait. A file takes its name only once it is whole."""
    config, place = config_file.current(), folder(config_file)
    try:
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(place / "download.lock", mode=0o600):
            if locate(config_file) is None:
                _fetch(config.model_name, ("tokenizer.json",), place)
                _fetch(config.model_name, (config.model_file,) if config.model_file else _ON_HUB, place)
                shutil.rmtree(place / ".download")
    except Exception as error:  # the hub client lets several unrelated kinds through
        cause = one_line(str(error.__cause__ or error), 160)
        raise ModelError(f"{config.model_name} could not be downloaded ({cause})") from None


def _fetch(name: str, choices: tuple[str, ...], place: Path) -> None:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
    for file in choices:
        try:
            fetched = Path(hf_hub_download(name, file, revision=revision, local_dir=place / ".download", token=False))
        except RemoteEntryNotFoundError:
            continue
        fetched.chmod(0o600)
        (place / file).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        fetched.replace(place / file)
        return
    raise FileNotFoundError(f"it has no {' or '.join(choices)}")


def _first(place: Path, names: tuple[str, ...]) -> Path | None:
    return next((place / name for name in names if (place / name).is_file()), None)
