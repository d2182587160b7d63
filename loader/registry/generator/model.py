"""Reads the registries, and holds the vocabulary that their signatures are written in."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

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

CALLBACKS = {
    "async_callback",
    "coredump_callback",
    "host_fn",
    "logs_callback",
    "recapture_callback",
    "shared_memory_fn",
    "stream_callback",
    "vdpau_lookup_fn",
}

STRUCTS = {"dim3", "egl_frame", "ipc_event_handle", "ipc_memory_handle", "memory_location"}

PLAIN = {
    "char": "char",
    "float": "float",
    "int": "int",
    "size": "size_t",
    "u64": "uint64_t",
    "uchar": "unsigned char",
    "uint": "unsigned int",
    "ull": "unsigned long long",
    "ushort": "unsigned short",
    "void": "void",
}

NAMED = {"device", "device_ptr", "status", *HANDLES, *CALLBACKS, *STRUCTS}

STREAM_SUFFIXES = ("_ptsz", "_ptds")
DRIVER_COLUMNS = ["symbol", "base", "since", "lookup", "signature"]
LIBRARY_COLUMNS = ["symbol", "member", "majors", "since", "signature"]


class RegistryError(ValueError):
    """A registry that cannot be used, with the reason."""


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
    """A function type."""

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
    signature: Signature
    lookup: int = 0
    """The version that cuGetProcAddress knows a driver symbol by."""
    last_major: int = 0
    """The last major release in which the symbol has this signature, or 0 if it still has."""

    @property
    def per_thread(self) -> bool:
        """Whether this is the twin whose default stream is the per-thread one."""
        return self.symbol.endswith(STREAM_SUFFIXES)


def parse_type(text: str) -> Type:
    """Reads a type such as `const graph_node*`."""
    match = re.fullmatch(r"(const )?(\w+)(\**)", text.strip())
    if not match or not (match[2] in PLAIN or match[2] in NAMED):
        raise RegistryError(f"'{text}' is not in the vocabulary")
    return Type(match[2], len(match[3]), bool(match[1]))


def parse_signature(text: str) -> Signature:
    """Reads a signature such as `status(context*, uint)`."""
    match = re.fullmatch(r"(.+)\((.*)\)", text.strip())
    if not match:
        raise RegistryError(f"'{text}' is not a signature")
    parameters = match[2].split(",") if match[2] else []
    return Signature(parse_type(match[1]), tuple(map(parse_type, parameters)))


def _driver_row(slot: int, cells: list[str]) -> Row:
    symbol, base, since, lookup, signature = cells
    if not symbol.startswith(base):
        raise RegistryError(f"{symbol} does not start with its base name")
    member = symbol.removeprefix("cu")
    return Row(slot, symbol, member, base, int(since), parse_signature(signature), int(lookup))


def _library_row(slot: int, cells: list[str]) -> Row:
    symbol, member, majors, since, signature = cells
    first, last = majors.split("-")
    if int(first) != int(since) // 1000:
        raise RegistryError(f"{symbol} dates from {since}, which is not in major {first}")
    parsed = parse_signature(signature)
    return Row(slot, symbol, member, symbol, int(since), parsed, last_major=int(last or 0))


def _mark_32_bit_calls(rows: list[Row]) -> list[Row]:
    """Ends the member of each call that CUDA 3.2 replaced in `_v1`, so that none is used by chance.

    Those calls take 32-bit addresses and sizes, but are exported under the name that cuda.h gives
    to their 64-bit successors.
    """
    replaced = {row.base for row in rows if row.lookup == 3020 and row.symbol != row.base}
    return [replace(r, member=f"{r.member}_v1") if r.symbol in replaced else r for r in rows]


def read(path: Path) -> list[Row]:
    """Reads the driver's registry or another library's; the column names tell which."""
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    (_, columns), *body = [(n, t.split("\t")) for n, t in lines if t and not t.startswith("#")]
    if columns not in (DRIVER_COLUMNS, LIBRARY_COLUMNS):
        raise RegistryError(f"{path}: unknown columns {columns}")
    parse = _driver_row if columns == DRIVER_COLUMNS else _library_row
    rows: dict[str, Row] = {}
    for number, cells in body:
        try:
            row = parse(len(rows), cells)
        except ValueError as error:
            raise RegistryError(f"{path}:{number}: {error}") from error
        if rows.setdefault(row.member, row) is not row:
            raise RegistryError(f"{path}:{number}: {row.member} is listed twice")
    return _mark_32_bit_calls(list(rows.values()))


def version_text(version: int) -> str:
    """11040 as `11.4`."""
    return f"{version // 1000}.{version % 1000 // 10}"
