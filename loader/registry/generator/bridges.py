#!/usr/bin/env python3
"""Turns loader/bridges/bridges.tsv and guards.tsv into C, and into the manual's table of bridges."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import emit
import model
import values
from model import RegistryError, Row

LOADER = Path(__file__).resolve().parents[2]
PAGE = LOADER.parent / "docs" / "reference" / "bridges.md"
TABLE_HEAD = "| Call | Native from | Through | Limits |\n|---|---|---|---|\n"
NO_LIMIT = 0xFFFF
NOTHING = "-"


@dataclass(frozen=True)
class Bridge:
    """One row of bridges.tsv, whose header describes the columns."""

    call: str
    through: str
    function: str
    limits: str


class Tables:
    """The tables of calls, values, bridges and guards."""

    def __init__(self) -> None:
        self.calls = {row.symbol: row for row in model.read(LOADER / "registry" / "driver.tsv")}
        self.kinds = values.read(LOADER / "registry" / "values.tsv")
        folder = LOADER / "bridges"
        columns = ["call", "through", "function", "limits"]
        self.bridges = [Bridge(*row) for row in values.read_table(folder / "bridges.tsv", columns)]
        self.guards = values.read_table(folder / "guards.tsv", ["call", "when", "check"])

    def row(self, symbol: str) -> Row:
        """The registry's row for `symbol`."""
        if symbol not in self.calls:
            raise RegistryError(f"{symbol} is not in driver.tsv")
        return self.calls[symbol]

    def variants(self, symbol: str) -> Iterator[Row]:
        """The call, and then its _ptsz variant if it has one."""
        yield self.row(symbol)
        if f"{symbol}_ptsz" in self.calls:
            yield self.calls[f"{symbol}_ptsz"]

    def versions(self, when: str) -> tuple[int, int]:
        """The first driver version that a guard is for, and the first that it is not for."""
        if when == "always":
            return 0, NO_LIMIT
        if span := re.fullmatch(r"(\d+)-(\d+)", when):
            return int(span[1]), int(span[2])
        if unknown := set(when.split(",")) - self.kinds.keys():
            raise RegistryError(f"{unknown.pop()} is not a kind in values.tsv")
        return 0, max(value.since for kind in when.split(",") for value in self.kinds[kind])


