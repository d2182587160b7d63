// Tensor cores, half-precision types, and the calls and variables that the driver provides.
#include <cassert>
#include <cstdio>
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda;

__constant__ float scale = 0.5F;
__device__ __managed__ int runs;

extern "C" __global__ void __launch_bounds__(32)
    multiply(const half *a, const half *b, const __nv_bfloat16 *bias, float *c)
{
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    volatile float start[4] = {__bfloat162float(*bias) * scale};
    wmma::fill_fragment(sum, static_cast<float>(start[runs % 4]));
    wmma::load_matrix_sync(left, a, 16);
    wmma::load_matrix_sync(right, b, 16);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
    assert(c != nullptr);
    if (atomicAdd(&runs, 1) == 0)
        printf("first: %f\n", c[0]);
}
