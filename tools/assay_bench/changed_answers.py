"""What quantising does to answers, here and in llama.cpp."""

import json
from collections.abc import Sequence

from .harness import Row
from .llama_server import HOST, free_port, server_arguments
from .sitting import Sitting
from .table import Kind, Line, Result

GRAMMAR = ("--methods", "grammar", "--prefix-cache")


def parsed(row: Row) -> object:
    try:
        return json.loads(row.answer)
    except ValueError:
        return row.answer


def count_changes(exact: Sequence[Row], quantized: Sequence[Row]) -> int:
    return sum(parsed(one) != parsed(other) for one, other in zip(exact, quantized, strict=True))


def served(sitting: Sitting, weights: str) -> list[Row]:
    port = free_port()
    argv = [*sitting.llama_command, *server_arguments(sitting.gguf(weights), sitting.threads, port)]
    launch = {"argv": list(map(str, argv))}
    route = sitting.harness.folder / "route.json"
    route.write_text(
        json.dumps({"name": "peer", "kind": "llama.cpp", "url": f"http://{HOST}:{port}", "launch": launch})
    )
    return sitting.harness.run(sitting.banking77_suite, *GRAMMAR, "--route", route)["grammar"]


def changed_answers(sitting: Sitting) -> Result:
    quantized = sitting.run(sitting.banking77_suite, *GRAMMAR, "--quantize", "int8")["grammar"]
    ours = count_changes(sitting.banking77_rows["grammar"], quantized)
    theirs = count_changes(served(sitting, "F16"), served(sitting, "Q8_0"))
    work = f"int8 against float32, `grammar` on {len(quantized)} BANKING77 texts"
    return Result([Line(work, "llama.cpp Q8_0 against F16", "changed", [ours], [theirs], 1, Kind.COST)])
