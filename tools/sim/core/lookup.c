/* The calls that work before cuInit: the version, the names of errors, and cuGetProcAddress. */
#include "state.h"

#include "base/status_names.h"

cudl_status sim_cuDriverGetVersion(int *version)
{
    if (!version)
        return CUDL_ERROR_INVALID_VALUE;
    *version = sim_release;
    return CUDL_SUCCESS;
}

/* For each code that came after CUDA 11.0, the release that brought it. */
static bool knows(cudl_status code)
{
    static const struct {
        cudl_status first;
        cudl_status last;
        int since;
    } later[] = {
        {34, 34, 11010},   {102, 102, 11010}, {222, 222, 11010}, {223, 223, 11020},
        {224, 224, 11040}, {805, 809, 11040}, {911, 911, 11050}, {46, 46, 11070},
        {810, 810, 11080}, {912, 912, 11080}, {811, 812, 12000}, {225, 225, 12010},
        {402, 402, 12030}, {913, 915, 12040}, {226, 226, 12080}, {721, 721, 12080},
        {916, 916, 12080}, {36, 36, 13000},   {917, 917, 13010}, {918, 918, 13030},
        {47, 47, 13040},   {227, 227, 13040}, {919, 919, 13040},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(later); i++)
        if (code >= later[i].first && code <= later[i].last)
            return sim_release >= later[i].since;
    return code <= CUDL_ERROR_UNKNOWN;
}

static cudl_status describe(cudl_status code, const char *known, const char **text)
{
    if (!text)
        return CUDL_ERROR_INVALID_VALUE;
    *text = knows(code) ? known : NULL;
    return *text ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGetErrorName(cudl_status code, const char **text)
{
    return describe(code, cudli_status_name(code), text);
}

cudl_status sim_cuGetErrorString(cudl_status code, const char **text)
{
    return describe(code, cudli_status_description(code), text);
}

/*
 * Finds the newest export of `base` that `version` knows. Returns a CUDL_GET_PROC_ADDRESS_* code.
 */
static int find(const char *base, int version, bool per_thread, void **address)
{
    int outcome = CUDL_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    int best = 0;
    for (size_t slot = 0; slot < SIM_ROW_COUNT; slot++) {
        const struct sim_row *row = &sim_rows[slot];
        if (row->since > sim_release || !sim_row_matches(row, base) || base[row->base_length])
            continue;
        outcome = CUDL_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        int rank = row->lookup * 2 + row->per_thread;
        if (row->lookup <= version && (per_thread || !row->per_thread) && rank > best) {
            best = rank;
            memcpy(address, &sim_entries[slot], sizeof *address);
        }
    }
    return best ? CUDL_GET_PROC_ADDRESS_SUCCESS : outcome;
}

cudl_status sim_cuGetProcAddress_v2(const char *base, void **address, int version, uint64_t flags,
                                    void *outcome)
{
    if (!base || !address ||
        flags >
            (CUDL_GET_PROC_ADDRESS_LEGACY_STREAM | CUDL_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
        return CUDL_ERROR_INVALID_VALUE;
    if (sim_release >= 13000 && version > sim_release)
        return CUDL_ERROR_INVALID_VALUE;
    *address = NULL;
    int found =
        find(base, version, flags & CUDL_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, address);
    SIM_GIVE((int *)outcome, found);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGetProcAddress(const char *base, void **address, int version, uint64_t flags)
{
    void *found;
    CUDLI_RETURN_ON_ERROR(
        sim_cuGetProcAddress_v2(base, address ? &found : NULL, version, flags, NULL));
    if (!found)
        return CUDL_ERROR_NOT_FOUND;
    *address = found;
    return CUDL_SUCCESS;
}
