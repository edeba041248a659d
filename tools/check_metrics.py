#!/usr/bin/env python3
"""Check assay's accuracy and calibration figures against scikit-learn's and SciPy's on the same rows.

It shares no code with assay, and takes each answer from the row's text. It needs scikit-learn 1.7 or later.
Exits with 1 if a figure differs. docs/statistics.md gives the rules.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, brier_score_loss, confusion_matrix, f1_score
from synthetic_run import Object, synthetic_run

ROOT = Path(__file__).resolve().parent.parent
INVALID = "(invalid)"
FOLDS, SEED, BINS = 5, 42, 10
LOWEST, HIGHEST = 0.01, 100.0
TOLERANCE = 1e-9
FIT_TOLERANCE = 1e-5  # a minimiser that sees only the loss finds about half of a double's digits


@dataclass(frozen=True)
class Answer:
    """One graded field of one row. Labels are canonical JSON."""

    case: str  # of equal cases, the first id
    expected: str
    given: str
    scores: list[Object]


def label(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, sort_keys=True, ensure_ascii=False)


def strict_object(text: str) -> Object:
    """The answer, or nothing if it has bad syntax, a duplicate key or NaN."""

    def refuse(word: str) -> None:
        raise ValueError(word)

    def distinct(pairs: list[tuple[str, Any]]) -> Object:
        if len(dict(pairs)) < len(pairs):
            refuse("duplicate key")
        return dict(pairs)

    try:
        value = json.loads(text, object_pairs_hook=distinct, parse_constant=refuse)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def closed_list(schema: Object, part: Object) -> list[Any] | None:
    """The values of a boolean, an enum, a const or an integer range; None for anything else."""
    if "$ref" in part:
        return closed_list(schema, schema["$defs"][part["$ref"].rsplit("/", 1)[1]])
    if "anyOf" in part:
        lists = [closed_list(schema, branch) for branch in part["anyOf"]]
        return None if None in lists else [value for values in lists for value in values or []]
    if "enum" in part or "const" in part:
        return list(part["enum"]) if "enum" in part else [part["const"]]
    if part.get("type") == "integer" and "minimum" in part and "maximum" in part:
        return list(range(part["minimum"], part["maximum"] + 1))
    by_type: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
    return by_type.get(str(part.get("type")))


def bare_text(text: str) -> str:
    """What near copies have in common."""
    folded = re.sub(r"^(\s*(re|fw)\s*:)+", "", unicodedata.normalize("NFC", text).casefold())
    spaceless = "".join(folded.split())
    return "".join(c for c in spaceless if not unicodedata.category(c).startswith("P")) or spaceless


def is_graded(suite: Object, case: Object) -> bool:
    examples = [] if case.get("media") else case.get("examples", suite.get("examples")) or []
    return bool(case.get("expected")) and not any(
        bare_text(example["context"]) == bare_text(case["context"]) for example in examples
    )


def answers_by_field(suite: Object, rows: list[Object]) -> dict[str, list[Answer]]:
    cases = {case["id"]: case for case in suite["cases"] if is_graded(suite, case)}
    firsts: dict[str, str] = {}
    units = {
        name: firsts.setdefault(
            json.dumps([case.get("context", name), case.get("schema"), case.get("media")]), name
        )
        for name, case in sorted(cases.items())
    }
    fields = defaultdict(list)
    for row in rows:
        if row["case"] not in cases:
            continue
        case = cases[row["case"]]
        schema = case.get("schema") or suite["schema"]
        answer = strict_object(row["text"])
        for name, value in case.get("expected", {}).items():
            given = label(answer[name]) if name in answer else INVALID
            allowed = closed_list(schema, schema.get("properties", {}).get(name, {}))
            if allowed is not None and given not in map(label, [value, *allowed]):
                given = INVALID
            scores = row.get("scores", {}).get(name, [])
            if name not in answer or any(score["value"] == {} for score in scores):
                scores = []  # A nested object is graded whole.
            fields[name].append(Answer(units[row["case"]], label(value), given, scores))
    return fields


def fold_of_cases(cases: set[str]) -> dict[str, int]:
    """Shuffled by the generator of docs/methods.md, and dealt out."""
    order, state, mask = sorted(cases), SEED, 2**64 - 1
    for count in range(len(order), 1, -1):
        z = state = (state + 0x9E3779B97F4A7C15) & mask
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & mask
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & mask
        other = ((z ^ (z >> 31)) * count) >> 64
        order[count - 1], order[other] = order[other], order[count - 1]
    return {case: i % FOLDS for i, case in enumerate(order)}


def reliability(probabilities: Any, truth: Any) -> Object:
    confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    accuracies, confidences = calibration_curve(correct, confidence, n_bins=BINS, pos_label=True)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence), minlength=BINS)
    filled = zip(accuracies.tolist(), confidences.tolist(), strict=True)
    classes = list(range(probabilities.shape[1]))
    return {
        "ece": float(np.average(np.abs(accuracies - confidences), weights=counts[counts > 0])),
        "brier": float(brier_score_loss(truth, probabilities, labels=classes, scale_by_half=False)),
        "bins": [
            {"count": n}
            | dict(zip(("accuracy", "confidence"), next(filled) if n else (None, None), strict=True))
            for n in counts.tolist()
        ],
    }


def fit_temperature(logits: Any, truth: Any) -> float:
    on_label = logits[np.arange(len(truth)), truth]
    offered = np.isfinite(on_label)
    gaps = logits[offered] - on_label[offered, None]
    if not gaps[np.isfinite(gaps)].any():
        return 1.0

    def loss(log_temperature: float) -> float:
        return float(logsumexp(gaps / math.exp(log_temperature), axis=1).mean())

    limits = (math.log(LOWEST), math.log(HIGHEST))
    if gaps.max() <= 0:  # every label is on top, so the loss falls for ever
        return LOWEST
    inner = minimize_scalar(loss, bounds=limits, method="bounded", options={"xatol": 1e-10}).x
    return math.exp(min([*limits, inner], key=loss))


def fitted(logits: Any, truth: Any, cases: list[str]) -> Object | None:
    if len(set(cases)) < FOLDS:
        return None
    fold_of = fold_of_cases(set(cases))
    folds = np.array([fold_of[case] for case in cases])
    temperatures = [fit_temperature(logits[folds != i], truth[folds != i]) for i in range(FOLDS)]
    return {
        "temperature": fit_temperature(logits, truth),
        "fold_temperatures": temperatures,
        "out_of_fold": reliability(softmax(logits / np.array(temperatures)[folds, None], axis=1), truth),
    }


def coverage(probabilities: Any, truth: Any) -> Iterator[Object]:
    confidence = probabilities.max(axis=1)
    for tenths in range(1, 11):
        threshold = np.sort(confidence)[-math.ceil(tenths * len(truth) / 10)]
        kept = confidence >= threshold - 1e-12
        accuracy = accuracy_score(truth[kept], probabilities[kept].argmax(axis=1))
        yield {"coverage": float(kept.mean()), "threshold": float(threshold), "accuracy": float(accuracy)}


def accuracy_and_f1(fields: list[list[Answer]], choose: Callable[[Answer], str]) -> Object:
    expected = [[answer.expected for answer in field] for field in fields]
    given = [[choose(answer) for answer in field] for field in fields]
    f1 = [
        f1_score(a, b, labels=sorted({*a, *b} - {INVALID}), average="macro")
        for a, b in zip(expected, given, strict=True)
    ]
    accuracy = accuracy_score(np.concatenate(expected), np.concatenate(given))
    return {"accuracy": float(accuracy), "macro_f1": float(np.mean(f1))}


def normalised(fields: list[list[Answer]], length: Callable[[Object], int]) -> Object:
    def choose(answer: Answer) -> str:
        if not answer.scores:
            return INVALID
        return label(max(answer.scores, key=lambda score: score["log_likelihood"] / length(score))["value"])

    changed = sum(choose(answer) != answer.given for field in fields for answer in field)
    return accuracy_and_f1(fields, choose) | {"changed": changed}


def score_figures(fields: list[list[Answer]]) -> Object:
    scored = [answer for field in fields for answer in field if answer.scores]
    if not scored:
        return {"scores": None}
    # The last column is never offered: it stands for a label that is none of the options.
    logits = np.full((len(scored), max(len(answer.scores) for answer in scored) + 1), -np.inf)
    truth = np.full(len(scored), logits.shape[1] - 1)
    for i, answer in enumerate(scored):
        logits[i, : len(answer.scores)] = [score["log_likelihood"] for score in answer.scores]
        options = [label(score["value"]) for score in answer.scores]
        if answer.expected in options:
            truth[i] = options.index(answer.expected)
    probabilities = softmax(logits, axis=1)
    ranked = np.sort(probabilities, axis=1)
    allowed = float(np.median(np.minimum(np.exp(logsumexp(logits, axis=1)), 1)))
    if any(score.get("bound") for answer in scored for score in answer.scores):
        bounded = {
            "median_least_confidence": float(np.median(ranked[:, -1])),
            "median_most_allowed": allowed,
            "coverage": list(coverage(probabilities, truth)),
        }
        return {"scores": None, "bounded_scores": bounded}
    counted = all("token_count" in score for answer in scored for score in answer.scores)
    exact = {
        "median_margin": float(np.median(ranked[:, -1] - ranked[:, -2])),
        "median_allowed": allowed,
        "raw": reliability(probabilities, truth),
        "fitted": fitted(logits, truth, [answer.case for answer in scored]),
        "coverage": list(coverage(probabilities, truth)),
        "per_token": normalised(fields, lambda score: score["token_count"]) if counted else None,
        "per_byte": normalised(
            fields, lambda score: len(json.dumps(score["value"], ensure_ascii=False).encode())
        ),
    }
    return {"scores": exact}


def figures(fields: list[list[Answer]]) -> Object:
    labels = [[answer.expected for answer in field] for field in fields]
    floors = [DummyClassifier(strategy="most_frequent").fit(y, y).score(y, y) for y in labels]
    has_floor = all(len({answer.case for answer in field}) > 1 for field in fields)
    found = accuracy_and_f1(fields, lambda answer: answer.given)
    return {
        "accuracy": {"value": found["accuracy"]},
        "floor": float(np.average(floors, weights=[len(y) for y in labels])) if has_floor else None,
        "macro_f1": found["macro_f1"],
        **score_figures(fields),
    }


def confusion_counts(field: list[Answer]) -> dict[str, int]:
    expected, given = [answer.expected for answer in field], [answer.given for answer in field]
    labels = sorted({*expected, *given, INVALID})
    matrix = confusion_matrix(expected, given, labels=labels)
    return {f"{labels[i]} as {labels[j]}": int(matrix[i, j]) for i, j in np.argwhere(matrix)}


def quality(suite: Object, rows: list[Object]) -> Object:
    """A part of what `assay show --json` has under "quality", with the confusions as one object."""
    methods = {}
    for method in suite["methods"]:
        fields = answers_by_field(
            suite, [row for row in rows if row["method"] == method and not row["warmup"]]
        )
        if fields:
            methods[method] = {
                "overall": figures(list(fields.values())),
                "fields": {
                    name: figures([field]) | {"confusion_counts": confusion_counts(field)}
                    for name, field in fields.items()
                },
            }
    return {"methods": methods}


def leaves(due: Any, found: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(due, dict) and isinstance(found, dict):
        for key, value in due.items():
            yield from leaves(value, found.get(key, "(missing)"), f"{path}/{key}")
    elif isinstance(due, list) and isinstance(found, list) and len(due) == len(found):
        for i, pair in enumerate(zip(due, found, strict=True)):
            yield from leaves(pair[0], pair[1], f"{path}/{i}")
    else:
        yield path, due, found


def check(run: Path, program: str) -> bool:
    shown = subprocess.run([program, "show", run, "--json"], stdout=subprocess.PIPE, check=True).stdout
    found = json.loads(shown)["quality"]
    for method in found["methods"].values():
        for field in method["fields"].values():
            field["confusion_counts"] = {
                f"{label(item['expected'])} as {label(item['given']) if 'given' in item else INVALID}": item[
                    "count"
                ]
                for item in field["confusions"]
            }
    rows = [json.loads(line) for line in (run / "rows.jsonl").read_bytes().splitlines()]
    due = quality(json.loads((run / "suite.json").read_bytes()), rows)

    tally: Counter[bool] = Counter()
    largest = {False: 0.0, True: 0.0}
    for path, a, b in leaves(due, found):
        is_fitted, agrees = "/scores/fitted/" in path, a == b
        if isinstance(a, float) and isinstance(b, int | float):
            difference = abs(a - b) / max(1, abs(a))
            largest[is_fitted] = max(largest[is_fitted], difference)
            agrees = difference <= (FIT_TOLERANCE if is_fitted else TOLERANCE)
        tally[agrees] += 1
        if not agrees:
            print(f"{path}: assay has {b}, scikit-learn {a}")
    print(
        f"{run}: {tally[True]} of {tally.total()} figures agree; the largest difference is "
        f"{largest[False]:.1e}, and {largest[True]:.1e} after a temperature fit"
    )
    return tally[True] > 0 and tally[False] == 0


def write_fixture() -> None:
    suite, rows = synthetic_run()
    lines = [json.dumps(item, ensure_ascii=False) + "\n" for item in [suite, quality(suite, rows), *rows]]
    (ROOT / "tests/fixtures/scikit-learn-metrics.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--assay", default=str(ROOT / "tools/assay"), help="the program to check")
    parser.add_argument("--write-fixture", action="store_true", help="write the unit test's rows and results")
    arguments = parser.parse_args()
    if not arguments.runs and not arguments.write_fixture:
        parser.error("give a run's folder, or --write-fixture")
    for run in arguments.runs:
        if not (run / "rows.jsonl").is_file():
            parser.error(f"{run} is not a run's folder: it has no rows.jsonl")
    if arguments.write_fixture:
        write_fixture()
    verdicts = [check(run, arguments.assay) for run in arguments.runs]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
