#!/usr/bin/env python3
"""Writes the header and the exported functions of cudl's libcudart, for one major version."""

import argparse
import csv
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import model

NOTICE = "/* Generated from the open_cudart_*.tsv tables of loader/registry. Do not edit. */\n"
VERSIONS = {12: 12090, 13: 13000}
PREPARATIONS = {"driver": "cudli_rt_need_driver()", "context": "cudli_rt_need_context()"}
OLDER = "older"
"""The group of CUDA 11's forms of calls, which libcudart 12 exports and no 12.x header declares."""


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a TSV file, by column name."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return list(csv.DictReader((t for t in lines if not t.startswith("#")), delimiter="\t"))


def for_major(rows: list[dict[str, str]], major: int) -> list[dict[str, str]]:
    """The rows that hold in one major version."""
    return [row for row in rows if str(major) in row["majors"].split(",")]


@dataclass(frozen=True)
class Export:
    """One exported function. A per-thread variant is an export of its own."""

    name: str
    group: str
    needs: str
    served_by: str
    result: str
    parameters: tuple[str, ...]
    per_thread: bool
    differs: bool
    """Whether the other major version has a function of this name that takes other arguments."""

    def declaration(self) -> str:
        """The C declarator, whose parameters are a1, a2 and so on."""
        each = ", ".join(f"{type_} a{i}" for i, type_ in enumerate(self.parameters, 1))
        return re.sub(r"\benum \w+", "int", f"{self.result} {self.name}({each or 'void'})")


def read_exports(registry: Path, major: int) -> list[Export]:
    """Every export of one major version."""
    rows = read_table(registry / "open_cudart_exports.tsv")
    forms = {(row["symbol"], row["signature"], row["group"] == OLDER) for row in rows}
    count = Counter(symbol for symbol, _, _ in forms)
    exports = []
    for row in for_major(rows, major):
        result, _, parameters = row["signature"].removesuffix(")").partition("(")
        exports += [
            Export(
                name=row["symbol"] + suffix,
                group=row["group"],
                needs=row["needs"],
                served_by=row["served_by"],
                result=result or "cudaError_t",
                parameters=tuple(parameters.split(", ")) if parameters else (),
                per_thread=bool(suffix),
                differs=count[row["symbol"]] > 1,
            )
            for suffix in ([""] if row["variant"] == "-" else ["", "_" + row["variant"]])
        ]
    return exports


def expand(template: str, arguments: list[str], default_stream: str) -> list[str]:
    """The arguments of a served_by cell, with its placeholders filled in."""
    words = {"$*": arguments, "$s": [default_stream], "$c": ["cudli_rt_current_context()"]}
    words |= {f"${i}": [argument] for i, argument in enumerate(arguments, 1)}
    return [each for word in template.split(", ") if word for each in words.get(word, [word])]


def serving_call(export: Export, driver: dict[str, model.Row]) -> str:
    """The C expression that does an export's work."""
    callee, bracket, template = export.served_by.removesuffix(")").partition("(")
    template = template if bracket else "$*"
    names = [f"a{i}" for i in range(1, len(export.parameters) + 1)]
    if not re.match("cu[A-Z]", callee):
        stream = "CUDL_STREAM_PER_THREAD" if export.per_thread else "NULL"
        if export.per_thread:
            pairs = zip(names, export.parameters)
            names = [f"{n} ? {n} : {stream}" if t == "cudaStream_t" else n for n, t in pairs]
        return f"cudli_rt_{callee}({', '.join(expand(template, names, stream))})"

    row = driver.get(callee + ("_ptsz" if export.per_thread else ""))
    arguments = expand(template, names, "NULL")
    if not row or len(arguments) != len(row.signature.parameters):
        raise model.RegistryError(f"{export.name}: the driver has no such {export.served_by}")
    casts = [
        # The runtime's and the driver's structs that are passed by value are one type here.
        argument if type_.word in model.STRUCTS else f"({type_.declare()}){argument}"
        for type_, argument in zip(row.signature.parameters, arguments)
    ]
    table = "cudli_rt_table" if export.needs in PREPARATIONS else "cudli_rt_load_table()"
    return f"{table}->{row.member}({', '.join(casts)})"


