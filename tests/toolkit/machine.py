"""A made-up machine, with toolkits laid out as each kind of package lays them out."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import harness

NVRTC, BUILTINS, NVVM, NVCC, NVJITLINK, RUNTIME, HEADERS, LIBDEVICE = (1 << n for n in range(8))
ALL = 255
NEED_PTX, NEED_CUBIN = 1, 2
MULTIARCH = f"lib/{harness.CPU}-linux-gnu"
TARGET = "targets/" + ("sbsa" if harness.CPU == "aarch64" else "x86_64") + "-linux"
NAMING = ("CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PATH", "HOME")
NAMING += ("LD_LIBRARY_PATH",)
UNSET = {name: None for name in os.environ if name.startswith(NAMING)}


def number(version):
    major, minor = map(int, version.split("."))
    return major * 1000 + minor * 10


def write(path, text="not a real one"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def sonames(version):
    major = version.split(".")[0]
    if major == "11":
        return {"libnvrtc": "11.2", "libcudart": "11.0"}
    return dict.fromkeys(("libnvrtc", "libcudart", "libnvJitLink"), major)


def libraries(folder, version):
    for name, soname in {**sonames(version), "libnvrtc-builtins": version}.items():
        real = write(folder / f"{name}.so.{version}.99")
        (folder / f"{name}.so.{soname}").symlink_to(real.name)


def header(folder, version):
    write(
        folder / "cuda.h", "/* a licence */\n" * 900 + f"#define CUDA_VERSION {number(version)}\n"
    )


def installed(root, version, lib="lib64", include="include"):
    libraries(root / lib, version)
    header(root / include, version)
    for name in ("bin/nvcc", "nvvm/lib64/libnvvm.so.4", "nvvm/libdevice/libdevice.10.bc"):
        write(root / name)
    return root


def debian(system, version):
    libraries(system / "usr" / MULTIARCH, version)
    header(system / "usr/include", version)
    libdevice = "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"
    for name in ("bin/nvcc", f"{MULTIARCH}/libnvvm.so.4", libdevice):
        write(system / "usr" / name)
    return system / "usr"


def wheels(site, version, packages=("cuda_nvrtc", "cuda_nvcc", "nvjitlink", "cuda_runtime")):
    """Installs some wheels, and gives their root."""
    major = int(version.split(".")[0])
    root = site / "nvidia" / ("cu13" if major == 13 else "")
    library = {"cuda_nvrtc": "libnvrtc", "nvjitlink": "libnvJitLink", "cuda_runtime": "libcudart"}
    for package in packages:
        folder = root if major == 13 else root / package
        record = package if major == 13 else f"{package}_cu{major}"
        write(site / f"nvidia_{record}-{version}.99.dist-info/RECORD")
        if soname := sonames(version).get(library.get(package)):
            write(folder / f"lib/{library[package]}.so.{soname}")
        if package == "cuda_nvrtc":
            write(folder / f"lib/libnvrtc-builtins.so.{version}")
        if package == "cuda_runtime":
            header(folder / "include", version)
        if package == "cuda_nvcc":
            write(folder / ("lib/libnvvm.so.4" if major == 13 else "nvvm/lib64/libnvvm.so"))
            write(folder / "nvvm/libdevice/libdevice.10.bc")
        if package == "cuda_nvcc" and major == 13:
            write(site / f"nvidia_nvvm-{version}.99.dist-info/RECORD")
            write(folder / "bin/nvcc")
    return root


class Machine(unittest.TestCase):
    def setUp(self):
        self.system = Path(tempfile.mkdtemp(prefix="cudl *é %s ")).resolve()
        self.addCleanup(shutil.rmtree, self.system)
        self.env = {}

    def probe(self, driver=0, arch=0, required=0, skipped=0, flags=0, extra=(), cwd=None):
        """The lines that the probe prints, as lists of cells."""
        program = harness.BUILD / "tests" / "toolkit" / "toolkit_probe"
        arguments = (self.system, driver, arch, required, skipped, flags, *extra)
        done = harness.run(program, *arguments, env={**UNSET, **self.env}, cwd=cwd, check=True)
        return [line.split("\t") for line in done.stdout.splitlines()]

    def search(self, **options):
        (kind, *result), *rows = self.probe(**options)
        candidates = [
            SimpleNamespace(root=Path(root), origin=origin, version=int(v), name=name, detail=text)
            for _, root, origin, v, name, text in rows
        ]
        sets = [each for each in candidates if each.name not in ("absent", "duplicate")]
        got = SimpleNamespace(candidates=candidates, sets=sets, root=None, version=None)
        if kind == "found":
            got.root, got.version, got.parts = Path(result[0]), int(result[1]), int(result[2])
        else:
            got.status, got.message = result
        return got

    def command(self, *arguments, driver=None, cwd=None, **variables):
        driver_file = harness.sim_driver(driver) if driver else self.system / "no driver"
        env = {**UNSET, "CUDL_DRIVER": driver_file, **variables}
        return harness.cudl("toolkit", *arguments, env=env, cwd=cwd)
