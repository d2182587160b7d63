"""Writes the calls that exports.c makes: write_calls.py REGISTRY MAJOR OUTPUT."""

import re
import sys
from pathlib import Path

registry, major, output = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
sys.path.insert(0, str(registry / "generator"))
import open_cudart  # noqa: E402

# These change the process for the calls after them, or have scenarios of their own.
LEFT_OUT = re.compile(r"^__|DeviceReset|ThreadExit|BeginCapture_ptsz|LastError|SetLimit|Profiler")


def argument(index, type_):
    type_ = re.sub(r"\benum \w+", "int", type_)
    if type_.endswith("*") and "VdpGetProcAddress" not in type_:
        return f"with_memory ? (void *)scratch[{index}] : NULL"
    return f"({type_}){{0}}"


text, rows = "", ""
for export in open_cudart.read_exports(registry, major):
    if export.result == "cudaError_t" and not LEFT_OUT.search(export.name):
        arguments = ", ".join(argument(*each) for each in enumerate(export.parameters))
        text += f"static int try_{export.name}(__attribute__((unused)) bool with_memory)\n"
        callee = f"OLDER({export.name})" if export.group == open_cudart.OLDER else export.name
        text += f"{{\n    return {callee}({arguments});\n}}\n"
        rows += f'    {{"{export.name}", try_{export.name}}},\n'
output.write_text(f"{text}static const struct call calls[] = {{\n{rows}}};\n")
