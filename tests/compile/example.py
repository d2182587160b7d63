"""The NVVM IR example, as far as it goes with no GPU."""

import sys
import unittest

import harness

EXAMPLE = sys.argv[1]


class Example(unittest.TestCase):
    def test_with_no_driver_it_says_why_and_exits_1(self):
        done = harness.run(EXAMPLE, env={"CUDL_DRIVER": "/nonexistent/libcuda.so.1"})
        self.assertEqual(done.returncode, 1)
        self.assertIn("/nonexistent/libcuda.so.1", done.stderr)

    def test_on_the_simulator_it_launches_and_then_finds_that_nothing_was_computed(self):
        toolkit = harness.references("conda/12.4")
        env = {"CUDL_DRIVER": harness.sim_driver("12.4"), "CUDA_PATH": toolkit}
        done = harness.run(EXAMPLE, env=env)
        self.assertIn("libnvvm 12.4", done.stdout, done.stderr)
        self.assertIn("wrong", done.stdout, done.stderr)
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    harness.main()
