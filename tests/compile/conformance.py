"""The registries and constants of the compilers, against NVIDIA's headers and libraries."""

import os
import re
import shlex
import sys
import unittest

import harness

sys.path.insert(0, str(harness.SOURCE / "loader" / "registry" / "generator"))
import headers  # noqa: E402
import model  # noqa: E402

TOOLKITS = {"wheels/11.8": 11080, "wheels/12": 12090, "wheels/13": 13050}
LIBRARIES = {"nvrtc": "nvrtc", "nvvm": "nvvm", "nvjitlink": "nvJitLink"}


def compile_c(header, text, *options):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = f'#include "{header}"\n{text}'
    return harness.run(*compiler, *options, "-x", "c", "-", input=source, check=True).stdout


def plain(symbol):
    """nvJitLink exports each call under names that hold a release, too."""
    return re.sub(r"^__|_\d+_\d+$", "", symbol)


def declared(registry, header):
    """Each function's prototype."""
    release = headers.Release(headers.LIBRARIES[registry], [header.parent])
    return {plain(entry.symbol): entry.prototype for entry in release.entries}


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
            signatures = declared(registry, header)
            library = next(root.rglob(f"lib{header.stem}.so*"))
            exports = harness.run("nm", "-D", "--defined-only", library, check=True).stdout
            for row in model.read(harness.SOURCE / "loader" / "registry" / f"{registry}.tsv"):
                with self.subTest(symbol=row.symbol, version=version):
                    exported = bool(re.search(rf" {row.symbol}\b", exports))
                    holds = row.since <= version and version // 1000 <= (row.last_major or 99)
                    self.assertEqual(exported, holds)
                    if holds:
                        self.assertEqual(row.prototype, signatures[plain(row.symbol)])
                        checked.add(row.symbol)
        self.assertGreater(len(checked), 50)

    def test_every_constant_has_nvidias_value(self):
        own = harness.BUILD / "loader" / "abi" / "compilers.h"
        sources = (path.read_text() for path in (harness.SOURCE / "src").rglob("*.c"))
        names = re.findall(r"CUDLI_((?:NVRTC|NVVM|NVJITLINK)_\w+)", "".join(sources))
        names = [name for name in names if f"CUDLI_{name} =" in own.read_text()]
        self.assertGreater(len(names), 5)
        checked = set()
        for _, registry, header, _ in each_library():
            mine = [name for name in names if name.startswith(f"{registry.upper()}_")]
            checks = "".join(f'_Static_assert((int){n} == (int)CUDLI_{n}, "{n}");\n' for n in mine)
            compile_c(header, f'#include "{own}"\n{checks}', "-fsyntax-only")
            checked.update(mine)
        self.assertEqual(checked, set(names))


if __name__ == "__main__":
    harness.main()
