#!/usr/bin/env python3
"""Appends a toolkit's new entry points to driver.tsv, and lists those that need a bridge.

Run it once per release, oldest first: a new row is dated by the headers that first declare it,
because NVIDIA backdates some typedefs.
"""

import argparse
import sys
from pathlib import Path

import model
from headers import Entry, Toolkit


def new_entries(rows: list[model.Row], entries: list[Entry]) -> list[Entry]:
    """The entries that the registry lacks. One that contradicts its row is an error."""
    known = {row.symbol: row for row in rows}
    for entry in entries:
        row = known.get(entry.symbol)
        if row and (row.signature, row.lookup) != (entry.signature, entry.lookup):
            raise model.RegistryError(
                f"{entry.symbol} is {row.signature} at {row.lookup} in the registry, "
                f"but {entry.signature} at {entry.lookup} in the headers"
            )
    return [entry for entry in entries if entry.symbol not in known]


def refresh(registry: Path, include: Path) -> None:
    """Brings `registry` up to the toolkit whose headers are in `include`."""
    rows = model.read(registry)
    toolkit = Toolkit(include)
    added = new_entries(rows, toolkit.entries())
    with registry.open("a", encoding="utf-8") as file:
        for new in added:
            cells = (new.symbol, new.base, toolkit.version, new.lookup, new.signature)
            print(*cells, sep="\t", file=file)
    print(f"CUDA {model.version_text(toolkit.version)} adds {len(added)} entry points")
    older = {row.base: row.symbol for row in rows if not row.per_thread}
    for new in added:
        if new.base in older:
            print(f"needs a bridge: {new.symbol} (follows {older[new.base]})")


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that holds cudaTypedefs.h")
    parser.add_argument("--registry", type=Path, default=Path(__file__).parents[1] / "driver.tsv")
    options = parser.parse_args()
    try:
        refresh(options.registry, options.include)
    except (model.RegistryError, OSError) as error:
        print(f"refresh: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
