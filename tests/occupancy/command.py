"""`cudl occupancy` with a kernel described by options."""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import harness

KERNEL = ["--block", "256", "--regs", "40", "--smem", "8K"]
NO_DRIVER = {"CUDL_DRIVER": "/nonexistent/libcuda.so.1"}
SVG = "{http://www.w3.org/2000/svg}"


def occupancy(*arguments, env=NO_DRIVER, **options):
    return harness.cudl("occupancy", *arguments, env=env, **options)


def answer(*arguments, **options):
    return json.loads(occupancy(*arguments, "--json", **options).stdout)


GPUS = answer("--list-gpus")


class Answers(unittest.TestCase):
    def test_json_has_the_answer_the_limiter_and_advice(self):
        found = answer("--arch", "H100", *KERNEL)
        self.assertEqual((found["blocks_per_sm"], found["resident_blocks"]), (6, 792))
        self.assertEqual((found["occupancy_percent"], found["limiters"]), (75, ["registers"]))
        self.assertEqual((found["max_registers"], found["max_dynamic_smem"]), (40, 29696))
        self.assertEqual([(a["registers"], a["blocks_per_sm"]) for a in found["advice"]], [(32, 8)])

    def test_text_has_them_too_with_charts_and_no_colour(self):
        done = occupancy("--arch", "9.0", *KERNEL, env={"LC_ALL": "C"})
        self.assertEqual(done.returncode, 0)
        for part in ["75%: 6 blocks", "Limiter    registers", "-maxrregcount=32", "100% |#"]:
            self.assertIn(part, done.stdout)
        self.assertEqual(done.stdout.count("^"), 3)
        self.assertTrue(done.stdout.replace("\n", "").isprintable() and done.stdout.isascii())

    def test_every_spelling_gives_the_same_answer(self):
        expected = answer("--arch", "9.0", "--block", "256", "--regs", "16", "--smem", "16384")
        for arch, block, size in [
            ("90", "16x16", "16K"),
            ("SM_90A", "256", "16KiB"),
            ("Compute_90", "8X8x4", "16 kb"),
        ]:
            self.assertEqual(
                answer("--arch", arch, "--block", block, "--regs", "16", "--smem", size), expected
            )

    def test_each_option_reaches_the_calculator(self):
        for arguments, blocks in [
            ("--arch 9.0 --block 32 --carveout 0", 8),
            ("--arch 9.0 --block 32 --carveout 5%", 16),
            ("--arch 9.0 --block 32 --cache L1", 8),
            ("--arch 12.0 --block 32 --barriers 2", 12),
            ("--arch 9.0 --block 32 --dynamic-smem 100K --optin", 2),
            ("--arch 10.7 --block 32 --dynamic-smem 100K --oversized", 3),
            ("--arch 6.1 --block 640 --partitioned on", 2),
        ]:
            with self.subTest(arguments):
                self.assertEqual(answer(*arguments.split())["blocks_per_sm"], blocks)

    def test_with_no_block_it_recommends_one(self):
        found = answer("--arch", "9.0", "--regs", "40", "--sms", "10")
        self.assertEqual(
            (found["block_size"], found["recommended"], found["best_min_grid"]), (768, True, 20)
        )

    def test_several_architectures_are_compared(self):
        for values in (["8.6,RTX 4090;sm_90"], ["8.6 8.9 9.0"], ["8.6", "89", "--arch", "h100"]):
            self.assertEqual(
                [each["arch"] for each in answer("--arch", *values, *KERNEL)], ["8.6", "8.9", "9.0"]
            )
        done = occupancy("--arch", "ALL", *KERNEL)
        self.assertEqual((done.returncode, len(done.stdout.splitlines())), (0, 1 + len(GPUS)))
        self.assertRegex(done.stdout, r"9\.0 Hopper +256 +40 +8192 +6 +48 +75% +registers")

    def test_the_table_of_gpus_is_listed(self):
        hopper = next(each for each in GPUS if each["arch"] == "9.0")
        self.assertEqual((hopper["since"], hopper["smem_per_block_optin"]), (11080, 227 * 1024))
        self.assertIn({"card": "H100 PCIe", "sm_count": 114}, hopper["cards"])
        listed = occupancy("--list-gpus").stdout
        self.assertRegex(listed, r"9\.0 +Hopper +11\.8 +128 +64 +32 .*\n +H100 \(132\), ")

    def test_an_unknown_capability_is_called_an_estimate(self):
        self.assertTrue(answer("--arch", "9.5", *KERNEL)["estimated"])
        self.assertIn("is an estimate", occupancy("--arch", "9.5", *KERNEL).stdout)

    def test_clusters_are_an_estimate_unless_groups_are_given(self):
        launch = ["--arch", "9.0", "--block", "1024", "--regs", "22", "--cluster", "3"]
        assumed, given = answer(*launch)["cluster"], answer(*launch, "--groups", "16,2")["cluster"]
        self.assertEqual((assumed["active_clusters"], assumed["estimated"]), (79, True))
        self.assertEqual((given["active_clusters"], given["estimated"]), (10, False))
        self.assertIn("an estimate", occupancy(*launch).stdout)
        self.assertEqual(len(answer(*launch, "--arch", "all")), 1 + len(GPUS))

    def test_with_no_architecture_it_uses_the_gpu_present(self):
        gpu = {"CUDL_DRIVER": harness.sim_driver("13.0"), "CUDL_SIM_GPU": "sm_86"}
        found = answer(*KERNEL, env=gpu)
        self.assertEqual((found["arch"], found["blocks_per_sm"]), ("8.6", 6))
        self.assertIn("simulated", found["card"].lower())
        done = occupancy(*KERNEL)
        self.assertEqual(done.returncode, 1)
        self.assertIn("Give --arch", done.stderr)

    def test_the_example_runs_with_no_driver(self):
        done = harness.run(sys.argv[1], env=NO_DRIVER, check=True)
        self.assertEqual(
            done.stdout.splitlines(),
            [
                "256 threads: 6 blocks, 75%",
                "Best: 264 blocks of 768 threads",
                "With 32 registers: 100%",
            ],
        )


