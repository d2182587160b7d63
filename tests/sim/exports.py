"""Each release's library: its exports, its lookup, and its error codes."""

import ctypes
import unittest

import harness
from releases import load, start

RELEASES = [path.name for path in harness.sim_driver("x").parent.parent.glob("1*")]
UNDOCUMENTED = ("cudbg", "cuEGLApiInit", "cuMemGetAttribute", "cuDriverGetGpuCodeIsaVersion")


def exports(path):
    lines = harness.run("nm", "-D", "--defined-only", path, check=True).stdout.splitlines()
    return {line.split()[-1] for line in lines}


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

    def test_an_error_code_of_a_later_release_has_no_name(self):
        out = ctypes.byref(ctypes.c_void_p())
        self.assertEqual([load(each).cuGetErrorName(34, out) for each in ("11.0", "11.1")], [1, 0])

    def test_the_first_stream_value_calls_are_off(self):
        driver, address = start("12.0"), ctypes.c_uint64()
        self.assertEqual(driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4)), 0)
        self.assertEqual(driver.cuStreamWriteValue32(None, address, 1, 0), 801)
        self.assertEqual(driver.cuStreamWriteValue32_v2(None, address, 1, 0), 0)


harness.main()
