"""On each real driver, every slot's state agrees with what the file exports."""

import json
import re
import unittest

import harness

OVERRIDDEN = re.compile(r"cuStream(WaitValue\d\d|WriteValue\d\d|BatchMemOp)(_ptsz)?")
UNDOCUMENTED = {
    "cuDriverGetGpuCodeIsaVersion",
    "cuEGLApiInit",
    "cuMemGetAttribute",
    "cuMemGetAttribute_v2",
}


def drivers():
    return sorted(harness.references("drivers").glob("*/libcuda.so.1"))


def exports(driver):
    listing = harness.run("nm", "-D", "--defined-only", driver, check=True).stdout
    return set(re.findall(r" (cu[A-Z]\w+)", listing)) - UNDOCUMENTED


def symbols(driver, **env):
    return harness.cudl_json("symbols", env={"CUDL_DRIVER": driver, **env})


class Drivers(unittest.TestCase):
    def test_each_state_agrees_with_the_exports(self):
        self.assertEqual(len(drivers()), 9)
        for driver in drivers():
            exported, rows = exports(driver), symbols(driver)
            self.assertEqual(exported - {row["symbol"] for row in rows}, set(), driver)
            for row in rows:
                name, where = row["symbol"], f"{driver}: {json.dumps(row)}"
                overridden = OVERRIDDEN.fullmatch(name) and "cuStreamWaitValue32_v2" in exported
                self.assertEqual(
                    row["state"] == "native", name in exported and not overridden, where
                )
                self.assertEqual(row["state"] == "bridged", row["via"] is not None, where)
                self.assertIn(row["via"], {None, "cudl", *exported}, where)
                if name in exported:
                    self.assertNotEqual(row["state"], "missing", where)

    def test_a_call_is_missing_only_if_no_version_of_it_is_exported(self):
        for driver in drivers():
            bases = {name.split("_")[0] for name in exports(driver)}
            missing = [row["symbol"] for row in symbols(driver) if row["state"] == "missing"]
            self.assertEqual([name for name in missing if name.split("_")[0] in bases], [], driver)

    def test_a_cap_binds_as_the_older_driver_does(self):
        newest = drivers()[-1]
        for driver in drivers()[1:]:
            self.assertEqual(symbols(newest, CUDL_MAX_CUDA=driver.parent.name), symbols(driver))

    def test_lookup_picks_the_symbol_that_the_driver_picks(self):
        for driver in drivers()[2:]:
            program = harness.BUILD / "tests" / "conformance" / "lookup"
            done = harness.run(program, env={"CUDL_DRIVER": driver})
            self.assertEqual(done.returncode, 0, f"{driver}: {done.stdout}")

    def test_the_toolkits_stubs_are_told_from_drivers(self):
        stubs = sorted(harness.references("toolkits").glob("*/lib/stubs/libcuda.so"))
        self.assertTrue(stubs)
        for stub in stubs:
            report = harness.cudl_json("doctor", env={"CUDL_DRIVER": stub})
            self.assertEqual(report["problem_name"], "only_stub")


if __name__ == "__main__":
    harness.main()
