#!/usr/bin/env python3
"""Brings one library's registry up to a new release of NVIDIA's headers.

New functions are appended, and the types and constants are rewritten. Run it once for each release,
oldest first: a new function is dated by the headers that first declare it.
"""

import argparse
import re
import sys
from pathlib import Path

import declarations
import model
from declarations import Declarations, RegistryError
from headers import LIBRARIES, Entry, Release


def new_entries(rows: list[model.Row], release: Release) -> list[Entry]:
    """The entries that the registry lacks. One that contradicts its row is an error."""
    known = {row.symbol: row for row in rows if not row.last_major}
    for entry in release.entries:
        row = known.get(entry.symbol)
        signature = model.erase(entry.prototype, release.declarations)
        if row and (row.signature, row.lookup) != (signature, entry.lookup):
            raise RegistryError(
                f"{entry.symbol} is {row.prototype} at {row.lookup} in the registry, "
                f"but {entry.prototype} at {entry.lookup} in the headers"
            )
    return [entry for entry in release.entries if entry.symbol not in known]


def keep_needed(rows: list[model.Row], old: Declarations, new: Declarations) -> None:
    """Copies into `new` the types that older rows name and the release no longer declares."""
    named = {name for row in rows for name in old.mentioned(str(row.prototype))}
    for typedef in old.in_order(named - new.types.keys()):
        if new.types.setdefault(typedef.name, typedef) is typedef:
            new.constants += old.of_kind(typedef.name)


def drop_unneeded(rows: list[model.Row], found: Declarations) -> None:
    """Takes out of `found` all that no row needs."""
    named = {name for row in rows for name in found.mentioned(str(row.prototype))}
    found.types = {typedef.name: typedef for typedef in found.in_order(named)}
    found.constants = [constant for constant in found.constants if constant.kind in found.types]


def respell(text: str, rows: list[model.Row], release: Release) -> str:
    """The table's text, with each prototype in the type names that the release uses."""
    newest = {entry.symbol: str(entry.prototype) for entry in release.entries}
    current = {row.symbol for row in rows if not row.last_major} & newest.keys()
    lines = [line.split("\t") for line in text.splitlines()]
    changed = (c[:-1] + [newest[c[0]]] if c[0] in current else c for c in lines)
    return "".join("\t".join(cells) + "\n" for cells in changed)


def row_text(entry: Entry, library: str, version: int) -> str:
    """The line of a new function."""
    cells: tuple[object, ...] = (entry.symbol, entry.base, version, entry.lookup)
    if library != "driver":
        cells = (entry.symbol, entry.symbol.removeprefix(library), f"{version // 1000}-", version)
    return "\t".join(map(str, (*cells, entry.prototype))) + "\n"


def refresh(registry: Path, version: int, folders: list[Path]) -> None:
    """Brings `registry` up to the release `version`, whose headers are in `folders`."""
    library = LIBRARIES[registry.stem]
    rows = model.read(registry)
    release = Release(library, folders)
    added = new_entries(rows, release) if library.whole else []
    keep_needed(rows, declarations.read(registry), release.declarations)
    text = registry.read_text(encoding="utf-8-sig")
    if library.whole:
        text = respell(text, rows, release)
    else:
        drop_unneeded(rows, release.declarations)
    text += "".join(row_text(entry, registry.stem, version) for entry in added)
    declarations.write(registry, release.declarations)
    registry.write_bytes(text.encode())

    print(f"CUDA {model.version_text(version)} adds {len(added)} entry points")
    older = {re.sub(r"_v\d+$", "", row.base): row.symbol for row in rows if not row.per_thread}
    for entry in added:
        if before := older.get(re.sub(r"_v\d+$", "", entry.base)):
            print(f"needs a bridge: {entry.symbol} (follows {before})")


def parse_version(text: str) -> int:
    """`13.5` as 13050."""
    major, minor = text.split(".")
    return int(major) * 1000 + int(minor) * 10


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=LIBRARIES)
    parser.add_argument("version", type=parse_version, help="the CUDA release, such as 13.5")
    parser.add_argument("include", type=Path, nargs="+", help="the folders of NVIDIA's headers")
    parser.add_argument("--registry", type=Path, default=Path(__file__).parents[1], help="folder")
    options = parser.parse_args()
    try:
        refresh(options.registry / f"{options.library}.tsv", options.version, options.include)
    except (RegistryError, OSError) as error:
        print(f"refresh: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
