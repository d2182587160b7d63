"""Reads the driver's entry points out of a toolkit's headers, in the registry's vocabulary."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import model
from model import RegistryError, Signature, Type

# The runtime packages leave out cudaProfiler.h, so the profiler's typedefs are read as text.
SOURCE = """
#define __CUDA_API_VERSION_INTERNAL
#include <cudaTypedefs.h>
#include <cudaGLTypedefs.h>
#include <cudaEGLTypedefs.h>
#include <cudaVDPAUTypedefs.h>
toolkit_version CUDA_VERSION;
"""

WORDS = {
    **{c: word for word, c in model.PLAIN.items()},
    "unsigned": "uint",
    "uint32_t": "uint",
    "cuuint32_t": "uint",
    "cuuint64_t": "u64",
    "EGLint": "int",
    "CUresult": "status",
    "CUdevice_v1": "device",
    "CUdeviceptr_v2": "device_ptr",
    "CUasyncCallback": "async_callback",
    "CUcoredumpStatusCallback": "coredump_callback",
    "CUgraphRecaptureCallback": "recapture_callback",
    "CUhostFn": "host_fn",
    "CUlogsCallback": "logs_callback",
    "CUoccupancyB2DSize": "shared_memory_fn",
    "CUstreamCallback": "stream_callback",
    "CUoutput_mode": "int",
}

BY_VALUE = {
    "CUeglFrame_st": "egl_frame",
    "CUipcEventHandle_st": "ipc_event_handle",
    "CUipcMemHandle_st": "ipc_memory_handle",
    "CUmemLocation_st": "memory_location",
}

HANDLE_OF_TAG = {tag: word for word, tag in model.HANDLES.items()}


@dataclass(frozen=True)
class Entry:
    """An entry point as a toolkit declares it."""

    symbol: str
    base: str
    lookup: int
    signature: Signature


class Toolkit:
    """The declarations in one toolkit's include folder."""

    def __init__(self, include: Path) -> None:
        compiler = shlex.split(os.environ.get("CC", "cc"))
        command = [*compiler, "-E", "-P", "-I", str(include), "-x", "c", "-"]
        done = subprocess.run(command, input=SOURCE, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RegistryError(f"cannot read the headers in {include}:\n{done.stderr}")
        profiler = (include / "cudaProfilerTypedefs.h").read_text(encoding="utf-8")
        self._text = " ".join((done.stdout + profiler.replace("CUDAAPI", "")).split())
        self.version = int(re.findall(r"toolkit_version (\d+)", self._text)[0])
        flat, replaced = self._text, 1
        while replaced:
            flat, replaced = re.subn(r"(?<!\"C\" )\{[^{}]*\}", "", flat)
        aliases = re.findall(r"typedef ([\w *]+?) ?\b(\w+) ?;", flat)
        self._aliases = {name: meaning.strip() for meaning, name in aliases}

    def _type(self, text: str) -> Type:
        const = "const" in re.findall(r"\w+", text)
        depth = text.count("*")
        name = " ".join(w for w in re.findall(r"\w+", text) if w != "const")
        if name == "VdpGetProcAddress":
            return Type("vdpau_lookup_fn")
        while name not in WORDS and name in self._aliases:
            meaning = self._aliases[name]
            name = meaning.replace("*", "").strip()
            if "*" in meaning and (handle := HANDLE_OF_TAG.get(name.removeprefix("struct "))):
                return Type(handle, depth, const and depth > 0)
            if "*" in meaning and name != "void":
                raise RegistryError(f"the handle '{text}' ({name}) needs a vocabulary word")
            depth += meaning.count("*")
        if name in WORDS and not (depth and name == "CUresult"):
            return Type(WORDS[name], depth, const and depth > 0)
        if depth:
            return Type("void", 1, const and depth == 1)
        if name.startswith("enum"):
            return Type("int")
        if word := BY_VALUE.get(name.removeprefix("struct ")):
            return Type(word)
        raise RegistryError(f"'{text}' is passed by value and needs a vocabulary word")

    def _signature(self, parameters: str) -> Signature:
        named = [] if parameters.strip() in ("", "void") else parameters.split(",")
        types = [self._type(re.sub(r"\w+ ?$", "", parameter)) for parameter in named]
        return Signature(Type("status"), tuple(types))

    def entries(self) -> list[Entry]:
        """Every entry point. The Nth version of a call is exported as NAME_vN."""
        pattern = r"typedef CUresult ?\( ?\* ?PFN_(\w+?)_v(\d+)(_pt\w\w)?\) ?\(([^)]*)\)"
        found = sorted({(b, int(v), s, p) for b, v, s, p in re.findall(pattern, self._text)})
        entries = {}
        for base, typedefs in groupby(found, key=lambda typedef: typedef[0]):
            versions: set[int] = set()
            for _, lookup, twin, parameters in typedefs:
                if not twin:
                    versions.add(lookup)
                symbol = base + (f"_v{len(versions)}" if len(versions) > 1 else "") + twin
                entries[symbol] = Entry(symbol, base, lookup, self._signature(parameters))
        return list(entries.values())
