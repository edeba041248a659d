"""The most memory that the runner has held for its own model."""

import contextlib
import ctypes
import re
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from .hardware import read_if_there
from .messages import Json


def high_water_mark() -> int | None:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, ru_maxrss starts at the size of the process that started this one.
    found = re.search(r"^VmHWM:\s*(\d+)", read_if_there("/proc/self/status"), re.MULTILINE)
    return int(found[1]) * 1024 if found else None


class MemoryMeter:
    def __init__(self) -> None:
        self._peak_before = 0
        self._mark_after = 0

    def peak(self, device: str) -> Json:
        resident = high_water_mark()
        if resident is not None:
            resident = max(self._peak_before, resident if resident > self._mark_after else 0)
        return {
            "resident_bytes": resident,
            "device_bytes": torch.cuda.max_memory_reserved(device) if device.startswith("cuda") else None,
        }

    @contextlib.contextmanager
    def left_out(self) -> Iterator[None]:
        """Where the system cannot forget its high-water mark, a later peak counts only if it passes that."""
        self._peak_before = self.peak("cpu")["resident_bytes"] or 0
        yield
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # lowers the mark to what is held now
        self._mark_after = high_water_mark() or 0
