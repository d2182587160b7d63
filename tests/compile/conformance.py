"""The registries and constants of the compilers, against NVIDIA's headers and libraries."""

import os
import re
import shlex
import sys
import unittest

import harness

sys.path.insert(0, str(harness.SOURCE / "loader" / "registry" / "generator"))
import model  # noqa: E402

TOOLKITS = {"wheels/11.8": 11080, "wheels/12": 12090, "wheels/13": 13000}
LIBRARIES = {"nvrtc": "nvrtc", "nvvm": "nvvm", "nvjitlink": "nvJitLink"}
WORDS = [
    (r"nvrtcProgram|nvvmProgram|nvJitLinkHandle", "void*"),
    (r"nvrtcResult|nvvmResult|nvJitLinkResult|nvJitLinkInputType", "int"),
    (r"uint32_t", "uint"),
    (r"size_t", "size"),
    (r"\* ?const\b", "*"),
]


def compile_c(header, text, *options):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = f'#include "{header}"\n{text}'
    return harness.run(*compiler, *options, "-x", "c", "-", input=source, check=True).stdout


def declared(header):
    """Each function's signature, in the registry's vocabulary."""
    text = " ".join(compile_c(header, "", "-E", "-P").split())
    pattern = r"(const char ?\*|\w+Result) ?(nv\w+) ?\(([^()]*)\)"
    found = {}
    for result, name, parameters in re.findall(pattern, text):
        types = [re.sub(r"\w+ ?$", "", each) for each in parameters.split(",")]
        signature = f"{result}({','.join(types)})"
        for old, new in WORDS:
            signature = re.sub(old, new, signature)
        found[name] = re.sub(r" ?([*,()]) ?", r"\1", signature)
    return found


def each_library():
    for part, version in TOOLKITS.items():
        root = harness.references(part)
        for registry, name in LIBRARIES.items():
            if name != "nvJitLink" or version >= 12000:
                yield version, registry, next(root.rglob(f"{name}.h")), root


class Conformance(unittest.TestCase):
    def test_every_row_is_declared_and_exported_in_its_versions_and_no_later(self):
        checked = set()
        for version, registry, header, root in each_library():
            signatures = declared(header)
            library = next(root.rglob(f"lib{header.stem}.so*"))
            exports = harness.run("nm", "-D", "--defined-only", library, check=True).stdout
            for row in model.read(harness.SOURCE / "loader" / "registry" / f"{registry}.tsv"):
                with self.subTest(symbol=row.symbol, version=version):
                    exported = bool(re.search(rf" {row.symbol}\b", exports))
                    holds = row.since <= version and version // 1000 <= (row.last_major or 99)
                    self.assertEqual(exported, holds)
                    if holds:
                        plain = row.symbol.removeprefix("__").removesuffix("_12_0")
                        self.assertEqual(str(row.signature).replace(", ", ","), signatures[plain])
                        checked.add(row.symbol)
        self.assertGreater(len(checked), 50)

    def test_every_constant_has_nvidias_value(self):
        own = harness.SOURCE / "src" / "compile" / "backends" / "abi.h"
        names = re.findall(r"CUDLI_(\w+) =", own.read_text())
        checked = set()
        for _, registry, header, _ in each_library():
            mine = [name for name in names if name.startswith(f"{registry.upper()}_")]
            checks = "".join(f'_Static_assert((int){n} == (int)CUDLI_{n}, "{n}");\n' for n in mine)
            compile_c(header, f'#include "{own}"\n{checks}', "-fsyntax-only")
            checked.update(mine)
        self.assertEqual(checked, set(names))


if __name__ == "__main__":
    harness.main()