class Objects(unittest.TestCase):
    @unittest.skipUnless(shutil.which("nm"), "needs nm")
    def test_the_calculator_calls_no_allocator(self):
        listing = harness.run("nm", "-uA", harness.BUILD / "src" / "libcudl.a", check=True).stdout
        called = {line.split()[-1] for line in listing.splitlines() if ":occupancy_" in line}
        self.assertIn("cudli_sized_read", called)
        called = [name for name in called if not name.startswith("__asan_stack_")]
        self.assertEqual([name for name in called if "alloc" in name or "dup" in name], [])


class Refusals(unittest.TestCase):
    def test_a_launch_that_cannot_run_gives_zero_a_reason_and_1(self):
        for arguments, obstacle, figure in [
            ("--block 1025", "block_size", "1024"),
            ("--block 32 --regs 256", "registers_per_thread", "255"),
            ("--block 1024 --regs 65", "registers_per_block", "65536"),
            ("--dynamic-smem 49K", "no_optin", "48 KiB"),
            ("--smem 4294967295 --dynamic-smem 1 --optin", "shared_memory", "227 KiB"),
        ]:
            with self.subTest(arguments):
                done = occupancy("--arch", "9.0", *arguments.split(), "--json")
                found = json.loads(done.stdout)
                self.assertEqual(
                    (done.returncode, found["blocks_per_sm"], found["obstacle"]), (1, 0, obstacle)
                )
                self.assertIn(figure, found["reason"])
                self.assertIn(
                    found["reason"], occupancy("--arch", "9.0", *arguments.split()).stdout
                )

    def test_clusters_on_an_older_gpu_cannot_run(self):
        launch = ["--arch", "8.0", *KERNEL, "--cluster", "2"]
        found = answer(*launch)
        self.assertEqual((found["blocks_per_sm"], found["obstacle"]), (0, "cluster"))
        self.assertEqual(occupancy(*launch).returncode, 1)

    def test_a_wrong_value_gives_2_and_names_its_option(self):
        names = [
            "block",
            "regs",
            "smem",
            "dynamic-smem",
            "barriers",
            "carveout",
            "cluster",
            "sms",
            "groups",
            "arch",
        ]
        cases = [("--" + n, v) for n in names for v in ["-1", "1" + "0" * 20, "abc", "", "1e3"]]
        for option, value in [
            *cases,
            ("--block", "0"),
            ("--block", "65536x65536"),
            ("--carveout", "101"),
            ("--cache", "big"),
        ]:
            with self.subTest(option=option, value=value):
                done = occupancy("--arch", "9.0", *KERNEL, option, value)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(option, done.stderr)


class Plot(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "mon tracé.svg"

    def test_each_of_three_curves_has_the_present_point(self):
        occupancy("--arch", "9.0", *KERNEL, "--plot", self.path, check=True)
        points = [
            (float(c.get("cx")), float(c.get("cy")))
            for c in ElementTree.parse(self.path).iter(SVG + "circle")
        ]
        self.assertEqual(points, [(round(310 * x, 1), 50) for x in (256 / 1024, 40 / 255, 8 / 48)])

    def test_a_kernels_name_stays_text(self):
        log = b"Compiling entry function 'a<b>&\xff' for 'sm_90'\nptxas info : Used 8 registers\n"
        occupancy("--plot", self.path, input=log, check=True)
        self.assertIn("a<b>&\ufffd", "".join(ElementTree.parse(self.path).getroot().itertext()))

    def test_it_never_overwrites_the_log_and_says_when_it_cannot_write(self):
        self.path.write_text("log")
        self.assertEqual(occupancy(self.path, "--plot", self.path).returncode, 2)
        self.assertEqual(self.path.read_text(), "log")
        done = occupancy("--arch", "9.0", *KERNEL, "--plot", self.path / "below")
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write", done.stderr)


harness.main()
