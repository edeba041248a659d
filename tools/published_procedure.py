#!/usr/bin/env python3
"""Time `constrained` in assay-libtorch against the published procedure: the transformers runner's `forked`.

Both get the same ids (the `split` encoding) and threads, in float32 on the CPU, turn by turn. Needs PyTorch
and transformers. Fields must be spelled directly as booleans or enums. Exits with 1 if the scores disagree.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
INSTRUCTION = "Read the text and answer with one JSON object that follows this schema, and nothing else."
TOLERANCE = 0.002
TRANSFORMERS_RUNNER = Path(__file__).resolve().parents[1] / "runners/transformers/main.py"
SETTLE_S = 0.3  # idle OpenMP threads spin for a while, and would slow the other side

Json = dict[str, Any]


@dataclass
class Candidate:
    context: list[int]
    value: list[int]


class Runner:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, operation: str, **request: object) -> Json:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"op": operation, **request}), file=self.process.stdin, flush=True)
        reply: Json = json.loads(self.process.stdout.readline() or '{"error": {"message": "it exited"}}')
        if "error" in reply:
            sys.exit(f"the runner failed: {reply['error']['message']}")
        return reply

    def peak_memory(self) -> str:
        status = Path(f"/proc/{self.process.pid}/status")
        if not status.exists():
            return "unknown"
        return f"{int(status.read_text().split('VmHWM:')[1].split()[0]) / 2**20:.2f} GiB"


@contextmanager
def started(command: list[str | Path], folder: str, threads: int, attention: str) -> Iterator[Runner]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        runner = Runner(process)
        runner.ask("hello", protocol=1)
        execution = {"device": "cpu", "dtype": "float32", "threads": threads, "attention": attention}
        runner.ask("load", model=folder, execution=execution)
        yield runner


def dumps(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def prompt_ids(tokenizer: Any, case: Json) -> list[int]:
    turns = [("system", f"{case.get('instruction', INSTRUCTION)}\n{dumps(case['schema'])}")]
    for example in case.get("examples", []):
        turns += [("user", example["context"]), ("assistant", dumps(example["expected"], indent=2))]
    turns.append(("user", case["context"]))
    messages = [{"role": role, "content": content} for role, content in turns]
    text = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
    return encode(tokenizer, text + "{\n")


def encode(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False))


def split_candidates(tokenizer: Any, schema: Json) -> list[Candidate]:
    return [
        Candidate(encode(tokenizer, f"  {dumps(name)}: "), encode(tokenizer, dumps(value) + "\n"))
        for name, field in schema["properties"].items()
        for value in ([True, False] if field.get("type") == "boolean" else field["enum"])
    ]


def compare(tokenizer: Any, case: Json, peer: Runner, runner: Runner, options: argparse.Namespace) -> bool:
    prompt = prompt_ids(tokenizer, case)
    candidates = split_candidates(tokenizer, case["schema"])
    request = {"prompt": {"ids": prompt, "prefix_length": 0}, "candidates": list(map(asdict, candidates))}
    published_ms, constrained_ms, differences = [], [], []
    for _ in range(options.warmups + options.repeats):
        time.sleep(SETTLE_S)
        reply = peer.ask("score", method="forked", **request)
        expected = reply["log_likelihoods"]
        published_ms.append(reply["inference_ms"])
        time.sleep(SETTLE_S)
        reply = runner.ask("score", method="constrained", **request)
        constrained_ms.append(reply["inference_ms"])
        differences += [abs(a - b) for a, b in zip(expected, reply["log_likelihoods"], strict=True)]

    published, constrained = (statistics.mean(ms[options.warmups :]) for ms in (published_ms, constrained_ms))
    print(
        f"| {case['id']} | {len(prompt)} | {len(candidates)} | {published:.0f} | {constrained:.0f} "
        f"| {published / constrained:.1f} | {max(differences):.5f} | {runner.peak_memory()} |",
        flush=True,
    )
    return all(difference <= TOLERANCE for difference in differences)


def default_model_folder() -> str:
    for name in ["tokenizer.json", "tokenizer_config.json", "model.safetensors", "config.json"]:
        file = transformers.utils.cached_file(MODEL, name, revision=REVISION)
    return str(Path(file).parent)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", type=Path, help="the assay-libtorch program")
    parser.add_argument("suite", type=Path, help="a suite file with its cases inline")
    parser.add_argument("cases", nargs="+", help="case ids")
    parser.add_argument("--model", help=f"a model folder (default: {MODEL}, from the Hugging Face cache)")
    parser.add_argument("--threads", type=int, default=0, help="(default: every usable core)")
    parser.add_argument("--warmups", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--attention", choices=["eager", "sdpa"], default="eager", help="of transformers")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    suite = json.loads(options.suite.read_bytes())
    cases = {case["id"]: suite | case for case in suite["cases"]}
    if unknown := [name for name in options.cases if name not in cases]:
        sys.exit(f"{options.suite} has no case {unknown[0]}; it has {', '.join(cases)}")
    folder = options.model or default_model_folder()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    print("| Case | Prompt | Candidates | Published ms | Constrained ms | Ratio | Score gap | Runner peak |")
    print("| --- " * 8 + "|")
    agreed = True
    with started([sys.executable, TRANSFORMERS_RUNNER], folder, options.threads, options.attention) as peer:
        for name in options.cases:
            # A runner for each case, so that the peak is that case's own.
            with started([options.runner.resolve()], folder, options.threads, "sdpa") as runner:
                agreed &= compare(tokenizer, cases[name], peer, runner, options)
    if not agreed:
        print(f"the scores differ by more than {TOLERANCE}", file=sys.stderr)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
