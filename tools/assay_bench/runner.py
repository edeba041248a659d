"""A client of the runner protocol, for assay-libtorch and the transformers runner alike."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .cases import PREFILL, Case
from .processes import Child

MOST_ANSWER_TOKENS = 384


@dataclass(frozen=True)
class Sample:
    ms: float
    scores: tuple[float, ...] = ()
    tokens: tuple[int, ...] = ()


class Runner(Child):
    def __init__(self, program: Path) -> None:
        super().__init__([program], piped=True)
        self.methods: list[str] = []
        self.loaded: dict[str, Any] = {}

    def ask(self, operation: str, **request: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        with self.turn(), suppress(BrokenPipeError):
            line = ""
            print(json.dumps({"op": operation, **request}), file=self.process.stdin, flush=True)
            line = self.process.stdout.readline()
        if not line:
            raise self.failure(f"it exited during `{operation}`")
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise self.failure(reply["error"]["message"])
        return reply

    def load(self, model: Path, **execution: object) -> None:
        self.methods = self.ask("hello", protocol=1)["methods"]
        execution = {"device": "cpu", "dtype": "float32"} | execution
        self.loaded = self.ask("load", model=str(model), execution=execution, methods=self.methods)

    def score(self, method: str, case: Case) -> Sample:
        prompt = {"ids": case.ids, "prefix_length": case.prefix_length}
        candidates = list(map(asdict, case.candidates))
        reply = self.ask("score", method=method, prompt=prompt, candidates=candidates, fields=case.fields)
        return Sample(reply["inference_ms"], scores=tuple(reply["log_likelihoods"]))

    def generate(self, ids: list[int], count: int, **options: object) -> Sample:
        """Exactly `count` tokens, unless `options` name end tokens."""
        prompt = {"ids": ids, "prefix_length": 0}
        reply = self.ask("generate", prompt=prompt, max_new_tokens=count, **{"end_tokens": [], **options})
        return Sample(reply["inference_ms"], tokens=tuple(reply["tokens"]))

    def answer(self, method: str, case: Case, end_token: int) -> Sample:
        grammar = {"grammar": {"schema": case.schema, "prefill": PREFILL}} if method == "grammar" else {}
        return self.generate(case.ids, MOST_ANSWER_TOKENS, end_tokens=[end_token], **grammar)

    def forget_peak_memory(self) -> bool:
        """Loading has a peak of its own, which would hide a request's. Only Linux can forget it."""
        try:
            Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        except OSError:
            return False
        return True

    def peak_bytes(self) -> int:
        peak = self.ask("memory").get("resident_bytes")
        if peak is None:
            raise self.failure("it cannot tell its peak memory on this system")
        return int(peak)
