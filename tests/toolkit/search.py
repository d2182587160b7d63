"""Where toolkits are found, in which order, and which parts make a set."""

import os

import harness
import machine as m


class Order(m.Machine):
    def test_every_origin_has_its_place_in_the_order(self):
        system = self.system
        site = "lib/python3.12/site-packages"
        expected = [
            m.installed(system / "path", "11.4"),
            m.installed(system / "home", "12.0"),
            m.wheels(system / "venv" / site, "12.1"),
            m.installed(system / "conda", "12.2", "lib", f"{m.TARGET}/include"),
            m.wheels(system / "conda" / site, "13.0"),
            m.wheels(system / "target", "12.3"),
            m.installed(system / "linked", "12.4"),
            m.installed(system / "usr/local/cuda", "12.5"),
            m.installed(system / "usr/local/cuda-12.10", "12.10"),
            m.installed(system / "usr/local/cuda-12.9", "12.9"),
            m.installed(system / "usr/local/cuda-11.8", "11.8"),
            m.installed(system / "opt/cuda", "13.1"),
            m.debian(system, "11.8"),
            m.installed(system / "v13_0", "13.0"),
            m.installed(system / "v12_10", "12.10"),
            m.installed(system / "v12_9", "12.9"),
            m.wheels(system / "python" / site, "12.6"),
            m.wheels(system / "user/.local" / site, "12.8"),
            m.wheels(system / "usr/local/lib/python3.11/dist-packages", "13.2"),
        ]
        m.write(system / "python/bin/python3")
        (system / "bin").mkdir()
        (system / "bin/nvcc").symlink_to("../linked/bin/nvcc")
        self.env = {
            "CUDA_PATH": system / "path",
            "CUDA_HOME": system / "home",
            "VIRTUAL_ENV": system / "venv",
            "CONDA_PREFIX": system / "conda",
            "PYTHONPATH": f"{system}/empty::{system}/target",
            "PATH": f"{system}/python/bin:{system}/bin",
            "HOME": system / "user",
            **{f"CUDA_PATH_V{v}": system / f"v{v}" for v in ("12_9", "13_0", "12_10")},
        }
        got = self.search()
        self.assertEqual([each.root for each in got.sets], expected)
        self.assertEqual([each.name for each in got.sets], ["chosen"] + ["outranked"] * 18)
        self.assertEqual((got.root, got.version), (expected[0], 11040))

    def test_a_variable_may_be_relative_or_end_in_slashes_or_a_line_end(self):
        root = m.installed(self.system / "kit", "12.4")
        for value in ("kit", "./kit/", f"{root}//", f"{root}\r\n"):
            self.env = {"CUDA_PATH": " ", "CUDA_HOME": value}
            self.assertEqual(self.search(cwd=self.system).root, root)

    def test_relative_entries_of_search_paths_are_passed_over(self):
        m.installed(self.system, "12.4")
        m.wheels(self.system, "12.4")
        self.env = {"PATH": "bin:.", "PYTHONPATH": ".:"}
        self.assertIsNone(self.search(cwd=self.system).root)

    def test_one_install_under_two_names_is_a_duplicate(self):
        m.installed(self.system / "usr/local/cuda-12.4", "12.4")
        (self.system / "usr/local/cuda").symlink_to("cuda-12.4")
        self.assertEqual(
            [each.name for each in self.search().candidates[:2]], ["chosen", "duplicate"]
        )

    def test_an_environments_own_python_is_the_one_searched(self):
        m.wheels(self.system / "env/lib/python3.12/site-packages", "12.8")
        own = m.wheels(self.system / "env/lib/python3.9/site-packages", "12.4")
        self.env = {"CONDA_PREFIX": self.system / "env"}
        self.assertEqual(self.search().version, 12080)
        (self.system / "env/bin").mkdir()
        (self.system / "env/bin/python3").symlink_to("python3.9")
        self.assertEqual(self.search().root, own)


