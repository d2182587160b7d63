"""Sources as people write them: with the C library's headers, with CUB, and with Thrust."""

import shutil
import sys

import harness
from cases import Workspace

NAMES = ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
INCLUDES = "".join(f"#include <{name}.h>\n#include <c{name}>\n" for name in NAMES)
# nvcc compiles this too, which holds each value to the real C library's.
USES = """
struct pair { char c; double d; };
static_assert(offsetof(pair, d) == 8 && sizeof(std::size_t) == 8 && sizeof(uintptr_t) == 8, "");
static_assert(int8_t(-1) < 0 && sizeof(std::uint16_t) == 2 && sizeof(int_least64_t) == 8, "");
#if INT64_MIN != -INT64_C(9223372036854775807) - 1 || UINT32_MAX != 4294967295 || SIZE_MAX + 1
#error stdint.h
#endif
static_assert(INT_MAX == int(~0U >> 1) && ULLONG_MAX == ~0ULL && LONG_MAX == long(~0UL >> 1), "");
static_assert(SHRT_MIN == -32768 && CHAR_BIT == 8 && (CHAR_MIN < 0) == (char(-1) < 0), "");
static_assert(FLT_EPSILON == 1.0F / (1 << 23) && DBL_EPSILON == 1.0 / (1LL << 52), "");
static_assert(FLT_MAX * double(FLT_MIN) == 4 - 2.0 * FLT_EPSILON, "");
static_assert(DBL_MAX * DBL_MIN == 4 - 2 * DBL_EPSILON, "");
static_assert(M_PI == 3.141592653589793 && M_PI_2 * 2 == M_PI && M_E == 2.718281828459045, "");
static_assert(M_SQRT1_2 * 2 == M_SQRT2 && M_LN2 == 0.6931471805599453 && INFINITY > FLT_MAX, "");
__device__ float not_a_number = NAN;
extern "C" __global__ void k(float *p, int n) {
    assert(n > 0 && "positive");
    static_assert(sizeof(std::sqrt(*p)) == 4 && sizeof(sqrt(n)) == 8 && sizeof(fmax(*p, 0.0)) == 8, "");
    std::memcpy(p, p + 1, sizeof *p);
    p[2] = std::pow(*p, n) + pow(*p, 1.5) + std::abs(*p) + std::isnan(*p) + floor(double(n)) + HUGE_VALF;
    std::printf("%d", std::abs(n));
}
#define NDEBUG
#include <assert.h>
__device__ void unchecked() { assert(nonsense); }
"""
CUB = """#include <cub/block/block_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
extern "C" __global__ void k(int *p) {
    typedef cub::BlockReduce<int, 128> reduce;
    __shared__ reduce::TempStorage storage;
    *p = reduce(storage).Sum(thrust::counting_iterator<int>(1)[threadIdx.x]);
}
"""


class EveryToolkit:
    def test_the_standard_headers_compile_without_a_warning_and_are_cached(self):
        self.write("k.cu", INCLUDES + "#include <stdbool.h>\n" + USES)
        for cached in (False, True):
            result = self.compile("k.cu", "-X--std=c++17")
            self.assertEqual((result["cached"], result["log"]), (cached, ""))
        self.assertIn("__assertfail", result["code"])

    def test_the_standard_headers_come_last(self):
        self.write("src/math.h", "#include <math.h>\n#define OWN M_PI\n")
        self.write("i/stdint.h", "#define FIRST 1\n")
        self.write(
            "src/k.cu", '#include "math.h"\n#include <stdint.h>\n__device__ int x = OWN + FIRST;'
        )
        self.assertIn("x = 4", self.compile("src/k.cu", "-Ii")["code"])


class WithCccl:
    def test_the_standard_headers_agree_with_libcudacxx_in_either_order(self):
        names = ("cstdint", "climits", "cfloat", "cstddef", "cmath")
        cccl = "".join(f"#include <cuda/std/{name}>\n" for name in names)
        use = "__global__ void k(int64_t *p) { *p = INT_MAX + sqrt(*p) + cuda::std::sqrt(2.0); }\n"
        for source in (INCLUDES + cccl, cccl + INCLUDES):
            self.assertEqual(self.compile(self.write("k.cu", source + use))["log"], "")


class Toolkit11(EveryToolkit, Workspace):
    reference = "wheels/11.8"


class Toolkit12(EveryToolkit, WithCccl, Workspace):
    reference = "wheels/12"

    def test_a_missing_header_names_its_wheel_unless_another_toolkit_has_it(self):
        whole, self.toolkit = self.toolkit, self.root / "alone"
        (self.toolkit / "nvidia").mkdir(parents=True)
        (self.toolkit / "nvidia/cuda_nvrtc").symlink_to(whole / "nvidia/cuda_nvrtc")
        for header, wheel in (("cub/cub.cuh", "cccl-cu12"), ("cuda_fp16.h", "runtime-cu12==12.9")):
            self.assert_fails(1, f"nvidia-cuda-{wheel}", self.write("k.cu", f"#include <{header}>"))
        env = {"CUDA_PATH": self.toolkit, "CUDA_HOME": whole}
        self.cudl("compile", "k.cu", "--arch=sm_80", "-o", "k.ptx", env=env, check=True)


class Toolkit13(EveryToolkit, WithCccl, Workspace):
    reference = "wheels/13"

    def test_a_driver_that_is_older_than_every_toolkit_gets_lowered_ptx(self):
        self.write("k.cu", "__global__ void k(float *p) { *p = sinf(*p); }")
        for route in ([], ["--nvcc"]):
            result = self.compile("k.cu", "--cuda=11.4", *route, output="out", arch="sm_86")
            self.assertEqual((result["kind"], result["arch"]), ("ptx", "compute_86"))
            self.assertIn(".version 7.4", result["code"])
            self.assert_fails(
                1, "too new for a CUDA 11.4", "k.cu", "--cuda=11.4", "--emit=cubin", *route
            )

    def test_unloading_cudl_frees_its_copy_of_libdevice(self):
        script = harness.SOURCE / "tests/compile/reload.py"
        library = harness.BUILD / "src/libcudl.so"
        env = {"CUDA_PATH": self.toolkit}
        growth = harness.run(sys.executable, script, library, env=env, check=True).stdout
        self.assertLess(int(growth), 100_000)

    def test_nvcc_agrees_with_the_standard_headers(self):
        self.compile(self.write("k.cu", INCLUDES + USES), "--nvcc")

    def test_cub_and_thrust_are_cached_until_one_of_their_headers_changes(self):
        cccl = self.toolkit / "nvidia/cu13/include/cccl"
        self.write("k.cu", CUB)
        self.assertEqual([self.compile("k.cu", "-Ii")["cached"] for _ in range(2)], [False, True])
        name = "thrust/system/cpp/detail/execution_policy.h"  # which only macros name
        (self.work / "i" / name).parent.mkdir(parents=True)
        shutil.copy(cccl / name, self.work / "i" / name)
        with open(self.work / "i" / name, "a", encoding="utf-8") as file:
            file.write("\n#error the new header\n")
        self.assert_fails(1, "the new header", "k.cu", "-Ii")


if __name__ == "__main__":
    harness.main()
