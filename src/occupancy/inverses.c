/* The most of a resource that still lets a number of blocks fit. */
#include "inputs.h"
#include "rules.h"

/* Fails unless `blocks` blocks fit. `in` asks for the least of a resource, which `floor` names. */
static cudl_status check_reachable(const char *call, const struct cudli_occupancy_inputs *in,
                                   int block_size, int blocks, const char *floor)
{
    if (blocks < 1)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the number of blocks is %d. Give 1 or more.", call, blocks);
    int most = cudli_occupancy_blocks(&in->sm, &in->needs, block_size);
    if (blocks > most)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: %d blocks of %d threads do not fit even with %s. At most %d do.",
                          call, blocks, block_size, floor, most);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_max_dynamic_shared(const cudl_architecture *architecture,
                                              const cudl_kernel_needs *needs, int block_size,
                                              int blocks, size_t *bytes)
{
    struct cudli_occupancy_inputs in;
    if (!bytes)
        return cudli_occupancy_no_output(__func__);
    *bytes = 0;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    in.needs.dynamic_shared = 0;
    CUDLI_RETURN_ON_ERROR(
        check_reachable(__func__, &in, block_size, blocks, "no dynamic shared memory"));

    /* The pool grows to hold one block, but never to hold a second. */
    const cudl_architecture *sm = &in.sm;
    int limit = shared_limit(sm, &in.needs);
    int cost = blocks == 1 ? limit + sm->shared_reserved : greatest(block_shared(sm, &in.needs), 1);
    int share = shared_pool(sm, &in.needs, cost) / blocks & -sm->shared_unit;
    *bytes = (size_t)least(share - sm->shared_reserved, limit) - in.needs.static_shared;
    if (in.needs.flags & CUDL_NEEDS_MAX_DYNAMIC_SHARED && *bytes > in.needs.max_dynamic_shared)
        *bytes = in.needs.max_dynamic_shared;
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_max_registers(const cudl_architecture *architecture,
                                         const cudl_kernel_needs *needs, int block_size, int blocks,
                                         int *registers)
{
    struct cudli_occupancy_inputs in;
    if (!registers)
        return cudli_occupancy_no_output(__func__);
    *registers = 0;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(__func__, architecture, needs, block_size, &in));
    in.needs.registers = 1;
    CUDLI_RETURN_ON_ERROR(check_reachable(__func__, &in, block_size, blocks, "one register"));

    int fits = 1;
    for (int too_many = in.sm.registers_per_thread + 1; too_many - fits > 1;) {
        in.needs.registers = (fits + too_many) / 2;
        if (cudli_occupancy_blocks(&in.sm, &in.needs, block_size) >= blocks)
            fits = in.needs.registers;
        else
            too_many = in.needs.registers;
    }
    *registers = fits;
    return CUDL_SUCCESS;
}
