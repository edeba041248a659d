"""A folder in which the manual's commands work as in a checkout, quickly and with no network.

In the manual                  Here
`assay` and `tools/assay`      the built program
the pinned models of the hub   tiny checkpoints, in a cache of the folder's own
the shipped suites             the same less three cases, measured once and with short answers
the transformers runner        the LibTorch runner
`my-model` and `tickets.csv`   a tiny checkpoint and a small table, as the reader's own
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
import shutil
from pathlib import Path

from manual import ROOT, read_page
from program import PROGRAM

FIXTURES = ROOT / "tests/fixtures"
# The tiny tokenizers need several times as many tokens for a text.
CONTEXT_LENGTH = 32768
SLOWEST_CASES = ("enum-64", "enum-255", "long-context")
# A block that lacks its mark must fail, and not install a package or reach a host.
OUTWARD_PROGRAMS = ("conda", "curl", "git", "mamba", "micromamba", "sbatch", "srun", "ssh", "wget")


def update_json(path: Path, **changes: object) -> None:
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def copy_model(fixture: str, folder: Path) -> None:
    shutil.copytree(FIXTURES / fixture, folder)
    update_json(folder / "config.json", max_position_embeddings=CONTEXT_LENGTH)


def cache_pinned_models(folder: Path) -> None:
    """Under the commits that the manual lists, so a commit that is wrong there is not found."""
    pins = read_page(ROOT / "docs/models.md").sections()["pinned-revisions"]
    for model, commit in re.findall(r"(?m)^\| `(\S+)`.* \| `(\w{40})` \|", pins):
        name = model.replace("/", "--")
        cache = folder / "hub" / f"models--{name}"
        snapshot = cache / "snapshots" / commit
        copy_model("tiny-lfm2" if "LFM2" in model else "tiny-qwen3", snapshot)
        (cache / "refs").mkdir()
        (cache / "refs/main").write_text(commit)

        manifest = folder / "manifests" / f"{name}.json"
        if manifest.exists():
            files = {}
            for file in json.loads(manifest.read_bytes())["files"]:
                if not (snapshot / file).exists():
                    (snapshot / file).write_text("{}")
                content = (snapshot / file).read_bytes()
                files[file] = {"size_bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
            update_json(manifest, files=files)


def shorten_suite(path: Path) -> None:
    update_json(path, warmups=0, repeats=1, max_new_tokens=16)
    if cases := json.loads(path.read_bytes()).get("cases"):
        update_json(path, cases=[case for case in cases if case["id"] not in SLOWEST_CASES])


def write_script(path: Path, line: str) -> None:
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def write_tickets(path: Path) -> None:
    problems = {
        "billing": "I was charged twice",
        "delivery": "My parcel is late",
        "login": "I cannot sign in",
    }
    moods = {"yes": "Fix it now!", "no": "There is no rush."}
    rows = [
        f"{problems[topic]} since day {day} of this month. {moods[urgent]},{topic},{urgent}\n"
        for day, topic, urgent in itertools.product(range(1, 41), problems, moods)
    ]
    path.write_text("".join(["text,topic,urgent\n", *rows]))


def make_scratch_checkout(folder: Path) -> dict[str, str]:
    """Fills the empty `folder`, and returns the environment for commands that run in it."""
    shutil.copytree(ROOT / "manifests", folder / "manifests")
    shutil.copytree(ROOT / "suites", folder / "suites")
    for suite in folder.glob("suites/*.json"):
        shorten_suite(suite)
    cache_pinned_models(folder)
    copy_model("tiny-llama", folder / "my-model")
    write_tickets(folder / "tickets.csv")
    (folder / "tests").mkdir()
    (folder / "tests/fixtures").symlink_to(FIXTURES)

    tools = folder / "tools"
    tools.mkdir()
    (tools / "assay").symlink_to(PROGRAM)
    write_script(tools / "assay-transformers", '[ "$1" = --install ] || exec "$RUNNER"')
    for name in OUTWARD_PROGRAMS:
        write_script(tools / name, f"echo 'a block that needs {name} must be marked as not run' >&2; exit 1")
    return {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "HOME": str(folder / "home"),
        "ASSAY_HOME": str(folder),
        "HF_HUB_CACHE": str(folder / "hub"),
        "HF_HUB_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
        "RUNNER": str(PROGRAM.with_name("assay-libtorch")),
        # Threads that spin would crawl beside the other tests.
        "OMP_WAIT_POLICY": "passive",
    }
