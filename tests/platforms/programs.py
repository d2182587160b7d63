"""The DLLs, the drop-in and `cudl sim` on Windows."""

import re
import sys

import harness
from wine import ECHO, HERE, ODD, Windows

LIBRARY = harness.BUILD / "src" / "libcudl-1.dll"


def described(path):
    """The names that a file exports, and the DLLs that it needs."""
    text = harness.run(sys.argv[1], "-p", path, check=True).stdout
    names = text.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    return set(re.findall(r"(\S+)$", names, re.MULTILINE)), set(re.findall(r"DLL Name: (.*)", text))


class Libraries(Windows):
    def test_the_dll_exports_the_api_and_nothing_else(self):
        headers = "".join(path.read_text() for path in harness.SOURCE.glob("include/cudl/*.h"))
        declared = set(re.findall(r"^CUDL_API[^;(]*\b(cudl_\w+)\(", headers, re.MULTILINE))
        exported = described(LIBRARY)[0]
        self.assertEqual(exported, {name for name in declared if not name.startswith("cudl_sim_")})

    def test_a_plugin_can_keep_its_copy_to_itself(self):
        self.assertEqual(described(HERE / "plugin_static.dll")[0], {"plugin_run"})

    def test_only_the_systems_dlls_are_needed(self):
        system = {"KERNEL32.dll", "ADVAPI32.dll", "msvcrt.dll"}
        self.assertEqual(described(LIBRARY)[1], system)
        self.assertLessEqual(described(harness.sim_driver("13.0"))[1], system)
        self.assertLessEqual(described(HERE / "count_static.exe")[1], system)

    def test_a_simulated_driver_exports_what_its_release_had(self):
        old, new = (described(harness.sim_driver(version))[0] for version in ("11.0", "12.4"))
        self.assertTrue("cuMemAlloc_v2" in old and "cuMemAllocAsync" in new - old)
        self.assertEqual([name for name in new if not re.match("cu[A-Z]|cudl_sim_", name)], [])


class Programs(Windows):
    def test_each_way_to_link_runs_on_the_simulator(self):
        for way in ("linked", "shared", "static", "vendored"):
            program = self.put(f"{way}.exe", HERE / f"count_{way}.exe")
            done = harness.cudl("sim", "--cuda", "11.4", "--devices", "3", "--", program)
            self.assertEqual(done.stdout, "status 0, version 11040, count 3\n", way)

    def test_the_simulator_comes_before_a_driver_on_path(self):
        program = self.put("linked.exe", HERE / "count_linked.exe")
        done = harness.cudl("sim", "--cuda", "11.4", "--", program, env={"WINEPATH": HERE})
        self.assertIn("version 11040", done.stdout)

    def test_the_drop_in_starts_with_no_driver(self):
        done = harness.run(HERE / "count_static", env={"CUDL_DRIVER": None})
        self.assertEqual(done.stdout, "status 100, version 0, count 0\n")

    def test_calls_at_exit_wait_for_no_thread_that_windows_has_ended(self):
        done = harness.run(HERE / "exit", env={"CUDL_DRIVER": harness.sim_driver("13.0")})
        *answers, message = done.stdout.splitlines()
        refused = [
            f"{call} CUDA_ERROR_DEINITIALIZED"
            for call in ("driver", "stats", "allocate", "destroy")
        ]
        self.assertEqual(answers, ["version CUDA_SUCCESS", *refused])
        self.assertIn("cudl_target_destroy: The process is exiting", message)
        self.assertEqual(done.returncode, 0)

    def test_arguments_and_the_exit_status_pass_through_unchanged(self):
        words = [
            ODD,
            "",
            "a b",
            'say "x"',
            "end\\",
            "end \\",
            '\\"',
            "a\\\\b",
            "*",
            "%PATH%",
            "a&b",
        ]
        program = self.put(f"{ODD}/echo.exe", ECHO)
        done = harness.cudl("sim", "--", program, *words, env={"ECHO_STATUS": 42})
        self.assertEqual(done.stdout.splitlines()[:-1], [f"[{word}]" for word in words])
        self.assertEqual(done.returncode, 42)

    def test_a_missing_command_is_named(self):
        done = harness.cudl("sim", "--", ODD)
        self.assertEqual(done.returncode, 2)
        self.assertIn(f"cannot run {ODD}: No such file", done.stderr)


if __name__ == "__main__":
    harness.main()
