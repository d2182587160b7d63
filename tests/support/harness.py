"""What script tests share: where things are, running the tool, and reporting in TAP."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

SOURCE = Path(os.environ["CUDL_TEST_SOURCE"])
BUILD = Path(os.environ["CUDL_TEST_BUILD"])
TRAITS = os.environ.get("CUDL_TEST_TRAITS", "linux").split()
CPU = os.environ.get("CUDL_TEST_CPU", "x86_64")
WINDOWS = "windows" in TRAITS
EXE, SO = (".exe", ".dll") if WINDOWS else ("", ".so")
TOOL = BUILD / "tools" / "cli" / f"cudl{EXE}"
# Found now, since some tests unset PATH.
EMULATOR = os.environ.get("CUDL_TEST_EMULATOR", "").split()
EMULATOR[:1] = map(shutil.which, EMULATOR[:1])


if WINDOWS:
    _SEARCHED = "WINEPATH" if EMULATOR else "PATH"
    os.environ[_SEARCHED] = f"{BUILD / 'src'};{os.environ.get(_SEARCHED, '')}"


needs_trace = unittest.skipIf(
    "CUDL_WITH_TRACE 0" in (BUILD / "loader" / "config.h").read_text(encoding="utf-8"),
    "tracing is built out",
)


def sim_driver(version):
    return (
        BUILD
        / "tools"
        / "sim"
        / "drivers"
        / version
        / ("nvcuda.dll" if WINDOWS else "libcuda.so.1")
    )


def references(part):
    """A folder of NVIDIA's files that tools/fetch-references made. Skips the test without it."""
    folder = Path(os.environ.get("CUDL_TEST_REFERENCES", "/nonexistent")) / part
    if not folder.is_dir():
        raise unittest.SkipTest(f"needs NVIDIA's {part}: see tools/fetch-references")
    return folder


def put(path, content):
    """Writes bytes, or a copy of a file, and makes the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.read_bytes() if isinstance(content, Path) else content)
    return path


def _is_built(program):
    """Whether this is a program for the platform under test, and not one of this machine's."""
    if not os.path.isfile(program):
        return False
    with open(program, "rb") as file, open(TOOL, "rb") as tool:
        start, own = file.read(20), tool.read(20)
    return start[:2] + start[18:] == own[:2] + own[18:]


def runnable(*command):
    """The words that start a command, under the emulator if the build needs one."""
    words = list(map(str, command))
    if os.path.isfile(words[0] + EXE):
        words[0] += EXE
    if not EMULATOR or not _is_built(words[0]):
        return words
    # Wine follows a program into those that it starts, and qemu does not.
    if not WINDOWS and words[1:2] == ["sim"] and "--" in words[:-1]:
        cut = words.index("--") + 1
        words[cut:] = runnable(*words[cut:])
    return EMULATOR + words


def _text(output):
    text = output.decode(errors="replace").replace("\r\n", "\n")
    # Wine shows this machine's files as drive Z.
    return text.replace("Z:/", "/") if WINDOWS and EMULATOR else text


def run(*command, env=None, input=None, cwd=None, check=False):
    """Runs a program. A None in `env` unsets that variable."""
    merged = {k: str(v) for k, v in {**os.environ, **(env or {})}.items() if v is not None}
    data = input.encode() if isinstance(input, str) else input or b""
    done = subprocess.run(
        runnable(*command), env=merged, input=data, cwd=cwd, capture_output=True, check=False
    )
    done.stdout, done.stderr = _text(done.stdout), _text(done.stderr)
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


def _leave_out(cases):
    """Skips the cases that the table names for this platform, as AREA/SCRIPT/CASE."""
    script = Path(sys.argv[0]).resolve()
    table = (SOURCE / "tests" / "platforms" / "left-out.tsv").read_text(encoding="utf-8")
    for trait, test, reason in (line.split("\t") for line in table.splitlines()):
        place, _, name = test.rpartition("/")
        if place != f"{script.parent.name}/{script.stem}":
            continue
        named = [case for case in cases if name in case.id().split(".")]
        assert named, f"left-out.tsv names {test}, which is no test"
        for case in named if trait in TRAITS else []:
            method = case.id().rpartition(".")[2]
            setattr(case, method, unittest.skip(reason)(getattr(case, method)))


def main():
    """Runs the calling script's unittest cases."""
    cases = list(_cases(unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])))
    _leave_out(cases)
    result = unittest.TestResult()
    unittest.TestSuite(cases).run(result)
    failed = {getattr(t, "test_case", t).id() for t, _ in result.failures + result.errors}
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
    for test, why in result.failures + result.errors:
        print(test, why, sep="\n", file=sys.stderr)
    sys.exit(bool(failed))
