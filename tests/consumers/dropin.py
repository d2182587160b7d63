"""An unchanged driver-API program, built with each of NVIDIA's headers, on old and new drivers."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

EXAMPLE = harness.SOURCE / "docs" / "examples" / "dropin.c"
SANITIZER = [f"-fsanitize={sys.argv[1]}"] * (sys.argv[1] != "none")
CUDL = [harness.BUILD / "loader" / "libcudl-dropin.a", harness.BUILD / "src" / "libcudl.a"]
PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"


class DropIn(unittest.TestCase):
    def setUp(self):
        self.toolkits = harness.references("toolkits")
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.body = self.folder / "body.o"
        source = Path(__file__).with_name("add_body.c")
        harness.run("cc", "-c", source, f"-I{harness.SOURCE}/include", "-o", self.body, check=True)

    def build(self, header, compiler="cc", *flags, libraries=CUDL):
        program = self.folder / "app"
        include = f"-I{self.toolkits / header / 'include'}"
        command = [compiler, *flags, include, EXAMPLE, self.body, *libraries, *SANITIZER]
        harness.run(*command, "-ldl", "-pthread", "-o", program, check=True)
        return program

    def test_every_header_works_on_every_major(self):
        for header in sorted(folder.name for folder in self.toolkits.iterdir()):
            for how in (["cc"], ["c++", PER_THREAD]):
                program = self.build(header, *how)
                for driver in ("11.0", "12.0", "13.5"):
                    done = harness.run(program, env={"CUDL_DRIVER": harness.sim_driver(driver)})
                    self.assertEqual(done.returncode, 0, (header, how, driver, done.stderr))
                    self.assertIn("0 of 256 results are wrong", done.stdout)

    def test_per_thread_streams_reach_the_variants_by_link_and_by_lookup(self):
        env = {"CUDL_DRIVER": harness.sim_driver("11.2"), "CUDL_TRACE": 1}
        trace = harness.run(self.build("13.0", "cc", PER_THREAD), env=env).stderr
        self.assertIn("cuLaunchKernel_ptsz(", trace)
        self.assertIn("cuMemcpyHtoD_v2_ptds(", trace)

    def test_with_no_driver_it_starts_and_fails_by_name(self):
        done = harness.run(self.build("13.0"), env={"CUDL_DRIVER": "/nonexistent"})
        self.assertEqual(
            (done.returncode, done.stderr), (1, "cuInit(0) gave CUDA_ERROR_NO_DEVICE\n")
        )

    def test_with_lcuda_the_same_program_fails_on_an_older_driver(self):
        program = self.build("13.0", libraries=[harness.sim_driver("13.0")])
        done = harness.cudl("sim", "--cuda", "12.4", "--", program)
        self.assertEqual(done.returncode, 127)
        self.assertIn("undefined symbol: cu", done.stderr)


if __name__ == "__main__":
    harness.main()
