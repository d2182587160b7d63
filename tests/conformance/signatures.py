"""Every registry row agrees with NVIDIA's declarations and typedefs, in every toolkit."""

import dataclasses
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import toolkits

REGISTRY = harness.SOURCE / "loader" / "registry"
sys.path.insert(0, str(REGISTRY / "generator"))
import model  # noqa: E402

ROWS = model.read(REGISTRY / "driver.tsv")

# The runtime packages lack cudaProfiler.h; its typedefs need only cuda.h and one enum.
HEADERS = """
#define __CUDA_API_VERSION_INTERNAL
#include <cudaTypedefs.h>
#include <cudaGLTypedefs.h>
#include <cudaEGLTypedefs.h>
#include <cudaVDPAUTypedefs.h>
enum CUoutput_mode { some_mode };
"""


def prelude(include):
    profiler = (include / "cudaProfilerTypedefs.h").read_text()
    return HEADERS + "\n".join(re.findall(r"^typedef .*PFN.*;", profiler, re.MULTILINE)) + "\n"


def typedef_of(row):
    return f"PFN_{row.base}_v{row.lookup}{row.symbol[-5:] if row.per_thread else ''}"


def declared(include):
    text = toolkits.compiler("c++", "c++", include, prelude(include), "-E", "-P").stdout
    functions = set(re.findall(r"\bCUresult\s+(cu\w+)\s*\(", text))
    return functions, set(re.findall(r"\bPFN_cu\w+", text))


def disagreements(rows, include):
    functions, typedefs = declared(include)
    lines = [prelude(include), "#include <cudl/types.h>", '#include "tests/conformance/agree.hpp"']
    for row in rows:
        theirs = [typedef_of(row)] * (typedef_of(row) in typedefs)
        theirs += [f"decltype(&{row.symbol})"] * (row.symbol in functions)
        own = row.signature.declare("(*)", named=False)
        lines.append(f"#undef {row.symbol}")
        lines += [f'static_assert(agree<{own}, {t}>::value, "<{row.symbol}>");' for t in theirs]
    done = toolkits.compiler("c++", "c++", include, "\n".join(lines), "-std=c++17", "-fsyntax-only")
    wrong = set(re.findall(r"error: static.*<(cu\w+)>", done.stderr))
    assert wrong or done.returncode == 0, done.stderr
    return wrong


class Signatures(unittest.TestCase):
    def test_every_row_agrees_with_every_toolkit(self):
        for version, include in toolkits.each():
            with self.subTest(version=version):
                self.assertEqual(disagreements(ROWS, include), set())

    def test_rows_are_exactly_what_each_toolkit_declares(self):
        for version, include in toolkits.each():
            with self.subTest(version=version):
                functions, typedefs = declared(include)
                due = [row for row in ROWS if row.since <= version]
                self.assertEqual(functions - {row.symbol for row in due}, set())
                self.assertEqual(typedefs - set(map(typedef_of, ROWS)), set())
                unchecked = [
                    row.symbol
                    for row in due
                    if row.symbol not in functions and typedef_of(row) not in typedefs
                ]
                self.assertEqual(unchecked, [])

    def test_a_planted_wrong_signature_fails(self):
        planted = {
            "cuMemAlloc_v2": "status(device_ptr*, uint)",
            "cuCtxCreate_v4": "status(context*, uint, device)",
            "cuEventRecord": "status(stream, event)",
            "cuMemAdvise_v2": "status(device_ptr, size, int, device)",
            "cuLaunchHostFunc": "status(stream, stream_callback, void*)",
        }
        rows = [
            dataclasses.replace(row, signature=model.parse_signature(planted[row.symbol]))
            for row in ROWS
            if row.symbol in planted
        ]
        self.assertEqual(disagreements(rows, toolkits.each()[-1][1]), set(planted))


class Refresh(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.registry = self.folder / "driver.tsv"
        self.text = (REGISTRY / "driver.tsv").read_text()

    def refresh(self, include):
        script = REGISTRY / "generator" / "refresh.py"
        return harness.run(sys.executable, "-B", script, include, "--registry", self.registry)

    def test_it_restores_the_newest_rows_and_names_the_bridges_needed(self):
        kept = [
            line for line in self.text.splitlines(True) if not re.search(r"\t130[3-9]0\t", line)
        ]
        self.registry.write_text("".join(kept))
        said = "".join(self.refresh(path).stdout for v, path in toolkits.each() if v >= 13030)
        self.assertEqual(self.registry.read_text(), self.text)
        self.assertIn("needs a bridge: cuGraphAddNode_v3 (follows cuGraphAddNode_v2)", said)

    def test_it_stops_at_a_row_that_the_headers_contradict(self):
        wrong = self.text.replace(
            "cuInit\t2000\t2000\tstatus(uint)", "cuInit\t2000\t2000\tstatus()"
        )
        self.registry.write_text(wrong)
        done = self.refresh(toolkits.each()[-1][1])
        self.assertEqual(done.returncode, 2)
        self.assertIn("cuInit", done.stderr)
        self.assertEqual(self.registry.read_text(), wrong)


if __name__ == "__main__":
    harness.main()
