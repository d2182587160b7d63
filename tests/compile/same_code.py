"""The route must not show: one input and one set of options give the same code from every tool."""

import os
import re
import shutil
import struct
import unittest
from pathlib import Path

import harness
from cases import Workspace

FLAGS = {"--ftz": 16, "--fast-division": 32, "--fast-sqrt": 64, "--no-fma": 128}
ARITHMETIC = """extern "C" __global__ void k(float *p, double *d) {
  p[0] = p[1] * p[2] - p[3]; p[4] = p[5] / p[6]; p[7] = sqrtf(p[8]); p[9] = 1 / p[10];
  p[11] = fmaxf(p[12], p[13]); d[0] = d[1] * d[2] - d[3]; d[4] = p[14]; p[15] = d[5];
}
"""
CALLS = """__device__ int index = 3;
extern "C" __global__ void k(double *p) { p[threadIdx.x] = sin(p[threadIdx.x + index]); }
"""
NVVM_IR = """target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
define void @k(float* %p, float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  store float %sum, float* %p
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (float*, float, float, float)* @k, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}
"""
USED = (
    "@llvm.used = appending global [1 x i8*] [i8* bitcast (void (float*, float, float, float)* "
    '@k to i8*)], section "llvm.metadata"\n'
)


def machine_code(path):
    """The instructions of the kernel k in a cubin."""
    data = path.read_bytes()
    (table,), (count, names) = (
        struct.unpack_from("<Q", data, 40),
        struct.unpack_from("<2H", data, 60),
    )
    sections = [struct.unpack_from("<I20x2Q", data, table + 64 * i) for i in range(count)]
    (code,) = (
        data[offset : offset + size]
        for name, offset, size in sections
        if data.startswith(b".text.k\0", sections[names][1] + name)
    )
    return code


def arithmetic(path):
    """The floating-point instructions in PTX."""
    return sorted(
        re.findall(r"\b(?:fma|mul|add|sub|div|rcp|sqrt|max|cvt)\.\S*f\d\d", path.read_text())
    )


class Routes(Workspace):
    def make(self, output, *arguments, toolkit=None, **options):
        toolkit_option = ["--toolkit", toolkit] if toolkit else []
        self.made_by = self.compile(*arguments, *toolkit_option, output=output, **options)[
            "compiler"
        ]
        return self.root / output

    def link(self, output, *inputs, flags=0, toolkit=None, arch="sm_80", check=True, env=None):
        toolkit = self.toolkit if toolkit is None else toolkit
        command = (os.environ["LINK_FILES"], toolkit, arch, flags, self.root / output, *inputs)
        self.linked = harness.run(*command, env={**self.env, **(env or {})}, check=check)
        return self.root / output

    def libraries(self, *names):
        """A toolkit that has only some of this one's libraries, and so no ptxas."""
        root = self.root / "-".join(names)
        (root / "lib").mkdir(parents=True, exist_ok=True)
        for path in (path for name in names for path in self.toolkit.rglob(f"lib{name}*.so.*")):
            if not (root / "lib" / path.name).exists():
                (root / "lib" / path.name).symlink_to(path.resolve())
        return root

    def assemblers(self):
        """Each way to assemble a whole program, by the name that it reports."""
        ways = {"ptxas": self.toolkit} if any(self.toolkit.rglob("ptxas")) else {}
        if any(self.toolkit.rglob("libnvJitLink*")):
            ways["NVRTC"] = self.libraries("nvrtc", "nvJitLink")
        return ways


