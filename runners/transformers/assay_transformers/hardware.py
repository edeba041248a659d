"""The machine, by the rules of harness/provenance/hardware.cc. A test holds the two together."""

import ctypes
import functools
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Those that choose kernels. They are kept apart because "sme" on x86 is memory encryption.
X86_SETS = "avx avx2 fma f16c avx_vnni avx512f avx512_vnni avx512_bf16 avx512_fp16 amx_bf16 amx_fp16 amx_int8"
ARM_SETS = "asimd asimdhp asimddp bf16 i8mm sve sve2 sme"
APPLE_SETS = {
    "asimd": "neon",
    "asimdhp": "arm.FEAT_FP16",
    "asimddp": "arm.FEAT_DotProd",
    "bf16": "arm.FEAT_BF16",
    "i8mm": "arm.FEAT_I8MM",
    "sme": "arm.FEAT_SME",
}


@dataclass
class Gpu:
    name: str
    memory_bytes: int
    driver: str


@dataclass
class Hardware:
    system: str
    architecture: str
    logical_cores: int
    memory_bytes: int
    cpu: str = ""
    instruction_sets: list[str] = field(default_factory=list)
    usable_cores: int = 1
    gpus: list[Gpu] = field(default_factory=list)


def read_if_there(path: Path | str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of all their parents."""
    # A container sees its own group at the top, whatever /proc says.
    for line in [*read_if_there("/proc/self/cgroup").splitlines(), "0::/", f"0:{controller}:/"]:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            below = Path(path.lstrip("/"))
            yield from (Path("/sys/fs/cgroup", controllers, level) for level in [below, *below.parents])


def cpu_quotas() -> Iterator[int]:
    """In whole cores, for each control group that sets one."""
    for group in control_groups("cpu"):
        limit = read_if_there(group / "cpu.max").split() or [
            read_if_there(group / name) for name in ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        ]
        if all(word.isdigit() and int(word) > 0 for word in limit):
            yield int(limit[0]) // int(limit[-1])


def spare_memory_bytes() -> int:
    """What this process could take now without being ended for it. On macOS, which swaps, half of all."""

    def number(path: Path | str, key: str) -> int:
        found = re.search(rf"^(?:{key}):? +(\d+)", read_if_there(path), re.MULTILINE)
        return int(found[1]) if found else 0

    if sys.platform == "darwin":
        return detect_hardware().memory_bytes // 2
    spare = [1024 * number("/proc/meminfo", "MemAvailable")]
    for group in control_groups("memory"):
        limit = read_if_there(group / "memory.max") or read_if_there(group / "memory.limit_in_bytes")
        if limit.isdigit():
            spare.append(int(limit) - number(group / "memory.stat", "anon|total_rss"))
    return min(spare)


def nvidia_gpus() -> list[Gpu]:
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        if nvml.nvmlInit_v2() != 0:
            return []
    except (OSError, AttributeError):
        return []
    driver, count = ctypes.create_string_buffer(96), ctypes.c_uint()
    nvml.nvmlSystemGetDriverVersion(driver, len(driver))
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    gpus = []
    for index in range(count.value):
        device = ctypes.c_void_p()
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(device)) != 0:
            continue
        name, total_free_used = ctypes.create_string_buffer(96), (ctypes.c_uint64 * 3)()
        nvml.nvmlDeviceGetName(device, name, len(name))
        nvml.nvmlDeviceGetMemoryInfo(device, total_free_used)
        gpus.append(Gpu(name.value.decode(), total_free_used[0], driver.value.decode()))
    nvml.nvmlShutdown()
    return gpus


def add_linux_processors(hardware: Hardware) -> None:
    lines = [line.partition(":") for line in read_if_there("/proc/cpuinfo").splitlines()]
    first = {key.strip(): value.strip() for key, _, value in reversed(lines)}
    hardware.cpu = first.get("model name", "")
    if not hardware.cpu and "CPU part" in first:
        hardware.cpu = f"Arm implementer {first.get('CPU implementer', '')} part {first['CPU part']}"
    known, flags = (X86_SETS, first["flags"]) if first.get("flags") else (ARM_SETS, first.get("Features", ""))
    hardware.instruction_sets = [name for name in known.split() if name in flags.split()]
    allowed = os.sched_getaffinity(0) if sys.platform == "linux" else range(hardware.logical_cores)
    cores = {
        read_if_there(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or str(cpu)
        for cpu in allowed
    }
    hardware.usable_cores = max(1, min([len(cores), *cpu_quotas()]))
    hardware.gpus = nvidia_gpus()


def add_apple_processors(hardware: Hardware) -> None:
    def sysctl(name: str) -> str:
        return subprocess.run(["/usr/sbin/sysctl", "-n", name], capture_output=True, text=True).stdout.strip()

    def has(feature: str) -> bool:
        return sysctl(f"hw.optional.{feature}") not in ("", "0")

    hardware.cpu = sysctl("machdep.cpu.brand_string")
    hardware.instruction_sets = [name for name, feature in APPLE_SETS.items() if has(feature)]
    hardware.usable_cores = int(sysctl("hw.physicalcpu") or 1)
    if has("arm64"):
        hardware.gpus = [Gpu(hardware.cpu, hardware.memory_bytes, f"macOS {sysctl('kern.osproductversion')}")]


@functools.cache
def detect_hardware() -> Hardware:
    system = os.uname()
    # What follows the number is free text, and often names whoever built the kernel.
    release = re.split(r"[^0-9.]", system.release)[0]
    hardware = Hardware(
        system=f"{system.sysname} {release}",
        architecture=system.machine,
        logical_cores=os.sysconf("SC_NPROCESSORS_ONLN"),
        memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
    )
    (add_apple_processors if system.sysname == "Darwin" else add_linux_processors)(hardware)
    return hardware
