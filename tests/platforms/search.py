"""Finding the driver on Windows."""

import json
import shutil

import harness
from wine import ODD, Windows, native

LOADER = harness.BUILD / "tests" / "loader"
DRIVER, STUB, OTHER = (LOADER / f"fake_{kind}.dll" for kind in ("driver", "stub", "other"))
NAME = "nvcuda.dll"
IN_SYSTEM32 = f"C:/windows/system32/{NAME}"


def doctor(tool=harness.TOOL, cwd=None, **env):
    done = harness.run(tool, "doctor", "--json", env={"CUDL_DRIVER": None, **env}, cwd=cwd)
    return json.loads(done.stdout)


def probe(*preloaded, **env):
    done = harness.run(LOADER / "probe", "", *preloaded, env={"CUDL_DRIVER": None, **env})
    return dict(line.split("\t", 1) for line in done.stdout.splitlines())


def for_32_bits():
    content = bytearray(DRIVER.read_bytes())
    header = int.from_bytes(content[60:64], "little")
    content[header + 4 : header + 6] = b"\x4c\x01"
    return bytes(content)


class Search(Windows):
    def among_planted_drivers(self, **env):
        """Runs with a working driver beside the program, in the working folder and on PATH."""
        tool = self.put("program/cudl.exe", harness.TOOL)
        _, here, listed = (self.put(f"{f}/{NAME}", DRIVER) for f in ("program", "here", "listed"))
        return doctor(tool, cwd=here.parent, WINEPATH=native(listed.parent), **env)

    def test_nothing_outside_system32_is_taken(self):
        for choice in (None, NAME, "NVCUDA"):
            report = self.among_planted_drivers(CUDL_DRIVER=choice)
            self.assertIsNone(report["driver"])
            self.assertEqual({each["outcome"] for each in report["candidates"]}, {"absent"})

    def test_the_one_in_system32_is_taken(self):
        shutil.copy(harness.sim_driver("12.4"), self.on_drive_c(f"windows/system32/{NAME}"))
        driver = self.among_planted_drivers()["driver"]
        self.assertEqual((driver["path"], driver["version"]), (IN_SYSTEM32, 12040))
        self.assertEqual(probe(self.put(f"stub/{NAME}", STUB))["path"], IN_SYSTEM32)
        self.assertEqual(doctor(CUDL_DRIVER=DRIVER)["driver"]["path"], str(DRIVER))

    def test_a_damaged_one_in_system32_is_named(self):
        self.on_drive_c(f"windows/system32/{NAME}").write_bytes(for_32_bits())
        report = doctor()
        outcomes = {each["path"]: each["outcome"] for each in report["candidates"]}
        self.assertEqual((report["driver"], outcomes[IN_SYSTEM32]), (None, "wrong_architecture"))

    def test_a_named_file_is_loaded_however_its_path_is_written(self):
        driver = self.put(f"{ODD}/{NAME}", DRIVER)
        for path in (driver, native(driver), f"\\\\?\\{native(driver)}", f"{ODD}\\{NAME}"):
            report = doctor(cwd=self.root, CUDL_DRIVER=path)
            self.assertEqual(report["driver"]["path"], str(driver), path)

    def test_a_long_path_and_a_name_with_no_extension_work(self):
        for name in (f"{'a' * 150}/{'b' * 150}/{NAME}", "driver"):
            driver = self.put(name, DRIVER)
            self.assertEqual(doctor(CUDL_DRIVER=native(driver))["driver"]["path"], str(driver))

    def test_each_wrong_file_is_named_for_what_it_is(self):
        contents = {
            "stub": STUB,
            "empty": b"",
            "wrong_architecture": for_32_bits(),
            "not_a_library": b"text\n" * 99,
            "not_a_driver": OTHER,
            "unloadable": DRIVER.read_bytes().replace(b"msvcrt.dll", b"absent.dll"),
        }
        for outcome, content in contents.items():
            report = doctor(CUDL_DRIVER=self.put(f"{outcome}/{NAME}", content))
            self.assertEqual(report["candidates"][-1]["outcome"], outcome)
        self.assertIn("Windows error 126", report["problem"])

    def test_a_loaded_driver_is_adopted_in_any_letter_case(self):
        loaded = self.put("a/NvCuda.DLL", DRIVER)
        self.assertEqual(probe(loaded)[str(loaded)], "adopted")
        self.assertEqual(probe(loaded, CUDL_DRIVER=native(loaded).upper())["path"], str(loaded))

    def test_naming_a_second_driver_fails_and_names_both(self):
        loaded, named = self.put(f"a/{NAME}", DRIVER), self.put(f"b/{NAME}", DRIVER)
        found = probe(loaded, CUDL_DRIVER=named)
        self.assertEqual(found["status"], "CUDL_ERROR_DRIVER_CONFLICT")
        self.assertIn(str(loaded), found["message"])
        self.assertIn(str(named), found["message"])


if __name__ == "__main__":
    harness.main()
