"""`cudl lower`, as a user runs it."""

import struct
import tempfile
import unittest
from pathlib import Path

import harness

PTX = """// caf\u00e9
.version 9.0
.target sm_80
.address_size 64
.visible .entry fill()
{
    .reg .b32 r;
    .reg .b64 p;
    %s
    ret;
}
"""
BMSK = PTX % "bmsk.clamp.b32 r, 0, 2;"
ALLOCA = PTX % "alloca.u64 p, 8;"


def fatbin(*entries):
    """Takes (PTX, architecture, whether it is packed with Zstandard) for each entry."""
    body = b""
    for ptx, architecture, packed in entries:
        code = ptx.replace("sm_80", f"sm_{architecture}").encode("ascii", "replace") + b"\0"
        frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(code)) + (len(code) * 8 + 1).to_bytes(
            3, "little"
        )
        payload = frame + code if packed else code
        padded = payload + bytes(-len(payload) % 8)
        fields = (1, 0x101, 72, len(padded), len(payload) * packed, 64, 0, 9, architecture)
        flags = 0x8011 if packed else 0x11
        body += struct.pack("<HHIQIIHHI8xQ8xQ8x", *fields, flags, len(code) * packed) + padded
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


class Lower(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a folder"

    def lower(self, code, *options, out="out.ptx", **run_options):
        source = harness.put(self.folder / "in", code.encode() if isinstance(code, str) else code)
        self.out = self.folder / out
        return harness.cudl("lower", source, *options, "-o", self.out, **run_options)

    def test_ptx_is_lowered_to_the_drivers_version(self):
        for cuda, version, kept in (
            ("11.0", "7.0", False),
            ("12.6", "8.5", True),
            ("13.2", "9.0", True),
        ):
            self.lower(BMSK, "--cuda", cuda, check=True)
            self.assertIn(f"\n.version {version}\n", self.out.read_text())
            self.assertEqual("bmsk" in self.out.read_text(), kept)

    def test_text_as_people_save_it_gives_the_same_bytes(self):
        self.lower(BMSK, "--cuda", "11.4", check=True)
        clean = self.out.read_bytes()
        for saved in (BMSK.replace("\n", "\r\n"), "\ufeff" + BMSK, BMSK + "\0"):
            self.lower(saved, "--cuda", "11.4", "--gpu", "SM_86", out="OTHER.PTX", check=True)
            self.assertEqual(self.out.read_bytes(), clean)

    def test_another_name_gives_a_fatbin_which_needs_no_more_change(self):
        self.lower(BMSK, "--cuda", "11.2", out="first.fatbin", check=True)
        first = self.out.read_bytes()
        self.assertEqual(first[:4], b"\x50\xed\x55\xba")
        self.assertIn(b".version 7.2", first)
        done = self.lower(first, "--cuda", "11.2", "--json", out="second.fatbin", check=True)
        self.assertEqual(self.out.read_bytes(), first)
        self.assertIn('"changed": false', done.stdout)

    def test_the_gpu_chooses_among_several_entries(self):
        both = fatbin((BMSK, 75, False), (BMSK, 86, False))
        for options, target in (
            ((), "sm_75"),
            (("--gpu", "sm_80"), "sm_75"),
            (("--gpu", "8.6"), "sm_86"),
        ):
            self.lower(both, "--cuda", "11.4", *options, check=True)
            self.assertIn(f".target {target}\n", self.out.read_text())

    def test_a_gpu_that_loses_its_code_is_reported(self):
        done = self.lower(
            fatbin((ALLOCA, 75, False), (BMSK, 80, False)), "--cuda", "11.0", "--json"
        )
        self.assertEqual(done.returncode, 0)
        self.assertIn("sm_75 could not be carried", done.stderr)
        self.assertRegex(done.stdout, r'"lost_gpus": \[\s*"sm_75"\s*\]')

    def test_code_for_a_gpu_that_the_release_does_not_know_is_dropped_with_a_warning(self):
        both = fatbin((BMSK, 75, False), (BMSK, 90, False))
        done = self.lower(both, "--cuda", "11.4", out="out.fatbin", check=True)
        self.assertIn("knows no sm_90", done.stderr)

    def test_what_cannot_be_carried_exits_1_and_writes_nothing(self):
        for code, options, words in (
            (ALLOCA, ("--cuda", "11.2"), r"kernel fill uses `alloca.*CUDA 11\.3"),
            (BMSK, ("--cuda", "11.4", "--gpu", "sm_75"), "sm_75.*compute_80.*-gencode"),
            (BMSK, ("--cuda", "11.4", "--gpu", "sm_90"), r"before CUDA 11\.8"),
            (BMSK.replace("sm_80", "sm_90"), ("--cuda", "11.4"), "compute_90.*-gencode"),
        ):
            done = self.lower(code, *options)
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertRegex(done.stderr, words)
            self.assertFalse(self.out.exists())

    def test_wrong_usage_and_unreadable_input_exit_2(self):
        for code, options, words in (
            (BMSK, (), "needs --cuda"),
            (BMSK, ("--cuda", "10.2"), "from 11.0 on"),
            (BMSK, ("--cuda", "11.4", "--gpu", "banana"), "such as sm_86"),
            ("", ("--cuda", "11.4"), ".version"),
            (b"\1\0\2", ("--cuda", "11.4"), "neither PTX"),
            (BMSK[:-9], ("--cuda", "11.4"), "cut short"),
            (fatbin((BMSK, 80, False)) * 2, ("--cuda", "11.4"), "one fatbin at a time"),
            (fatbin((BMSK, 80, False))[:-9], ("--cuda", "11.4"), "cut short"),
        ):
            done = self.lower(code, *options)
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn(words, done.stderr)
        self.assertIn("overwrite", self.lower(BMSK, "--cuda", "11.4", out="in").stderr)
        self.assertEqual(self.out.read_text(encoding="utf-8"), BMSK)

    def test_a_missing_libzstd_is_named_with_the_option_that_avoids_it(self):
        harness.put(self.folder / "libzstd.so.1", b"not a library")
        broken = {"LD_LIBRARY_PATH": self.folder}
        done = self.lower(fatbin((BMSK, 80, True)), "--cuda", "11.4", env=broken)
        self.assertRegex(done.stderr, "Install libzstd, or build with nvcc --compress-mode=speed")
        self.assertNotEqual(done.returncode, 0)


if __name__ == "__main__":
    harness.main()
