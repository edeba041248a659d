"""The wheel's assay-libtorch and assay-transformers, which start the runners on this Python's PyTorch."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import NoReturn

BUILT_FOR_TORCH = "@TORCH@"


def fail(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(3)


def prefix() -> Path:
    return Path(sys.argv[0]).resolve().parent.parent


def folders_of(package: str) -> list[Path]:
    """Without importing it, which takes seconds."""
    spec = importlib.util.find_spec(package)
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or []]


def find_torch() -> Path:
    """No two releases of LibTorch promise each other's binary interface."""
    version_files = [file for folder in folders_of("torch") for file in folder.glob("version.py")]
    found = re.search(r"__version__ = .([^+'\"]+)", version_files[0].read_text()) if version_files else None
    release = found[1] if found else "none"
    if release != BUILT_FOR_TORCH:
        fail(
            f"this assay needs PyTorch {BUILT_FOR_TORCH}, and {sys.executable} has {release}; "
            f"`pip install torch=={BUILT_FOR_TORCH}`, or install a wheel of assay for your release"
        )
    return version_files[0].parent


def libtorch() -> NoReturn:
    own = prefix() / "libexec/assay"
    # PyTorch's first, for its OpenMP runtime.
    folders = [find_torch() / "lib"]
    if sys.platform == "darwin":
        # Not assay's own: on this path they would also replace the system's libraries of their names.
        variable = "DYLD_LIBRARY_PATH"
    else:
        variable = "LD_LIBRARY_PATH"
        # LibTorch finds these by itself only in its own site-packages.
        folders += [own, *(lib for folder in folders_of("nvidia") for lib in sorted(folder.glob("*/lib")))]
    path = ":".join(filter(None, [*map(str, folders), os.environ.get(variable)]))
    program = str(own / "assay-libtorch")
    os.execve(program, [program, *sys.argv[1:]], {**os.environ, variable: path})


def transformers() -> NoReturn:
    if not folders_of("transformers"):
        fail('this Python has no transformers; add assay\'s extra: pip install "WHEEL[transformers]"')
    main = prefix() / "share/assay/runners/transformers/main.py"
    os.execv(sys.executable, [sys.executable, str(main), *sys.argv[1:]])
