"""run_tests.py BUILD [ARGUMENT]...: runs `meson test`, then says what was skipped and why."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

# A user's own settings would change what the tests see.
SETTINGS = re.compile(r"CUDL_(?!TEST_)|CUDA_VISIBLE_DEVICES")


def tally(log: Path) -> tuple[int, int, Counter[str]]:
    """How many cases passed and failed, and how many were skipped for each reason."""
    passed = failed = 0
    skipped: Counter[str] = Counter()
    for test in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
        reason, wrong = "no reason given", 0
        for line in test["stdout"].splitlines():
            if line.startswith("# skipped: "):
                reason = line.removeprefix("# skipped: ")
            elif match := re.match(r"(?:not )?ok \d+.*# SKIP (.*)", line):
                # cmocka puts the test's name here, and the reason on the line before.
                skipped[match[1] if " " in match[1] else reason] += 1
            else:
                passed += bool(re.match(r"ok \d", line))
                wrong += bool(re.match(r"not ok \d", line))
        failed += wrong or test["result"] not in ("OK", "SKIP")
    return passed, failed, skipped


def main() -> int:
    """The command line."""
    build = Path(sys.argv[1])
    log = build / "meson-logs" / "testlog.json"
    log.unlink(missing_ok=True)
    command = ["meson", "test", "-C", str(build), "--no-rebuild", "--print-errorlogs"]
    clean = {name: value for name, value in os.environ.items() if not SETTINGS.match(name)}
    status = subprocess.run([*command, *sys.argv[2:]], env=clean, check=False).returncode
    if log.exists():
        passed, failed, skipped = tally(log)
        for reason, count in skipped.most_common():
            print(f"Skipped {count}: {reason}")
        print("The driver in these tests is simulated; tools/test-gpu runs them on a GPU.")
        print(f"{passed} passed, {failed} failed, {sum(skipped.values())} skipped")
        if passed:
            return status
    print("No test passed.")
    return status or 1


if __name__ == "__main__":
    sys.exit(main())
