/* The occupancy of one launch, and its explanation. */
#include "base/sized.h"
#include "inputs.h"
#include "lookup_tables.h"

enum {
    BOUND_ROOM = sizeof((cudl_occupancy *)NULL)->bounds / sizeof(int)
};

int cudli_occupancy_blocks(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                           int block_size)
{
    struct block_bounds bounds = block_bounds(sm, needs, block_size);
    int by_size = least(bounds.by_warps, bounds.by_registers);
    int by_counts =
        least(sm->blocks_per_sm, least(barrier_bound(sm, needs), virtual_bound(sm, needs)));
    return least(least(by_size, by_counts), shared_use(sm, needs).bound);
}

static cudl_obstacle shared_obstacle(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    int limit = shared_limit(sm, needs);
    if (shared_exceeds(needs, greatest(limit, sm->shared_per_block_optin)))
        return CUDL_OBSTACLE_SHARED_MEMORY;
    if (shared_exceeds(needs, limit))
        return CUDL_OBSTACLE_NO_OPTIN;
    return dynamic_exceeds_declared(needs) ? CUDL_OBSTACLE_MAX_DYNAMIC_SHARED
                                           : CUDL_OBSTACLE_SHARED_MEMORY;
}

/* Finds why a launch has no active block. */
static cudl_obstacle find_obstacle(const cudl_architecture *sm, const cudl_kernel_needs *needs,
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

static __attribute__((noinline)) cudl_status explain_refusal(const cudl_architecture *sm,
                                                             const cudl_kernel_needs *needs,
                                                             int block_size, cudl_occupancy *found)
{
    found->obstacle = find_obstacle(sm, needs, block_size, found);
    found->block_registers = found->block_shared = found->shared_pool = 0;
    return CUDL_SUCCESS;
}

CUDLI_RULE void note_shared(struct shared_use shared, cudl_occupancy *found)
{
    found->bounds[CUDL_BOUND_SHARED_MEMORY] = shared.bound;
    found->block_shared = shared.cost;
    found->shared_pool = shared.pool;
}

CUDLI_RULE void note_block(struct block_bounds by_size, cudl_occupancy *found)
{
    found->bounds[CUDL_BOUND_WARPS] = by_size.by_warps;
    found->bounds[CUDL_BOUND_REGISTERS] = by_size.by_registers;
    found->block_registers = by_size.registers;
    found->partitioned_caching = by_size.caching;
}

/* Sets the result from the lowest of the first `count` bounds, and marks the others unbounded. */
CUDLI_RULE void combine(int count, int block_size, cudl_occupancy *found)
{
    int blocks = found->bounds[0];
    unsigned limiters = 0;
#pragma GCC unroll 8
    for (int i = 1; i < BOUND_ROOM; i++) {
        if (i < count)
            blocks = least(blocks, found->bounds[i]);
        else
            found->bounds[i] = CUDL_UNBOUNDED;
    }
#pragma GCC unroll 8
    for (int i = count - 1; i >= 0; i--)
        limiters += limiters + (found->bounds[i] == blocks);
    found->limiters = limiters;
    found->blocks = blocks;
    found->warps = blocks * warps_in(block_size);
    found->threads = blocks * block_size;
    found->obstacle = CUDL_OBSTACLE_NONE;
}

static __attribute__((noinline)) cudl_status calculate_any(const cudl_architecture *architecture,
                                                           const cudl_kernel_needs *needs,
                                                           int block_size,
                                                           cudl_occupancy *occupancy)
{
    struct cudli_occupancy_inputs in;
    cudl_occupancy found = {0};
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(occupancy, "cudl_occupancy"));
    CUDLI_RETURN_ON_ERROR(
        cudli_occupancy_read("cudl_occupancy_calculate", architecture, needs, block_size, &in));
    const cudl_architecture *sm = &in.sm;
    note_shared(shared_use(sm, &in.needs), &found);
    note_block(block_bounds(sm, &in.needs, block_size), &found);
    found.bounds[CUDL_BOUND_BLOCKS] = sm->blocks_per_sm;
    found.bounds[CUDL_BOUND_BARRIERS] = barrier_bound(sm, &in.needs);
    found.bounds[CUDL_BOUND_VIRTUAL_RESOURCES] = virtual_bound(sm, &in.needs);
    combine(CUDL_BOUND_VIRTUAL_RESOURCES + 1, block_size, &found);
    found.percent = percent_of(sm, found.warps);
    found.estimated = is_estimated(sm);
    if (found.blocks == 0)
        explain_refusal(sm, &in.needs, block_size, &found);
    cudli_sized_write(occupancy, &found, sizeof found);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_calculate(const cudl_architecture *architecture,
                                     const cudl_kernel_needs *needs, int block_size,
                                     cudl_occupancy *occupancy)
{
    const struct cudli_lookup_tables *tables = find_lookup_tables(architecture, needs);
    if (!tables || !is_ordinary_block(needs, block_size) || !occupancy ||
        occupancy->size != sizeof *occupancy)
        return calculate_any(architecture, needs, block_size, occupancy);
    note_shared(quick_shared_use(tables, architecture, needs), occupancy);
    note_block(quick_block_bounds(tables, needs, block_size), occupancy);
    occupancy->bounds[CUDL_BOUND_BLOCKS] = architecture->blocks_per_sm;
    occupancy->bounds[CUDL_BOUND_BARRIERS] = tables->by_barriers[needs->barriers];
    combine(CUDL_BOUND_BARRIERS + 1, block_size, occupancy);
    occupancy->percent = tables->percent_by_warps[occupancy->warps];
    occupancy->estimated = false;
    return occupancy->blocks ? CUDL_SUCCESS
                             : explain_refusal(architecture, needs, block_size, occupancy);
}

static __attribute__((noinline)) cudl_status count_any(const cudl_architecture *architecture,
                                                       const cudl_kernel_needs *needs,
                                                       int block_size, int *blocks)
{
    static const char call[] = "cudl_occupancy_blocks";
    struct cudli_occupancy_inputs in;
    if (!blocks)
        return cudli_occupancy_no_output(call);
    *blocks = 0;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(call, architecture, needs, block_size, &in));
    *blocks = cudli_occupancy_blocks(&in.sm, &in.needs, block_size);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_blocks(const cudl_architecture *architecture,
                                  const cudl_kernel_needs *needs, int block_size, int *blocks)
{
    const struct cudli_lookup_tables *tables = find_lookup_tables(architecture, needs);
    if (!tables || !is_ordinary_block(needs, block_size) || !blocks)
        return count_any(architecture, needs, block_size, blocks);
    struct block_bounds bounds = quick_block_bounds(tables, needs, block_size);
    *blocks = least(least(bounds.by_warps, bounds.by_registers),
                    quick_fixed_bound(tables, architecture, needs));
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

const char *cudl_occupancy_obstacle_description(cudl_obstacle obstacle)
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
    return (size_t)obstacle < CUDLI_COUNT_OF(phrases) ? phrases[obstacle] : "unknown";
}
