"""The lines of the result, and how they are judged and printed."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from math import inf
from statistics import fmean

HEADER = (
    "| Work | Against | assay | Other side | Ratio | Range | Repeats | Target | Result |\n"
    "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |"
)


class Kind(Enum):
    SPEED_UP = "speed-up"  # their time over ours; the target is a floor
    SHARE = "share"  # our rate over a limit; the target is a floor
    COST = "cost"  # our cost over an allowance; the target is a ceiling


@dataclass(frozen=True)
class Line:
    """`ours` and `theirs` hold one sample for each repeat, in `unit`."""

    work: str
    against: str
    unit: str
    ours: list[float]
    theirs: list[float]
    target: float | None = None
    kind: Kind = Kind.SPEED_UP

    def _ratio_of(self, ours: float, theirs: float) -> float:
        if theirs == 0:  # a count
            return inf if ours else 1
        return theirs / ours if self.kind is Kind.SPEED_UP else ours / theirs

    @property
    def ratio(self) -> float:
        return self._ratio_of(fmean(self.ours), fmean(self.theirs))

    @property
    def ratios(self) -> list[float]:
        return [self._ratio_of(ours, self.theirs[turn]) for turn, ours in enumerate(self.ours)]

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.ratio <= self.target if self.kind is Kind.COST else self.ratio >= self.target

    def _show(self, ratio: float) -> str:
        return f"{ratio:.1%}" if self.kind is Kind.SHARE else f"{ratio:.2f}×"

    def _show_target(self) -> str:
        if self.target is None:
            return ""
        bound = "≤" if self.kind is Kind.COST else "≥"
        return f"{bound} {self.target:.0%}" if self.kind is Kind.SHARE else f"{bound} {self.target:g}×"

    def markdown(self) -> str:
        spread = f"{self._show(min(self.ratios))} to {self._show(max(self.ratios))}"
        cells = [
            self.work,
            self.against,
            f"{figure(fmean(self.ours))} {self.unit}",
            f"{figure(fmean(self.theirs))} {self.unit}",
            self._show(self.ratio),
            spread if len(self.ours) > 1 else "",
            str(len(self.ours)),
            self._show_target(),
            {True: "met", False: "missed", None: ""}[self.met],
        ]
        return f"| {' | '.join(cells)} |"

    def record(self) -> dict[str, object]:
        ratio = None if self.ratio == inf else self.ratio  # JSON has no infinity
        return {**vars(self), "kind": self.kind.value, "ratio": ratio, "met": self.met}


@dataclass
class Result:
    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scores_agree: bool = True


def figure(value: float) -> str:
    if value >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"
