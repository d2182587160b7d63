"""Discovery on NVIDIA's real wheels and a real conda environment."""

import ctypes
import json
import os
import shutil
from pathlib import Path

import harness
import machine as m

INSTALLS = {"wheels/11.8": 11080, "wheels/12": 12090, "wheels/13": 13050, "conda/12.4": 12040}


class Installs(m.Machine):
    def found(self, *arguments, **variables):
        return json.loads(self.command("--json", *arguments, **variables).stdout)["toolkit"]

    def test_each_has_its_parts_and_the_version_that_its_nvrtc_reports(self):
        lacks = {11080: ["nvcc", "nvjitlink"], 12090: ["nvcc"], 13050: [], 12040: ["nvcc"]}
        for folder, version in INSTALLS.items():
            toolkit = self.found("--root", harness.references(folder))
            parts = toolkit["parts"]
            self.assertEqual([name for name in parts if not parts[name]], lacks[version])
            self.assertEqual({part["version"] for part in parts.values() if part}, {version})
            major, minor = ctypes.c_int(), ctypes.c_int()
            ctypes.CDLL(parts["nvrtc"]["path"]).nvrtcVersion(*map(ctypes.byref, (major, minor)))
            self.assertEqual(toolkit["version"], major.value * 1000 + minor.value * 10)
            wanted = ["cuda_fp16.h", "crt/host_defines.h"] + ["cuda/std/tuple"] * (version > 12000)
            for header in wanted:
                self.assertTrue(any((Path(each) / header).exists() for each in toolkit["include"]))

    def test_the_architectures_that_cudl_expects_are_those_that_each_nvrtc_lists(self):
        listed = {}
        for folder in INSTALLS:
            path = self.found("--root", harness.references(folder))["parts"]["nvrtc"]["path"]
            architectures = (ctypes.c_int * 64)()
            ctypes.CDLL(path).nvrtcGetSupportedArchs(architectures)
            listed[folder] = set(architectures) - {0}
        every = set().union(*listed.values())
        for folder, own in listed.items():
            self.env = {"CUDA_PATH": harness.references(folder)}
            known = {arch for arch in every if self.search(arch=arch, flags=m.NEED_CUBIN).root}
            self.assertEqual(known, own)

    def test_active_environments_are_found_and_suited_to_the_driver(self):
        site = self.system / "venv/lib/python3.12/site-packages"
        site.parent.mkdir(parents=True)
        site.symlink_to(harness.references("wheels/13"))
        self.env = {
            "VIRTUAL_ENV": self.system / "venv",
            "CONDA_PREFIX": harness.references("conda/12.4"),
            "PYTHONPATH": os.pathsep.join(str(harness.references(f)) for f in list(INSTALLS)[:2]),
        }
        cases = [(13000, 90, 13050), (13000, 70, 12040), (12080, 120, 12090), (11040, 86, 11080)]
        for driver, arch, version in cases:
            self.assertEqual(self.search(driver=driver, arch=arch).version, version)

    def test_nvcc_on_the_path_leads_to_its_wheels(self):
        root = harness.references("wheels/13").resolve() / "nvidia/cu13"
        toolkit = self.found(PATH=root / "bin")
        self.assertEqual((toolkit["root"], toolkit["origin"]), (str(root), "PATH"))

    def test_a_search_makes_few_system_calls_and_loads_and_starts_nothing(self):
        strace = shutil.which("strace")
        if not strace or harness.run(strace, "-o", os.devnull, "true").returncode:
            self.skipTest("needs a working strace")
        probe = harness.BUILD / "tests" / "toolkit" / "toolkit_probe"
        for folder in INSTALLS:
            root = str(harness.references(folder))
            env = {**m.UNSET, "CUDA_HOME": root, "ASAN_OPTIONS": "detect_leaks=0"}
            arguments = (self.system, 0, 90, m.NVRTC, m.ALL - m.HEADERS, 0)
            lines = harness.run(strace, probe, *arguments, env=env).stderr.splitlines()[1:]
            start = next(n for n, line in enumerate(lines) if root in line)
            end = next(n for n, line in enumerate(lines) if line.startswith('write(1, "found'))
            self.assertLess(end - start, 60, "\n".join(lines[start:end]))
            self.assertNotRegex("\n".join(lines[start:]), r"PROT_EXEC|execve|clone|fork")


if __name__ == "__main__":
    harness.main()
