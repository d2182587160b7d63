/* Holds the options of module loads, library loads and the linker to the driver's version. */
#include "checks.h"

#include "arch/targets.h"

#include <stdio.h>

/* CUjit_target is an architecture, such as 90, plus one of these for sm_90a or sm_100f. */
enum {
    TARGET_SUFFIX_A = 0x10000,
    TARGET_SUFFIX_F = 0x20000,
};

static bool is_installed(int architecture)
{
    int major = 0;
    int minor = 0;
    for (cudl_device device = 0;
         cudli_direct.DeviceComputeCapability(&major, &minor, device) == CUDL_SUCCESS; device++)
        if (major * 10 + minor == architecture)
            return true;
    return false;
}

static cudl_status require_target(unsigned target)
{
    int architecture = (int)(target % TARGET_SUFFIX_A);
    const char *suffix = target & TARGET_SUFFIX_F ? "f" : target & TARGET_SUFFIX_A ? "a" : "";
    int since = cudli_arch_first_cuda(architecture, suffix[0]);
    if (since <= cudli_state->version)
        return CUDL_SUCCESS;
    /* A cap cannot change the GPU, so the GPU's own architecture stays usable under any cap. */
    if (!suffix[0] && is_installed(architecture))
        return CUDL_SUCCESS;
    char name[48];
    snprintf(name, sizeof name, "CU_JIT_TARGET sm_%d%s", architecture, suffix);
    return cudli_fail_too_new(CUDL_ERROR_INVALID_VALUE, name, since);
}

/* Whether the driver writes a result into the array of values. */
static bool has_output(const int *options, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (options[i] == CUDL_JIT_THREADS_PER_BLOCK || options[i] == CUDL_JIT_WALL_TIME ||
            options[i] == CUDL_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
            options[i] == CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            return true;
    return false;
}

static const struct cudli_value *lacked_option(int option)
{
    return cudli_value_lacked(CUDLI_KIND_JIT_OPTION, (unsigned)option);
}

/* Refuses every option that the driver lacks, except hints. `hint` receives one of those, if any.
 */
static cudl_status vet_options(unsigned count, const int *options, void *const *values,
                               const struct cudli_value **hint)
{
    for (unsigned i = 0; options && values && i < count; i++) {
        if (options[i] == CUDL_JIT_TARGET)
            CUDLI_RETURN_ON_ERROR(require_target((unsigned)(uintptr_t)values[i]));
        const struct cudli_value *lacked = lacked_option(options[i]);
        if (lacked && (lacked->policy != CUDLI_POLICY_DROP || count > CUDLI_MOST_JIT_OPTIONS))
            return cudli_refuse_value(lacked);
        *hint = lacked ? lacked : *hint;
    }
    return CUDL_SUCCESS;
}

/*
 * Hints are left out of a copy of both arrays. But the driver writes results into the caller's
 * array of values, and a linker goes on doing so after this call. If there are any, that array
 * stays in place, and each hint becomes an option that has no value and asks for the default.
 */
cudl_status cudli_check_jit_options(unsigned *count, void **options, void ***values,
                                    union cudli_scratch *scratch)
{
    const int *given = *options;
    const struct cudli_value *hint = NULL;
    CUDLI_RETURN_ON_ERROR(vet_options(*count, given, *values, &hint));
    if (!hint)
        return CUDL_SUCCESS;
    bool in_place = has_output(given, *count);
    unsigned kept = 0;
    for (unsigned i = 0; i < *count; i++) {
        bool is_hint = lacked_option(given[i]) != NULL;
        scratch->jit.options[kept] = is_hint ? CUDL_JIT_TARGET_FROM_CUCONTEXT : given[i];
        scratch->jit.values[kept] = (*values)[i];
        kept += in_place || !is_hint;
    }
    *count = kept;
    *options = scratch->jit.options;
    *values = in_place ? *values : scratch->jit.values;
    return CUDL_SUCCESS;
}

cudl_status cudli_check_link_input(int type, unsigned *count, void **options, void ***values,
                                   union cudli_scratch *scratch)
{
    const struct cudli_value *hint = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_require_value(CUDLI_KIND_JIT_INPUT, (unsigned)type));
    CUDLI_RETURN_ON_ERROR(vet_options(*count, *options, *values, &hint));
    /* One input of a link takes no option that could stand in a hint's place. */
    if (hint && has_output(*options, *count))
        return cudli_refuse_value(hint);
    return cudli_check_jit_options(count, options, values, scratch);
}
