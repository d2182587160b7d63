"""Whatever can change the code must end a hit. The mock runs every case, and NVRTC the searches."""

import os

import harness
from cases import BUILTINS, Workspace

USE = "__device__ int value = VALUE;\n"
OLD = "#define VALUE 1111\n"
NEW = "#define VALUE 2222\n"


class Steps(Workspace):
    def assert_change_shows(self, source, change, *arguments):
        self.write("src/k.cu", source + USE)
        for cached in (False, True):
            result = self.compile("src/k.cu", *arguments)
            self.assertEqual(result["cached"], cached)
        change()
        after = self.compile("src/k.cu", *arguments)
        self.assertFalse(after["cached"])
        if self.reference:
            self.assertIn("1111", result["code"])
            self.assertIn("2222", after["code"])

    def assert_appearing_shows(self, source, old, new, *arguments):
        self.write(old, OLD)
        self.assert_change_shows(source, lambda: self.write(new, NEW), *arguments)


class Searches:
    def test_an_edit_three_includes_deep_that_keeps_size_and_time(self):
        self.write("src/a.h", '#include "sub/b.h"\n')
        self.write("src/sub/b.h", "#include <c.h>\n")
        deep = self.write("i/c.h", OLD)
        before = deep.stat()

        def change():
            deep.write_text(NEW)
            os.utime(deep, ns=(before.st_atime_ns, before.st_mtime_ns))

        self.assert_change_shows('#include "a.h"\n', change, "-I", "i")

    def test_a_header_in_an_earlier_folder_that_did_not_exist(self):
        self.assert_appearing_shows("#include <d/v.h>\n", "b/d/v.h", "a/d/v.h", "-Ia", "-Ib")

    def test_a_header_beside_its_includer(self):
        self.write("a/outer.h", '#include "v.h"\n')
        self.assert_appearing_shows("#include <outer.h>\n", "b/v.h", "a/v.h", "-Ib", "-Ia")

    def test_a_header_with_the_compilers_own_extension(self):
        self.assert_appearing_shows("#include <v>\n", "b/v", "a/v.stdh", "-Ia", "-Ib")

    def test_folders_among_the_arguments_come_after_the_options(self):
        self.assert_appearing_shows("#include <v.h>\n", "b/v.h", "a/v.h", "-X-Ib", "-Ia")

    def test_a_folder_with_a_comma_and_a_space(self):
        self.assert_appearing_shows("#include <v.h>\n", "b/v.h", "a, c/v.h", "-Ia, c", "-Ib")

    def test_a_pre_included_header(self):
        self.assert_appearing_shows("", "a/v.h", "v.h", "-Ia", "-X-include", "-Xv.h")

    def test_include_next(self):
        self.write("a/v.h", "#include_next <v.h>\n")
        self.assert_appearing_shows("#include <v.h>\n", "b/v.h", "b/v.h", "-Ia", "-Ib")

    def test_has_include(self):
        source = f'#if __has_include("flag.h")\n{NEW}#else\n{OLD}#endif\n'
        self.assert_change_shows(source, lambda: self.write("src/flag.h", ""))

    def test_has_include_through_a_wrapper_when_the_header_goes(self):
        wrapper = "#define MY_HAS_INCLUDE(x) __has_include(x)\n"
        source = f"{wrapper}#if MY_HAS_INCLUDE(<flag.h>)\n{OLD}#else\n{NEW}#endif\n"
        self.assert_change_shows(source, self.write("a/flag.h", "").unlink, "-Ia")

    def test_a_link_that_is_pointed_elsewhere(self):
        self.write("one/v.h", OLD)
        self.write("two/v.h", NEW)
        link = self.work / "now"
        link.symlink_to("one")

        def change():
            link.unlink()
            link.symlink_to("two")

        self.assert_change_shows("#include <v.h>\n", change, "-Inow")


