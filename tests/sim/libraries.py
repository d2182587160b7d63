"""Each release's library: its exports, its lookup, and the images that it reads."""

import ctypes
import struct
import sys
import unittest

import harness

RELEASES = [path.name for path in harness.sim_driver("x").parent.parent.glob("1*")]
UNDOCUMENTED = ("cudbg", "cuEGLApiInit", "cuMemGetAttribute", "cuDriverGetGpuCodeIsaVersion")

SOURCE = b"""
struct Pair { double a; char b; };
__device__ int counts[3] = {4, 5, 6};
extern "C" __global__ void __launch_bounds__(256) k(char c, Pair p, float *out) {
    __shared__ float tile[512];
    tile[threadIdx.x] = c + p.a + counts[c];
    __syncthreads();
    out[threadIdx.x] = tile[p.b];
    printf("%d", c);
}
"""


def exports(path):
    lines = harness.run("nm", "-D", "--defined-only", path, check=True).stdout.splitlines()
    return {line.split()[-1] for line in lines}


def load(release):
    if sys.argv[1] != "none":
        raise unittest.SkipTest("Python cannot load a library that was built with a sanitizer")
    return ctypes.CDLL(str(harness.sim_driver(release)))


def start(release):
    driver = load(release)
    assert driver.cuInit(0) == 0
    assert driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0
    return driver


def look_up(driver, name, version, flags=0):
    address, outcome = ctypes.c_void_p(1), ctypes.c_int(9)
    status = driver.cuGetProcAddress_v2(
        name, ctypes.byref(address), version, ctypes.c_uint64(flags), ctypes.byref(outcome)
    )
    return status, address.value, outcome.value


def address_of(function):
    return ctypes.cast(function, ctypes.c_void_p).value


class Exports(unittest.TestCase):
    def test_they_equal_the_real_drivers(self):
        real = sorted(harness.references("drivers").glob("*/libcuda.so.1"))
        self.assertTrue(real)
        for path in real:
            with self.subTest(release=path.parent.name):
                public = {name for name in exports(path) if not name.startswith(UNDOCUMENTED)}
                own = {"cudl_sim_control", "cudl_sim_report_device", "cudl_sim_version"}
                self.assertEqual(exports(harness.sim_driver(path.parent.name)), public | own)

    def test_each_library_stands_alone_under_the_drivers_name(self):
        self.assertEqual(len(RELEASES), 25)
        for release in RELEASES:
            dynamic = harness.run("readelf", "-d", harness.sim_driver(release), check=True).stdout
            self.assertIn("[libcuda.so.1]", dynamic)
            self.assertIn("SYMBOLIC", dynamic)
            self.assertNotIn("cudl", dynamic)


class Releases(unittest.TestCase):
    def test_lookup_follows_the_release(self):
        old, new = load("12.4"), load("13.2")
        self.assertEqual(
            look_up(old, b"cuCtxCreate", 12050), (0, address_of(old.cuCtxCreate_v3), 0)
        )
        self.assertEqual(
            look_up(new, b"cuCtxCreate", 12050), (0, address_of(new.cuCtxCreate_v4), 0)
        )
        self.assertEqual(look_up(old, b"cuMemAlloc", 3010)[1], address_of(old.cuMemAlloc))
        self.assertEqual(look_up(old, b"cuMemcpy", 12000, 2)[1], address_of(old.cuMemcpy_ptds))
        self.assertEqual(look_up(old, b"cuMemAllocAsync", 11000), (0, None, 2))
        self.assertEqual(look_up(old, b"cuMemAlloc_v2", 12000), (0, None, 1))
        self.assertEqual(look_up(old, b"cuInit", 12000, 4), (1, 1, 9))
        self.assertEqual(look_up(new, b"cuInit", 13030), (1, 1, 9))
        address = ctypes.c_void_p(1)
        status = old.cuGetProcAddress(b"cuNo", ctypes.byref(address), 12000, ctypes.c_uint64(0))
        self.assertEqual((status, address.value), (500, 1))

    def test_what_is_newer_than_the_release_is_refused(self):
        out = ctypes.byref(ctypes.c_void_p())
        ptx = b".version 7.5\n.target sm_52\n.address_size 64\n"
        for release, attribute, name, module in [
            ("11.0", 1, 1, 218),
            ("11.4", 1, 0, 222),
            ("11.8", 0, 0, 0),
        ]:
            driver = start(release)
            self.assertEqual(driver.cuDeviceGetAttribute(out, 122, 0), attribute)
            self.assertEqual(driver.cuGetErrorName(34, out), name)
            self.assertEqual(driver.cuModuleLoadData(out, ptx), module)

    def test_the_first_stream_value_calls_are_off(self):
        driver, address = start("12.0"), ctypes.c_uint64()
        self.assertEqual(driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4)), 0)
        self.assertEqual(driver.cuStreamWriteValue32(None, address, 1, 0), 801)
        self.assertEqual(driver.cuStreamWriteValue32_v2(None, address, 1, 0), 0)


