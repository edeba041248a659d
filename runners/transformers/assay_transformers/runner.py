"""Answers the protocol's requests."""

import gc
import math
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

import torch
import transformers

from .default_dtype import default_dtypes, load_finite
from .device_checks import check_device
from .devices import prepare_device, settle, survey_devices, synchronize, why_unusable
from .errors import InputError, MachineError, SpoiledError, summary
from .float32_comparison import compare_with_float32, plan_comparison
from .grammar import HAS_GRAMMAR, Vocabulary, generate_by_grammar
from .inventory import take_inventory
from .loading import load_network, load_processor, read_config, stored_types
from .memory import MemoryMeter
from .messages import (
    PROTOCOL,
    Check,
    Execution,
    Expand,
    Generate,
    Hello,
    Json,
    Load,
    Memory,
    Prompt,
    Request,
    Score,
    Trace,
)
from .methods import generate_greedily, score_by_forking
from .model import Model, State
from .model_files import digest_model_files
from .prefix_cache import PrefixCache
from .processor import Expanded, Processor
from .tracing import trace

Result = TypeVar("Result")

# Those that are known to read media correctly on top of a cache. Others take the pass with the media for
# the start of the text, and would misplace their positions or masks.
READS_MEDIA_AFTER_A_PREFIX = {"dots3_note", "gemma4_unified"}


