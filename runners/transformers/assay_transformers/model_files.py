"""The files of a model, by the rule of harness/provenance/model_files.cc. A test holds them together."""

import hashlib
import json
from pathlib import Path

from .errors import InputError
from .messages import Json

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
TEXT_FILES = {
    "README.md",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "config.json",
    "generation_config.json",
    "merges.txt",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "video_preprocessor_config.json",
    "vocab.json",
    "vocab.txt",
}


def is_licence(name: str) -> bool:
    return name.lower().startswith(("license", "licence", "notice")) and not name.endswith("~")


def is_shard(name: str) -> bool:
    return name.startswith("model") and name.endswith(".safetensors") and "-of-" in name


def indexed_shards(folder: Path) -> set[str]:
    index = folder / INDEX
    if not index.exists():
        return set()
    try:
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
    except (ValueError, LookupError, TypeError, AttributeError):
        shards = set()
    if not shards:
        raise InputError(f'{index} must be JSON with a "weight_map" that gives each tensor\'s file')
    for shard in shards:
        if not isinstance(shard, str) or shard.startswith("/") or ".." in shard.split("/"):
            raise InputError(
                f"{index} names {json.dumps(shard)}, which is not a file inside the model's folder"
            )
        # transformers would unpickle any other.
        if not shard.endswith(".safetensors"):
            raise InputError(f"{index} names {shard}; only .safetensors files are read")
        if not (folder / shard).is_file():
            raise InputError(f"{folder / shard} is missing, though {INDEX} names it; copy the model again")
    return shards


def list_model_files(folder: Path) -> list[str]:
    shards = indexed_shards(folder)
    names = set(shards)
    for path in folder.iterdir():
        is_weights = path.name in (WEIGHTS, INDEX) or (is_shard(path.name) and not shards)
        if not (is_weights or path.name in TEXT_FILES or is_licence(path.name)):
            continue
        if path.is_file():
            names.add(path.name)
        elif not path.exists():
            raise InputError(f"{path} is a link to a file that is gone; copy out of a cache with `cp -RL`")
    return sorted(names)


def digest_file(path: Path) -> Json:
    with path.open("rb") as file:
        return {"size_bytes": path.stat().st_size, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def digest_model_files(folder: Path) -> Json:
    try:
        return {name: digest_file(folder / name) for name in list_model_files(folder)}
    except OSError as error:
        raise InputError(f"cannot read the model at {error.filename or folder}: {error.strerror}") from error
