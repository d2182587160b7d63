#!/usr/bin/env python3
"""Builds the API reference, one HTML page, from the comments in the public headers."""

import argparse
import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# What makes a header a header, and says nothing of the API.
SCAFFOLD = re.compile(
    r"^/\* clang-format off \*/.*?clang-format on \*/"
    r"|^(?:/\*[^\n]*\n)?#ifndef CUDL_API.*?#endif"
    r"|^(?:#ifndef \w+_H|#define \w+_H|#include [^\n]*|#endif|CUDL_(?:BEGIN|END)_DECLS)$",
    re.MULTILINE | re.DOTALL,
)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
DEFINITIONS = re.compile(
    r"^CUDL_API[^(]*?(\w+)\(|^#define (\w+)|^typedef [^;{]*?\(\*(\w+)\)"
    r"|^(?:typedef [^;{(]*?|\} )(\w+);|^ +(CUDL_\w+)\b(?= *[=,])",
    re.MULTILINE,
)
NAME = re.compile(r"cudl/\w+\.h|\b(?:cudl|CUDL)_\w+")
STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 1px solid #8886 }
pre { background: #8882; padding: .6rem; overflow-x: auto; font-size: 14px; margin: .4rem 0 }
pre a { text-decoration: none } pre i { color: #778 } td { padding-right: 1rem }
section { margin: 1.6rem 0 } section p { margin: .4rem 0 .4rem 1.5rem }
:target { background: #fd04 }
"""


class Entry(NamedTuple):
    """Adjacent declarations, and the comment above them."""

    comment: str
    code: str

    @property
    def names(self) -> list[str]:
        """What they declare."""
        return ["".join(groups) for groups in DEFINITIONS.findall(COMMENT.sub("", self.code))]


class Header(NamedTuple):
    """A header's name as programs include it, its @file comment, and its contents."""

    name: str
    comment: str
    entries: list[Entry]


def _uncomment(comment: str) -> str:
    inside = comment.strip().removesuffix("*/").lstrip("/*").replace("@file", "")
    return re.sub(r"^ \*(?: |$)", "", inside, flags=re.MULTILINE).strip()


def _entries(text: str) -> Iterator[Entry]:
    """Splits at blank lines and at comments that start a line, but never within braces."""
    comment, code = "", ""
    for piece in re.findall(r"^/\*(?s:.*?)\*/\n|.*\n", text + "\n\n", re.MULTILINE):
        bare = COMMENT.sub("", code)
        if bare.count("{") > bare.count("}") or (piece.strip() and not piece.startswith("/*")):
            code += piece
            continue
        if code:
            yield Entry(comment, code.rstrip())
        comment, code = _uncomment(piece), ""


def read_header(path: Path) -> Header:
    """Parses one header."""
    text = SCAFFOLD.sub("", path.read_text(encoding="utf-8"))
    about = re.match(r"/\*\* @file.*?\*/", text, re.DOTALL)
    return Header(f"cudl/{path.name}", _uncomment(about[0]) if about else "", list(_entries(text)))


class Page:
    """Writes HTML in which each known name links to its declaration."""

    def __init__(self, headers: list[Header]) -> None:
        self.headers = headers
        self.known = {header.name for header in headers}
        self.known |= {name for h in headers for entry in h.entries for name in entry.names}

    def linked(self, text: str, defined: list[str]) -> str:
        """Escapes text. A name in `defined` becomes an anchor once, and leaves that list."""

        def link(match: re.Match[str]) -> str:
            name = match[0]
            if name in defined:
                defined.remove(name)
                return f'<b id="{name}">{name}</b>'
            return f'<a href="#{name}">{name}</a>' if name in self.known else name

        return NAME.sub(link, html.escape(text, quote=False))

    def prose(self, comment: str) -> str:
        """A comment as paragraphs, of which an indented one is code."""
        out = []
        for paragraph in filter(None, comment.split("\n\n")):
            text = self.linked(paragraph, [])
            if re.search(r"^(  |- )", paragraph, re.MULTILINE):
                out.append(f"<pre>{text}</pre>")
            else:
                out.append("<p>" + re.sub(r"`([^`]*)`", r"<code>\1</code>", text) + "</p>")
        return "\n".join(out)

    def entry(self, entry: Entry) -> str:
        """A declaration, then its comment."""
        code = entry.code
        if code.startswith("CUDL_API "):
            code = re.sub(r"^(CUDL_API | {9})", "", code, flags=re.MULTILINE)
        defined = entry.names
        shown = "".join(
            f"<i>{self.linked(part, [])}</i>" if COMMENT.match(part) else self.linked(part, defined)
            for part in re.split(r"(/\*.*?\*/)", code, flags=re.DOTALL)
        )
        return f"<section><pre>{shown}</pre>\n{self.prose(entry.comment)}</section>"

    def text(self, version: str) -> str:
        """The whole page."""
        title = f"cudl {version} API reference"
        out = [
            '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            f"<title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n<table>",
        ]
        for header in self.headers:
            summary = self.prose(header.comment.split("\n\n")[0]).replace("p>", "span>")
            out.append(f"<tr><td>{self.linked(header.name, [])}<td>{summary}")
        out.append("</table>")
        for header in self.headers:
            out.append(f'<h2 id="{header.name}">&lt;{header.name}&gt;</h2>')
            out += [self.prose(header.comment), *map(self.entry, header.entries)]
        return "\n".join(out) + "\n</html>\n"


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("version")
    parser.add_argument("folder", type=Path, help="include/cudl")
    parser.add_argument("generated", type=Path, help="table_type.h")
    parser.add_argument("--depfile", type=Path, help="where to list the headers for Ninja")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.h"))
    headers = sorted(map(read_header, [*paths, options.generated]))
    options.output.write_bytes(Page(headers).text(options.version).encode())
    if options.depfile:
        names = (re.sub(r"([ #])", r"\\\1", path.as_posix()) for path in paths)
        options.depfile.write_bytes(f"{options.output}: {' '.join(names)}\n".encode())


if __name__ == "__main__":
    main()
