"""NVIDIA's headers, as the referee."""

import harness


def each():
    """The version and include folder of every reference toolkit, oldest first."""
    found = []
    for folder in harness.references("toolkits").iterdir():
        major, minor = map(int, folder.name.split("."))
        found.append((major * 1000 + minor * 10, folder / "include"))
    return sorted(found)


def compiler(command, language, include, source, *flags):
    folders = [include, harness.SOURCE / "include", harness.BUILD / "include"]
    folders += [harness.SOURCE / "loader", harness.BUILD / "loader", harness.SOURCE]
    arguments = [f"-I{folder}" for folder in folders]
    return harness.run(
        command, "-x", language, "-w", *arguments, *flags, "-", input=source, env={"LC_ALL": "C"}
    )
