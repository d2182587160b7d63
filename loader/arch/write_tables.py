#!/usr/bin/env python3
"""Turns gpus.tsv and releases.tsv into the C arrays that tables.h declares."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
NONE = "-"
KIB = 1024

# Fields of cudl_architecture that take a column's number as it stands.
PLAIN_FIELDS = {
    "cores_per_sm": "cores",
    "warps_per_sm": "warps",
    "blocks_per_sm": "blocks",
    "threads_per_block": "threads",
    "registers_per_sm": "registers_per_sm",
    "registers_per_block": "registers_per_block",
    "registers_per_thread": "registers_per_thread",
    "register_unit": "register_unit",
    "warp_granularity": "warp_granularity",
    "shared_reserved": "shared_reserved",
    "shared_unit": "shared_unit",
    "barriers_per_sm": "barriers",
    "virtual_resources_per_sm": "virtual_resources",
    "resident_grids": "resident_grids",
    "portable_cluster_size": "cluster_size",
}


class TableError(Exception):
    """A line of a table is malformed. The message names the file and the line."""


@dataclass
class Row:
    """One line of a table, with the card lines that follow it."""

    place: str
    cells: dict[str, str]
    cards: list["Row"] = field(default_factory=list)

    def items(self, column: str) -> list[str]:
        """The comma-separated values of a cell."""
        return [] if self.cells[column] == NONE else self.cells[column].split(",")

    def numbers(self, column: str, separator: str = ",") -> list[int]:
        """The numbers of a cell. A cell that says "none" counts as one zero."""
        parts = self.cells[column].replace(NONE, "0").split(separator)
        if not all(part.isdecimal() for part in parts):
            raise TableError(f"{self.place}: {column} is not a number: {self.cells[column]}")
        return [int(part) for part in parts]

    def number(self, column: str) -> int:
        """The single number of a cell."""
        return self.numbers(column, separator="\t")[0]

    def version(self, column: str, major_unit: int = 10, minor_unit: int = 1) -> int:
        """A cell such as 8.6, as one number."""
        major, minor, *_ = *self.numbers(column, separator="."), 0
        return major * major_unit + minor * minor_unit

    def cuda_version(self, column: str) -> int:
        """A cell such as 11.4, as CUDA writes it: 11040."""
        return self.version(column, 1000, 10)


def read(name: str) -> list[Row]:
    """The rows of a table, which must rise by their first column."""
    columns: list[str] = []
    rows: list[Row] = []
    for number, line in enumerate((HERE / name).read_text("utf-8").splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        if not columns:
            columns = line.split("\t")
            continue
        is_card = line.startswith("\t") and bool(rows)
        names = ["name", "sms"] if is_card else columns
        cells = line.strip().split("\t")
        if len(cells) != len(names):
            raise TableError(f"{name}:{number}: {len(cells)} cells, but {len(names)} columns")
        row = Row(f"{name}:{number}", dict(zip(names, cells)))
        if is_card:
            rows[-1].cards.append(row)
        elif rows and row.version(columns[0]) <= rows[-1].version(columns[0]):
            raise TableError(f"{row.place}: {cells[0]} is out of order")
        else:
            rows.append(row)
    return rows


def _array(struct: str, name: str, entries: list[str]) -> str:
    body = "".join(f"    {{{entry}}},\n" for entry in entries)
    count = f"const size_t {name}_count = {len(entries)};\n"
    return f"\nconst struct {struct} {name}[] = {{\n{body}}};\n{count}"


def _target(gpu: Row) -> str:
    numbers = [gpu.version("capability"), gpu.cuda_version("first_cuda")]
    numbers += [gpu.number("last_toolkit"), gpu.version("first_ptx")]
    return ", ".join([*map(str, numbers), '"{}"'.format("".join(gpu.items("suffixes")))])


def _limits(gpu: Row) -> str:
    major, minor = divmod(gpu.version("capability"), 10)
    carveouts = gpu.numbers("carveouts_kib")
    fields: dict[str, object] = {
        "name": f'"{gpu.cells["name"]}"',
        "sources": f'"{gpu.cells["sources"]}"',
        "major": major,
        "minor": minor,
        "flags": " | ".join(f"CUDL_ARCHITECTURE_{flag.upper()}" for flag in gpu.items("flags"))
        or 0,
        "shared_per_sm": gpu.number("shared_per_sm_kib") * KIB,
        "shared_per_block": gpu.number("shared_per_block_kib") * KIB,
        "shared_per_block_optin": gpu.number("shared_optin_kib") * KIB,
        "carveout_count": len(carveouts),
        "carveouts_kib": f"{{{gpu.cells['carveouts_kib']}}}",
    }
    fields.update({name: gpu.number(column) for name, column in PLAIN_FIELDS.items()})
    if carveouts[-1] > gpu.number("shared_per_sm_kib"):
        fields["shared_per_sm_oversized"] = carveouts[-1] * KIB
        fields["shared_per_block_oversized"] = carveouts[-1] * KIB - gpu.number("shared_reserved")
    return ", ".join(f".{name} = {value}" for name, value in fields.items())


def sources() -> dict[str, str]:
    """The C files by name. There are three so that a static link takes only what it uses."""
    gpus = read("gpus.tsv")
    targets = [_target(gpu) for gpu in gpus if gpu.version("first_ptx")]
    releases = [f"{row.cuda_version('cuda')}, {row.version('ptx')}" for row in read("releases.tsv")]
    cards = [
        f'"{card.cells["name"]}", {gpu.version("capability")}, {card.number("sms")}'
        for gpu in gpus
        for card in gpu.cards
    ]
    arrays = {
        "target_rows.c": _array("cudli_target_row", "cudli_target_rows", targets)
        + _array("cudli_release_row", "cudli_release_rows", releases),
        "limit_rows.c": _array("cudl_architecture", "cudli_limit_rows", list(map(_limits, gpus))),
        "card_rows.c": _array("cudli_card_row", "cudli_card_rows", cards),
    }
    opening = '/* Generated from the tables in loader/arch. */\n#include "arch/tables.h"\n'
    return {name: opening + text for name, text in arrays.items()}


def main() -> None:
    """Writes each file that the command line names."""
    try:
        texts = sources()
    except TableError as error:
        sys.exit(str(error))
    for path in map(Path, sys.argv[1:]):
        path.write_bytes(texts[path.name].encode())


if __name__ == "__main__":
    main()
