"""`cudl toolkit`."""

import json

import harness
import machine as m


class Command(m.Machine):
    def setUp(self):
        super().setUp()
        self.root = m.installed(self.system / 'a "kit"', "12.4")

    def test_json_gives_the_folders_the_parts_and_the_candidates(self):
        done = self.command("--root", self.root, "--json")
        report = json.loads(done.stdout)
        toolkit = report["toolkit"]
        self.assertEqual((done.returncode, report["problem"], toolkit["version"]), (0, None, 12040))
        self.assertEqual(
            [toolkit["root"], toolkit["bin"], toolkit["lib"], *toolkit["include"]],
            [str(self.root / name) for name in ("", "bin", "lib64", "include")],
        )
        libdevice = {"path": str(self.root / "nvvm/libdevice"), "version": 12040}
        self.assertEqual(toolkit["parts"]["libdevice"], libdevice)
        self.assertEqual([each["outcome"] for each in report["candidates"]], ["chosen"])

    def test_text_shows_the_choice_and_why_others_lost(self):
        new = m.installed(self.system / "new", "13.0")
        done = self.command("--cuda", "12.2", CUDA_PATH=new, CUDA_HOME=self.root)
        self.assertTrue(done.stdout.startswith("CUDA 12.4 toolkit (CUDA_HOME)\n"))
        self.assertIn(
            f"{new} (CUDA_PATH) is CUDA 13.0, which is too new for a CUDA 12.2", done.stdout
        )

    def test_it_suits_the_machines_driver_and_gpu_unless_told_otherwise(self):
        def outcome(*arguments):
            arguments = ("--root", self.root, "--json", *arguments)
            done = self.command(*arguments, driver="11.4", CUDL_SIM_GPU="sm_86")
            report = json.loads(done.stdout)
            return done.returncode, report["driver_version"], report["architecture"]

        self.assertEqual(outcome(), (1, 11040, 86))
        self.assertEqual(outcome("--any"), (0, None, None))
        self.assertEqual(outcome("--cuda", "12.0"), (0, 12000, 86))
        self.assertEqual(outcome("--cuda", "12.0", "--ptx"), (1, 12000, 86))
        self.assertEqual(outcome("--any", "--arch", "SM_120"), (0, None, 120))
        self.assertEqual(outcome("--any", "--arch", "sm_120", "--cubin"), (1, None, 120))

    def test_a_root_is_the_only_place_searched(self):
        done = self.command("--root", self.system / "gone", CUDA_PATH=self.root)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"There is none in {self.system}/gone (given root).", done.stderr)

    def test_a_needed_part_is_named_when_it_is_missing(self):
        (self.root / "bin/nvcc").unlink()
        done = self.command("--root", self.root, "--need", "NVRTC, nvcc", "--json")
        report = json.loads(done.stdout)
        self.assertEqual((done.returncode, report["toolkit"]), (1, None))
        self.assertIn("lacks nvcc.", report["problem"])

    def test_wrong_usage_exits_with_2(self):
        wrong = ["--need=nvr", "--need=", "--cuda=new", "--arch=fast", "--root=", "folder"]
        for argument in wrong:
            done = self.command(argument)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn("cudl toolkit: ", done.stderr)


if __name__ == "__main__":
    harness.main()
