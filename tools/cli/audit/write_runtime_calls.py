#!/usr/bin/env python3
"""Lists the runtime calls that are one driver call each, as C initialisers for `cudl audit`."""

import csv
import re
import sys
from pathlib import Path


def main() -> None:
    """Reads the table of libcudart's exports, and writes the header."""
    table, header = map(Path, sys.argv[1:])
    lines = (line for line in table.read_text("utf-8").splitlines() if not line.startswith("#"))
    calls = {
        row["symbol"]: callee[0]
        for row in csv.DictReader(lines, delimiter="\t")
        if (callee := re.match(r"cu[A-Z]\w*", row["served_by"]))
    }
    rows = "".join(f'{{"{symbol}", "{callee}"}},\n' for symbol, callee in calls.items())
    header.write_bytes(f"/* Generated from {table.name}. */\n{rows}".encode())


if __name__ == "__main__":
    main()
