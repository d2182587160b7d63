#include "targets.h"

#include "tables.h"

#include <string.h>

enum {
    FIRST_PTX_WITH_SPECIFIC_TARGETS = 80, /* sm_90a */
    FIRST_PTX_WITH_FAMILY_TARGETS = 88,   /* sm_100f */
    CUDA_MAJOR_LESS_PTX_MAJOR = 4,
};

static const struct cudli_target_row *find_target(int architecture, int suffix)
{
    for (size_t i = 0; i < cudli_target_rows_count; i++) {
        const struct cudli_target_row *row = &cudli_target_rows[i];
        /* A suffix of 0 matches the end of the string. */
        if (row->architecture == architecture && strchr(row->suffixes, suffix))
            return row;
    }
    return NULL;
}

int cudli_arch_first_ptx(int architecture, int suffix)
{
    const struct cudli_target_row *row = find_target(architecture, suffix);
    if (!row)
        return 0;
    int with_suffix = suffix == 'f'   ? FIRST_PTX_WITH_FAMILY_TARGETS
                      : suffix == 'a' ? FIRST_PTX_WITH_SPECIFIC_TARGETS
                                      : 0;
    return row->first_ptx > with_suffix ? row->first_ptx : with_suffix;
}

int cudli_arch_first_cuda(int architecture, int suffix)
{
    const struct cudli_target_row *row = find_target(architecture, suffix);
    if (!row)
        return 0;
    int with_suffix = suffix ? cudli_cuda_of_ptx(cudli_arch_first_ptx(architecture, suffix)) : 0;
    return row->first_cuda > with_suffix ? row->first_cuda : with_suffix;
}

int cudli_newest_known_cuda(void)
{
    return cudli_release_rows[cudli_release_rows_count - 1].cuda;
}

int cudli_ptx_of_cuda(int cuda_version)
{
    if (cuda_version > cudli_newest_known_cuda()) {
        int minor = cuda_version % 1000 / 10;
        return (cuda_version / 1000 - CUDA_MAJOR_LESS_PTX_MAJOR) * 10 + (minor < 9 ? minor : 9);
    }
    for (size_t i = cudli_release_rows_count; i-- > 0;)
        if (cudli_release_rows[i].cuda <= cuda_version)
            return cudli_release_rows[i].ptx;
    return 0;
}

int cudli_cuda_of_ptx(int ptx_version)
{
    for (size_t i = 0; i < cudli_release_rows_count; i++)
        if (cudli_release_rows[i].ptx >= ptx_version)
            return cudli_release_rows[i].cuda;
    return (ptx_version / 10 + CUDA_MAJOR_LESS_PTX_MAJOR) * 1000 + ptx_version % 10 * 10;
}

int cudli_toolkit_target(int cuda_version, int architecture)
{
    int target = 0;
    for (size_t i = 0; i < cudli_target_rows_count; i++) {
        const struct cudli_target_row *row = &cudli_target_rows[i];
        bool dropped = row->last_toolkit && cuda_version / 1000 > row->last_toolkit;
        if (row->architecture <= architecture && cuda_version >= row->first_cuda && !dropped)
            target = row->architecture;
    }
    bool beyond_cudl = cuda_version > cudli_newest_known_cuda() && !find_target(architecture, 0);
    return target && beyond_cudl ? architecture : target;
}
