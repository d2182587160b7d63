"""When `cudl occupancy` waits for a log on standard input."""

import json
import os
import subprocess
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

    def test_it_waits_for_a_silent_pipe_and_says_so(self):
        told = self.start("--arch", "9.0", "-", stdin=PIPE)
        guessed = self.start("--arch", "9.0", stdin=PIPE)
        self.assertIn(b"waiting for a build log", guessed.stderr.readline())
        self.assert_blocks(guessed, 6, LOG)
        self.assertEqual(self.assert_blocks(told, 6, LOG), b"")

    def test_a_kernel_that_options_describe_needs_no_input(self):
        tool = self.start("--arch", "9.0", "--regs", "16", stdin=PIPE)
        tool.wait(timeout=20)
        self.assert_blocks(tool, 8)

    def test_input_that_is_not_open_for_reading_is_no_log(self):
        with open(os.devnull, "wb") as nohup:
            self.assert_blocks(self.start("--arch", "9.0", stdin=nohup), 8)
        self.assert_blocks(self.start("--arch", "9.0", preexec_fn=lambda: os.close(0)), 8)


harness.main()
