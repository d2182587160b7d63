"""Writes the C that follows from a registry. Each function returns one file's text."""

from model import HANDLES, STRUCTS, RegistryError, Row, Type

NOTICE = "/* Generated from cudl's registry. Do not edit. */"


def source(*parts: str) -> str:
    """A generated file made of `parts`."""
    return "\n".join((NOTICE, *parts)) + "\n"


def _struct(name: str, rows: list[Row]) -> str:
    members = (f"    {r.signature.declare(f'(*{r.member})', named=False)};" for r in rows)
    return "\n".join((f"struct {name} {{", "    size_t size;", *members, "};"))


def table_header(rows: list[Row]) -> str:
    """The public table type."""
    return source(
        "#ifndef CUDL_TABLE_TYPE_H\n#define CUDL_TABLE_TYPE_H\n",
        "#include <cudl/types.h>\n\nCUDL_BEGIN_DECLS\n",
        "/** The driver's entry points, each named without its `cu`. See <cudl/table.h>. */",
        _struct("cudl_table", rows),
        "typedef struct cudl_table cudl_table;\n",
        "CUDL_END_DECLS\n\n#endif",
    )


def library_header(name: str, rows: list[Row]) -> str:
    """The private table type of another NVIDIA library, and the call that fills it."""
    return source(
        f"#ifndef CUDLI_{name.upper()}_TABLE_H\n#define CUDLI_{name.upper()}_TABLE_H\n",
        '#include "bind.h"\n',
        _struct(f"cudli_{name}_table", rows),
        "\n/* Leaves no slot NULL. `version` is major * 1000 + minor * 10. */",
        f"void cudli_{name}_bind(struct cudli_{name}_table *table, int version, void *library);",
        "\n#endif",
    )


def registry_source(name: str, rows: list[Row], linkage: str) -> str:
    """Rows point into one string by offset, so that they need no relocation at start-up."""
    offset, entries = 0, []
    for row in rows:
        fields = (offset, row.since, row.lookup, row.last_major, len(row.base), int(row.per_thread))
        entries.append(f"    {{{', '.join(map(str, fields))}}},")
        offset += len(row.symbol) + 1
    if offset > 0xFFFF:
        raise RegistryError("the names outgrew the 16-bit offsets of struct cudli_row")
    return "\n".join(
        (
            "static const char names[] =",
            *(f'    "{row.symbol}\\0"' for row in rows),
            "    ;\nstatic const struct cudli_row rows[] = {",
            *entries,
            "};",
            f"{linkage}const struct cudli_registry {name} = {{names, rows, {len(rows)}}};",
        )
    )


def _missing_entry(row: Row, body: str) -> str:
    unused = "".join(f"(void)a{i}; " for i in range(len(row.signature.parameters)))
    return f"static {row.signature.declare(f'm{row.slot}')} {{ {unused}{body} }}"


# Under a sanitizer, checking each of a filler's hundreds of stores takes minutes to compile.
FILLER = '__attribute__((no_sanitize("address", "undefined"))) void'


def _fill(rows: list[Row], prefix: str) -> str:
    return "\n".join(f"    table->{row.member} = {prefix}{row.slot};" for row in rows)


def driver_source(rows: list[Row]) -> str:
    """The driver's name list and "not available" entries."""
    return source(
        '#include "driver.h"\n',
        registry_source("cudli_driver_registry", rows, ""),
        *(_missing_entry(row, f"return cudli_missing({row.slot});") for row in rows),
        f"{FILLER} cudli_fill_missing(cudl_table *table)\n{{\n    table->size = sizeof *table;",
        _fill(rows, "m"),
        "}",
    )


def library_source(name: str, rows: list[Row], title: str, missing_result: int) -> str:
    """Another library's name list, "not available" entries and binding call."""

    def body(row: Row) -> str:
        record = f'cudli_library_lacks("{title}", &registry, {row.slot})'
        if row.signature.result == Type("char", 1, const=True):
            return f"return {record};"
        return f"{record}; return {missing_result};"

    return source(
        f'#include "{name}_table.h"\n#include "base/library.h"\n',
        registry_source("registry", rows, "static "),
        *(_missing_entry(row, body(row)) for row in rows),
        f"void cudli_{name}_bind(struct cudli_{name}_table *table, int version, void *library)",
        "{\n    table->size = sizeof *table;",
        _fill(rows, "m"),
        "    cudli_bind(&registry, version, cudli_library_resolve, library, table, NULL);\n}",
    )


