"""Tests that the harness's folders depend on each other only as docs/architecture.md says."""

from __future__ import annotations

import re
import unittest

from manual import ROOT


class Folders(unittest.TestCase):
    def test_each_folder_includes_only_those_listed_above_it(self) -> None:
        section = (ROOT / "docs/architecture.md").read_text().split("## The harness")[1].split("\n## ")[0]
        order = re.findall(r"^\| `(\w+)/` \|", section, re.MULTILINE)
        harness = ROOT / "harness"
        self.assertCountEqual(order, [path.parent.name for path in harness.glob("*/CMakeLists.txt")])
        upwards = [
            f"{path.relative_to(harness)} includes {other}/"
            for place, folder in enumerate(order)
            for pattern in ("*.h", "*.cc")
            for path in (harness / folder).rglob(pattern)
            for other in re.findall(r'#include "harness/(\w+)/', path.read_text())
            if order.index(other) > place
        ]
        self.assertEqual(upwards, [])


if __name__ == "__main__":
    unittest.main()
