"""Every registry row agrees with NVIDIA's declarations and typedefs, in every toolkit."""

import dataclasses
import re
import sys
import unittest

import harness
import toolkits

REGISTRY = harness.SOURCE / "loader" / "registry"
sys.path.insert(0, str(REGISTRY / "generator"))
import declarations  # noqa: E402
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


def erased(text):
    return model.erase(model.Prototype.parse(text), declarations.read(REGISTRY / "driver.tsv"))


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
            "cuMemAlloc_v2": "CUresult(CUdeviceptr*, unsigned int)",
            "cuCtxCreate_v4": "CUresult(CUcontext*, unsigned int, CUdevice)",
            "cuEventRecord": "CUresult(CUstream, CUevent)",
            "cuMemAdvise_v2": "CUresult(CUdeviceptr, size_t, int, CUdevice)",
            "cuLaunchHostFunc": "CUresult(CUstream, CUstreamCallback, void*)",
        }
        rows = [
            dataclasses.replace(row, signature=erased(planted[row.symbol]))
            for row in ROWS
            if row.symbol in planted
        ]
        self.assertEqual(disagreements(rows, toolkits.each()[-1][1]), set(planted))


if __name__ == "__main__":
    harness.main()
