"""Real compilers judge each row of constructs.tsv: when it came, and what lowering makes of it."""

import csv
import tempfile
import unittest
from pathlib import Path

import harness
from jits import JITS, newest_tool

HERE = Path(__file__).parent
KERNEL = (HERE / "construct.ptx").read_text(encoding="utf-8")
LINES = (HERE / "constructs.tsv").read_text(encoding="utf-8").splitlines()
ROWS = list(
    csv.DictReader((x for x in LINES if x[0] != "#"), delimiter="\t", quoting=csv.QUOTE_NONE)
)


def sample(row, version):
    body, _, module = row["code"].partition("MODULE")
    blanks = {"VERSION": version, "TARGET": row["target"], "MODULE": module, "CONSTRUCT": body}
    text = KERNEL
    for blank, filling in blanks.items():
        text = text.replace(blank, str(filling))
    return text


def jits_for(row):
    return [jit for jit in JITS if jit.newest_gpu >= int(row["target"])]


class Constructs(unittest.TestCase):
    def setUp(self):
        harness.references("jits")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def lower(self, row, cuda):
        out = self.folder / "lowered.ptx"
        harness.cudl("lower", "-", "--cuda", cuda, "-o", out, input=sample(row, 9.5), check=True)
        return out

    def test_each_came_when_the_table_says(self):
        for row in ROWS:
            since = float(row["since"])
            before = [jit for jit in jits_for(row) if jit.ptx < since][-1:]
            after = [jit for jit in jits_for(row) if jit.ptx >= since][:1]
            # Old compilers ignore a pragma that they do not know, and the driver itself provides
            # the functions on graphs. Late builds of driver 450 take `mma.and` ahead of its time.
            external = ["--compile-only"] if "cudaGraph" in row["code"] else []
            if external or row["name"].startswith("pragma") or row["name"] == "mma-and":
                before = []
            for jit in before + after:
                with self.subTest(row["name"], cuda=jit.cuda):
                    log = jit.assemble(sample(row, jit.ptx), row["target"], "-O0", *external)
                    self.assertEqual(log is None, jit in after, log)

    def test_every_older_driver_assembles_the_lowered_form(self):
        for row in ROWS:
            for jit in jits_for(row):
                if float(row["lowest"]) <= jit.ptx < float(row["since"]):
                    with self.subTest(row["name"], cuda=jit.cuda):
                        lowered = self.lower(row, jit.cuda).read_text(encoding="utf-8")
                        self.assertIsNone(jit.assemble(lowered, row["target"]))

    def test_the_newest_assembler_takes_the_lowest_form_as_it_does_under_a_cap(self):
        for row in (row for row in ROWS if row["lowest"] != row["since"]):
            with self.subTest(row["name"]):
                major, minor = row["lowest"].split(".")
                cuda = "12.8" if row["target"] == "100" else f"{int(major) + 4}.{minor}"
                lowered = self.lower(row, cuda)
                options = (
                    f"-arch=sm_{max(90, int(row['target']))}",
                    "-o",
                    self.folder / "out.cubin",
                )
                harness.run(newest_tool("ptxas"), lowered, *options, check=True)


if __name__ == "__main__":
    harness.main()
