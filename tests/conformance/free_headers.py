"""cudl-sdk's headers declare all that NVIDIA's newest do, with the same values, layouts and types.

One probe program is built against each set of headers, and the two must print the same.
"""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import toolkits

REGISTRY = harness.SOURCE / "loader" / "registry"
sys.path.insert(0, str(REGISTRY / "generator"))
import declarations  # noqa: E402
import model  # noqa: E402

OWN = harness.BUILD / "loader" / "registry" / "headers"
HEADERS = {
    "driver": ["cuda", *(f"cuda{p}Typedefs" for p in ("", "GL", "EGL", "VDPAU", "Profiler"))],
    "nvml": ["nvml"],
    "nvrtc": ["nvrtc"],
}
OLDER_CALLS = ["-D__CUDA_API_VERSION_INTERNAL", "-DNVML_NO_UNVERSIONED_FUNC_DEFS"]
MODES = [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"], OLDER_CALLS[1:]]
INCLUDES = "".join(f"#include <{name}.h>\n" for names in HEADERS.values() for name in names)

PROBE = """
#include <stddef.h>
#include <stdio.h>
#define NUMBER(x) printf("%s = %lld\\n", #x, (long long)(x));
#ifdef __cplusplus
#include <typeinfo>
#define TYPE(x) printf("%s is %s\\n", #x, typeid(__typeof__(x) *).name());
#else
#define TYPE(x)
#endif
"""

# Uses of each macro that takes arguments.
MACRO_USES = [
    "NVML_STRUCT_VERSION(Memory, 2)",
    "NVML_CUDA_DRIVER_VERSION_MAJOR(12040)",
    "NVML_CUDA_DRIVER_VERSION_MINOR(12140)",
    "NVML_GPU_FABRIC_HEALTH_GET(0x1b6, _ROUTE_UNHEALTHY)",
    "NVML_GPU_FABRIC_HEALTH_TEST(0x1b6, _DEGRADED_BW, _FALSE)",
    "NVML_NVLINK_ERROR_COUNTER_BER_GET(0xabcd, BER_MANTISSA)",
    "printf(NVML_DEVICE_PCI_BUS_ID_FMT, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(&pci))",
    "NVML_255_MASK_BIT_SET(37, mask)",
    "NVML_255_MASK_BIT_SET_PTR(33, (&mask))",
    "NVML_255_MASK_BIT_GET(37, mask)",
    "NVML_255_MASK_BIT_GET_PTR(36, (&mask))",
    "mask.mask[1]",
    "NVML_POWER_SMOOTHING_IDX_FROM_FIELD_VAL_DEPRECATED(NVML_FI_PWR_SMOOTHING_ENABLED)",
]


def nvidia_folders():
    extra = [harness.references(part) / "nvidia/cu13/include" for part in ("sdk/13.5", "wheels/13")]
    return [toolkits.each()[-1][1], *extra]


def preprocess(folders, text, *flags):
    command = ["cc", "-E", "-P", *(f"-I{folder}" for folder in folders), *flags, "-xc", "-"]
    return harness.run(*command, input=INCLUDES + text, check=True).stdout


def macros(folders, *flags):
    """The names of the public macros, with a bracket after one that takes arguments."""
    found = re.findall(r"^#define (\w+\(?)", preprocess(folders, "", "-dM", *flags), re.MULTILINE)
    return {name for name in found if not name.startswith(("_", "CUDL_SDK"))}


def expansions(folders, names, *flags):
    text = preprocess(folders, "".join(f'@ "{name}" {name}\n' for name in names), *flags)
    return {name: "".join(value.split()) for name, value in re.findall(r'@ "(\w+)"([^@]*)', text)}


def probe_lines(declared):
    """A line for every fact of the registry whose name is in `declared`."""
    for library in HEADERS:
        known = declarations.read(REGISTRY / f"{library}.tsv")
        for constant in known.constants:
            if constant.kind in known.types or "STRUCT_VERSION" in constant.value:
                yield f"NUMBER({constant.name}) TYPE({constant.name})"
            if constant.name.startswith("NVML_FI_PWR_SMOOTHING"):
                yield f"NUMBER(NVML_POWER_SMOOTHING_IDX_FROM_FIELD_VAL({constant.name}))"
        for name, typedef in known.types.items():
            yield f"TYPE({name}) NUMBER(sizeof({name})) NUMBER(__alignof__({name}))"
            for path in (p for p in typedef.members if "@" not in p.rpartition(".")[2]):
                steps = [path[: m.end()] for m in re.finditer(r"[@\w]+", path)]
                first = ["[0]" * typedef.members[s].count("[") for s in steps[:-1]] + [""]
                member = ".".join(p + i for p, i in zip(path.split("."), first) if p[0] != "@")
                yield f"NUMBER(offsetof({name}, {member})) TYPE((({name} *)0)->{member})"
                yield f"NUMBER(sizeof((({name} *)0)->{member}))"
    yield from (f"TYPE({name})" for name in sorted(declared))
    yield from (f"NUMBER({use})" for use in MACRO_USES)


def declared_in(text):
    """The functions and their pointer types."""
    functions = re.findall(r"(?:CUresult|nvmlReturn_t|nvrtcResult|char ?\*)\s*(\w+)\s*\(", text)
    own = (name for name in functions if re.match("cu[A-Z]|nvml|nvrtc", name))
    return {*own, *re.findall(r"\bPFN_cu\w+", text)}


class FreeHeaders(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.theirs = nvidia_folders()
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_probe(self, language, folders, source):
        program = self.folder / "probe"
        flags = ["-w", *OLDER_CALLS, "-D__CUDA_API_VERSION_INTERNAL_ODR"]
        flags += [f"-I{folder}" for folder in folders]
        compiler = "c++" if language == "c++" else "cc"
        harness.run(compiler, "-x", language, *flags, "-", "-o", program, input=source, check=True)
        return set(harness.run(program, check=True).stdout.splitlines())

    def probe_source(self):
        declared = declared_in(preprocess(self.theirs, "", *OLDER_CALLS))
        self.assertGreater(len(declared), 1700)
        lines = "\n".join(probe_lines(declared))
        start = 'nvmlMask255_t mask = {{0}}; nvmlPciInfo_t pci = {"", 1, 2, 3};'
        return f"{INCLUDES}{PROBE}int main(void) {{\n{start}\n{lines}\n}}\n"

    def test_every_value_size_offset_and_prototype_agrees_as_c_and_as_cpp(self):
        source = self.probe_source()
        for language in ("c", "c++"):
            own, theirs = (self.run_probe(language, f, source) for f in ([OWN], self.theirs))
            self.assertGreater(len(theirs), 5000)
            self.assertEqual(sorted(own ^ theirs), [])

    def test_a_planted_wrong_member_is_found(self):
        planted = shutil.copytree(OWN, self.folder / "planted")
        text = (planted / "nvml.h").read_text()
        (planted / "nvml.h").write_text(
            text.replace("unsigned int pciSubSystemId", "short x; int y")
        )
        source = f"{INCLUDES}{PROBE}int main(void) {{ NUMBER(sizeof(nvmlPciInfo_t)) }}"
        self.assertNotEqual(*(self.run_probe("c", f, source) for f in ([planted], self.theirs)))

    def test_every_macro_expands_alike_with_either_kind_of_default_stream(self):
        for mode in MODES:
            names = macros(self.theirs, *mode)
            self.assertEqual(names - macros([OWN], *mode), set())
            plain = sorted(name for name in names | macros([OWN], *mode) if "(" not in name)
            own, theirs = (expansions(folders, plain, *mode) for folders in ([OWN], self.theirs))
            # The probe compares the values of struct versions, which a macro of cudl's computes.
            differing = [n for n in plain if own[n] != theirs[n] and "sizeof" not in theirs[n]]
            self.assertEqual([n for n in differing if not n.startswith("nvmlBlacklist")], [])

    def test_every_macro_with_arguments_is_probed(self):
        probed = set(re.findall(r"\w+\(", "".join(probe_lines([]))))
        self.assertEqual(
            {n for n in macros(self.theirs) if re.match(r"(CU|NV).*\(", n)} - probed, set()
        )

    def test_no_type_constant_or_function_is_left_out(self):
        for mode in MODES:
            own, theirs = (preprocess(folders, "", *mode) for folders in ([OWN], self.theirs))
            self.assertEqual(declared_in(theirs) - declared_in(own), set())
            # Parameter names are all that goes.
            bare = re.sub(r"\w+(?=\s*[,)][^{}=]*?;)", "", theirs)
            names = set(re.findall(r"\b(?:CU|NVML|NVRTC|nvml|nvrtc|cuuint)\w+", bare))
            self.assertGreater(len(names), 3000)
            self.assertEqual(names - set(re.findall(r"\w+", own)), set())

    def test_no_type_is_added_that_other_headers_may_define(self):
        """CUPTI's, for one, define the 32-bit structs for themselves."""
        own, theirs = (preprocess(folders, "") for folders in ([OWN], self.theirs))
        self.assertEqual(set(re.findall(r"\bCU\w+", own)) - set(re.findall(r"\w+", theirs)), set())

    def test_the_registry_erases_what_it_declares(self):
        rows = {row.symbol: row for row in model.read(REGISTRY / "driver.tsv")}
        self.assertEqual(str(rows["cuMemcpy2D_v2"].prototype), "CUresult(const CUDA_MEMCPY2D_v2*)")
        self.assertEqual(str(rows["cuMemcpy2D_v2"].signature), "status(const void*)")


class Alone(unittest.TestCase):
    def test_each_header_compiles_alone_with_no_warning(self):
        strict = [
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-DNVRTC_GET_TYPE_NAME=__cplusplus",
        ]
        for header in sorted(OWN.glob("*.h")):
            for language in (["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]):
                done = harness.run(*language, *strict, "-", input=f'#include "{header}"\n')
                if not re.search(r"(gl|egl|vdpau)\.h: No such file", done.stderr):
                    self.assertEqual(done.stderr, "")

    def test_a_type_name_keeps_its_qualifiers(self):
        source = """
            #include <nvrtc.h>
            #include <cstdio>
            namespace n { template <class> struct box {}; }
            int main() { std::string s; nvrtcGetTypeName<const n::box<int> &>(&s); puts(s.c_str()); }
        """
        with tempfile.TemporaryDirectory() as folder:
            flags = ["-DNVRTC_GET_TYPE_NAME=1", f"-I{OWN}", "-xc++", "-", "-o", f"{folder}/name"]
            harness.run("c++", *flags, input=source, check=True)
            self.assertEqual(harness.run(f"{folder}/name").stdout, "n::box<int> const&\n")


if __name__ == "__main__":
    harness.main()
