"""Holds a model to float32 on the CPU, within a few times the error that its dtype gives it there."""

import contextlib
import gc
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .device_checks import TOLERANCES, probe_tokens, verdict
from .errors import InputError
from .hardware import spare_memory_bytes
from .messages import Execution, Json
from .model import Model
from .tracing import watching

# Those of harness/protocol/tolerance.h.
FLOAT32_STATE_TOLERANCE = 0.0005
ROUNDING_ALLOWANCE = 3
BYTES_PER_WEIGHT = 6

TOKENS = 32


@dataclass
class Probed:
    states: list[torch.Tensor]  # by depth, from the decoder's input on; none if the layers cannot be watched
    log_probabilities: torch.Tensor


def plan_comparison(network: Any, execution: Execution, warnings: list[str]) -> bool:
    """Whether the checks are to make it. Warns if they should, but cannot."""
    if (execution.device, execution.dtype) == ("cpu", "float32"):
        return False
    needed = BYTES_PER_WEIGHT * sum(weight.numel() for weight in network.parameters())
    if getattr(network.config, "quantization_config", None):
        reason = "cannot hold quantised weights"
    elif needed > spare_memory_bytes():
        reason = f"would need {needed / 1e9:.1f} GB of free memory"
    else:
        return True
    warnings.append(f"the device checks leave out float32 on the CPU, which {reason}")
    return False


def run_probe(model: Model, leader: Probed | None = None) -> Probed:
    """With a `leader`, each layer and the head take its input, so that no inherited error hides their own."""
    states: list[torch.Tensor] = []

    def see(seen: torch.Tensor) -> None:
        states.append(seen.cpu().double())
        if leader:
            seen.copy_(leader.states[len(states) - 1])

    tokens = probe_tokens(min(TOKENS, model.context_length), model.vocabulary_size)
    with contextlib.ExitStack() as hooks:
        with contextlib.suppress(InputError):
            hooks.enter_context(watching(model.decoder_layers(), see))
        logits = model.uncached_logits(tokens, len(tokens))
    return Probed(states, logits.float().log_softmax(-1).cpu())


def layer_error(found: Probed, exact: Probed, depth: int) -> float:
    errors = found.states[depth] - exact.states[depth]
    return float((errors.norm(dim=-1) / exact.states[depth].norm(dim=-1).clamp_min(1e-15)).mean())


def head_error(found: Probed, exact: Probed) -> float:
    # A model may rule some tokens out, with minus infinity.
    differing = found.log_probabilities != exact.log_probabilities
    return float((found.log_probabilities - exact.log_probabilities).where(differing, 0).abs().mean())


def allowed_for(own_rounding: float, least: float) -> float:
    return max(ROUNDING_ALLOWANCE * own_rounding, least) if math.isfinite(own_rounding) else least


def compare_with_float32(model: Model, dtype: str, load_on_cpu: Callable[[str], Model]) -> list[Json]:
    found = run_probe(model)

    def on_cpu(wanted: str) -> Probed:
        probed = run_probe(load_on_cpu(wanted), found)
        gc.collect()
        return probed

    exact = on_cpu("float32")
    rounded = exact if dtype == "float32" else on_cpu(dtype)
    layers = [
        (
            layer_error(found, exact, depth),
            allowed_for(layer_error(rounded, exact, depth), FLOAT32_STATE_TOLERANCE),
        )
        for depth in range(len(exact.states))
    ]
    checks = []
    if layers:
        # The layer that comes closest to its tolerance speaks for all.
        error, allowed = max(layers, key=lambda pair: math.inf if math.isnan(pair[0]) else pair[0] / pair[1])
        checks.append(verdict("each layer agrees with float32 on the CPU", [torch.tensor(error)], allowed))
    name = "log-probabilities agree with float32 on the CPU"
    allowed = allowed_for(head_error(rounded, exact), TOLERANCES["float32"])
    return [*checks, verdict(name, [torch.tensor(head_error(found, exact))], allowed)]
