#!/usr/bin/env python3
"""Writes the loader and the drop-in as cudl.c and cudl.h, for a project that vendors them."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOADER = ROOT / "loader"
sys.dont_write_bytecode = True
sys.path.insert(0, str(LOADER / "registry" / "generator"))
sys.path.insert(0, str(LOADER / "arch"))

import bridges  # noqa: E402
import emit  # noqa: E402
import model  # noqa: E402
import private_abi  # noqa: E402
import values  # noqa: E402
import write_tables  # noqa: E402

PUBLIC = ("loader.h", "table.h", "log.h", "diagnosis.h")
INCLUDE = re.compile(r'^#include (?:"(.+)"|<(cudl/.+)>).*\n', re.MULTILINE)
SYSTEM_INCLUDES = re.compile(r"(?:^#include <.*\n)+", re.MULTILINE)
NOT_CODE = r"""/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#include.*"""
FILE_SCOPE = re.compile(
    r"^(?:__attribute__\S*.*? |CUDLI_PRINTF\(\d\) )?static [^;=({\[]*?(?:\(\*)?(\w+)(?: =|[;(\[)])"
    r"|^(?:static |const |typedef )*(?:struct|union|enum) (\w+) \{"
    r"|^typedef [^;{]*?\(\*(\w+)\)|^(?:typedef [^;{(]*?|\} )(\w+)(?:\[\w*\])?(?:;| =)",
    re.MULTILINE,
)
HIDE, SHOW = "CUDLI_HIDE\n", "CUDLI_SHOW\n"

PROLOGUE = """
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef CUDL_WITH_TRACE
#define CUDL_WITH_TRACE 1
#endif
#ifndef CUDL_WITH_DROPIN
#define CUDL_WITH_DROPIN 1
#endif
#define CUDL_VERSION "{version}"
#define CUDL_WITH_ASSERTIONS 0
#ifndef CUDL_LINK_ZSTD
#define CUDL_LINK_ZSTD 0
#endif
#ifdef _WIN32
#define CUDL_ZSTD_LIBRARY "libzstd.dll"
#else
#define CUDL_ZSTD_LIBRARY "libzstd.so.1"
#endif
#define CUDL_DRIVER_DIRS ""

/* In one file, a local name can hide what was private to another. */
#pragma GCC diagnostic ignored "-Wshadow"

/* All that this file defines is hidden, so that it captures no other library's calls. */
#ifdef __ELF__
#define CUDLI_HIDE _Pragma("GCC visibility push(hidden)")
#define CUDLI_SHOW _Pragma("GCC visibility pop")
#else
#define CUDLI_HIDE
#define CUDLI_SHOW
#endif

"""


class Includes:
    """Gathers the project's headers: each once, and after those that it includes."""

    def __init__(self, generated: dict[str, str]) -> None:
        self.generated = generated
        self.seen: set[object] = set()

    def lift(self, text: str, folder: Path, headers: list[str]) -> str:
        """Gives `text` without its own project's includes, whose text joins `headers`."""
        for quoted, angled in INCLUDE.findall(text):
            name = quoted or angled
            places = (base / name for base in (folder, LOADER, ROOT / "include"))
            path = next((place.resolve() for place in places if place.exists()), None)
            if (path or name) not in self.seen:
                self.seen.add(path or name)
                header = path.read_text(encoding="utf-8") if path else self.generated[name]
                headers.append(self.lift(header, path.parent if path else LOADER, headers))
        return INCLUDE.sub("", text)


def _read(*patterns: str) -> dict[Path, str]:
    paths = sorted(path for pattern in patterns for path in LOADER.glob(pattern))
    return {path: path.read_text(encoding="utf-8") for path in paths}


def _platform(name: str, callers: str) -> dict[Path, str]:
    """Those of a platform's files that `callers` need, directly or not."""
    rest = _read(f"{name}/*.c", f"*/{name}/*.c")
    needed: dict[Path, str] = {}
    while True:
        used = set(re.findall(r"\bcudli_\w+", callers))
        found = {
            path: text
            for path, text in rest.items()
            if used & set(re.findall(r"^(?!static)\w[^(=]*?\b(cudli_\w+)\(", text, re.MULTILINE))
        }
        if not found:
            return needed
        needed.update(found)
        rest = {path: text for path, text in rest.items() if path not in found}
        callers = "".join(found.values())


