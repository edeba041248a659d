"""llama-server on loopback, timed by its own clock."""

import http.client
import json
import socket
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from .processes import Child
from .runner import Sample

HOST = "127.0.0.1"
PATIENCE_S = 300


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def server_arguments(weights: Path, threads: int, port: int, flash: str = "auto") -> list[str]:
    settings = {
        "--model": weights,
        "--host": HOST,
        "--port": port,
        "--threads": threads,
        "--threads-batch": threads,
        "--flash-attn": flash,
        "--ctx-size": 2048,
        "--parallel": 1,
        "--n-gpu-layers": 0,
        "--cache-ram": 0,
    }
    return [str(word) for pair in settings.items() for word in pair]


class LlamaServer(Child):
    def __init__(self, command: Sequence[str | Path], weights: Path, threads: int, flash: str) -> None:
        self._port = free_port()
        super().__init__([*command, *server_arguments(weights, threads, self._port, flash)], piped=False)

    def _fetch(self, path: str, body: object = None) -> dict[str, Any]:
        with closing(http.client.HTTPConnection(HOST, self._port, timeout=PATIENCE_S)) as connection:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.status != http.client.OK:
                raise ConnectionError(f"{path} answered {response.status}: {response.read(500)!r}")
            return dict(json.load(response))

    def wait_until_ready(self) -> str:
        """Returns the name of its build."""
        deadline = time.monotonic() + PATIENCE_S
        with self.turn():
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    self._fetch("/health")
                    return str(self._fetch("/props").get("build_info", "unknown"))
                except OSError:
                    time.sleep(0.1)
        raise self.failure("it did not start; --llama-cpp takes the path of a llama-server")

    def generate(self, ids: list[int], count: int) -> Sample:
        greedy = {"samplers": ["top_k"], "top_k": 1, "temperature": 0, "ignore_eos": True}
        request = {"prompt": ids, "n_predict": count, "cache_prompt": False, "return_tokens": True, **greedy}
        try:
            with self.turn():
                reply = self._fetch("/completion", request)
        except (OSError, http.client.HTTPException) as error:
            raise self.failure(str(error)) from error
        timings = reply["timings"]
        if (timings["prompt_n"], timings["predicted_n"]) != (len(ids), count):
            raise self.failure(f"it was to read {len(ids)} tokens and write {count}, but reports {timings}")
        return Sample(timings["prompt_ms"] + timings["predicted_ms"], tokens=tuple(reply["tokens"]))
