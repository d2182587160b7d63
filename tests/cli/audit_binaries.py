"""cudl audit, on programs, libraries, objects and archives that this machine's compiler built."""

import json
import random
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

SANITIZER = [f"-fsanitize={sys.argv[1]}"] * (sys.argv[1] != "none")
OPEN_RUNTIME = sys.argv[2:]
DROPIN = harness.BUILD / "loader" / "libcudl-dropin.a"
SHARED = [DROPIN, harness.BUILD / "src" / "libcudl.so"]
STATIC = [DROPIN, harness.BUILD / "src" / "libcudl.a", "-ldl", "-pthread"]
CALLS = ["cuCtxCreate_v4", "cuInit", "cuMemAllocAsync"]
PROGRAM = """
int cuCtxCreate_v4(void), cuInit(void), cuMemAllocAsync(void);
int (*volatile allocate)(void) = cuMemAllocAsync;
int main(void) { return cuCtxCreate_v4() + cuInit() + allocate(); }
"""
RUNTIME_PROGRAM = "int cudaMalloc(void); int main(void) { return cudaMalloc(); }"
PTX = ".version 8.4\n.target sm_75\n.address_size 64\n.visible .entry fill() {\n BODY ret;\n}\n"
ALLOCA = ".reg .u64 %p; alloca.u64 %p, 64, 16;"
KERNEL = """
__global__ void twice(float *p) { p[threadIdx.x] *= 2; }
int main() { twice<<<1, 1>>>(nullptr); }
"""


def audit(*arguments):
    done = harness.cudl("audit", "--json", *arguments)
    assert done.returncode != 2, done.stderr
    return json.loads(done.stdout)


def bounds(*arguments):
    report = audit(*arguments)
    return report["with_lcuda"]["version"], report["with_cudl"]["version"]


def calls(*arguments):
    return [call["symbol"] for call in audit(*arguments)["calls"]]


def gate(version, *arguments):
    return harness.cudl("audit", "--cuda", version, *arguments)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cudl é "))
        self.addCleanup(shutil.rmtree, self.folder)

    def build(self, name, source, *flags):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        command = ["cc", "-w", "-fPIC", "-x", "c", "-", "-x", "none", *flags, "-o", path]
        harness.run(*command, input=source, check=True)
        return path

    def ptx(self, body=""):
        return harness.put(self.folder / "k.ptx", PTX.replace("BODY", body).encode())


