"""Writes the constants, structs and result names that cudl's own code uses, from the registry."""

import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import declarations
import emit
import layout
from declarations import Declarations, RegistryError, Typedef, declare, read_table

INT_MAX = 2**31 - 1

# The types of <cudl/types.h> that are not 8 bytes long, as the members that they consist of.
OWN_TYPES = {"cudl_device": 1, "cudl_status": 1, "cudl_memory_location": 2, "cudl_dim3": 3}


def _header(name: str, includes: str, *parts: str) -> str:
    guard = f"CUDLI_ABI_{name.upper()}_H"
    return emit.source(f"#ifndef {guard}\n#define {guard}\n\n{includes}\n", *parts, "#endif")


def _numbers(known: Declarations) -> dict[str, int]:
    """The enumerators, and the macros that are plain numbers, if they fit an int."""
    found = {}
    for constant in known.constants:
        if number := re.fullmatch(r"(-?\d+|0x[\da-fA-F]+)[uU]?", constant.value):
            found[constant.name] = int(number[1], 16 if "x" in number[1] else 10)
    return {name: value for name, value in found.items() if value <= INT_MAX}


def _enum(values: dict[str, int]) -> str:
    return "".join(("enum {\n", *(f"    {n} = {v},\n" for n, v in values.items()), "};\n"))


def driver_constants(registry: Path, public: list[Path]) -> str:
    """CUDL_X for each CU_X and CUDA_X of the driver, unless one of the `public` headers defines it."""
    text = "".join(path.read_text(encoding="utf-8") for path in public)
    taken = set(re.findall(r"\bCUDL_\w+", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)))
    numbers = _numbers(declarations.read(registry))
    del numbers["CUDA_VERSION"]  # CUDL_VERSION is cudl's own
    own = {re.sub(r"^CU(DA)?_", "CUDL_", name): value for name, value in numbers.items()}
    fresh = {n: value for n, value in own.items() if n.startswith("CUDL_") and n not in taken}
    return _header("constants", "#include <cudl/cudl.h>", _enum(fresh))


def compiler_constants(registries: list[Path]) -> str:
    """CUDLI_X for each constant X of the compilers."""
    numbers = (_numbers(declarations.read(registry)) for registry in registries)
    return _header(
        "compilers", "", *(_enum({f"CUDLI_{n}": v for n, v in e.items()}) for e in numbers)
    )


def _with_own_types(known: Declarations, spellings: list[str]) -> Declarations:
    own = Declarations(dict(known.types))
    for name in re.findall(r"\bcudl_\w+", " ".join(spellings)):
        definition = f"int[{OWN_TYPES[name]}]" if name in OWN_TYPES else "void*"
        own.types[name] = Typedef(name, definition, "")
    return own


class Field(NamedTuple):
    """A field of a view: its C declaration, and the bytes that it covers."""

    text: str
    start: int
    end: int
    alignment: int


def _indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _in_sequence(fields: list[Field], start: int, tag: str) -> list[str]:
    """Declares fields that do not overlap, with padding wherever C would leave too little."""
    lines, end = [], start
    for field in fields:
        if field.start < end or field.start % field.alignment:
            raise RegistryError(f"'{field.text}' does not fit at offset {field.start}")
        if layout.round_up(end, field.alignment) < field.start:
            lines.append(f"unsigned char {tag}_{end}[{field.start - end}];")
        lines += field.text.splitlines()
        end = field.end
    return lines


def _union(fields: list[Field]) -> Field:
    """Joins overlapping fields. Neighbours that do not overlap each other can be set together."""
    if len(fields) == 1:
        return fields[0]
    start, alignment = min(f.start for f in fields), max(f.alignment for f in fields)
    runs: list[list[Field]] = []
    for field in fields:
        if not runs or field.start < runs[-1][-1].end:
            runs.append([])
        runs[-1].append(field)
    lines = []
    for number, run in enumerate(runs):
        own = _in_sequence(run, start, f"unused{number}")
        lines += ["struct {", *_indent(own), "};"] if len(own) > 1 else own
    end = layout.round_up(max(field.end for field in fields), alignment)
    return Field("\n".join(("union {", *_indent(lines), "};")), start, end, alignment)


def _without_overlaps(fields: list[Field]) -> list[Field]:
    groups: list[list[Field]] = []
    for field in sorted(fields, key=lambda field: field.start):
        if not groups or field.start >= max(other.end for other in groups[-1]):
            groups.append([])
        groups[-1].append(field)
    return [_union(sorted(group, key=fields.index)) for group in groups]


