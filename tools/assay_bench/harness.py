"""`assay` itself, for the rows that measure what a user gets: its prompts, encoding and order of requests."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from .cases import Json
from .processes import output_of


@dataclass(frozen=True)
class Row:
    ms: float
    answer: str
    scores: dict[str, list[Json]]


class Harness:
    def __init__(self, program: Path, folder: Path) -> None:
        self._program = program
        self.folder = folder

    def init(self, table: Path, *flags: str) -> Path:
        suite = self.folder / f"{table.stem}.json"
        output_of([self._program, "init", table, "--out", suite, *flags])
        return suite

    def run(self, suite: str | Path, *flags: str | Path) -> dict[str, list[Row]]:
        """The measured rows by method, each in the order of case and repeat."""
        root = Path(mkdtemp(dir=self.folder))
        output_of([self._program, "run", suite, "--root", root, *flags])
        (file,) = root.glob("exploratory/*/*/rows.jsonl")
        measured = [row for row in map(json.loads, file.read_bytes().splitlines()) if not row["warmup"]]
        by_method = defaultdict(list)
        for row in sorted(measured, key=lambda row: (row["case"], row["repeat"])):
            by_method[row["method"]].append(Row(row["latency_ms"], row["text"], row.get("scores", {})))
        return dict(by_method)
