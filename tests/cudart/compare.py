#!/usr/bin/env python3
"""Holds cudl's libcudart to what the suite observed of NVIDIA's.

compare.py                        on the simulator, as a test
compare.py gpu BUILD [CAP]...     on a GPU, with no cap and with each CAP
compare.py record BUILD FOLDER    rewrites the records, from the libcudart.so.12 and .13 in FOLDER
"""

import os
import re
import subprocess
import sys
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data" / "cudart"
RELEASES = {12: "12.9", 13: "13.0"}
# What this scenario prints is true of one GPU only, so a record never holds it.
PER_MACHINE = "devices/this GPU"


def record_path(major):
    return DATA / f"nvidia-{RELEASES[major]}.tsv"


def observe(build, major, folder=None, scenarios=(), **settings):
    """The suite's output with the libcudart in `folder`, or else with cudl's."""
    folder = folder or build / "src" / "dropin" / "cudart" / str(major)
    command = [*os.environ.get("CUDL_TEST_EMULATOR", "").split()]
    command += [build / "tests" / "cudart" / f"suite{major}", *scenarios]
    env = {**os.environ, "LD_LIBRARY_PATH": str(folder), **settings}
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def parse(text):
    """Each observation's value, by its scenario, its label and how often the label came before."""
    values, seen = {}, Counter()
    for line in text.splitlines():
        scenario, label, value = line.split("\t")
        values[scenario, label, seen[scenario, label]] = value
        seen[scenario, label] += 1
    return values


def exceptions(traits, release):
    """The patterns of differences.tsv that apply to a run."""
    lines = (DATA / "differences.tsv").read_text().splitlines()
    _, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [
        re.compile(f"(?:{scenario})\t(?:{label})\t(?:{value})")
        for where, scenario, label, value, _ in rows
        if where in traits or (where[0] == "<" and release < float(where[1:]))
    ]


def differences(expected, actual, traits, release):
    """The observations that differ for no listed reason, and how many were the same."""
    patterns = exceptions(traits, release)
    found, same = [], 0
    for key in {**expected, **actual}:
        theirs, ours = expected.get(key, "nothing"), actual.get(key, "nothing")
        same += theirs == ours
        survived = theirs == "crash" and ours != "nothing"
        excused = any(pattern.fullmatch(f"{key[0]}\t{key[1]}\t{ours}") for pattern in patterns)
        if theirs != ours and not survived and not excused and key[0] != PER_MACHINE:
            found.append(f"{key[0]}: {key[1]} ({key[2] + 1}): NVIDIA's {theirs}; cudl's {ours}")
    return found, same


def record(build, folder):
    def one(major):
        lines = observe(build, major, folder).splitlines(keepends=True)
        record_path(major).write_text("".join(t for t in lines if not t.startswith(PER_MACHINE)))
        own = observe(build, major, scenarios=[PER_MACHINE]).splitlines(keepends=True)
        same = own == [line for line in lines if line.startswith(PER_MACHINE)]
        print(f"libcudart {major}: cudaDeviceProp is {'the same' if same else 'DIFFERENT'}")
        return same

    with ThreadPoolExecutor() as pool:
        return not all([*pool.map(one, RELEASES)])


def on_gpu(build, caps):
    def one(major, cap):
        actual = parse(observe(build, major, CUDL_MAX_CUDA=cap))
        expected = parse(record_path(major).read_text())
        found, same = differences(expected, actual, {"anywhere"}, float(cap or "inf"))
        title = f"libcudart {major}, cap {cap or 'none'}"
        print(
            f"{title}: {same} of {len(expected)} the same, {len(found)} unexplained",
            *found,
            sep="\n  ",
            flush=True,
        )
        return len(found)

    runs = [(12, ""), *((13, cap) for cap in ("", *caps))]
    with ThreadPoolExecutor() as pool:
        return sum(pool.map(one, *zip(*runs))) > 0


class Simulated(unittest.TestCase):
    maxDiff = None

    def check(self, major, release):
        driver = str(harness.sim_driver(release))
        actual = parse(observe(harness.BUILD, major, CUDL_DRIVER=driver))
        expected = parse(record_path(major).read_text())
        found, same = differences(expected, actual, {"anywhere", "simulator"}, float(release))
        self.assertEqual(found, [])
        self.assertGreater(same, 0.7 * len(expected))

    def test_12_on_the_oldest_driver(self):
        self.check(12, "11.0")

    def test_12_on_the_recorded_driver(self):
        self.check(12, "13.0")

    def test_13_on_the_oldest_driver(self):
        self.check(13, "11.0")

    def test_13_on_the_last_driver_without_libraries(self):
        self.check(13, "11.8")

    def test_13_on_a_driver_for_12(self):
        self.check(13, "12.4")

    def test_13_on_the_recorded_driver(self):
        self.check(13, "13.0")

    def test_with_no_driver_each_call_says_so(self):
        for major in RELEASES:
            seen = observe(
                harness.BUILD, major, None, ["exports/zeros"], CUDL_DRIVER="/nonexistent"
            )
            others = {label for (_, label, _), value in parse(seen).items() if value != "35"}
            self.assertEqual(
                others, {"cudaDriverGetVersion", "cudaGetExportTable", "cudaRuntimeGetVersion"}
            )

    def test_the_majors_differ_where_nvidias_do(self):
        records = [parse(record_path(major).read_text()) for major in RELEASES]
        found, _ = differences(*records, {"anywhere", "simulator"}, 13.0)
        self.assertIn("NVIDIA's 9; cudl's 1", "".join(found))


if __name__ == "__main__":
    if sys.argv[1:2] == ["record"]:
        sys.exit(record(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()))
    if sys.argv[1:2] == ["gpu"]:
        sys.exit(on_gpu(Path(sys.argv[2]).resolve(), sys.argv[3:]))
    import harness  # It needs the test runner's variables, which the two commands do not.

    harness.main()
