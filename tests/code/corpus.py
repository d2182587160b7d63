"""What nvcc 13.5 makes of the programs in corpus/ assembles on seven real drivers once lowered."""

import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from jits import JITS, newest_tool

CORPUS = Path(__file__).parent / "corpus"
BUILDS = (
    ("thrust", 75, ""),
    ("cub", 80, "-lineinfo"),
    ("cub", 75, "-G"),
    ("groups", 80, ""),
    ("libcudacxx", 80, "-lineinfo"),
    ("wmma", 80, ""),
    ("wmma", 75, "-G"),
    ("wmma", 90, ""),
)
# With this kernel as the only entry, a compiler checks the whole file but generates little code.
EMPTY_KERNEL = "\n.visible .entry empty_kernel() { ret; }\n"
LARGE = 100_000


class Corpus(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        harness.references("jits")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

        def build(name, gpu, option):
            fatbin = cls.folder / f"{name}-{gpu}{option}.fatbin"
            words = [f"-arch=compute_{gpu}", f"-code=compute_{gpu}", "-fatbin", *option.split()]
            harness.run(
                newest_tool("nvcc"), CORPUS / f"{name}.cu", *words, "-o", fatbin, check=True
            )
            return fatbin, gpu

        with ThreadPoolExecutor(2) as pool:
            cls.fatbins = list(pool.map(build, *zip(*BUILDS, strict=True)))

    def ptx_for(self, fatbin, cuda):
        out = self.folder / "lowered.ptx"
        harness.cudl("lower", fatbin, "--cuda", cuda, "-o", out, check=True)
        return out.read_text(encoding="utf-8")

    def test_no_driver_takes_it_as_it_is_and_all_take_it_lowered(self):
        for fatbin, gpu in self.fatbins:
            original = self.ptx_for(fatbin, "13.5")
            for jit in (jit for jit in JITS if jit.newest_gpu >= gpu):
                with self.subTest(fatbin.name, cuda=jit.cuda):
                    self.assertIsNotNone(jit.assemble(original, gpu))
                    lowered = self.ptx_for(fatbin, jit.cuda)
                    self.assertEqual(lowered.count("\n"), original.count("\n"))
                    options = ["--entry=empty_kernel"] if len(lowered) > LARGE else []
                    self.assertIsNone(jit.assemble(lowered + EMPTY_KERNEL, gpu, *options))

    def test_the_newest_assembler_takes_it_lowered_as_it_does_under_a_cap(self):
        for fatbin, gpu in self.fatbins:
            for cuda in ("11.0" if gpu <= 80 else "11.8", "13.0"):
                with self.subTest(fatbin.name, cuda=cuda):
                    source = self.folder / "capped.ptx"
                    source.write_text(self.ptx_for(fatbin, cuda) + EMPTY_KERNEL, encoding="utf-8")
                    options = (
                        "-arch=sm_90",
                        "--entry=empty_kernel",
                        "-o",
                        self.folder / "out.cubin",
                    )
                    harness.run(newest_tool("ptxas"), source, *options, check=True)

    def test_the_corpus_needs_rules_and_not_only_a_lower_version(self):
        texts = "".join(self.ptx_for(fatbin, "13.5") for fatbin, _ in self.fatbins)
        for construct in ("bmsk.", ".L2::cache_hint", "inlined_at", "wmma.mma"):
            self.assertIn(construct, texts)

    def test_nvidias_linker_takes_a_lowered_fatbin_which_has_kept_its_options(self):
        source, lowered = self.folder / "relocatable.fatbin", self.folder / "lowered.fatbin"
        words = ("-arch=sm_80", "-rdc=true", "-fatbin", "-Xptxas=-maxrregcount=17", "-o", source)
        harness.run(
            newest_tool("nvcc"), CORPUS.parent / "newer_toolkit/kernel.cu", *words, check=True
        )
        harness.cudl("lower", source, "--cuda", "11.4", "-o", lowered, check=True)
        self.assertIn(b"-maxrregcount=17", lowered.read_bytes())
        words = ("-arch=sm_80", "-v", "-o", self.folder / "linked.cubin")
        done = harness.run(newest_tool("nvlink"), lowered, *words, check=True)
        self.assertIn("Function properties for 'fill'", done.stderr)


if __name__ == "__main__":
    harness.main()
