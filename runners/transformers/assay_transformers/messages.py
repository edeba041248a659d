"""The protocol's requests as types, and the reading of a line into one."""

import base64
import dataclasses
import json
import typing
from dataclasses import dataclass
from typing import Any

from .errors import InputError

PROTOCOL = 1

Json = dict[str, Any]


@dataclass(frozen=True)
class Execution:
    device: str = "auto"
    dtype: str = "auto"
    attention: str = "sdpa"
    kernels: str = "tuned"
    threads: int = 0
    prefix_cache: bool = False


@dataclass(frozen=True)
class Media:
    kind: str
    frames: int = 0
    frame_rate: float = 0
    height: int = 0
    width: int = 0
    pixels: bytes = b""
    sample_rate: int = 0
    samples: bytes = b""


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    prefix_length: int
    media: list[Media] = dataclasses.field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    context: list[int]
    value: list[int]

    @property
    def ids(self) -> list[int]:
        return self.context + self.value


@dataclass(frozen=True)
class Hello:
    protocol: int
    device: str | None = None


@dataclass(frozen=True)
class Load:
    model: str
    execution: Execution
    methods: list[str] = dataclasses.field(default_factory=list)


@dataclass(frozen=True)
class Check:
    pass


@dataclass(frozen=True)
class Grammar:
    schema: Any
    prefill: str


@dataclass(frozen=True)
class Generate:
    prompt: Prompt
    max_new_tokens: int
    end_tokens: list[int]
    grammar: Grammar | None = None


@dataclass(frozen=True)
class Score:
    method: str
    prompt: Prompt
    candidates: list[Candidate]


@dataclass(frozen=True)
class Expand:
    prompt: Prompt


@dataclass(frozen=True)
class Trace:
    prompt: Prompt
    steps: int
    best: int


@dataclass(frozen=True)
class Memory:
    pass


Request = Hello | Load | Check | Generate | Score | Expand | Trace | Memory

OPERATIONS = {
    "hello": Hello,
    "load": Load,
    "check": Check,
    "generate": Generate,
    "score": Score,
    "expand": Expand,
    "trace": Trace,
    "memory": Memory,
}
TYPE_NAMES = {
    bool: "true or false",
    int: "an integer",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def read_value(kind: Any, value: Any, where: str) -> Any:
    """Converts JSON to `kind`. Unknown keys are ignored, and neither 1.0 nor true is an integer."""
    if kind is Any:
        return value
    if type(None) in typing.get_args(kind):
        return None if value is None else read_value(typing.get_args(kind)[0], value, where)
    if kind is bytes:
        try:
            return base64.b64decode(read_value(str, value, where), validate=True)
        except ValueError as error:
            raise InputError(f"malformed request: {where} is not base64") from error
    if kind is float and type(value) is int:
        return value
    shape = dict if dataclasses.is_dataclass(kind) else typing.get_origin(kind) or kind
    if type(value) is not shape:
        raise InputError(
            f"malformed request: {where} must be {TYPE_NAMES[shape]}, not {json.dumps(value):.60}"
        )
    if shape is list:
        (item,) = typing.get_args(kind)
        if all(type(each) is item for each in value):
            return value
        return [read_value(item, each, f"{where}[{index}]") for index, each in enumerate(value)]
    if shape is not dict:
        return value
    members = {}
    for field in dataclasses.fields(kind):
        if field.name in value:
            members[field.name] = read_value(field.type, value[field.name], f"{where}.{field.name}")
        elif field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING:
            raise InputError(f'malformed request: {where} has no "{field.name}"')
    return kind(**members)


def read_request(line: bytes) -> Request:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not JSON: {error}") from error
    operation = message.get("op") if isinstance(message, dict) else None
    if not isinstance(operation, str):
        raise InputError('malformed request: it must be an object with an "op"')
    if operation not in OPERATIONS:
        raise InputError(f'the runner has no operation "{operation}"')
    request: Request = read_value(OPERATIONS[operation], message, operation)
    return request
