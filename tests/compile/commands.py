"""`cudl compile` and `cudl cache`, as a user meets them."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import unittest

import harness
from cases import Workspace

KERNEL = 'extern "C" __global__ void k(float *x) { *x = 1; }\n'
PTX = ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() {\n%s;\n}\n"
NVVM_IR = """target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
define void @k() {
  %s
}
!nvvm.annotations = !{!0}
!0 = !{void ()* @k, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 %d, i32 %d}
"""


class Compile(Workspace):
    def test_messages_name_the_users_files_and_lines(self):
        self.write("dir é/v.h", "\n#warning mind\n")
        self.write("dir é/k.cu", '#include "v.h"\n')
        for _ in range(2):
            self.assertEqual(self.compile("dir é/k.cu")["stderr"], "dir é/v.h(2): warning mind\n")
        self.write("bad.cu", "\n\n#error no\n")
        self.assert_fails(1, "bad.cu(3): error no", "bad.cu")

    def test_the_output_follows_emit_then_the_extension_then_the_gpu(self):
        self.write("k.cu", KERNEL)
        self.assertEqual(self.compile("k.cu", "--emit", "LTOIR")["kind"], "ltoir")
        self.assertEqual(self.compile("k.cu", output="upper.PTX")["kind"], "ptx")
        self.assertEqual(self.compile("k.cu", output="out")["kind"], "cubin")
        done = self.attempt("k.cu", "-o", "-", arch="sm_120", check=True)
        self.assertIn("wrote PTX for compute_90", done.stderr)
        self.assertIn(KERNEL, done.stdout)

    def test_text_compiles_alike_however_it_was_saved(self):
        expected = self.compile(self.write("K.CU", KERNEL).name)["code"]
        windows = KERNEL.replace("\n", "\r\n")
        for saved in (windows.encode("utf-8-sig"), windows.encode("utf-16")):
            self.assertEqual(self.compile(self.write("K.CU", saved).name)["code"], expected)
        self.assertEqual(self.compile("-", input=KERNEL)["code"], expected)

    def test_utf16_keeps_every_character_and_is_refused_if_damaged(self):
        text = "\ufeff// a é 漢 \U0001f600\n"
        for order in ("utf-16-le", "utf-16-be"):
            self.write("k.cu", text.encode(order))
            self.assertIn(text[1:], self.compile("k.cu")["code"])
        for rest in (b"a", b"\x3d\xd8", b"\x3d\xd8a\0", b"\x00\xde"):
            self.assert_fails(2, "not text", self.write("k.cu", b"\xff\xfea\0" + rest))

    def test_wrong_usage_and_unreadable_input_exit_2(self):
        self.write("k.cu", KERNEL)
        os.truncate(self.write("huge.cu", ""), 300 << 20)
        self.assert_fails(2, "one file")
        self.assert_fails(2, "cannot read absent.cu", "absent.cu")
        self.assert_fails(2, "cannot read .", ".")
        self.assert_fails(2, "256 MiB", "huge.cu")
        self.assert_fails(2, "not text", self.write("binary.cu", b"a\0b"))
        self.assert_fails(2, "--emit takes", "k.cu", "--emit", "exe")
        self.assert_fails(2, "no architecture", "k.cu", arch="fast")
        self.assertEqual(self.attempt("k.cu").returncode, 2)
        self.assertEqual(self.attempt("k.cu", "-o", "./k.cu").returncode, 2)
        self.assertEqual((self.work / "k.cu").read_text(), KERNEL)
        self.assertEqual(self.attempt("k.cu", "-o", "absent/out").returncode, 1)

    def test_it_never_writes_over_a_file_that_is_named_like_a_source(self):
        self.write("k.ptx", PTX % "ret")
        for name in ("k.cu", "k.LL"):
            source = self.write(name, KERNEL)
            self.assertEqual(self.attempt("k.ptx", "-o", name).returncode, 2)
            self.assertEqual(source.read_text(), KERNEL)

    def test_ptx_for_a_later_gpu_is_refused_even_if_it_stays_ptx(self):
        self.write("k.ptx", PTX.replace("\n.target", " // c\n.target") % "ret")
        self.assert_fails(1, "sm_80, which sm_75 cannot run", "k.ptx", "--emit=ptx", arch="sm_75")
        self.assertEqual(self.compile("k.ptx")["kind"], "ptx")

    def test_ptx_for_one_gpu_or_one_family_suits_just_those(self):
        for target, fits, misfits in (
            ("sm_90a", "sm_90", "sm_100"),
            ("sm_100f", "sm_103", "sm_120"),
        ):
            self.write("k.ptx", PTX.replace("7.0", "8.8").replace("sm_80", target) % "ret")
            self.assertEqual(self.compile("k.ptx", arch=fits)["kind"], "ptx")
            self.assert_fails(1, f"{target}, which {misfits} cannot run", "k.ptx", arch=misfits)

    def test_brackets_past_the_limit_are_refused_in_a_source_and_in_a_header(self):
        self.write("deep.h", "// (\n" + "(" * 4096 + '"(" /* { */' + ")" * 4096)
        self.compile(self.write("k.cu", '#include "deep.h"\n').name)
        self.write("deep.h", "\n" + "([{(" * 1024 + "(")
        self.assert_fails(2, "line 2 of deep.h nests brackets deeper", "k.cu", "--no-cache")
        self.assert_fails(2, "limit of 4096", self.write("k.ptx", PTX % ("{" * 4096)))

    def test_with_no_driver_it_asks_for_an_architecture(self):
        env = {"CUDL_DRIVER": self.work / "absent.so"}
        self.assert_fails(1, "name an architecture", self.write("k.cu", ""), arch=None, env=env)
        self.assertEqual(self.compile("k.cu", env=env)["arch"], "compute_80")

    def test_the_gpu_and_its_driver_decide_by_default(self):
        self.write("k.cu", KERNEL)
        env = {"CUDL_DRIVER": harness.sim_driver("12.2"), "CUDL_SIM_GPU": "sm_86"}
        self.assertEqual(self.compile("k.cu", output="out", arch=None, env=env)["arch"], "sm_86")
        env["CUDL_DRIVER"] = harness.sim_driver("11.4")
        self.assertEqual(self.compile("k.cu", output="out", arch=None, env=env)["kind"], "ptx")
        refusal = self.assert_fails(1, "11.4", "k.cu", "--emit=cubin", arch=None, env=env)
        self.assertIn("12.4", refusal)


class Cache(Workspace):
    def listing(self, *arguments, **options):
        return json.loads(self.cudl("cache", *arguments, "--json", check=True, **options).stdout)

    def test_it_lists_the_latest_first_and_clears_only_entries(self):
        self.assertEqual(self.listing()["entries"], [])
        self.assertFalse(self.cache.exists())
        self.compile(self.write("old.cu", ""), output="out.cubin")
        (old,) = self.cache.glob("*.cudl")
        os.utime(old, (1000, 1000))
        new = "new 'é'.cu" if harness.WINDOWS else 'new "é".cu'
        self.compile(self.write(new, "").name)
        listing = self.listing("list")
        rows = [(e["kind"], e["arch"], e["compiler"]) for e in listing["entries"]]
        self.assertEqual(
            rows, [("ptx", "compute_80", "NVRTC 12.4"), ("cubin", "sm_80", "NVRTC 12.4")]
        )
        self.assertEqual(listing["entries"][0]["name"], new)
        self.assertEqual(listing["entries"][1]["last_used"], 1000)
        self.assertEqual(listing["bytes"], sum(e["bytes"] for e in listing["entries"]))
        os.truncate(old, 30)
        self.assertIn("damaged", self.cudl("cache").stdout)
        (self.cache / "mine.txt").write_text("mine")
        self.assertEqual(self.listing("clear")["removed"], 2)
        self.assertEqual(os.listdir(self.cache), ["mine.txt"])
        self.assertEqual(self.cudl("cache", "purge").returncode, 2)

    def test_the_default_folder_is_the_users(self):
        env = {"CUDL_CACHE_DIR": None, "XDG_CACHE_HOME": None, "HOME": self.root}
        self.compile(self.write("k.cu", ""), env=env)
        self.assertEqual(len(list(self.root.glob(".cache/cudl/*.cudl"))), 1)
        folder = self.listing(env={**env, "XDG_CACHE_HOME": self.work})["folder"]
        self.assertEqual(folder, str(self.work / "cudl"))
        self.assertFalse(self.compile("k.cu", env={**env, "HOME": None})["cached"])
        self.assertFalse(self.compile("k.cu", env={"CUDL_CACHE_DIR": "k.cu/x"})["cached"])

    def test_the_limit_is_a_size(self):
        sizes = {"0": 0, "4096": 4096, "512m\r": 512 << 20, " 1.5 GiB": 3 << 29, "2KB": 2048}
        sizes.update({"1.1K": 1126, "0.0625M": 65536, "off": 0, " OFF\r": 0})
        for text, size in sizes.items():
            self.assertEqual(self.listing(env={"CUDL_CACHE_LIMIT": text})["limit"], size)
        for text in ("-1", "lots", "1X", "1G2", "0.5", "99999999999T"):
            self.assertEqual(self.cudl("cache", env={"CUDL_CACHE_LIMIT": text}).returncode, 2, text)
        self.compile(self.write("k.cu", ""), env={"CUDL_CACHE_LIMIT": "off"})
        self.assertFalse(self.cache.exists())
        for _ in range(2):
            log = self.compile("k.cu", env={"CUDL_CACHE_LIMIT": "lots"})["stderr"]
            self.assertEqual(log.count('CUDL_CACHE_LIMIT "lots" is neither'), 1)

    def test_a_tilde_is_the_home_folder_and_never_a_folders_name(self):
        home = {"HOME": self.root, "USERPROFILE": self.root}
        self.compile(self.write("k.cu", ""), env={**home, "CUDL_CACHE_DIR": "~/kc"})
        self.assertEqual(len(list(self.root.glob("kc/*.cudl"))), 1)
        log = self.compile("k.cu", env={**home, "CUDL_CACHE_DIR": "~bob/kc"})["stderr"]
        self.assertIn("~bob/kc", log)
        self.assertEqual(os.listdir(self.work), ["k.cu"])

    def test_an_entry_is_as_the_manual_describes_it(self):
        def checksum(data):
            total, padded = 0, data + bytes(8 - len(data) % 8)
            for word in (len(data), *struct.unpack(f"<{len(padded) // 8}Q", padded)):
                total = (total ^ word) * 0x9E3779B97F4A7C15 % 2**64
                total ^= total >> 32
            return total

        code = self.compile(self.write("k.cu", KERNEL))["code"]
        (entry,) = self.cache.glob("*.cudl")
        data = entry.read_bytes()
        self.assertEqual(data[:16], b"\x89cudl\r\n\x1a" + struct.pack("<Q", 1))
        self.assertEqual(data[-8:], struct.pack("<Q", checksum(data[:-8])))
        records, rest = {}, data[16:-8]
        while rest:
            tag, size = struct.unpack_from("<4sQ", rest)
            records[tag.decode().strip()], rest = rest[12 : 12 + size], rest[12 + size :]
        self.assertEqual(" ".join(records), "KEY DEPS NAME ARCH TOOL KIND CODE LOG SYMS")
        self.assertEqual(records["CODE"].decode(), code)
        self.assertEqual(entry.stem, f"{checksum(records['KEY']):016x}")


MOCK_NVCC = """
import json, os, sys, time
source = open(next(a for a in sys.argv if a.endswith(".cu"))).read()
folder = os.environ["TMPDIR"]
open(folder + "/left behind", "w").close()
report = {"arguments": sys.argv, "source": source, "mode": os.stat(folder).st_mode & 0o777}
with open(next(a for a in sys.argv if a.startswith("--output-file="))[14:], "w") as output:
    json.dump(report, output)
