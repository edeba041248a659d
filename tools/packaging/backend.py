"""The hooks through which pip builds the wheel (PEP 517)."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class UnsupportedOperation(Exception):
    """The name by which a front end knows that there is no source distribution."""


def installed_torch() -> str:
    """Empty if there is none. -E lifts pip's isolation of the build, which hides what is installed."""
    script = "import importlib.metadata as m; print(m.version('torch'))"
    found = subprocess.run([sys.executable, "-E", "-c", script], capture_output=True, text=True, check=False)
    return found.stdout.strip().partition("+")[0]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    # By default for the PyTorch that is there, which pip would otherwise replace.
    torch = (config_settings or {}).get("torch") or os.environ.get("ASSAY_TORCH") or installed_torch()
    command = [
        str(ROOT / "tools/wheel"),
        f"--out={wheel_directory}",
        *([f"--torch={torch}"] if torch else []),
    ]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    built = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        sys.exit(built.returncode)
    return Path(built.stdout.strip()).name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    raise UnsupportedOperation("assay has no source distribution; build a wheel, or install from git")
