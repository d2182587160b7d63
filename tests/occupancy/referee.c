#include "referee.h"

#if __has_include(<cuda_occupancy.h>)
#include "oracle.h"

referee_fn judge;

bool judge(const cudl_architecture *sm, const cudl_kernel_needs *needs, int block_size, int wanted,
           struct verdict *verdict)
{
    cudaOccDeviceProp device = oracle_device(sm, needs->flags);
    struct oracle_kernel kernel = oracle_kernel(sm, needs);
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel.attributes, &kernel.state,
                                                block_size, needs->dynamic_shared))
        return false;
    *verdict = (struct verdict){
        .blocks = result.activeBlocksPerMultiprocessor,
        .limiters = result.limitingFactors,
        .bounds = {result.blockLimitWarps, result.blockLimitRegs, result.blockLimitSharedMem,
                   result.blockLimitBlocks},
        .partitioned_caching = (int)result.partitionedGCConfig,
        .block_registers = result.allocatedRegistersPerBlock,
        .block_shared = (int)result.allocatedSharedMemPerBlock,
    };
    verdict->has_room = !cudaOccAvailableDynamicSMemPerBlock(
        &verdict->room, &device, &kernel.attributes, &kernel.state, wanted, block_size);
    if (verdict->has_room &&
        !cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel.attributes,
                                                 &kernel.state, block_size, verdict->room))
        verdict->blocks_at_room = result.activeBlocksPerMultiprocessor;
    return !cudaOccMaxPotentialOccupancyBlockSize(
        &verdict->min_grid_size, &verdict->best_block_size, &device, &kernel.attributes,
        &kernel.state, NULL, needs->dynamic_shared);
}
#endif
