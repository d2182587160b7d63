"""Every constant and struct that cudl declares for itself agrees with every cuda.h.

CUDL_X is held to CU_X or CUDA_X wherever that exists, and must have such a match if its enum's
comment says "Mirrors". A struct is held to the type after "Layout of", and a field to the member
that its comment names.
"""

import re
import unittest

import harness
import toolkits

HEADERS = [
    *sorted((harness.SOURCE / "include" / "cudl").glob("*.h")),
    harness.BUILD / "loader" / "abi" / "constants.h",
    harness.BUILD / "loader" / "abi" / "structs.h",
]
COMMENT = r"/\*((?:(?!\*/).)*)\*/"

# CUDA 12.0 gave these names new values. cudl has the new ones, and bridges the old.
MOVED = ("ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS ", "ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR ")

COPY_END = {
    "x_bytes": "XInBytes",
    "y": "Y",
    "z": "Z",
    "level": "LOD",
    "type": "MemoryType",
    "host": "Host",
    "device": "Device",
    "array": "Array",
    "pitch": "Pitch",
    "height": "Height",
}


def same_place(own, field, theirs, member, sized=True):
    claim = f"offsetof({own}, {field}) == offsetof({theirs}, {member})"
    sizes = f" && sizeof((({own} *)0)->{field}) == sizeof((({theirs} *)0)->{member})"
    return claim + sizes * sized


def constant_claims(text, names):
    for comment, body in re.findall(
        rf"(?:{COMMENT}\s*)?(?:typedef )?enum \w* ?\{{(.*?)\}}", text, re.S
    ):
        for name in re.findall(r"^\s*CUDL_(\w+)", re.sub(COMMENT, "", body, flags=re.S), re.M):
            match = next((n for n in (f"CU_{name}", f"CUDA_{name}") if n in names), None)
            if match or "Mirrors" in comment:
                yield f"(long long)CUDL_{name} == (long long){match or 'CU_' + name}"


def struct_claims(text):
    pattern = rf"{COMMENT}\s*(?:typedef )?((?:struct|union) \w+) \{{(.*?)\n\}}"
    for comment, own, body in re.findall(pattern, text, re.S):
        types = re.findall(r"(?:Layout|and) of (CU\w+)", " ".join(comment.replace("*", "").split()))
        for theirs in types:
            aligned = f" && _Alignof({own}) == _Alignof({theirs})"
            grew = theirs == "CUdevResource"  # its alignment did, in CUDA 13.1
            yield f"sizeof({own}) == sizeof({theirs})" + ("" if grew else aligned)
            fields = r"^\s*(.*?)(\w+)(?:\[\w+\])*;\s*/\* ([\w.\[\]]+)[^*]*\*/"
            for kind, field, member in re.findall(fields, body, re.M):
                nested = re.match(r"(struct \w+|cudl_dim3) $", kind) or field == "sm_counts"
                # Older releases reserve more, since they use less.
                if field != "reserved":
                    yield same_place(own, field, theirs, member, sized=not nested)


def copy_claims():
    for end, prefix in (("from", "src"), ("to", "dst")):
        own = "struct cudli_copy3d"
        yield same_place(own, f"{end}.context", "CUDA_MEMCPY3D_PEER", f"{prefix}Context")
        for field, member in COPY_END.items():
            for theirs in ("CUDA_MEMCPY3D", "CUDA_MEMCPY3D_PEER"):
                yield same_place(own, f"{end}.{field}", theirs, prefix + member)


def all_claims():
    headers = "".join((include / "cuda.h").read_text() for _, include in toolkits.each())
    names = set(re.findall(r"\bCU(?:DA)?_\w+", headers))
    # The generated constants include counters that move with each release, which no code uses.
    sources = (
        p for top in ("loader", "src", "tools") for p in (harness.SOURCE / top).rglob("*.[ch]")
    )
    used = set(
        re.findall(r"\bCUDL_(\w+)", "".join(p.read_text() for p in (*sources, *HEADERS[:-2])))
    )
    names = {name for name in names if name.partition("_")[2] in used}
    claims = [*copy_claims(), "CUDL_STREAM_LEGACY == CU_STREAM_LEGACY"]
    claims.append("CUDL_STREAM_PER_THREAD == CU_STREAM_PER_THREAD")
    for header in HEADERS:
        text = header.read_text()
        claims += [*constant_claims(text, names), *struct_claims(text)]
    return claims


def judge(claims, include):
    """The claims that hold and those that fail. One about what a toolkit lacks is in neither."""
    lines = ["#include <cuda.h>", "#include <cudaEGL.h>", *(f'#include "{h}"' for h in HEADERS)]
    for number, claim in enumerate(claims):
        lines.append(f'_Static_assert(!({claim}), "holds {number}");')
        lines.append(f'_Static_assert({claim}, "fails {number}");')
    flags = ("-fsyntax-only", "-fno-diagnostics-show-caret", "-D__CUDA_API_VERSION_INTERNAL")
    said = toolkits.compiler("gcc", "c", include, "\n".join(lines), *flags).stderr
    return [
        {claims[int(n)] for n in re.findall(rf'assertion failed: "{verdict} (\d+)"', said)}
        for verdict in ("holds", "fails")
    ]


class Layouts(unittest.TestCase):
    def test_every_constant_size_and_offset_agrees(self):
        claims = all_claims()
        self.assertGreater(len(claims), 600)
        unchecked = set(claims)
        for version, include in toolkits.each():
            held, failed = judge(claims, include)
            unchecked -= held
            if version < 12000:
                failed = {claim for claim in failed if not any(name in claim for name in MOVED)}
            with self.subTest(version=version):
                self.assertEqual(failed, set())
        self.assertEqual(unchecked, set())

    def test_a_planted_wrong_value_or_offset_fails(self):
        planted = [
            "CUDL_ERROR_NO_DEVICE == CUDA_ERROR_INVALID_DEVICE",
            same_place("struct cudli_fill_node", "width", "CUDA_MEMSET_NODE_PARAMS", "height"),
        ]
        self.assertEqual(judge(planted, toolkits.each()[-1][1]), [set(), set(planted)])


if __name__ == "__main__":
    harness.main()
