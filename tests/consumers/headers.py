"""Every public header compiles alone, as C and as C++, before or after any cuda.h."""

import re
import unittest

import harness

PUBLIC = sorted(path.name for path in (harness.SOURCE / "include" / "cudl").glob("*.h"))
LANGUAGES = (["cc", "-x", "c", "-std=c99"], ["c++", "-x", "c++", "-std=c++11"])
STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"]
FOLDERS = [f"-I{harness.SOURCE}/include", f"-I{harness.BUILD}/include"]
HANDLES = """
void take(cudl_stream, cudl_context, cudl_event, cudl_device_ptr *, CUgraph);
void give(CUstream s, CUcontext c, CUevent e, CUdeviceptr *p, cudl_graph g) { take(s, c, e, p, g); }
"""


def compile_all(source, *flags):
    for language in LANGUAGES:
        done = harness.run(*language, *STRICT, *FOLDERS, *flags, "-", input=source)
        assert done.returncode == 0, source + done.stderr


class Headers(unittest.TestCase):
    def test_each_compiles_alone(self):
        for name in PUBLIC:
            compile_all(f"#include <cudl/{name}>\n")

    def test_no_struct_ends_in_padding_that_a_later_field_could_land_in(self):
        source = "".join(f"#include <cudl/{name}>\n" for name in PUBLIC)
        source += "struct planted { size_t size; int last; };\n"
        flags = ["-fsyntax-only", "-Wpadded", *FOLDERS, "-"]
        said = harness.run("cc", "-x", "c", *flags, input=source, env={"LC_ALL": "C"}).stderr
        self.assertEqual(re.findall(r"(\S+?):.*padding.*alignment boundary", said), ["<stdin>"])

    def test_a_32_bit_call_compiles_only_under_its_v1_name(self):
        use = "#include <cudl/table.h>\nint has(cudl_table *t) {{ return t->{} != 0; }}\n".format
        for member in ("MemAlloc", "Memcpy2DAsync", "ModuleGetGlobal", "CtxCreate"):
            compile_all(use(f"{member}_v1"))
            self.assertRaisesRegex(AssertionError, "no member named", compile_all, use(member))

    def test_the_main_header_includes_all_but_the_simulators(self):
        text = (harness.SOURCE / "include" / "cudl" / "cudl.h").read_text()
        self.assertEqual([n for n in PUBLIC if f"<cudl/{n}>" not in text], ["cudl.h", "sim.h"])

    def test_all_compile_beside_every_cuda_h_and_share_its_handles(self):
        own = "".join(f"#include <cudl/{name}>\n" for name in PUBLIC)
        for toolkit in harness.references("toolkits").iterdir():
            for source in (own + "#include <cuda.h>\n", "#include <cuda.h>\n" + own):
                compile_all(source + HANDLES, "-isystem", toolkit / "include")


if __name__ == "__main__":
    harness.main()
