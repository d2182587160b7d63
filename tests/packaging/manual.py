"""Every C sample in the manual compiles, and every relative link leads somewhere.

A sample with main() is linked alone. The others are fragments: each sees the usual headers, the
fragments before it on its page, and what a `<!-- given: DECLARATIONS -->` line above it declares.
"""

import re
import shutil
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

import harness

PAGES = sorted([*harness.SOURCE.glob("*.md"), *(harness.SOURCE / "docs").rglob("*.md")])
FENCE = re.compile(r"(?:<!-- given:([^\0]*?)-->\s*)?^( *)```(\w*)\n(.*?)^\2```", re.M | re.S)
# What may only stand at file scope: a directive, or a function with its brace on a line of its own.
OUTER = re.compile(r"^#(?:.*\\\n)*.*\n|^\w[^;{}]*?\)\n\{\n(?s:.*?)^\}\n", re.MULTILINE)
HEADERS = "cudl/cudl.h cudl/sim.h assert.h dlfcn.h inttypes.h stdio.h stdlib.h string.h"
COMPILE = ["cc", "-std=gnu11", "-Wall", "-Wextra", "-Werror"]
COMPILE += [f"-I{tree}/include" for tree in (harness.SOURCE, harness.BUILD)]


def samples(text):
    """Each sample's given declarations, its first line's number and its code."""
    for match in FENCE.finditer(text):
        if match[3] == "c":
            code = re.sub(rf"^{match[2]}", "", match[4], flags=re.MULTILINE)
            yield match[1] or "", text.count("\n", 0, match.start(4)) + 1, code


def is_program(code):
    return "int main(" in code


def join_fragments(name, fragments):
    """One C file, in which each fragment is a block inside the one before."""
    outer = "".join(f"#include <{header}>\n" for header in HEADERS.split())
    inner = ""
    for given, line, code in fragments:
        for part in OUTER.finditer(code):
            outer += f'#line {line + code.count(chr(10), 0, part.start())} "{name}"\n{part[0]}'
        rest = OUTER.sub(lambda part: "\n" * part[0].count("\n"), code)
        if rest.strip():
            inner += f'{{ {given} {{\n#line {line} "{name}"\n{rest}'
        else:
            outer = outer.replace("#line", f"{given}\n#line", 1)
    closing = "}" * 2 * inner.count("#line")
    return f"{outer}int fragments(void)\n{{\n{inner}{closing}\nreturn 0;\n}}\n"


def compile_errors(name, text, folder):
    found = list(samples(text))
    jobs = []
    for _, line, code in found:
        if is_program(code):
            link = [f"-L{harness.BUILD}/src", "-lcudl", "-ldl", "-pthread", "-o", folder / "sample"]
            jobs.append((f'#line {line} "{name}"\n{code}', link))
    if fragments := [sample for sample in found if not is_program(sample[2])]:
        lenient = ["-Wno-unused", "-Wno-uninitialized", "-fsyntax-only"]
        jobs.append((join_fragments(name, fragments), lenient))
    return "".join(
        harness.run(*COMPILE, "-xc", "-", *flags, input=code).stderr for code, flags in jobs
    )


def anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page, text):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text))
    for link in re.findall(r"\]\((?!\w+:)([^) ]+)", prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            yield f"{page.name}: {link}"


class Manual(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.pages = {page: page.read_text(encoding="utf-8") for page in PAGES}

    def test_every_sample_compiles(self):
        count = sum(len(list(samples(text))) for text in self.pages.values())
        self.assertEqual(count, len(re.findall("```[cC]\n", "".join(self.pages.values()))))
        self.assertGreater(count, 0)
        errors = (compile_errors(page.name, text, self.folder) for page, text in self.pages.items())
        if report := "".join(errors):
            self.fail(report)

    def test_every_link_leads_somewhere(self):
        self.assertEqual([x for item in self.pages.items() for x in broken_links(*item)], [])

    def test_a_wrong_sample_is_reported_at_its_line(self):
        page = "<!-- given: size_t slot; -->\n```c\ncudl_table_entry(slot);\n```\n"
        self.assertEqual(compile_errors("p.md", page, self.folder), "")
        for wrong in ("cudl_table_entry();", "cudl_gone();", "int main(void) { return gone; }"):
            errors = compile_errors("p.md", f"{page}```c\n{wrong}\n```\n", self.folder)
            self.assertIn("p.md:6:", errors)

    def test_a_wrong_link_is_reported(self):
        page = self.folder / "p.md"
        page.write_text("## The `top`?\n[a](#the-top) [b](p.md#gone) [c](gone.md) [d](p.md)")
        found = broken_links(page, page.read_text())
        self.assertEqual(list(found), ["p.md: p.md#gone", "p.md: gone.md"])


if __name__ == "__main__":
    harness.main()
