"""Gives the built programs their own copies of the libraries that they load, so that they run anywhere."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

IS_MACOS = sys.platform == "darwin"
# PyTorch's own floors.
OLDEST_GLIBC = 28
OLDEST_MACOS = "14_0"


class PackError(Exception):
    pass


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise PackError(f"{Path(command[0]).name} failed: {result.stderr.strip()}")
    return result.stdout


def needed_by(binary: Path) -> list[str]:
    if IS_MACOS:
        return re.findall(r"^\s+@rpath/(\S+)", output_of("otool", "-L", binary), re.MULTILINE)
    return output_of("patchelf", "--print-needed", binary).split()


def gather(programs: list[Path], toolchain: Path, folder: Path) -> list[Path]:
    """Copies to `folder` all that they load of the toolchain, which has neither PyTorch nor the C library."""
    pending, copies = list(programs), []
    while pending:
        for name in needed_by(pending.pop()):
            if (toolchain / "lib" / name).exists() and not (folder / name).exists():
                copies.append(Path(shutil.copyfile(toolchain / "lib" / name, folder / name)))
                pending.append(copies[-1])
    return copies


def without_folder(data: bytes, folder: Path) -> bytes:
    """OpenSSL and libcurl would trust whatever another machine has at the paths that they were built with."""
    path = os.fsencode(folder)
    return data.replace(path, b"/nonexistent".ljust(len(path), b"/")[: len(path)])


def detach(binary: Path, library_folder: str | None, built_in: list[Path]) -> None:
    """Strips it, and has it look for libraries in that folder, relative to its own, and nowhere else."""
    if IS_MACOS:
        output_of("strip", "-x", binary)
        if binary.suffix != ".dylib":
            output_of("install_name_tool", "-add_rpath", f"@loader_path/{library_folder or ''}", binary)
    else:
        output_of(os.environ["STRIP"], "--strip-unneeded", binary)
        # RPATH, unlike RUNPATH, wins over a cluster's LD_LIBRARY_PATH.
        rpath = ["--force-rpath", "--set-rpath", f"$ORIGIN/{library_folder}"]
        output_of("patchelf", *(rpath if library_folder else ["--remove-rpath"]), binary)
    data = binary.read_bytes()
    for folder in built_in:
        data = without_folder(data, folder)
    binary.write_bytes(data)
    if IS_MACOS:
        output_of("/usr/bin/codesign", "--force", "--sign", "-", binary)


def platform_tag(binaries: list[Path]) -> str:
    if IS_MACOS:
        return f"macosx_{OLDEST_MACOS}_arm64"
    versions = output_of(os.environ["READELF"], "--version-info", *binaries)
    minors = map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions))
    return f"manylinux_2_{max(OLDEST_GLIBC, *minors)}_x86_64"
