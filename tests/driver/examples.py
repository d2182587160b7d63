"""The examples check their own results, so only a GPU can pass them."""

import unittest

import harness

NAMES = ("vector_add", "graph_capture", "texture")


def run(name, driver):
    program = harness.BUILD / "tests" / "driver" / f"example_{name}"
    return harness.run(program, env={"CUDL_DRIVER": driver})


class Examples(unittest.TestCase):
    def test_every_call_works_and_the_check_notices_that_no_kernel_ran(self):
        for name in NAMES:
            for version in ("11.0", "13.5"):
                done = run(name, harness.sim_driver(version))
                self.assertEqual(done.returncode, 1, name)
                self.assertRegex(done.stderr, r"^wrong: ")

    def test_no_driver_is_a_message_and_no_crash(self):
        for name in NAMES:
            done = run(name, harness.BUILD / "no-such-driver.so")
            self.assertEqual(done.returncode, 1, name)
            self.assertIn("no-such-driver.so", done.stderr)


if __name__ == "__main__":
    harness.main()
