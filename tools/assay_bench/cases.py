"""The model, and cases as ids in the `split` encoding."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tokenizers

from .operations import Candidate, Shape

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = json.loads((ROOT / "manifests/HuggingFaceTB--SmolLM2-135M-Instruct.json").read_bytes())
MODEL, REVISION = MANIFEST["model"], MANIFEST["revision"]
INSTRUCTION = "Read the text and answer with one JSON object that follows this schema, and nothing else."
PREFILL = "{\n"
TURN_START = "<|im_start|>"
TURN_END = "<|im_end|>"

# Their 1,024 pairs are short enough for every generated schema to fit the model's context.
QUALITIES = (
    "red blue green black white brown gray pink old new big small long short high low "
    "hot cold wet dry dark light hard soft fast slow north south east west left right"
)
THINGS = (
    "gate door wall roof road path bridge tower field farm lake river hill wood stone sand "
    "ship boat car train box bag book map bell clock key lock table chair bed room"
)

Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    ids: list[int]
    prefix_length: int
    candidates: list[Candidate]
    fields: list[int]  # how many of the candidates each has
    schema: Json


def dumps(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def suite_case(suite_name: str, case_id: str) -> Json:
    suite = json.loads((ROOT / "suites" / f"{suite_name}.json").read_bytes())
    return dict(suite | {case["id"]: case for case in suite["cases"]}[case_id])


def generated_names(count: int) -> list[str]:
    return [f"{quality}_{thing}" for quality in QUALITIES.split() for thing in THINGS.split()][:count]


def generated_case(properties: Json) -> Json:
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
    return {"context": "The parcel was left at the red gate, beside the blue door.", "schema": schema}


def enum_case(values: int) -> Json:
    return generated_case({"place": {"type": "string", "enum": generated_names(values)}})


def booleans_case(fields: int) -> Json:
    return generated_case({name: {"type": "boolean"} for name in generated_names(fields)})


class Model:
    """Downloads the model on first use."""

    def __init__(self) -> None:
        import transformers  # It takes seconds, which a mistyped option should not wait for.

        for name in ["tokenizer.json", "tokenizer_config.json", "model.safetensors", "config.json"]:
            file = Path(transformers.utils.cached_file(MODEL, name, revision=REVISION))
        self.folder = file.parent
        self.shape = Shape.of(json.loads(file.read_bytes()))
        self._tokenizer = tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.end_token: int = self._tokenizer.token_to_id(TURN_END)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode_case(self, case: Json) -> Case:
        turns = [("system", f"{case.get('instruction', INSTRUCTION)}\n{dumps(case['schema'])}")]
        for example in case.get("examples", []):
            turns += [("user", example["context"]), ("assistant", dumps(example["expected"], indent=2))]
        turns.append(("user", case["context"]))
        # What the pinned revision's chat template writes.
        text = "".join(f"{TURN_START}{role}\n{content}{TURN_END}\n" for role, content in turns)
        prompt = self._tokenizer.encode(f"{text}{TURN_START}assistant\n{PREFILL}", add_special_tokens=False)
        context_start = text.rindex(case["context"])
        values = {
            name: field.get("enum", [True, False]) for name, field in case["schema"]["properties"].items()
        }
        candidates = [
            Candidate(self.encode(f"  {dumps(name)}: "), self.encode(dumps(value) + "\n"))
            for name in values
            for value in values[name]
        ]
        prefix_length = sum(end <= context_start for _, end in prompt.offsets)
        return Case(
            list(prompt.ids), prefix_length, candidates, list(map(len, values.values())), case["schema"]
        )