print("a note")
if "HANG" in source:
    os.killpg(0, 2)
    time.sleep(60)
if "CRASH" in source:
    os.kill(os.getpid(), 9)
sys.exit(3 if "FAIL" in source else 0)
"""


class Nvcc(Workspace):
    def setUp(self):
        super().setUp()
        self.write("../toolkit/bin/nvcc", f"#!{sys.executable} -S{MOCK_NVCC}").chmod(0o755)
        self.env["TMPDIR"] = self.root / "tmp"
        self.env["TMPDIR"].mkdir()

    def tearDown(self):
        self.assertEqual(os.listdir(self.env["TMPDIR"]), [])

    def test_it_runs_when_asked_or_when_nvrtc_is_absent(self):
        self.write("k.cu", KERNEL)
        self.assertIn("NVRTC", self.compile("k.cu")["compiler"])
        self.assertIn("nvcc", self.compile("k.cu", "--nvcc")["compiler"])
        shutil.rmtree(self.toolkit / "lib")
        result = self.compile("k.cu")
        self.assertEqual((result["compiler"], result["log"]), ("nvcc 12.4", "a note\n"))
        self.assertEqual(json.loads(result["code"])["mode"], 0o700)

    def test_no_text_of_the_users_reaches_nvccs_shell(self):
        name = self.write("$(a) `b`.cu", KERNEL).name
        seen = json.loads(self.compile(name, "--nvcc", "-DX=$(c), `d`")["code"])
        self.assertIn(f'#define X $(c), `d`\n#line 1 "{name}"\n{KERNEL}', seen["source"])
        self.assertNotIn("$", "".join(seen["arguments"]))
        self.assert_fails(2, "would misread the '$'", name, "--nvcc", "-I$(a)")

    def test_its_exit_status_counts_even_with_an_output(self):
        self.assert_fails(1, "exited with status 3", self.write("k.cu", "FAIL"), "--nvcc")
        self.assert_fails(1, "ended by signal 9", self.write("k.cu", "CRASH"), "--nvcc")

    def test_an_interrupt_leaves_no_folder(self):
        command = harness.runnable(
            harness.TOOL, "compile", self.write("k.cu", "HANG"), "--nvcc", "-o", "out"
        )
        done = subprocess.run(
            [*command, "--arch", "sm_80", "--toolkit", self.toolkit],
            env={**os.environ, "TMPDIR": str(self.env["TMPDIR"])},
            cwd=self.work,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            capture_output=True,
            check=False,
        )
        self.assertEqual(done.returncode, -signal.SIGINT)


class EachKind:
    ir_version = (2, 0)

    def nvvm_ir(self, body):
        return NVVM_IR % (body, *self.ir_version)

    def test_every_kind_of_file_compiles_and_its_errors_name_file_and_line(self):
        for name, good, bad, place in (
            ("é k.cu", KERNEL, "\n\nnonsense\n", r"é k\.cu\(3\)"),
            ("é k.ll", self.nvvm_ir("ret void"), self.nvvm_ir("nonsense"), r"é k\.ll \(4, "),
            ("é k.ptx", PTX % "ret", PTX % "nonsense", r"é k\.ptx, line 5"),
        ):
            self.write(name, good.replace("\n", "\r\n").encode("utf-8-sig"))
            self.assertTrue(self.compile(name, output="out.cubin")["code"].startswith("\x7fELF"))
            self.write(name, bad)
            self.assertRegex(self.assert_fails(1, "did not compile", name), place)

    def test_headers_with_a_byte_order_mark_compile_and_are_followed(self):
        def write_marked(name, text):
            self.write(name, text.replace("\n", "\r\n").encode("utf-8-sig"))

        d = "d e" if harness.WINDOWS else "d é"  # NVRTC for Windows includes only ASCII names
        self.write("s/k.cu", f'#include "{d}/a.h"\n#include <a.h>\n#include "../s/{d}/a.h"\n')
        write_marked(
            f"s/{d}/a.h", '#pragma once\n#include "v.h"\n__device__ int x = V;\n#warning w\n'
        )
        for value, cached in ((1111, False), (1111, True), (2222, False)):
            write_marked(f"s/{d}/v.h", f"#define V {value}\n")
            result = self.compile("s/k.cu", f"-Is/{d}")
            self.assertIn(f"x = {value}", result["code"])
            self.assertIn(f"s/{d}/a.h(4): warning", result["log"])
            self.assertEqual(result["cached"], cached)
        self.write("s/v.h", "")
        self.write("s/k.cu", f'#include "v.h"\n#include "{d}/a.h"\n')
        if harness.WINDOWS:  # where NVRTC reads the mark itself
            self.assertIn("x = 2222", self.compile("s/k.cu")["code"])
            return
        self.assert_fails(1, f"s/{d}/v.h: note: NVRTC cannot read a byte-order mark", "s/k.cu")
        self.write("k.cu", f'#include "s/{d}/a.h"\n#if __has_include("v.h")\n#endif\n')
        self.assert_fails(1, "cannot read a byte-order mark", "k.cu")


class Toolkit11(EachKind, Workspace):
    reference = "wheels/11.8"
    ir_version = (1, 9)


class Toolkit12(EachKind, Workspace):
    reference = "wheels/12"

    def test_the_standard_library_of_the_toolkit_is_cached(self):
        self.write("k.cu", "#include <cuda/std/cstdint>\n#include <cuda_bf16.h>\n" + KERNEL)
        self.assertEqual([self.compile("k.cu")["cached"] for _ in range(2)], [False, True])

    def test_an_assembler_older_than_the_ptx_is_named(self):
        self.write("k.ptx", PTX.replace("7.0", "9.0") % "ret")
        env = {"CUDL_DRIVER": self.work / "absent.so"}
        self.assert_fails(
            1, "13.0, and the assembler is only 12.", "k.ptx", "--emit=cubin", env=env
        )

    def test_lto_ir_is_refused_if_a_link_would_drop_one_of_its_kernels(self):
        one = self.nvvm_ir("ret void")
        two = one.replace("!{!0}", "!{!0, !2}") + (
            'define void @"k2"() { ret void }\n!2 = !{ void ()* @"k2", !"kernel", i32 1 }\n'
        )

        def used(*names):
            members = ", ; @k\n".join(f"i8* bitcast (void ()* @{name} to i8*)" for name in names)
            kind = f"appending global [{len(names)} x i8*]"
            return f'@"llvm.used" = {kind} [\n{members}], section "llvm.metadata"\n'

        for text, lost in (
            (one + "; @llvm.used\n", "k"),
            (two + used("k"), "k2"),
            (two + used("k2", "k2"), "k"),
            (one + used("k") + "define ptx_kernel void @c() { ret void }\n", "c"),
        ):
            log = self.assert_fails(1, f"kernel {lost}.", self.write("k.ll", text), "--emit=ltoir")
            self.assertEqual(log.count("would drop"), 1)
        whole = self.write("k.ll", two + used("k", "k2"))
        self.assertEqual(self.compile(whole, "--emit=ltoir")["log"], "")

    @unittest.skipUnless(shutil.which("llvm-as"), "needs llvm-as")
    def test_bitcode_compiles(self):
        harness.run("llvm-as", self.write("k.ll", self.nvvm_ir("ret void")), check=True)
        self.assertIn(".entry k", self.compile("k.bc", arch="sm_100")["code"])
        self.assertIn("@llvm.used", self.compile("k.bc", "--emit=ltoir", arch="sm_100")["log"])


class Toolkit13(EachKind, Workspace):
    reference = "wheels/13"

    def test_nvcc_finds_headers_beside_the_source_and_names_the_users_files(self):
        self.write("a b/v.h", "\n#warning mind\n")
        self.write("a b/k.cu", '#include "v.h"\n\nnonsense\n')
        self.assertIn("v.h:2", self.assert_fails(1, "a b/k.cu(3)", "a b/k.cu", "--nvcc"))


if __name__ == "__main__":
    harness.main()
