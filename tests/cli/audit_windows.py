"""cudl audit, on Windows' programs and objects. The files follow Microsoft's "PE Format"."""

import random
import struct
import unittest

import harness

X64 = 0x8664
SECTION_ADDRESS, SECTION_OFFSET = 0x1000, 0x200


def program(imports, delayed):
    """A PE file with one section, which holds both lists of imports."""
    section = bytearray(0x100)

    def place(content):
        section.extend(content)
        return SECTION_ADDRESS + len(section) - len(content)

    def describe(library, names):
        entries = [place(b"\0\0" + name.encode() + b"\0") for name in names]
        entries = [1 << 63 | 7, *entries, 0]  # the first is imported by number
        return place(library.encode() + b"\0"), place(struct.pack(f"<{len(entries)}Q", *entries))

    for index, (name, entries) in enumerate(describe(*each) for each in imports.items()):
        struct.pack_into("<5I", section, 20 * index, entries, 0, 0, name, 0)
    for index, (name, entries) in enumerate(describe(*each) for each in delayed.items()):
        struct.pack_into("<5I", section, 0x80 + 32 * index, 1, name, 0, 0, entries)
    directories = [0] * 32
    directories[2 * 1], directories[2 * 13] = SECTION_ADDRESS, SECTION_ADDRESS + 0x80
    optional = struct.pack("<H106xI32I", 0x20B, 16, *directories)
    headers = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", X64, 1, len(optional)) + optional
    headers += struct.pack("<12x3I16x", SECTION_ADDRESS, len(section), SECTION_OFFSET)
    return headers.ljust(SECTION_OFFSET, b"\0") + section


def unit(symbols):
    """A COFF object with only a symbol table. Each name maps to its section; 0 is undefined."""
    records, strings = b"", b""
    for name, section in symbols.items():
        field = name.encode() if len(name) <= 8 else struct.pack("<4xI", 4 + len(strings))
        strings += name.encode() + b"\0"
        records += struct.pack("<8s4xH2xBB", field, section, 2, 0)
    header = struct.pack("<H6xII4x", X64, 20, len(symbols))
    return header + records + struct.pack("<I", 4 + len(strings)) + strings


PROGRAM = program(
    {"NVCUDA.dll": ["cuInit"], "mine.dll": ["cuMine"], "cudart64_12.dll": ["cudaMalloc"]},
    {"nvcuda.dll": ["cuMemAllocAsync"]},
)
UNIT = unit({"cuInit": 0, "__imp_cuMemAllocAsync": 0, "cuLaunchKernelEx": 1})


class Windows(unittest.TestCase):
    def test_calls_are_read_from_a_program_and_from_an_object(self):
        for content in (PROGRAM, UNIT):
            report = harness.cudl_json("audit", input=content)
            self.assertEqual([c["symbol"] for c in report["calls"]], ["cuInit", "cuMemAllocAsync"])

    def test_the_runtime_counts_and_another_dlls_names_do_not(self):
        for version, missing in (("11.8", ["cudart64_12.dll"]), ("12.0", [])):
            report = harness.cudl_json("audit", "--cuda", version, input=PROGRAM)
            self.assertEqual((report["missing"], report["ok"]), (missing, not missing))

    def test_a_cut_file_is_refused_and_a_damaged_one_never_crashes_it(self):
        dice = random.Random(1)
        for sound in (PROGRAM, UNIT):
            self.assertIn("cut short", harness.cudl("audit", input=sound[:-3]).stderr)
            for _ in range(3 if harness.EMULATOR else 60):
                content = bytearray(sound)
                for _ in range(len(sound) // 40):
                    content[dice.randrange(2, len(sound))] = dice.choice(b"\0\1\x10\xff")
                self.assertIn(harness.cudl("audit", input=bytes(content)).returncode, (0, 2))


harness.main()
