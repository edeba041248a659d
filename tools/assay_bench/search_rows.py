"""`search` against the other methods, and how it grows."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from .cases import enum_case
from .growth_rows import MIB
from .harness import Row
from .scoring_rows import TOLERANCE
from .sitting import Sitting
from .table import Kind, Line, Result
from .turns import fifths, take_turns


def agrees(searched: Row, tree: Row) -> bool:
    """The same answer, the same finished scores, and no bound below its score."""
    return searched.answer == tree.answer and all(
        (gap := ours["log_likelihood"] - theirs["log_likelihood"]) >= -TOLERANCE
        and (ours.get("bound", False) or gap <= TOLERANCE)
        for field, values in searched.scores.items()
        for ours, theirs in zip(values, tree.scores[field], strict=True)
    )


def compare_search(title: str, rows: Mapping[str, list[Row]], targets: Mapping[str, float]) -> Result:
    ms = {method: [row.ms for row in taken] for method, taken in rows.items()}
    work = f"`search`, {title}"
    same = sum(map(agrees, rows["search"], rows["constrained"]))
    values = [value for row in rows["search"] for field in row.scores.values() for value in field]
    return Result(
        [
            Line(work, f"`{method}`", "ms", ms["search"], ms[method], targets.get(method))
            for method in sorted(ms.keys() - {"search"})
        ],
        [
            f"{work}: {same} of {len(ms['search'])} requests agree with `constrained` in answer, scores and "
            f"bounds. {fmean('bound' in value for value in values):.0%} of the values are only bounded."
        ],
        scores_agree=same == len(ms["search"]),
    )


@dataclass(frozen=True)
class SearchRow:
    title: str
    suite: str
    case_id: str
    target: float
    prefix_cache: bool = False
    repeats_factor: int = 1

    def __call__(self, sitting: Sitting) -> Result:
        repeats = str(self.repeats_factor * sitting.repeats)
        flags = [
            "--cases",
            self.case_id,
            "--methods",
            "constrained,search",
            "--warmups",
            "1",
            "--repeats",
            repeats,
        ]
        rows = sitting.run(self.suite, *flags, *(["--prefix-cache"] if self.prefix_cache else []))
        return compare_search(self.title, rows, {"constrained": self.target})


def banking77(sitting: Sitting) -> Result:
    return compare_search(
        "BANKING77, `--prefix-cache`", sitting.banking77_rows, {"constrained": 4, "baseline": 1.5}
    )


def search_growth(sitting: Sitting) -> Result:
    sizes, methods = (102, 1024), ("search", "constrained")
    cases = {size: sitting.model.encode_case(enum_case(size)) for size in sizes}
    with ExitStack() as owner:
        # A runner for each side, so that a peak is that side's own.
        runners = {
            (method, size): sitting.new_assay(owner, prefix_cache=True)
            for method in methods
            for size in sizes
        }
        sides = {
            (method, size): partial(runner.score, method, cases[size])
            for (method, size), runner in runners.items()
        }
        for (_, size), runner in runners.items():
            runner.score("search", cases[size])  # Fills the prefix cache.
            runner.forget_peak_memory()
        samples = take_turns(sides, fifths(2, sitting.repeats))
        mib = {side: runner.peak_bytes() / MIB for side, runner in runners.items()}
    ms = {side: fmean(sample.ms for sample in taken) for side, taken in samples.items()}

    small, large = sizes
    result = Result()
    for name, unit, cost in (("time", "ms", ms), ("peak memory", "MiB", mib)):
        growth = cost["constrained", large] / cost["constrained", small]
        against = f"{cost['search', small]:,.0f} {unit} for {small}, times `constrained`'s {growth:.1f}"
        ours, allowed = [cost["search", large]], [cost["search", small] * growth]
        result.lines.append(
            Line(f"`search`, {large:,} values, {name}", against, unit, ours, allowed, 1, Kind.COST)
        )
    return result
