"""The example of a new kernel on old drivers, which tools/demo runs."""

import unittest

import harness

PROGRAM = harness.BUILD / "docs" / "examples" / "new_kernel"
PTX = harness.SOURCE / "docs" / "examples" / "low_bits.ptx"


class Example(unittest.TestCase):
    def test_the_kernel_is_carried_to_the_drivers_that_need_it_and_to_no_other(self):
        for version, carried in (("11.0", True), ("12.4", True), ("13.0", False)):
            driver = {"CUDL_DRIVER": harness.sim_driver(version)}
            done = harness.run(PROGRAM, PTX, env=driver, check=True)
            self.assertIn("loaded and launched", done.stdout)
            self.assertEqual("cuModuleLoad: carried an image" in done.stdout, carried)


if __name__ == "__main__":
    harness.main()
