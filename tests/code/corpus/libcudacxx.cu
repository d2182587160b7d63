// libcu++: atomics, barriers, bit fields and cache hints.
#include <cuda/annotated_ptr>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/bit>

extern "C" __global__ void count_bits(const unsigned *in, unsigned *total, int start, int width)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    cuda::annotated_ptr<const unsigned, cuda::access_property::streaming> streamed(in);
    unsigned bits = streamed[threadIdx.x] & cuda::bitmask<unsigned>(start, width);
    barrier.wait(barrier.arrive());
    cuda::atomic_ref<unsigned, cuda::thread_scope_device>(*total).fetch_add(bits);
}
