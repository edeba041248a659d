"""Builds the wheel and uses it as pip installs it. It is slow, so `tools/test --only=wheel` runs it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(sys.argv.pop(1))
QUICK = ["--model=model", "--limit=2", "--repeats=1", "--warmups=0", "--threads=1"]


class WheelTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.wheel = Path(
            subprocess.check_output([ROOT / "tools/wheel", "--out", cls.folder], text=True).strip()
        )
        cls.torch = cls.wheel.name.split("+torch")[1].split("-")[0]
        cls.venv = cls.folder / "a venv"
        # The toolchain's Python, since the machine's may be too old for PyTorch.
        python = max(
            CACHE.glob("environments/pypi-torch-*/bin/python"), key=lambda path: path.lstat().st_mtime
        )
        subprocess.check_call([python, "-m", "venv", cls.venv])
        subprocess.check_call([cls.venv / "bin/python", "-m", "pip", "install", "-q", "--no-deps", cls.wheel])
        cls.site = next(cls.venv.glob("lib/python3*/site-packages"))
        shutil.copytree(ROOT / "tests/fixtures/tiny-llama", cls.folder / "model")

    def setUp(self):
        # In another site-packages than assay's.
        (self.site / "torch.pth").write_text(str(CACHE / "torch" / self.torch))

    def assay(self, *words, status=0):
        environment = {
            "PATH": f"{self.venv}/bin:/usr/bin:/bin",
            "HOME": str(self.folder),
            "HF_HUB_OFFLINE": "1",
        }
        result = subprocess.run(
            ["assay", *words], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_it_runs_reports_and_audits_and_lists_pytorch(self):
        run = json.loads(self.assay("run", "diagnostic", "--json", *QUICK).stdout)["run"]
        self.assay("report", "latest", "--out", "report.html")
        self.assay("audit", "--strict", "--model=model")
        packages = json.loads((self.folder / run / "run.json").read_text())["runner"]["software"]["packages"]
        torches = [(p["kind"], p["name"], p["version"]) for p in packages if "torch" in p["name"]]
        self.assertEqual(torches, [("pypi", "torch", self.torch)])

    def test_another_pytorch_or_none_is_named(self):
        other = self.folder / "other/torch"
        other.mkdir(parents=True)
        (other / "version.py").write_text("__version__ = '2.1.0+cpu'\n")
        for site, found in ((other.parent, "has 2.1.0"), (other, "has none")):
            (self.site / "torch.pth").write_text(str(site))
            message = self.assay("run", "diagnostic", *QUICK, status=3).stderr
            self.assertIn(f"needs PyTorch {self.torch}", message)
            self.assertIn(found, message)

    def test_the_transformers_runner_names_its_extra(self):
        self.assertIn(
            "[transformers]", self.assay("run", "diagnostic", "--route=transformers", *QUICK, status=3).stderr
        )

    def test_it_is_small_and_holds_nothing_of_pytorch_or_of_this_machine(self):
        self.assertLess(self.wheel.stat().st_size, 60_000_000)
        with zipfile.ZipFile(self.wheel) as archive:
            for name in archive.namelist():
                self.assertNotRegex(name, r"/lib(torch|c10)[^/]*\.(so|dylib)")
                for folder in (CACHE, ROOT):
                    self.assertFalse(os.fsencode(folder) in archive.read(name), f"{name} names {folder}")


if __name__ == "__main__":
    unittest.main()