def compiled(folder, target):
    """The PTX and the cubin that NVRTC makes of SOURCE."""
    for builtins in folder.rglob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    nvrtc = ctypes.CDLL(str(next(folder.rglob("libnvrtc.so.*"))))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), SOURCE, b"k.cu", 0, None, None)
    options = [b"-arch=" + target, b"-lineinfo"]
    options += [] if folder.name == "11.8" else [b"--no-cache"]
    assert nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * 3)(*options)) == 0
    for kind in ("PTX", "CUBIN"):
        getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        image = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{kind}")(program, image)
        yield image.raw


def fat(*entries):
    """A fat binary of (kind, target, bytes) entries, each packed as one run of LZ4 literals."""
    body = b""
    for kind, target, data in entries:
        more = len(data) - 15
        packed = b"\xf0" + b"\xff" * (more // 255) + bytes([more % 255]) + data
        sizes = (64, len(packed), len(packed))
        body += struct.pack("<HxxIQI8xI8xQ8xQ", kind, *sizes, target, 0x2000, len(data)) + packed
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


class Images(unittest.TestCase):
    def check(self, driver, image):
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.assertEqual(driver.cuModuleLoadData(ctypes.byref(module), image), 0)
        self.assertEqual(driver.cuModuleGetFunction(ctypes.byref(function), module, b"k"), 0)
        first, second = ctypes.c_size_t(), ctypes.c_size_t()
        outputs = (ctypes.byref(first), ctypes.byref(second))
        for index, expected in enumerate([(0, 1), (8, 16), (24, 8)]):
            driver.cuFuncGetParamInfo(function, ctypes.c_size_t(index), *outputs)
            self.assertEqual((first.value, second.value), expected)
        for attribute, expected in [(0, 256), (1, 2048)]:
            value = ctypes.c_int()
            driver.cuFuncGetAttribute(ctypes.byref(value), attribute, function)
            self.assertEqual(value.value, expected)
        self.assertEqual(driver.cuModuleGetGlobal_v2(*outputs, module, b"counts"), 0)
        counts = (ctypes.c_int * 3)()
        self.assertEqual(driver.cuMemcpyDtoH_v2(counts, first, second), 0)
        self.assertEqual(list(counts), [4, 5, 6])

    def test_what_nvrtc_makes_loads_with_its_layout(self):
        driver, out = start("13.5"), ctypes.byref(ctypes.c_void_p())
        for folder in sorted(harness.references("wheels").iterdir()):
            with self.subTest(nvrtc=folder.name):
                ptx, cubin = compiled(folder, b"sm_90")
                _, other = compiled(folder, b"sm_80")
                for image in (ptx, cubin, fat((2, 80, other), (1, 90, ptx)), fat((2, 90, cubin))):
                    self.check(driver, image)
                self.assertEqual(driver.cuModuleLoadData(out, other), 209)
                self.assertEqual(driver.cuModuleLoadData(out, fat((2, 80, other))), 209)


harness.main()
