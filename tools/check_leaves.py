#!/usr/bin/env python3
"""Check assay's grades, leaf figures and micro-F1 against those that docs/suite-file.md gives the same rows.

It shares no code with assay, and takes each answer from the row's text. It needs scikit-learn and SciPy.
Exits with 1 if a grade or a figure differs.
"""

import argparse
import json
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Context, Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from check_metrics import is_graded, strict_object
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import f1_score
from synthetic_run import Object

Place = tuple[str, ...]
ABSENT = object()
WIDE = Context(prec=1000, traps=[])
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,9})?", re.ASCII)
KINDS = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
DAYS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d"]
VALUE_RULES = {"text", "tolerance", "date", "exact"}
ORDERS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y"}


def kind(value: Any) -> str:
    return "absent" if value is ABSENT else KINDS.get(type(value), "null")


def steps(pointer: str) -> Place:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])


def parts(root: Object, schema: Any, value: Any) -> list[Object]:
    """The schema, what it refers to, and of each union the first branch that fits."""
    if not isinstance(schema, dict):
        return []
    found, target = [schema], root
    if "$ref" in schema:
        for step in steps(unquote(schema["$ref"])):
            target = target[step]
        found += parts(root, target, value)
    found += [part for branch in schema.get("allOf", []) for part in parts(root, branch, value)]
    for union in filter(None, [schema.get("anyOf"), schema.get("oneOf")]):
        branches = [parts(root, branch, value) for branch in union]
        best = max(branches, key=lambda branch: min((fit(part, value) for part in branch), default=4))
        found += best if all(fit(part, value) for part in best) else [{"enum": []}]
    return found


def fit(part: Object, value: Any) -> int:
    """How many of the four tests for a union's branch it passes in a row."""

    def offers(schema: Any, given: Any) -> bool:
        return not isinstance(schema, dict) or given in schema.get("enum", [schema.get("const", given)])

    named = part.get("properties", {})
    present = value if isinstance(value, dict) and "properties" in part else None
    types = str(part.get("type", kind(value))).replace("integer", "number")
    passed = [kind(value) in types and offers(part, value)]
    passed += [
        all(given is None or offers(named.get(name), given) for name, given in (present or {}).items())
    ]
    passed += [present is None or set(part.get("required", [])) <= present.keys()]
    passed += [present is None or present.keys() <= named.keys()]
    return [*passed, False].index(False)


def omitted(root: Object, schema: Any) -> Any:
    stated = [part["default"] for part in parts(root, schema, ABSENT) if "default" in part]
    own_type = schema.get("type") if isinstance(schema, dict) and "properties" not in schema else None
    return stated[0] if stated else [] if own_type == "array" else {} if own_type == "object" else None


def filled(root: Object, schema: Any, value: Any) -> Any:
    """With each omitted optional property as its default, or else null."""
    found = parts(root, schema, value)
    for part in found:
        if isinstance(value, list):
            first, rest = part.get("prefixItems", []), part.get("items")
            if isinstance(rest, list):
                first, rest = rest, part.get("additionalItems")
            value = [filled(root, first[i] if i < len(first) else rest, item) for i, item in enumerate(value)]
        elif isinstance(value, dict):
            named, rest = part.get("properties", {}), part.get("additionalProperties")
            optional = named.keys() - {name for p in found for name in p.get("required", [])}
            defaults = {name: omitted(root, named[name]) for name in optional}
            value = {name: filled(root, named.get(name, rest), v) for name, v in (defaults | value).items()}
    return value


def rules_at(grading: Object, place: Place) -> Object:
    """The rules of the pointers to a place. One that spells a key out replaces the others' value rules."""
    found: Object = {}
    for pointer in sorted(grading, key=lambda p: [step != "*" for step in steps(p)]):
        path, rules = steps(pointer), grading[pointer]
        if len(path) == len(place) and all(a in (b, "*") for a, b in zip(path, place, strict=True)):
            own: Object = {}
            for rule in rules if isinstance(rules, list) else [rules]:
                own |= rule if isinstance(rule, dict) else {rule: None}
            found = {k: v for k, v in found.items() if k == "unordered" or not own.keys() & VALUE_RULES} | own
    return found


def folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def number(value: Any) -> Decimal | None:
    return Decimal(str(value)) if NUMBER.fullmatch(str(value)) else None


def day(text: str, order: str | None) -> date | None:
    noise = r"t?\d+:\d\d.*|\b(mon|tue|wed|thu|fri|sat|sun|of|at)[a-z]*|(?<=\d)(st|nd|rd|th)\b|[-./,]"
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", re.sub(r"\bsept\b", "sep", text.lower()))
    bare, days = " ".join(re.sub(noise, " ", text).split()), set()
    for form in DAYS + [form for name, form in ORDERS.items() if order in (name, None)]:
        with suppress(ValueError):
            days.add(datetime.strptime(bare, form).date())
    return days.pop() if len(days) == 1 else None


def same(rules: Object, a: Any, b: Any) -> bool:
    x, y = number(a), number(b)
    if "tolerance" in rules and x is not None and y is not None:
        return a == b or WIDE.abs(WIDE.subtract(x, y)) <= Decimal(str(rules["tolerance"]))
    if isinstance(a, str) and isinstance(b, str):
        if "text" in rules and folded(a) == folded(b):
            return True
        if "date" in rules and day(a, rules["date"]) is not None:
            return day(a, rules["date"]) == day(b, rules["date"])
    return kind(a) == kind(b) and bool(a == b)


