"""Prefill and decode at each precision, against llama.cpp and the machine's limits."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean, mode

from .cases import suite_case
from .llama_server import LlamaServer
from .operations import BYTES_PER_VALUE, prefill_work
from .peaks import Peak
from .processes import BenchError
from .runner import Runner, Sample
from .sitting import Sitting
from .table import Kind, Line, Result
from .turns import take_turns

PREFILL_TOKENS = 512
DECODE_PROMPT_TOKENS = 32
DECODE_STEPS = 64


def prose(sitting: Sitting, length: int) -> list[int]:
    return sitting.model.encode(suite_case("scaling", "long-context")["context"])[:length]


def compare_tokens(ours: Sequence[int], theirs: Sequence[int]) -> str:
    if list(ours) == list(theirs):
        return "the same tokens as assay"
    index = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(theirs))
    return f"other tokens than assay, from index {index} of {len(ours)}"


def times(samples: Sequence[Sample]) -> list[float]:
    return [sample.ms for sample in samples]


class Race:
    """One piece of work on every engine, with the peaks measured just before or after assay's turns."""

    def __init__(
        self, sitting: Sitting, run: Callable[[Runner | LlamaServer], Sample], families: Sequence[str]
    ) -> None:
        sides: dict[str, Callable[[], Sample | Peak]] = {
            **{family: partial(sitting.peak, family) for family in families},
            **{name: partial(run, runner) for name, runner in sitting.precisions.items()},
            **{str(key): partial(run, server) for key, server in sitting.llama_servers.items()},
        }
        taken = take_turns(sides, 2 * sitting.repeats)
        samples = {side: [one for one in taken[side] if isinstance(one, Sample)] for side in sides}
        self.peaks = {family: [one for one in taken[family] if isinstance(one, Peak)] for family in families}
        self._llama_name = sitting.llama_name
        self.ours = {name: samples[name] for name in sitting.precisions}
        self.theirs = {key: samples[str(key)] for key in sitting.llama_servers}

    def share_of_peak(
        self, work: str, against: str, family: str, amount: int, target: float | None = None
    ) -> Line:
        """`amount` is the operations or bytes in one of assay's samples in float32."""
        rates = [amount / sample.ms / 1e6 for sample in self.ours["float32"]]
        unit = "GB/s" if family == "read" else "GFLOP/s"
        return Line(
            work, against, unit, rates, [peak.rate for peak in self.peaks[family]], target, Kind.SHARE
        )

    def best_variant(self, family: str) -> str:
        return mode(peak.variant for peak in self.peaks[family])

    def add_llama_cpp(self, result: Result, work: str, precision: str, weights: str, target: float) -> None:
        """It counts with the faster of its settings."""
        flash = min(("on", "off"), key=lambda flash: fmean(times(self.theirs[weights, flash])))
        ours, theirs = self.ours[precision], self.theirs[weights, flash]
        against = f"{self._llama_name} {weights}"
        result.lines.append(Line(f"{work}, {precision}", against, "ms", times(ours), times(theirs), target))
        tokens = compare_tokens(ours[0].tokens, theirs[0].tokens)
        result.notes.append(
            f"{work}: {against} ran with flash attention {flash}, and gives {tokens} in {precision}."
        )

    def add_precisions(self, result: Result, work: str, targets: Mapping[str, float | None]) -> None:
        for precision, target in targets.items():
            ours, wide = times(self.ours[precision]), times(self.ours["float32"])
            result.lines.append(Line(f"{work}, {precision}", "assay's float32", "ms", ours, wide, target))


def prefill(sitting: Sitting) -> Result:
    work = f"prefill of {PREFILL_TOKENS} tokens"
    ids = prose(sitting, PREFILL_TOKENS)
    operations = sitting.model.shape.operations(prefill_work(len(ids)))
    race = Race(sitting, lambda engine: engine.generate(ids, 1), ["fma", "gemm"])
    result = Result(
        lines=[
            race.share_of_peak(work, "float32 GEMM peak", "gemm", operations, 0.85),
            race.share_of_peak(work, "bare FMA rate", "fma", operations),
        ],
        notes=[
            f"{work}: {operations / 1e9:.1f} billion operations are needed. "
            f"The GEMM peak was most often `{race.best_variant('gemm')}`."
        ],
    )
    race.add_llama_cpp(result, work, "float32", "F16", 1.2)
    race.add_llama_cpp(result, work, "int8", "Q8_0", 2)
    kernels = sitting.precisions["bfloat16"].loaded["details"]["matrix_kernels"]
    bfloat16 = 1.4 if "bfloat16 products" in kernels else 0.95
    race.add_precisions(result, work, {"bfloat16": bfloat16, "float16": 0.95, "int8": None})
    result.notes.append(f"{work}: the kernels for bfloat16 are `{kernels}`.")
    return result


def decode(sitting: Sitting) -> Result:
    work = "a decode step"
    ids = prose(sitting, DECODE_PROMPT_TOKENS)
    storage = sitting.assay.loaded["details"]["weight_storage"]
    if storage not in BYTES_PER_VALUE:
        raise BenchError(f"the runner stores the weights as {storage}, so their bytes cannot be counted")
    step_bytes = sitting.model.shape.step_bytes(storage)

    def step(engine: Runner | LlamaServer) -> Sample:
        # A difference, so that it does not matter where an engine ends its prefill.
        first = engine.generate(ids, 1)
        whole = engine.generate(ids, 1 + DECODE_STEPS)
        return Sample((whole.ms - first.ms) / DECODE_STEPS, tokens=whole.tokens)

    race = Race(sitting, step, ["read"])
    result = Result(
        lines=[race.share_of_peak(work, "memory read bandwidth", "read", step_bytes, 0.8)],
        notes=[
            f"{work}: the mean of {DECODE_STEPS} after {len(ids)} tokens. It reads {step_bytes / 1e6:.0f} MB "
            f"of {storage} weights. The bandwidth was most often `{race.best_variant('read')}`."
        ],
    )
    race.add_llama_cpp(result, work, "float32", "F16", 1.1)
    race.add_llama_cpp(result, work, "int8", "Q8_0", 1.1)
    race.add_precisions(result, work, {"bfloat16": 0.95, "float16": 0.95, "int8": 1.4})
    return result