class Writer:
    """Collects the generated declarations, entries, and the rows that list the entries."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.declarations: dict[str, None] = {}
        self.entries: dict[str, str] = {}
        self.rows: list[tuple[str, str]] = []  # a struct cudli_bridge_row, and its entry

    def entry(self, name: str, row: Row, body: str) -> str:
        """Defines a function with the signature of `row`, and returns its name."""
        self.entries[name] = f"static {row.signature.declare(name)}\n{{\n    {body}\n}}"
        return name

    def handwritten(self, function: str, row: Row) -> str:
        """The entry for a function in loader/bridges. Stream calls get a `per_thread` argument."""
        name = f"cudli_bridge_{function}"
        declaration = row.signature.declare(name, named=False)
        if not row.per_thread and f"{row.symbol}_ptsz" not in self.tables.calls:
            self.declarations[f"{declaration};"] = None
            return name
        self.declarations[f"{declaration[:-1]}, bool);"] = None
        call = f"return {name}({row.signature.arguments}, {str(row.per_thread).lower()});"
        return self.entry(f"{function}_{'ptsz' if row.per_thread else 'plain'}", row, call)

    def add_bridge(self, bridge: Bridge) -> None:
        """Lists a bridge and its _ptsz variant."""
        for row in self.tables.variants(bridge.call):
            through = "CUDLI_VIA_CUDL"
            if bridge.through != NOTHING:
                others = list(self.tables.variants(bridge.through))
                through = str(others[-1 if row.per_thread else 0].slot)
            entry = "NULL"
            if bridge.function != NOTHING:
                entry = f"(cudl_entry_fn){self.handwritten(bridge.function, row)}"
            self.rows.append((f"{row.slot}, {through}, 0, {NO_LIMIT}", entry))

    def guard_entry(self, row: Row, when: str, check: str) -> str:
        """The entry that makes `check`, and then calls the driver."""
        native = f"cudli_state->native.{row.member}({row.signature.arguments})"
        if check.startswith("retry "):
            mended = f"cudli_check_{check.removeprefix('retry ')}"
            body = (
                f"cudl_status status = {native};\n"
                f"    return status == CUDL_ERROR_INVALID_HANDLE && {mended} ? {native} : status;"
            )
            return self.entry(f"guard{row.slot}", row, body)
        if array := re.fullmatch(r"(a\d+)\[(\w+)\]", check):
            kind = values.enumerator(when)
            test = f"cudli_require_values({kind}, {array[1]}, {array[2]}, sizeof(int))"
        elif re.fullmatch(r"a\d+(\.\w+)?", check):
            test = f"cudli_require_value({values.enumerator(when)}, (uint64_t){check})"
        elif "(" in check:
            test = f"cudli_check_{check}"
        else:
            return self.handwritten(check, row)
        scratch = "union cudli_scratch scratch;\n    " if "scratch" in check else ""
        body = f"{scratch}CUDLI_RETURN_ON_ERROR({test});\n    return {native};"
        return self.entry(f"guard{row.slot}", row, body)

    def add_guard(self, call: str, when: str, check: str) -> None:
        """Lists the guard of a call and of its _ptsz variant."""
        first, end = self.tables.versions(when)
        for row in self.tables.variants(call):
            entry = f"(cudl_entry_fn){self.guard_entry(row, when, check)}"
            self.rows.append((f"{row.slot}, {row.slot}, {first}, {end}", entry))


def texts() -> dict[str, str]:
    """The text of each generated file, by name."""
    tables = Tables()
    writer = Writer(tables)
    # Guards go in first, so that a bridge reaches the driver through them.
    for call, when, check in tables.guards:
        writer.add_guard(call, when, check)
    for bridge in tables.bridges:
        writer.add_bridge(bridge)
    header = emit.source(
        "#ifndef CUDLI_BRIDGE_FUNCTIONS_H\n#define CUDLI_BRIDGE_FUNCTIONS_H\n",
        "#include <cudl/types.h>\n\n#include <stdbool.h>\n",
        *writer.declarations,
        "\n#endif",
    )
    source = emit.source(
        '#include "bridges/checks.h"\n',
        *writer.entries.values(),
        "const struct cudli_bridge_row cudli_bridge_rows[] = {",
        *(f"    {{{cells}}}," for cells, _ in writer.rows),
        "    {CUDLI_SLOT_COUNT, 0, 0, 0},\n};",
        "cudl_entry_fn cudli_bridge_entry(size_t row)\n{\n    switch (row) {",
        *(f"    case {place}: return {entry};" for place, (_, entry) in enumerate(writer.rows)),
        "    default: return NULL;\n    }\n}",
    )
    return {"bridge_functions.h": header, "bridge_entries.c": source}


def with_current_table(page: str) -> str:
    """The manual's page, with its table of bridges written anew."""
    tables = Tables()
    lines = ""
    for bridge in tables.bridges:
        row, *per_thread = tables.variants(bridge.call)
        since = model.version_text(row.since) if row.since > 11000 else "11.0"
        through = "" if bridge.through == NOTHING else f"`{bridge.through}`"
        cells = (f"`{bridge.call}`{'*' if per_thread else ''}", since, through, bridge.limits)
        lines += "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"
    before, head, after = page.partition(TABLE_HEAD)
    if not head:
        raise RegistryError(f"{PAGE} has no table that starts with {TABLE_HEAD!r}")
    return before + head + lines + re.sub(r"\A(?:\|.*\n)*", "", after)


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--sources", type=Path, metavar="FOLDER", help="write the C files there")
    what.add_argument("--manual", action="store_true", help="update docs/reference/bridges.md")
    options = parser.parse_args()
    try:
        if options.manual:
            PAGE.write_bytes(with_current_table(PAGE.read_text(encoding="utf-8")).encode())
        else:
            for name, text in texts().items():
                (options.sources / name).write_bytes(text.encode())
    except (ValueError, OSError) as error:
        print(f"bridges: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
