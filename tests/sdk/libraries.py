"""NVML and NVRTC: which library is loaded, and what the tool and NVIDIA's own client make of it."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

import harness

HERE = harness.BUILD / "tests" / "sdk"
NAME = "libnvidia-ml.so.1"
ROWS = re.findall(r"^(nvml\w+)\t", (harness.SOURCE / "loader/registry/nvml.tsv").read_text(), re.M)
UNDOCUMENTED = re.compile(r"nvml(InternalGetExportTable|Retry_NvRmControl|DeviceCcu\w+)")
PROCESS_LISTS = [
    f"nvmlDeviceGet{k}RunningProcesses_v3" for k in ("Compute", "Graphics", "MPSCompute")
]
CLIENT = """
import pynvml as n
n.nvmlInit()
for i in range(n.nvmlDeviceGetCount()):
    d = n.nvmlDeviceGetHandleByIndex(i)
    print(n.nvmlDeviceGetName(d), n.nvmlDeviceGetMemoryInfo(d, n.nvmlMemory_v2).total >> 20,
          n.nvmlDeviceGetUtilizationRates(d).gpu, n.nvmlDeviceGetComputeRunningProcesses(d),
          n.nvmlDeviceGetFieldValues(d, [n.NVML_FI_DEV_POWER_INSTANT])[0].value.uiVal)