class Sets(m.Machine):
    def setUp(self):
        super().setUp()
        self.root = self.system / "kit"
        self.env = {"CUDA_PATH": self.root}

    def test_each_layout_gives_all_its_parts_and_its_version(self):
        layouts = [
            (m.installed(self.system / "a", "12.4"), 12040, m.ALL),
            (m.installed(self.system / "b", "11.8", "lib"), 11080, m.ALL - m.NVJITLINK),
            (m.installed(self.system / "c", "13.1", "lib", f"{m.TARGET}/include"), 13010, m.ALL),
            (m.debian(self.system, "12.2"), 12020, m.ALL),
            (m.wheels(self.system / "d", "12.9"), 12090, m.ALL - m.NVCC),
            (m.wheels(self.system / "e", "13.2"), 13020, m.ALL),
            (m.wheels(self.system / "f", "13.10"), 13100, m.ALL),
        ]
        for root, version, parts in layouts:
            self.env = {"CUDA_PATH": root}
            got = self.search()
            self.assertEqual((got.root, got.version, got.parts), (root, version, parts))

    def test_lib64_comes_before_lib(self):
        m.installed(self.root, "12.4")
        m.libraries(self.root / "lib", "12.8")
        self.assertEqual(self.search().version, 12040)

    def test_nvrtc_counts_only_with_its_own_builtins(self):
        m.installed(self.root, "12.4")
        (self.root / "lib64/libnvrtc-builtins.so.12.4").rename(
            self.root / "lib64/libnvrtc-builtins.so.12.2"
        )
        (self.root / "lib64/libnvrtc-builtins.so.12.4.99").unlink()
        got = self.search(required=m.BUILTINS)
        self.assertEqual(got.status, "CUDL_ERROR_NO_TOOLKIT")
        self.assertIn("lacks NVRTC's builtins", got.message)

    def test_builtins_are_found_beside_the_file_that_a_link_leads_to(self):
        real = m.wheels(self.system / "site", "12.6") / "cuda_nvrtc/lib/libnvrtc.so.12"
        (self.root / "lib").mkdir(parents=True)
        (self.root / "lib/libnvrtc.so.12").symlink_to(real)
        self.assertEqual(self.search(required=m.NVRTC).version, 12060)

    def test_an_empty_file_or_a_dangling_link_is_no_part(self):
        m.installed(self.root, "12.4")
        m.write(self.root / "bin/nvcc", "")
        (self.root / "lib64/libcudart.so.12.4.99").unlink()
        self.assertEqual(self.search().parts, m.ALL - m.NVCC - m.RUNTIME)

    def test_wheels_of_two_majors_in_one_folder_are_not_mixed(self):
        m.wheels(self.root, "11.8", ["cuda_nvrtc"])
        m.wheels(self.root, "12.4")
        self.assertEqual(self.search().version, 12040)
        got = self.search(driver=11080)
        self.assertEqual((got.version, got.parts), (11080, m.NVRTC | m.BUILTINS))
        got = self.search(driver=11080, required=m.NVRTC | m.HEADERS)
        self.assertIn("lacks headers for CUDA 11.8 (the one there is 12.4)", got.message)

    def test_a_compiler_wheel_with_no_library_of_its_major_is_a_set_of_its_own(self):
        m.wheels(self.root, "11.8", ["cuda_nvrtc"])
        m.wheels(self.root, "12.4", ["cuda_nvcc"])
        got = self.search(required=m.NVVM)
        self.assertEqual((got.version, got.parts), (12040, m.NVVM | m.LIBDEVICE))

    def test_nvjitlink_may_be_newer_than_the_compiler_but_not_older(self):
        m.wheels(self.root, "12.4", ["cuda_nvrtc"])
        m.wheels(self.root, "12.6", ["nvjitlink"])
        m.wheels(self.root, "12.8", ["cuda_nvcc"])
        self.assertEqual(self.search(required=m.NVRTC | m.NVJITLINK).version, 12040)
        for compilers in (m.NVVM, m.NVVM | m.NVRTC):
            got = self.search(required=compilers | m.NVJITLINK)
            self.assertIn("lacks nvJitLink for CUDA 12.8 (the one there is 12.6)", got.message)

    def test_with_no_library_the_version_comes_from_a_note(self):
        notes = {
            "version.json": ('{\r\n "cuda" : {"name" : "SDK", "version" : "12.3.2"}}', 12030),
            "version.txt": ("\ufeffCUDA Version 8.0.61\r\n", 8000),
            "include/cuda.h": ("#define CUDA_VERSION 10020\r\n", 10020),
            "conda-meta/cuda-version-12.6-h1_3.json": ("{}", 12060),
            "share/version.txt": ("CUDA Version 9.0", 0),
        }
        m.write(self.root / "nvvm/libdevice/libdevice.compute_35.10.bc")
        for name, (text, version) in notes.items():
            note = m.write(self.root / name, text)
            self.assertEqual(self.search(required=m.LIBDEVICE).version, version)
            note.unlink()

    def test_a_pipe_in_place_of_a_note_is_not_opened(self):
        m.write(self.root / "bin/nvcc")
        os.mkfifo(self.root / "version.json")
        self.assertEqual(self.search().version, 0)

    def test_skipped_parts_are_not_looked_for_unless_required(self):
        m.installed(self.root, "12.4")
        got = self.search(required=m.NVVM, skipped=m.ALL - m.HEADERS)
        self.assertEqual(got.version, 12040)
        self.assertEqual(got.parts & ~(m.NVRTC | m.BUILTINS), m.NVVM | m.HEADERS)

    def test_running_out_of_memory_is_an_error_and_never_a_lesser_set(self):
        m.installed(self.root, "13.0")
        root = m.wheels(self.system / "site", "12.4")
        self.env["PYTHONPATH"] = self.system / "site"
        rows = self.probe(driver=12040, extra=["starve"])
        failures = [row[1] for row in rows if row[0] == "failed"]
        self.assertGreater(len(failures), 20)
        self.assertEqual(set(failures), {"CUDL_ERROR_OUT_OF_HOST_MEMORY"})
        found = {tuple(row[1:]) for row in rows if row[0] == "found"}
        self.assertEqual(found, {(str(root), "12040", str(m.ALL - m.NVCC))})


