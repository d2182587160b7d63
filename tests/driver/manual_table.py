"""The manual's table of driver calls lists every function of src/driver, and nothing else."""

import re
import unittest

import harness


def text_of(folder, pattern):
    paths = (harness.SOURCE / folder).glob(pattern)
    return "".join(path.read_text(encoding="utf-8") for path in paths)


FUNCTIONS = set(
    re.findall(r"^\w[\w ]*[ *](cudl_\w+)\(", text_of("src/driver", "*.c"), re.MULTILINE)
)
TABLE = text_of("docs/reference", "driver-calls.md")


class DriverCallsPage(unittest.TestCase):
    def test_the_table_lists_exactly_the_functions(self):
        self.assertGreater(len(FUNCTIONS), 100)
        self.assertEqual(set(re.findall(r"`(cudl_\w+)\(\)`", TABLE)), FUNCTIONS)

    def test_the_table_names_real_driver_calls(self):
        known = set(re.findall(r"\bcu\w+", text_of("loader/registry", "driver.tsv")))
        self.assertEqual(set(re.findall(r"`(cu[A-Z]\w+)`", TABLE)) - known, set())


if __name__ == "__main__":
    harness.main()
