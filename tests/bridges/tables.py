"""The manual lists the bridges of bridges.tsv, and values.tsv agrees with NVIDIA's headers."""

import re
import sys
import unittest

import harness

sys.path.insert(0, str(harness.SOURCE / "loader" / "registry" / "generator"))

import bridges
import values

KINDS = values.read(harness.SOURCE / "loader" / "registry" / "values.tsv")
# These are dated for one call, or are not in the enumeration that their name suggests.
APART = ("allocation_location", "stream_attribute", "launch_attribute", "host_sync_mode")
APART += ("split_flag", "dma_buf_flag", "child_ownership")
NOT_VALUES = re.compile(r"_MAX$|_NUM_|_MASK$|RESERVED_16|TYPE_NONE$|CAN_USE_|LIGHTWEIGHT_FLAGS")


def headers():
    """The version and the text, without comments, of each reference cuda.h, oldest first."""
    found = []
    for folder in harness.references("toolkits").iterdir():
        major, minor = map(int, folder.name.split("."))
        text = (folder / "include" / "cuda.h").read_text(encoding="utf-8", errors="replace")
        found.append((major * 1000 + minor * 10, re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)))
    return sorted(found)


def enumerations(text):
    bodies = re.findall(r"\benum\b[^{;]*\{(.*?)\}", text, re.DOTALL)
    return [set(re.findall(r"(?:^|,)\s*([A-Za-z]\w+)", body)) for body in bodies]


class Manual(unittest.TestCase):
    maxDiff = None
    page = bridges.PAGE.read_text(encoding="utf-8")

    def test_the_table_of_bridges_is_current(self):
        cure = "Run loader/registry/generator/bridges.py --manual"
        self.assertEqual(self.page, bridges.with_current_table(self.page), cure)

    def test_a_row_that_is_missing_or_wrong_is_noticed(self):
        for wrong in (
            re.sub(r"\| `cuFuncLoad`.*\n", "", self.page),
            self.page.replace("| 12.5 |", "| 12.6 |"),
        ):
            self.assertNotEqual(wrong, bridges.with_current_table(wrong))

    def test_every_hint_that_is_dropped_is_listed(self):
        dropped = [value for rows in KINDS.values() for value in rows if "drop" in value.cudl]
        unlisted = [
            v.name for v in dropped if v.kind != "dot_flag" and f"`{v.name}`" not in self.page
        ]
        self.assertEqual(unlisted, [])


class Values(unittest.TestCase):
    maxDiff = None

    def test_each_value_is_in_the_headers_from_its_release_on(self):
        named = [
            v
            for kind, rows in KINDS.items()
            for v in rows
            if "." not in v.name and kind != APART[0]
        ]
        wrong = []
        for version, text in headers():
            names = set(re.findall(r"\w+", text))
            numbers = dict(re.findall(r"\b(C\w+)\s*(?:=| )\s*(0x[0-9a-fA-F]+|\d+)\s*[,\n]", text))
            for value in named:
                # 11.7 has the priority under the name of a kernel node's attribute.
                renamed = "CAN_USE_" in value.name or (version, value.name) == (
                    11070,
                    "CU_LAUNCH_ATTRIBUTE_PRIORITY",
                )
                number = int(numbers.get(value.name, str(value.number)), 0)
                if not renamed and (
                    (value.name in names) != (value.since <= version) or number != value.number
                ):
                    wrong.append((value.name, version))
        self.assertGreater(len(named), 200)
        self.assertEqual(wrong, [])

    def test_no_later_enumerator_of_a_listed_kind_is_missing(self):
        each = [enumerations(text) for _, text in headers()]
        missing = set()
        for kind, rows in KINDS.items():
            names = {value.name for value in rows}
            newest = next((found for found in each[-1] if names & found), set())
            first = next((found for version in each for found in version if found & newest), set())
            if kind not in APART or kind == "launch_attribute":
                missing |= {name for name in newest - first - names if not NOT_VALUES.search(name)}
        self.assertEqual(missing, set())


if __name__ == "__main__":
    harness.main()
