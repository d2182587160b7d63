"""compare.py BUILD [ROUNDS]: cudl's static libcudart 13 beside NVIDIA's, by turns."""

import ctypes
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
NVCC = ["nvcc", "-O2", "-arch=sm_80", "-gencode=arch=compute_90,code=sm_90"]
GOALS = {
    "launch": 0.95,
    "cudaGetDevice": 0.5,
    "cudaSetDevice": 0.5,
    "cudaGetLastError": 0.5,
    "cudaGetDeviceProperties": 1.0,
}


def report(what, unit, own, peer, most):
    verdict = "met" if own / peer <= most else "MISSED"
    print(
        f"{what}: cudl {own:.4g} {unit}, NVIDIA's libcudart {peer:.4g} {unit}, "
        f"ratio {own / peer:.3f} (goal: at most {most:.3f}) {verdict}"
    )


def compile_object(source, folder, *flags):
    path = folder / f"{source.stem}.o"
    subprocess.run([*NVCC, *flags, "-c", source, "-o", path], check=True)
    return path


def link(path, runtime, suffix, *flags):
    """The object linked with cudl's runtime, and with NVIDIA's."""
    outputs = [path.with_suffix(f".{name}{suffix}") for name in ("cudl", "nvidia")]
    for output, search in zip(outputs, ([f"-L{runtime}"], [])):
        subprocess.run([*NVCC, path, *search, *flags, "-Xlinker=-s", "-o", output], check=True)
    return outputs


def by_turns(measures, rounds):
    """The median of each of two measures. They take turns at going first."""
    samples = [[], []]
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            samples[side].append(measures[side]())
    assert min(samples[0] + samples[1]) > 0, "a call failed"
    return map(statistics.median, samples)


def main(runtime, rounds, folder):
    if not shutil.which("nvcc") or not runtime.is_dir():
        print("skipped: needs nvcc 13 and the open libcudart")
        return 77
    small = compile_object(HERE.parents[1] / "cudart" / "programs" / "small.cu", folder)
    sizes = (path.stat().st_size / 1000 for path in link(small, runtime, ""))
    report("a small static program", "kB", *sizes, 0.6)

    calls = compile_object(HERE / "calls.cu", folder, "-Xcompiler=-fPIC")
    programs = link(calls, runtime, "")
    if subprocess.run(programs[1], capture_output=True, check=False).returncode:
        print("skipped: the timings need a GPU and a driver for CUDA 13")
        return 77
    starts = [lambda path=path: float(subprocess.check_output(path)) for path in programs]
    report("to the end of the first kernel", "ms", *by_turns(starts, rounds), 1.0)

    # A launch's time varies more between processes than between the runtimes.
    libraries = [ctypes.CDLL(path) for path in link(calls, runtime, ".so", "-shared")]
    for name, most in GOALS.items():
        measures = [library[f"time_{name}"] for library in libraries]
        for measure in measures:
            measure.restype = ctypes.c_double
        report(name, "ns", *by_turns(measures, 301), most)
    return 0


with tempfile.TemporaryDirectory() as scratch:
    library = Path(sys.argv[1]).resolve() / "src" / "dropin" / "cudart" / "13"
    sys.exit(main(library, int(sys.argv[2]) if sys.argv[2:] else 41, Path(scratch)))
