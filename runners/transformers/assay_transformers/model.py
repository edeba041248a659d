"""Any causal model of transformers behind one operation: extend a text and get logits."""

import copy
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from .errors import InputError

# Configs differ in what they call it, and a recurrent model may have no limit.
CONTEXT_KEYS = ["max_position_embeddings", "max_seq_len", "max_target_positions"]
UNLIMITED_CONTEXT = 2**31 - 1
# Left to itself, their `forward` lets a picture's tokens see each other in every layer and past the window.
# The masks that they make for a static cache are those of the model's authors.
NEEDS_PICTURE_MASKS = {"gemma4_unified"}


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    """Layers keep their state under many names: keys and values, convolution inputs, recurrent states."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)
    elif type(value).__module__.startswith("transformers."):
        yield from tensors_in(getattr(value, "__dict__", None))


@dataclass
class State:
    """Texts of one length, and the model's cache for them. `State()` comes before the first token."""

    ids: torch.Tensor | None = None
    cache: Any = None
    # For the next pass, whose tokens hold all the media. What is given for each token covers the whole text.
    media_inputs: dict[str, Any] = field(default_factory=dict)
    position_shift: torch.Tensor | None = None  # of what follows media that have positions in 2 or 3 axes

    def fork(self, copies: int = 1) -> "State":
        """Independent copies of a single text."""
        forked = copy.deepcopy(self)
        if copies > 1 and self.ids is not None:
            forked.ids = self.ids.expand(copies, -1)
            if forked.cache is not None:
                forked.cache.reorder_cache(self.ids.new_zeros(copies))
        return forked

    def size_bytes(self) -> int:
        return sum(tensor.untyped_storage().nbytes() for tensor in tensors_in([self.ids, self.cache]))


class Model:
    def __init__(self, network: Any) -> None:
        self.network = network
        self._parameters = inspect.signature(network.forward).parameters
        self.device: torch.device = network.device
        # The Qwen-VL family keeps the last prompt's shift in the model, where it would reach the next prompt.
        self._shift_keepers = [module for module in network.modules() if hasattr(module, "rope_deltas")]
        config = network.config.get_text_config(decoder=True)
        limits = [getattr(config, key, None) or 0 for key in CONTEXT_KEYS]
        self.context_length: int = next((limit for limit in limits if limit > 0), UNLIMITED_CONTEXT)
        probe = self._call(torch.zeros(1, 2, dtype=torch.long, device=self.device), use_cache=True)
        self.vocabulary_size: int = min(
            probe.logits.shape[-1], network.get_input_embeddings().weight.shape[0]
        )
        self.has_cache = "cache" in self._parameters and isinstance(probe.get("cache"), transformers.Cache)
        # transformers loads an encoder such as BERT as a causal model, and lets it look ahead.
        if not getattr(config, "is_causal", True) or not (
            self.has_cache or getattr(config, "is_decoder", True)
        ):
            raise InputError("the model is not causal: its config.json has is_causal or is_decoder false")

    def extend(
        self, state: State, rows: list[list[int]], keep: int = 1, every_row: bool = False
    ) -> torch.Tensor:
        """Appends a row to each text of `state`. Returns the logits after each of the last `keep` tokens.

        Layers that share another's cache may skip the other tokens, unless `every_row` is set.
        """
        ids = torch.tensor(rows, device=self.device)
        state.ids = ids if state.ids is None else torch.cat([state.ids, ids], dim=1)
        if not self.has_cache:
            return self._uncached(state.ids, keep)
        inputs = {name: self._placed(value) for name, value in state.media_inputs.items()}
        if "mm_token_type_ids" in inputs and self.network.config.model_type in NEEDS_PICTURE_MASKS:
            inputs["attention_mask"] = self._picture_masks(ids, state.cache, inputs["mm_token_type_ids"])
        if every_row:
            inputs["output_hidden_states"] = True
        for keeper in self._shift_keepers:
            keeper.rope_deltas = state.position_shift
        output = self._call(ids, inputs, cache=state.cache, use_cache=True, logits_to_keep=keep)
        state.cache, state.media_inputs = output.cache, {}
        for keeper in self._shift_keepers:
            state.position_shift = keeper.rope_deltas
        return output.logits[:, -keep:]

    def uncached_logits(self, ids: list[int], keep: int) -> torch.Tensor:
        """The same from one plain pass over a whole text."""
        return self._uncached(torch.tensor([ids], device=self.device), keep)[0]

    def decoder_layers(self) -> list[torch.nn.Module]:
        count = getattr(self.network.config.get_text_config(decoder=True), "num_hidden_layers", None)
        for module in self.network.get_decoder().modules():
            if isinstance(module, torch.nn.ModuleList) and len(module) == count:
                return list(module)
        raise InputError("this architecture cannot be traced: its decoder has no list of its layers")

    def _placed(self, value: object) -> object:
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(self.device, self.network.dtype if value.is_floating_point() else value.dtype)

    def _picture_masks(self, ids: torch.Tensor, cache: Any, token_types: object) -> object:
        return self.network.create_masks_for_generate(
            config=self.network.config,
            inputs_embeds=ids.new_empty(*ids.shape, 0, dtype=self.network.dtype),  # only for its shape
            attention_mask=None,
            cache=cache,
            position_ids=None,
            mm_token_type_ids=token_types,
        )

    def _uncached(self, ids: torch.Tensor, keep: int) -> torch.Tensor:
        return self._call(ids, use_cache=False, logits_to_keep=keep).logits[:, -keep:]

    def _call(self, ids: torch.Tensor, inputs: dict[str, object] | None = None, **options: object) -> Any:
        known = {name: value for name, value in options.items() if name in self._parameters}
        return self.network(input_ids=ids, return_dict=True, **known, **(inputs or {}))
