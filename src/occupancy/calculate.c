/* The occupancy of one launch, and its explanation. */
#include "inputs.h"
#include "rules.h"
#include "sized.h"

int cudli_occupancy_blocks(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                           int block_size)
{
    struct block_bounds bounds = block_bounds(sm, needs, block_size);
    return least(least(bounds.by_warps, bounds.by_registers), fixed_bound(sm, needs));
}

static int shared_obstacle(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    int limit = shared_limit(sm, needs);
    if (shared_exceeds(needs, greatest(limit, sm->shared_per_block_optin)))
        return CUDL_OBSTACLE_SHARED_MEMORY;
    if (shared_exceeds(needs, limit))
        return CUDL_OBSTACLE_NO_OPTIN;
    return dynamic_exceeds_declared(needs) ? CUDL_OBSTACLE_MAX_DYNAMIC_SHARED
                                           : CUDL_OBSTACLE_SHARED_MEMORY;
}

/* For a launch with no active block. */
static int find_obstacle(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                         int block_size, const cudl_occupancy *found)
{
    const int *bounds = found->bounds;
    if (block_size > least(sm->threads_per_block, sm->warps_per_sm * WARP_SIZE))
        return CUDL_OBSTACLE_BLOCK_SIZE;
    if (needs->registers > sm->registers_per_thread)
        return CUDL_OBSTACLE_REGISTERS_PER_THREAD;
    if (bounds[CUDL_BOUND_REGISTERS] == 0) {
        bool halved = found->partitioned_caching &&
                      !registers_refused(sm, needs->registers, warps_in(block_size));
        return halved ? CUDL_OBSTACLE_PARTITIONED_CACHING : CUDL_OBSTACLE_REGISTERS_PER_BLOCK;
    }
    if (bounds[CUDL_BOUND_WARPS] == 0)
        return block_size > largest_block(sm, needs) ? CUDL_OBSTACLE_KERNEL_BLOCK_SIZE
                                                     : CUDL_OBSTACLE_PARTITIONED_CACHING;
    if (bounds[CUDL_BOUND_SHARED_MEMORY] == 0)
        return shared_obstacle(sm, needs);
    return bounds[CUDL_BOUND_BARRIERS] == 0 ? CUDL_OBSTACLE_BARRIERS
                                            : CUDL_OBSTACLE_VIRTUAL_RESOURCES;
}

static cudl_occupancy explain(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                              int block_size)
{
    struct block_bounds by_size = block_bounds(sm, needs, block_size);
    cudl_occupancy found = {
        .blocks = CUDL_UNBOUNDED,
        .bounds = {by_size.by_warps, by_size.by_registers, shared_bound(sm, needs),
                   sm->blocks_per_sm, barrier_bound(sm, needs), virtual_bound(sm, needs),
                   CUDL_UNBOUNDED, CUDL_UNBOUNDED},
        .estimated = is_estimated(sm),
        .partitioned_caching = by_size.caching,
    };
    for (int i = 0; i <= CUDL_BOUND_VIRTUAL_RESOURCES; i++)
        found.blocks = least(found.blocks, found.bounds[i]);
    for (int i = 0; i <= CUDL_BOUND_VIRTUAL_RESOURCES; i++)
        found.limiters |= (unsigned)(found.bounds[i] == found.blocks) << i;
    if (found.blocks == 0) {
        found.obstacle = find_obstacle(sm, needs, block_size, &found);
        return found;
    }
    found.warps = found.blocks * warps_in(block_size);
    found.threads = found.blocks * block_size;
    found.percent = percent_of(sm, found.warps);
    found.block_registers = block_registers(sm, needs->registers, warps_in(block_size));
    found.block_shared = block_shared(sm, needs);
    found.shared_pool = shared_pool(sm, needs, found.block_shared);
    return found;
}

cudl_status cudl_occupancy_calculate(const cudl_architecture *architecture,
                                     const cudl_kernel_needs *needs, int block_size,
                                     cudl_occupancy *occupancy)
{
    struct cudli_occupancy_inputs in;
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(occupancy, "cudl_occupancy"));
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    cudl_occupancy found = explain(&in.sm, &in.needs, block_size);
    cudli_sized_write(occupancy, &found, sizeof found);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_blocks(const cudl_architecture *architecture,
                                  const cudl_kernel_needs *needs, int block_size, int *blocks)
{
    struct cudli_occupancy_inputs in;
    if (!blocks)
        return cudli_occupancy_no_output(__func__);
    *blocks = 0;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    *blocks = cudli_occupancy_blocks(&in.sm, &in.needs, block_size);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_resident_blocks(const cudl_architecture *architecture,
                                           const cudl_kernel_needs *needs, int block_size,
                                           int *blocks)
{
    struct cudli_occupancy_inputs in;
    if (!blocks)
        return cudli_occupancy_no_output(__func__);
    *blocks = 0;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    if (in.sm.sm_count == 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the number of SMs is unknown. Set the architecture's sm_count.",
                          __func__);
    *blocks = cudli_occupancy_blocks(&in.sm, &in.needs, block_size) * in.sm.sm_count;
    return CUDL_SUCCESS;
}

const char *cudl_occupancy_obstacle_description(int obstacle)
{
    static const char *const phrases[] = {
        [CUDL_OBSTACLE_NONE] = "the launch can run",
        [CUDL_OBSTACLE_BLOCK_SIZE] = "too many threads in a block",
        [CUDL_OBSTACLE_REGISTERS_PER_THREAD] = "too many registers for a thread",
        [CUDL_OBSTACLE_REGISTERS_PER_BLOCK] = "too many registers for a block",
        [CUDL_OBSTACLE_PARTITIONED_CACHING] =
            "a block does not fit in half an SM, as partitioned caching demands",
        [CUDL_OBSTACLE_KERNEL_BLOCK_SIZE] = "more threads in a block than the kernel allows",
        [CUDL_OBSTACLE_SHARED_MEMORY] = "too much shared memory for a block",
        [CUDL_OBSTACLE_NO_OPTIN] = "too much shared memory for a kernel that has not opted in",
        [CUDL_OBSTACLE_MAX_DYNAMIC_SHARED] =
            "more dynamic shared memory than the kernel's declared maximum",
        [CUDL_OBSTACLE_BARRIERS] = "too many barriers",
        [CUDL_OBSTACLE_VIRTUAL_RESOURCES] = "too many virtual resources",
    };
    return (size_t)obstacle < sizeof phrases / sizeof *phrases ? phrases[obstacle] : "unknown";
}