class EveryToolkit:
    def test_each_numeric_flag_gives_ptx_the_code_that_it_gives_cuda_c(self):
        plain = self.make("plain.ptx", self.write("k.cu", ARITHMETIC))
        seen = set()
        for flags in ([], *([flag] for flag in FLAGS), list(FLAGS)):
            expected = arithmetic(self.make("direct.ptx", "k.cu", *flags))
            self.assertEqual(arithmetic(self.make("kept.ptx", plain, *flags)), expected, flags)
            direct = machine_code(self.make("direct.cubin", "k.cu", *flags))
            seen.add(direct)
            for name, toolkit in self.assemblers().items():
                cubin = self.make("assembled.cubin", plain, *flags, toolkit=toolkit)
                self.assertIn(name, self.made_by)
                self.assertEqual(machine_code(cubin), direct, (name, flags))
        self.assertEqual(len(seen), 2 + len(FLAGS))

    def test_a_division_that_the_source_wants_exact_stays_exact(self):
        self.write("k.cu", 'extern "C" __global__ void k(float *p) { *p = __fdiv_rn(*p, p[1]); }')
        first = self.make("first.ptx", "k.cu", "--fast-division")
        self.assertEqual(
            arithmetic(self.make("again.ptx", first, "--fast-division")), ["div.rn.f32"]
        )

    def test_no_assembler_costs_registers(self):
        direct = machine_code(self.make("direct.cubin", self.write("k.cu", CALLS)))
        ptx = self.make("k.ptx", "k.cu")
        for name, toolkit in self.assemblers().items():
            self.assertEqual(machine_code(self.make("k.cubin", ptx, toolkit=toolkit)), direct, name)
        if "NVRTC" in self.assemblers():
            self.assertEqual(machine_code(self.link("linked.cubin", ptx)), direct)

    def test_every_assembler_takes_the_same_files_and_arguments(self):
        ptx = self.make("k.ptx", self.write("k.cu", CALLS)).read_text()
        self.write("k.ptx", f"// café\n{ptx}".replace("\n", "\r\n").encode("utf-16"))
        self.write("bad.ptx", ".version 7.0\n.target sm_80\n.address_size 64\n\nnonsense;\n")
        for name, toolkit in self.assemblers().items():
            codes = {
                machine_code(self.make("k.cubin", "k.ptx", *arguments, toolkit=toolkit))
                for arguments in ([], ["-X-O0"], ["-X-Xptxas=-O0,-v"], ["-X-O0", "-X-verbose"])
            }
            self.assertEqual(len(codes), 2, name)
            self.assert_fails(1, "bad.ptx, line 5", "bad.ptx", "--toolkit", toolkit)

    def test_ptx_assembles_in_a_process_that_ignores_sigchld_or_has_no_temporary_folder(self):
        ptx = self.make("k.ptx", self.write("k.cu", ARITHMETIC))
        direct = machine_code(self.make("direct.cubin", "k.cu"))
        command = (
            "compile",
            ptx,
            "--toolkit",
            self.toolkit,
            "--arch=sm_80",
            "--no-cache",
            "-o",
            "k.cubin",
        )
        harness.run(
            "env", "--ignore-signal=CHLD", harness.TOOL, *command, cwd=self.work, check=True
        )
        self.assertEqual(machine_code(self.work / "k.cubin"), direct)
        if "NVRTC" in self.assemblers():
            cubin = self.make("k.cubin", ptx, env={"TMPDIR": self.root / "absent"})
            self.assertEqual(machine_code(cubin), direct)

    def test_ptx_from_before_relocatable_code_compiles(self):
        self.write("old.ptx", ".version 1.4\n.target sm_13\n.entry k\n{\nexit;\n}\n")
        for name, toolkit in self.assemblers().items():
            result = self.compile("old.ptx", "--toolkit", toolkit, output="out")
            self.assertEqual(result["kind"], "cubin" if name == "ptxas" else "ptx")

    def test_ptx_for_one_gpu_becomes_a_cubin_for_that_gpu(self):
        if self.reference == "wheels/11.8":
            self.skipTest("sm_90a came with CUDA 12.0")
        text = ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry k() {\n%s\n}\n"
        ptx = self.write("k.ptx", text % "wgmma.fence.sync.aligned;")
        for toolkit in self.assemblers().values():
            result = self.compile(ptx, "--toolkit", toolkit, output="out", arch="sm_90")
            self.assertEqual((result["kind"], result["arch"]), ("cubin", "sm_90a"))
        self.assertTrue(machine_code(self.link("linked.cubin", ptx, arch="sm_90")))
        cubin = self.make("k.cubin", self.write("k.cu", ARITHMETIC), "--relocatable", arch="sm_90a")
        self.assertTrue(machine_code(self.link("linked.cubin", cubin, arch="sm_90")))


