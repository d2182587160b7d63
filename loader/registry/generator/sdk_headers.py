"""Writes the headers of cudl-sdk, which stand in for NVIDIA's, from the registry.

Each header has a frame in loader/registry/headers, with its includes and the few macros and inline
functions that are code and not facts. The declarations replace the frame's @DECLARATIONS@ line.
"""

from pathlib import Path

import declarations
import model
from declarations import Constant, Declarations, Typedef, declare

NOTICE = """\
/*
 * {name} of cudl-sdk: declarations of NVIDIA's interface, generated from cudl's registry.
 * This is not NVIDIA's file. SPDX-License-Identifier: MIT
 */
"""

# The part of a driver call's name that puts it in an interop header; the first match counts.
INTEROP = {"EGL": "EGL", "Egl": "EGL", "GL": "GL", "VDPAU": "VDPAU", "Profiler": "Profiler"}

# The runtime's headers define this type too, under the same guard.
GUARDS = {"CUuuid": "CU_UUID_HAS_BEEN_DEFINED"}

# Under these macros a library's header declares every version of a call by its exported name.
NO_RENAMES = {"driver": "__CUDA_API_VERSION_INTERNAL", "nvml": "NVML_NO_UNVERSIONED_FUNC_DEFS"}


def header_of(row: model.Row, library: str) -> str:
    """The header that declares a function."""
    if library != "driver":
        return f"{library}.h"
    return f"cuda{next((part for word, part in INTEROP.items() if word in row.base), '')}.h"


def _members(typedef: Typedef, path: str, indent: str) -> str:
    text = ""
    for child in typedef.children(path):
        spelling, name = typedef.members[child], child.rpartition(".")[2]
        if typedef.children(child):
            kind, bracket, bounds = spelling.partition("[")
            body = f"{kind} {{\n{_members(typedef, child, indent + '    ')}{indent}}}"
            own = body if name[0] == "@" else f"{body} {name}"
            text += f"{indent}{own}{bracket}{bounds};\n"
        else:
            text += f"{indent}{declare(spelling.replace('_Alignas', 'CUDL_SDK_ALIGN'), name)};\n"
    return text


def _definition(typedef: Typedef, known: Declarations) -> str:
    enumerators = ",\n".join(f"    {c.name} = {_literal(c)}" for c in known.of_kind(typedef.name))
    body = f"{enumerators}\n" if enumerators else _members(typedef, "", "    ")
    if not body:
        return f"typedef {declare(typedef.definition, typedef.name)};\n"
    text = f"{typedef.definition} {{\n{body}}}"
    text = f"{text};\n" if " " in typedef.name else f"typedef {text} {typedef.name};\n"
    guard = GUARDS.get(typedef.name)
    return f"#ifndef {guard}\n#define {guard}\n{text}#endif\n" if guard else text


def _literal(constant: Constant) -> str:
    """In decimal, a value above INT_MAX would be a long, and would widen its enum in C++."""
    return hex(int(constant.value)) if int(constant.value) >= 2**31 else constant.value


def _defines(macros: dict[str, str]) -> str:
    return "".join(f"#define {name} {value}".rstrip() + "\n" for name, value in macros.items())


def _functions(rows: list[model.Row]) -> str:
    ordered = sorted(rows, key=lambda row: row.symbol)
    return "".join(f"{row.prototype.declare(row.symbol, named=False)};\n" for row in ordered)


def _declarations(name: str, library: str, rows: list[model.Row], known: Declarations) -> str:
    def macros(kind: str) -> dict[str, str]:
        return {c.name: c.value for c in known.of_kind(kind) if c.header == name}

    types = known.in_order(t.name for t in known.types.values() if t.header == name)
    renames, per_thread = macros("rename"), macros("per-thread")
    own = [typedef for typedef in types if typedef.header == name]
    text = "".join(_definition(typedef, known) for typedef in own if not typedef.scope)
    text += f"\n{_defines(macros('macro'))}\n"
    hidden = [row for row in rows if renames.get(row.symbol, row.symbol) != row.symbol]
    text += _functions([row for row in rows if row not in hidden])
    if not renames:
        return text
    text += f"\n#if defined({NO_RENAMES[library]})\n"
    text += "".join(_definition(typedef, known) for typedef in own if typedef.scope)
    text += _functions(hidden)
    if per_thread:
        text += "#elif defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)\n"
        text += _defines(renames | per_thread)
    return f"{text}#else\n{_defines(renames)}#endif\n"


def _pointer_types(rows: list[model.Row], known: Declarations) -> str:
    lines = []
    for row in sorted(rows, key=lambda row: row.symbol):
        name = f"PFN_{row.base}_v{row.lookup}{row.symbol[-5:] if row.per_thread else ''}"
        line = f"typedef {row.prototype.declare(f'(*{name})', named=False)};\n"
        older = any(known.types[used].scope for used in known.mentioned(str(row.prototype)))
        lines.append(f"#if defined({NO_RENAMES['driver']})\n{line}#endif\n" if older else line)
    return "".join(lines)


def texts(registry: Path, names: list[str]) -> list[str]:
    """The text of each header in `names`, from the table of functions `registry`."""
    library, known = registry.stem, declarations.read(registry)
    current = [row for row in model.read(registry) if not row.last_major]
    found = []
    for name in names:
        plain = name.replace("Typedefs", "")
        rows = [row for row in current if header_of(row, library) == plain]
        if name == plain:
            frame = (registry.parent / "headers" / f"{name}.in").read_text(encoding="utf-8-sig")
            body = _declarations(name, library, rows, known)
        else:
            guard = name.upper().replace(".", "_")
            frame = f'#ifndef {guard}\n#define {guard}\n\n#include "{plain}"\n\n'
            frame += "@DECLARATIONS@\n\n#endif\n"
            body = _pointer_types(rows, known)
        body = (
            f'#ifdef __cplusplus\nextern "C" {{\n#endif\n\n{body}\n#ifdef __cplusplus\n}}\n#endif\n'
        )
        found.append(NOTICE.format(name=name) + frame.replace("@DECLARATIONS@\n", body))
    return found
