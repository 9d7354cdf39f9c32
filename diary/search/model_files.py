"""Where a model's files are, what identifies them, and fetching them when they are not there.

A model's own 8-bit ONNX file is taken if there is one. Otherwise one is built from the safetensors, which are then
deleted. The default model has been run only the second way, which took 137 MB of memory, and the small English one the
first way.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from diary.config import DEFAULT_MODEL, SMALL_MODEL, Config, ConfigFile
from diary.errors import ModelError
from diary.words import one_line

# Fixed commits, so that a change on the hub cannot change what new installations run.
_REVISIONS = {
    DEFAULT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    SMALL_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9",
}
# An 8-bit file is a quarter of the size and twice as fast.
_EIGHT_BIT = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx")
_BUILT, _FULL_SIZE, _WEIGHTS = _EIGHT_BIT[0], "onnx/model.onnx", "model.safetensors"
_IN_FOLDER = ("model_quantized.onnx", "model.onnx", *_EIGHT_BIT, _FULL_SIZE)
_TOKENIZERS = ("sentencepiece.bpe.model", "tokenizer.json", "vocab.txt")
# Other SentencePiece vocabularies go by the same name, and number their tokens in other ways.
_XLM_ROBERTA_BYTES = 5_069_051
# The small model's weights, whose folder may have no checksums: their size, and the start of their SHA-256.
_KNOWN_FILES = {22_972_370: "afdb6f1a0e45b715"}
_POOLING, _CHECKSUMS = "1_Pooling/config.json", "checksums.json"
DOWNLOADED = ("download.lock", *_TOKENIZERS, *_EIGHT_BIT, _FULL_SIZE, f"{_BUILT}_data", _POOLING, _CHECKSUMS)
"""All that a download may leave in the model's folder."""

Progress = Callable[[int, int], None]
"""Is told the bytes of the weights that have arrived, and their total."""


@dataclass(frozen=True)
class ModelSpec:
    """All that decides a model's vectors. A new one differs when the config or the files have changed."""

    folder: Path
    onnx: Path
    tokenizer: Path
    modified: tuple[int, ...]
    pooling: str
    query_prefix: str
    passage_prefix: str


def folder(config_file: ConfigFile) -> Path:
    config = config_file.current()
    path = config_file.resolve(config.model_path or f"models/{config.model_name.partition('/')[2]}")
    return path.parent if path.suffix == ".onnx" else path


def locate(config_file: ConfigFile) -> ModelSpec | None:
    """Find the model that the config names, if its files are there."""
    return in_folder(folder(config_file), config_file.current())


def others(config_file: ConfigFile) -> Iterator[ModelSpec]:
    """Yield the other models in `models/`, with default settings."""
    for place in sorted(config_file.resolve("models").glob("*")):
        if place != folder(config_file) and (spec := in_folder(place, Config.model_validate({}))):
            yield spec


def remove_originals(config_file: ConfigFile) -> None:
    """Delete the model that the original Recall downloaded, unless the config names it."""
    place = config_file.resolve("models/all-MiniLM-L6-v2")
    files = [place / "model.onnx", place / "vocab.txt"]
    if all(map(Path.is_file, files)) and not place.is_symlink() and place.resolve() != folder(config_file).resolve():
        with suppress(OSError):
            for file in files:
                file.unlink()
            place.rmdir()


@lru_cache(maxsize=16)
def identity(spec: ModelSpec) -> str:
    """Hash a model's files into its id, so that it keeps its vectors when it moves, and no other model gets them."""
    recorded = spec.folder / _CHECKSUMS
    checksums = json.loads(recorded.read_bytes()) if recorded.exists() else {}
    whole = hashlib.sha256(f"{spec.pooling}\0{spec.passage_prefix}\0".encode())
    for path in _parts(spec.onnx, spec.tokenizer):
        digest = _sha256(path)
        # With garbled weights a model still loads, and ranks at random.
        if not digest.startswith(checksums.get(path.name) or _KNOWN_FILES.get(path.stat().st_size, "")):
            raise ValueError(f"{path.name} is damaged")
        whole.update(bytes.fromhex(digest))
    return whole.hexdigest()[:12]


def download(config_file: ConfigFile, progress: Progress, wait: float = -1) -> None:
    """Download the configured model, while other processes wait. Its file takes its name last, once all is whole."""
    config, place = config_file.current(), folder(config_file)
    try:
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(place / "download.lock", mode=0o600, timeout=wait):
            if locate(config_file) is None:
                staging = place / ".download"
                _install(_gather(config, place, staging, progress), staging, place)
                shutil.rmtree(staging)
    except Timeout:
        raise ModelError(f"{config.model_name} is being downloaded by another process") from None
    except Exception as error:  # the hub client lets several unrelated kinds through
        cause = one_line(str(error.__cause__ or error), 160)
        raise ModelError(f"{config.model_name} could not be downloaded ({cause})") from None


