"""cudl audit, on the listings that real tools print."""

import shutil
import tempfile
import unittest
from pathlib import Path

import harness

CALLS = ["cuCtxCreate_v4", "cuInit", "cuMemAllocAsync"]
NM = "".join(f"                 U {call}\n" for call in CALLS)
PROGRAM = """
int cuCtxCreate_v4(void), cuInit(void), cuMemAllocAsync(void);
int cuLaunchKernelEx(void) { return 0; }
int main(void) { return cuCtxCreate_v4() + cuInit() + cuMemAllocAsync(); }
"""
DUMPBIN_IMPORTS = """
Dump of file C:\\cuLibraryLoadData\\app.exe
    nvcuda.dll
             140002080 Import Address Table
                          1B cuCtxCreate_v4
                           D cuInit
                         13A cuMemAllocAsync
"""
DUMPBIN_SYMBOLS = """
008 00000000 UNDEF  notype ()    External     | cuInit
009 00000000 UNDEF  notype       External     | __imp_cuCtxCreate_v4
00A 00000000 UNDEF  notype ()    External     | cuMemAllocAsync
00B 00000000 SECT3  notype ()    External     | cuLaunchKernelEx
"""


def calls(text):
    return [call["symbol"] for call in harness.cudl_json("audit", input=text)["calls"]]


