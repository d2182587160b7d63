"""cudl doctor, devices and symbols, on the simulator, with each of their calls made to fail."""

import json
import re
import unittest

import harness


def simulated(command, *options, **env):
    done = harness.cudl("sim", *options, "--", harness.TOOL, command, "--json", env=env)
    return done.returncode, json.loads(done.stdout), done.stderr


class Doctor(unittest.TestCase):
    def test_a_simulator_is_never_passed_off_as_a_gpu(self):
        status, report, _ = simulated("doctor", "--cuda", "11.4")
        self.assertEqual((status, report["ok"], report["problem_name"]), (1, False, "simulated"))
        self.assertEqual(report["driver"]["version"], 11040)
        self.assertEqual(report["candidates"][-1]["path"], report["driver"]["path"])
        self.assertEqual(report["candidates"][-1]["outcome"], "loaded")

    def test_a_cap_is_reported(self):
        driver = simulated("doctor", "--cuda", "13.0", CUDL_MAX_CUDA="11.2")[1]["driver"]
        self.assertEqual((driver["version"], driver["uncapped_version"]), (11020, 13000))

    def test_it_says_that_a_cap_leaves_the_architecture(self):
        def note(**env):
            return simulated("doctor", "--cuda", "13.0", "--gpu", "H100", **env)[1]["cap_note"]

        self.assertIsNone(note())
        self.assertIn("sm_90, which no driver before CUDA 11.8 runs", note(CUDL_MAX_CUDA="11.4"))
        self.assertEqual(
            note(CUDL_MAX_CUDA="12.0"), "The cap cannot change the GPU's architecture."
        )

    def test_fabric_manager_is_the_cure_wherever_802_shows(self):
        for call in ("cuInit", "cuDeviceGetCount", "cuModuleGetFunction"):
            report = simulated("doctor", "--fail", f"{call}=802")[1]
            self.assertIn("nvidia-fabricmanager", report["advice"])

    def test_with_no_driver_it_is_null(self):
        report = harness.cudl_json("doctor", env={"CUDL_DRIVER": "/nonexistent"})
        self.assertEqual((report["ok"], report["driver"]), (False, None))
        self.assertTrue(report["problem"] and report["advice"])

    def test_a_failing_version_call_means_no_driver(self):
        for code, outcome in ((34, "stub"), (999, "not_a_driver")):
            _, report, _ = simulated("doctor", "--fail", f"cuDriverGetVersion={code}")
            self.assertEqual(
                (report["driver"], report["candidates"][-1]["outcome"]), (None, outcome)
            )

    def test_each_failure_to_start_has_its_own_cause(self):
        causes = {3: "other", 803: "release_mismatch", 804: "compat_not_allowed", 46: "other"}
        causes |= {802: "fabric_not_ready", 805: "mps", 808: "mps"}
        for code, cause in causes.items():
            status, report, _ = simulated("doctor", "--fail", f"cuInit={code}")
            self.assertEqual((status, report["status"], report["problem_name"]), (1, code, cause))
        self.assertEqual(simulated("doctor", "--fail", "cuDeviceGetCount=802")[1]["status"], 802)
        hidden = simulated("doctor", CUDA_VISIBLE_DEVICES="")[1]
        self.assertEqual(hidden["problem_name"], "devices_hidden")

    def test_each_call_of_the_test_kernel_is_named_when_it_fails(self):
        calls = "DeviceGet DeviceGetName CtxCreate ModuleLoadData ModuleGetFunction MemAlloc"
        for call in f"{calls} MemsetD32 LaunchKernel CtxSynchronize MemcpyDtoH".split():
            status, report, _ = simulated("doctor", "--cuda", "11.0", "--fail", f"cu{call}=2")
            self.assertEqual((status, report["problem_name"]), (1, "kernel_failed"), call)
            self.assertRegex(report["problem"], rf"cu{call}\w* returned CUDA_ERROR_OUT_OF_MEMORY")
            self.assertIn("nvidia-smi", report["advice"])

    def test_a_busy_gpu_is_passed_over(self):
        _, report, _ = simulated("doctor", "--devices", "2", "--fail", "cuCtxCreate:1=46")
        self.assertEqual(report["problem_name"], "simulated")


class Devices(unittest.TestCase):
    def test_each_device_is_described(self):
        options = ("--devices", "2", "--gpu", "sm_86", "--memory", "3GiB", "--cuda", "11.1")
        status, devices, _ = simulated("devices", *options)
        self.assertEqual((status, [device["ordinal"] for device in devices]), (0, [0, 1]))
        self.assertNotEqual(devices[0]["uuid"], devices[1]["uuid"])
        for device in devices:
            self.assertEqual((device["capability"], device["memory"]), ("8.6", 3 << 30))
            self.assertRegex(device["uuid"], r"^GPU-\w{8}(-\w{4}){3}-\w{12}$")
            self.assertTrue(device["simulated"] and re.search("simulated", device["name"], re.I))
            self.assertIn("managed_memory", device["features"])
            self.assertNotIn("memory_pools", device["features"])

    def test_with_none_the_list_is_empty_and_the_cause_is_given(self):
        status, devices, said = simulated("devices", CUDA_VISIBLE_DEVICES="")
        self.assertEqual((status, devices), (1, []))
        self.assertIn("CUDA_VISIBLE_DEVICES", said)


class Symbols(unittest.TestCase):
    def test_each_state_is_listed_with_no_gpu(self):
        status, rows, _ = simulated("symbols", "--cuda", "11.2", "--fail", "cuInit=100")
        found = {row["symbol"]: (row["since"], row["state"], row["via"]) for row in rows}
        self.assertEqual(status, 0)
        self.assertEqual(found["cuMemAllocAsync"], (11020, "native", None))
        self.assertEqual(found["cuCtxCreate_v4"], (12050, "bridged", "cuCtxCreate_v2"))
        self.assertEqual(found["cuGetProcAddress_v2"], (12000, "bridged", "cudl"))
        self.assertEqual(found["cuCtxGetId"], (12000, "missing", None))

    def test_it_needs_a_driver(self):
        done = harness.cudl("symbols", env={"CUDL_DRIVER": "/nonexistent"})
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("/nonexistent", done.stderr)


if __name__ == "__main__":
    harness.main()