def _view(name: str, target: str, rows: list[list[str]], known: Declarations) -> str:
    """A struct whose fields lie where the members that they name lie in the type `target`."""
    theirs = target.removeprefix("start of ")
    whole, fields = layout.of(theirs, known), []
    for own, spelling, member in rows:
        start, shape = whole.find(member)[0], layout.of(spelling, known)
        text = f"{declare(spelling, own)}; /* {member} */"
        fields.append(Field(text, start, start + shape.size, shape.alignment))
    fields = _without_overlaps(fields)
    size = whole.size if theirs == target else layout.round_up(fields[-1].end, whole.alignment)
    natural = max(field.alignment for field in fields)
    lines = _in_sequence([*fields, Field("", size, size, natural)], 0, "unused")
    if natural < whole.alignment:
        lines[0] = f"_Alignas({whole.alignment}) {lines[0]}"
    known.types[name] = Typedef(name, f"_Alignas({whole.alignment}) char[{size}]", "")
    title = f"Layout of {theirs}" if theirs == target else f"The {target}"
    return "\n".join((f"/* {title}. */", f"{name} {{", *_indent(lines), "};\n"))


def views(registry: Path) -> list[str]:
    """The structs of NAME_views.tsv, which give cudl's names to members of NVIDIA's structs."""
    path = registry.with_stem(f"{registry.stem}_views")
    rows = [cells for _, cells in read_table(path)[1]]
    known = _with_own_types(declarations.read(registry), [cells[2] for cells in rows])
    structs = []
    for name, group in groupby(rows, key=lambda cells: cells[0]):
        head, *fields = (cells[1:] for cells in group)
        try:
            structs.append(_view(f"struct {name}", head[2], fields, known))
        except RegistryError as error:
            raise RegistryError(f"{path}: {name}: {error}") from error
    return structs


def driver_structs(registry: Path) -> str:
    """The header with cudl's views of the driver's structs."""
    return _header("structs", "#include <cudl/types.h>", *views(registry))


def result_texts(registry: Path, enum: str, function: str) -> str:
    """A C function from a result code to its name, a NUL and its meaning; NULL if it is unknown.

    It is a switch, because a table of pointers would need relocating at each program's start.
    """
    path = registry.with_stem(f"{registry.stem}_results")
    meanings = {name: meaning for _, (name, meaning) in read_table(path)[1]}
    codes = declarations.read(registry).of_kind(enum)
    if odd := meanings.keys() ^ {code.name for code in codes}:
        raise RegistryError(f"{path} and {enum} differ in {', '.join(sorted(odd))}")
    cases = (f'    case {c.value}: return "{c.name}\\0" "{meanings[c.name]}";' for c in codes)
    head = f"const char *{function}(int code)"
    return "\n".join(
        (f"{head}\n{{\n    switch (code) {{", *cases, "    default: return NULL;\n    }\n}")
    )


def runtime_header(registry: Path) -> str:
    """libcudart's constants, its views, and where cudaDeviceProp keeps each member."""
    known = declarations.read(registry)
    places = {}
    for major, name in ((12, "struct cudaDeviceProp_12"), (13, "struct cudaDeviceProp")):
        whole = layout.of(name, known)
        places[f"CUDLI_PROP_{major}_SIZE"] = whole.size
        for member, (offset, inner) in whole.members.items():
            places[f"CUDLI_PROP_{major}_OFFSET_{member}"] = offset
            places[f"CUDLI_PROP_{major}_SIZE_{member}"] = inner.size
    constants = _enum({f"CUDLI_{name}": value for name, value in _numbers(known).items()})
    return _header("runtime", "#include <stddef.h>", constants, _enum(places), *views(registry))


def texts(folder: Path, public: Path) -> dict[str, str]:
    """Every file of loader/abi, by name, from the registry in `folder`."""
    driver = folder / "driver.tsv"
    compilers = [folder / f"{name}.tsv" for name in ("nvrtc", "nvvm", "nvjitlink")]
    results = result_texts(driver, "CUresult", "cudli_driver_result_text")
    return {
        "constants.h": driver_constants(driver, sorted(public.glob("*.h"))),
        "structs.h": driver_structs(driver),
        "compilers.h": compiler_constants(compilers),
        "runtime.h": runtime_header(folder / "cudart.tsv"),
        "results.c": emit.source('#include "base/status_names.h"\n', results),
    }
