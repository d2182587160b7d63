"""Programs from a real nvcc link the installed runtime in each way, and run on the simulator."""

import os
import shlex
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

SANITIZER, PREFIX, LIBDIR = sys.argv[1:]
HERE = harness.SOURCE / "tests" / "cudart"
SMALL = HERE / "programs" / "small.cu"
MARKER = b"cudl open libcudart 13"


class WaysIn(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if SANITIZER != "none":
            raise unittest.SkipTest("a sanitized library serves only sanitized programs")
        cls.toolkit = harness.references("wheels/13") / "nvidia" / "cu13"
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        install = ["meson", "install", "-C", harness.BUILD, "--no-rebuild"]
        harness.run(*install, "--destdir", cls.folder, check=True)
        cls.prefix = cls.folder / PREFIX.lstrip("/")
        cls.env = {
            "PATH": f"{cls.toolkit / 'bin'}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": cls.prefix / LIBDIR / "pkgconfig",
            "LIBRARY_PATH": cls.toolkit / "lib",  # The wheel's nvcc looks in lib64.
            **dict.fromkeys(("LD_LIBRARY_PATH", "CFLAGS", "LDFLAGS")),
        }
        if "${pcfiledir}" not in (cls.env["PKG_CONFIG_PATH"] / "cudl-cudart13.pc").read_text():
            raise unittest.SkipTest("this build has -Dpkgconfig.relocatable=false")
        cls.object = cls.folder / "small.o"
        cls.tool("nvcc", "-arch=sm_80", "-c", SMALL, "-o", cls.object)
        cls.small = cls.link("small", cls.object, *cls.flags("--libs", 13))

    @classmethod
    def tool(cls, *command):
        return harness.run(*command, env=cls.env, check=True).stdout

    @classmethod
    def flags(cls, which, major):
        return shlex.split(cls.tool("pkg-config", which, f"cudl-cudart{major}"))

    @classmethod
    def link(cls, name, *arguments):
        cls.tool("nvcc", "-arch=sm_80", *arguments, "-o", cls.folder / name)
        return cls.folder / name

    def simulate(self, release, *command, options=(), **env):
        settings = ["--cuda", release, "--gpu", "sm_80", "--devices", "2", *options]
        return harness.cudl("sim", *settings, "--", *command, env={**self.env, **env})

    def check_runs(self, *command):
        for release in ("11.0", "12.4", "13.5"):
            done = self.simulate(release, *command)
            self.assertEqual((done.stdout, done.returncode), ("ok\n", 0), release + done.stderr)

    def test_pkg_config_is_the_only_change(self):
        self.check_runs(self.small)

    def test_the_example_starts_with_no_driver(self):
        source = harness.SOURCE / "docs" / "examples" / "kernel_launch.cu"
        example = self.link("example", source, *self.flags("--libs", 13))
        done = harness.run(example, env={"CUDL_DRIVER": "/nonexistent"})
        self.assertEqual(done.returncode, 1)
        self.assertIn("no result: no usable NVIDIA driver", done.stdout)
        self.assertIn("7 squared is", self.simulate("11.0", example).stdout)

    def test_the_trace_the_cap_and_injected_failures_reach_it(self):
        done = self.simulate("13.5", self.small, CUDL_TRACE=1, CUDL_MAX_CUDA="11.4")
        self.assertIn("cuModuleGetFunction", done.stderr)
        self.assertNotIn("cuLibraryGetKernel", done.stderr)
        done = self.simulate("13.5", self.small, options=["--fail", "cuMemAlloc:2=OUT_OF_MEMORY"])
        self.assertRegex(done.stdout, r"cudaMalloc.*cudaErrorMemoryAllocation")

    def test_no_driver_call_fails_in_a_correct_program(self):
        """compute-sanitizer reports each driver call that fails."""
        done = self.simulate("13.5", self.small, CUDL_TRACE=1)
        self.assertIn("cuDevicePrimaryCtxReset", done.stderr)
        self.assertNotIn("CUDA_ERROR", done.stderr)

    def test_the_toolkits_own_folder_may_come_first(self):
        flags = [f"-L{self.toolkit / 'lib'}", *self.flags("--libs", 13)]
        self.assertIn(MARKER, self.link("later", self.object, *flags).read_bytes())

    def test_relocatable_code_needs_no_other_flag(self):
        flags = [*self.flags("--libs", 13), f"-L{self.toolkit / 'lib'}"]
        self.check_runs(self.link("linked", "-rdc=true", SMALL, *flags))

    def test_cmake_changes_one_line(self):
        build = self.folder / "cmake"
        settings = [f"-Dcudl_DIR={self.prefix / LIBDIR / 'cmake' / 'cudl'}"]
        settings += [
            "-DCMAKE_CUDA_ARCHITECTURES=80",
            f"-DCMAKE_CUDA_FLAGS=-L{self.toolkit / 'lib'}",
        ]
        self.tool("cmake", "-GNinja", "-S", HERE / "projects" / "cmake", "-B", build, *settings)
        self.tool("ninja", "-C", build)
        self.check_runs(build / "small")

    def test_meson_takes_it_as_a_dependency(self):
        build = self.folder / "meson"
        self.tool("meson", "setup", build, HERE / "projects" / "meson")
        self.tool("ninja", "-C", build)
        self.check_runs(build / "small")

    def test_cudl_run_replaces_nvidias_shared_library_even_behind_an_rpath(self):
        theirs = self.toolkit / "lib"
        words = f"--disable-new-dtags,-rpath={theirs},{theirs}/libcudart.so.13"
        program = self.link("shared", self.object, "-cudart=none", "-Xlinker", words)
        self.assertIn("cudaErrorInsufficientDriver", self.simulate("12.4", program).stdout)
        run = [self.prefix / "bin" / "cudl", "run", "--runtime", "--"]
        self.check_runs(*run, program)
        self.check_runs(*run, "sh", "-c", '"$0" && true', program)
        self.assertIn("does not link libcudart", self.simulate("13.5", *run, self.small).stderr)

    def test_cudl_run_gives_each_program_its_own_major_version(self):
        theirs = harness.references("wheels/12") / "nvidia/cuda_runtime/lib/libcudart.so.12"
        source = """int cudaFree(void *), cudaRuntimeGetVersion(int *);
            int main(void) { int v; cudaRuntimeGetVersion(&v); return cudaFree(0) || v != 12090; }"""
        program = self.folder / "for12"
        harness.run("cc", "-xc", "-", "-xnone", theirs, "-o", program, input=source, check=True)
        for start in ([], ["env"]):
            done = self.simulate("11.0", harness.TOOL, "run", "--runtime", "--", *start, program)
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_audit_tells_the_runtimes_apart(self):
        theirs = self.link("theirs", self.object)
        for program, status in ((self.small, 0), (theirs, 1)):
            done = harness.cudl("audit", program, "--cuda", "11.4", "--gpu", "sm_80")
            self.assertEqual(done.returncode, status, done.stdout)

    def test_an_object_for_13_is_refused_by_the_libraries_for_12(self):
        flags = self.flags("--libs", 12)
        folder = Path(flags[0].removeprefix("-L"))
        for extra in ([], ["-cudart=none", "-Xlinker", f"-rpath={folder},{folder}/libcudart.so"]):
            program = self.link("mixed", self.object, *(extra or flags))
            done = self.simulate("13.5", program)
            self.assertRegex(done.stdout, r"cudaGetDeviceProperties.*cudaErrorNotSupported")

    def test_the_other_majors_headers_do_not_compile(self):
        wheel = harness.references("wheels/12") / "nvidia"
        folders = {
            12: [wheel / "cuda_runtime" / "include", wheel / "cuda_nvcc" / "include"],
            13: [self.toolkit / "include"],
        }
        for headers, paths in folders.items():
            for major in folders:
                flags = [*(f"-I{path}" for path in paths), *self.flags("--cflags", major)]
                source = "#include <cuda_runtime_api.h>\n"
                done = harness.run("cc", "-fsyntax-only", *flags, "-xc", "-", input=source)
                self.assertEqual(done.returncode != 0, major != headers)
                self.assertEqual(
                    f"needs_the_headers_of_CUDA_{major}" in done.stderr, major != headers
                )


if __name__ == "__main__":
    harness.main()
