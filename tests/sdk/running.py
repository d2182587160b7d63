"""`cudl run` puts cudl in front of the driver for programs that know nothing of it."""

import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import harness

HERE = Path(__file__).parent
LIBRARY = harness.BUILD / "src" / "dropin" / "cuda" / "libcuda.so.1"
CUDA_13_PROGRAM = harness.SOURCE / "tests" / "consumers" / "projects" / "dropin.c"
WHICH_DRIVER = harness.SOURCE / "tests" / "loader" / "which_driver.c"
CLEAN = {"LD_LIBRARY_PATH": None, "CUDL_DRIVER": None}
RUN = [harness.TOOL, "run", "--"]

FUTURE_DRIVER = """
#include <string.h>
int cuDriverGetVersion(int *version) { *version = 14000; return 0; }
int cuFutureCall(int *answer) { *answer = 42; return 0; }
int cuGetProcAddress_v2(const char *name, void **address) {
    *address = strcmp(name, "cuFutureCall") ? 0 : cuFutureCall;
    return 0;
}
"""

WHICH_RUNTIME = r"""
#include <dlfcn.h>
#include <stdio.h>
int cudaRuntimeGetVersion(int *);
int main(void) {
    int linked, opened;
    int (*get)(int *) = dlsym(dlopen("libcudart.so", RTLD_NOW), "cudaRuntimeGetVersion");
    return cudaRuntimeGetVersion(&linked) || get(&opened) || !printf("%d %d\n", linked, opened);
}
"""


