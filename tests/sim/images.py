"""The device code that each release takes, as a real driver of that release would."""

import ctypes
import ctypes.util
import struct
import threading
import unittest

import harness
from releases import start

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


def lz4(data):
    """One run of literals."""
    more = len(data) - 15
    return 0x2000, b"\xf0" + b"\xff" * (more // 255) + bytes([more % 255]) + data


def zstd(data):
    """A frame that states its size, with one raw block."""
    if not ctypes.util.find_library("zstd"):
        raise unittest.SkipTest("needs libzstd")
    block = (len(data) << 3 | 1).to_bytes(3, "little")
    return 0x8000, struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + block + data


def fat(*entries, pack=lz4, options=64):
    """A fatbin of (kind, target, bytes) entries. Kind 1 is PTX, and 2 a cubin."""
    body = b""
    for kind, target, data in entries:
        flags, packed = pack(data)
        version = (10 + data[8]) if kind == 2 else 70
        body += struct.pack("<HxxIQII", kind, 72, len(packed), len(packed), options)
        body += struct.pack("<HHI8xQ8xQ8x", version % 10, version // 10, target, flags, len(data))
        body += packed
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def ptx(version, body="ret;"):
    return (
        f".version {version}\n.target sm_75\n.address_size 64\n.entry k() {{ {body} }}\0".encode()
    )


def status(release, image):
    return start(release).cuModuleLoadData(ctypes.byref(ctypes.c_void_p()), image)


def linked(driver, image):
    state, output, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(len(image))
    assert driver.cuLinkCreate_v2(0, None, None, ctypes.byref(state)) == 0
    assert driver.cuLinkAddData_v2(state, 1, image, size, b"k", 0, None, None) == 0
    assert driver.cuLinkComplete(state, ctypes.byref(output), ctypes.byref(size)) == 0
    return ctypes.string_at(output, size.value)


class Releases(unittest.TestCase):
    def test_ptx_is_held_to_its_version(self):
        found = [status(release, ptx("7.5")) for release in ("11.0", "11.4", "11.5")]
        self.assertEqual(found, [218, 222, 0])

    def test_a_construct_is_held_to_the_version_that_the_ptx_states(self):
        alloca = ".reg .b64 p; alloca.u64 p, 8; ret;"
        self.assertEqual([status("13.0", ptx(v, alloca)) for v in ("7.0", "7.3")], [218, 0])

    def test_zstandard_needs_cuda_12_4(self):
        image = fat((1, 75, ptx("7.0")), pack=zstd)
        self.assertEqual([status(release, image) for release in ("12.3", "12.4")], [200, 0])

    def test_unpacking_does_not_wait_for_the_system_loader(self):
        """A plugin's constructor calls the driver while its thread holds the loader's lock."""
        driver, image, found = start("13.0"), fat((1, 75, ptx("7.0")), pack=zstd), []
        context = ctypes.c_void_p()
        driver.cuCtxGetCurrent(ctypes.byref(context))

        def load():
            driver.cuCtxSetCurrent(context)
            found.append(driver.cuModuleLoadData(ctypes.byref(ctypes.c_void_p()), image))

        @ctypes.CFUNCTYPE(ctypes.c_int)
        def while_locked():
            thread = threading.Thread(target=load)
            thread.start()
            thread.join(20)
            return len(found) or -1

        self.assertEqual(ctypes.CDLL(None).dl_iterate_phdr(while_locked, None), 1)
        self.assertEqual(found, [0])

    def test_a_ptx_entry_needs_a_record_of_options(self):
        self.assertEqual(status("13.0", fat((1, 75, ptx("7.0")))), 0)
        self.assertEqual(status("13.0", fat((1, 75, ptx("7.0")), options=0)), 218)

    def test_a_cubin_needs_a_driver_of_its_major_version(self):
        for wheel, older, own in [("12", "11.8", "12.0"), ("13", "12.9", "13.0")]:
            _, cubin = compiled(harness.references("wheels") / wheel, b"sm_90")
            for image in (cubin, fat((2, 90, cubin))):
                with self.subTest(wheel=wheel):
                    self.assertEqual([status(older, image), status(own, image)], [200, 0])

    def test_each_release_loads_what_its_linker_wrote(self):
        for release in ("11.0", "12.4", "13.0"):
            self.assertEqual(status(release, linked(start(release), ptx("7.0"))), 0)

    def test_the_linker_loses_a_fatbin_for_another_gpu_and_refuses_a_linked_cubin(self):
        driver, state = start("13.0"), ctypes.c_void_p()
        cubin = linked(driver, ptx("7.0"))
        driver.cuLinkCreate_v2(0, None, None, ctypes.byref(state))
        for kind, image, expected in [(0, cubin, 209), (2, fat((2, 80, cubin)), 0)]:
            size = ctypes.c_size_t(len(image))
            found = driver.cuLinkAddData_v2(state, kind, image, size, b"k", 0, None, None)
            self.assertEqual(found, expected)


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
                text, cubin = compiled(folder, b"sm_90")
                _, other = compiled(folder, b"sm_80")
                packed = [fat((2, 80, other), (1, 90, text)), fat((2, 90, cubin))]
                for image in (text, cubin, linked(driver, text), *packed):
                    self.check(driver, image)
                self.assertEqual(driver.cuModuleLoadData(out, other), 209)
                self.assertEqual(driver.cuModuleLoadData(out, fat((2, 80, other))), 209)


harness.main()
