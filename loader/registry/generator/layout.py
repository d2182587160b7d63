"""Works out sizes and offsets, for the 64-bit platforms that CUDA runs on."""

import math
import re
from dataclasses import dataclass, field

from declarations import Declarations, RegistryError, Typedef

# `long` is left out, because Windows and Linux disagree about it.
SIZES = {
    **dict.fromkeys(("char", "signed char", "unsigned char", "uint8_t"), 1),
    **dict.fromkeys(("short", "unsigned short", "uint16_t"), 2),
    **dict.fromkeys(("int", "unsigned int", "float", "uint32_t"), 4),
    **dict.fromkeys(("long long", "unsigned long long", "double", "size_t", "uint64_t"), 8),
}


@dataclass
class Layout:
    """A type's size and alignment, and the offset and layout of each member."""

    size: int
    alignment: int
    members: dict[str, tuple[int, "Layout"]] = field(default_factory=dict)

    def find(self, path: str) -> tuple[int, "Layout"]:
        """The offset and layout of a member, by a path such as `res.linear.format`."""
        offset, inner = 0, self
        for name in path.split("."):
            if name not in inner.members:
                raise RegistryError(f"there is no member {path}")
            step, inner = inner.members[name]
            offset += step
        return offset, inner


def round_up(offset: int, alignment: int) -> int:
    """The first multiple of `alignment` from `offset` on."""
    return -(-offset // alignment) * alignment


def of(spelling: str, known: Declarations) -> Layout:
    """The layout of the type `spelling`."""
    if aligned := re.fullmatch(r"_Alignas\((\d+)\) (.*)", spelling):
        return Layout(of(aligned[2], known).size, int(aligned[1]))
    if "[" in spelling:
        return _array(of(spelling.partition("[")[0], known), spelling)
    name = spelling.removeprefix("const ")
    if "*" in name or name in SIZES:
        return Layout(SIZES.get(name, 8), SIZES.get(name, 8))
    if name.partition(" ")[0] == "enum":
        return Layout(4, 4)
    owners = (t for t in known.types.values() if t.members and t.definition == name)
    typedef = known.types.get(name) or next(owners, None)
    if not typedef:
        raise RegistryError(f"the size of '{spelling}' is not known")
    if typedef.members:
        return _aggregate(typedef, "", typedef.definition, known)
    return of(typedef.definition, known)


def _array(element: Layout, spelling: str) -> Layout:
    count = math.prod(map(int, re.findall(r"\[(\d+)\]", spelling)))
    return Layout(element.size * count, element.alignment, element.members)


def _aggregate(typedef: Typedef, path: str, definition: str, known: Declarations) -> Layout:
    whole = Layout(0, 1)
    for child in typedef.children(path):
        spelling, name = typedef.members[child], child.rpartition(".")[2]
        nested = typedef.children(child)
        inner = _aggregate(typedef, child, spelling, known) if nested else of(spelling, known)
        offset = 0 if definition.startswith("union") else round_up(whole.size, inner.alignment)
        whole.members[name] = (offset, inner)
        if name.startswith("@"):
            whole.members.update({n: (offset + o, m) for n, (o, m) in inner.members.items()})
        whole.size = max(whole.size, offset + inner.size)
        whole.alignment = max(whole.alignment, inner.alignment)
    whole.size = round_up(whole.size, whole.alignment)
    return _array(whole, definition)
