"""Reads the registry's tables of functions, and erases their types to those of <cudl/types.h>.

A row's prototype is in NVIDIA's own type names. cudl_table must compile with no cuda.h, so its
members have signatures in a small vocabulary, in which a pointer to a struct or an enum is `void*`.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import declarations
from declarations import Declarations, declare, read_table, split_list
from declarations import RegistryError as RegistryError  # noqa: PLC0414

# Vocabulary word -> the struct tag that NVIDIA's headers give the handle.
HANDLES = {
    "array": "CUarray_st",
    "async_callback_handle": "CUasyncCallbackEntry_st",
    "checkpoint_operation": "CUIcheckpointOperation_st",
    "context": "CUctx_st",
    "coredump_callback_handle": "CUcoredumpCallbackEntry_st",
    "event": "CUevent_st",
    "external_memory": "CUextMemory_st",
    "external_semaphore": "CUextSemaphore_st",
    "function": "CUfunc_st",
    "graph": "CUgraph_st",
    "graph_exec": "CUgraphExec_st",
    "graph_node": "CUgraphNode_st",
    "graphics_resource": "CUgraphicsResource_st",
    "green_context": "CUgreenCtx_st",
    "egl_connection": "CUeglStreamConnection_st",
    "library": "CUlib_st",
    "library_kernel": "CUkern_st",
    "link_state": "CUlinkState_st",
    "logs_callback_handle": "CUlogsCallbackEntry_st",
    "memory_pool": "CUmemPoolHandle_st",
    "mipmapped_array": "CUmipmappedArray_st",
    "module": "CUmod_st",
    "resource_description": "CUdevResourceDesc_st",
    "stream": "CUstream_st",
    "surface_reference": "CUsurfref_st",
    "texture_reference": "CUtexref_st",
    "user_object": "CUuserObject_st",
}

# NVIDIA's struct tag -> the vocabulary word, for the structs that are passed by value.
BY_VALUE = {
    "CUeglFrame_st": "egl_frame",
    "CUipcEventHandle_st": "ipc_event_handle",
    "CUipcMemHandle_st": "ipc_memory_handle",
    "CUmemLocation_st": "memory_location",
    "cudaMemLocation": "memory_location",
    "dim3": "dim3",
}
STRUCTS = set(BY_VALUE.values())

PLAIN = {
    "char": "char",
    "float": "float",
    "int": "int",
    "size": "size_t",
    "u64": "uint64_t",
    "uchar": "unsigned char",
    "uint": "unsigned int",
    "ull": "unsigned long long",
    "ulong": "unsigned long",
    "ushort": "unsigned short",
    "void": "void",
}

# The type names at which erasure stops, with their vocabulary words.
WORDS = {
    **{c: word for word, c in PLAIN.items()},
    "uint32_t": "uint",
    "CUresult": "status",
    "CUdevice_v1": "device",
    "CUdeviceptr_v2": "device_ptr",
    "CUasyncCallback": "async_callback",
    "CUcoredumpStatusCallback": "coredump_callback",
    "CUgraphRecaptureCallback": "recapture_callback",
    "CUhostFn": "host_fn",
    "cudaHostFn_t": "host_fn",
    "CUlogsCallback": "logs_callback",
    "CUoccupancyB2DSize": "shared_memory_fn",
    "CUstreamCallback": "stream_callback",
}

# The types that prototypes take from other headers: vector_types.h, EGL, OpenGL and VDPAU.
FOREIGN = {
    "dim3": "struct dim3",
    "EGLint": "int",
    **dict.fromkeys(("EGLImageKHR", "EGLStreamKHR", "EGLSyncKHR"), "void*"),
    **dict.fromkeys(("GLenum", "GLuint"), "unsigned int"),
    **dict.fromkeys(("VdpDevice", "VdpOutputSurface", "VdpVideoSurface"), "unsigned int"),
}

STREAM_SUFFIXES = ("_ptsz", "_ptds")
DRIVER_COLUMNS = ["symbol", "base", "since", "lookup", "prototype"]
LIBRARY_COLUMNS = ["symbol", "member", "majors", "since", "prototype"]


@dataclass(frozen=True)
class Prototype:
    """A function type in NVIDIA's type names."""

    result: str
    parameters: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> "Prototype":
        """Reads a prototype such as `CUresult(CUcontext*, unsigned int)`."""
        match = re.fullmatch(r"([^(]+)\((.*)\)", text.strip())
        if not match:
            raise RegistryError(f"'{text}' is not a prototype")
        return Prototype(match[1], tuple(split_list("" if match[2] == "void" else match[2])))

    def __str__(self) -> str:
        return f"{self.result}({', '.join(self.parameters)})"

    def declare(self, name: str, *, named: bool = True) -> str:
        """The C declarator of a function `name`, whose parameters are a0, a1 and so on."""
        each = [declare(p, f"a{i}" if named else "") for i, p in enumerate(self.parameters)]
        return f"{self.result} {name}({', '.join(each) or 'void'})"


@dataclass(frozen=True)
class Type:
    """A vocabulary word, behind `depth` pointers."""

    word: str
    depth: int = 0
    const: bool = False

    def __str__(self) -> str:
        return ("const " if self.const else "") + self.word + "*" * self.depth

    def declare(self, name: str = "") -> str:
        """The C declaration of `name` with this type."""
        word = PLAIN.get(self.word, f"cudl_{self.word}")
        return f"{'const ' if self.const else ''}{word} {'*' * self.depth}{name}".rstrip()