def traced_output(kind: Type, name: str) -> tuple[str, str] | None:
    """How to trace a pointer through which a call returns one value, if trace.c can show it."""
    outputs = {"int": "I", "device": "I", "uint": "U", "size": "Z", "device_ptr": "X"}
    letter = "P" if kind.word in HANDLES else outputs.get(kind.word)
    return (letter, f"(void *){name}") if letter and kind.depth == 1 and not kind.const else None


def traced_input(kind: Type, name: str) -> tuple[str, str]:
    """The letter that trace.c formats an argument by, and the expression that passes it."""
    if kind == Type("char", 1, const=True):
        return "s", name
    if kind == Type("memory_location"):
        return "l", f"{name}.type, {name}.id"
    if kind.word in STRUCTS and not kind.depth:
        return "{", "0"
    if kind.word == "float" and not kind.depth:
        return "f", f"(double){name}"
    if kind.word in ("int", "device") and not kind.depth:
        return "i", name
    if kind.word in ("uint", "uchar", "ushort", "size", "u64", "ull") and not kind.depth:
        return "u", f"(unsigned long long){name}"
    return "x", f"(unsigned long long){'' if kind == Type('device_ptr') else '(uintptr_t)'}{name}"


def _traced(row: Row, place: int) -> tuple[str, str]:
    """A driver call's first parameter is its output, unless the call takes arrays."""
    kind, name = row.signature.parameters[place], f"a{place}"
    takes_arrays = any(word in row.base for word in ("Batch", "Capabilities", "Enumerate"))
    output = traced_output(kind, name) if place == 0 and not takes_arrays else None
    return output or traced_input(kind, name)


def trace_arguments(traced: list[tuple[str, str]]) -> str:
    """The last arguments of a trace call: a letter for each value, and then the values."""
    letters = "".join(letter for letter, _ in traced)
    return ", ".join([f'"{letters}"', *(value for _, value in traced)])


def trace_source(rows: list[Row]) -> str:
    """The wrappers that time and log each call."""

    def wrapper(row: Row) -> str:
        traced = [_traced(row, place) for place in range(len(row.signature.parameters))]
        values = trace_arguments(traced)
        return (
            f"static {row.signature.declare(f't{row.slot}')}\n{{\n"
            "    uint64_t start = cudli_clock_ns();\n"
            f"    cudl_status status = cudli_direct.{row.member}({row.signature.arguments});\n"
            f"    return cudli_trace_call({row.slot}, start, status, {values});\n}}"
        )

    return source(
        '#include "base/process.h"\n#include "trace.h"\n',
        *map(wrapper, rows),
        f"{FILLER} cudli_fill_traced(cudl_table *table)\n{{\n    table->size = sizeof *table;",
        _fill(rows, "t"),
        "}",
    )


def dropin_source(rows: list[Row], marked: bool = False) -> str:
    """Forwarding functions. Each jumps through a pointer that its first call replaces.

    A marked one also holds its name as a string, by which `cudl audit` finds it in a stripped
    program. The empty asm statement keeps the compiler and the linker from dropping that string.
    """

    def forwarder(row: Row) -> str:
        call, n = row.signature, row.slot
        mark = f'    __asm__ volatile("" : : "r"("cudl-dropin calls {row.symbol}"));\n'
        return (
            f"typedef {call.declare(f'f{n}', named=False)};\n"
            f"f{n} {row.symbol};\nstatic f{n} first{n};\n"
            f"static f{n} *_Atomic next{n} = first{n};\n"
            f"static {call.declare(f'first{n}')}\n{{\n"
            f"{mark if marked else ''}"
            f"    f{n} *entry = (f{n} *)cudl_table_entry({n});\n"
            f"    atomic_store_explicit(&next{n}, entry, memory_order_release);\n"
            f"    return entry({call.arguments});\n}}\n"
            f"{call.declare(row.symbol)}\n{{\n"
            f"    return atomic_load_explicit(&next{n}, memory_order_acquire)({call.arguments});\n"
            "}"
        )

    # <cudl/table.h> would double the time to compile each of the archive's many files.
    lookup = "#include <cudl/status.h>\nvoid (*cudl_table_entry(size_t slot))(void);\n"
    header = lookup if marked else "#include <cudl/table.h>\n"
    return source(f"{header}#include <stdatomic.h>\n", *map(forwarder, rows))
