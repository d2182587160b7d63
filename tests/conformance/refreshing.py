"""refresh.py rebuilds the registry from NVIDIA's headers, and stops at a contradiction."""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import toolkits

REGISTRY = harness.SOURCE / "loader" / "registry"


class Refresh(unittest.TestCase):
    def setUp(self):
        self.extra = [
            harness.references(p) / "nvidia/cu13/include" for p in ("sdk/13.5", "wheels/13")
        ]
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        for table in REGISTRY.glob("*.tsv"):
            shutil.copy(table, self.folder)

    def refresh(self, library, *folders):
        command = [sys.executable, "-B", REGISTRY / "generator" / "refresh.py", library]
        return harness.run(
            *command, folders[0].parent.name, *folders, *self.extra, "--registry", self.folder
        )

    def edit(self, name, pattern, replacement=""):
        path = self.folder / name
        text, count = re.subn(pattern, replacement, path.read_text(), flags=re.MULTILINE)
        self.assertGreater(count, 0)
        path.write_text(text)

    def changed(self):
        return [
            p.name
            for p in self.folder.iterdir()
            if p.read_text() != (REGISTRY / p.name).read_text()
        ]

    def test_it_restores_the_newest_rows_and_names_the_bridges_needed(self):
        self.edit("driver.tsv", r"^.*\t130[3-9]0\t.*\n")
        self.edit("driver_constants.tsv", r"^CU_JIT_.*\n")
        said = ""
        for version, include in toolkits.each():
            said += self.refresh("driver", include).stdout if version >= 13030 else ""
        self.assertEqual(self.changed(), [])
        self.assertIn("needs a bridge: cuGraphAddNode_v3 (follows cuGraphAddNode_v2)", said)

    def test_every_other_library_is_current(self):
        self.edit("nvml.tsv", r"^.*\t13050\t.*\n")
        self.edit("nvml_types.tsv", r"^nvmlMemory_t\tfree.*\n")
        for library in ("nvml", "nvrtc", "cudart", "nvjitlink", "nvvm"):
            done = self.refresh(library, toolkits.each()[-1][1])
            self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(self.changed(), [])

    def test_it_stops_at_a_row_that_the_headers_contradict(self):
        self.edit("driver.tsv", r"^(cuInit\t.*\t).*", r"\1CUresult()")
        done = self.refresh("driver", toolkits.each()[-1][1])
        self.assertEqual(done.returncode, 2)
        self.assertIn("cuInit", done.stderr)
        self.assertIn("\tCUresult()\ncuIpc", (self.folder / "driver.tsv").read_text())


if __name__ == "__main__":
    harness.main()
