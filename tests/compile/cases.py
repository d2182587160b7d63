"""What the script tests of this area share: a working folder, and running `cudl compile` in it."""

import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import harness

NVRTC, BUILTINS = "lib/libnvrtc.so.12", "lib/libnvrtc-builtins.so.12.4"
if harness.WINDOWS:
    NVRTC, BUILTINS = "bin/nvrtc64_120_0.dll", "bin/nvrtc-builtins64_124.dll"


class Workspace(unittest.TestCase):
    """Compiles with the mock NVRTC, or with the reference toolkit that `reference` names."""

    reference = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="cudl é ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.work = self.root / "work"
        self.work.mkdir()
        self.cache = self.root / "cache"
        self.env = {"CUDL_CACHE_DIR": self.cache, "CUDL_CACHE_LIMIT": None}
        if self.reference:
            self.toolkit = harness.references(self.reference)
        else:
            self.toolkit = self.root / "toolkit"
            self.install_mock(1)
            self.write("../toolkit/include/cuda.h", "#define CUDA_VERSION 12040\n")

    def install_mock(self, edition, name=NVRTC):
        library = (self.toolkit / NVRTC).parent
        if not library.is_dir():
            library.mkdir(parents=True)
            for each in (NVRTC, BUILTINS):
                shutil.copy(os.environ["MOCK_NVRTC_1"], self.toolkit / each)
        shutil.copy(os.environ[f"MOCK_NVRTC_{edition}"], self.toolkit / name)

    def write(self, name, text):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def cudl(self, *arguments, env=None, **options):
        options.setdefault("cwd", self.work)
        return harness.cudl(*arguments, env={**self.env, **(env or {})}, **options)

    def attempt(self, *arguments, arch="sm_80", **options):
        target = ["--arch", arch] if arch else []
        return self.cudl("compile", "--toolkit", self.toolkit, *target, *arguments, **options)

    def compile(self, *arguments, output="out.ptx", **options):
        """Gives the report, with the code and the standard error added."""
        path = self.root / output
        done = self.attempt(*arguments, "-o", path, "--json", check=True, **options)
        code = path.read_bytes().decode(errors="replace")
        return {**json.loads(done.stdout), "code": code, "stderr": done.stderr}

    def assert_fails(self, status, part, *arguments, **options):
        done = self.attempt(*arguments, "-o", "never", **options)
        self.assertIn(part, done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertFalse((self.work / "never").exists())
        return done.stderr
