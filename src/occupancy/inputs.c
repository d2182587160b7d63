#include "inputs.h"

#include "base/sized.h"
#include "lookup_tables.h"

#include <limits.h>

struct range {
    const char *field;
    size_t offset;
    int least;
    int most;
};

#define LIMIT(field, least, most)                               \
    {                                                           \
#field, offsetof(cudl_architecture, field), least, most \
    }
#define NEED(field, least, most)                                \
    {                                                           \
#field, offsetof(cudl_kernel_needs, field), least, most \
    }

/* Far above any chip, and low enough that no product in the rules overflows. */
enum {
    MOST_COUNT = 1 << 12,
    MOST_AMOUNT = 1 << 24,
};

static const struct range limits[] = {
    LIMIT(warps_per_sm, 1, MOST_COUNT),
    LIMIT(blocks_per_sm, 1, MOST_COUNT),
    LIMIT(threads_per_block, 1, MOST_COUNT),
    LIMIT(sm_count, 0, CUDLI_MOST_SMS),
    LIMIT(registers_per_sm, 1, MOST_AMOUNT),
    LIMIT(registers_per_block, 1, MOST_AMOUNT),
    LIMIT(registers_per_thread, 1, MOST_COUNT),
    LIMIT(register_unit, 1, MOST_COUNT),
    LIMIT(warp_granularity, 1, 32),
    LIMIT(shared_per_sm, 0, MOST_AMOUNT),
    LIMIT(shared_per_block, 0, MOST_AMOUNT),
    LIMIT(shared_per_block_optin, 0, MOST_AMOUNT),
    LIMIT(shared_per_sm_oversized, 0, MOST_AMOUNT),
    LIMIT(shared_per_block_oversized, 0, MOST_AMOUNT),
    LIMIT(shared_reserved, 0, MOST_AMOUNT),
    LIMIT(shared_unit, 1, MOST_COUNT),
    LIMIT(barriers_per_sm, 0, MOST_COUNT),
    LIMIT(virtual_resources_per_sm, 0, MOST_COUNT),
    LIMIT(carveout_count, 1, 16),
    {0},
};

static const struct range amounts[] = {
    NEED(registers, 0, INT_MAX),
    NEED(barriers, 0, INT_MAX),
    NEED(max_block_size, 0, INT_MAX),
    NEED(flags, 0, ANY_OPTIN | CUDL_NEEDS_CARVEOUT),
    NEED(carveout, -1, 100),
    NEED(cache_preference, 0, CUDL_FUNC_CACHE_PREFER_EQUAL),
    NEED(partitioned_caching, 0, CUDL_PARTITIONED_STRICT),
    NEED(virtual_resources, 0, INT_MAX),
    {0},
};

static cudl_status check_ranges(const char *call, const char *what, const void *fields,
                                const struct range *range)
{
    for (; range->field; range++) {
        int value = *(const int *)((const char *)fields + range->offset);
        if (value < range->least || value > range->most)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s.%s is %d. Give %d to %d.", call,
                              what, range->field, value, range->least, range->most);
    }
    return CUDL_SUCCESS;
}

static bool is_power_of_two(int number)
{
    return (number & (number - 1)) == 0;
}

cudl_status cudli_occupancy_read(const char *call, const cudl_architecture *architecture,
                                 const cudl_kernel_needs *needs, int block_size,
                                 struct cudli_occupancy_inputs *inputs)
{
    cudl_architecture *sm = &inputs->sm;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(sm, sizeof *sm, architecture, "cudl_architecture"));
    CUDLI_RETURN_ON_ERROR(
        cudli_sized_read(&inputs->needs, sizeof inputs->needs, needs, "cudl_kernel_needs"));
    if (sm->major == 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the architecture is %s. Fill one with cudl_architecture_get().",
                          call, architecture ? "empty" : "NULL");
    CUDLI_RETURN_ON_ERROR(check_ranges(call, "cudl_architecture", sm, limits));
    if (!is_power_of_two(sm->register_unit) || !is_power_of_two(sm->warp_granularity) ||
        !is_power_of_two(sm->shared_unit))
        return cudli_fail(
            CUDL_ERROR_INVALID_VALUE,
            "%s: register_unit, warp_granularity and shared_unit must be powers of two.", call);
    CUDLI_RETURN_ON_ERROR(check_ranges(call, "cudl_kernel_needs", &inputs->needs, amounts));
    if (block_size < 1)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the block size is %d. Give 1 or more.",
                          call, block_size);
    cudli_lookup_tables_fill(sm);
    return CUDL_SUCCESS;
}