n.nvmlShutdown()
"""


def simulate(*command, options=(), **env):
    return harness.cudl("sim", *options, "--", *command, env=env)


def servers(library, **env):
    done = harness.run(HERE / "nvml_lookup", *ROWS, env={"CUDL_NVML": library, **env}, check=True)
    return dict(line.split("\t") for line in done.stdout.splitlines())


def exports(library):
    listing = harness.run("nm", "-D", "--defined-only", library, check=True).stdout
    return {n for n in re.findall(r" (nvml\w+)", listing) if not UNDOCUMENTED.fullmatch(n)}


class RealNvml(unittest.TestCase):
    def setUp(self):
        self.libraries = sorted(harness.references("nvml").glob(f"*/{NAME}"))
        self.assertEqual(len(self.libraries), 6)

    def test_every_export_is_in_the_registry_and_is_bound(self):
        for library in self.libraries:
            served = servers(library)
            self.assertEqual({n for n in exports(library) if served.get(n) != NAME}, set(), library)
            self.assertNotIn("missing", [served[name] for name in PROCESS_LISTS], library)

    def test_a_cap_offers_no_call_that_the_older_library_lacks(self):
        for library in self.libraries:
            capped, real = (
                servers(self.libraries[-1], CUDL_MAX_CUDA=library.parent.name),
                servers(library),
            )
            self.assertEqual([n for n in ROWS if capped[n] != "missing" == real[n]], [], library)

    def test_the_simulator_exports_no_call_that_the_real_library_lacks(self):
        for library in self.libraries:
            own = exports(harness.sim_driver(library.parent.name).with_name(NAME))
            self.assertGreater(len(own), 230)
            self.assertEqual(own - exports(library), set(), library)


class Nvml(unittest.TestCase):
    def test_with_no_library_every_call_fails_and_says_why(self):
        done = harness.run(HERE / "nvml_report", env={"CUDL_NVML": "/nonexistent", "CUDL_TRACE": 1})
        self.assertEqual(done.stdout, "no GPU: no NVIDIA driver is loaded (9)\n")
        self.assertIn("CUDL_NVML names /nonexistent", done.stderr)

    @harness.needs_trace
    def test_the_trace_shows_outputs_and_bridges_and_the_driver_is_not_loaded(self):
        trace = simulate(HERE / "nvml_report", CUDL_TRACE=1, CUDL_MAX_CUDA="11.4").stderr
        self.assertRegex(trace, r"nvmlDeviceGetCount_v2\(\w+ -> 1\) = NVML_SUCCESS")
        self.assertRegex(trace, r"EventReasons\(.* via nvmlDeviceGetSupportedClocksThrottleReasons")
        self.assertNotIn("libcuda", trace)

    def test_hidden_devices_are_listed_by_nvml_and_matched_by_uuid_in_the_tool(self):
        machine = {"options": ("--gpu", "sm_80,sm_90"), "CUDA_VISIBLE_DEVICES": "1"}
        listed = simulate(HERE / "nvml_report", **machine).stdout.splitlines()
        (device,) = json.loads(simulate(harness.TOOL, "devices", "--json", **machine).stdout)
        self.assertEqual(len(listed), 2)
        self.assertEqual(
            listed[1].split(", ")[:3], [device[k] for k in ("name", "uuid", "driver_release")]
        )
        self.assertEqual(device["memory_used"], 0)

    def test_the_tool_works_without_nvml(self):
        said = [
            simulate(harness.TOOL, c, "--json", CUDL_NVML="/nonexistent")
            for c in ("devices", "doctor")
        ]
        (device,), doctor = (json.loads(done.stdout) for done in said)
        self.assertEqual(
            (device["memory_used"], device["driver_release"], doctor["nvml"]), (None,) * 3
        )

    def test_doctor_reports_a_library_that_does_not_match_the_kernel_module(self):
        env = {"CUDL_NVML": HERE / "first_nvml.so", "FAKE_MISMATCH": 1}
        self.assertIn(
            "does not match the kernel module", simulate(harness.TOOL, "doctor", **env).stdout
        )
        done = simulate(harness.TOOL, "doctor", "--json", options=("--fail", "cuInit=999"), **env)
        report = json.loads(done.stdout)
        self.assertFalse(report["nvml"]["matches_kernel_module"])
        self.assertEqual(report["problem_name"], "release_mismatch")

    def test_nvidias_python_client_works_on_the_simulator(self):
        options = ("--gpu", "sm_80,sm_90", "--memory", "2G")
        done = simulate(
            sys.executable,
            "-Bc",
            CLIENT,
            options=options,
            PYTHONPATH=harness.references("sdk/13.5"),
        )
        self.assertRegex(
            done.stdout, r"^.*sm_80.* 2048 0 \[\] 50000\n.*sm_90.* 2048 0", done.stderr
        )


class Nvrtc(unittest.TestCase):
    def report(self, release, *wheels):
        """What the program prints on a machine whose toolkits are `wheels`, in that order."""
        roots = [harness.references(f"wheels/{wheel}") for wheel in wheels]
        env = dict(zip(("CUDA_PATH", "CUDA_HOME"), roots))
        return simulate(HERE / "nvrtc_report", options=("--cuda", release), **env).stdout

    def test_the_library_suits_the_driver(self):
        self.assertEqual(
            self.report("13.5", "13", "12"), "NVRTC 13.5, .version 9.5, NVRTC_SUCCESS\n"
        )
        self.assertEqual(
            self.report("12.9", "13", "12"), "NVRTC 12.9, .version 8.8, NVRTC_SUCCESS\n"
        )

    def test_one_whose_ptx_the_driver_takes_comes_first_and_a_call_that_it_lacks_fails(self):
        self.assertEqual(
            self.report("12.4", "12", "11.8"),
            "NVRTC 11.8, .version 7.8, NVRTC_ERROR_INTERNAL_ERROR\n",
        )

    def test_with_none_that_suits_the_error_string_says_what_to_install(self):
        with tempfile.TemporaryDirectory() as folder:
            done = simulate(
                HERE / "nvrtc_report", options=("--cuda", "11.0"), CUDA_HOME=Path(folder)
            )
        if done.returncode == 0:
            self.skipTest("this machine has an NVRTC for CUDA 11")
        self.assertRegex(done.stdout, r"(?is)^no NVRTC: .*install")


if __name__ == "__main__":
    harness.main()
