"""Every row, offset and constant that cudl has for libcudart agrees with NVIDIA's files."""

import ctypes
import re
import sys
import unittest

import harness

REGISTRY = harness.SOURCE / "loader" / "registry"
sys.path[:0] = [str(REGISTRY / "generator"), str(harness.SOURCE / "tests" / "conformance")]
import model  # noqa: E402
import toolkits  # noqa: E402

ROWS = model.read(REGISTRY / "cudart.tsv")
ABI = (harness.BUILD / "loader" / "abi" / "runtime.h").read_text()
PROPERTIES = (harness.SOURCE / "src" / "runtime" / "properties.c").read_text().replace("\\\n", " ")
USED = "".join(path.read_text() for path in (harness.SOURCE / "src" / "runtime").glob("*.c"))
WHEELS = {11: "wheels/11.8", 12: "wheels/12", 13: "wheels/13"}

# The driver's constants that the runtime calls pass on as they are.
PASSED_ON = """
CTX_SCHED_AUTO DeviceScheduleAuto, CTX_SCHED_SPIN DeviceScheduleSpin,
CTX_SCHED_YIELD DeviceScheduleYield, CTX_SCHED_BLOCKING_SYNC DeviceScheduleBlockingSync,
CTX_MAP_HOST DeviceMapHost, CTX_LMEM_RESIZE_TO_MAX DeviceLmemResizeToMax,
LIMIT_STACK_SIZE LimitStackSize, LIMIT_PRINTF_FIFO_SIZE LimitPrintfFifoSize,
LIMIT_MALLOC_HEAP_SIZE LimitMallocHeapSize, LIMIT_DEV_RUNTIME_SYNC_DEPTH LimitDevRuntimeSyncDepth,
LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT LimitDevRuntimePendingLaunchCount,
LIMIT_MAX_L2_FETCH_GRANULARITY LimitMaxL2FetchGranularity,
LIMIT_PERSISTING_L2_CACHE_SIZE LimitPersistingL2CacheSize,
MEM_ATTACH_GLOBAL MemAttachGlobal, MEM_ATTACH_HOST MemAttachHost, DEVICE_CPU CpuDeviceId,
MEM_LOCATION_TYPE_DEVICE MemLocationTypeDevice, MEMHOSTALLOC_PORTABLE HostAllocPortable,
MEMHOSTALLOC_DEVICEMAP HostAllocMapped, MEMHOSTALLOC_WRITECOMBINED HostAllocWriteCombined,
MEMHOSTREGISTER_PORTABLE HostRegisterPortable, MEMHOSTREGISTER_DEVICEMAP HostRegisterMapped,
MEMHOSTREGISTER_IOMEMORY HostRegisterIoMemory, MEMHOSTREGISTER_READ_ONLY HostRegisterReadOnly,
STREAM_NON_BLOCKING StreamNonBlocking, EVENT_BLOCKING_SYNC EventBlockingSync,
EVENT_DISABLE_TIMING EventDisableTiming, EVENT_INTERPROCESS EventInterprocess,
FUNC_CACHE_PREFER_SHARED FuncCachePreferShared, FUNC_CACHE_PREFER_L1 FuncCachePreferL1,
FUNC_CACHE_PREFER_EQUAL FuncCachePreferEqual,
FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES FuncAttributeMaxDynamicSharedMemorySize,
FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT FuncAttributePreferredSharedMemoryCarveout,
ERROR_INVALID_VALUE ErrorInvalidValue, ERROR_OUT_OF_MEMORY ErrorMemoryAllocation,
ERROR_NO_DEVICE ErrorNoDevice, ERROR_INVALID_HANDLE ErrorInvalidResourceHandle,
ERROR_NOT_READY ErrorNotReady, ERROR_NOT_SUPPORTED ErrorNotSupported
"""
PASSED_ON_FROM_12 = """
FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH FuncAttributeRequiredClusterWidth,
FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT FuncAttributeRequiredClusterHeight,
FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH FuncAttributeRequiredClusterDepth,
FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED FuncAttributeNonPortableClusterSizeAllowed,
FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE FuncAttributeClusterSchedulingPolicyPreference
"""


