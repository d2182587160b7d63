// Cooperative groups: tiles, reductions, asynchronous copies and a grid-wide barrier.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

extern "C" __global__ void sum_tiles(const int *in, int *out)
{
    __shared__ int staged[256];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, staged, in, sizeof staged);
    cg::wait(block);
    int sum = cg::reduce(cg::tiled_partition<32>(block), staged[threadIdx.x], cg::plus<int>());
    cg::this_grid().sync();
    if (sum > 0)
        out[threadIdx.x] = cg::coalesced_threads().shfl(sum, 0);
}
