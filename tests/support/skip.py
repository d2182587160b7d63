"""skip.py NAME REASON: stands in for a test that cannot run on this platform."""

import sys

print(f"1..1\nok 1 - {sys.argv[1]} # SKIP {sys.argv[2]}")
sys.exit(77)
