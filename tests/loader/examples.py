"""The manual's examples for the table and for plugin hosts, and the trace on standard error."""

import unittest

import harness

HERE = harness.BUILD / "tests" / "loader"
TABLE = harness.BUILD / "docs" / "examples" / "table"


def on(version, *command, **env):
    return harness.run(*command, env={"CUDL_DRIVER": harness.sim_driver(version), **env})


class Examples(unittest.TestCase):
    def test_one_binary_runs_on_three_majors_and_prints_no_noise(self):
        served = {"11.0": "bridged to cuCtxCreate_v2", "12.4": "bridged to cuCtxCreate_v3"}
        for version, how in {**served, "13.0": "native"}.items():
            done = on(version, TABLE, CUDL_TRACE="0")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertRegex(done.stdout, rf"cuCtxCreate_v4 +{how}")
            self.assertIn("runs no device code", done.stdout)

    @harness.needs_trace
    def test_the_trace_has_one_line_for_each_call(self):
        done = on("11.0", TABLE, CUDL_TRACE="1")
        self.assertEqual(done.stderr.count("cudl: [thread "), 11)
        self.assertRegex(done.stderr, r"cuMemAlloc_v2\(0x\w+ -> 0x\w+, 128\) = CUDA_SUCCESS")
        self.assertRegex(done.stderr, r"cuCtxSynchronize_v2\(.* us via cuCtxSynchronize\n")

    def test_a_plugin_works_through_its_hosts_table(self):
        done = on("11.0", HERE / "example_plugin_host", HERE / f"example_plugin{harness.SO}")
        self.assertEqual((done.returncode, done.stdout), (0, "The plugin wrote 42.\n"))


if __name__ == "__main__":
    harness.main()
