"""A variable is read as people write it, and a value that cannot be read is never passed over."""

import unittest

import harness

DRIVER = harness.sim_driver("12.4")


def doctor(**env):
    return harness.cudl_json("doctor", env={"CUDL_DRIVER": DRIVER, **env})


def trace(value):
    return harness.cudl("devices", env={"CUDL_DRIVER": DRIVER, "CUDL_TRACE": value}).stderr


class Settings(unittest.TestCase):
    def test_a_path_may_have_a_tilde_quotes_or_a_line_end(self):
        tail = f"{DRIVER.parent.name}/{DRIVER.name}"
        for value in (f"~/{tail}", f'"{DRIVER}"', f"'~/{tail}'\r\n"):
            report = doctor(CUDL_DRIVER=value, HOME=DRIVER.parents[1])
            self.assertEqual(report["problem_name"], "simulated", value)

    def test_a_path_is_never_cut_to_one_that_exists(self):
        padded = f"{DRIVER.parent}/{DRIVER.name:/>{4094 - len(str(DRIVER.parent))}}"
        for value in (f"{DRIVER}\nmore", f"{padded}.old"):
            self.assertEqual(doctor(CUDL_DRIVER=value)["problem_name"], "bad_choice")

    def test_a_cap_is_read_or_refused(self):
        for value in ("11.4", " 11.4\r\n", "11040", "11.4.2", '"11.4"'):
            self.assertEqual(doctor(CUDL_MAX_CUDA=value)["driver"]["version"], 11040, value)
        for value in ("11,4", "114", "11400", "11.40", "off", "10.2"):
            self.assertIn(f'CUDL_MAX_CUDA is "{value}"', doctor(CUDL_MAX_CUDA=value)["problem"])

    def test_a_switch_is_read_or_explained(self):
        for value in ("0", "00", "Off", "no\r", '"0"', "N", "none", "disabled"):
            self.assertEqual(trace(value), "", value)
        for value in ("1", "2", "ON", "true\r"):
            self.assertRegex(trace(value), r"\Acudl: (?!CUDL_TRACE)")
        self.assertEqual(trace("/tmp/trace.log").count('CUDL_TRACE is "/tmp/trace.log"'), 1)


harness.main()
