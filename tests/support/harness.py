"""What script tests share: where things are, running the tool, and reporting in TAP."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

SOURCE = Path(os.environ["CUDL_TEST_SOURCE"])
BUILD = Path(os.environ["CUDL_TEST_BUILD"])
TOOL = BUILD / "tools" / "cli" / "cudl"


def sim_driver(version):
    return BUILD / "tools" / "sim" / "drivers" / version / "libcuda.so.1"


def references(part):
    """A folder of NVIDIA's files that tools/fetch-references made. Skips the test without it."""
    folder = Path(os.environ.get("CUDL_TEST_REFERENCES", "/nonexistent")) / part
    if not folder.is_dir():
        raise unittest.SkipTest(f"needs NVIDIA's {part}: see tools/fetch-references")
    return folder


def run(*command, env=None, input=None, cwd=None, check=False):
    """Runs a program. A None in `env` unsets that variable."""
    merged = {k: str(v) for k, v in {**os.environ, **(env or {})}.items() if v is not None}
    data = input.encode() if isinstance(input, str) else input or b""
    done = subprocess.run(
        list(map(str, command)), env=merged, input=data, cwd=cwd, capture_output=True, check=False
    )
    done.stdout = done.stdout.decode(errors="replace").replace("\r\n", "\n")
    done.stderr = done.stderr.decode(errors="replace").replace("\r\n", "\n")
    if check and done.returncode:
        raise AssertionError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def cudl(*arguments, **options):
    return run(TOOL, *arguments, **options)


def cudl_json(*arguments, **options):
    return json.loads(cudl(*arguments, "--json", **options).stdout)


def _cases(suite):
    for each in suite:
        yield from _cases(each) if isinstance(each, unittest.TestSuite) else [each]


def main():
    """Runs the calling script's unittest cases."""
    cases = list(_cases(unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])))
    result = unittest.TestResult()
    unittest.TestSuite(cases).run(result)
    failed = {getattr(t, "test_case", t).id(): why for t, why in result.failures + result.errors}
    skipped = {getattr(t, "test_case", t).id(): why for t, why in result.skipped}
    print(f"1..{len(cases)}")
    for number, case in enumerate(cases, 1):
        keys = (case.id(), f"setUpClass (__main__.{type(case).__name__})", "setUpModule (__main__)")
        name = case.id().removeprefix("__main__.")
        if any(key in failed for key in keys):
            print(f"not ok {number} - {name}")
        else:
            why = next((f" # SKIP {skipped[key]}" for key in keys if key in skipped), "")
            print(f"ok {number} - {name}{why}")
    for name, why in failed.items():
        print(name, why, sep="\n", file=sys.stderr)
    sys.exit(bool(failed))
