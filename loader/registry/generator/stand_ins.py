"""Writes the C behind cudl's NVML and NVRTC: tables, trace wrappers, drop-ins and simulated stubs."""

from pathlib import Path

import emit
import private_abi
from model import Row, Type

NVML_HEADER = '#define NVML_NO_UNVERSIONED_FUNC_DEFS\n#include "registry/headers/nvml.h"\n'


def _nvml_table(rows: list[Row]) -> str:
    members = (f"    {r.prototype.declare(f'(*{r.member})', named=False)};" for r in rows)
    return emit.source(
        "#ifndef CUDLI_NVML_TABLE_H\n#define CUDLI_NVML_TABLE_H\n\n#include <stddef.h>\n",
        NVML_HEADER,
        "struct cudli_nvml_table {\n    size_t size;",
        *members,
        "};\n\n#endif",
    )


def _nvml_wrapper(row: Row) -> str:
    """NVML's output comes last. It is one value, and no array, if the call takes no count."""
    kinds = row.signature.parameters
    traced = [emit.traced_input(kind, f"a{place}") for place, kind in enumerate(kinds)]
    if kinds and not any(kind.word in ("uint", "int") and kind.depth for kind in kinds[:-1]):
        counted = any(kind == Type("uint") for kind in kinds[:-1])
        output = None if counted else emit.traced_output(kinds[-1], f"a{len(kinds) - 1}")
        traced[-1] = output or traced[-1]
    values = emit.trace_arguments(traced)
    return (
        f"static {row.prototype.declare(f't{row.slot}')}\n{{\n"
        "    uint64_t start = cudli_clock_ns();\n"
        f"    int result = cudli_nvml.served.{row.member}({row.signature.arguments});\n"
        f"    return cudli_nvml_trace_call({row.slot}, start, result, {values});\n}}"
    )


def _nvml_trace(rows: list[Row]) -> str:
    traced = [row for row in rows if row.prototype.result == "nvmlReturn_t"]
    return emit.source(
        '#include "base/process.h"\n#include "nvml/state.h"\n',
        *map(_nvml_wrapper, traced),
        f"{emit.FILLER} cudli_nvml_fill_traced(struct cudli_nvml_table *table)\n{{",
        *(f"    table->{row.member} = t{row.slot};" for row in traced),
        "}",
    )


def _dropin(library: str, rows: list[Row]) -> str:
    """Functions that each look up their entry once. One that has none fails, and asks again."""

    def forwarder(row: Row) -> str:
        failure = "cudl_last_error()" if "*" in row.prototype.result else "failure(status)"
        return (
            f"{row.prototype.declare(row.symbol)}\n{{\n"
            "    static void *_Atomic known;\n"
            f"    union {{ void *address; {row.prototype.declare('(*call)', named=False)}; }} entry;\n"
            "    entry.address = known;\n"
            "    if (!entry.address) {\n"
            f'        cudl_status status = cudl_{library}_get_address("{row.symbol}", &entry.address);\n'
            f"        if (status != CUDL_SUCCESS)\n            return {failure};\n"
            "        known = entry.address;\n    }\n"
            f"    return entry.call({row.signature.arguments});\n}}"
        )

    current = (row for row in rows if not row.last_major)
    return emit.source(f'#include "dropin/{library}/failure.h"\n', *map(forwarder, current))


def _simulated_stubs(rows: list[Row]) -> str:
    """A weak definition of each call, which the simulator's own definition replaces."""
    heads = (row.prototype.declare(row.symbol) for row in rows if row.member != "ErrorString")
    return emit.source(
        '#include "nvml/devices.h"\n#pragma GCC diagnostic ignored "-Wunused-parameter"\n',
        *(f"__attribute__((weak)) {head} {{ return sim_nvml_unsupported(); }}" for head in heads),
    )


def _export_list(rows: list[Row], release: int) -> str:
    names = "".join(f"    {row.symbol};\n" for row in rows if row.since <= release)
    return f"{{\nglobal:\n{names}local: *;\n}};\n"


def text(registry: Path, rows: list[Row], name: str) -> str:
    """The text of the file `name`. A name such as nvml-11.4.map is that release's export list."""
    if name.endswith(".map"):
        major, minor = name.removesuffix(".map").partition("-")[2].split(".")
        return _export_list(rows, int(major) * 1000 + int(minor) * 10)
    if name == "nvml_results.c":
        results = private_abi.result_texts(registry, "nvmlReturn_t", "cudli_nvml_result_text")
        return emit.source('#include "nvml/results.h"\n', results)
    writers = {
        "nvml_table.h": _nvml_table,
        "nvml_rows.c": _nvml_rows,
        "nvml_trace.c": _nvml_trace,
        "nvml_stubs.c": _simulated_stubs,
    }
    return writers[name](rows) if name in writers else _dropin(registry.stem, rows)


def _nvml_rows(rows: list[Row]) -> str:
    registry = emit.registry_source("cudli_nvml_registry", rows, "")
    return emit.source('#include "nvml/state.h"\n', registry)
