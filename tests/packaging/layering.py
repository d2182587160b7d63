"""Each layer uses only those below it, and only posix/ and windows/ know the system."""

import posixpath
import re
import unittest

import harness

# Layers of one rank do not use each other.
RANKS = {
    "loader/base": 0,
    "loader/arch": 1,
    "loader/code": 2,
    "loader": 3,
    "src/driver": 4,
    "src/toolkit": 4,
    "src/occupancy": 5,
    "src/compile": 6,
    "src/runtime": 6,
    "src/target/pool": 7,
    "src/target": 8,
    "src/dropin": 9,
    "tools": 10,
}
UMBRELLA = "include/cudl/cudl.h"
SYSTEMS = re.compile(
    r"^[ \t]*#[ \t]*(?:el)?if.*\b_*(?:WIN(?:32|64)|MINGW\w*|CYGWIN|MSC_VER|linux|unix|APPLE|MACH"
    r"|\w+BSD|ANDROID|GLIBC\w*|POSIX_VERSION|ELF)_*\b",
    re.MULTILINE,
)


def read_tree():
    """The product's C files by path, with no comments and no strings but those of includes."""
    noise = re.compile(r"""(#include "[^"]*")|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'\\?.'""", re.DOTALL)
    return {
        path.relative_to(harness.SOURCE).as_posix(): noise.sub(r"\1", path.read_text("utf-8"))
        for top in ("include", "loader", "src", "tools")
        for path in (harness.SOURCE / top).rglob("*.[ch]")
    }


def names_in(text):
    return set(re.findall(r"\bcudli?_\w+", text))


def find_layers(tree):
    """The layer of each file, and of each function. A public header is in its functions' layer."""
    files, functions = {}, {}
    for path in sorted(p for p in tree if not p.startswith("include/")):
        files[path] = max((layer for layer in RANKS if path.startswith(layer + "/")), key=len)
        if path.endswith(".c") and files[path] != "tools":
            defined = re.findall(r"^(?!static)\w[^(=;]*?\b(cudli?_\w+)\([^;{]*\{", tree[path], re.M)
            functions.update(dict.fromkeys(defined, files[path]))
    for path in tree.keys() - files.keys():
        own = [functions[name] for name in names_in(tree[path]) & functions.keys()]
        files[path] = max(own, key=RANKS.get, default="loader/base")
    files[UMBRELLA] = "tools"
    return files, functions


def upward_uses(tree):
    files, functions = find_layers(tree)
    found = []
    for path, text in tree.items():
        used = {name: functions[name] for name in names_in(text) & functions.keys()}
        for name in re.findall(r'#include [<"](.*)[>"]', text):
            bases = (posixpath.dirname(path), "include", "loader", "src")
            places = (posixpath.normpath(f"{base}/{name}") for base in bases)
            header = next((place for place in places if place in tree), None)
            # Types and constants are declared once, in the public headers. Calls still count.
            if header and not (path.startswith("loader/") and header.startswith("include/")):
                used[header] = files[header]
        for name, layer in used.items():
            if layer != files[path] and RANKS[layer] >= RANKS[files[path]]:
                found.append(f"{path} uses {name}")
    return sorted(found)


def system_conditionals(tree):
    # The system's folders share that header, whose thread-local storage must be a macro.
    own = re.compile(r"/(posix|windows)/|^loader/base/process\.h$")
    portable = (path for path in tree if not own.search(path))
    return sorted(path for path in portable if SYSTEMS.search(tree[path].replace("\\\n", "")))


class Layering(unittest.TestCase):
    maxDiff = None
    tree = read_tree()

    def test_no_layer_uses_one_above_or_beside_it(self):
        self.assertEqual(upward_uses(self.tree), [])

    def test_only_a_system_folder_asks_for_the_operating_system(self):
        self.assertEqual(system_conditionals(self.tree), [])

    def test_planted_faults_are_found(self):
        planted = {
            "loader/a.c": "void f(void) { cudl_stream_create(); }",
            "loader/base/e.c": "void f(void) { cudl_driver_load(); }",
            "src/driver/b.c": "#include <cudl/occupancy.h>",
            "src/runtime/c.c": '#include "../compile/d.h"',
            "src/compile/d.h": "#if defined(A) || \\\n    defined(__linux__)",
        }
        self.assertEqual(
            [fault for fault in upward_uses(self.tree | planted) if fault.split()[0] in planted],
            [
                "loader/a.c uses cudl_stream_create",
                "loader/base/e.c uses cudl_driver_load",
                "src/driver/b.c uses include/cudl/occupancy.h",
                "src/runtime/c.c uses src/compile/d.h",
            ],
        )
        self.assertEqual(system_conditionals(planted), ["src/compile/d.h"])


if __name__ == "__main__":
    harness.main()
