"""Builds the projects of tests/consumers/projects outside the checkout, and runs what they make."""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

CALL_PLUGIN = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).plugin_main())"
# Meson points a test's search path at the build folder, which would hide a broken install.
CLEAN = {"LD_LIBRARY_PATH": None, "CFLAGS": None, "LDFLAGS": None, "MAKEFLAGS": None}


def needs_libcudl(path):
    return "[libcudl.so.1]" in harness.run("readelf", "-d", path, check=True).stdout


def exports(path):
    listing = harness.run("nm", "-D", "--defined-only", path, check=True).stdout
    return re.findall(r" [A-Z] (\S+)", listing)


class Consumer(unittest.TestCase):
    tool = harness.TOOL

    @classmethod
    def install(cls, sanitizer, prefix):
        """Installs the build in a temporary folder. Returns that folder, and the prefix within it."""
        if sanitizer != "none":
            raise unittest.SkipTest("a sanitized library serves only sanitized programs")
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        command = ("meson", "install", "-C", harness.BUILD, "--no-rebuild")
        harness.run(*command, "--destdir", folder / "stage", check=True)
        return folder, folder / "stage" / prefix.lstrip("/")

    def project(self, name, *programs):
        """A fresh copy of one project. Skips the test unless `programs` are installed."""
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"needs {program}")
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        shutil.copytree(harness.SOURCE / "tests" / "consumers" / "projects", folder / "projects")
        return folder / "projects" / name

    def check_runs(self, expected, *command, env):
        simulate = [self.tool, "sim", "--cuda", "11.4", "--devices", "2", "--"]
        done = harness.run(*simulate, *command, env={**CLEAN, **env}, check=True)
        self.assertEqual(done.stdout, expected)
        done = harness.run(*command, env={**CLEAN, **env, "CUDL_DRIVER": "/nonexistent"})
        self.assertEqual((done.returncode, done.stdout[:7]), (1, "no GPU:"))

    def check_programs(self, folder, *, shared, suffix="", env=None):
        """Both programs work on an old driver, start with none, and are linked as asked."""
        answers = {"api": "CUDA 11040 with 2 devices\n", "dropin": "read back 4711\n"}
        for name, expected in answers.items():
            self.assertEqual(needs_libcudl(folder / (name + suffix)), shared)
            self.check_runs(expected, folder / (name + suffix), env=env or {})

    def check_plugin(self, folder, *, shared, env=None):
        plugin = folder / "plugin.so"
        self.assertEqual(needs_libcudl(plugin), shared)
        self.assertEqual(exports(plugin), ["plugin_main"])
        self.check_runs(
            "read back 4711\n", sys.executable, "-c", CALL_PLUGIN, plugin, env=env or {}
        )
