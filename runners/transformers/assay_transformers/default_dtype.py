"""What the dtype "auto" comes to."""

from collections.abc import Callable

import torch

from .device_checks import probe_tokens
from .model import Model

# Their published weights do, whatever a short probe shows.
OVERFLOW_FLOAT16 = ("gemma2", "gemma3")


def default_dtypes(device: str, model_type: str) -> list[str]:
    """The preferred one first."""
    if device == "cpu":
        return ["float32"]
    if device.startswith("cuda") or model_type.startswith(OVERFLOW_FLOAT16):
        return ["bfloat16"]
    return ["float16", "bfloat16"]


def is_finite(model: Model) -> bool:
    tokens = probe_tokens(min(32, model.context_length), model.vocabulary_size)
    with torch.inference_mode():
        return bool(model.uncached_logits(tokens, len(tokens)).float().logsumexp(-1).isfinite().all())


def load_finite(load: Callable[[str], Model], dtypes: list[str], warnings: list[str]) -> tuple[Model, str]:
    """In the first of `dtypes` that gives finite logits on a probe, or else the last."""
    dtype, *others = dtypes
    model = load(dtype)
    if not others or is_finite(model):
        return model, dtype
    del model
    warnings.append(f"running in {others[0]}, because the model overflows {dtype}")
    return load_finite(load, others, warnings)
