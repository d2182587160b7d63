"""Loads, uses and unloads libcudl ten times, and prints how much the heap grew meanwhile."""

import ctypes
import sys


class HeapInfo(ctypes.Structure):
    """glibc's struct mallinfo2. Fields 4 and 7 are the bytes in use, mapped and not."""

    _fields_ = (("fields", ctypes.c_size_t * 10),)


libc = ctypes.CDLL(None)
libc.mallinfo2.restype = HeapInfo
in_use = []
for _ in range(11):
    library = ctypes.CDLL(sys.argv[1])
    info = (ctypes.c_size_t * 7)(56)
    assert library.cudl_nvvm_get_info(None, info) == 0
    libc.dlclose(ctypes.c_void_p(library._handle))
    fields = libc.mallinfo2().fields
    in_use.append(fields[4] + fields[7])
print(in_use[-1] - in_use[0])
