"""The one-file form of the loader and the drop-in."""

import sys

import consumer
import harness

GENERATOR = harness.SOURCE / "tools" / "packaging" / "one_file.py"
STRICT = "-std=c11 -Wall -Wextra -Wshadow -Werror"


class OneFile(consumer.Consumer):
    def setUp(self):
        self.folder = self.project("one-file", "make")
        harness.run(sys.executable, GENERATOR, self.folder, check=True)

    def test_it_serves_programs_and_plugins_and_exports_nothing(self):
        harness.run("make", "-C", self.folder, f"CFLAGS={STRICT}", env=consumer.CLEAN, check=True)
        self.check_programs(self.folder, shared=False)
        self.check_plugin(self.folder, shared=False)

    def test_the_trace_and_the_drop_in_can_be_left_out(self):
        flags = f"CFLAGS={STRICT} -DCUDL_WITH_TRACE=0 -DCUDL_WITH_DROPIN=0"
        harness.run("make", "-C", self.folder, flags, "api", env=consumer.CLEAN, check=True)
        self.check_runs("CUDA 11040 with 2 devices\n", self.folder / "api", env={})
        names = harness.run("nm", self.folder / "cudl.o", check=True).stdout
        self.assertNotRegex(names, " (cuInit|cudli_trace_call)\n")


if __name__ == "__main__":
    harness.main()
