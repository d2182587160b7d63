"""Finding the driver among other things, and in unusual places."""

import os
import shutil
from pathlib import Path

import harness
from machine import DRIVER, HERE, OTHER, STUB, Machine

NAME = "libcuda.so.1"
PLACES = [
    "usr/lib/wsl/lib",
    "run/opengl-driver/lib",
    "usr/local/nvidia/lib64",
    "usr/local/nvidia/lib",
    "usr/lib/x86_64-linux-gnu/nvidia/current",
    "usr/lib/aarch64-linux-gnu/nvidia",
    "usr/lib/aarch64-linux-gnu/tegra",
    "opt/nvidia/l4t-gpu-libs/nvgpu",
    "var/lib/snapd/lib/gl",
    "usr/lib/x86_64-linux-gnu/GL/nvidia-550-54-14/lib",
]


def patched(offset, byte):
    """Only the header: musl would ignore the change, and run the rest."""
    content = bytearray(DRIVER.read_bytes()[:64])
    content[offset] = byte
    return bytes(content)


class Search(Machine):
    def impostors(self):
        """Each kind of wrong file, in a folder of its own, with its outcome."""
        contents = [
            (STUB, "stub"),
            (b"", "empty"),
            (patched(4, 1), "wrong_architecture"),
            (patched(18, 21), "wrong_architecture"),
            (b"INPUT(libcuda.so.999)\n" * 9, "not_a_library"),
            (OTHER, "not_a_driver"),
        ]
        made = {self.put(f"bad{i}/{NAME}", c): outcome for i, (c, outcome) in enumerate(contents)}
        (self.root / "link").mkdir()
        (self.root / "link" / NAME).symlink_to("gone")
        (self.root / "folder" / NAME).mkdir(parents=True)
        made[self.root / "link" / NAME] = "dangling_link"
        made[self.root / "folder" / NAME] = "not_a_library"
        return made

    def test_no_wrong_file_hides_the_driver(self):
        good = self.put(f"good/{NAME}", DRIVER)
        for bad in self.impostors():
            with self.subTest(bad=bad):
                found = self.probe(LD_LIBRARY_PATH=f"{bad.parent}:{good.parent}")
                self.assertEqual(found["path"], str(good))

    def test_each_wrong_file_is_named_for_what_it_is(self):
        good, bad = self.put(f"good/{NAME}", DRIVER), self.impostors()
        found = self.probe(LD_LIBRARY_PATH=":".join(str(path.parent) for path in [*bad, good]))
        self.assertEqual({path: found[str(path)] for path in bad}, bad)
        self.assertEqual(found[str(good)], "loaded")

    def test_a_choice_that_fails_has_no_fallback(self):
        good = self.put(f"good/{NAME}", DRIVER)
        for bad, outcome in {**self.impostors(), self.root / "nothing": "absent"}.items():
            with self.subTest(outcome=outcome):
                found = self.probe(CUDL_DRIVER=bad, LD_LIBRARY_PATH=good.parent)
                self.assertEqual(found["status"], "CUDL_ERROR_NO_DRIVER")
                self.assertEqual(found[str(bad)], outcome)
                self.assertIn(f"CUDL_DRIVER names {bad}", found["message"])
                self.assertNotIn(str(good), found)

    def test_every_known_place_is_searched(self):
        self.require_no_real_driver()
        for place in PLACES:
            with self.subTest(place=place):
                driver = self.put(f"{place}/{NAME}", DRIVER)
                self.assertEqual(self.probe()["path"], str(driver))
                driver.unlink()

    def test_a_packagers_folders_come_before_the_known_places(self):
        folders = os.environ["CUDL_TEST_DRIVER_DIRS"].splitlines()
        if not folders:
            self.skipTest("the build has no -Ddriver_dirs")
        self.require_no_real_driver()
        self.put(f"{PLACES[0]}/{NAME}", DRIVER)
        for folder in reversed(folders):
            driver = self.put(f"{folder[1:].replace('*', '580')}/{NAME}", DRIVER)
            self.assertEqual(self.probe()["path"], str(driver))

    def test_a_folder_known_only_to_the_loaders_cache_is_searched(self):
        self.require_no_real_driver()
        stub, driver = self.put(f"stubs/{NAME}", STUB), self.put(f"opt/odd/{NAME}", DRIVER)
        self.put(
            "etc/ld.so.cache", b"glibc-ld.so.cache1.1\0\1\0/lib/libc.so.6\0/opt/odd/libcuda.so.1"
        )
        self.assertEqual(self.probe(LD_LIBRARY_PATH=stub.parent)["path"], str(driver))

    def test_neither_the_working_folder_nor_a_compat_folder_is_searched(self):
        self.require_no_real_driver()
        here = self.put(f"usr/local/cuda/compat/{NAME}", DRIVER).parent
        self.assertEqual(self.probe(cwd=here)["status"], "CUDL_ERROR_NO_DRIVER")
        self.assertEqual(self.probe(cwd=here, CUDL_DRIVER=NAME)["status"], "CUDL_ERROR_NO_DRIVER")
        self.assertEqual(self.probe(cwd=here, LD_LIBRARY_PATH=".")["status"], "CUDA_SUCCESS")

    def test_a_very_long_search_path_does_not_hide_the_driver(self):
        stub, good = self.put(f"stubs/{NAME}", STUB), self.put(f"good/{NAME}", DRIVER)
        folders = [stub.parent, *(self.root / f"none{i}" for i in range(300)), good.parent]
        self.assertEqual(
            self.probe(LD_LIBRARY_PATH=":".join(map(str, folders)))[str(good)], "loaded"
        )

    def test_a_loaded_driver_is_adopted_whatever_its_file_name(self):
        other = self.put(f"other/{NAME}", DRIVER)
        # musl knows a library only by its file's name, and not by its soname.
        renamed = [] if "musl" in harness.TRAITS else ["renamed.so"]
        for name in (NAME, "libcuda.so.550.54", *renamed):
            loaded = self.put(f"loaded/{name}", DRIVER)
            self.assertEqual(
                self.probe(loaded, LD_LIBRARY_PATH=other.parent)[str(loaded)], "adopted"
            )

    def test_a_loaded_stub_hides_no_driver(self):
        stub, good = self.put(f"stubs/{NAME}", STUB), self.put(f"good/{NAME}", DRIVER)
        self.assertEqual(self.probe(stub, good)[str(good)], "adopted")
        self.assertEqual(self.probe(stub, LD_LIBRARY_PATH=good.parent)[str(good)], "loaded")
        self.assertEqual(self.probe(stub, CUDL_DRIVER=good)[str(good)], "loaded")

    def test_naming_a_second_driver_fails_and_names_both(self):
        loaded, named = self.put(f"a/{NAME}", DRIVER), self.put(f"b/{NAME}", DRIVER)
        found = self.probe(loaded, CUDL_DRIVER=named)
        self.assertEqual(found["status"], "CUDL_ERROR_DRIVER_CONFLICT")
        self.assertIn(str(loaded), found["message"])
        self.assertIn(str(named), found["message"])

    def test_naming_the_loaded_driver_by_a_link_is_no_conflict(self):
        loaded = self.put(f"a/{NAME}", DRIVER)
        os.symlink(loaded, self.root / "alias.so")
        self.assertEqual(
            self.probe(loaded, CUDL_DRIVER=self.root / "alias.so")["path"], str(loaded)
        )

    def test_musl_refuses_a_driver_that_needs_glibc(self):
        if "musl" not in harness.TRAITS:
            self.skipTest("is about musl")
        driver = self.put(NAME, DRIVER.read_bytes().replace(b"strtol\0", b"gnu_xx\0"))
        found = self.probe(CUDL_DRIVER=driver)
        self.assertEqual(found[str(driver)], "unloadable")
        self.assertIn("gnu_xx: symbol not found", found["message"])

    def test_a_driver_newer_than_cudl_works(self):
        found = self.probe(CUDL_DRIVER=DRIVER, FAKE_VERSION=27030)
        self.assertEqual((found["version"], found["problem"]), ("27030", "none"))

    def test_a_tool_that_replaces_dlsym_is_heard(self):
        linked = harness.run("readelf", "-dV", HERE / "probe").stdout
        if "GLIBC_2.2.5" not in linked or "san.so" in linked:
            self.skipTest("the hook needs x86-64 glibc and no sanitizer")
        hook, source = HERE / "dlsym_hook.so", Path(__file__).with_name("dlsym_hook.c")
        harness.run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", hook, check=True)
        self.assertEqual(self.probe(CUDL_DRIVER=DRIVER, LD_PRELOAD=hook)["problem"], "no_gpu")

    def test_a_wrapper_gets_the_rest_from_the_driver_that_it_needs(self):
        wrapper, source = self.root / "wrapper.so", "int cuInit(void) { return 802; }"
        real = self.put(f"real/{NAME}", DRIVER)
        link = ["-shared", "-fPIC", "-nostdlib", "-Wl,--no-as-needed", real, "-x", "c", "-"]
        if harness.run("cc", *link, "-o", wrapper, input=source).returncode:
            self.skipTest("cc does not build for this platform")
        found = self.probe(CUDL_DRIVER=wrapper, LD_LIBRARY_PATH=real.parent, FAKE_VERSION=12020)
        self.assertEqual(found["version"], "12020")
        self.assertIn("802", found["cause"])

    def test_settings_are_read_as_people_write_them(self):
        driver = shutil.copy(DRIVER, self.root / "mon pilote é.so")
        self.assertEqual(self.probe(CUDL_DRIVER=f"{driver}\r")["path"], str(driver))
        caps = {"11.4": 11040, " 11.4\r": 11040, "12": 12000, "11.8.0": 11080, "11040": 11040}
        for text, version in {**caps, "13.0": 12040, "": 12040}.items():
            self.assertEqual(
                self.probe(CUDL_DRIVER=driver, CUDL_MAX_CUDA=text)["version"], str(version)
            )

    def test_a_cap_that_is_no_version_is_an_error(self):
        for text in ("eleven", "10.2", "-11", "11.", "11,4", "11.4x", "9" * 30):
            found = self.probe(CUDL_DRIVER=DRIVER, CUDL_MAX_CUDA=text)
            self.assertEqual(found["status"], "CUDL_ERROR_BAD_SETTING")
            self.assertIn(f'CUDL_MAX_CUDA is "{text}"', found["message"])


if __name__ == "__main__":
    harness.main()
