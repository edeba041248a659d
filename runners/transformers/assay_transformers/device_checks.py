"""A fixed probe, answered by routes that must agree. docs/models.md lists the checks."""

import math

import torch

from .messages import Candidate, Json
from .methods import log_likelihood, score_batch
from .model import Model, State, tensors_in

# Those of harness/protocol/tolerance.h. A test holds them together.
TOLERANCES = {"float32": 0.002, "float16": 0.15, "bfloat16": 1.2}

PROMPT = [504, 1296, 314, 335, 260, 3252, 284, 357, 553, 441, 719, 1038]
# Of unlike lengths, so that some are padded, and one straight after the prompt.
CANDIDATES = [
    ([476, 1245], [1799, 2629]),
    ([476, 1245], [1799, 2629, 1002]),
    ([476, 2058], [1799]),
    ([], [990, 327]),
]


def probe_tokens(count: int, vocabulary: int) -> list[int]:
    """Always the same: PROMPT, and then noise."""
    tokens = PROMPT.copy()
    while len(tokens) < count:
        tokens.append((tokens[-1] * 75 + 74) % 8191)
    return [token % vocabulary for token in tokens[:count]]


def verdict(name: str, differences: list[torch.Tensor], tolerance: float) -> Json:
    flat = [difference.flatten().float().cpu() for difference in differences]
    deviation = float(torch.cat([torch.zeros(1), *flat]).abs().max())  # a NaN wins
    return {
        "name": name,
        "passed": deviation <= tolerance,
        "deviation": deviation if math.isfinite(deviation) else None,
        "tolerance": tolerance,
    }


def cache_changes(before: State, after: State) -> list[torch.Tensor]:
    pairs = zip(tensors_in(before.cache), tensors_in(after.cache), strict=True)
    return [a.float() - b.float() if a.shape == b.shape else torch.tensor(math.inf) for a, b in pairs]


def check_device(model: Model, dtype: str) -> list[Json]:
    def within(ids: list[int]) -> list[int]:
        return [token % model.vocabulary_size for token in ids]

    prompt = within(PROMPT)
    candidates = [Candidate(within(context), within(value)) for context, value in CANDIDATES]

    state = State()
    after_prompt = model.extend(state, [prompt])[0]
    before = state.fork()
    forked = score_batch(model, state, after_prompt, candidates)
    changes = cache_changes(before, state)
    score_gaps = [
        log_likelihood(model.uncached_logits(prompt + each.ids[:-1], len(each.value)), each.value) - score
        for each, score in zip(candidates, forked, strict=True)
    ]

    forced = candidates[1].ids[:-1]
    cached = torch.cat([after_prompt, *(model.extend(state, [[token]])[0] for token in forced)]).float()
    uncached = model.uncached_logits(prompt + forced, len(cached)).float()

    tolerance = TOLERANCES[dtype]
    return [
        verdict("logits are finite", [cached - cached], 0),
        verdict("forked scores equal uncached scores", score_gaps, tolerance),
        verdict("scoring leaves the prompt's cache unchanged", changes, 0),
        verdict(
            "cached and uncached logits agree", [cached.log_softmax(-1) - uncached.log_softmax(-1)], tolerance
        ),
    ]
