#!/usr/bin/env python3
"""Runs assay's device checks, golden matrix and scaling suite on this machine's GPU, offline.

Run it with the Python that has PyTorch. Exit code: 0 all passed, 1 a check failed, 2 bad input, 3 the machine
cannot run a step.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import random_model
import steps

BUNDLE = Path(__file__).resolve().parent


class UnfitError(Exception):
    """The machine or the bundle cannot run the check."""


def install(bundle: Path, home: Path) -> str:
    """Installs the bundle's wheel in `home` alone, and returns the version of this Python's PyTorch."""
    wheel = next(bundle.glob("assay-*.whl"), None)
    if wheel is None:
        raise UnfitError(f"{bundle} has no wheel; copy the whole bundle")
    try:
        torch = importlib.metadata.version("torch")
    except importlib.metadata.PackageNotFoundError as error:
        raise UnfitError(
            f"{sys.executable} has no PyTorch; run this script with the Python that has it"
        ) from error
    if f"+torch{torch.partition('+')[0]}-" not in wheel.name:
        raise UnfitError(
            f"{wheel.name} is not for PyTorch {torch}; make the bundle with --torch for that release"
        )
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install", "--no-index"]
    result = subprocess.run(
        [*pip, "--no-deps", "--target", home, wheel], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise UnfitError(f"pip cannot install the wheel:\n{result.stderr}")
    return torch


def find_device(devices: list[dict[str, object]], wanted: str) -> str:
    """Returns the description of the wanted device among those that `assay doctor` lists."""
    matches = [device for device in devices if wanted in (device["name"], str(device["name"]).split(":")[0])]
    # To assay, a bare `cuda` is the first GPU.
    if matches and matches[0]["usable"]:
        return f"{matches[0]['name']} ({matches[0]['detail']})"
    cause = (
        matches[0]["detail"] if matches else "the runner lists " + ", ".join(str(d["name"]) for d in devices)
    )
    raise UnfitError(
        f"there is no usable {wanted} device: {cause}. See whether nvidia-smi works; "
        "--device cpu --small tries the bundle without a GPU"
    )


def list_devices(home: Path, environment: dict[str, str]) -> list[dict[str, object]]:
    doctor = [str(home / "bin/assay"), "doctor", "--json"]
    try:
        result = subprocess.run(doctor, env=environment, capture_output=True, text=True, check=False)
    except PermissionError as error:
        raise UnfitError(
            f"programs cannot be run from {home.parent}; set TMPDIR to another folder"
        ) from error
    try:
        return list(json.loads(result.stdout)["devices"])
    except (ValueError, KeyError) as error:
        raise UnfitError(f"the programs do not start here:\n{result.stderr}{result.stdout}") from error


def check(device: str, out: Path, small: bool, home: Path) -> int:
    torch_version = install(BUNDLE, home)
    environment = {
        **{name: value for name, value in os.environ.items() if name != "ASSAY_HOME"},
        "HF_HOME": str(home / "hub"),
        "HF_HUB_OFFLINE": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")])),
    }
    description = find_device(list_devices(home, environment), device)

    out.mkdir(parents=True, exist_ok=True)
    shape = random_model.SMALL if small else random_model.FULL
    print(f"gpu-check: writing {shape.name}", file=sys.stderr, flush=True)
    random_model.write_model(shape, BUNDLE / "tokenizer", home / shape.name)
    checker = steps.Checker(home, home / shape.name, out, device, small, environment)
    checker.device_checks()
    checker.golden_matrix(BUNDLE / "tiny-gemma4")
    checker.timings()
    checker.generation()

    code = steps.exit_code(checker.outcomes)
    verdict = {0: "passed", 1: "FAILED: a check failed", 3: "INCOMPLETE: a step could not be run"}[code]
    title = f"{shape.name} on {description}, PyTorch {torch_version}"
    report = f"{title}\n\n{steps.table(checker.outcomes)}\n{verdict}\n"
    (out / "report.txt").write_text(report)
    print(f"{report}runs, golden files and log.txt: {out}")
    return code


def main() -> int:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N, mps or cpu")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="a new or empty folder; by default gpu-check-TIME"
    )
    parser.add_argument("--small", action="store_true", help="a tiny shape and two cases, to try the bundle")
    arguments = parser.parse_args()
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", arguments.device):
        parser.error(f"--device is {arguments.device!r}; use cuda, cuda:N, mps or cpu")
    out = (arguments.out or Path(time.strftime("gpu-check-%Y%m%d-%H%M%S"))).absolute()
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            parser.error(f"{out} is not an empty folder; name a new one")
        with tempfile.TemporaryDirectory(prefix="gpu-check-") as home:
            return check(arguments.device, out, arguments.small, Path(home))
    except (UnfitError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("gpu-check: interrupted", file=sys.stderr)
    return 3


if __name__ == "__main__":
    sys.exit(main())