class WithNvJitLink:
    def test_numeric_flags_reach_the_ptx_of_a_link(self):
        plain = self.make("plain.ptx", self.write("k.cu", ARITHMETIC), "--relocatable")
        seen = {machine_code(self.link("plain.cubin", plain))}
        for flag, bit in FLAGS.items():
            flagged = self.make("flagged.ptx", "k.cu", "--relocatable", flag)
            expected = machine_code(self.link("expected.cubin", flagged))
            self.assertEqual(machine_code(self.link("k.cubin", plain, flags=bit)), expected, flag)
            seen.add(expected)
        self.assertEqual(len(seen), 1 + len(FLAGS))

    def test_lto_ir_keeps_the_flags_that_it_was_compiled_with(self):
        for source in (self.write("k.cu", ARITHMETIC), self.write("k.ll", NVVM_IR + USED)):
            expected = arithmetic(self.make("direct.ptx", source, *FLAGS))
            lto_ir = self.make("k.ltoir", source, *FLAGS)
            for more in ([], ["-optimize-unused-variables"]):
                self.assertEqual(arithmetic(self.link("k.ptx", lto_ir, *more)), expected, source)

    def test_the_flags_of_a_link_reach_lto_ir_that_was_compiled_without_them(self):
        expected = self.make("direct.ptx", self.write("k.cu", ARITHMETIC), *FLAGS)
        lto_ir, flags = self.make("k.ltoir", "k.cu"), sum(FLAGS.values())
        self.assertEqual(arithmetic(self.link("k.ptx", lto_ir, flags=flags)), arithmetic(expected))
        cubin = self.link("k.cubin", lto_ir, flags=flags)
        self.assertEqual(
            machine_code(cubin), machine_code(self.make("a.cubin", self.root / "k.ptx"))
        )

    def test_lto_ir_with_flags_that_differ_is_refused(self):
        other = self.make("j.ltoir", self.write("j.cu", ARITHMETIC.replace(" k(", " j(")))
        self.write("k.cu", ARITHMETIC)
        unfused = self.link("k.ptx", self.make("k.ltoir", "k.cu", "--no-fma"), other)
        self.assertNotIn("fma.rn.f32", arithmetic(unfused))
        self.link("k.ptx", self.make("k.ltoir", "k.cu", "--ftz"), other, check=False)
        self.assertIn("different numeric flags", self.linked.stderr)

    def test_no_linker_starts_the_driver(self):
        for name in ("libcuda.so", "libcuda.so.1"):
            harness.put(self.root / "driver" / name, Path(os.environ["MOCK_DRIVER"]))
        env = {"LD_LIBRARY_PATH": self.root / "driver"}
        ptx = self.make("k.ptx", self.write("k.cu", ARITHMETIC), env=env)
        self.link("k.cubin", ptx, env=env)
        self.assertEqual(self.linked.stderr, "")
        ptx = self.write(
            "k.ptx", ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }"
        )
        result = self.compile(
            ptx, "--toolkit", self.libraries("nvJitLink"), output="k.cubin", env=env
        )
        self.assertEqual((result["compiler"][:9], result["stderr"]), ("nvJitLink", ""))


class Toolkit11(EveryToolkit, Routes):
    reference = "wheels/11.8"


class Toolkit124(EveryToolkit, WithNvJitLink, Routes):
    reference = "conda/12.4"


class Toolkit129(EveryToolkit, WithNvJitLink, Routes):
    reference = "wheels/12"

    @unittest.skipUnless(shutil.which("llvm-as"), "needs llvm-as")
    def test_a_link_keeps_the_kernels_of_bitcode(self):
        harness.run("llvm-as", self.write("k.ll", NVVM_IR), check=True)
        lto_ir = self.make("k.ltoir", "k.bc", arch="sm_100")
        self.assertTrue(machine_code(self.link("k.cubin", lto_ir, arch="sm_100")))


