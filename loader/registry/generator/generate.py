#!/usr/bin/env python3
"""Turns a registry into C. The build runs this; its output is never committed."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import emit
import model
import private_abi
import sdk_headers
import stand_ins


def texts(options: argparse.Namespace) -> list[str]:
    """The text of each output file, in order."""
    if options.kind == "sdk":
        return sdk_headers.texts(options.registry, [path.name for path in options.outputs])
    if options.kind == "abi":
        made = private_abi.texts(options.registry.parent, options.public)
        return [made[path.name] for path in options.outputs]
    rows = model.read(options.registry)
    if options.kind == "stand-in":
        return [stand_ins.text(options.registry, rows, path.name) for path in options.outputs]
    if options.kind == "library":
        name = options.registry.stem
        return [
            emit.library_header(name, rows),
            emit.library_source(name, rows, options.title, options.missing_result),
        ]
    if options.kind == "dropin":
        by_symbol = {row.symbol: row for row in rows}
        return [emit.dropin_source([by_symbol[path.stem]], marked=True) for path in options.outputs]
    if options.kind == "forwarders":
        # The shared libcuda.so.1 has look-ups of its own, in src/dropin/cuda/lookup.c.
        return [emit.dropin_source([row for row in rows if row.base != "cuGetProcAddress"])]
    writers: dict[str, Callable[[list[model.Row]], str]] = {
        "table": emit.table_header,
        "driver": emit.driver_source,
        "trace": emit.trace_source,
    }
    return [writers[options.kind](rows)]


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kind",
        choices=[
            "table",
            "driver",
            "trace",
            "dropin",
            "forwarders",
            "library",
            "abi",
            "sdk",
            "stand-in",
        ],
    )
    parser.add_argument("registry", type=Path)
    parser.add_argument("outputs", type=Path, nargs="+", help="library: NAME_table.h, then .c")
    parser.add_argument("--title", help="library: its name in messages")
    parser.add_argument("--missing-result", type=int, help="library: what a missing call returns")
    parser.add_argument("--public", type=Path, help="abi: the folder of the public headers")
    parser.add_argument("--depfile", type=Path, help="abi: where to list the files that were read")
    options = parser.parse_args()
    try:
        for path, text in zip(options.outputs, texts(options)):
            # An untouched file spares all that is built from it.
            if not path.exists() or path.read_bytes() != text.encode():
                path.write_bytes(text.encode())
        if options.depfile:
            read = (path.as_posix().replace(" ", "\\ ") for path in options.public.glob("*.h"))
            options.depfile.write_text(f"{options.outputs[0]}: {' '.join(read)}\n", "utf-8")
    except (model.RegistryError, OSError) as error:
        print(f"generate: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
