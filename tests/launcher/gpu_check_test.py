"""Tests of tools/gpu-check that need no GPU, no PyTorch and no network."""

from __future__ import annotations

import json
import math
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tools/gpu"))

import gpu_check  # noqa: E402
import random_model  # noqa: E402
import steps  # noqa: E402


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)


class RandomModelTest(unittest.TestCase):
    def test_the_full_shape_has_the_published_number_of_parameters(self) -> None:
        self.assertEqual(
            sum(map(math.prod, random_model.tensors_of(random_model.FULL).values())), 354_483_968
        )

    def test_the_header_equals_the_one_that_transformers_wrote(self) -> None:
        def entries(data: bytes) -> dict[str, object]:
            header = json.loads(data[8 : 8 + struct.unpack("<Q", data[:8])[0]])
            return {
                name: (entry["dtype"], entry["shape"], entry["data_offsets"][1] - entry["data_offsets"][0])
                for name, entry in header.items()
                if name != "__metadata__"
            }

        tiny = random_model.Shape("tiny", 48, 80, 4, 2, 5, (1, 3), vocabulary=384)
        self.assertEqual(
            entries(random_model.safetensors_header(random_model.tensors_of(tiny))),
            entries((ROOT / "tests/fixtures/tiny-lfm2/model.safetensors").read_bytes()),
        )


class BundleTest(InFolder):
    def test_a_folder_in_use_is_refused_before_any_work(self) -> None:
        (self.folder / "notes").touch()
        for command in ([ROOT / "tools/gpu-check", "bundle"], [sys.executable, "-B", gpu_check.__file__]):
            words = [*map(str, command), f"--out={self.folder}"]
            result = subprocess.run(words, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertIn("is not an empty folder", result.stderr)

    def test_a_wheel_that_is_absent_damaged_or_for_another_pytorch_is_refused(self) -> None:
        def expect(torch: str, cause: str) -> None:
            with (
                mock.patch("importlib.metadata.version", return_value=torch),
                self.assertRaisesRegex(gpu_check.UnfitError, cause),
            ):
                gpu_check.install(self.folder, self.folder / "home")

        expect("2.11.0", "has no wheel")
        (self.folder / "assay-0.1.0+torch2.11.0-py3-none-any.whl").write_bytes(b"cut short")
        expect("2.11.1+cu130", "not for PyTorch 2.11.1")
        expect("2.11.0+cu130", "pip cannot install")


class MachineTest(unittest.TestCase):
    def test_the_cpu_never_stands_in_for_a_gpu(self) -> None:
        cpu = {"name": "cpu", "usable": True, "detail": "AVX2"}
        gpu = {"name": "cuda:0", "usable": True, "detail": "H100"}
        self.assertEqual(gpu_check.find_device([cpu, gpu], "cuda"), "cuda:0 (H100)")
        for devices, wanted in (
            ([cpu], "cuda"),
            ([cpu, {**gpu, "usable": False}], "cuda"),
            ([gpu], "cuda:1"),
        ):
            with self.assertRaisesRegex(gpu_check.UnfitError, f"no usable {wanted} device"):
                gpu_check.find_device(devices, wanted)


class StepsTest(InFolder):
    def checker(self, script: str) -> steps.Checker:
        assay = self.folder / "bin/assay"
        assay.parent.mkdir()
        assay.write_text(f"#!/bin/sh\n{script}\n")
        assay.chmod(0o755)
        return steps.Checker(self.folder, self.folder / "model", self.folder, "cuda", False, dict(os.environ))

    def test_a_failed_check_is_reported_and_the_rest_still_run(self) -> None:
        checker = self.checker("""
            case $2 in
              check) echo '{"failures": ["cuda-sdpa leaves its entry"]}'; exit 1 ;;
              *) echo '{"recorded": ["cuda-sdpa"]}' ;;
            esac""")
        checker.golden("tiny", self.folder, self.folder / "golden.json")
        self.assertEqual([outcome.code for outcome in checker.outcomes], [1, 0])
        self.assertEqual(steps.exit_code(checker.outcomes), 1)
        self.assertRegex((self.folder / "report.txt").read_text(), "FAILED .* cuda-sdpa leaves its entry")

    def test_each_published_time_is_credited_to_its_own_machine(self) -> None:
        summary = {"methods": {"constrained": {"latency_median_ms": 1, "latency_mean_ms": 1}}}
        self.assertIn(
            "H100 43.76 ms, L40S 54.12 ms, M2 Max 393.20 ms", self.checker("").describe_booleans(summary)
        )
        page = " ".join((ROOT / "docs/publishing.md").read_text().split())
        for machine, ms in steps.PUBLISHED_MS.items():
            self.assertIn(f"{ms:.2f} ms on an {machine}", page)

    def test_a_killed_step_is_no_pass(self) -> None:
        checker = self.checker("kill -KILL $$")
        checker.device_checks()
        self.assertEqual(steps.exit_code(checker.outcomes), 3)

    def test_a_run_without_device_checks_is_no_pass(self) -> None:
        (self.folder / "run.json").write_text('{"sittings": [{"device_checks": []}]}')
        checker = self.checker(f"""echo '{{"run": "{self.folder}"}}'""")
        checker.device_checks()
        self.assertEqual([outcome.code for outcome in checker.outcomes], [3, 3, 3])


if __name__ == "__main__":
    unittest.main()
