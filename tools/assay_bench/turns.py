"""Interleaves the sides of a comparison, so that the machine's drift falls on all of them alike."""

from collections.abc import Callable, Mapping
from typing import TypeVar

Side = TypeVar("Side")
Sample = TypeVar("Sample")


def take_turns(sides: Mapping[Side, Callable[[], Sample]], repeats: int) -> dict[Side, list[Sample]]:
    """Every other round runs backwards, which cancels a steady drift."""
    samples: dict[Side, list[Sample]] = {name: [] for name in sides}
    for turn in range(repeats):
        for name in list(sides)[:: -1 if turn % 2 else 1]:
            samples[name].append(sides[name]())
    return samples


def fifths(count: int, repeats: int) -> int:
    """That share of the repeats, rounded up."""
    return -(-count * repeats // 5)
