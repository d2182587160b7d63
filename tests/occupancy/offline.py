"""A program that only calculates occupancy takes no loader out of the static library."""

import sys
import unittest
from pathlib import Path

import harness

CALCULATOR = Path(sys.argv[1])
# Any program with the loader in it holds the driver's symbol names and the loader's own.
LOADER_MARKS = (b"cuDriverGetVersion", b"cuInit", b"cuDeviceGetAttribute", b"cudl_driver_load")


def marks_in(program):
    content = program.read_bytes()
    return [mark for mark in LOADER_MARKS if b"\0" + mark + b"\0" in content]


class Offline(unittest.TestCase):
    def test_the_calculator_links_no_loader(self):
        self.assertEqual(marks_in(CALCULATOR), [])

    def test_a_program_with_the_loader_is_told_apart(self):
        self.assertTrue(marks_in(harness.TOOL))


harness.main()
