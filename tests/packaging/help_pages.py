"""The man pages and the bash completion agree with what the tool says of itself."""

import re
import shutil
import unittest

import harness

PAGES = harness.BUILD / "tools" / "packaging"
COMPLETION = harness.SOURCE / "tools" / "packaging" / "cudl.bash"
COMMANDS = re.findall(r"^  (\w+)  +[A-Z]", harness.cudl("--help").stdout, re.MULTILINE)
HELP = {command: harness.cudl(command, "--help").stdout for command in COMMANDS}
COMPLETE = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_cudl "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """


def words_of_page(name):
    roff = re.sub(r"^\.\w+|\\&|\\f[BR]|\\\(ga", "", (PAGES / name).read_text(), flags=re.MULTILINE)
    for escape, letter in {
        r"\-": "-",
        r"\(aq": "'",
        r"\(ha": "^",
        r"\(ti": "~",
        r"\e": "\\",
    }.items():
        roff = roff.replace(escape, letter)
    return " ".join(roff.split())


def complete(*words):
    command = ["bash", "-c", COMPLETE, "bash", COMPLETION, harness.TOOL, *words]
    return harness.run(*command, check=True).stdout.split()


class ManPages(unittest.TestCase):
    def test_each_holds_every_line_of_its_help(self):
        self.assertIn("doctor", COMMANDS)
        for command, text in HELP.items():
            page = words_of_page(f"cudl-{command}.1")
            for line in text.removeprefix("Usage:").replace("`", "").splitlines():
                if not re.fullmatch(r"[A-Z][^.]*:", line):
                    self.assertIn(" ".join(line.split()), page)

    def test_the_first_names_all_the_others(self):
        for command in COMMANDS:
            self.assertIn(f"cudl-{command} (1)", words_of_page("cudl.1"))

    def test_groff_has_no_complaint(self):
        if not shutil.which("groff"):
            self.skipTest("needs groff")
        for page in PAGES.glob("*.1"):
            self.assertEqual(harness.run("groff", "-man", "-Tutf8", "-ww", "-z", page).stderr, "")


class Completion(unittest.TestCase):
    def test_it_offers_the_commands(self):
        self.assertEqual(complete(""), ["--help", "--version", *COMMANDS])
        self.assertEqual(complete("doc"), ["doctor"])

    def test_it_offers_each_option_that_the_help_lists(self):
        for command, text in HELP.items():
            listed = re.findall(r"^ {2,6}(?:-\w[^,]*, )?(--[\w-]+)", text, re.MULTILINE)
            self.assertEqual(complete(command, "--"), ["--help", *listed])
        self.assertEqual(complete("audit", "--json", "--c"), ["--cuda"])

    def test_it_leaves_values_and_unknown_commands_to_file_names(self):
        self.assertEqual(complete("audit", "--cuda", ""), [])
        self.assertEqual(complete("unknown", "--"), [])

    def test_it_completes_the_program_that_the_simulator_runs(self):
        self.assertIn("bash", complete("sim", "--", "bas"))
        self.assertEqual(complete("sim", "--", "bash", "--cu"), [])


if __name__ == "__main__":
    harness.main()