class Running(unittest.TestCase):
    def setUp(self):
        if os.environ["CUDL_TEST_SANITIZER"] != "none":
            self.skipTest("a sanitized library serves only sanitized programs")
        self.folder = Path(tempfile.mkdtemp(prefix="cudl é "))
        self.addCleanup(shutil.rmtree, self.folder)

    def build(self, source, *flags, name="app"):
        if isinstance(source, str):
            source = harness.put(self.folder / "source.c", source.encode())
        (self.folder / name).parent.mkdir(exist_ok=True)
        harness.run("cc", source, *flags, "-o", self.folder / name, check=True)
        return self.folder / name

    def simulate(self, release, *command, **env):
        return harness.cudl("sim", "--cuda", release, "--", *command, env={**CLEAN, **env})

    def test_a_program_for_cuda_13_runs_on_11_and_so_do_its_children(self):
        program = self.build(CUDA_13_PROGRAM, harness.sim_driver("13.0"), "-Wl,-z,now")
        self.assertIn("undefined symbol", self.simulate("11.4", program).stderr)
        for start in ([], ["sh", "-c", '"$0"; true'], RUN):
            done = self.simulate("11.4", *RUN, *start, program)
            self.assertEqual((done.stdout, done.stderr), ("read back 4711\n", ""))

    @harness.needs_trace
    def test_the_cap_and_the_trace_apply_however_the_program_finds_a_call(self):
        program = self.build(HERE / "reach.c", "-ldl")
        for name in ("libcuda.so.1", "libcuda.so"):
            for way in ("dlsym", "lookup"):
                command = [*RUN, program, name, way, "cuDriverGetVersion"]
                done = self.simulate("13.0", *command, CUDL_MAX_CUDA="12.2", CUDL_TRACE=1)
                self.assertEqual(done.stdout, "0 12020\n")
                self.assertEqual(done.stderr.count("] cuDriverGetVersion("), 1)

    def test_only_a_runtime_that_the_cap_admits_is_told_the_true_version(self):
        program = self.build(HERE / "like_runtime.c", harness.sim_driver("13.0"))
        for runtime, expected in (("12080", "13000 12040\n"), ("13000", "12040 12040\n")):
            done = self.simulate("13.0", *RUN, program, runtime, CUDL_MAX_CUDA="12.4")
            self.assertEqual(done.stdout, expected)

    @harness.needs_trace
    def test_a_program_built_with_cudl_passes_over_the_library(self):
        driver = harness.sim_driver("12.4")
        for env in ({"CUDL_DRIVER": driver}, {"LD_LIBRARY_PATH": driver.parent}):
            done = harness.run(
                *RUN, harness.TOOL, "doctor", "--json", env={**CLEAN, **env, "CUDL_TRACE": 1}
            )
            self.assertEqual(json.loads(done.stdout)["driver"]["path"], str(driver))
            self.assertEqual(done.stderr.count("] cuLaunchKernel("), 1)

    @harness.needs_trace
    def test_a_driver_in_the_programs_runpath_or_rpath_is_the_one_behind_the_library(self):
        harness.put(self.folder / "compat" / "libcuda.so.1", harness.sim_driver("11.4"))
        for tags in ("enable", "disable"):
            flags = [harness.sim_driver("11.4"), f"-Wl,--{tags}-new-dtags,-rpath,$ORIGIN/compat"]
            done = harness.run(
                *RUN, self.build(WHICH_DRIVER, *flags), env={**CLEAN, "CUDL_TRACE": 1}
            )
            self.assertEqual(done.stdout, "11040\n")
            self.assertIn("] cuDriverGetVersion(", done.stderr)

    @harness.needs_trace
    def test_a_space_in_cudls_own_path_does_not_let_an_rpath_win(self):
        def copy(file):
            return harness.put(self.folder / file.relative_to(harness.BUILD), file)

        def old(name, call, version):
            source = f"int {call}(int *version) {{ *version = {version}; return 0; }}"
            flags = ["-shared", "-fPIC", f"-Wl,-soname,{name}"]
            return self.build(source, *flags, name=f"old/{name}")

        runtimes = [f for f in LIBRARY.parents[1].glob("cudart/1?/libcudart.so*") if f.is_file()]
        if not runtimes:
            self.skipTest("this build has no libcudart")
        tool, *_ = map(copy, [harness.TOOL, LIBRARY, *runtimes])
        tool.chmod(0o755)
        links = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, links)
        env = {**CLEAN, "TMPDIR": links, "CUDL_TRACE": 1}
        rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/old"

        driver = harness.put(self.folder / "old" / "libcuda.so.1", harness.sim_driver("11.4"))
        done = harness.run(tool, "run", "--", self.build(WHICH_DRIVER, driver, rpath), env=env)
        self.assertIn("] cuDriverGetVersion(", done.stderr)
        for major, version in ((12, 12090), (13, 13000)):
            runtime = old(f"libcudart.so.{major}", "cudaRuntimeGetVersion", 1)
            program = self.build(WHICH_RUNTIME, runtime, rpath, "-ldl")
            done = harness.run(tool, "run", "--runtime", "--", program, env=env)
            self.assertEqual(done.stdout, f"{version} {version}\n", done.stderr)

    def test_a_bundled_library_needs_no_command(self):
        bundled = harness.put(self.folder / "lib" / "libcuda.so.1", LIBRARY)
        program = self.build(CUDA_13_PROGRAM, bundled, "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib")
        env = {**CLEAN, "LD_LIBRARY_PATH": harness.sim_driver("11.4").parent}
        for start in ([], RUN):
            self.assertEqual(harness.run(*start, program, env=env).stdout, "read back 4711\n")
        done = harness.run(program, env={**CLEAN, "CUDL_DRIVER": bundled})
        self.assertEqual(done.stdout, "no GPU: error 100\n")

    @harness.needs_trace
    def test_calls_newer_than_cudl_reach_the_driver(self):
        flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,-Bsymbolic"]
        driver = self.build(FUTURE_DRIVER, *flags, name="future/libcuda.so.1")
        env = {**CLEAN, "LD_LIBRARY_PATH": driver.parent, "TMPDIR": self.folder, "CUDL_TRACE": 1}
        program = self.build(HERE / "reach.c", "-ldl")
        for way in ("dlsym", "lookup"):
            done = harness.run(*RUN, program, "libcuda.so.1", way, "cuFutureCall", env=env)
            self.assertEqual(done.stdout, "0 42\n", done.stderr)
        linked = self.build(WHICH_DRIVER, "-DcuDriverGetVersion=cuFutureCall", driver, "-Wl,-z,now")
        self.assertEqual(harness.run(*RUN, linked, env=env).stdout, "42\n")
        known = harness.run(*RUN, self.build(WHICH_DRIVER, driver), env=env)
        self.assertIn("] cuDriverGetVersion(", known.stderr)

        (links,) = self.folder.glob("cudl-run-*")
        links.chmod(0o777)
        done = harness.run(*RUN, "sh", "-c", "echo $LD_LIBRARY_PATH", env=env)
        self.assertNotIn(links.name, done.stdout)
        self.assertIn("only through cuGetProcAddress", done.stderr)

    def test_the_library_exports_all_that_the_real_drivers_do_and_needs_only_libc(self):
        def calls(library):
            return set(
                re.findall(
                    r" (cu[A-Z]\w+)", harness.run("nm", "-D", "--defined-only", library).stdout
                )
            )

        self.assertNotRegex(harness.run("readelf", "-d", LIBRARY).stdout, "NEEDED.*libcud|PATH")
        for driver in harness.references("drivers").glob("*/libcuda.so.1"):
            self.assertEqual(calls(driver) - calls(LIBRARY), set())

    def test_it_exits_as_the_program_does_and_warns_of_a_missing_driver(self):
        done = harness.run(*RUN, "sh", "-c", "exit 7", env={"CUDL_DRIVER": "/nonexistent"})
        self.assertEqual(done.returncode, 7)
        self.assertIn("CUDL_DRIVER names /nonexistent", done.stderr)

    def test_what_cannot_be_run_is_refused_with_advice(self):
        static = self.build("int main(void) { return 0; }", "-static", name="static")
        privileged = self.build("int main(void) { return 0; }", name="privileged")
        privileged.chmod(0o4755)
        script = harness.put(self.folder / "script", b"#!/bin/sh\r\n")
        script.chmod(0o755)
        alone = shutil.copy(harness.TOOL, self.folder)
        cases = [
            ([*RUN, static], 1, "statically linked.*env"),
            ([*RUN, "privileged"], 1, "set-uid.*sudo cudl run -- env privileged"),
            ([*RUN, script], 2, "interpreter.*CRLF"),
            ([*RUN, "no-such-program"], 2, "cannot run no-such-program.*PATH"),
            ([*RUN, self.folder / "source.c"], 2, "may execute"),
            (RUN, 2, "needs a command"),
            ([alone, "run", "--", "true"], 1, "libcuda.so.1 is not in .*install"),
        ]
        for command, status, message in cases:
            done = self.simulate("12.4", *command, PATH=f"{self.folder}:{os.environ['PATH']}")
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertRegex(done.stderr, message)


if __name__ == "__main__":
    harness.main()