class Audit(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cudl é "))
        self.addCleanup(shutil.rmtree, self.folder)

    def test_it_gives_both_bounds_and_what_sets_them(self):
        report = harness.cudl_json("audit", input=NM)
        self.assertEqual(report["with_lcuda"], {"version": 12050, "set_by": ["cuCtxCreate_v4"]})
        self.assertEqual(report["with_cudl"], {"version": 11020, "set_by": ["cuMemAllocAsync"]})
        self.assertEqual(report["bridged"], ["cuCtxCreate_v4"])

    def test_the_gate_fails_only_if_a_call_would_be_missing(self):
        self.assertEqual(harness.cudl("audit", "--cuda", "11.2", input=NM).returncode, 0)
        done = harness.cudl("audit", "--cuda", "11.1", input=NM)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cuMemAllocAsync needs CUDA 11.2", done.stdout)

    def test_it_agrees_with_the_loader_on_every_symbol(self):
        for version in ("11.0", "11.7", "12.2", "12.8"):
            rows = harness.cudl_json("symbols", env={"CUDL_DRIVER": harness.sim_driver(version)})
            names = "\n".join(row["symbol"] for row in rows)
            missing = {row["symbol"] for row in rows if row["state"] == "missing"}
            foreseen = harness.cudl_json("audit", "--cuda", version, input=names)["missing"]
            # Only some drivers of a version have these.
            self.assertEqual(
                set(foreseen), missing - {"cuDeviceGetLuid", "cuEventCreateFromEGLSync"}
            )

    def test_it_reads_what_the_binary_tools_print(self):
        program, unit = self.folder / "app", self.folder / "cuGraphAddNode.o"
        harness.run("cc", "-c", "-x", "c", "-", "-o", unit, input=PROGRAM, check=True)
        harness.run("cc", "-shared", unit, "-o", program, check=True)
        for tool in ("nm", "nm -u", "nm -A", "nm -P", "objdump -t", "objdump -dr", "readelf -sW"):
            self.assertEqual(
                calls(harness.run(*tool.split(), unit, check=True).stdout), CALLS, tool
            )
        for tool in ("nm -D", "objdump -T", "objdump -d", "objdump -R"):
            listing = harness.run(*tool.split(), program, check=True).stdout
            self.assertEqual(calls(listing), CALLS, tool)
        self.assertEqual(calls(DUMPBIN_IMPORTS), CALLS)
        self.assertEqual(calls(DUMPBIN_SYMBOLS), CALLS)

    def test_any_way_of_saving_the_text_gives_the_same(self):
        bare = "\n".join(CALLS)
        forms = [NM.replace("\n", "\r\n"), NM.replace("\n", "\r"), "\ufeff" + bare]
        forms += [NM.replace("cu", "\033[01;31m\033[Kcu\033[m\033[K"), NM.replace("U ", "U _")]
        for form in [*forms, bare.encode("utf-16"), ("\ufeff" + NM).encode("utf-16-be")]:
            self.assertEqual(calls(form), CALLS, form)

    def test_several_files_add_up(self):
        for name, text in (("a b.txt", "U cuInit"), ("é.txt", "U cuCtxGetId")):
            (self.folder / name).write_text(text)
        report = harness.cudl_json("audit", *self.folder.iterdir(), "-", input=NM)
        self.assertEqual((len(report["calls"]), report["with_cudl"]["version"]), (4, 12000))

    def test_input_with_no_cuda_symbol_says_so(self):
        done = harness.cudl("audit", input="U malloc\nU curl_easy_init\n")
        self.assertIn("no CUDA driver symbol", done.stdout)
        self.assertIn("runtime library", harness.cudl("audit", input="U cudaMalloc").stdout)

    def test_the_gate_does_not_pass_on_nothing_or_on_cut_names(self):
        cut = "1: 0000000000000000 0 FUNC GLOBAL DEFAULT UND cuGraphCondition[...]\n"
        for text, cause in (("", "no driver symbol"), (NM + cut, "readelf -W")):
            done = harness.cudl("audit", "--cuda", "13.0", input=text)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def test_an_unknown_call_fails_the_gate_unless_it_is_another_librarys(self):
        for name, ok in (("cuCtxCreate_v9", False), ("cuTeleport", False), ("cuFileRead", True)):
            report = harness.cudl_json("audit", "--cuda", "13.0", input=NM + name)
            self.assertEqual((report["ok"], report["unknown"]), (ok, [name]))
        demangled = NM + "U cuHelper(int)\nU math::cuAdd\n"
        self.assertEqual(harness.cudl("audit", "--cuda", "13.0", input=demangled).returncode, 0)

    def test_an_optional_call_does_not_fail_the_gate(self):
        options = ["--cuda", "11.0", "--optional", "cuMemAllocAsync,cuTeleport"]
        report = harness.cudl_json("audit", *options, input="cuMemAllocAsync_ptsz cuTeleport")
        self.assertEqual((report["ok"], report["optional"]), (True, ["cuMemAllocAsync_ptsz"]))
        self.assertEqual(report["with_cudl"]["version"], 11000)
        self.assertIn("names cuTeleport", harness.cudl("audit", *options, input=NM).stderr)

    def test_a_versioned_runtime_needs_a_driver_of_its_major_version(self):
        for line in (
            "  U cudaMalloc@libcudart.so.12",
            "0000 DF *UND*\t0000 (libcudart.so.12) cudaMalloc",
            " 0x01 (NEEDED)  Shared library: [libcudart.so.12]",
            "\tlibcudart-9335f6a2.so.12 => /x/libcudart-9335f6a2.so.12 (0x7f)",
            "    CUDART64_12.dll",
        ):
            for version, status in (("11.8", 1), ("12.0", 0)):
                done = harness.cudl("audit", "--cuda", version, input=line)
                self.assertEqual(done.returncode, status, line)

    def test_a_runtime_call_needs_the_driver_call_behind_it(self):
        listing = "U cudaMalloc@libcudart.so.11.0\nU cudaMallocAsync_ptsz@libcudart.so.11.0\n"
        report = harness.cudl_json("audit", "--cuda", "11.1", input=listing)
        self.assertEqual((report["missing"], report["unknown"]), (["cudaMallocAsync_ptsz"], []))
        for options in (["11.2"], ["11.1", "--optional", "cudaMallocAsync"]):
            done = harness.cudl("audit", "--cuda", *options, input=listing)
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_many_names_are_each_listed_once(self):
        names = [f"cuFuture{number}" for number in range(100_000)]
        self.assertEqual(harness.cudl_json("audit", input=" U ".join(names * 2))["unknown"], names)

    def test_unusable_input_exits_2(self):
        noise = harness.put(self.folder / "noise", bytes(range(256)))
        cases = [([noise], "not text"), ([self.folder / "gone"], "gone")]
        for arguments, cause in [
            *cases,
            (["--cuda", "new"], "--cuda"),
            (["--gpu", "sm_1000"], "--gpu"),
            ([self.folder], "directory"),
        ]:
            done = harness.cudl("audit", *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    harness.main()