class NvrtcSearches(Searches, Steps):
    reference = "wheels/13"

    def test_a_header_that_macros_name(self):
        quote = "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n#define JOIN(a, b) a##b\n"
        join = "#define NAME(a, b) JOIN(a, b)\n"
        self.write("i/late.h", "#undef PART\n#define PART late\n")
        for source, header, *arguments in (
            ("#include FILE\n", "src/v.h", '-DFILE="v.h"'),
            ("#define D d/e\n#define FILE <D/v.h>\n#include FILE\n", "i/d/e/v.h"),
            (
                quote + "#define PART first\n#include <late.h>\n#include TEXT(PART/v.h)\n",
                "i/late/v.h",
            ),
            (quote + join + "#include TEXT(NAME(sm_, __CUDA_ARCH__).h)\n", "src/sm_800.h"),
            ("#if 0\n#define u other\n#endif\n#define FILE <u.h>\n#include FILE\n", "i/u.h"),
        ):
            with self.subTest(header):
                self.assert_appearing_shows(source, header, header, "-Ii", *arguments)

    def test_a_header_that_a_macro_tests_for(self):
        source = f"#define FLAG <flag.h>\n#if __has_include(FLAG)\n{NEW}#else\n{OLD}#endif\n"
        self.assert_change_shows(source, lambda: self.write("i/flag.h", ""), "-Ii")

    def test_a_header_that_appears_in_front_of_one_of_cudls_own(self):
        source = f"#include <cstdint>\n#ifndef VALUE\n{OLD}#endif\n"
        shadow = "#include_next <stdint.h>\n" + NEW
        self.assert_change_shows(source, lambda: self.write("i/stdint.h", shadow), "-Ii")

    def test_a_lone_carriage_return_hides_no_include(self):
        self.write("k.cu", '#include "a.h"\n' + USE)
        self.write("a.h", '// c\r/*\n#include "v.h"\n/* */\n')
        for text, value in ((OLD, "1111"), (NEW, "2222")):
            self.write("v.h", text)
            self.assertIn(value, self.compile("k.cu")["code"])


class MockSearches(Searches, Steps):
    pass