def definition(export: Export, driver: dict[str, model.Row]) -> str:
    """An exported function: prepare, do the work, and record a failure as the last error."""
    call = serving_call(export, driver)
    if export.needs == "-":
        body = f"{call};" if export.result == "void" else f"return {call};"
    else:
        steps = [PREPARATIONS[export.needs]] if export.needs in PREPARATIONS else []
        steps += [f'cudli_rt_check_major("{export.name}")'] if export.differs else []
        steps += [f'cudli_rt_check_older("{export.name}")'] if export.group == OLDER else []
        first, *rest = [*steps, call]
        body = f"cudaError_t status = {first};\n"
        body += "".join(f"    if (status == cudaSuccess)\n        status = {s};\n" for s in rest)
        body += "    return cudli_rt_record(status);"
    for i in range(1, len(export.parameters) + 1):
        body = body if re.search(rf"\ba{i}\b", call) else f"(void)a{i};\n    {body}"
    warning = f"CUDLI_RT_WARN_OLDER({export.name});\n" if export.group == OLDER else ""
    return f"{warning}CUDLI_RT_EXPORT {export.declaration()}\n{{\n    {body}\n}}\n"


def facts(registry: Path, major: int) -> str:
    """The data that tells the code shared by both majors which one it serves."""
    elements = []
    for row in for_major(read_table(registry / "open_cudart_properties.tsv"), major):
        name, bracket, _ = row["member"].partition("[")
        attributes = [] if row["attributes"] == "-" else row["attributes"].split(",")
        for index, attribute in enumerate(attributes):
            member = f"{name}[{index}]" if bracket else name
            place = f"offsetof(struct cudaDeviceProp, {member})"
            elements.append(f"    {{{place}, sizeof({row['type']}), {attribute}}},\n")
    errors = []
    for row in read_table(registry / "open_cudart_errors.tsv"):
        text = "NULL" if row["text"] == "-" else f'"{row["text"]}"'
        errors.append(f'    {{{row["value"]}, "{row["name"]}", {text}}},\n')
    return (
        f"static const struct cudli_rt_property properties[] = {{\n{''.join(elements)}}};\n"
        f"static const struct cudli_rt_error errors[] = {{\n{''.join(errors)}}};\n"
        "const struct cudli_rt_release cudli_rt_release = {\n"
        f'    "cudl open libcudart {major}", CUDART_VERSION, sizeof(struct cudaDeviceProp),\n'
        "    properties, CUDLI_COUNT_OF(properties), errors, CUDLI_COUNT_OF(errors),\n};\n"
    )


def header(registry: Path, major: int, exports: list[Export]) -> str:
    """Declares cudaDeviceProp and the exports, for their definitions and for the tests."""
    rows = for_major(read_table(registry / "open_cudart_properties.tsv"), major)
    members = "".join(f"    {row['type']} {row['member']};\n" for row in rows)
    tags = {tag for export in exports for tag in re.findall(r"struct \w+", export.declaration())}
    return (
        f"{NOTICE}#pragma once\n#define CUDART_VERSION {VERSIONS[major]}\n"
        f'#include "dropin/cudart/types.h"\nstruct cudaDeviceProp {{\n{members}}};\n'
        + "".join(f"{tag};\n" for tag in sorted(tags))
        + "".join(f"{export.declaration()};\n" for export in exports)
    )


def error_codes(registry: Path) -> str:
    """The enumerators of cudaError_t."""
    rows = read_table(registry / "open_cudart_errors.tsv")
    values = "".join(f"    {row['name']} = {row['value']},\n" for row in rows)
    return f"{NOTICE}#pragma once\nenum {{\n{values}}};\n"


def text_of(output: Path, registry: Path, major: int) -> str:
    """What belongs in a file, by its name: cudartN_GROUP.c, cudartN_all.c or a header."""
    if output.name == "cudart_errors.h":
        return error_codes(registry)
    exports = read_exports(registry, major)
    if output.suffix == ".h":
        return header(registry, major, exports)
    group = output.stem.rpartition("_")[2]
    driver = {row.symbol: row for row in model.read(registry / "driver.tsv")}
    parts = [f'{NOTICE}#include "cudart{major}.h"\n#include "dropin/cudart/export.h"\n']
    parts += [facts(registry, major)] if group in ("facts", "all") else []
    parts += [definition(export, driver) for export in exports if group in (export.group, "all")]
    return "\n".join(parts)


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--major", type=int, choices=VERSIONS, default=max(VERSIONS))
    parser.add_argument("outputs", type=Path, nargs="+")
    options = parser.parse_args()
    registry = Path(__file__).resolve().parents[1]
    try:
        for output in options.outputs:
            output.write_bytes(text_of(output, registry, options.major).encode())
    except (model.RegistryError, OSError) as error:
        print(f"cudart: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
