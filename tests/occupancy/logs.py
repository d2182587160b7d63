"""`cudl occupancy` on build logs."""

import json
import unittest

import harness

DATA = harness.SOURCE / "tests" / "data" / "occupancy"
TILE = "_Z4tileILi5000EEvPf"
NVCC = (DATA / "nvcc-13.0.log").read_text()
DUMP = (DATA / "cuobjdump-13.5.log").read_text()


def occupancy(log, *arguments):
    no_driver = {"CUDL_DRIVER": "/nonexistent/libcuda.so.1"}
    return harness.cudl("occupancy", "--block", "64", *arguments, input=log, env=no_driver)


def reports(log, *arguments):
    found = json.loads(occupancy(log, "--json", *arguments).stdout)
    return found if isinstance(found, list) else [found]


def figures(log, *arguments):
    keys = ("kernel", "arch", "registers", "static_smem")
    return [tuple(each[key] for key in keys) for each in reports(log, *arguments)]


def entry(name):
    return f"ptxas info    : Compiling entry function '{name}' for 'sm_80'\n"


def usage(name, registers):
    return f"ptxas info : Function properties for {name}\nptxas info : Used {registers} registers\n"


class Logs(unittest.TestCase):
    def test_each_kernel_and_architecture_is_reported(self):
        found = figures(NVCC)
        self.assertEqual(len(found), 12)
        self.assertEqual(
            found[:3],
            [(TILE, "8.0", 32, 20000), (TILE, "9.0", 34, 20000), (TILE, "12.0", 39, 20000)],
        )
        self.assertEqual(
            [each["blocks_per_sm"] for each in reports(NVCC, "--kernel", "stages")], [32, 8, 3]
        )
        self.assertEqual(figures("", DATA / "nvcc-13.0.log"), found)

    def test_cuobjdump_agrees_with_ptxas_though_it_counts_the_reservation(self):
        self.assertEqual(figures(DUMP), figures(NVCC))
        self.assertEqual(figures(NVCC + DUMP + NVCC), figures(NVCC))

    def test_older_tools_are_read(self):
        old = (DATA / "ptxas-11.8.log").read_text()
        self.assertEqual(figures(old), figures(NVCC, "--arch", "8.0"))
        self.assertIn("spills 60 bytes", occupancy(old).stdout)
        self.assertEqual(len(figures((DATA / "ptxas-12.9.log").read_text())), 4)

    def test_a_lone_cubin_needs_an_architecture(self):
        log = (DATA / "cuobjdump-12.1.log").read_text()
        self.assertEqual(figures(log, "--arch", "8.0"), figures(NVCC, "--arch", "8.0"))
        self.assertIn("Give --arch", occupancy(log).stderr)

    def test_the_linkers_figures_replace_the_compilers(self):
        found = figures((DATA / "nvlink-13.0.log").read_text())
        self.assertEqual(len(found), 8)
        self.assertEqual(found[1], (TILE, "9.0", 38, 20000))

    def test_device_functions_are_not_kernels(self):
        helper = (
            " Function helper:\n  REG:0 STACK:0 SHARED:0 LOCAL:0 TEXTURE:0 SURFACE:0 SAMPLER:0\n"
        )
        self.assertEqual(figures(DUMP + helper), figures(DUMP))

    def test_an_architecture_takes_the_code_that_runs_on_it(self):
        self.assertEqual(
            figures(NVCC, "--arch", "L4", "--kernel", "tile"), [(TILE, "8.9", 32, 20000)]
        )
        for named in ("7.5", "7.5,9.0"):
            done = occupancy(NVCC, "--arch", named)
            self.assertEqual(done.returncode, 1)
            self.assertIn("no code that runs on 7.5", done.stderr)
        self.assertEqual(occupancy(NVCC, "--arch", "all").returncode, 0)

    def test_options_override_the_log(self):
        self.assertEqual(
            figures(NVCC, "-", "--arch", "9.0", "--kernel", "tile", "--regs", "99"),
            [(TILE, "9.0", 99, 20000)],
        )

    def test_other_output_and_other_ways_of_saving_change_nothing(self):
        noise = "[3/9] Building k.o\nk.c: In function main:\nk.cu(3): warning: Used 5 times\n"
        for log in (NVCC, DUMP):
            expected = figures(log)
            for changed in [
                "\ufeff" + log.replace("\n", "\r\n"),
                log.encode("utf-16"),
                log.replace("\n", "\n" + noise),
                log.replace("\n", " \033[0m\n2026-01-02T03:04:05Z 12>\033[1m").replace(" ", "\t"),
                log.rstrip(),
                log.replace("function '", "function \u2018").replace("'", "\u2019"),
                log.replace(" 3", " [01;31m[K3").replace("\n", "^[[0m\033(B\n"),
            ]:
                self.assertEqual(figures(changed), expected)

    def test_interleaved_compilers_are_followed_and_flagged(self):
        log = (
            entry("a") + entry("b") + usage("a", 10) + usage("b", 20) + entry("c") + usage("c", 30)
        )
        self.assertEqual(
            [(each["registers"], len(each["notes"])) for each in reports(log)],
            [(10, 1), (20, 1), (30, 0)],
        )

    def test_a_kernel_with_no_figures_is_mentioned(self):
        done = occupancy(entry("a") + entry("b") + usage("b", 20))
        self.assertIn("20 registers", done.stdout)
        self.assertIn("line 1: the log has no figures", done.stderr)

    def test_an_excerpt_reports_its_whole_kernels_and_names_the_stray_line(self):
        done = occupancy("ptxas info : Used 9 registers\n" + entry("a") + usage("a", 44), "--json")
        self.assertEqual((done.returncode, json.loads(done.stdout)["kernel"]), (0, "a"))
        self.assertIn("line 1: these figures belong to no kernel", done.stderr)
        self.assertEqual(
            figures(usage("a", 10) + entry("b") + usage("b", 20)),
            [("a", "8.0", 10, 0), ("b", "8.0", 20, 0)],
        )

    def test_a_cut_line_is_named_and_the_other_kernels_are_reported(self):
        for tail in (",", ", 200", ", 20000 bytes sm", ", used 1 barr", " ptxas info : Compi"):
            log = entry("a") + usage("a", 10)[:-1] + tail + "\n" + entry("b") + usage("b", 20)
            done = occupancy(log, "--json")
            self.assertEqual((done.returncode, json.loads(done.stdout)["kernel"]), (2, "b"), tail)
            self.assertIn("line 3", done.stderr)

    def test_a_line_number_in_the_margin_is_not_confused_with_a_figure(self):
        log = "1 " + entry("a") + "2 ptxas info : Used 8 registers,\n20000 bytes smem\n"
        self.assertEqual(figures(log), [("a", "8.0", 8, 20000)])

    def test_figures_never_go_to_another_kernel(self):
        self.assertEqual(figures(entry("a") + usage("b", 20), "--arch", "8.0")[0][0], "b")

    def test_a_resource_that_cudl_does_not_know_is_mentioned(self):
        log = entry("a") + "ptxas info : Used 8 registers, 4 bytes tmem, 512 bytes smem\n"
        self.assertEqual(figures(log), [("a", "8.0", 8, 512)])
        self.assertIn("line 2: one resource is unknown", occupancy(log).stderr)

    def test_the_sums_of_early_releases_are_added_up(self):
        log = "ptxas info : Compiling entry function 'k' for 'sm_13'\n"
        log += (
            "ptxas info : Used 9 registers, 8+0 bytes lmem, 1040+16 bytes smem, 8 bytes cmem[1]\n"
        )
        self.assertEqual(figures(log), [("k", "1.3", 9, 1056)])

    def test_demangled_names_are_kept_whole(self):
        name = "void (anonymous namespace)::tile<Function const, 5>(std::pair<int, float>*)"
        for log in (NVCC, DUMP, (DATA / "nvlink-13.0.log").read_text()):
            expected = [(name if k == TILE else k, *rest) for k, *rest in figures(log)]
            self.assertCountEqual(figures(log.replace(TILE, name)), expected)

    def test_lines_kept_by_grep_are_enough(self):
        log = "".join(line for line in NVCC.splitlines(keepends=True) if "Used" in line)
        self.assertEqual(len(figures(log, "--arch", "9.0")), 12)

    def test_an_unusable_log_gives_2_and_the_cause(self):
        for log, arguments, cause in [
            ("make: nothing to do\n", [], "describes no kernel"),
            ("", ["-"], "describes no kernel"),
            ("", [DATA / "absent.log"], "absent.log"),
            (NVCC, ["--kernel", "absent"], "--kernel"),
            (entry("a") + usage("a", 2**31), [], "line 3"),
            (entry("a") + usage("a", -4), [], "line 3"),
        ]:
            done = occupancy(log, *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


harness.main()
