"""The ABI check passes additions and fails on each other planted change. .ci/abi runs this.

The library here is the real headers with empty bodies, which builds in a moment.
"""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness

CHECKER = harness.SOURCE / "tools" / "packaging" / "abi.py"
OPTIONS_END = "} cudl_driver_options;"
GROW_OPTIONS = ("loader.h", OPTIONS_END, "void *more;\n" + OPTIONS_END)
GROW_TABLE = ("table_type.h", "\n};", "\n    cudl_status (*NewCall)(int);\n};")
NEW_FUNCTION = ("loader.h", "CUDL_END_DECLS", "CUDL_API int cudl_new(void);\nCUDL_END_DECLS")


def build_library(tree):
    headers = sorted((tree / "include" / "cudl").glob("*.h"))
    code = "".join(f"#include <cudl/{header.name}>\n" for header in headers)
    for header in headers:
        declared = re.findall(r"^CUDL_API ([^;]*);", header.read_text("utf-8"), re.MULTILINE)
        code += "".join(f"{each} {{ __builtin_trap(); }}\n" for each in declared)
    link = ["-Wl,-soname,libcudl.so.1", f"-Wl,--version-script={tree}/cudl.map"]
    flags = ["-g", "-shared", "-fPIC", f"-I{tree}/include", "-o", tree / "src" / "libcudl.so"]
    harness.run("gcc", "-xc", "-", *flags, *link, input=code, check=True)


def run_checker(action, tree):
    build_library(tree)
    return harness.run(sys.executable, "-B", CHECKER, action, "--source", tree, "--build", tree)


class Guard(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.released = cls.folder / "released"
        for tree in (harness.SOURCE, harness.BUILD):
            shutil.copytree(tree / "include", cls.released / "include", dirs_exist_ok=True)
        shutil.copy(harness.SOURCE / "src" / "cudl.map", cls.released)
        (cls.released / "src").mkdir()
        done = run_checker("update", cls.released)
        assert done.returncode == 0, done.stderr

    def check(self, *edits):
        tree = shutil.copytree(self.released, self.folder / self.id())
        for name, old, new in edits:
            (path,) = tree.rglob(name)
            text = path.read_text(encoding="utf-8")
            self.assertIn(old, text)
            path.write_text(text.replace(old, new), encoding="utf-8")
        return run_checker("check", tree)

    def check_fails(self, cause, *edits):
        done = self.check(*edits)
        self.assertIn("more than additions", done.stdout, done.stderr)
        self.assertIn(cause, done.stdout)
        self.assertEqual(done.returncode, 1)

    def test_additions_pass(self):
        done = self.check(
            GROW_OPTIONS,
            GROW_TABLE,
            ("sim.h", "} cudl_sim;", "int (*more)(void);\n} cudl_sim;"),
            ("loader.h", "} cudl_symbol_state;", "CUDL_SYMBOL_NEW = 9,\n} cudl_symbol_state;"),
            NEW_FUNCTION,
            ("cudl.map", "\n};", "\n};\nCUDL_1.99 { global: cudl_new; } CUDL_1.0;"),
        )
        self.assertEqual((done.stdout, done.returncode), ("The ABI holds.\n", 0), done.stderr)

    def test_a_new_function_under_a_released_version_fails(self):
        self.check_fails("cudl_new is new", NEW_FUNCTION)

    def test_a_member_in_the_middle_fails(self):
        self.check_fails("cudl_driver_options", ("loader.h", "void *handle;", "void *a, *handle;"))

    def test_growth_does_not_hide_a_changed_member(self):
        changed = ("loader.h", "int max_version;", "float max_version;")
        self.check_fails("max_version", GROW_OPTIONS, changed)

    def test_a_renamed_member_fails(self):
        self.check_fails("max_version", ("loader.h", "int max_version;", "int cap;"))

    def test_growth_of_a_struct_with_no_size_fails(self):
        self.check_fails("cudl_dim3", ("types.h", "} cudl_dim3;", "int w;\n} cudl_dim3;"))

    def test_two_slots_of_one_type_that_change_places_fail(self):
        swaps = (("(*MemFree_v2)", "(*@)"), ("(*IpcCloseMemHandle)", "(*MemFree_v2)"))
        edits = [("table_type.h", *swap) for swap in (*swaps, ("(*@)", "(*IpcCloseMemHandle)"))]
        self.check_fails("MemFree_v2", GROW_TABLE, *edits)

    def test_a_changed_slot_fails(self):
        self.check_fails("Init", GROW_TABLE, ("table_type.h", "(*Init)(", "(*Init)(int, "))

    def test_a_changed_parameter_fails(self):
        self.check_fails("cudl_table_entry", ("table.h", "(size_t slot)", "(int slot)"))

    def test_a_removed_function_fails(self):
        self.check_fails("cudl_version", ("loader.h", "cudl_version(void)", "cudl_release(void)"))

    def test_a_changed_symbol_version_fails(self):
        self.check_fails("CUDL_1.0", ("cudl.map", "CUDL_1.0", "CUDL_2.0"))

    def test_a_changed_constant_fails(self):
        self.check_fails("CUDL_ERROR_IO was 100006", ("status.h", "= 100006", "= 100099"))

    def test_a_change_to_a_type_that_no_function_names_fails(self):
        self.check_fails("cudl_sim", ("sim.h", "void (*clear_failures)", "int (*clear_failures)"))


if __name__ == "__main__":
    harness.main()
