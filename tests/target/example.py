"""docs/examples/saxpy.c, where it cannot give a result. On a GPU it checks its own."""

import sys
import unittest

import harness

SAXPY = sys.argv[1]


class Saxpy(unittest.TestCase):
    def test_it_has_at_most_40_lines(self):
        text = (harness.SOURCE / "docs" / "examples" / "saxpy.c").read_text()
        self.assertLessEqual(len(text.splitlines()), 40)

    def test_with_no_driver_it_prints_the_diagnosis_and_exits_1(self):
        env = {"CUDL_DRIVER": harness.BUILD / "no-such-driver"}
        done = harness.run(SAXPY, env=env)
        doctor = harness.cudl_json("doctor", env=env)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("no-such-driver", done.stderr)
        self.assertIn(doctor["advice"], done.stderr)

    def test_it_claims_no_result_from_a_driver_that_runs_no_code(self):
        done = harness.run(SAXPY, env={"CUDL_DRIVER": harness.sim_driver("13.0")})
        self.assertEqual(done.returncode, 1)
        self.assertNotIn("correct", done.stdout)
        self.assertRegex(done.stdout + done.stderr, "WRONG|^cudl_")


if __name__ == "__main__":
    harness.main()
