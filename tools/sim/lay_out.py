#!/usr/bin/env python3
"""Copies built libraries into a folder, under the names that programs open. The build runs this.

Every release's library must be called libcuda.so.1, and Meson cannot give two files of one
meson.build the same name, or put one in a subfolder.
"""

import argparse
import shutil
from pathlib import Path


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made afresh")
    parser.add_argument("--file", nargs=2, action="append", default=[], metavar=("NAME", "SOURCE"))
    parser.add_argument("--link", nargs=2, action="append", default=[], metavar=("NAME", "TARGET"))
    options = parser.parse_args()
    shutil.rmtree(options.folder, ignore_errors=True)
    for name, source in options.file:
        (options.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, options.folder / name)
    for name, target in options.link:
        (options.folder / name).symlink_to(target)


if __name__ == "__main__":
    main()
