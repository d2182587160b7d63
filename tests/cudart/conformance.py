"""The open libcudart's tables and types agree with NVIDIA's headers of CUDA 12.9 and 13.0."""

import difflib
import functools
import re
import sys
import unittest

import harness

REGISTRY = harness.SOURCE / "loader" / "registry"
sys.path.insert(0, str(REGISTRY / "generator"))
import c_parser  # noqa: E402
import declarations  # noqa: E402
import headers  # noqa: E402
import layout  # noqa: E402
import model  # noqa: E402
import open_cudart  # noqa: E402

OWN = harness.BUILD / "src" / "dropin" / "cudart"
INTEROP = ("cuda_gl_interop.h", "cuda_egl_interop.h", "cuda_vdpau_interop.h")
NVIDIAS = headers.Library(
    ("cuda_runtime_api.h", *INTEROP), r"(driver_types|(texture|surface)_types|cuda_\w+)\.h"
)
# Types from outside those headers. Only their sizes matter.
OUTSIDE = """typedef struct { unsigned x; unsigned y; unsigned z; } dim3;
    typedef unsigned GLuint; typedef unsigned GLenum; typedef int EGLint; typedef void *EGLImageKHR;
    typedef void *EGLStreamKHR; typedef void *EGLSyncKHR; typedef unsigned VdpDevice;
    typedef unsigned VdpOutputSurface; typedef unsigned VdpVideoSurface;"""
layout.SIZES["long"] = 8  # The open libcudart is for Linux only.

# Enumerators that mean the same as the driver's of the same value, under an unlike name.
RENAMED = re.compile(
    r"cudaDevAttr(HostRegisterReadOnlySupported|MaxTexture3D\w+Alt)|cudaSharedMemBankSizeFourByte"
    r"|cudaResViewFormat(Uns|S)igned(Char|Short|Int)\d"
)
# The flags that are macros, by their prefixes in the runtime and in the driver.
FLAGS = {
    "cudaHostAlloc": "CU_MEMHOSTALLOC_",
    "cudaHostRegister": "CU_MEMHOSTREGISTER_",
    "cudaStream(?=Default|NonBlocking)": "CU_STREAM_(?=DEFAULT|NON_BLOCKING)",
    "cudaEvent": "CU_EVENT_(?!SCHED)",
    "cudaDevice(?=Sched|Map|Lmem|Sync)": "CU_CTX_",
    "cudaArray(?!SparseProp)": "CUDA_ARRAY3D_",
    "cudaMemAttach": "CU_MEM_ATTACH_",
    "cudaOccupancy": "CU_OCCUPANCY_",
    "cudaIpcMem": "CU_IPC_MEM_",
}


@functools.cache
def nvidias(major):
    """The declarations and the functions of NVIDIA's headers."""
    folders = [
        harness.references(f"toolkits/{'12.9' if major == 12 else '13.0'}") / "include",
        harness.references("wheels/12") / "nvidia" / "cuda_nvcc" / "include",
    ]
    release = headers.Release(NVIDIAS, folders)
    outside = c_parser.Parser()
    outside.add(OUTSIDE, "")
    release.declarations.types.update(outside.found.types)
    return release.declarations, {entry.symbol: entry.prototype for entry in release.entries}


@functools.cache
def drivers():
    known = declarations.read(REGISTRY / "driver.tsv")
    outside = c_parser.Parser()
    outside.add(OUTSIDE, "")
    known.types.update(outside.found.types)
    return known, {row.symbol: row.prototype for row in model.read(REGISTRY / "driver.tsv")}


def layout_claims(major):
    """What NVIDIA's headers say of each struct, member and constant that cudl's header has."""
    known = nvidias(major)[0]
    own = (harness.SOURCE / "src/dropin/cudart/types.h").read_text()
    own += "".join(path.read_text() for path in (OWN / f"cudart{major}.h", OWN / "cudart_errors.h"))
    for tag, text in re.findall(r"(struct cuda\w+) \{(.*?)^\}", own, re.M | re.S):
        name = resolve(tag, known)
        if name not in known.types:
            assert major == 13, tag  # CUDA 13 dropped a few.
            continue
        whole = layout.of(name, known)
        yield f"sizeof({tag}) == {whole.size}"
        for path in known.types[name].members:
            path = re.sub(r"@\d\.?", "", path)
            shared = all(re.search(rf"\b{part}\b", text) for part in path.split("."))
            if path and shared and "reserved" not in path:
                yield f"offsetof({tag}, {path}) == {whole.find(path)[0]}"
    values = {constant.name: constant.value for constant in known.constants}
    for name in re.findall(r"(cuda\w+) = -?\d", own):
        yield f"{name} == {values[name]}"


