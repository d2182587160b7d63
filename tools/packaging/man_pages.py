#!/usr/bin/env python3
"""Makes man pages from each command's --help text.

It reads that text from the C source, because a cross build cannot run the tool.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import NamedTuple

STRING = r'"(?:[^"\\]|\\.)*"'
STRINGS = rf"((?:\s*{STRING})+)\s*[,;]"
HEADINGS = {"Example": "EXAMPLES"}

OVERVIEW = """Usage: cudl COMMAND [OPTION]...

cudl is a library that loads NVIDIA's CUDA driver at run time, so that one program runs on every
driver from CUDA 11.0 on, and starts on a machine with none. This tool shows what the library sees.

Commands:
{commands}

Options:
  -h, --help  Describe the tool or, after a command, that command
  --version   Print the release

Environment:
  CUDL_DRIVER     The driver file to load. Nothing else is tried
  CUDL_MAX_CUDA   Such as 11.4: bind and report as if the driver were no newer
  CUDL_TRACE      1 logs each driver call to standard error
  CUDL_CACHE_DIR  The kernel cache's folder
  NO_COLOR        If set, print no colour

Exit status:
  0  Fine
  1  The answer is no, or the work failed
  2  Wrong usage, or unreadable input

Example:
  cudl doctor
"""


class Command(NamedTuple):
    """A command as its `struct cli_command` describes it."""

    summary: str
    help: str


def _field(name: str, command: str, definition: str, source: str) -> str:
    """The value of a field that is string literals, or names an array of them."""
    found = re.search(rf"\.{name} ={STRINGS}", definition)
    if not found and (array := re.search(rf"\.{name} = (\w+),", definition)):
        found = re.search(rf"\b{array[1]}\[\] ={STRINGS}", source)
    if not found:
        sys.exit(f"man_pages: the {name} of cli_{command} must be plain string literals")
    text = "".join(literal[1:-1] for literal in re.findall(STRING, found[1]))
    return re.sub(r"\\(.)", lambda escape: escape[1].replace("n", "\n"), text)


def read_commands(sources: list[Path]) -> dict[str, Command]:
    """Each command that the sources define, by name."""
    commands = {}
    for path in sources:
        source = path.read_text(encoding="utf-8")
        pattern = r"^const struct cli_command cli_(\w+) = \{(.*?)^\};"
        for name, body in re.findall(pattern, source, re.MULTILINE | re.DOTALL):
            commands[name] = Command(*(_field(f, name, body, source) for f in Command._fields))
    return commands


def _literal(text: str) -> str:
    """A line that roff prints as it is, so that it can be pasted into a shell."""
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
    return r"\&" + "".join(escapes.get(letter, letter) for letter in text)


def _prose(text: str) -> str:
    return re.sub(r"\\\(ga(.*?)\\\(ga", r"\\fB\1\\fR", _literal(text.strip()))


def _example(lines: list[str]) -> list[str]:
    return [".PP", ".EX", *(_literal(line.removeprefix("  ")) for line in lines), ".EE"]


def _terms(lines: list[str]) -> list[str]:
    """A term starts near the margin, and its meaning follows two spaces or a deep indent."""
    out = []
    for line in lines:
        term = re.fullmatch(r"(?: {2}| {6}(?=-))(\S.*?)(?: {2,}(.*))?", line)
        if term:
            out += [".TP", rf"\fB{_literal(term[1])}\fR"]
        if meaning := term[2] if term else line:
            out.append(_prose(meaning))
    return out


def _block(text: str) -> tuple[str, list[str]]:
    """One paragraph of help: its section's heading, and its roff."""
    first, *rest = lines = text.splitlines()
    if first.startswith("Usage: "):
        usage = text.removeprefix("Usage: ").splitlines()
        return "SYNOPSIS", "\n.br\n".join(map(_prose, usage)).splitlines()
    if title := re.fullmatch(r"([A-Z][^.]{0,60}):", first):
        heading = HEADINGS.get(title[1], title[1].upper())
        return heading, _example(rest) if heading == "EXAMPLES" else _terms(rest)
    return "DESCRIPTION", _example(lines) if first[0] == " " else [".PP", *map(_prose, lines)]


def page(name: str, command: Command, version: str, related: list[str]) -> str:
    """One man page. It has no date, so that builds are reproducible."""
    summary = command.summary[0].lower() + command.summary[1:]
    sections = {"NAME": [rf"{name} \- {summary}"]}
    for text in command.help.strip().split("\n\n"):
        heading, lines = _block(text)
        sections.setdefault(heading, []).extend(lines)
    sections["SEE ALSO"] = [",\n".join(f".BR {other} (1)" for other in related)]
    out = [f'.TH {name.upper()} 1 "" "cudl {version}" "cudl manual"', ".nh", ".ad l"]
    for heading, lines in sections.items():
        out += [f'.SH "{heading}"', *lines]
    return "\n".join(out) + "\n"


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("--pages", type=Path, nargs="+", help="cudl.1, then each cudl-NAME.1")
    parser.add_argument("--sources", type=Path, nargs="+")
    options = parser.parse_args()
    defined = read_commands(options.sources)
    first, *others = options.pages
    commands = {path: defined[path.stem.removeprefix("cudl-")] for path in others}
    for path, command in commands.items():
        path.write_bytes(page(path.stem, command, options.version, ["cudl"]).encode())
    rows = (f"  {p.stem.removeprefix('cudl-')}  {c.summary}" for p, c in commands.items())
    overview = Command(
        "Inspect, simulate and compile for the CUDA driver",
        OVERVIEW.format(commands="\n".join(rows)),
    )
    first.write_bytes(page("cudl", overview, options.version, [p.stem for p in others]).encode())


if __name__ == "__main__":
    main()
