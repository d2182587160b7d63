"""Sweeps the calculator against NVIDIA's cuda_occupancy.h."""

import sys
import tempfile
import unittest
from pathlib import Path

import harness

SWEEP, *COMPILER = sys.argv[1:]


def releases():
    headers = harness.references("toolkits").glob("*/include/cuda_occupancy.h")
    return {tuple(map(int, each.parents[1].name.split("."))): each.parent for each in headers}


def sweep(release, cases, barriers_on_10_3=0):
    with tempfile.TemporaryDirectory() as folder:
        referee = Path(folder) / "referee.so"
        source = harness.SOURCE / "tests" / "occupancy" / "referee.c"
        includes = ["-I", harness.SOURCE / "include", "-isystem", releases()[release]]
        harness.run(
            *COMPILER, "-O1", "-shared", "-fPIC", *includes, source, "-o", referee, check=True
        )
        return harness.run(SWEEP, referee, cases, barriers_on_10_3)


class Header(unittest.TestCase):
    """Headers up to 13.2 give 10.3 64 barriers. Later ones give it 32, as cudl's table does."""

    def needs(self, release):
        if release not in releases():
            self.skipTest(f"needs the headers of CUDA {release[0]}.{release[1]}")
        return release

    def test_a_million_cases_agree_with_the_newest(self):
        done = sweep(self.needs(max((13, 4), *releases())), 1_200_000)
        self.assertEqual((done.returncode, done.stdout), (0, "1200000\n"))

    def test_all_but_those_barriers_agrees_with_13_2(self):
        done = sweep(self.needs((13, 2)), 200_000, 64)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertGreater(int(done.stdout), 180_000)

    def test_the_sweep_catches_the_reservation_that_13_0_forgets(self):
        self.assertIn("room for dynamic memory", sweep(self.needs((13, 0)), 10_000, 64).stdout)


harness.main()
