/* The smallest change that raises occupancy. Each search starts at the present launch. */
#include "base/sized.h"
#include "inputs.h"
#include "rules.h"

struct launch {
    const cudl_architecture *sm;
    cudl_kernel_needs needs;
    int block_size;
    int warps_to_beat;
};

static int active_warps(const struct launch *launch)
{
    return cudli_occupancy_blocks(launch->sm, &launch->needs, launch->block_size) *
           warps_in(launch->block_size);
}

static bool is_better(const struct launch *launch)
{
    return active_warps(launch) > launch->warps_to_beat;
}

static bool lower_registers(struct launch *launch)
{
    int *registers = &launch->needs.registers;
    for (*registers = least(*registers, launch->sm->registers_per_thread); *registers > 0;
         --*registers)
        if (is_better(launch))
            return true;
    return false;
}

static void cap(size_t *bytes, size_t most)
{
    if (*bytes > most)
        *bytes = most;
}

static void cap_shared(cudl_kernel_needs *needs, int most)
{
    cap(&needs->static_shared, (size_t)most);
    cap(&needs->dynamic_shared, (size_t)most - needs->static_shared);
}

/* Less memory can mean a smaller pool and fewer blocks, so no allocation size may be skipped. */
static bool lower_shared(struct launch *launch)
{
    const cudl_architecture *sm = launch->sm;
    cudl_kernel_needs *needs = &launch->needs;
    if (needs->flags & CUDL_NEEDS_MAX_DYNAMIC_SHARED)
        cap(&needs->dynamic_shared, needs->max_dynamic_shared);
    cap_shared(needs, shared_limit(sm, needs));
    while (!is_better(launch)) {
        int smaller = block_shared(sm, needs) - sm->shared_unit - sm->shared_reserved;
        if (smaller < 0)
            return false;
        cap_shared(needs, smaller);
    }
    return true;
}

static bool lower_both(struct launch *launch)
{
    int registers = launch->needs.registers;
    launch->needs.registers = least(registers, 1);
    if (!lower_shared(launch))
        return false;
    launch->needs.registers = registers;
    return registers == 0 || lower_registers(launch);
}

/* Of two sizes that are equally near, the one with more warps wins, and then the smaller. */
static bool resize_block(struct launch *launch)
{
    int present = launch->block_size;
    int best = 0;
    int best_distance = CUDL_UNBOUNDED;
    int best_warps = 0;
    for (int size = WARP_SIZE; size <= launch->sm->threads_per_block; size += WARP_SIZE) {
        launch->block_size = size;
        int warps = active_warps(launch);
        int distance = greatest(size - present, present - size);
        bool nearer = distance < best_distance || (distance == best_distance && warps > best_warps);
        if (warps > launch->warps_to_beat && nearer) {
            best = size;
            best_distance = distance;
            best_warps = warps;
        }
    }
    launch->block_size = best;
    return best > 0;
}

cudl_status cudl_occupancy_advise(const cudl_architecture *architecture,
                                  const cudl_kernel_needs *needs, int block_size,
                                  cudl_occupancy_change change, cudl_occupancy_advice *advice)
{
    static bool (*const changes[])(struct launch *) = {
        [CUDL_CHANGE_REGISTERS] = lower_registers,
        [CUDL_CHANGE_SHARED_MEMORY] = lower_shared,
        [CUDL_CHANGE_BLOCK_SIZE] = resize_block,
        [CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY] = lower_both,
    };
    struct cudli_occupancy_inputs in;
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(advice, "cudl_occupancy_advice"));
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    if (change < CUDL_CHANGE_REGISTERS || change > CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the change is %d. Give a CUDL_CHANGE_* value.", __func__, change);
    struct launch launch = {&in.sm, in.needs, block_size, 0};
    launch.warps_to_beat = active_warps(&launch);
    if (!changes[change](&launch))
        return CUDL_SUCCESS;
    int warps = active_warps(&launch);
    cudl_occupancy_advice found = {
        .percent = percent_of(&in.sm, warps),
        .static_shared = launch.needs.static_shared,
        .dynamic_shared = launch.needs.dynamic_shared,
        .registers = launch.needs.registers,
        .block_size = launch.block_size,
        .blocks = warps / warps_in(launch.block_size),
        .warps = warps,
    };
    cudli_sized_write(advice, &found, sizeof found);
    return CUDL_SUCCESS;
}
