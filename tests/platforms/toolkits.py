"""Windows' toolkit layouts, and running nvcc there."""

import json
import os
import re

import harness
from wine import ECHO, ODD, Windows, native

NAMING = ("CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH")
UNSET = {name: None for name in os.environ if name.startswith(NAMING)}
DLLS = {
    "11.8": ("nvrtc64_112_0", "nvrtc-builtins64_118", "cudart64_110"),
    "12.4": ("nvrtc64_120_0", "nvrtc-builtins64_124", "cudart64_12", "nvJitLink_120_0"),
    "13.0": ("nvrtc64_130_0", "nvrtc-builtins64_130", "cudart64_13", "nvJitLink_130_0"),
}


def number(version):
    return int(version[:2]) * 1000 + int(version[3:]) * 10


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return {f"{root}/{name}" for name in files if name.endswith((".dll", ".exe"))}


def install(root, version):
    """Lays a toolkit out as NVIDIA's installer does, and gives its programs and DLLs."""
    folder = "bin/x64" if version == "13.0" else "bin"
    names = [f"{folder}/{name}.dll" for name in DLLS[version]]
    names += [f"nvvm/{folder}/nvvm64_40_0.dll", "bin/nvcc.exe", "nvvm/libdevice/libdevice.10.bc"]
    header = {"include/cuda.h": f"#define CUDA_VERSION {number(version)}\r\n"}
    return write(root, {**dict.fromkeys(names, "not a real one"), **header})


def found(*arguments, **env):
    return harness.cudl_json("toolkit", *arguments, env={**UNSET, **env})["toolkit"]


def files_of(toolkit):
    paths = {part["path"].replace("\\", "/") for part in toolkit["parts"].values() if part}
    return {path.removeprefix("Z:") for path in paths if path.endswith((".dll", ".exe"))}


class Layouts(Windows):
    def test_each_major_is_found_whole_as_installed_and_in_conda(self):
        for version in DLLS:
            for variable, below in (("CUDA_PATH", ""), ("CONDA_PREFIX", "Library")):
                root = self.root / ODD / variable / version
                files = install(root / below, version)
                toolkit = found(**{variable: native(root) + "\\"})
                self.assertEqual(
                    (toolkit["version"], toolkit["origin"]), (number(version), variable)
                )
                self.assertEqual(files_of(toolkit), files)
                self.assertTrue(toolkit["parts"]["headers"] and toolkit["parts"]["libdevice"])

    def test_program_files_gives_the_newest_that_the_driver_runs(self):
        folder = self.on_drive_c("Program Files/NVIDIA GPU Computing Toolkit")
        for version in DLLS:
            install(folder / "CUDA" / f"v{version}", version)
        for driver, version in (("11.8", "11.8"), ("12.9", "12.4"), ("13.0", "13.0")):
            root = found(CUDL_DRIVER=harness.sim_driver(driver))["root"]
            self.assertEqual(root, f"C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v{version}")

    def test_nvcc_on_path_leads_to_its_toolkit(self):
        install(self.root / "cuda", "12.4")
        toolkit = found(WINEPATH=f"{native(self.root)};{native(self.root / 'cuda/bin')}")
        self.assertEqual((toolkit["origin"], toolkit["root"]), ("PATH", str(self.root / "cuda")))

    def test_wheels_are_found_under_each_kind_of_python(self):
        for version, folder in (("12.4", "cuda_nvrtc/bin"), ("13.0", "cu13/bin/x86_64")):
            prefix = self.root / version
            names = [f"Lib/site-packages/nvidia/{folder}/{name}.dll" for name in DLLS[version][:2]]
            files = write(prefix, dict.fromkeys(names, "not a real one"))
            write(prefix, dict.fromkeys(("python.exe", "Scripts/python.exe"), "not a real one"))
            for variable, value in (
                ("VIRTUAL_ENV", prefix),
                ("PYTHONPATH", prefix / "Lib/site-packages"),
                ("WINEPATH", prefix),
                ("WINEPATH", prefix / "Scripts"),
            ):
                toolkit = found(**{variable: native(value)})
                self.assertEqual((toolkit["version"], files_of(toolkit)), (number(version), files))


class Nvrtc(Windows):
    def test_names_in_no_code_page_reach_the_real_one(self):
        self.put(f"{ODD}/near.h", b"#define NEAR 1000\n")
        self.put(f"far {ODD}/far.h", b"#define FAR 234\n")
        text = b'#include "near.h"\n#include <far.h>\n__device__ int x = NEAR + FAR;\n#warning w\n'
        self.put(f"{ODD}/{ODD}.cu", text)
        for wheels in ("11.8", "13"):
            options = ("--toolkit", harness.references(f"wheels/{wheels}"), "--arch", "compute_80")
            arguments = (f"{ODD}\\{ODD}.cu", "-I", f"far {ODD}", "--no-cache", "-o", "-")
            done = harness.cudl("compile", *options, *arguments, cwd=self.root, check=True)
            self.assertIn("x = 1234;", done.stdout)
            self.assertIn(f"{ODD}.cu(4): warning", done.stderr)


class Nvcc(Windows):
    def compile(self, *arguments, **env):
        install(self.root / ODD, "12.4")
        self.put(f"{ODD}/bin/nvcc.exe", ECHO)
        source = self.put(f"{ODD}/kernel.cu", b"__global__ void f() {}")
        options = ("--nvcc", "--arch", "sm_80", "--toolkit", native(self.root / ODD), "--json")
        output = self.root / f"{ODD}.ptx"
        return harness.cudl("compile", source, *options, "-o", output, *arguments, env=env)

    def test_it_gets_its_arguments_and_a_temporary_folder_that_goes(self):
        done = self.compile("-I", f"{ODD} & b", "-X", '--x="a b\\"')
        log = json.loads(done.stdout)["log"]
        self.assertIn(f"[--include-path={ODD} & b]\n", log)
        self.assertIn('[--x="a b\\"]\n', log)
        self.assertNotIn("-iquote", log)
        self.assertEqual((self.root / f"{ODD}.ptx").read_bytes(), b".version 7.0\n.target sm_80\n")
        temporary = re.search(r"TEMP \[(.*\\cudl-\w{6})\]", log)[1]
        self.assertIn(f"cannot read {temporary}: No such", harness.cudl("audit", temporary).stderr)

    def test_a_failure_and_a_crash_are_told_apart(self):
        failed, crashed = (self.compile(ECHO_STATUS=status) for status in ("3", "0xC0000135"))
        self.assertIn("exited with status 3", failed.stdout + failed.stderr)
        self.assertIn("Windows status 0xC0000135", crashed.stdout + crashed.stderr)

    def test_a_folder_that_its_shell_would_expand_is_refused(self):
        self.assertIn("would misread the '%'", self.compile("-I", "%PATH%").stderr)


if __name__ == "__main__":
    harness.main()
