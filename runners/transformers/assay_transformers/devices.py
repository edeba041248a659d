"""Finding a device that works, and settling how the model is to run on it."""

import re
import sys

import torch

from .errors import InputError, MachineError, summary
from .hardware import detect_hardware
from .messages import Execution, Json

MOST_THREADS = 4096
REDUCED_SUMS = [
    "allow_fp16_reduced_precision_reduction",
    "allow_bf16_reduced_precision_reduction",
    "allow_fp16_accumulation",
]
CHOICES = {
    "dtype": ["auto", "float32", "bfloat16", "float16"],
    "attention": ["eager", "sdpa"],
    "kernels": ["reference", "tuned"],
}


def cuda_devices() -> list[str]:
    """Plain "cuda" when there is none to number."""
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] or ["cuda"]


def why_absent(device: str) -> str | None:
    if device == "mps" and not torch.backends.mps.is_available():
        return "MPS needs Apple silicon and a build of PyTorch for it"
    if device.startswith("cuda"):
        if not torch.backends.cuda.is_built():
            return "this build of PyTorch has no CUDA"
        if torch.cuda.device_count() == 0:
            return "CUDA finds no GPU; check the driver and CUDA_VISIBLE_DEVICES"
        if device not in cuda_devices():
            return f"CUDA finds only {', '.join(cuda_devices())}"
    return None


def why_unusable(device: str) -> str | None:
    if reason := why_absent(device):
        return reason
    # A device can be listed and still fail, as when PyTorch has no kernels for its generation.
    try:
        ones = torch.ones(4, 4, device=device)
        return None if (ones @ ones).sum().item() == 64 else "a small matrix product came out wrong"
    except RuntimeError as error:
        return summary(error)


def describe(device: str) -> str:
    return str(torch.cuda.get_device_name(device)) if device.startswith("cuda") else detect_hardware().cpu


def survey_devices(wanted: str | None) -> list[Json]:
    """Trying a GPU takes some of its memory for good, so those that `wanted` rules out are left out."""
    faults: dict[str, str | None] = {"cpu": why_unusable("cpu")}
    has_gpu = False
    for gpu in [*cuda_devices(), "mps"]:
        is_named = gpu == ("cuda:0" if wanted == "cuda" else wanted)
        if wanted is None or is_named or (wanted == "auto" and not has_gpu) or why_absent(gpu):
            faults[gpu] = why_unusable(gpu)
            has_gpu = has_gpu or faults[gpu] is None
    return [
        {"name": device, "usable": fault is None, "detail": fault or describe(device)}
        for device, fault in faults.items()
    ]


def choose_device(name: str, warnings: list[str]) -> str:
    if name == "auto":
        for gpu in ["mps"] if sys.platform == "darwin" else cuda_devices():
            if (fault := why_unusable(gpu)) is None:
                return gpu
        if detect_hardware().gpus or torch.cuda.device_count() > 0:
            warnings.append(f"running on the CPU, because this machine's GPU cannot be used: {fault}")
        return "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:[0-9]+)?", name):
        raise InputError(f'unknown device "{name}"; use auto, cpu, cuda, cuda:N or mps')
    device = "cuda:0" if name == "cuda" else name
    if fault := why_unusable(device):
        raise MachineError(f"the device {name} cannot be used: {fault}")
    return device


def settle(wanted: Execution, warnings: list[str]) -> Execution:
    """Makes every choice that was left open, but for the dtype, which depends on the model."""
    for setting, choices in CHOICES.items():
        if (choice := getattr(wanted, setting)) not in choices:
            raise InputError(f'unknown {setting} "{choice}"; choose from {", ".join(choices)}')
    if not 0 <= wanted.threads <= MOST_THREADS:
        raise InputError(f"threads must be from 0 to {MOST_THREADS}, not {wanted.threads}")
    device = choose_device(wanted.device, warnings)
    return Execution(
        device=device,
        dtype=wanted.dtype,
        attention=wanted.attention,
        kernels="reference",  # "tuned" asks for the best that a runner has, and this one has no others
        threads=wanted.threads or detect_hardware().usable_cores,
        prefix_cache=wanted.prefix_cache,
    )


def prepare_device(execution: Execution) -> dict[str, str]:
    """Returns what shapes the numbers besides `execution`."""
    if execution.device.startswith("cuda"):
        torch.cuda.set_device(execution.device)
    torch.set_num_threads(execution.threads)
    cuda = torch.backends.cuda
    cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    # It builds a plan for each new shape, which a decode step always has, at the cost of many steps.
    cuda.enable_cudnn_sdp(False)
    for setting in REDUCED_SUMS:
        setattr(cuda.matmul, setting, False)
    cuda.allow_fp16_bf16_reduction_math_sdp(False)
    switches = {
        "tf32": cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32,
        "cudnn_attention": cuda.cudnn_sdp_enabled(),
        "reduced_precision_sums": cuda.fp16_bf16_reduction_math_sdp_allowed()
        or any(getattr(cuda.matmul, setting) for setting in REDUCED_SUMS),
    }
    return {
        "libtorch": torch.__version__.partition("+")[0],
        "cpu_capability": torch.backends.cpu.get_cpu_capability(),
        **{name: "on" if is_on else "off" for name, is_on in switches.items()},
    }


def synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