class Bundles(m.Machine):
    def test_nvrtc_beside_the_program_counts(self):
        program = self.system / "app/bin/probe"
        harness.put(program, harness.BUILD / "tests/toolkit/toolkit_probe").chmod(0o755)
        m.installed(self.system / "usr/local/cuda", "12.4")
        for folder, root in (("app/lib", "app"), ("app/bin", "app/bin")):
            m.libraries(self.system / folder, "12.6")
            done = harness.run(program, self.system, 0, 0, m.NVRTC, 0, 0, env=m.UNSET, check=True)
            self.assertEqual(
                done.stdout.split("\t")[:3], ["found", str(self.system / root), "12060"]
            )

    def test_nvrtc_on_the_library_search_path_counts_with_its_wheels(self):
        if "musl" in harness.TRAITS:
            self.skipTest("musl's loader cannot be asked for its folders")
        root = m.wheels(self.system / "site", "12.6")
        self.env["LD_LIBRARY_PATH"] = f"{self.system}:{root}/cuda_nvrtc/lib"
        got = self.search(required=m.NVRTC | m.HEADERS)
        self.assertEqual((got.root, got.sets[0].origin), (root, "library search path"))
        self.env["CUDA_HOME"] = m.installed(self.system / "named", "12.4")
        self.assertEqual(self.search(required=m.NVRTC).root, self.env["CUDA_HOME"])


if __name__ == "__main__":
    harness.main()
