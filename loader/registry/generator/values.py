#!/usr/bin/env python3
"""Turns values.tsv, the values that each CUDA release added to existing calls, into C tables."""

import argparse
import os
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import emit
from model import RegistryError

COLUMNS = ["kind", "name", "value", "since", "driver", "cudl"]
POLICIES = ("refuse", "drop", "drop-zero", "pass")
ANSWERS = ("-1", "0", "1")
REACTIONS = {
    "0": "CUDLI_DRIVER_IGNORES",
    "1": "CUDLI_DRIVER_REJECTS",
    "914": "CUDLI_DRIVER_REJECTS_RESOURCE",
}


@dataclass(frozen=True)
class Value:
    """One row of values.tsv, whose header describes the columns. A field has the number 1."""

    kind: str
    name: str
    number: int
    is_flag: bool
    since: int
    driver: str
    cudl: str


def read_table(path: Path, columns: list[str]) -> list[list[str]]:
    """The rows of a tab-separated file with these columns. Missing last cells are empty."""
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    (_, header), *body = [(n, t.split("\t")) for n, t in lines if t and not t.startswith("#")]
    if header != columns:
        raise RegistryError(f"{path}: the columns are {header}, not {columns}")
    for number, cells in body:
        if len(cells) > len(columns):
            raise RegistryError(f"{path}:{number}: more than {len(columns)} cells")
    return [cells + [""] * (len(columns) - len(cells)) for _, cells in body]


def _value(cells: list[str]) -> Value:
    kind, name, text, since, driver, cudl = cells
    number, is_flag = 1 if text == "-" else int(text, 0), text.startswith("0x")
    if (bin(number).count("1") != 1) if is_flag else (not 0 <= number <= 0xFFFF):
        raise RegistryError(f"{name}: {text} is neither one bit nor a 16-bit enumerator")
    if driver not in REACTIONS or cudl not in POLICIES + ANSWERS:
        raise RegistryError(f"{name}: '{driver}' or '{cudl}' is not a known treatment")
    return Value(kind, name, number, is_flag, int(since), driver, cudl)


def read(path: Path) -> dict[str, list[Value]]:
    """The rows of values.tsv, by kind."""
    kinds: dict[str, list[Value]] = {}
    for kind, group in groupby(map(_value, read_table(path, COLUMNS)), lambda value: value.kind):
        values = list(group)
        if kind in kinds or len({value.is_flag for value in values}) > 1:
            raise RegistryError(f"the rows of {kind} are apart, or mix flags and enumerators")
        kinds[kind] = values
    return kinds


def enumerator(kind: str) -> str:
    """The C name of a kind."""
    return f"CUDLI_KIND_{kind.upper()}"


def _kinds_header(kinds: dict[str, list[Value]]) -> str:
    return emit.source(
        "#ifndef CUDLI_VALUE_KINDS_H\n#define CUDLI_VALUE_KINDS_H\n\nenum cudli_value_kind {",
        *(f"    {enumerator(kind)}," for kind in kinds),
        "    CUDLI_KIND_COUNT\n};\n\n#endif",
    )


def _rows_source(kinds: dict[str, list[Value]]) -> str:
    """Names are offsets into one string, and each kind stores their common prefix only once."""
    offsets = {"": 0}

    def offset(name: str) -> int:
        return offsets.setdefault(name, sum(len(known) + 1 for known in offsets))

    rows: list[str] = []
    heads = []
    for values in kinds.values():
        prefix = os.path.commonprefix([value.name for value in values])
        heads.append(f"    {{{len(rows)}, {offset(prefix)}, {int(values[0].is_flag)}}},")
        for value in values:
            answered = value.cudl in ANSWERS
            never_named = answered or (value.is_flag and value.cudl == "drop")
            cells = (
                value.number.bit_length() - 1 if value.is_flag else value.number,
                offset("" if never_named else value.name.removeprefix(prefix)),
                value.since,
                enumerator(value.kind),
                f"CUDLI_POLICY_{'ANSWER' if answered else value.cudl.upper().replace('-', '_')}",
                REACTIONS[value.driver],
                value.cudl if answered else 0,
            )
            rows.append(f"    {{{', '.join(map(str, cells))}}},")
    return emit.source(
        '#include "bridges/values.h"\n\nconst char cudli_value_names[] =',
        *(f'    "{name}\\0"' for name in offsets),
        "    ;\nconst struct cudli_value cudli_values[] = {",
        *rows,
        "};\nconst struct cudli_value_group cudli_value_groups[] = {",
        *heads,
        f"    {{{len(rows)}, 0, 0}},\n}};",
    )


def texts(path: Path) -> dict[str, str]:
    """The text of each generated file, by name."""
    kinds = read(path)
    return {"value_kinds.h": _kinds_header(kinds), "value_rows.c": _rows_source(kinds)}


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("values", type=Path)
    parser.add_argument("folder", type=Path, help="where to write the generated files")
    options = parser.parse_args()
    try:
        for name, text in texts(options.values).items():
            (options.folder / name).write_bytes(text.encode())
    except (ValueError, OSError) as error:
        print(f"values: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