class Keys(Steps):
    def assert_never_cached(self, source, *arguments, **options):
        self.write("k.cu", source)
        self.compile("k.cu", *arguments, **options)
        self.assertEqual(list(self.cache.glob("*.cudl")), [], (source, arguments))

    def test_each_option_has_an_entry_of_its_own(self):
        self.write("k.cu", USE)
        variants = [
            [],
            ["-DA"],
            ["-DA=2"],
            ["-Ia"],
            ["--arch", "sm_86"],
            ["--emit", "cubin"],
            ["--emit", "ltoir"],
            ["--cuda", "12.4"],
            ["--kernel", "f<int>"],
            ["-X--std=c++20"],
            ["-X-std", "-Xc++14", "-X-Xptxas=-v,-O2"],
            *([f"--{flag}"] for flag in ("ftz", "fast-division", "fast-sqrt", "no-fma")),
            ["--line-info"],
            ["--relocatable"],
        ]
        first = [self.compile("k.cu", *each) for each in variants]
        again = [self.compile("k.cu", *each) for each in variants]
        self.assertEqual([r["cached"] for r in first], [False] * len(variants))
        self.assertEqual(again, [{**r, "cached": True} for r in first])

    def test_a_hit_loads_no_compiler(self):
        self.write("k.cu", "#include <cuda.h>\n")
        announce = {"MOCK_NVRTC_ANNOUNCE": 1}
        self.assertIn("was loaded", self.compile("k.cu", env=announce)["stderr"])
        self.assertEqual(self.compile("k.cu", env=announce)["stderr"], "")

    def test_another_build_of_the_compiler_or_its_builtins(self):
        self.assert_change_shows("", lambda: self.install_mock(2))
        self.assertIn("edition 2", self.compile("src/k.cu")["code"])
        self.install_mock(2, BUILTINS)
        self.assertFalse(self.compile("src/k.cu")["cached"])

    def test_an_edit_of_a_toolkit_header_that_keeps_size_and_time(self):
        header = self.write("../toolkit/include/v.h", OLD)
        os.utime(header, (0, 0))
        self.assert_change_shows(
            "#include <v.h>\n", lambda: (header.write_text(NEW), os.utime(header, (0, 0)))
        )

    def test_a_header_that_shadows_the_toolkits(self):
        self.assert_appearing_shows("#include <cuda.h>\n", "unused.h", "a/cuda.h", "-Ia")

    def test_a_header_that_is_written_again_unchanged_still_hits(self):
        self.write("k.cu", '#include "v.h"\n')
        for cached in (False, True):
            self.write("v.h", OLD)
            self.assertEqual(self.compile("k.cu")["cached"], cached)

    def test_the_same_names_in_another_working_folder(self):
        for folder, text in (("one", OLD), ("two", NEW)):
            self.write(f"{folder}/k.cu", '#include "v.h"\n')
            self.write(f"{folder}/v.h", text)
            self.assertIn(text, self.compile("k.cu", cwd=self.work / folder)["code"])

    def test_line_numbers_tie_an_entry_to_its_working_folder(self):
        for folder in ("one", "two"):
            self.write(f"{folder}/k.cu", USE)
            self.assertFalse(self.compile("k.cu", "--line-info", cwd=self.work / folder)["cached"])

    def test_headers_that_include_each_other_by_ever_longer_names(self):
        self.write("src/a.h", '#include "../src/b.h"\n')
        self.write("src/b.h", '#include "../src/a.h"\n')
        self.assert_change_shows('#include "a.h"\n', lambda: self.write("src/b.h", ""))

    def test_a_variable_that_the_compiler_reads(self):
        self.assert_never_cached(USE, env={"NVRTC_APPEND_FLAGS": "-DX"})
        self.assert_change_shows("", lambda: self.env.update(NVVM_IR_VER_CHK=0))
        self.assertFalse(self.compile("src/k.cu", env={"NVRTC_APPEND_FLAGS": "-DX"})["cached"])

    def test_what_cannot_be_known_is_not_cached(self):
        self.write("clock.h", "auto now = __TIME__;\n")
        self.write("binary.h", b"a\0b")
        self.assert_never_cached("#define S(x) #x\n#define T(x) S(x)\n#include T(__LINE__)\n")
        self.assert_never_cached('#include "clock.h"\n')
        self.assert_never_cached('#include "binary.h"\n')
        self.assert_never_cached("auto day = DAY;\n", "-DDAY=__DATE__")
        self.assert_never_cached("auto day = DAY;\n", "-X-D", "-XDAY=__DATE__")
        for argument in (
            "--use-pch=x",
            "--time=x",
            "-Xptxas=-v,--options-file=x",
            "--later",
            "-I-",
            "-I a ",
        ):
            self.assert_never_cached(USE, "-X", argument)
        self.assert_never_cached(USE, "-X-U__CUDACC_RTC__")
        self.assert_never_cached(USE, "--no-cache")
        self.assert_never_cached(USE, env={"CUDL_CACHE_LIMIT": 0})

    def test_a_name_that_may_be_pasted_together_is_not_cached(self):
        self.write("cat.h", "#define CAT(a, b) a##b\n")
        self.assert_never_cached('#include "cat.h"\nauto now = CAT(__TI, ME__);\n')
        self.assert_never_cached("#define B(x) __##x##__\nauto day = B(NAME);\n", "-DNAME=DATE")
        self.assert_never_cached('#include "cat.h"\n#if CAT(__has_, include)("v.h")\n#endif\n')
        self.assert_never_cached('#include "cat.h"\nauto now = CAT8(_, _, T, I, M, E, _, _);\n')
        self.write("k.cu", '#include "cat.h"\nint _, D, A, T, E, CAT(ME, TI2);\n')
        self.assertEqual([self.compile("k.cu")["cached"] for _ in range(2)], [False, True])

    def test_a_change_during_the_compile_is_not_cached_even_if_undone(self):
        edit = f'#pragma mock write a/v.h {NEW}#include "v.h"\n'
        for source in (
            edit,
            f"{edit}#pragma mock write a/v.h {OLD}",
            f'#pragma mock write v.h {NEW}#include "v.h"\n#pragma mock remove v.h\n',
        ):
            self.write("a/v.h", OLD)
            self.assert_never_cached(source, "-Ia")

    def test_a_damaged_entry_is_a_miss_and_is_replaced(self):
        self.write("k.cu", USE)
        right = self.compile("k.cu")
        (entry,) = self.cache.glob("*.cudl")
        whole = entry.read_bytes()
        for damaged in (b"", whole[:-1], whole.replace(b"edition 1", b"edition 7"), b"junk" * 99):
            entry.write_bytes(damaged)
            self.assertEqual(self.compile("k.cu"), right)
            self.assertEqual(entry.read_bytes(), whole)


if __name__ == "__main__":
    harness.main()