class Toolkit13(EveryToolkit, WithNvJitLink, Routes):
    reference = "wheels/13"

    def nvcc(self, output, *arguments):
        (nvcc,) = self.toolkit.rglob("bin/nvcc")
        harness.run(nvcc, *arguments, "-o", self.root / output, cwd=self.work, check=True)
        return self.root / output

    def test_nvcc_gives_the_code_that_nvrtc_gives(self):
        expected = machine_code(self.make("nvrtc.cubin", self.write("k.cu", ARITHMETIC), *FLAGS))
        self.assertEqual(machine_code(self.make("nvcc.cubin", "k.cu", "--nvcc", *FLAGS)), expected)
        lto_ir = self.make("k.ltoir", "k.cu", "--nvcc", *FLAGS)
        self.assertNotIn("fma.rn.f32", arithmetic(self.link("k.ptx", lto_ir)))

    def test_nvcc_obeys_a_macro_that_its_own_headers_read(self):
        self.write("k.cu", "__global__ void k(int n) { assert(n); }")
        self.assertIn(
            "__assertfail", self.make("k.ptx", "k.cu", "--nvcc", "-X-include=assert.h").read_text()
        )
        code = self.make("k.ptx", "k.cu", "--nvcc", "-X-include=assert.h", "-DNDEBUG").read_text()
        self.assertNotIn("__assertfail", code)

    def test_a_kernel_in_a_fatbin_an_object_or_an_archive_is_kept_or_named(self):
        other = self.make("j.ptx", self.write("j.cu", 'extern "C" __global__ void j() {}'))
        self.write("k.cu", ARITHMETIC)
        for name, kept, *arguments in (
            ("whole.fatbin", False, "-fatbin", "-arch=sm_80"),
            ("whole.o", False, "-c", "-arch=sm_80"),
            ("later.o", False, "-dc", "-arch=sm_90"),
            ("part.o", True, "-dc", "-arch=sm_80"),
            ("lto.o", True, "-dc", "-gencode=arch=compute_80,code=lto_80"),
        ):
            inputs = [self.nvcc(name, "k.cu", *arguments)]
            if name.endswith(".o"):
                inputs.append(self.root / f"{name}.a")
                harness.run("ar", "rc", inputs[1], inputs[0], check=True)
            for each in inputs:
                cubin = self.link("k.cubin", each, other, check=kept)
                if kept:
                    self.assertTrue(machine_code(cubin))
                else:
                    self.assertIn(f"left out the kernel k of {each}", self.linked.stderr)

    def test_numeric_flags_reach_the_ptx_in_an_object(self):
        self.write("k.cu", ARITHMETIC)
        ptx_only = ("k.cu", "-dc", "-gencode=arch=compute_80,code=compute_80")
        expected = machine_code(self.link("a.cubin", self.nvcc("a.o", *ptx_only, "-ftz=true")))
        cubin = self.link("b.cubin", self.nvcc("b.o", *ptx_only), flags=FLAGS["--ftz"])
        self.assertEqual(machine_code(cubin), expected)

    def test_a_link_passes_over_a_linker_that_is_older_than_its_inputs(self):
        env = {"CUDA_PATH": harness.references("wheels/12"), "CUDA_HOME": self.toolkit}
        self.write("k.cu", ARITHMETIC)
        for name in ("k.ptx", "k.cubin", "k.ltoir"):
            self.link("linked.cubin", self.make(name, "k.cu", "--relocatable"), toolkit="", env=env)
            self.assertIn("nvJitLink 13", self.linked.stdout)
        done = self.cudl(
            "compile", self.root / "k.ptx", "--arch=sm_80", "-o=out", "--json", env=env
        )
        self.assertIn("ptxas 13", done.stdout)


if __name__ == "__main__":
    harness.main()
