"""The states of prompts' prefixes, kept between requests."""

from .model import Model, State

MOST_BYTES = 2**30


class PrefixCache:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._states: dict[tuple[int, ...], State] = {}  # the least recently used first

    def state_after(self, prefix: list[int]) -> State:
        """The caller's own copy, with the same bits after a hit as after a miss."""
        if not prefix:
            return State()
        key = tuple(prefix)
        state = self._states.pop(key, None)
        if state is None:
            state = State()
            self._model.extend(state, [prefix])
            if state.size_bytes() > MOST_BYTES:
                return state
            while sum(kept.size_bytes() for kept in [state, *self._states.values()]) > MOST_BYTES:
                del self._states[next(iter(self._states))]
        self._states[key] = state
        return state.fork()
