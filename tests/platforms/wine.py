"""A scratch folder, and the Wine prefix's own folders, for tests of Windows."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

import harness

HERE = harness.BUILD / "tests" / "platforms"
ECHO = HERE / "platforms_echo.exe"
# No ANSI code page has all of these, and the last takes two UTF-16 units.
ODD = "é Ж 漢 \U0001f600"


def native(path):
    """The path as a Windows user would type it."""
    return "Z:" + str(path).replace("/", "\\")


class Windows(unittest.TestCase):
    def setUp(self):
        if not harness.EMULATOR:
            self.skipTest("is written for Wine")
        self.root = Path(tempfile.mkdtemp(prefix="cudl "))
        self.addCleanup(shutil.rmtree, self.root)

    def put(self, name, content=b"not a real one"):
        return harness.put(self.root / name, content)

    def on_drive_c(self, name):
        """A free name on drive C, which is removed after the test."""
        prefix = os.environ.get("CUDL_TEST_WINEPREFIX")
        if not prefix or prefix != os.environ.get("WINEPREFIX"):
            self.skipTest("writes to drive C: name a Wine prefix in CUDL_TEST_WINEPREFIX too")
        path = Path(prefix, "drive_c", name)
        self.assertFalse(path.exists())
        self.addCleanup(lambda: shutil.rmtree(path) if path.is_dir() else path.unlink(True))
        return path
