"""Loads a simulated release into this process. The first argument names any sanitizer."""

import ctypes
import sys
import unittest

import harness


def load(release):
    if sys.argv[1] != "none":
        raise unittest.SkipTest("Python cannot load a library that was built with a sanitizer")
    return ctypes.CDLL(str(harness.sim_driver(release)))


def start(release):
    driver = load(release)
    assert driver.cuInit(0) == 0
    assert driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0
    return driver
