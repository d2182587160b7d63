"""When `cudl occupancy` waits for a log on standard input."""

import json
import os
import subprocess
import sys
import unittest

import harness

LOG = b"Compiling entry function 'k' for 'sm_90'\nptxas info : Used 40 registers\n"
PIPE = subprocess.PIPE


class Pipes(unittest.TestCase):
    def start(self, *arguments, **options):
        command = harness.runnable(harness.TOOL, "occupancy", "--block", "256", "--json")
        tool = subprocess.Popen([*command, *arguments], stdout=PIPE, stderr=PIPE, **options)
        self.addCleanup(tool.kill)
        return tool

    def assert_blocks(self, tool, blocks, data=None):
        output, errors = tool.communicate(data, timeout=20)
        self.assertEqual(tool.returncode, 0, errors)
        self.assertEqual(json.loads(output)["blocks_per_sm"], blocks)
        return errors

    def test_an_idle_pipe_is_passed_over_and_a_slow_command_is_not(self):
        compiler = subprocess.Popen(
            [sys.executable, "-c", "import sys; sys.stderr.write(sys.stdin.read())"],
            stdin=PIPE,
            stderr=PIPE,
        )
        self.addCleanup(compiler.kill)
        fed = self.start("--arch", "9.0", stdin=compiler.stderr)
        told = self.start("--arch", "9.0", "-", stdin=PIPE)

        # One after the other, so that the two above meet twice the silence that ends a wait.
        idle = self.start("--arch", "9.0", stdin=PIPE)
        idle.wait(timeout=20)
        self.assertIn(b"give - to wait", self.assert_blocks(idle, 8))
        needy = self.start(stdin=PIPE)
        self.assertIn(b"waiting for a build log", needy.stderr.readline())

        self.assert_blocks(needy, 6, LOG)
        self.assertEqual(self.assert_blocks(told, 6, LOG), b"")
        compiler.stdin.write(LOG)
        compiler.stdin.close()
        self.assertEqual(self.assert_blocks(fed, 6), b"")

    def test_input_that_is_not_open_for_reading_is_no_log(self):
        with open(os.devnull, "wb") as nohup:
            self.assert_blocks(self.start("--arch", "9.0", stdin=nohup), 8)
        self.assert_blocks(self.start("--arch", "9.0", preexec_fn=lambda: os.close(0)), 8)


harness.main()
