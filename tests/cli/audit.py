"""cudl audit, on what real tools print."""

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

    def test_an_unknown_version_of_a_known_call_fails_the_gate(self):
        for name, ok in (("cuCtxCreate_v9", False), ("cuFileRead", True)):
            report = harness.cudl_json("audit", "--cuda", "13.0", input=NM + name)
            self.assertEqual((report["ok"], report["unknown"]), (ok, [name]))

    def test_unusable_input_exits_2(self):
        cases = [([harness.TOOL], "not text"), ([self.folder / "gone"], "gone")]
        for arguments, cause in [
            *cases,
            (["--cuda", "new"], "--cuda"),
            ([self.folder], "directory"),
        ]:
            done = harness.cudl("audit", *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    harness.main()
