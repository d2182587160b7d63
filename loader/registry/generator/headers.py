"""Reads the facts of a library out of NVIDIA's headers, with the help of the C preprocessor."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from c_parser import Parser
from declarations import Constant, RegistryError
from model import Prototype


@dataclass(frozen=True)
class Library:
    """How to read one library's headers."""

    headers: tuple[str, ...]
    own_files: str
    """A pattern for the names of the headers whose declarations count."""
    everything: tuple[str, ...] = ()
    """The macros under which the headers also declare the older versions of each call."""
    whole: bool = True
    """Whether the registry lists every function, or only those that cudl calls."""


LIBRARIES = {
    "driver": Library(
        ("cuda.h", *(f"cuda{part}Typedefs.h" for part in ("", "Profiler", "GL", "EGL", "VDPAU"))),
        r"cuda\w*\.h",
        ("__CUDA_API_VERSION_INTERNAL", "__CUDA_API_VERSION_INTERNAL_ODR"),
    ),
    "nvml": Library(("nvml.h",), r"nvml\.h", ("NVML_NO_UNVERSIONED_FUNC_DEFS",)),
    "nvrtc": Library(("nvrtc.h",), r"nvrtc\.h"),
    "nvvm": Library(("nvvm.h",), r"nvvm\.h", whole=False),
    "nvjitlink": Library(("nvJitLink.h",), r"nvJitLink\.h", ("NVJITLINK_NO_INLINE",), whole=False),
    "cudart": Library(("cuda_runtime_api.h",), r"(driver_types|cuda_runtime_api)\.h", whole=False),
}

# The macros that guard a header or a type are part of the header's frame, not constants.
NOT_CONSTANTS = re.compile(r"_\w*|\w+_H|CU_UUID_HAS_BEEN_DEFINED")


@dataclass(frozen=True)
class Entry:
    """An entry point as a release declares it. Only the driver's have a `lookup` version."""

    symbol: str
    base: str
    lookup: int
    prototype: Prototype


class Release:
    """The declarations of one release of a library, whose headers are in `folders`."""

    def __init__(self, library: Library, folders: list[Path]) -> None:
        self._library, self._folders = library, folders
        parser = Parser()
        for header, text in self._own_parts(*library.everything):
            parser.add(re.sub(r"^#.*", "", text, flags=re.MULTILINE), header)
        self.declarations = parser.found
        types = self.declarations.types
        pointers = {name: types.pop(name).definition for name in [*types] if name[:4] == "PFN_"}
        usual = set(re.findall(r"\w+", self._preprocess("", "-P")))
        for name, typedef in types.items():
            typedef.scope = "" if name.split()[-1] in usual else "older"
        self.entries = _driver_entries(pointers) or [
            Entry(name, name, 0, prototype) for name, prototype in sorted(parser.functions.items())
        ]
        self.declarations.constants += self._macros({entry.symbol for entry in self.entries})

    def _preprocess(self, text: str, *flags: str) -> str:
        source = "".join(f"#include <{header}>\n" for header in self._library.headers) + text
        command = [*shlex.split(os.environ.get("CC", "cc")), "-E", "-std=c11", *flags]
        command += [*(f"-I{folder}" for folder in self._folders), "-x", "c", "-"]
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RegistryError(f"cannot read the headers in {self._folders[0]}:\n{done.stderr}")
        return done.stdout

    def _own_parts(self, *macros: str) -> list[tuple[str, str]]:
        """The preprocessed text of the library's own headers, with their macros, in order."""
        text = self._preprocess("", "-dD", *(f"-D{macro}" for macro in macros))
        _, *cut = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.MULTILINE)
        parts = [(Path(name).name, part) for name, part in zip(cut[::2], cut[1::2])]
        own = (part for part in parts if re.fullmatch(self._library.own_files, part[0]))
        runs = groupby(own, key=lambda part: part[0])
        return [(header, "".join(text for _, text in run)) for header, run in runs]

    def _macros(self, symbols: set[str]) -> list[Constant]:
        """The macros that take no argument. Those that name a function are expanded in full."""
        plain = self._defined()
        found = []
        renames = self._expand([*plain])
        for name, (value, header) in plain.items():
            if renames[name] in symbols:
                found.append(Constant(name, "rename", renames[name], header))
            else:
                found.append(Constant(name, "macro", value, header))
        per_thread = self._defined("CUDA_API_PER_THREAD_DEFAULT_STREAM")
        for name, symbol in self._expand(
            [*per_thread], "CUDA_API_PER_THREAD_DEFAULT_STREAM"
        ).items():
            if symbol in symbols and symbol != renames.get(name, name):
                found.append(Constant(name, "per-thread", symbol, per_thread[name][1]))
        return found

    def _defined(self, *macros: str) -> dict[str, tuple[str, str]]:
        defined = {}
        for header, text in self._own_parts(*macros):
            for verb, name, value in re.findall(r"^#(define|undef) (\w+)(?: (.*))?$", text, re.M):
                if verb == "define" and not NOT_CONSTANTS.fullmatch(name):
                    defined[name] = (value.strip(), header)
                else:
                    defined.pop(name, None)
        return defined

    def _expand(self, names: list[str], *macros: str) -> dict[str, str]:
        lines = "".join(f'@ "{name}" {name}\n' for name in names)
        text = self._preprocess(lines, "-P", *(f"-D{macro}" for macro in macros))
        return {name: value.strip() for name, value in re.findall(r'@ "(\w+)"([^@]*)', text)}


def _driver_entries(pointers: dict[str, str]) -> list[Entry]:
    """The driver's entry points, from its PFN_ typedefs. A call's Nth version is NAME_vN."""
    found = []
    for name, spelling in pointers.items():
        if parts := re.fullmatch(r"PFN_(\w+?)_v(\d+)(_pt\w\w)?", name):
            found.append((parts[1], int(parts[2]), parts[3] or "", spelling.replace("(*)", "", 1)))
    entries = {}
    for base, typedefs in groupby(sorted(found), key=lambda typedef: typedef[0]):
        versions: set[int] = set()
        for _, lookup, suffix, spelling in typedefs:
            if not suffix:
                versions.add(lookup)
            symbol = base + (f"_v{len(versions)}" if len(versions) > 1 else "") + suffix
            entries[symbol] = Entry(symbol, base, lookup, Prototype.parse(spelling))
    return list(entries.values())