class Calls(InFolder):
    def test_imports_are_read_from_every_kind_of_file(self):
        unit = self.build("a.o", PROGRAM, "-c")
        archive = self.folder / "liba.a"
        harness.run("ar", "rcs", archive, unit, check=True)
        library = self.build("liba.so", PROGRAM, "-shared", "-s")
        driver = self.build("libcuda.so", "".join(f"void {c}() {{}}" for c in CALLS), "-shared")
        program = self.build("app", PROGRAM, "-s", driver)
        for file in (unit, archive, library, program):
            self.assertEqual(calls(file), CALLS, file)
        self.assertIn(CALLS[0], harness.cudl("audit", input=library.read_bytes()).stdout)

    def test_a_stripped_program_with_the_dropin_shows_exactly_its_calls(self):
        for libraries in (SHARED, STATIC):
            flags = ["-O2", "-s", "-Wl,--gc-sections", *libraries, *SANITIZER]
            program = self.build("app", PROGRAM, *flags)
            self.assertEqual(calls(program), CALLS)
            self.assertEqual([gate(v, program).returncode for v in ("11.1", "11.2")], [1, 0])

    def test_a_program_with_the_dropin_of_1_0_does_not_pass_unseen(self):
        source = "int cudl_table_entry(int); int main(void) { return cudl_table_entry(1); }"
        done = gate("13.0", self.build("liba.so", source, "-shared"), self.ptx())
        self.assertEqual(done.returncode, 2)
        self.assertIn("Link the program again", done.stdout)

    def test_a_name_that_the_files_define_is_not_unknown(self):
        user = self.build("a.o", "int cuInit(), cuMine(); int f() { cuInit(); cuMine(); }", "-c")
        self.assertEqual(gate("11.0", user).returncode, 1)
        owner = self.build("b.o", "int cuMine(void) { return 0; }", "-c")
        self.assertEqual(gate("11.0", user, owner).returncode, 0)

    def test_the_tool_is_not_taken_for_what_it_searches_for(self):
        report = audit(harness.TOOL)
        self.assertEqual((report["calls"], report["runtimes"]), ([], []))

    def test_a_file_whose_calls_cannot_be_seen_is_refused(self):
        unit = self.build("a.o", PROGRAM, "-c")
        harness.run("ar", "rcsT", self.folder / "thin.a", unit, check=True)
        cut = harness.put(self.folder / "cut.o", unit.read_bytes()[:-9])
        lto = self.build("lto.o", PROGRAM, "-c", "-flto")
        for file in (self.folder / "thin.a", cut, lto):
            done = harness.cudl("audit", file)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(file.name, done.stderr)

    def test_damaged_files_never_crash_it(self):
        unit = self.build("a.o", PROGRAM + f"char k[] = {json.dumps(PTX)};", "-c")
        harness.run("ar", "rcs", self.folder / "liba.a", unit, check=True)
        library = self.build("liba.so", PROGRAM, "-shared", "-s", "-Wl,-z,noseparate-code")
        dice = random.Random(1)
        for sound in (self.folder / "liba.a", library) * 40:
            content = bytearray(sound.read_bytes())
            for _ in range(12):
                content[dice.randrange(8, len(content))] = dice.choice(b"\0\1\x7f\xff")
            self.assertIn(harness.cudl("audit", input=bytes(content)).returncode, (0, 1, 2))


class Runtime(InFolder):
    def link_with(self, content):
        source = f'const char mark[] = "{content}"; int cudaMalloc(void) {{ return 0; }}'
        name = "libcudart.so.12"
        library = self.build(f"lib/{name}", source, "-shared", f"-Wl,-soname,{name}")
        return self.build("app", RUNTIME_PROGRAM, library, "-s", "-Wl,-rpath,/none:$ORIGIN/lib")

    def test_a_shared_runtime_needs_a_driver_of_its_major_version(self):
        program = self.link_with("")
        self.assertEqual(audit(program)["with_cudl"]["set_by"], ["libcudart.so.12"])
        self.assertEqual([gate(v, program).returncode for v in ("11.8", "12.0")], [1, 0])

    def test_cudls_runtime_on_the_runpath_needs_none(self):
        self.assertEqual(bounds(self.link_with("cudl open libcudart 12")), (12000, 11000))

    @unittest.skipUnless(OPEN_RUNTIME, "cudl's runtime is not built")
    def test_cudls_own_runtime_is_told_from_nvidias(self):
        static, shared = (Path(path).resolve() for path in OPEN_RUNTIME)
        for flags in ([static, "-ldl", "-pthread"], [shared, f"-Wl,-rpath,{shared.parent}"]):
            program = self.build(
                "app", RUNTIME_PROGRAM, "-s", "-Wl,--gc-sections", *flags, *SANITIZER
            )
            self.assertEqual(
                [r["name"] for r in audit(program)["runtimes"]], ["cudl's libcudart 13"]
            )
            self.assertEqual(bounds(program), (13000, 11000))

    def test_nvidias_runtime_is_dated_in_a_stripped_program(self):
        for major in (12, 13):
            wheels = harness.references(f"wheels/{major}")
            runtime = next(wheels.glob("nvidia/*/lib/libcudart_static.a"))
            flags = [runtime, "-s", "-Wl,--gc-sections", "-ldl", "-lrt", "-pthread"]
            program = self.build("app", RUNTIME_PROGRAM, *flags)
            self.assertEqual(bounds(program), (major * 1000, major * 1000))

    def test_every_release_of_nvidias_runtime_has_its_fingerprints(self):
        found = list(harness.references("toolkits").glob("*/lib/libcudart.so.*"))
        self.assertTrue(found)
        for library in found:
            major = int(library.parents[1].name.split(".")[0])
            self.assertEqual(audit(library)["runtimes"][0]["since"], major * 1000, library)