@dataclass(frozen=True)
class Signature:
    """A function type in the vocabulary."""

    result: Type
    parameters: tuple[Type, ...]

    def __str__(self) -> str:
        return f"{self.result}({', '.join(map(str, self.parameters))})"

    def declare(self, name: str, *, named: bool = True) -> str:
        """The C declarator of a function `name`, whose parameters are a0, a1 and so on."""
        each = [p.declare(f"a{i}" if named else "") for i, p in enumerate(self.parameters)]
        return f"{self.result.declare(name)}({', '.join(each) or 'void'})"

    @property
    def arguments(self) -> str:
        """The parameters that `declare` names, as a call passes them on."""
        return ", ".join(f"a{i}" for i in range(len(self.parameters)))


@dataclass(frozen=True)
class Row:
    """One exported symbol. Its place in the registry is its slot."""

    slot: int
    symbol: str
    member: str
    base: str
    since: int
    prototype: Prototype
    signature: Signature
    lookup: int = 0
    """The version that cuGetProcAddress knows a driver symbol by."""
    last_major: int = 0
    """The last major release in which the symbol has this signature, or 0 if it still has."""

    @property
    def per_thread(self) -> bool:
        """Whether this is the variant whose default stream is the per-thread one."""
        return self.symbol.endswith(STREAM_SUFFIXES)


def _erase_type(spelling: str, known: Declarations) -> Type:
    if "VdpGetProcAddress" in spelling:
        return Type("vdpau_lookup_fn")
    const, depth = spelling.startswith("const "), spelling.count("*")
    name = " ".join(word for word in re.findall(r"\w+", spelling) if word != "const")
    while name not in WORDS and "(" not in spelling:
        meaning = known.types[name].definition if name in known.types else FOREIGN.get(name)
        if meaning is None or meaning == name:
            break
        spelling, name = meaning, meaning.replace("*", "")
        if "*" in meaning and name.startswith("struct "):
            tags = {tag: word for word, tag in HANDLES.items()}
            handle = tags.get(name.removeprefix("struct "))
            return Type(handle, depth, const and depth > 0) if handle else Type("void", depth + 1)
        depth += meaning.count("*")
    if name in WORDS and not (depth and name == "CUresult"):
        return Type(WORDS[name], depth, const and depth > 0)
    if "(" in spelling:
        return Type("void", 1)
    kind, _, tag = name.partition(" ")
    if kind not in ("enum", "struct", "union") and name not in ("double", "long long"):
        raise RegistryError(f"'{name}' is not among the library's types")
    if depth:
        return Type("void", 1, const and depth == 1)
    if kind == "enum":
        return Type("int")
    if tag not in BY_VALUE:
        raise RegistryError(f"'{name}' is passed by value and needs a vocabulary word")
    return Type(BY_VALUE[tag])


def erase(prototype: Prototype, known: Declarations) -> Signature:
    """The signature that calls a function of this prototype and needs no header of NVIDIA's."""
    result, *rest = (_erase_type(t, known) for t in (prototype.result, *prototype.parameters))
    return Signature(result, tuple(rest))


def _driver_row(slot: int, cells: list[str], known: Declarations) -> Row:
    symbol, base, since, lookup, text = cells
    if not symbol.startswith(base):
        raise RegistryError(f"{symbol} does not start with its base name")
    prototype, member = Prototype.parse(text), symbol.removeprefix("cu")
    signature = erase(prototype, known)
    return Row(slot, symbol, member, base, int(since), prototype, signature, int(lookup))


def _library_row(slot: int, cells: list[str], known: Declarations) -> Row:
    symbol, member, majors, since, text = cells
    first, last = majors.split("-")
    if int(first) != int(since) // 1000:
        raise RegistryError(f"{symbol} dates from {since}, which is not in major {first}")
    prototype = Prototype.parse(text)
    signature = erase(prototype, known)
    return Row(slot, symbol, member, symbol, int(since), prototype, signature, 0, int(last or 0))


def _mark_32_bit_calls(rows: list[Row]) -> list[Row]:
    """Ends the member of each call that CUDA 3.2 replaced in `_v1`, so that none is used by chance.

    Those calls take 32-bit addresses and sizes, but are exported under the name that cuda.h gives
    to their 64-bit successors.
    """
    replaced = {row.base for row in rows if row.lookup == 3020 and row.symbol != row.base}
    return [replace(r, member=f"{r.member}_v1") if r.symbol in replaced else r for r in rows]


def read(path: Path) -> list[Row]:
    """Reads the driver's registry or another library's; the column names tell which."""
    columns, body = read_table(path)
    known = declarations.read(path)
    if columns not in (DRIVER_COLUMNS, LIBRARY_COLUMNS):
        raise RegistryError(f"{path}: unknown columns {columns}")
    parse = _driver_row if columns == DRIVER_COLUMNS else _library_row
    rows: dict[str, Row] = {}
    for number, cells in body:
        try:
            row = parse(len(rows), cells, known)
        except ValueError as error:
            raise RegistryError(f"{path}:{number}: {error}") from error
        if rows.setdefault(row.member, row) is not row:
            raise RegistryError(f"{path}:{number}: {row.member} is listed twice")
    return _mark_32_bit_calls(list(rows.values()))


def version_text(version: int) -> str:
    """11040 as `11.4`."""
    return f"{version // 1000}.{version % 1000 // 10}"
