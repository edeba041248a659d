"""The protocol's framing: a JSON object a line, on descriptors that no library can touch."""

import json
import os
import select
import threading
from collections.abc import Callable
from typing import NoReturn

from .errors import InputError, MachineError, SpoiledError, summary
from .messages import Json, Request, read_request


def reply_to(line: bytes, answer: Callable[[Request], Json]) -> str:
    restart = {}
    try:
        return json.dumps(answer(read_request(line)), allow_nan=False)
    except InputError as error:
        kind, message = "input", str(error)
    except MachineError as error:
        kind, message = "environment", str(error)
        if isinstance(error, SpoiledError):
            restart = {"restart": True}
    except Exception as error:
        kind, message = "environment", f"transformers failed: {summary(error)}"
    # A file name that is not UTF-8 would leave half a surrogate pair, which is not JSON to every reader.
    message = message.encode(errors="replace").decode()
    return json.dumps({"error": {"kind": kind, "message": message, **restart}})


class Channel:
    """Takes stdin and stdout for itself, and ends the process as soon as the input closes."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "w", encoding="ascii")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        threading.Thread(target=self._exit_when_input_closes, daemon=True).start()

    def serve(self, answer: Callable[[Request], Json]) -> NoReturn:
        try:
            for line in self._requests:
                if line.strip():
                    print(reply_to(line, answer), file=self._replies, flush=True)
        except OSError:
            os._exit(3)
        os._exit(0)

    def _exit_when_input_closes(self) -> NoReturn:
        watcher = select.poll()
        # sshd hands its child a socket, whose closing is POLLRDHUP.
        watcher.register(self._requests, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
        watcher.poll()
        os._exit(0)
