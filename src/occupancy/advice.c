/* The smallest change that raises occupancy. Each kind walks away from the present launch. */
#include "base/sized.h"
#include "inputs.h"
#include "rules.h"

struct trial {
    const cudl_architecture *sm;
    cudl_kernel_needs needs;
    int block_size;
    int warps_to_beat;
};

static int active_warps(const struct trial *trial)
{
    return cudli_occupancy_blocks(trial->sm, &trial->needs, trial->block_size) *
           warps_in(trial->block_size);
}

static bool is_better(const struct trial *trial)
{
    return active_warps(trial) > trial->warps_to_beat;
}

static bool lower_registers(struct trial *trial)
{
    int *registers = &trial->needs.registers;
    for (*registers = least(*registers, trial->sm->registers_per_thread); *registers > 0;
         --*registers)
        if (is_better(trial))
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
static bool lower_shared(struct trial *trial)
{
    const cudl_architecture *sm = trial->sm;
    cudl_kernel_needs *needs = &trial->needs;
    if (needs->flags & CUDL_NEEDS_MAX_DYNAMIC_SHARED)
        cap(&needs->dynamic_shared, needs->max_dynamic_shared);
    cap_shared(needs, shared_limit(sm, needs));
    while (!is_better(trial)) {
        int smaller = block_shared(sm, needs) - sm->shared_unit - sm->shared_reserved;
        if (smaller < 0)
            return false;
        cap_shared(needs, smaller);
    }
    return true;
}

static bool lower_both(struct trial *trial)
{
    int registers = trial->needs.registers;
    trial->needs.registers = least(registers, 1);
    if (!lower_shared(trial))
        return false;
    trial->needs.registers = registers;
    return registers == 0 || lower_registers(trial);
}

/* Of two sizes that are equally near, the one with more warps wins, and then the smaller. */
static bool resize_block(struct trial *trial)
{
    int present = trial->block_size;
    int best = 0;
    int best_distance = CUDL_UNBOUNDED;
    int best_warps = 0;
    for (int size = WARP_SIZE; size <= trial->sm->threads_per_block; size += WARP_SIZE) {
        trial->block_size = size;
        int warps = active_warps(trial);
        int distance = greatest(size - present, present - size);
        bool nearer = distance < best_distance || (distance == best_distance && warps > best_warps);
        if (warps > trial->warps_to_beat && nearer) {
            best = size;
            best_distance = distance;
            best_warps = warps;
        }
    }
    trial->block_size = best;
    return best > 0;
}

cudl_status cudl_occupancy_advise(const cudl_architecture *architecture,
                                  const cudl_kernel_needs *needs, int block_size,
                                  cudl_occupancy_change change, cudl_occupancy_advice *advice)
{
    static bool (*const changes[])(struct trial *) = {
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
    struct trial trial = {&in.sm, in.needs, block_size, 0};
    trial.warps_to_beat = active_warps(&trial);
    if (!changes[change](&trial))
        return CUDL_SUCCESS;
    int warps = active_warps(&trial);
    cudl_occupancy_advice found = {
        .percent = percent_of(&in.sm, warps),
        .static_shared = trial.needs.static_shared,
        .dynamic_shared = trial.needs.dynamic_shared,
        .registers = trial.needs.registers,
        .block_size = trial.block_size,
        .blocks = warps / warps_in(trial.block_size),
        .warps = warps,
    };
    cudli_sized_write(advice, &found, sizeof found);
    return CUDL_SUCCESS;
}