def _private_names(text: str) -> set[str]:
    code = re.sub(NOT_CODE, "", text)
    names = {"".join(groups) for groups in FILE_SCOPE.findall(code)}
    for members in re.findall(r"^(?:typedef )?enum (?:\w+ )?\{(.*?)\}", code, re.M | re.S):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", members))
    return names


def _separate(sources: dict[Path, str]) -> dict[Path, str]:
    """Keeps each file's private names to itself: renames shared ones, and ends its macros."""
    names = {path: _private_names(text) for path, text in sources.items()}
    count = Counter(name for each in names.values() for name in each)
    out = {}
    for path, text in sources.items():
        for name in sorted(name for name in names[path] if count[name] > 1):
            parts = re.split(rf"({NOT_CODE}|(?:\.|->)\w+|\w+)", text)
            own = f"{name}_of_{path.parent.name}_{path.stem}"
            text = "".join(own if part == name else part for part in parts)
        macros = dict.fromkeys(re.findall(r"^#define (\w+)", text, re.MULTILINE))
        ending = "".join(f"#undef {macro}\n" for macro in macros)
        out[path] = f"\n/* {path.relative_to(ROOT).as_posix()} */\n{text}{ending}"
    return out


def _when(condition: str, text: str) -> str:
    return f"\n#if {condition}\n{text}#endif\n"


def _body(rows: list[model.Row], includes: Includes) -> str:
    """The headers, the portable code, and last the code that includes the system's headers."""
    portable = _read("*.c", "base/*.c", "arch/*.c", "code/*.c", "bridges/*.c")
    portable.update({LOADER / name: text for name, text in write_tables.sources().items()})
    for name, text in (values.texts(LOADER / "registry" / "values.tsv") | bridges.texts()).items():
        if name.endswith(".h"):
            includes.generated[f"bridges/{name}"] = text
        else:
            portable[LOADER / name] = text
    abi = private_abi.texts(LOADER / "registry", ROOT / "include" / "cudl")
    portable[LOADER / "results.c"] = abi.pop("results.c")
    includes.generated.update({f"abi/{name}": text for name, text in abi.items()})
    portable[LOADER / "driver_rows.c"] = emit.driver_source(rows)
    portable[LOADER / "trace_wrappers.c"] = emit.trace_source(rows)
    portable[LOADER / "dropin.c"] = emit.dropin_source(rows)
    switches = {"trace": "CUDL_WITH_TRACE", "dropin": "CUDL_WITH_DROPIN"}
    platforms = {
        condition: _platform(name, "".join(portable.values()))
        for name, condition in (("posix", "!defined(_WIN32)"), ("windows", "defined(_WIN32)"))
    }
    sources = _separate({p: t for part in (portable, *platforms.values()) for p, t in part.items()})

    headers: list[str] = []
    code = ""
    for path in portable:
        text = includes.lift(sources[path], path.parent, headers)
        switch = switches.get(path.stem.split("_")[0])
        code += _when(switch, text) if switch else text
    shared = includes.seen
    for condition, paths in platforms.items():
        includes.seen = set(shared)
        own: list[str] = []
        text = "".join(includes.lift(sources[path], path.parent, own) for path in paths)
        code += _when(condition, "".join(own) + text)
    return "".join(headers) + code


def generate() -> dict[str, str]:
    """The text of both files, by name."""
    version = re.findall(r"\bversion: '(.*)'", (ROOT / "meson.build").read_text("utf-8"))[0]
    licence = (ROOT / "LICENSE").read_text(encoding="utf-8")
    notice = f"/*\ncudl {version}: the loader and the drop-in. Generated; do not edit.\n\n"
    notice += f"{licence}*/\n"
    rows = model.read(LOADER / "registry" / "driver.tsv")
    includes = Includes({"cudl/table_type.h": emit.table_header(rows), "config.h": ""})
    public: list[str] = []
    includes.lift("".join(f"#include <cudl/{name}>\n" for name in PUBLIC), LOADER, public)
    body = SYSTEM_INCLUDES.sub(lambda run: SHOW + run[0] + HIDE, _body(rows, includes))
    basics = "".join(dict.fromkeys(SYSTEM_INCLUDES.findall("".join(public))))
    opening = f'{PROLOGUE.format(version=version)}{basics}{HIDE}#include "cudl.h"\n'
    return {"cudl.h": notice + "".join(public), "cudl.c": notice + opening + body + SHOW}


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write them; it is made if need be")
    folder = parser.parse_args().folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in generate().items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        parser.exit(2, f"one_file: {error}\n")


if __name__ == "__main__":
    main()
