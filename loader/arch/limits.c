/* Looks up an architecture's limits by compute capability. The figures are in gpus.tsv. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"
#include "tables.h"

#include <stdatomic.h>

enum {
    PART_LIMIT = 100 /* above any major or minor number */
};

static int rank(int major, int minor)
{
    return major * PART_LIMIT + minor;
}

static bool is_first_sighting(int major, int minor)
{
    static atomic_uint seen[PART_LIMIT * PART_LIMIT / 32 + 1];
    unsigned bit = 1U << rank(major, minor) % 32;
    return !(atomic_fetch_or(&seen[rank(major, minor) / 32], bit) & bit);
}

cudl_status cudl_architecture_get(int major, int minor, cudl_architecture *architecture)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    if (major < 1 || major >= PART_LIMIT || minor < 0 || minor >= PART_LIMIT)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_architecture_get: %d.%d is not a compute capability. Give one from "
                          "1.0 to 99.99.",
                          major, minor);
    const cudl_architecture *row = &cudli_limit_rows[cudli_limit_rows_count - 1];
    while (rank(row->major, row->minor) > rank(major, minor))
        row--;
    cudl_architecture own = *row;
    if (row->major != major || row->minor != minor) {
        own.major = major;
        own.minor = minor;
        own.flags |= CUDL_ARCHITECTURE_ESTIMATED;
        if (is_first_sighting(major, minor))
            cudli_log(CUDL_LOG_WARNING,
                      "Compute capability %d.%d is unknown to cudl " CUDL_VERSION
                      ", which estimates its limits from %d.%d.",
                      major, minor, row->major, row->minor);
    }
    cudli_sized_write(architecture, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_architecture_get_at(size_t index, cudl_architecture *architecture)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    if (index >= cudli_limit_rows_count)
        return cudli_fail(CUDL_ERROR_NOT_FOUND,
                          "cudl_architecture_get_at: there is no row %zu. The table has %zu.",
                          index, cudli_limit_rows_count);
    return cudl_architecture_get(cudli_limit_rows[index].major, cudli_limit_rows[index].minor,
                                 architecture);
}

size_t cudl_architecture_count(void)
{
    return cudli_limit_rows_count;
}

bool cudli_architecture_is_listed(int major, int minor)
{
    for (size_t i = 0; i < cudli_limit_rows_count; i++)
        if (cudli_limit_rows[i].major == major && cudli_limit_rows[i].minor == minor)
            return true;
    return false;
}
