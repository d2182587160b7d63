"""A library's types and constants: reads and writes NAME_types.tsv and NAME_constants.tsv.

A type is spelled as C spells it with no name: `const char* const*`, `size_t[4]`, `int(*)(void*)`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

TYPES_HEADING = """\
# Types, by name. Written by generator/refresh.py; do not edit.
# A row with no member defines the type. The rows after it are its members, in order. A member of a
# nested struct has a dotted path, in which @1 is the first member that has no name.
# The scope `older` means that the header declares the type only with the older versions of calls.
"""
CONSTANTS_HEADING = """\
# Constants, by kind and then by value or name. Written by generator/refresh.py; do not edit.
# kind: the enum that holds the constant, or `macro`. A `rename` is the symbol that a function's
# name stands for, and `per-thread` is the same with per-thread default streams.
"""
TYPE_COLUMNS = ["type", "member", "definition", "header", "scope"]
CONSTANT_COLUMNS = ["name", "kind", "value", "header"]
MACRO_KINDS = ("macro", "rename", "per-thread")


class RegistryError(ValueError):
    """A registry that cannot be used, with the reason."""


def read_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The column names of a table, and its rows with their line numbers. Short rows are padded."""
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    (_, columns), *body = [(n, t.split("\t")) for n, t in lines if t and not t.startswith("#")]
    for number, cells in body:
        if len(cells) > len(columns):
            raise RegistryError(f"{path}:{number}: more than {len(columns)} columns")
    return columns, [(n, cells + [""] * (len(columns) - len(cells))) for n, cells in body]


def table_text(heading: str, columns: list[str], rows: Iterable[Iterable[object]]) -> str:
    """The text of a table's file."""
    return heading + "".join("\t".join(map(str, r)).rstrip("\t") + "\n" for r in (columns, *rows))


def split_list(text: str) -> list[str]:
    """Splits at the commas that are in no brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def declare(spelling: str, name: str = "") -> str:
    """The C declaration of `name` with the type `spelling`."""
    if "(*)" in spelling:
        return spelling.replace("(*)", f" (*{name})", 1)
    base, bracket, bounds = spelling.partition("[")
    return f"{base} {name}".rstrip() + bracket + bounds


@dataclass
class Typedef:
    """A named type. For a struct or union with a body, `members` maps each path to its type."""

    name: str
    definition: str
    header: str
    scope: str = ""
    members: dict[str, str] = field(default_factory=dict)

    def children(self, path: str = "") -> list[str]:
        """The paths of the members directly inside the member `path`, or inside the type."""
        return [member for member in self.members if member.rpartition(".")[0] == path]


@dataclass(frozen=True)
class Constant:
    """An enumerator, whose value is a decimal number, or a macro, whose value is C text."""

    name: str
    kind: str
    value: str
    header: str


@dataclass
class Declarations:
    """All that a library's headers declare, other than functions."""

    types: dict[str, Typedef] = field(default_factory=dict)
    constants: list[Constant] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[Constant]:
        """The enumerators of one enum, or the macros of one kind."""
        return [constant for constant in self.constants if constant.kind == kind]

    def resolve(self, name: str) -> Typedef | None:
        """The type that `name` stands for, behind any aliases. None for one of C's own."""
        found = self.types.get(name)
        return (self.resolve(found.definition) or found) if found else None

    def needs(self, name: str) -> Iterator[str]:
        """The types that the definition of `name` mentions."""
        typedef = self.types[name]
        for spelling in (typedef.definition, *typedef.members.values()):
            yield from self.mentioned(spelling)

    def mentioned(self, spelling: str) -> Iterator[str]:
        """The types that `spelling` names."""
        return (
            word
            for word in re.findall(r"(?:struct |enum |union )?\w+", spelling)
            if word in self.types
        )

    def in_order(self, names: Iterable[str]) -> list[Typedef]:
        """The types `names` and all that they need, each after what it needs."""
        seen: set[str] = set()
        ordered: list[Typedef] = []

        def visit(name: str) -> None:
            if name not in seen:
                seen.add(name)
                for other in self.needs(name):
                    visit(other)
                ordered.append(self.types[name])

        for name in sorted(names):
            visit(name)
        return ordered


def _paths(registry: Path) -> tuple[Path, Path]:
    return (
        registry.with_stem(f"{registry.stem}_types"),
        registry.with_stem(f"{registry.stem}_constants"),
    )


def read(registry: Path) -> Declarations:
    """The types and constants that lie beside the table of functions `registry`."""
    types, constants = _paths(registry)
    found = Declarations(constants=[Constant(*cells) for _, cells in read_table(constants)[1]])
    for _, (name, member, definition, header, scope) in read_table(types)[1]:
        if member:
            found.types[name].members[member] = definition
        else:
            found.types[name] = Typedef(name, definition, header, scope)
    return found


def write(registry: Path, found: Declarations) -> None:
    """Replaces the tables beside `registry`. Their order is cudl's, not that of any header."""
    type_rows = []
    for name, typedef in sorted(found.types.items()):
        type_rows.append((name, "", typedef.definition, typedef.header, typedef.scope))
        type_rows += [(name, path, kind, "", "") for path, kind in typedef.members.items()]
    ordered = sorted(
        found.constants,
        key=lambda c: (c.kind, 0 if c.kind in MACRO_KINDS else int(c.value), c.name),
    )
    constant_rows = ((c.name, c.kind, c.value, c.header) for c in ordered)
    types, constants = _paths(registry)
    types.write_bytes(table_text(TYPES_HEADING, TYPE_COLUMNS, type_rows).encode())
    constants.write_bytes(table_text(CONSTANTS_HEADING, CONSTANT_COLUMNS, constant_rows).encode())
