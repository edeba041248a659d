"""Packs a finished build as a wheel, and prints its path. tools/wheel calls this, in the toolchain.

The wheel is the tree of `cmake --install`, put under Python's own prefix. Only the runner moves, to libexec/,
since a command of its name must first find PyTorch.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from libraries import PackError, detach, gather, output_of, platform_tag

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ENTRY_POINTS = """[console_scripts]
assay-libtorch = assay_runners:libtorch
assay-transformers = assay_runners:transformers
"""


def transformers_requirements() -> list[str]:
    """The pins of the launcher's environment, but for torchvision, whose release goes with PyTorch's."""
    pins = re.findall(r"- (\S+==\S+)", (ROOT / "environments/transformers.yml").read_text())
    return ["torchvision" if pin.startswith("torchvision") else pin for pin in pins]


def metadata(version: str, torch: str) -> str:
    lines = [
        "Metadata-Version: 2.4",
        "Name: assay",
        f"Version: {version}",
        "Summary: A benchmark and reproducibility harness for language models that return structured answers",
        "License-File: LICENSE",
        "License-File: NOTICE",
        "Requires-Python: >=3.10",
        f"Requires-Dist: torch=={torch}",
        "Provides-Extra: transformers",
        *(f'Requires-Dist: {pin}; extra == "transformers"' for pin in transformers_requirements()),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", (ROOT / "README.md").read_text()])


def stage_tree(build: Path, toolchain: Path, data: Path) -> str:
    """Fills the wheel's .data folder, and returns its platform's tag."""
    prefix = data / "data"
    output_of("cmake", "-E", "env", "--unset=DESTDIR", "cmake", "--install", build, "--prefix", prefix)
    private = prefix / "libexec/assay"
    private.parent.mkdir()
    (prefix / "bin").rename(private)
    (data / "scripts").mkdir()
    harness = (private / "assay").rename(data / "scripts/assay")
    runner = list(private.iterdir())
    libraries = gather([harness, *runner], toolchain, private)

    # With the cache folder, and the crates' sources, which their messages name.
    built_in = [toolchain, toolchain.parents[1], Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")]
    detach(harness, "../libexec/assay", built_in)
    # The runner's command says where to look, with PyTorch's folder first.
    for binary in [*runner, *libraries]:
        detach(binary, None, built_in)
    return platform_tag([harness, *runner, *libraries])


def pack(build: Path, toolchain: Path, torch: str, out: Path) -> Path:
    version = f"{output_of(build / 'bin/assay', '--version').split()[1]}+torch{torch}"
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "stage")
        tag = f"py3-none-{stage_tree(build, toolchain, stage / f'assay-{version}.data')}"
        commands = (HERE / "assay_runners.py").read_text()
        (stage / "assay_runners.py").write_text(commands.replace("@TORCH@", torch))

        info = stage / f"assay-{version}.dist-info"
        (info / "licenses").mkdir(parents=True)
        for file in (ROOT / "LICENSE", HERE / "NOTICE"):
            shutil.copy(file, info / "licenses")
        (info / "METADATA").write_text(metadata(version, torch))
        (info / "entry_points.txt").write_text(ENTRY_POINTS)
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: assay\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        output_of(sys.executable, "-Es", "-m", "wheel", "pack", stage, "--dest-dir", scratch)
        wheel = next(Path(scratch).glob("*.whl"))
        return Path(shutil.move(wheel, out / wheel.name))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--build", "--toolchain", "--out"):
        parser.add_argument(flag, type=Path, required=True)
    parser.add_argument("--torch", required=True)
    arguments = parser.parse_args()
    try:
        print(pack(arguments.build, arguments.toolchain, arguments.torch, arguments.out))
    except (PackError, OSError) as error:
        print(f"assay: {error}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
