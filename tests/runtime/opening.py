"""Which libcudart a new process gets: mocks in made-up installs, and NVIDIA's real ones."""

import shutil
import tempfile
import unittest
from pathlib import Path

import harness

HERE = harness.BUILD / "tests" / "runtime"
SONAMES = {11: "libcudart.so.11.0", 12: "libcudart.so.12", 13: "libcudart.so.13"}
LIB, PREFIX, SEPARATOR = "lib64", "lib", ":"
if harness.WINDOWS:
    SONAMES = {11: "cudart64_110.dll", 12: "cudart64_12.dll", 13: "cudart64_13.dll"}
    LIB, PREFIX, SEPARATOR = "bin", "", ";"
WHEELS = {11: "wheels/11.8", 12: "wheels/12", 13: "wheels/13"}
UNSET = dict.fromkeys(("CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"))


def mock(major):
    return HERE / f"{PREFIX}cudart64_mock{major}{harness.SO}"


def real(major):
    return next(harness.references(WHEELS[major]).glob(f"nvidia/**/{SONAMES[major]}"))


def name_of_35(major):
    """On Windows, 13 leaves even the names to the real driver."""
    return "unknown" if harness.WINDOWS and major == 13 else "cudaErrorInsufficientDriver"


def probe(*arguments, driver="13.0", **variables):
    env = {**UNSET, "CUDL_DRIVER": harness.sim_driver(driver), **variables}
    done = harness.run(HERE / "runtime_probe", *arguments, env=env, check=True)
    return dict(line.split(" ", 1) for line in done.stdout.splitlines())


class Mocks(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="cudl é "))
        self.addCleanup(shutil.rmtree, self.root)
        (self.root / LIB).mkdir()

    def install(self, *majors):
        for major in majors:
            shutil.copy(mock(major), self.root / LIB / SONAMES[major])

    def test_a_loaded_copy_beats_an_installed_one(self):
        self.install(13)
        got = probe("load", mock(11), "load", mock(12), CUDA_PATH=self.root)
        self.assertEqual((got["path"], got["major"], got["adopted"]), (str(mock(11)), "11", "1"))

    def test_a_library_that_is_only_named_like_it_is_not_adopted(self):
        self.install(12)
        namesake = shutil.copy(
            harness.sim_driver("13.0"), self.root / f"{PREFIX}cudart64_helper{harness.SO}"
        )
        got = probe("load", namesake, CUDA_PATH=self.root)
        self.assertEqual((got["major"], got["adopted"]), ("12", "0"))
        self.assertEqual(got["message"], "")

    def test_a_path_or_a_root_beats_a_loaded_copy(self):
        self.install(13)
        self.assertEqual(probe("load", mock(11), "path", mock(12))["major"], "12")
        self.assertEqual(probe("load", mock(11), "root", self.root)["major"], "13")

    def test_the_newest_that_the_driver_supports_is_taken_and_not_initialised(self):
        self.install(11, 12, 13)
        for driver, major in (("11.4", "11"), ("12.4", "12"), ("13.0", "13")):
            got = probe(driver=driver, CUDA_PATH=self.root)
            self.assertEqual((got["major"], got["initialised"]), (major, "0"))

    def test_one_that_is_too_new_names_both_versions(self):
        self.install(13)
        got = probe("root", self.root, driver="12.4")
        self.assertEqual(got["status"], "CUDL_ERROR_VERSION_MISMATCH")
        self.assertRegex(got["message"], "^cudl_runtime_open: .*CUDA 13.0.*CUDA 12.4 driver")
        self.assertIn("pip install nvidia-cuda-runtime-cu12", got["message"])

    def test_the_system_loader_comes_last_and_a_failure_mentions_static_linking(self):
        got = probe(driver="11.4")
        if got["status"] == "CUDA_SUCCESS":
            self.skipTest("this machine has a libcudart 11 of its own")
        self.assertIn("linked statically cannot be adopted", got["message"])
        self.install(11, 12)
        got = probe(driver="11.4", LD_LIBRARY_PATH=self.root / LIB)
        self.assertEqual(got["path"], str(self.root / LIB / SONAMES[11]))
        self.assertEqual(got["message"], "")

    def test_a_major_with_unknown_layouts_is_refused_even_if_loaded(self):
        for major, words in ((10, "older than CUDA 11"), (14, "Update cudl")):
            got = probe("load", mock(major))
            self.assertEqual(got["status"], "CUDL_ERROR_VERSION_MISMATCH")
            self.assertIn(words, got["message"])

    def test_a_wrong_file_is_named(self):
        for path, words in (
            (self.root / "none", "cannot load"),
            (harness.sim_driver("13.0"), "no"),
        ):
            got = probe("path", path)
            self.assertEqual(got["status"], "CUDL_ERROR_NO_TOOLKIT")
            self.assertIn(str(path), got["message"])
            self.assertIn(words, got["message"])

    def test_an_insufficient_driver_is_told_from_none(self):
        got = probe("load", mock(13), "count", "yes", MOCK_DRIVER_VERSION=12040)
        self.assertEqual(got["status"], "CUDL_ERROR_VERSION_MISMATCH")
        self.assertIn("is of CUDA 13, and the driver is CUDA 12.4", got["message"])
        got = probe("load", mock(13), "count", "yes", MOCK_DRIVER_VERSION=0)
        self.assertEqual(got["status"], "CUDL_ERROR_NO_DRIVER")

    def test_the_example_lists_the_devices(self):
        self.install(12)
        env = {"CUDA_PATH": self.root, "CUDL_DRIVER": harness.sim_driver("12.4")}
        done = harness.run(HERE / "runtime_devices", env=env, check=True)
        self.assertEqual(done.stdout, "0: Mock 0, 388 SMs\n1: Mock 1, 388 SMs\n")


class Real(unittest.TestCase):
    def test_each_driver_gets_the_newest_wheel_that_it_supports_and_is_not_initialised(self):
        folders = SEPARATOR.join(str(harness.references(WHEELS[m])) for m in (13, 12, 11))
        for driver, major in (("11.4", 11), ("12.4", 12), ("13.0", 13)):
            got = probe(driver=driver, PYTHONPATH=folders)
            self.assertEqual((got["path"], got["major"]), (str(real(major)), str(major)))
            self.assertEqual(got["initialised"], "0")

    def test_each_is_adopted_and_answers(self):
        for major in WHEELS:
            got = probe("load", real(major))
            self.assertEqual((got["major"], got["adopted"]), (str(major), "1"))
            self.assertEqual(got["name_of_35"], name_of_35(major))

    def test_the_one_in_a_conda_environment_is_found(self):
        prefix = harness.references("conda/12.4")
        self.assertEqual(probe(CONDA_PREFIX=prefix)["path"], str(prefix / "lib" / SONAMES[12]))

    def test_with_no_driver_each_says_so(self):
        if harness.cudl("symbols", env={"CUDL_DRIVER": None}).returncode == 0:
            self.skipTest("this machine has a driver, which libcudart would initialise")
        for major in WHEELS:
            got = probe("path", real(major), "count", "yes", CUDL_DRIVER=None)
            self.assertEqual(got["status"], "CUDL_ERROR_NO_DRIVER")
            self.assertIn(f"{name_of_35(major)} (35)", got["message"])


if __name__ == "__main__":
    harness.main()
