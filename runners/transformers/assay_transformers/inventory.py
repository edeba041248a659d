"""What this process runs on and is made from. Nothing here holds a path, a host name or a user name."""

import ctypes
import functools
import hashlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from .hardware import detect_hardware, read_if_there
from .messages import Json

RUNNER = Path(__file__).resolve().parents[1]
CHECKOUT = RUNNER.parent.parent
OWN_FILE = re.compile(r"runners/transformers/(\w+/)?\w+(?<!_test)\.py|environments/transformers[\w-]*\.yml")


@functools.cache
def packages() -> list[Json]:
    records = [record.stem.rsplit("-", 2) for record in Path(sys.prefix, "conda-meta").glob("*-*-*.json")]
    found = {("conda", name): (version, build) for name, version, build in records}
    # Of two with one name, the first on the path is the one that Python imports.
    for distribution in importlib.metadata.distributions():
        metadata = distribution.metadata
        is_condas = records and (distribution.read_text("INSTALLER") or "").strip() == "conda"
        if "Name" in metadata and not is_condas:
            name = re.sub(r"[-_.]+", "-", metadata["Name"]).lower()
            found.setdefault(("pypi", name), (metadata["Version"], ""))
    return [
        {"kind": kind, "name": name, "version": version, "build": build}
        for (kind, name), (version, build) in sorted(found.items())
    ]


def loaded_libraries() -> list[str]:
    if sys.platform == "darwin":
        system = ctypes.CDLL(None)
        system._dyld_get_image_name.restype = ctypes.c_char_p
        images = map(system._dyld_get_image_name, range(1, system._dyld_image_count()))
        return sorted({Path(os.fsdecode(image)).resolve().name for image in images if image})
    code = r"^\S+ ..x. .*/([^/\n]+\.so(?:\.[^/\s]+)?)(?: \(deleted\))?$"
    return sorted(set(re.findall(code, read_if_there("/proc/self/maps"), re.MULTILINE)))


def git(*arguments: str | Path) -> list[str]:
    """The lines that git prints; none if it fails or is not installed."""
    try:
        return subprocess.check_output(
            ["git", *arguments], cwd=CHECKOUT, text=True, errors="replace", stderr=subprocess.DEVNULL
        ).splitlines()
    except (OSError, subprocess.CalledProcessError):
        return []


@functools.cache
def source() -> Json:
    paths = {f"runners/transformers/{path.relative_to(RUNNER)}": path for path in RUNNER.rglob("*.py")}
    paths |= {f"environments/{path.name}": path for path in CHECKOUT.glob("environments/*.yml")}
    paths = {name: path for name, path in sorted(paths.items()) if OWN_FILE.fullmatch(name)}
    files = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in paths.items()}
    # Without this test, a copy that was unpacked inside another repository would report that one's commit.
    commit = git("rev-parse", "--verify", "HEAD") if (CHECKOUT / ".git").exists() else []
    if not commit:
        return {"commit": None, "differs_from_commit": None, "files": files}
    # Blobs are compared, because `git status` would lock the index.
    entries = [line.split("\t", 1) for line in git("ls-tree", "-r", commit[0], "runners", "environments")]
    committed = {name: entry.split()[2] for entry, name in entries if OWN_FILE.fullmatch(name)}
    present = dict(zip(paths, git("hash-object", "--", *paths.values()), strict=False))
    return {"commit": commit[0], "differs_from_commit": present != committed, "files": files}


def take_inventory() -> Json:
    return {
        "hardware": asdict(detect_hardware()),
        "software": {
            "compiler": f"{platform.python_implementation()} {platform.python_version()}",
            "flags": "",
            "packages": packages(),
            "libraries": loaded_libraries(),
        },
        "source": source(),
        "load_average": round(os.getloadavg()[0], 2),
    }
