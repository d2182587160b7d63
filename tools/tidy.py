"""tidy.py BUILD: runs clang-tidy once on each C file that git tracks."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def commands(build: Path, sources: list[Path]) -> list[dict[str, str]]:
    """One compile command for each source. The build has several for some, and none for others."""
    listed = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    known = {(build / entry["file"]).resolve(): entry for entry in listed}
    toolkit = Path(os.environ["CUDL_TEST_REFERENCES"], "toolkits", "13.5", "include")
    folders = ("include", "../include", "loader", "../loader", "../src", "../tests/support")
    flags = "-std=c11 -D_GNU_SOURCE " + " ".join(f"-I{folder}" for folder in folders)

    def plain(source: Path) -> dict[str, str]:
        target = "--target=x86_64-w64-mingw32 --sysroot=/usr" if "windows" in source.parts else ""
        command = f"cc {target} {flags} -isystem '{toolkit}' -idirafter loader/registry/headers -c '{source}'"
        return {"directory": str(build), "file": str(source), "command": command}

    return [known.get(source) or plain(source) for source in sources]


def main() -> int:
    """The command line."""
    tracked = subprocess.check_output(["git", "ls-files", "*.c"], text=True).splitlines()
    sources = [Path(name).resolve() for name in sys.argv[2:] or tracked]
    with tempfile.TemporaryDirectory() as folder:
        database = commands(Path(sys.argv[1]).resolve(), sources)
        Path(folder, "compile_commands.json").write_text(json.dumps(database), encoding="utf-8")

        def check(source: Path) -> bool:
            command = ["clang-tidy", "--quiet", "-p", folder, str(source)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                print(done.stdout or done.stderr, flush=True)
            return done.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            clean = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return not all(clean)


if __name__ == "__main__":
    sys.exit(main())