class Session:
    """The requests to one loaded model."""

    def __init__(
        self,
        model: Model,
        folder: Path,
        execution: Execution,
        processor: Processor | None,
        caches_before_media: bool,
    ) -> None:
        self._model = model
        self._processor = processor
        self._caches_before_media = caches_before_media
        self._execution = execution
        self._prefixes = PrefixCache(model)
        self._folder = folder
        self._vocabulary: Vocabulary | None = None

    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            self._vocabulary = Vocabulary(self._folder / "tokenizer.json", self._model.vocabulary_size)
        return self._vocabulary

    def check(self) -> list[Json]:
        return check_device(self._model, self._execution.dtype)

    def generate(self, request: Generate) -> Json:
        self._validate_prompt(request.prompt)
        if request.max_new_tokens < 1:
            raise InputError(f"max_new_tokens must be at least 1, not {request.max_new_tokens}")

        if request.grammar:
            self.vocabulary()  # before the clock starts

        def method(state: State, pending: list[int], length: int) -> tuple[list[int], bool]:
            most = min(request.max_new_tokens, self._model.context_length - length)
            if request.grammar:
                return generate_by_grammar(
                    self._model, state, pending, self.vocabulary(), request.grammar, most, request.end_tokens
                )
            tokens = generate_greedily(self._model, state, pending, most, request.end_tokens)
            return tokens, bool(tokens) and tokens[-1] in request.end_tokens

        (tokens, stopped), elapsed = self._timed(request.prompt, method)
        return {"tokens": tokens, "finish_reason": "stop" if stopped else "length", "inference_ms": elapsed}

    def score(self, request: Score) -> Json:
        if request.method != "forked":
            raise InputError(f'the transformers runner scores by "forked" only, not by "{request.method}"')
        self._validate_prompt(request.prompt)
        for candidate in request.candidates:
            if not candidate.value:
                raise InputError("a candidate has no value tokens")
            self._validate_ids(candidate.ids, "a candidate")
        longest = max((len(candidate.ids) for candidate in request.candidates), default=0)

        def method(state: State, pending: list[int], length: int) -> list[float]:
            self._validate_length(length + longest, "the prompt with a candidate")
            return score_by_forking(self._model, state, pending, request.candidates)

        scores, elapsed = self._timed(request.prompt, method)
        if not all(map(math.isfinite, scores)):
            raise MachineError("a candidate's log-likelihood is not finite; try --dtype float32")
        return {"log_likelihoods": scores, "inference_ms": elapsed}

    def expand(self, request: Expand) -> Json:
        self._validate_prompt(request.prompt)
        return {"tokens": self._expanded(request.prompt).ids}

    def trace(self, request: Trace) -> Json:
        self._validate_prompt(request.prompt)
        if request.steps < 1:
            raise InputError(f"steps must be at least 1, not {request.steps}")
        if request.best < 1:
            raise InputError(f"best must be at least 1, not {request.best}")
        prompt = self._expanded(request.prompt)
        self._validate_length(len(prompt.ids) + request.steps, "the prompt with its steps")
        state = State(media_inputs=prompt.inputs)
        return {"steps": trace(self._model, state, prompt.ids, request.steps, request.best)}

    def _expanded(self, prompt: Prompt) -> Expanded:
        if not prompt.media or self._processor is None:
            return Expanded(prompt.ids)
        expanded = self._processor.expand(prompt)
        self._validate_length(len(expanded.ids), "the prompt with its media")
        self._validate_ids(expanded.ids, "the prompt with its media")
        return expanded

    def _timed(
        self, prompt: Prompt, method: Callable[[State, list[int], int], Result]
    ) -> tuple[Result, float]:
        """Every method starts here, so that the prefix cache and the clock treat them alike.

        `method` gets the state, the ids that it lacks, and the length of the prompt with its media.
        """
        synchronize(self._model.device)
        start = time.perf_counter()
        expanded = self._expanded(prompt)
        caches = self._execution.prefix_cache and (self._caches_before_media or not prompt.media)
        kept = prompt.prefix_length if caches else 0
        state = self._prefixes.state_after(expanded.ids[:kept])
        state.media_inputs = expanded.inputs
        result = method(state, expanded.ids[kept:], len(expanded.ids))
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
        if prompt.media:
            if self._processor is None:
                raise InputError(
                    "the prompt has media, but the model takes only text; use a multimodal model"
                )
            self._processor.validate(prompt)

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
        self._device = "cpu"  # of the last load
        self._memory = MemoryMeter()
        self._compare: Callable[[], list[Json]] | None = None  # with float32 on the CPU

    def answer(self, request: Request) -> Json:
        try:
            return self._answer(request)
        except RuntimeError as error:
            # After some faults, CUDA fails every later call of the process.
            if why_unusable(self._device):
                raise SpoiledError(f"PyTorch failed, and the device with it: {summary(error)}") from error
            raise

    def _answer(self, request: Request) -> Json:
        if isinstance(request, Hello):
            return self._hello(request)
        if isinstance(request, Load):
            return self._load(request)
        if isinstance(request, Memory):
            return self._memory.peak(self._device)
        if self._session is None:
            raise InputError('no model is loaded; send "load" first')
        with torch.inference_mode():
            if isinstance(request, Check):
                return {"checks": self._session.check() + self._compare_with_float32()}
            if isinstance(request, Generate):
                return self._session.generate(request)
            if isinstance(request, Expand):
                return self._session.expand(request)
            if isinstance(request, Trace):
                return self._session.trace(request)
            return self._session.score(request)

    def _compare_with_float32(self) -> list[Json]:
        if self._compare is None:
            return []
        with self._memory.left_out():
            return self._compare()

    def _hello(self, request: Hello) -> Json:
        return {
            "protocol": PROTOCOL,
            "runner": "transformers",
            "methods": ["baseline", "forked", *(["grammar"] if HAS_GRAMMAR else [])],
            "operations": ["expand", "trace", "memory"],
            "inventory": take_inventory(),
            "devices": survey_devices(request.device),
        }

    def _load(self, request: Load) -> Json:
        self._session = self._compare = None
        gc.unfreeze()
        gc.collect()
        warnings: list[str] = []
        execution = settle(request.execution, warnings)
        self._device = execution.device
        details = prepare_device(execution)
        folder = Path(request.model).absolute()
        model_files = digest_model_files(folder)
        details["checkpoint_dtype"] = stored_types(folder)
        config = read_config(folder, warnings)
        own_processor = load_processor(folder, config, warnings)

        def load(dtype: str, device: str = execution.device) -> Model:
            settings = replace(execution, dtype=dtype, device=device)
            loaded = load_network(folder, config, settings, own_processor is not None, warnings)
            with torch.inference_mode():
                return Model(loaded)

        is_open = execution.dtype == "auto"
        dtypes = default_dtypes(execution.device, config.model_type) if is_open else [execution.dtype]
        model, dtype = load_finite(load, dtypes, warnings)
        execution = replace(execution, dtype=dtype)
        network = model.network
        if plan_comparison(network, execution, warnings):
            self._compare = lambda: compare_with_float32(model, dtype, lambda wanted: load(wanted, "cpu"))
        if not model.has_cache:
            warnings.append(
                "this architecture has no cache that can be copied, so each step reads the whole text"
            )
        processor = None if own_processor is None else Processor(own_processor, network)
        if processor and not (processor.kinds and model.has_cache):
            warnings.append("the model takes text alone: media need a placeholder token and a standard cache")
            processor = None
        caches_before_media = config.model_type in READS_MEDIA_AFTER_A_PREFIX
        if processor and execution.prefix_cache and not caches_before_media:
            warnings.append(f"with {config.model_type}, the prefix cache serves only prompts without media")
        # transformers keeps some weights of some models in float32, and quantised ones as they are.
        storage = {str(weight.dtype).removeprefix("torch.") for weight in network.parameters()}
        details |= {"weight_storage": ", ".join(sorted(storage)), "transformers": transformers.__version__}
        inventory = take_inventory()
        session = Session(model, folder, execution, processor, caches_before_media)
        if "grammar" in request.methods:
            session.vocabulary()
        self._session = session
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
            "warnings": list(dict.fromkeys(warnings)),
            "media": processor.support() if processor else {"kinds": [], "sample_rate": 0},
        }
