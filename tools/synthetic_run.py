"""The seeded run on which check_metrics.py makes the unit test's fixture."""

import json
import random
from typing import Any

Object = dict[str, Any]


def synthetic_run() -> tuple[Object, list[Object]]:
    """Overconfident scores, ties, failures, ungraded fields, own schemas and labels that are not offered."""
    draw = random.Random(8)
    options: dict[str, list[Any]] = {
        "topic": ["bill", "delivery delay", 'a "refund"', "부산", None],
        "urgent": [True, False],
        "stars": [1, 2, 3, 10],
    }
    other_options: dict[str, list[Any]] = {"urgent": [False, True], "topic": ["other", "bill"]}

    def schema_of(fields: dict[str, list[Any]]) -> Object:
        properties = {name: {"enum": values} for name, values in fields.items()}
        return {"type": "object", "properties": properties, "required": list(fields)}

    def scores_of(values: list[Any], truth: Any) -> list[Object]:
        logits = [round(4 * (draw.gauss(0, 2) + 2.5 * (value == truth))) / 4 for value in values]
        shift = max(logits) + draw.randint(2, 4)
        return [
            {"value": value, "log_likelihood": logit - shift, "token_count": 1 + len(str(value)) // 3}
            for value, logit in zip(values, logits, strict=True)
        ]

    suite: Object = {"methods": ["baseline", "constrained"], "schema": schema_of(options), "cases": []}
    rows: list[Object] = []
    for number in range(48):
        fields = options if number % 6 else other_options
        truth = {
            name: draw.choices(values, [6, 2, 1, 1, 1][: len(values)])[0] for name, values in fields.items()
        }
        expected = {name: value for name, value in truth.items() if draw.random() < 0.9}
        if number == 7:
            expected["topic"] = "misspelt"
        own_schema = {} if fields is options else {"schema": schema_of(fields)}
        suite["cases"].append({"id": f"case-{number}", "expected": expected} | own_schema)
        for warmup in [True] * (number < 2) + [False] * (1 + number % 2):
            scores = {name: scores_of(values, truth[name]) for name, values in fields.items()}
            best = {
                name: max(each, key=lambda s: s["log_likelihood"])["value"] for name, each in scores.items()
            }
            slips: list[Object] = [{}, {}, {}, {"topic": "weather"}, {"urgent": 1}, {"stars": 2.0}]
            written = json.dumps(truth | draw.choice([best, {}]) | draw.choice(slips), ensure_ascii=False)
            for row in (
                {
                    "method": "baseline",
                    "text": draw.choices([written, written[:-1], "{}", "[]"], [12, 1, 1, 1])[0],
                },
                {"method": "constrained", "text": json.dumps(best, ensure_ascii=False), "scores": scores},
            ):
                failure = {"method": row["method"], "text": "", "error": "timed out"}
                rows.append(
                    {"case": f"case-{number}", "warmup": warmup} | (failure if draw.random() < 0.05 else row)
                )
    return suite, rows
