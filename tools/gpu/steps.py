"""The steps of a GPU check, each one call of assay, and their report."""

from __future__ import annotations

import importlib.util
import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PUBLISHED_MS = {"H100": 43.76, "L40S": 54.12, "M2 Max": 393.20}
BOOLEANS = "booleans-28"
GENERATION_REPEATS = 5


@dataclass(frozen=True)
class Outcome:
    step: str
    code: int
    seconds: float
    detail: str


@dataclass
class Checker:
    """Runs the steps. One that fails does not stop the rest, since the machine may be hard to get again."""

    home: Path
    model: Path
    out: Path
    device: str
    small: bool
    environment: dict[str, str]
    outcomes: list[Outcome] = field(default_factory=list)

    def step(self, name: str, describe: Callable[[Any], str], *arguments: str | Path) -> None:
        words = [*map(str, arguments), "--root", str(self.out), "--json"]
        print(f"gpu-check: {name}", file=sys.stderr, flush=True)
        start = time.monotonic()
        result = subprocess.run(
            [self.home / "bin/assay", *words],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        with (self.out / "log.txt").open("a") as log:
            log.write(
                f"$ assay {shlex.join(words)}\n{result.stderr}{result.stdout}exit {result.returncode}\n\n"
            )
        code = result.returncode
        if code != 0:
            detail = cause_of(result)
        else:
            try:
                detail = describe(json.loads(result.stdout))
            except (ValueError, LookupError, TypeError, OSError) as error:
                code, detail = 3, f"cannot read the result: {error!r}"
        self.outcomes.append(Outcome(name, code, time.monotonic() - start, detail))
        # A run that is killed at a time limit leaves what it has found.
        (self.out / "report.txt").write_text(table(self.outcomes))

    def run(self, name: str, describe: Callable[[Any], str], suite: str, *flags: str) -> None:
        self.step(name, describe, "run", suite, "--model", self.model, "--device", self.device, *flags)

    def device_checks(self) -> None:
        for dtype in ("float32", "float16", "bfloat16"):
            one_request = ["--limit=1", "--methods=constrained", "--repeats=1", "--warmups=0"]
            flags = [f"--dtype={dtype}", f"--label=checks-{dtype}", *one_request]
            self.run(f"device checks, {dtype}", describe_checks, "diagnostic", *flags)

    def golden(self, name: str, model: Path, file: Path) -> None:
        # The label keeps this machine's entries apart from the reference, even if the device is a CPU.
        flags: list[str | Path] = ["--model", model, "--device", self.device, "--label=gpu-check"]
        self.step(f"golden check, {name}", describe_comparison, "golden", "check", file, "--explain", *flags)
        self.step(f"golden record, {name}", describe_record, "golden", "record", "--out", file, *flags)

    def golden_matrix(self, tiny_gemma: Path) -> None:
        name = "tiny-gemma4.golden.json"
        shipped = Path(shutil.copyfile(self.home / "share/assay/manifests" / name, self.out / name))
        self.golden("tiny Gemma 4", tiny_gemma, shipped)
        # Random draws may differ between processors, so these weights get their reference here.
        file = self.out / f"{self.model.name}.golden.json"
        on_cpu: list[str | Path] = ["--out", file, "--model", self.model, "--device=cpu"]
        self.step("golden reference, LFM2", describe_record, "golden", "record", *on_cpu)
        self.golden("LFM2", self.model, file)

    def timings(self) -> None:
        few = ["--repeats=1", "--warmups=0"]
        cases = [f"--cases=enum-64,{BOOLEANS}", *few] if self.small else []
        self.run(
            "scaling, float16", describe_scaling, "scaling", "--dtype=float16", "--label=scaling", *cases
        )
        # The published procedure encodes a candidate apart from its field's name.
        flags = [
            "--dtype=float16",
            f"--cases={BOOLEANS}",
            "--methods=constrained",
            "--candidate-encoding=split",
        ]
        flags += few if self.small else ["--repeats=30", "--warmups=5"]
        self.run("28 booleans", self.describe_booleans, "scaling", *flags, "--label=booleans")
        cached = ["--prefix-cache", "--label=booleans-cached"]
        self.run("28 booleans, prefix cache", describe_latency, "scaling", *flags, *cached)

    def generation(self) -> None:
        flags = ["--dtype=float16", f"--cases={BOOLEANS}", "--methods=baseline", "--warmups=1"]
        flags.append(f"--repeats={1 if self.small else GENERATION_REPEATS}")
        plain = ["--kernels=reference", "--label=baseline-plain"]
        self.run("baseline, reference kernels", describe_generation, "scaling", *flags, *plain)
        self.run("baseline", self.describe_against_generate, "scaling", *flags, "--label=baseline")

    def describe_against_generate(self, summary: Any) -> str:
        if importlib.util.find_spec("transformers") is None:
            return f"{describe_generation(summary)}; this Python has no transformers to compare with"
        row = last_row(summary)
        sizes = (row["prompt_tokens"], len(row["tokens"]), 1 if self.small else GENERATION_REPEATS)
        script = Path(__file__).with_name("time_generate.py")
        words = [sys.executable, *map(str, (script, self.model, self.device, *sizes))]
        result = subprocess.run(words, env=self.environment, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return f"{describe_generation(summary)}; transformers failed: {cause_of(result)}"
        ratio = float(result.stdout) / summary["methods"]["baseline"]["latency_median_ms"]
        return f"{describe_generation(summary)}; {ratio:.1f} times as fast as transformers' generate"

    def describe_booleans(self, summary: Any) -> str:
        caveat = ", not comparable with --small" if self.small else ""
        published = ", ".join(f"{machine} {ms:.2f} ms" for machine, ms in PUBLISHED_MS.items())
        return f"{describe_latency(summary)}; published (second-hand): {published}{caveat}"


def cause_of(result: subprocess.CompletedProcess[str]) -> str:
    try:
        return str(json.loads(result.stdout)["failures"][0]).splitlines()[0]
    except (ValueError, LookupError, TypeError):
        lines = result.stderr.strip().splitlines()
        return lines[-1] if lines else f"assay ended with status {result.returncode}"


def describe_checks(summary: Any) -> str:
    record = json.loads(Path(summary["run"], "run.json").read_bytes())
    checks = record["sittings"][0]["device_checks"]
    worst = max(
        (check for check in checks if check["tolerance"]), key=lambda c: c["deviation"] / c["tolerance"]
    )
    graphs = record["route"]["details"].get("cuda_graphs")
    closest = f"closest: {worst['name']}, {worst['deviation']:.2g} of {worst['tolerance']:.2g} allowed"
    return f"{len(checks)} checks; {closest}" + (f"; CUDA graphs: {graphs}" if graphs else "")


def last_row(summary: Any) -> Any:
    return json.loads(Path(summary["run"], "rows.jsonl").read_bytes().splitlines()[-1])


def describe_generation(summary: Any) -> str:
    median = summary["methods"]["baseline"]["latency_median_ms"]
    return f"median {median:.1f} ms for {len(last_row(summary)['tokens'])} tokens"


def describe_comparison(verdict: Any) -> str:
    return f"{len(verdict['compared'])} configurations give the CPU's tokens and states"


def describe_record(result: Any) -> str:
    return ", ".join(result["recorded"])


def describe_scaling(summary: Any) -> str:
    medians = (
        f"{c['case']} {c['methods']['constrained']['latency_median_ms']:.1f}" for c in summary["cases"]
    )
    return f"constrained, median ms: {', '.join(medians)}"


def describe_latency(summary: Any) -> str:
    figures = summary["methods"]["constrained"]
    return f"median {figures['latency_median_ms']:.1f} ms, mean {figures['latency_mean_ms']:.1f} ms"


def exit_code(outcomes: list[Outcome]) -> int:
    """1 if a check failed, else 3 if a step could not be run, else 0."""
    codes = {outcome.code for outcome in outcomes}
    return 1 if 1 in codes else 0 if codes == {0} else 3


def table(outcomes: list[Outcome]) -> str:
    width = max(len(outcome.step) for outcome in outcomes)
    lines = [f"{'step':{width}}  result  seconds  detail"]
    for outcome in outcomes:
        result = {0: "ok", 1: "FAILED"}.get(outcome.code, "ERROR")
        lines.append(f"{outcome.step:{width}}  {result:6}  {outcome.seconds:7.0f}  {outcome.detail}")
    return "\n".join(lines) + "\n"
