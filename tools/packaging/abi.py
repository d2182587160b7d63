#!/usr/bin/env python3
"""Compares libcudl and its headers with the committed ABI baseline, or renews that baseline.

Only additions pass: functions, types, constants, and members at the end of a struct that starts
with its size. The baseline has three files. libcudl.abi is libabigail's view of the library.
headers.abi has what that lacks, such as the types that no function names. constants.tsv has the
value of each enumerator and macro.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import reference

ROOT = Path(__file__).resolve().parents[2]
LIBRARY, HEADERS, CONSTANTS = "libcudl.abi", "headers.abi", "constants.tsv"
ABIDW = (
    "abidw --exported-interfaces-only --drop-private-types --drop-undefined-syms --no-corpus-path "
    "--no-comp-dir-path --no-show-locs --no-elf-needed --no-parameter-names --type-id-style hash"
)


def output(*command: object, text: str = "") -> str:
    """What a command prints. Its failure ends the script."""
    words = list(map(str, command))
    done = subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"abi: {words[0]} failed")
    return done.stdout


class Build:
    """A built library and its public headers."""

    def __init__(self, library: Path, includes: list[Path], scratch: Path) -> None:
        self.library, self.includes, self.scratch = library, includes, scratch
        paths = sorted(path for folder in includes for path in folder.glob("cudl/*.h"))
        self.opening = "".join(f"#include <cudl/{path.name}>\n" for path in paths)
        text = "".join(path.read_text(encoding="utf-8") for path in paths)
        self.defined = set(re.findall(r"struct (\w+)\s*\{", text))
        self.entries = [entry for path in paths for entry in reference.read_header(path).entries]
        self.names = sorted({name for entry in self.entries for name in entry.names})

    def _compile(self, code: str, *flags: str) -> Path:
        made = self.scratch / "probe"
        paths = [f"-I{folder}" for folder in self.includes]
        output("gcc", "-g", *paths, *flags, "-xc", "-", "-o", made, text=self.opening + code)
        return made

    def _describe(self, library: Path) -> Element:
        folders = [word for folder in self.includes for word in ("--headers-dir", folder)]
        corpus = ElementTree.fromstring(output(*ABIDW.split(), *folders, library))
        for place, unit in enumerate(corpus.iter("abi-instr")):
            unit.set("path", str(place))
            for function in unit.findall("function-decl"):
                if not function.get("elf-symbol-id"):
                    unit.remove(function)
        self.hide_private_structs(corpus)
        return corpus

    def hide_private_structs(self, corpus: Element) -> None:
        """Makes opaque each struct that the public headers do not define.

        libabigail tells a public header by its file name alone, which a private one may share.
        """
        for struct in list(corpus.iter("class-decl")):
            name = struct.attrib["name"]
            if (
                name.startswith("cudl")
                and name not in self.defined
                and not struct.get("is-anonymous")
            ):
                del struct[:]
                struct.attrib.pop("size-in-bits", None)
                struct.set("is-declaration-only", "yes")

    def of_library(self) -> Element:
        """The exports, and the public types that they reach."""
        corpus = self._describe(self.library)
        if corpus.find(".//function-decl") is None:
            sys.exit(f"abi: {self.library} has no debug information; build it with -Ddebug=true")
        return corpus

    def of_headers(self, known: set[str]) -> Element:
        """The other types and functions, each as what an exported variable points to."""
        names = (name for name in self.names if name.islower() and name not in known)
        code = "".join(f"__typeof__({name}) *type_of_{name};\n" for name in names)
        return self._describe(self._compile(code, "-shared", "-fPIC"))

    def constants(self) -> dict[str, str]:
        """The value of each enumerator, and of each macro that takes no argument."""
        code = "\n".join(entry.code for entry in self.entries)
        calls = re.findall(r"^#define (\w+)\(", code, re.MULTILINE)
        lines = "".join(
            f'printf("{name}\\t%lld\\n", (long long){name});\n'
            for name in self.names
            if name.isupper() and name not in calls
        )
        program = self._compile(f"#include <stdio.h>\nint main(void)\n{{\n{lines}}}\n")
        return read_constants(output(program))


def read_constants(text: str) -> dict[str, str]:
    """Parses lines of a name and a value."""
    return dict(line.split("\t") for line in text.splitlines())


def _name(member: Element) -> str:
    return member[0].attrib["name"]


def drop_additions(old: Element, new: Element) -> None:
    """Takes lawful growth out of `new`, so that whatever difference is left is a fault.

    libabigail can suppress growth itself, but then also hides other changes to the same struct.
    """
    before = {s.get("name"): s for s in old.iter("class-decl") if len(s) and _name(s[0]) == "size"}
    for struct in new.iter("class-decl"):
        if (was := before.get(struct.get("name"))) is None:
            continue
        size, added = was.attrib["size-in-bits"], struct[len(was) :]
        # A member in what used to be padding would get an older program's garbage.
        if added and int(added[0].attrib["layout-offset-in-bits"]) >= int(size):
            del struct[len(was) :]
            struct.set("size-in-bits", size)
    known = {member.get("name") for member in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        enum[:] = [m for m in enum if m.tag != "enumerator" or m.get("name") in known]


def differences(baseline: Path, new: Element, scratch: Path) -> str:
    """libabigail's report, or nothing if only additions were made."""
    drop_additions(ElementTree.parse(baseline).getroot(), new)
    write(new, scratch / "new.abi")
    options = ["--no-default-suppression", "--no-added-syms", "--harmless"]
    command = ["abidiff", *options, str(baseline), str(scratch / "new.abi")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{baseline.name}:\n{done.stdout}{done.stderr}" if done.returncode else ""


def late_additions(old: Element, new: Element) -> str:
    """Names each new function that claims a released version, which an older library also has."""
    released = {symbol.get("name"): symbol.get("version") for symbol in old.iter("elf-symbol")}
    return "".join(
        f"{symbol.get('name')} is new, so src/cudl.map must list it in a new node\n"
        for symbol in new.iter("elf-symbol")
        if symbol.get("name") not in released and symbol.get("version") in released.values()
    )


def write(corpus: Element, path: Path) -> None:
    """Saves a corpus. libabigail knows its own files by their single quotes."""
    text = ElementTree.tostring(corpus, encoding="unicode")
    path.write_text(text.replace('"', "'").replace(" />", "/>") + "\n", encoding="utf-8")


def update(build: Build, baseline: Path) -> None:
    """Makes this build the baseline."""
    baseline.mkdir(parents=True, exist_ok=True)
    library = build.of_library()
    write(library, baseline / LIBRARY)
    kinds = ("typedef-decl", "function-decl")
    known = {element.attrib["name"] for element in library.iter() if element.tag in kinds}
    write(build.of_headers(known), baseline / HEADERS)
    lines = (f"{name}\t{value}\n" for name, value in build.constants().items())
    (baseline / CONSTANTS).write_text("".join(lines), encoding="utf-8")


def check(build: Build, baseline: Path) -> str:
    """Everything that differs from the baseline and is no addition."""
    library = build.of_library()
    report = late_additions(ElementTree.parse(baseline / LIBRARY).getroot(), library)
    report += differences(baseline / LIBRARY, library, build.scratch)
    report += differences(baseline / HEADERS, build.of_headers(set()), build.scratch)
    now = build.constants()
    for name, value in read_constants((baseline / CONSTANTS).read_text(encoding="utf-8")).items():
        if now.get(name) != value:
            report += f"{name} was {value}, and is {now.get(name, 'gone')}\n"
    return report


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["check", "update"])
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="with debug information")
    parser.add_argument("--source", type=Path, default=ROOT)
    options = parser.parse_args()
    baseline = options.source / "tests" / "data" / "abi"
    includes = [options.source / "include", options.build / "include"]
    with tempfile.TemporaryDirectory() as scratch:
        build = Build(options.build / "src" / "libcudl.so", includes, Path(scratch))
        if options.action == "update":
            update(build, baseline)
            return 0
        report = check(build, baseline)
    print(f"{report}The ABI changed by more than additions." if report else "The ABI holds.")
    return bool(report)


if __name__ == "__main__":
    sys.exit(main())