def in_folder(place: Path, config: Config) -> ModelSpec | None:
    given = Path(config.model_path or "")
    named = config.model_file or (given.name if given.suffix == ".onnx" else None)
    onnx, tokenizer = _first(place, (named,) if named else _IN_FOLDER), _first(place, _TOKENIZERS)
    if not onnx or not tokenizer:
        return None
    modified = tuple(path.stat().st_mtime_ns for path in _parts(onnx, tokenizer))
    pooling = config.model_pooling or _own_pooling(place / _POOLING)
    return ModelSpec(place, onnx, tokenizer, modified, pooling, config.model_query_prefix, config.model_passage_prefix)


def _own_pooling(path: Path) -> str:
    return "cls" if path.is_file() and json.loads(path.read_bytes()).get("pooling_mode_cls_token") else "mean"


def _parts(onnx: Path, tokenizer: Path) -> list[Path]:
    return [onnx, tokenizer, *filter(Path.exists, [_data(onnx)])]


def _data(onnx: Path) -> Path:
    """Return the file that holds a graph's weights, if they are not inside it."""
    return onnx.with_name(f"{onnx.name}_data")


def _gather(config: Config, place: Path, staging: Path, progress: Progress) -> list[Path]:
    """Put the model's files in `staging`, and list them with the graph last."""
    if (place / _WEIGHTS).is_file():
        return _build(place, staging)
    fetch = partial(_fetch, config.model_name, staging, progress)
    tokenizer = fetch(_TOKENIZERS)
    if not tokenizer:
        raise FileNotFoundError("the hub has no such model, or none with a tokenizer")
    files = [tokenizer, *filter(None, [fetch([_POOLING])])]
    if onnx := fetch([config.model_file] if config.model_file else _EIGHT_BIT):
        return [*files, onnx]
    if config.model_file:
        raise FileNotFoundError(f"it has no {config.model_file}")

    from diary.search import quantize

    described = fetch(["config.json"])
    if described and quantize.can_build(json.loads(described.read_bytes())) and fetch([_WEIGHTS]):
        return [*files, *_build(staging, staging)]
    if onnx := fetch([_FULL_SIZE]):
        return [*files, onnx]
    raise FileNotFoundError("it has neither an ONNX file nor the safetensors of a plain BERT or XLM-R model")


def _build(source: Path, staging: Path) -> list[Path]:
    from diary.search import quantize

    onnx = staging / _BUILT
    onnx.parent.mkdir(parents=True, exist_ok=True)
    quantize.build(json.loads((source / "config.json").read_bytes()), source / _WEIGHTS, onnx, _data(onnx))
    return [_data(onnx), onnx]


def _install(files: Sequence[Path], staging: Path, place: Path) -> None:
    checksums = staging / _CHECKSUMS
    checksums.write_text(json.dumps({file.name: _sha256(file) for file in files}, indent=2))
    for file in (checksums, *files):
        target = place / file.relative_to(staging)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.chmod(0o600)
        file.replace(target)


def _fetch(name: str, staging: Path, progress: Progress, choices: Sequence[str]) -> Path | None:
    """Download the first of these files that the hub has."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    # A plain download holds little in memory, and keeps no cache outside the folder.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for file in choices:
        meter: Any = partial(_Meter, progress) if file.endswith((".onnx", ".safetensors")) else None
        revision = _REVISIONS.get(name)
        try:
            hf_hub_download(name, file, revision=revision, local_dir=staging, token=False, tqdm_class=meter)
        except EntryNotFoundError as error:
            # A mirror's plain 404 comes wrapped like a failure to connect.
            refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
            if not (isinstance(refusal, HfHubHTTPError) and refusal.response.status_code == 404):
                raise
        if fetched := _first(staging, [file]):
            return fetched
    return None


class _Meter:
    """As much of a tqdm bar as the hub client uses."""

    def __init__(self, progress: Progress, total: int | None, initial: int = 0, **_: object) -> None:
        self._progress, self._done, self._total = progress, initial, total

    def __enter__(self) -> "_Meter":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, size: int) -> None:
        self._done += size
        if self._total:
            self._progress(self._done, self._total)


def _first(place: Path, names: Sequence[str]) -> Path | None:
    for path in (place / name for name in names):
        if path.is_file() and (path.suffix != ".model" or path.stat().st_size == _XLM_ROBERTA_BYTES):
            return path
    return None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