def words(name):
    return re.sub(r"[^a-z0-9]", "", name.lower())


def unlike(theirs, drivers_values):
    """The runtime's constants whose value is not that of the driver's most similar name."""
    for name, value in theirs.items():
        if RENAMED.fullmatch(name) or re.search(
            r"(Attr|Attribute|Type)(Max|Count)$|Reserved\d*$", name
        ):
            continue
        likeness = {
            other: difflib.SequenceMatcher(None, words(name), words(other), autojunk=False).ratio()
            for other in drivers_values
        }
        same = [likeness[other] for other in likeness if drivers_values[other] == value]
        if max(same, default=0) < max(likeness.values()):
            yield f"{name} = {value}, {[o for o in likeness if drivers_values[o] == value]}"


def resolve(spelling, known):
    """The name of the struct, union or enum behind any aliases, or else the plain C type."""
    spelling = spelling.removeprefix("const ").removesuffix(" const")
    typedef = known.types.get(spelling)
    if not typedef:
        tagged = (t.name for t in known.types.values() if t.members and t.definition == spelling)
        return next(tagged, spelling)
    if typedef.members or known.of_kind(spelling) or typedef.definition == spelling:
        return spelling
    return resolve(typedef.definition, known)


def leaves(spelling, known, offset=0):
    """The offset, size and type of each scalar inside a type, except the reserved ones."""
    name = resolve(spelling, known)
    typedef = known.types.get(name)
    if not typedef or not typedef.members:
        yield offset, layout.of(name, known).size, name
        return
    whole = layout.of(name, known)
    for path, member in typedef.members.items():
        if not typedef.children(path) and not re.search("reserved|pad", path):
            yield from leaves(member, known, offset + whole.find(path)[0])


def enumerators(name, known):
    return {constant.name: int(constant.value) for constant in known.of_kind(name)}


def scalar_differences(theirs, ours, known, driver_known):
    if theirs.endswith("*") and ours.endswith("*"):
        targets = resolve(theirs[:-1], known), resolve(ours[:-1], driver_known)
        opaque = (
            name in ("void", "VdpGetProcAddress")
            or name.startswith("struct ")
            and name not in each.types
            for name, each in zip(targets, (known, driver_known))
        )
        return [] if any(opaque) else differences(*targets, known, driver_known)
    values, drivers_values = enumerators(theirs, known), enumerators(ours, driver_known)
    return [*unlike(values, drivers_values)] if drivers_values else []


def differences(theirs, ours, known, driver_known):
    """How a type of the runtime differs from the driver's type that it is passed as."""
    sizes = layout.of(theirs, known).size, layout.of(ours, driver_known).size
    if sizes[0] != sizes[1]:
        return [f"{theirs} has {sizes[0]} bytes, and {ours} has {sizes[1]}"]
    found = []
    others = list(leaves(ours, driver_known))
    for offset, size, scalar in leaves(theirs, known):
        # In a union, the member that fits best stands for the one at this place.
        fits = [
            scalar_differences(scalar, other, known, driver_known)
            for place, bytes_, other in others
            if (place, bytes_) == (offset, size)
        ]
        found += min(fits, key=len, default=[f"{ours} lacks the {scalar} at {offset} of {theirs}"])
    return found


