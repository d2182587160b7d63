"""What every command has in common."""

import os
import pty
import re
import subprocess
import unittest

import harness

COMMANDS = re.findall(r"^  (\w+) {2,}[A-Z]", harness.cudl("--help").stdout, re.MULTILINE)


def on_terminal(**env):
    ours, theirs = pty.openpty()
    kept = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env = {**kept, "TERM": "xterm", "CUDL_DRIVER": "/nonexistent", **env}
    subprocess.run(harness.runnable(harness.TOOL, "doctor"), stdout=theirs, env=env, check=False)
    output = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return output


class Usage(unittest.TestCase):
    def test_every_command_has_help_with_an_example(self):
        self.assertIn("doctor", COMMANDS)
        for command in COMMANDS:
            for option in ("--help", "-h"):
                done = harness.cudl(command, option)
                self.assertEqual(done.returncode, 0, command)
                self.assertRegex(done.stdout, rf"(?s)^Usage: cudl {command}.*Examples?:\n.*cudl")

    def test_wrong_usage_exits_2_and_names_the_cause(self):
        cases = [(["frobnicate"], "frobnicate"), (["doctor", "extra"], "extra"), ([], "Usage")]
        cases += [(["audit", "--cuda"], "--cuda needs a value"), (["symbols", "-xy"], "-x")]
        cases += [([command, "--nonsense"], "--nonsense") for command in COMMANDS]
        for arguments, cause in cases:
            done = harness.cudl(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
            self.assertIn(cause, done.stderr)

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn(b"\033[", on_terminal())
        self.assertNotIn(b"\033[", on_terminal(NO_COLOR="1"))
        piped = harness.cudl("doctor", env={"TERM": "xterm", "CUDL_DRIVER": "/nonexistent"})
        self.assertNotIn("\033[", piped.stdout)

    def test_any_path_stays_text_in_json(self):
        path = '/no/é "x" \\ \x01\t\udcff'
        report = harness.cudl_json("doctor", env={"CUDL_DRIVER": path})
        self.assertEqual(report["candidates"][0]["path"], path.replace("\udcff", "\ufffd"))

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                harness.runnable(harness.TOOL, "--help"), stdout=full, stderr=subprocess.PIPE
            )
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    harness.main()
