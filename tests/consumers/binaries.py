"""What the libraries export, need and do at start-up."""

import re
import sys
import unittest

import harness

SHARED = harness.BUILD / "src" / "libcudl.so"
STATIC = harness.BUILD / "src" / "libcudl.a"
DROPIN = harness.BUILD / "loader" / "libcudl-dropin.a"


def read(*arguments):
    return harness.run("readelf", "-W", *arguments, check=True).stdout


def defined(*arguments):
    """Each global name's kind and visibility."""
    pattern = r"(\w+) +(?:GLOBAL|WEAK) +(\w+) +\d+ (\w+)"
    return {name: (kind, scope) for kind, scope, name in re.findall(pattern, read(*arguments))}


class Binaries(unittest.TestCase):
    def require_no_sanitizer(self):
        if sys.argv[1] != "none":
            self.skipTest("a sanitizer adds names, libraries and constructors of its own")

    def test_the_shared_library_exports_just_the_declared_functions(self):
        headers = "".join(p.read_text() for p in (harness.SOURCE / "include" / "cudl").glob("*.h"))
        declared = re.findall(r"^CUDL_API[^(]*?(\w+)\(", headers, re.MULTILINE)
        self.assertEqual(
            defined("--dyn-syms", SHARED), dict.fromkeys(declared, ("FUNC", "DEFAULT"))
        )

    def test_everything_in_the_archive_is_hidden_and_prefixed(self):
        self.require_no_sanitizer()
        names = defined("--syms", STATIC)
        self.assertEqual({scope for _, scope in names.values()}, {"HIDDEN"})
        self.assertEqual([name for name in names if not re.match("cudli?_", name)], [])

    def test_the_drop_in_holds_every_symbol_hidden(self):
        rows = harness.cudl_json("symbols", env={"CUDL_DRIVER": harness.sim_driver("11.0")})
        expected = {row["symbol"]: ("FUNC", "HIDDEN") for row in rows}
        self.assertEqual(defined("--syms", DROPIN), expected)

    def test_nothing_runs_at_start_up_and_only_the_compilers_act_at_exit(self):
        self.require_no_sanitizer()
        hook = r"(?:\] \.|UND )(init_array|fini_array|[cd]tors|\w*atexit|exit|abort|pthread_key_create)\b"
        found = {
            (re.search(r"\((.*)\)", member)[1], kind)
            for member in read("--sections", "--syms", STATIC, DROPIN).split("\nFile: ")
            for kind in re.findall(hook, member)
        }
        # The first frees its copies of libdevice, and the second lets running compiles finish.
        allowed = {
            ("compile_backends_libdevice.c.o", "fini_array"),
            ("compile_process_guard.c.o", "atexit"),
        }
        self.assertEqual(found, allowed)

    def test_only_the_c_library_is_needed(self):
        self.require_no_sanitizer()
        needed = re.findall(r"NEEDED.*\[(.*)\]", read("--dynamic", SHARED))
        self.assertEqual([n for n in needed if not re.match(r"lib(c|dl|pthread)\.|ld-", n)], [])

    def test_the_build_read_no_header_of_a_toolkit(self):
        used = harness.run("ninja", "-C", harness.BUILD, "-t", "deps", check=True).stdout
        product = re.findall(r"^(?:src|loader|tools)/.*(?:\n +.*)+", used, re.MULTILINE)
        self.assertGreater(len(product), 100)
        theirs = r"\S*/(?:cuda(?!rt_table)\w*|nvrtc|nvvm|nvJitLink)\.h\b"
        # cudl's own headers of those names are in the build folder, which relative paths lead to.
        self.assertEqual(re.findall(rf"\s/{theirs}", "\n".join(product)), [])


if __name__ == "__main__":
    harness.main()