class Conformance(unittest.TestCase):
    maxDiff = None

    def test_each_signature_is_nvidias_and_none_is_missing(self):
        for major in (12, 13):
            declared = {name: str(prototype) for name, prototype in nvidias(major)[1].items()}
            own = {
                export.name: re.sub(
                    r"\bunsigned\b(?! long)",
                    "unsigned int",
                    f"{export.result}({', '.join(export.parameters)})",
                )
                for export in open_cudart.read_exports(REGISTRY, major)
                if export.name in declared
            }
            self.assertGreater(len(own), 330)
            self.assertEqual(own, declared)

    def test_the_exports_are_nvidias(self):
        def exports(path):
            listing = harness.run("nm", "-D", "--defined-only", path, check=True).stdout
            return set(re.findall(r" T (\S+)", listing))

        wheels = harness.references("wheels")
        of_12 = exports(wheels / "12/nvidia/cuda_runtime/lib/libcudart.so.12")
        self.assertEqual(exports(OWN / "12" / "libcudart.so.12"), of_12)
        # The references hold a later 13.x, which has all 422 of 13.0 and more.
        of_13 = exports(OWN / "13" / "libcudart.so.13")
        self.assertEqual(len(of_13), 422)
        self.assertEqual(of_13 - exports(wheels / "13/nvidia/cu13/lib/libcudart.so.13"), set())

    def test_each_struct_and_constant_is_nvidias(self):
        for major in (12, 13):
            claims = list(layout_claims(major))
            self.assertGreater(len(claims), 400)
            source = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
            folders = (OWN, harness.SOURCE / "src", harness.SOURCE / "include")
            command = ["cc", "-fsyntax-only", *(f"-I{folder}" for folder in folders), "-xc", "-"]
            harness.run(*command, input=f'#include "cudart{major}.h"\n{source}', check=True)

    def test_a_forwarded_call_takes_what_the_driver_takes(self):
        driver_known, prototypes = drivers()
        found, count = set(), 0
        for major in (12, 13):
            known, declared = nvidias(major)
            for export in open_cudart.read_exports(REGISTRY, major):
                if export.served_by in prototypes and export.name in declared:
                    count += 1
                    pairs = zip(
                        declared[export.name].parameters, prototypes[export.served_by].parameters
                    )
                    for theirs, ours in pairs:
                        if (theirs, ours) != ("unsigned int", "unsigned long long"):  # C widens it.
                            found.update(differences(theirs, ours, known, driver_known))
        self.assertGreater(count, 380)
        self.assertEqual(sorted(found), [])

    def test_the_enums_and_flags_that_are_passed_on_mean_the_same(self):
        known, driver_known = nvidias(13)[0], drivers()[0]
        found = []
        for theirs, ours in {
            "enum cudaFuncAttribute": "CUfunction_attribute",
            "enum cudaResourceType": "CUresourcetype",
            "enum cudaResourceViewFormat": "CUresourceViewFormat",
            "enum cudaTextureAddressMode": "CUaddress_mode",
            "enum cudaTextureFilterMode": "CUfilter_mode",
            "enum cudaExternalMemoryHandleType": "CUexternalMemoryHandleType",
            "enum cudaExternalSemaphoreHandleType": "CUexternalSemaphoreHandleType",
            "enum cudaJitOption": "CUjit_option",
            "enum cudaGraphDebugDotFlags": "CUgraphDebugDot_flags",
            "enum cudaGraphInstantiateFlags": "CUgraphInstantiate_flags",
            "enum cudaGraphicsRegisterFlags": "CUgraphicsRegisterFlags",
            "enum cudaGraphicsMapFlags": "CUgraphicsMapResourceFlags",
            "cudaEglColorFormat": "CUeglColorFormat",
            "cudaLaunchAttribute": "CUlaunchAttribute",
        }.items():
            found += differences(theirs, ours, known, driver_known)

        def flags(prefix, declared):
            chosen = (c for c in declared.constants if re.match(prefix, c.name))
            return {
                c.name: int(c.value, 0) for c in chosen if re.fullmatch(r"(0x)?[\da-f]+", c.value)
            }

        for theirs, ours in FLAGS.items():
            values = {name: v for name, v in flags(theirs, known).items() if v}
            self.assertNotEqual(values, {})
            found += unlike(values, flags(ours, driver_known))
        self.assertEqual(found, [])

    def test_a_planted_difference_is_found(self):
        known, driver_known = nvidias(13)[0], drivers()[0]
        for theirs, ours in (
            ("struct cudaMemcpy3DParms*", "CUDA_MEMCPY3D*"),
            ("struct cudaTextureDesc", "CUDA_TEXTURE_DESC"),
            ("enum cudaResourceType", "CUmemorytype"),
            ("size_t*", "unsigned int*"),
        ):
            self.assertNotEqual(differences(theirs, ours, known, driver_known), [], theirs)


if __name__ == "__main__":
    harness.main()
