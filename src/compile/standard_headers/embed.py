"""Writes the C file that holds the standard headers: embed.py OUTPUT HEADER.in..."""

import hashlib
import sys
from pathlib import Path


def characters(text: str) -> str:
    """A string literal would do, but ISO C lets a compiler refuse one of over 4,095 bytes."""
    return ",\n".join(",".join(map(str, f"{line}\n".encode())) for line in text.splitlines())


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])
    headers = {path.stem: path.read_text(encoding="ascii") for path in sorted(inputs)}
    digest = hashlib.sha256(repr(headers).encode()).hexdigest()[:16]
    lines = [
        '#include "compile/standard_headers.h"',
        f'const char cudli_standard_headers_digest[] = "{digest}";',
        "const struct cudli_standard_header cudli_standard_headers[] = {",
        *(f'{{"{name}", (const char[]){{{characters(t)}, 0}}}},' for name, t in headers.items()),
        "{NULL, NULL},",
        "};",
    ]
    output.write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
