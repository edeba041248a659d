"""The method `grammar`: greedy generation under llguidance's token masks."""

import json
import math
from pathlib import Path
from typing import Any

import tokenizers
import torch

from .errors import InputError, MachineError, summary
from .grammar_layout import grammars_for
from .messages import Grammar, Json
from .methods import best_token
from .model import Model, State
from .number_watch import numeric_starts, overflowing_tokens

try:
    import llguidance

    HAS_GRAMMAR = True
except ImportError:  # a user's own Python can still run the other methods
    HAS_GRAMMAR = False

# llguidance takes these for annotations, or for leave to be lenient.
IGNORED_KEYWORDS = ("dependencies", "$recursiveRef", "minContains", "maxContains", "x-guidance")


def without_leading_space(stage: Any) -> Any:
    """A stage of tokenizer.json, for text that follows other text."""
    if isinstance(stage, list):
        return [without_leading_space(inner) for inner in stage]
    if not isinstance(stage, dict):
        return stage
    if stage.get("type") == "Prepend" or "strip_left" in stage:
        return {"type": "Sequence", "normalizers": []}
    changes: Json = {"Metaspace": {"prepend_scheme": "never"}, "ByteLevel": {"add_prefix_space": False}}
    inner = {key: without_leading_space(value) for key, value in stage.items()}
    return inner | changes.get(stage.get("type", ""), {})


class Vocabulary:
    """The model's tokens and one more, which stands for the end, in the shape that TokenizerWrapper reads."""

    bos_token_id = None

    def __init__(self, file: Path, size: int) -> None:
        if not HAS_GRAMMAR:
            raise MachineError("the method grammar needs llguidance; install it in the runner's Python")
        try:
            text = file.read_text(encoding="utf-8-sig")
            source = llguidance.LLTokenizer(text.lstrip(), eos_token=0, slices=[])
        except (OSError, ValueError) as error:
            raise InputError(f"{file}: unsupported for the method grammar: {summary(error)}") from error
        settings = json.loads(text)
        stages = {key: without_leading_space(settings.get(key)) for key in ("normalizer", "pre_tokenizer")}
        self._encoder = tokenizers.Tokenizer.from_str(
            json.dumps(settings | stages | {"truncation": None, "padding": None})
        )
        self._encoder.encode_special_tokens = True
        # Some files do not mark control tokens such as [INST] as special.
        bracketed = {
            token
            for token, added in self._encoder.get_added_tokens_decoder().items()
            if len(added.content) > 2 and added.content[0] + added.content[-1] == "[]"
        }
        words = {
            token: source.decode_bytes([token])
            for token in range(min(size, source.vocab_size))
            if token not in bracketed and not source.is_special_token(token)
        }
        self.eos_token_id = size
        self.tokens = [words.get(token) or b"\xff<[%d]>" % token for token in range(size + 1)]
        self.numeric_starts = numeric_starts(self.tokens)
        self.trie: Any = None  # the wrapper already calls this object
        self.trie = llguidance.LLTokenizer(llguidance.TokenizerWrapper(self))

    def __call__(self, text: bytes) -> list[int]:
        ids: list[int] = self._encoder.encode(text.decode(), add_special_tokens=False).ids
        # A normalizer or a control token may have made them spell something else.
        if self.trie is None or b"".join(self.tokens[min(each, self.eos_token_id)] for each in ids) == text:
            return ids
        return list(self.trie.greedy_tokenize(text.decode()))


def refuse_what_would_be_ignored(schema: Any, is_root: bool = False) -> None:
    if not isinstance(schema, dict):
        return
    for keyword in IGNORED_KEYWORDS:
        if keyword in schema:
            raise InputError(
                f'the schema is unsupported for the method grammar: "{keyword}" is not implemented'
            )
    if not is_root and "2020-12" not in schema.get("$schema", "2020-12"):
        raise InputError("the schema is unsupported for the method grammar: a part has a draft of its own")
    parts = [schema.get("items"), schema.get("additionalProperties")]
    for keyword in ("$defs", "definitions", "properties", "patternProperties"):
        parts += schema.get(keyword, {}).values()
    for keyword in ("prefixItems", "allOf", "anyOf", "oneOf"):
        parts += schema.get(keyword, [])
    for part in parts:
        refuse_what_would_be_ignored(part)


def reason(matcher: Any) -> str:
    return str(matcher.get_error()).partition("\n")[0][:300]


def start_matcher(vocabulary: Vocabulary, grammar: Grammar) -> Any:
    try:
        refuse_what_would_be_ignored(grammar.schema, is_root=True)
        texts = grammars_for(grammar.schema)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"the schema is invalid, and so unsupported: {summary(error)}") from error
    prefill = vocabulary.trie.tokenize_str(grammar.prefill.lstrip(" \t\r\n"))
    limits = llguidance.LLParserLimits(verbose_errors=False)
    fault = ""
    for text in texts:
        matcher = llguidance.LLMatcher(vocabulary.trie, text, log_level=0, limits=limits)
        if matcher.is_error():
            fault = f"the schema is unsupported for the method grammar: {reason(matcher)}"
        elif matcher.consume_tokens(prefill):
            return matcher
        else:
            fault = (
                "the prefill is unsupported for the method grammar: no answer that fits the schema starts so"
            )
    raise InputError(fault)


def check_health(matcher: Any) -> None:
    if matcher.is_error():
        raise InputError(f"the grammar cannot go on: {reason(matcher)}. Simplify the schema")


def forbidden_tokens(matcher: Any, size: int, ends: list[int], overflowing: list[int]) -> torch.Tensor:
    forbidden = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8) == 0
    check_health(matcher)
    forbidden[overflowing] = True
    forbidden[[token for token in ends if 0 <= token < size]] = bool(forbidden[size])
    if forbidden[:size].all():
        raise InputError("the grammar cannot go on: none of the model's tokens can come next")
    return forbidden[:size]


def generate_by_grammar(
    model: Model,
    state: State,
    unread: list[int],
    vocabulary: Vocabulary,
    grammar: Grammar,
    most: int,
    ends: list[int],
) -> tuple[list[int], bool]:
    """The new tokens, and whether the answer ended. The model runs only where there is a choice."""
    matcher = start_matcher(vocabulary, grammar)
    tokens: list[int] = []
    while len(tokens) < most and not matcher.is_stopped():
        following = matcher.compute_ff_tokens()[: most - len(tokens)]
        if not following:
            text = grammar.prefill.encode() + b"".join(vocabulary.tokens[token] for token in tokens)
            overflowing = overflowing_tokens(text, vocabulary.numeric_starts)
            forbidden = forbidden_tokens(matcher, model.vocabulary_size, ends, overflowing)
            logits = model.extend(state, [unread])[0, -1, : model.vocabulary_size]
            allowed = logits.masked_fill(forbidden.to(logits.device), -math.inf)
            following, unread = [best_token(allowed, len(tokens))], []
            if following[0] in ends:
                return tokens + following, True
        matcher.consume_tokens(following)
        check_health(matcher)
        tokens += following
        unread = unread + following
    if not ends:
        return tokens, matcher.is_stopped()
    return ([*tokens, ends[0]], True) if len(tokens) < most else (tokens, False)