class DeviceCode(InFolder):
    def test_ptx_that_can_be_lowered_reaches_the_oldest_driver(self):
        report = audit(self.ptx(), "--cuda", "11.0")
        self.assertEqual((report["ok"], len(report["carried"])), (True, 1))
        self.assertEqual(bounds(self.ptx()), (12040, 11000))
        self.assertIn("PTX 8.4", report["device_code"][0]["since_reason"])

    def test_a_construct_with_no_older_spelling_sets_the_bound_and_is_named(self):
        ptx = self.ptx(ALLOCA)
        self.assertEqual(bounds(ptx), (12040, 11030))
        done = gate("11.2", ptx)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"fill .*needs CUDA 11\.3\n.*alloca")

    def test_ptx_is_read_however_it_was_saved_and_inside_a_program(self):
        text = "// café\n" + PTX.replace("BODY", "")
        for form in (text.encode("utf-16"), text.replace("\n", "\r\n").encode("utf-8-sig")):
            self.assertEqual(bounds(harness.put(self.folder / "k", form)), (12040, 11000))
        source = f"const char code[] = {json.dumps(PTX.replace('BODY', ''))}; int main() {{}}"
        self.assertEqual(bounds(self.build("app", source, "-s")), (12040, 11000))

    def test_the_gpu_must_have_code_and_be_known_to_the_driver(self):
        done = gate("12.4", self.ptx(), "--gpu", "V100")
        self.assertEqual(done.returncode, 1)
        self.assertIn("sm_70", done.stdout)
        self.assertIsNone(audit(self.ptx(), "--gpu", "sm_70")["with_cudl"]["version"])
        self.assertEqual(bounds(self.ptx(), "--gpu", "H100"), (12040, 11080))
        self.assertEqual(gate("11.4", self.ptx(), "--gpu", "H100").returncode, 1)


class Nvcc(InFolder):
    def nvcc(self, name, *flags):
        root = harness.references("wheels/13") / "nvidia" / "cu13"
        source = harness.put(self.folder / "k.cu", KERNEL.encode())
        command = [root / "bin" / "nvcc", f"-L{root / 'lib'}", *flags, source.name, "-o", name]
        harness.run(*command, cwd=self.folder, check=True)
        return self.folder / name

    def test_a_program_is_held_back_by_its_runtime_and_not_by_its_kernels(self):
        for flags in ([], ["-rdc=true"]):
            report = audit(self.nvcc("app", "-arch=sm_75", "-Xlinker=-s", *flags))
            self.assertEqual(report["with_cudl"]["set_by"], ["NVIDIA's static libcudart 13"])
            (image,) = report["device_code"]
            self.assertIn("twice", image["name"])
            self.assertNotIn("Build", image["since_reason"])
            self.assertEqual((image["since"] // 1000, image["with_cudl"]), (13, 11000))

    def test_each_gpu_that_an_object_was_built_for_needs_ptx_that_it_can_run(self):
        targets = [
            "-gencode=arch=compute_80,code=sm_80",
            "-gencode=arch=compute_90,code=compute_90",
        ]
        unit = self.nvcc("k.o", "-c", *targets)
        self.assertEqual(bounds(unit)[1], 13000)
        self.assertEqual(bounds(unit, "--gpu", "sm_90")[1], 11080)
        done = gate("12.9", unit)
        self.assertEqual(done.returncode, 1)
        self.assertIn("code=compute_80", done.stdout)

    def test_a_fatbin_is_read_whole_or_refused(self):
        fatbin = self.nvcc("k.fatbin", "-fatbin", "-arch=sm_86")
        self.assertEqual(bounds(fatbin, "--gpu", "sm_86"), (13000, 11010))
        fatbin.write_bytes(fatbin.read_bytes()[:-40])
        self.assertEqual(harness.cudl("audit", fatbin).returncode, 2)


harness.main()
