"""The drop-in loads the driver that -lcuda loads, wherever the linker's search paths point."""

import sys
from pathlib import Path

import harness
from machine import CLEAN, Machine

SOURCE = Path(__file__).with_name("which_driver.c")
DROPIN, LIBRARIES = harness.BUILD / "loader" / "libcudl-dropin.a", harness.BUILD / "src"
WAYS = {
    "lcuda": [harness.sim_driver("12.4")],
    "shared": [DROPIN, LIBRARIES / "libcudl.so", f"-Wl,-rpath,{LIBRARIES}"],
    "static": [DROPIN, LIBRARIES / "libcudl.a", "-ldl", "-pthread"],
}
CALL_PLUGIN = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).main())"


class Runpath(Machine):
    def setUp(self):
        if sys.argv[1] != "none" or harness.TRAITS != ["linux"]:
            self.skipTest("needs a native glibc build with no sanitizer")
        super().setUp()

    def versions(self, *flags, host=(), path=None):
        """What each way of linking reports, with a CUDA 11.4 driver in the linker's path."""
        flags = [*flags, f"-Wl,-rpath,{harness.sim_driver('11.4').parent}"]
        found = {}
        for way, libraries in WAYS.items():
            harness.run("cc", SOURCE, *flags, *libraries, "-o", self.root / way, check=True)
            done = harness.run(*host, self.root / way, env={**CLEAN, "LD_LIBRARY_PATH": path})
            found[way] = done.stdout.strip()
        return found

    def test_a_programs_runpath_is_searched(self):
        self.assertEqual(self.versions("-Wl,--enable-new-dtags"), dict.fromkeys(WAYS, "11040"))

    def test_a_plugins_runpath_is_searched(self):
        found = self.versions("-shared", "-fPIC", host=(sys.executable, "-c", CALL_PLUGIN))
        self.assertEqual(found, dict.fromkeys(WAYS, "11040"))

    def test_the_library_path_beats_a_runpath_but_not_an_rpath(self):
        other = harness.sim_driver("12.0").parent
        for tags, version in (("enable", "12000"), ("disable", "11040")):
            found = self.versions(f"-Wl,--{tags}-new-dtags", path=other)
            self.assertEqual(found, dict.fromkeys(WAYS, version))


if __name__ == "__main__":
    harness.main()
