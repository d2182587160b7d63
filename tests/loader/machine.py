"""A made-up machine in a scratch folder, for the search and the diagnosis to look at."""

import shutil
import tempfile
import unittest
from pathlib import Path

import harness

HERE = harness.BUILD / "tests" / "loader"
DRIVER, STUB, OTHER = (HERE / f"fake_{kind}.so" for kind in ("driver", "stub", "other"))
CLEAN = dict.fromkeys(["CUDL_DRIVER", "CUDL_MAX_CUDA", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"])


class Machine(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="cudl é [*] ")).resolve()
        self.root.chmod(0o755)
        self.addCleanup(shutil.rmtree, self.root)

    def put(self, name, content=b""):
        return harness.put(self.root / name, content)

    def probe(self, *preloaded, cwd=None, **env):
        done = harness.run(
            HERE / "probe", self.root, *preloaded, env={**CLEAN, **env}, cwd=cwd, check=True
        )
        self.assertEqual(done.stderr, "")
        return dict(line.split("\t", 1) for line in done.stdout.splitlines() if "\t" in line)

    def require_no_real_driver(self):
        done = harness.run(HERE / "probe", "/nonexistent", env=CLEAN)
        if "CUDL_ERROR_NO_DRIVER" not in done.stdout or "\tstub" in done.stdout:
            self.skipTest("this machine's own driver or stub would be found first")