def members(value: Any) -> Object:
    if isinstance(value, list):
        return {str(i): item for i, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def leaf_count(grading: Object, place: Place, value: Any) -> int:
    if "ignore" in rules_at(grading, place):
        return 0
    below = sum(leaf_count(grading, (*place, key), item) for key, item in members(value).items())
    return below + isinstance(value, str | int | float)


def match(grading: Object, place: Place, rules: Object, a: Any, b: Any) -> tuple[bool, int]:
    """Whether the given b is correct for the expected a, and how many leaves are right."""
    own = rules_at(grading, place)
    rules = own if own.keys() & VALUE_RULES else rules
    if "ignore" in own:
        return True, 0
    if kind(a) != kind(b) or not isinstance(a, dict | list):
        return same(rules, a, b), int(same(rules, a, b) and a is not None)
    due, given = members(a), members(b)
    unordered = "unordered" in own and "ignore" not in rules_at(grading, (*place, "*"))
    if unordered and isinstance(a, list) and a and b:
        table = [[match(grading, (*place, i), rules, x, y) for y in b] for i, x in due.items()]
        best = []
        for weights in ([[pair[k] for pair in row] for row in table] for k in (0, 1)):
            chosen = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
            best.append(sum(weights[i][j] for i, j in chosen))
        return best[0] == len(a) == len(b), best[1]
    sides = {key: (due.get(key, ABSENT), given.get(key, ABSENT)) for key in due | given}
    pairs = [match(grading, (*place, key), rules, x, y) for key, (x, y) in sides.items()]
    return all(correct for correct, _ in pairs), sum(right for _, right in pairs)


def comparisons(suite: Object, rows: list[Object], summary: Object) -> Iterator[tuple[str, Any, Any]]:
    """What is compared, assay's value, and the value that is due."""
    cases, grading = {case["id"]: case for case in suite["cases"]}, suite.get("grading", {})
    for method, figures in summary["methods"].items():
        right = given = due = 0
        flags: list[tuple[bool, bool]] = []
        for row in (row for row in rows if row["method"] == method):
            case, answer = cases[row["case"]], {} if "error" in row else strict_object(row["text"])
            schema, stated = case.get("schema") or suite["schema"], case.get("expected") or {}
            if answer or ("error" not in row and re.fullmatch(r"\s*\{\s*\}\s*", row["text"])):
                answer = filled(schema, schema, answer)
            whole = filled(schema, schema, stated)
            expected = {name: whole[name] for name in stated if "ignore" not in rules_at(grading, (name,))}
            top = rules_at(grading, ())
            fields = [match(grading, (n,), top, v, answer.get(n, ABSENT)) for n, v in expected.items()]
            correct = sum(ok for ok, _ in fields)
            name = f"{method}, case {row['case']}, repeat {row['repeat']}"
            yield f"{name}: correct_fields", row["correct_fields"], correct
            yield f"{name}: answer_correct", row["answer_correct"], correct == len(fields) if fields else None
            if not row["warmup"] and is_graded(suite, case):
                right += sum(count for _, count in fields)
                due += leaf_count(grading, (), expected)
                given += leaf_count(grading, (), {n: answer.get(n) for n in expected})
                named = schema.get("properties", {})
                types = [[p.get("type") for p in parts(schema, part, True)] for part in named.values()]
                only_flags = len(named) > 1 and all("boolean" in each for each in types)
                labels = suite.get("multi_label", named if only_flags else [])
                flags += [(expected[n] is True, answer.get(n) is True) for n in labels if n in expected]
        shares = {"precision": (right, given), "recall": (right, due), "f1": (2 * right, given + due)}
        for name, (part, total) in shares.items():
            yield f"{method}: leaf_{name}", figures.get(f"leaf_{name}"), part / total if total else None
        # Pooled, the flags are one label; scikit-learn needs a second column to read them as indicators.
        truth, answers = ([[pair[k], False] for pair in flags] for k in (0, 1))
        micro = float(f1_score(truth, answers, average="micro")) if any(a for a, _ in flags) else None
        yield f"{method}: micro_f1", figures.get("micro_f1"), micro


def check(run: Path) -> bool:
    suite, summary = (json.loads((run / name).read_bytes()) for name in ("suite.json", "summary.json"))
    rows = [json.loads(line) for line in (run / "rows.jsonl").read_bytes().splitlines()]
    compared = list(comparisons(suite, rows, summary))
    wrong = [(n, a, b) for n, a, b in compared if a != b and (None in (a, b) or abs(a - b) > 5.000001e-7)]
    for name, found, due in wrong:
        print(f"{name}: assay has {found}, the rules give {due}")
    print(f"{run}: {len(compared) - len(wrong)} of {len(compared)} values agree, over {len(rows)} rows")
    return bool(compared) and not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder")
    runs = parser.parse_args().runs
    for run in runs:
        if not (run / "summary.json").is_file():
            parser.error(f"{run} is not a finished run's folder: it has no summary.json")
    verdicts = [check(run) for run in runs]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
