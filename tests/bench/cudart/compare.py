"""compare.py BUILD [ROUNDS]: cudl's static libcudart 13 beside NVIDIA's, in alternating runs."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
GOALS = {
    "launch": ("ns", 0.95),
    "cudaGetDevice": ("ns", 0.5),
    "cudaSetDevice": ("ns", 0.5),
    "cudaGetLastError": ("ns", 0.5),
    "cudaGetDeviceProperties": ("ns", 1.0),
    "first_kernel": ("ms", 1.0),
}


def report(what, unit, own, peer, most):
    verdict = "met" if own / peer <= most else "MISSED"
    print(
        f"{what}: cudl {own:.4g} {unit}, NVIDIA's libcudart {peer:.4g} {unit}, "
        f"ratio {own / peer:.3f} (goal: at most {most:.3f}) {verdict}"
    )


def build(source, runtime, folder):
    """The program with cudl's runtime, and with NVIDIA's."""
    nvcc = ["nvcc", "-O2", "-arch=sm_80", "-gencode=arch=compute_90,code=sm_90"]
    object_file, programs = folder / f"{source.stem}.o", []
    subprocess.run([*nvcc, "-c", source, "-o", object_file], check=True)
    for flags in ([f"-L{runtime}"], []):
        programs.append(folder / f"{source.stem}{len(programs)}")
        subprocess.run([*nvcc, object_file, *flags, "-Xlinker=-s", "-o", programs[-1]], check=True)
    return programs


def main(runtime, rounds, folder):
    if not shutil.which("nvcc") or not runtime.is_dir():
        print("skipped: needs nvcc 13 and the open libcudart")
        return 77
    small = build(HERE.parents[1] / "cudart" / "programs" / "small.cu", runtime, folder)
    report("a small static program", "kB", *(path.stat().st_size / 1000 for path in small), 0.6)

    programs = build(HERE / "calls.cu", runtime, folder)
    samples = {program: [] for program in programs}
    for turn in range(rounds):
        for program in programs[:: -1 if turn % 2 else 1]:
            done = subprocess.run(program, capture_output=True, text=True, check=False)
            if done.returncode and program == programs[1]:
                print("skipped: the timings need a GPU and a driver for CUDA 13")
                return 77
            samples[program].append(dict(line.split() for line in done.stdout.splitlines()))
    for name, (unit, most) in GOALS.items():
        runs = ([float(run[name]) for run in samples[p] if run] for p in programs)
        report(name.replace("_", " "), unit, *map(statistics.median, runs), most)
    return 0


with tempfile.TemporaryDirectory() as scratch:
    library = Path(sys.argv[1]).resolve() / "src" / "dropin" / "cudart" / "13"
    sys.exit(main(library, int(sys.argv[2]) if sys.argv[2:] else 15, Path(scratch)))