def rows_of(major):
    return [r for r in ROWS if r.since // 1000 <= major <= (r.last_major or major)]


def signature_claim(row):
    return f"agree<{row.signature.declare('(*)', named=False)}, decltype(&{row.symbol})>::value"


def layout_claims(major):
    yield "sizeof(cudaDeviceProp) <= CUDLI_PROP_12_SIZE"
    yield "sizeof(cudaFuncAttributes) <= sizeof(cudli_runtime_function)"
    for member in re.findall(r"X\(\w+, +(\w+)\)", PROPERTIES):
        yield f"offsetof(cudaDeviceProp, {member}) == CUDLI_PROP_{max(major, 12)}_OFFSET_{member}"
        yield f"sizeof(cudaDeviceProp::{member}) == CUDLI_PROP_13_SIZE_{member}"
    fields = re.findall(r"(\w+); +/\* (\w+) \*/", ABI)
    for own, member in fields if major >= 12 else fields[:10]:
        yield f"offsetof(cudli_runtime_function, {own}) == offsetof(cudaFuncAttributes, {member})"
        yield f"sizeof(cudli_runtime_function::{own}) == sizeof(cudaFuncAttributes::{member})"


def constant_claims(version):
    pairs = re.findall(r"(CUDLI_(cuda\w+))", USED)
    for own, theirs in re.findall(r"X\(\w+,\s+([A-Z_]+),\s+(\w+)\)", PROPERTIES):
        if version >= 11080 or own != "CLUSTER_LAUNCH":
            pairs.append((f"CUDL_DEVICE_ATTRIBUTE_{own}", theirs))
    passed_on = PASSED_ON + PASSED_ON_FROM_12 * (version >= 12000)
    pairs += [(f"CUDL_{a}", f"cuda{b}") for a, b in re.findall(r"(\w+) (\w+)", passed_on)]
    if version >= 13000:
        pairs.append(("CUDL_MEM_LOCATION_TYPE_HOST", "cudaMemLocationTypeHost"))
    return [f"int({own}) == int({theirs})" for own, theirs in pairs]


def failures(claims, version, include):
    # The headers under crt/ come in the compiler's package.
    crt = next(harness.references(WHEELS[version // 1000]).glob("nvidia/*/include/crt")).parent
    headers = ["cuda.h", "cuda_runtime_api.h", "cudl/runtime.h", "abi/runtime.h"]
    lines = [f"#include <{header}>" for header in [*headers, "tests/conformance/agree.hpp"]]
    lines += [f'static_assert({claim}, "<{n}>");' for n, claim in enumerate(claims)]
    flags = ("-std=c++17", "-fsyntax-only", f"-I{crt}")
    done = toolkits.compiler("c++", "c++", include, "\n".join(lines), *flags)
    wrong = [claims[int(n)] for n in re.findall(r"error: static.*<(\d+)>", done.stderr)]
    assert wrong or done.returncode == 0, done.stderr
    return wrong


class Conformance(unittest.TestCase):
    def test_every_row_offset_and_constant_agrees_with_every_toolkit(self):
        for version, include in toolkits.each():
            major = version // 1000
            claims = [*map(signature_claim, rows_of(major)), *layout_claims(major)]
            claims += constant_claims(version)
            self.assertGreater(len(claims), 200)
            with self.subTest(version=version):
                self.assertEqual(failures(claims, version, include), [])

    def test_the_rows_and_offsets_of_12_fail_on_13(self):
        claims = [*map(signature_claim, (r for r in rows_of(12) if r.since < 12000))]
        wrong = "\n".join(failures([*claims, *layout_claims(12)], *toolkits.each()[-1]))
        self.assertIn("cudaMemPrefetchAsync", wrong)
        self.assertIn("multiProcessorCount) == CUDLI_PROP_12", wrong)

    def test_each_real_library_exports_its_rows(self):
        for major, folder in WHEELS.items():
            path = next(harness.references(folder).glob("nvidia/*/lib/libcudart.so.*"))
            library = ctypes.CDLL(str(path))
            self.assertEqual(
                [r.symbol for r in rows_of(major) if not hasattr(library, r.symbol)], []
            )


if __name__ == "__main__":
    harness.main()
