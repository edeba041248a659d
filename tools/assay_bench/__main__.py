"""Runs the rows and prints each as it ends. tools/bench starts this, and has the help text."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from .cases import MODEL, booleans_case, enum_case
from .changed_answers import changed_answers
from .engine_rows import decode, prefill
from .growth_rows import GrowthRow
from .processes import BenchError
from .scoring_rows import ScoringRow
from .search_rows import SearchRow, banking77, search_growth
from .sitting import Sitting
from .table import HEADER, Result

ROWS: dict[str, Callable[[Sitting], Result]] = {
    "fields-3": ScoringRow(
        "3 fields", "diagnostic", "support-double-charge", 2, 5, beside=("grammar", "baseline")
    ),
    "booleans-28": ScoringRow("28 booleans", "scaling", "booleans-28", 6, 3, prefix_cache_target=14),
    "enum-64": ScoringRow("64 values", "scaling", "enum-64", 7, 3),
    "enum-255": ScoringRow("255 values", "scaling", "enum-255", 20, 2),
    "long-context": ScoringRow("1,600-token context", "scaling", "long-context", 3, 3),
    "search-banking77": banking77,
    "search-255": SearchRow("255 values, `--prefix-cache`", "scaling", "enum-255", 3, prefix_cache=True),
    "search-3": SearchRow("3 fields", "diagnostic", "support-double-charge", 0.95, repeats_factor=4),
    "search-28": SearchRow("28 booleans", "scaling", "booleans-28", 0.95),
    "prefill": prefill,
    "decode": decode,
    "int8-answers": changed_answers,
    "search-1024": search_growth,
    "enum-1024": GrowthRow(1024, "values", enum_case),
    "booleans-256": GrowthRow(256, "booleans", booleans_case),
}
BANKING77_ROWS = ("search-banking77", "int8-answers")


def row_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in ROWS]:
        raise argparse.ArgumentTypeError(f"there is no row '{unknown[0]}'; the rows are {', '.join(ROWS)}")
    return list(dict.fromkeys(names))


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def server_program(text: str) -> Path:
    path = Path(text) / "llama-server" if Path(text).is_dir() else Path(text)
    if not path.is_file() or not os.access(path, os.X_OK):
        raise argparse.ArgumentTypeError(f"{path} is not a program; give the path of a llama-server")
    return path.absolute()


def input_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file; give BANKING77's test.csv")
    return Path(text)


def output_file(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write {path}; name a file in a folder that exists")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", add_help=False)
    parser.add_argument("--llama-cpp", type=server_program, metavar="PATH")
    parser.add_argument("--banking77", type=input_file, metavar="FILE")
    parser.add_argument("--only", type=row_names, metavar="ROW,...")
    parser.add_argument("--repeats", type=count, default=5, metavar="N")
    parser.add_argument("--threads", type=count, default=0, metavar="N")
    parser.add_argument("--json", type=output_file, metavar="FILE")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--check-options", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    possible = [name for name in ROWS if options.banking77 or name not in BANKING77_ROWS]
    options.only = options.only or possible
    if lacking := [name for name in options.only if name not in possible]:
        parser.error(f"the row {lacking[0]} needs --banking77")
    return options


def write_json(path: Path, sitting: Sitting, results: dict[str, Result]) -> None:
    rows = {
        name: {**vars(result), "lines": [line.record() for line in result.lines]}
        for name, result in results.items()
    }
    report = {"model": MODEL, "threads": sitting.threads, "setup": sitting.setup, "rows": rows}
    path.write_text(json.dumps(report, indent=2) + "\n")


def measure(options: argparse.Namespace) -> bool:
    """Returns whether all scores agreed."""
    results: dict[str, Result] = {}
    with Sitting(
        options.programs, options.llama_cpp, options.banking77, options.threads, options.repeats
    ) as sitting:
        print(f"{MODEL}, threads: {sitting.threads}\n\n{HEADER}", flush=True)
        try:
            for name in options.only:
                results[name] = ROWS[name](sitting)
                print("\n".join(line.markdown() for line in results[name].lines), flush=True)
                if options.json:
                    write_json(options.json, sitting, results)
        finally:
            print("", *(f"- {note}" for result in results.values() for note in result.notes), sep="\n")
    return all(result.scores_agree for result in results.values())


def main() -> int:
    options = parse_arguments()
    if options.check_options:
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if measure(options):
            return 0
    except (BenchError, OSError, KeyboardInterrupt) as error:
        print(f"assay: {str(error) or 'interrupted'}", file=sys.stderr)
        return 3
    print("assay: the scores disagree, so the two sides did not do the same work", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
