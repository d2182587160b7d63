"""`cudl sim`, and the variables that it sets."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

LINKED = sys.argv[1]
INSTALLED = sys.argv[2]


def linked(*options, **env):
    return harness.cudl("sim", *options, "--", LINKED, env=env, check=True).stdout.splitlines()


def names(lines):
    return [line.split()[2] for line in lines[1:]]


class Command(unittest.TestCase):
    def test_a_linked_program_gets_the_machine_asked_for(self):
        lines = linked("--cuda", "11.4", "--gpu", "SM_86", "--devices", "2", "--memory", "1.5 MiB")
        self.assertEqual(lines, ["11040 0"] + ["0 Simulated sm_86 GPU 1572864"] * 2)

    def test_the_default_is_the_newest_driver_with_one_hopper(self):
        self.assertEqual(linked(), ["13050 0", f"0 Simulated sm_90 GPU {8 << 30}"])

    def test_the_default_gpu_is_one_that_the_release_knew(self):
        for release, gpu in [("11.0", "sm_80"), ("11.7", "sm_80"), ("11.8", "sm_90")]:
            self.assertEqual(names(linked("--cuda", release)), [gpu])

    def test_a_gpu_that_the_release_did_not_know_is_refused(self):
        for release, gpu, reason in [
            ("11.0", "sm_86", "CUDA 11.0 driver does not know sm_86, which needs CUDA 11.1"),
            ("11.4", "sm_80,H100", "sm_90, which needs CUDA 11.8"),
            ("12.4", "sm_120", "needs CUDA 12.8"),
            ("13.5", "sm_150", "sm_150"),
        ]:
            with self.subTest(release=release, gpu=gpu):
                done = harness.cudl("sim", "--gpu", gpu, "--cuda", release, "--", LINKED)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(reason, done.stderr)
                env = {"CUDL_SIM_GPU": gpu}
                done = harness.cudl("sim", "--cuda", release, "--", LINKED, env=env)
                self.assertEqual(done.stdout.split()[1:], ["1"])
                self.assertIn(reason, done.stderr)

    def test_a_cudl_program_gets_it_whatever_was_chosen_before(self):
        done = harness.cudl(
            "sim",
            "--cuda",
            "12.1",
            "--",
            harness.TOOL,
            "symbols",
            env={"CUDL_DRIVER": "/nonexistent"},
        )
        self.assertIn("simulated CUDA 12.1", done.stdout)

    def test_each_of_the_drivers_names_opens_the_one_simulator(self):
        for name in ("libcuda.so", "libcuda.so.1"):
            done = harness.cudl("sim", "--cuda", "11.4", "--", LINKED, name, check=True)
            self.assertEqual(done.stdout, "the linked driver\n")

    def test_failures_go_by_name_or_number(self):
        self.assertEqual(linked("--fail", "cuInit=803"), ["13050 803"])
        self.assertEqual(linked("--fail", "any:2=CUDA_ERROR_NO_DEVICE"), ["13050 100"])
        lines = linked(
            *("--devices", "3", "--fail", " cudevicegetname : 2 = not_permitted\r"),
            *("--fail", "cuDriverGetVersion=STUB_LIBRARY"),
        )
        self.assertEqual([line.split()[0] for line in lines], ["0", "0", "800", "0"])

    def test_visible_devices_are_chosen_as_the_driver_does(self):
        gpus = ("--gpu", "sm_70,sm_80,sm_90")
        self.assertEqual(names(linked(*gpus, CUDA_VISIBLE_DEVICES="2,0")), ["sm_90", "sm_70"])
        self.assertEqual(names(linked(*gpus, CUDA_VISIBLE_DEVICES="1,7,0")), ["sm_80"])
        self.assertEqual(names(linked(*gpus, CUDA_VISIBLE_DEVICES="GPU-52")), ["sm_90"])
        for hidden in ("", "-1", "GPU-5"):
            self.assertEqual(linked(*gpus, CUDA_VISIBLE_DEVICES=hidden), ["13050 100"])
        self.assertEqual(linked("--devices", "0"), ["13050 100"])

    def test_the_exit_status_and_arguments_pass_through(self):
        script = "import sys; sys.exit(len(sys.argv[1]))"
        self.assertEqual(harness.cudl("sim", sys.executable, "-c", script, "--a b;").returncode, 6)

    def test_a_wrong_option_is_named_and_nothing_runs(self):
        for option, value in [
            ("--cuda", "10.2"),
            ("--cuda", "11.9"),
            ("--gpu", "sm_banana"),
            ("--gpu", ""),
            ("--devices", "65"),
            ("--devices", "-1"),
            ("--memory", "lots"),
            ("--fail", "cuInit"),
            ("--fail", "cuNothing=1"),
            ("--fail", "cuInit:0=1"),
            ("--fail", "cuInit=0"),
            ("--fail", "cuInit=NO_SUCH_CODE"),
        ]:
            with self.subTest(option=option, value=value):
                done = harness.cudl("sim", option, value, "--", LINKED)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(value, done.stderr)
        self.assertEqual(harness.cudl("sim").returncode, 2)
        self.assertIn("no-such-program", harness.cudl("sim", "no-such-program").stderr)

    def test_a_wrong_variable_is_named_and_stops_the_driver(self):
        for name in ("GPU", "DEVICES", "MEMORY", "FAIL", "ATTRIBUTES", "PEERS"):
            with self.subTest(name=name):
                done = harness.cudl("sim", "--", LINKED, env={f"CUDL_SIM_{name}": "7x"})
                self.assertEqual(done.stdout, "13050 1\n")
                self.assertIn(f"CUDL_SIM_{name}", done.stderr)

    def test_an_installed_tree_works_wherever_it_is_moved(self):
        if Path(INSTALLED).is_absolute():
            self.skipTest("this build installs to absolute folders")
        with tempfile.TemporaryDirectory(" é") as root:
            tools = Path(root, "a", "b", "c", "bin")
            tools.mkdir(parents=True)
            tool = shutil.copy(harness.TOOL, tools)
            command = (tool, "sim", "--cuda", "12.0", "--", LINKED)
            self.assertEqual(harness.run(*command).returncode, 1)
            folder = (tools / INSTALLED / "12.0").resolve()
            folder.mkdir(parents=True)
            shutil.copy(harness.sim_driver("12.0"), folder)
            self.assertIn("12000 0", harness.run(*command).stdout)


harness.main()
