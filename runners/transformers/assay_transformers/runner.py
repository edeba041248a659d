"""Answers the protocol's requests."""

import gc
import math
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import torch
import transformers

from .device_checks import check_device
from .devices import prepare_device, settle, survey_devices, synchronize
from .errors import InputError, MachineError
from .inventory import take_inventory
from .loading import load_network, stored_types
from .messages import PROTOCOL, Check, Execution, Generate, Hello, Json, Load, Prompt, Request, Score
from .methods import generate_greedily, score_by_forking
from .model import Model, State
from .model_files import digest_model_files
from .prefix_cache import PrefixCache

Result = TypeVar("Result")


class Session:
    """The requests to one loaded model."""

    def __init__(self, model: Model, execution: Execution) -> None:
        self._model = model
        self._execution = execution
        self._prefixes = PrefixCache(model)

    def check(self) -> Json:
        return {"checks": check_device(self._model, self._execution.dtype)}

    def generate(self, request: Generate) -> Json:
        self._validate_prompt(request.prompt)
        if request.max_new_tokens < 1:
            raise InputError(f"max_new_tokens must be at least 1, not {request.max_new_tokens}")
        most = min(request.max_new_tokens, self._model.context_length - len(request.prompt.ids))
        tokens, elapsed = self._timed(
            request.prompt,
            lambda state, pending: generate_greedily(self._model, state, pending, most, request.end_tokens),
        )
        stopped = bool(tokens) and tokens[-1] in request.end_tokens
        return {"tokens": tokens, "finish_reason": "stop" if stopped else "length", "inference_ms": elapsed}

    def score(self, request: Score) -> Json:
        if request.method != "forked":
            raise InputError(f'the transformers runner scores by "forked" only, not by "{request.method}"')
        self._validate_prompt(request.prompt)
        for candidate in request.candidates:
            if not candidate.value:
                raise InputError("a candidate has no value tokens")
            self._validate_ids(candidate.ids, "a candidate")
            self._validate_length(len(request.prompt.ids) + len(candidate.ids), "the prompt with a candidate")
        scores, elapsed = self._timed(
            request.prompt,
            lambda state, pending: score_by_forking(self._model, state, pending, request.candidates),
        )
        if not all(map(math.isfinite, scores)):
            raise MachineError("a candidate's log-likelihood is not finite; try --dtype float32")
        return {"log_likelihoods": scores, "inference_ms": elapsed}

    def _timed(self, prompt: Prompt, method: Callable[[State, list[int]], Result]) -> tuple[Result, float]:
        """Every method starts here, so that the prefix cache and the clock treat them alike."""
        synchronize(self._model.device)
        start = time.perf_counter()
        kept = prompt.prefix_length if self._execution.prefix_cache else 0
        result = method(self._prefixes.state_after(prompt.ids[:kept]), prompt.ids[kept:])
        synchronize(self._model.device)
        return result, 1000 * (time.perf_counter() - start)

    def _validate_prompt(self, prompt: Prompt) -> None:
        if not prompt.ids:
            raise InputError("the prompt is empty")
        if not 0 <= prompt.prefix_length < len(prompt.ids):
            raise InputError(
                f"prefix_length must be from 0 to {len(prompt.ids) - 1}, not {prompt.prefix_length}"
            )
        self._validate_length(len(prompt.ids), "the prompt")
        self._validate_ids(prompt.ids, "the prompt")

    def _validate_length(self, length: int, what: str) -> None:
        if length > self._model.context_length:
            raise InputError(
                f"{what} has {length} tokens and the model's context holds {self._model.context_length}; "
                "shorten it or use another model"
            )

    def _validate_ids(self, ids: list[int], what: str) -> None:
        for token in ids:
            if not 0 <= token < self._model.vocabulary_size:
                raise InputError(
                    f"{what} holds the token id {token}, but the model's vocabulary has "
                    f"{self._model.vocabulary_size} tokens; use the model's own tokenizer"
                )


class Runner:
    def __init__(self) -> None:
        self._session: Session | None = None

    def answer(self, request: Request) -> Json:
        if isinstance(request, Hello):
            return self._hello()
        if isinstance(request, Load):
            return self._load(request)
        if self._session is None:
            raise InputError('no model is loaded; send "load" first')
        with torch.inference_mode():
            if isinstance(request, Check):
                return self._session.check()
            if isinstance(request, Generate):
                return self._session.generate(request)
            return self._session.score(request)

    def _hello(self) -> Json:
        return {
            "protocol": PROTOCOL,
            "runner": "transformers",
            "methods": ["baseline", "forked"],
            "inventory": take_inventory(),
            "devices": survey_devices(),
        }

    def _load(self, request: Load) -> Json:
        self._session = None
        gc.unfreeze()
        gc.collect()
        warnings: list[str] = []
        execution = settle(request.execution, warnings)
        details = prepare_device(execution)
        folder = Path(request.model).absolute()
        model_files = digest_model_files(folder)
        details["checkpoint_dtype"] = stored_types(folder)
        network = load_network(folder, execution, warnings)
        with torch.inference_mode():
            model = Model(network)
        if not model.has_cache:
            warnings.append(
                "this architecture has no cache that can be copied, so each step reads the whole text"
            )
        # transformers keeps some weights of some models in float32, and quantised ones as they are.
        storage = {str(weight.dtype).removeprefix("torch.") for weight in network.parameters()}
        details |= {"weight_storage": ", ".join(sorted(storage)), "transformers": transformers.__version__}
        inventory = take_inventory()
        self._session = Session(model, execution)
        # Otherwise a full collection walks the libraries' objects, in some request's timed stretch.
        gc.freeze()
        return {
            "execution": asdict(execution),
            "architecture": network.config.model_type,
            "context_length": model.context_length,
            "vocabulary_size": model.vocabulary_size,
            "model_files": model_files,
            "inventory": inventory,
            "details": details,
            "warnings": warnings,
        }
