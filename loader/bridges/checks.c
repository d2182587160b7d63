/* Refuses a single value that the loaded driver lacks. */
#include "checks.h"

#include <stdio.h>

/* For each kind, a bound: the driver lacks no enumerator, and no word of flags, below it. */
static uint32_t first_lacked[CUDLI_KIND_COUNT];

void cudli_index_values(int version)
{
    for (size_t kind = 0; kind < CUDLI_KIND_COUNT; kind++) {
        const struct cudli_value_group *group = &cudli_value_groups[kind];
        first_lacked[kind] = UINT32_MAX;
        for (size_t i = group->first; i < group[1].first; i++) {
            const struct cudli_value *row = &cudli_values[i];
            uint32_t value = group->flags ? 1U << row->number : row->number;
            if (row->since > version && value < first_lacked[kind])
                first_lacked[kind] = value;
        }
    }
}

const struct cudli_value *cudli_value_lacked(enum cudli_value_kind kind, uint64_t value)
{
    if (value < first_lacked[kind])
        return NULL;
    return cudli_value_too_new(kind, value, cudli_state->version);
}

cudl_status cudli_refuse_value(const struct cudli_value *value)
{
    char name[128];
    snprintf(name, sizeof name, "%s%s", cudli_value_names + cudli_value_groups[value->kind].prefix,
             cudli_value_names + value->name);
    cudl_status status = cudli_value_driver_status(value);
    return cudli_fail_too_new(status != CUDL_SUCCESS ? status : CUDL_ERROR_NOT_SUPPORTED, name,
                              value->since);
}

cudl_status cudli_as_refusal(cudl_status status)
{
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    return cudli_fail_entry(CUDL_ERROR_NOT_SUPPORTED, "%s", cudl_last_error());
}

cudl_status cudli_require_value(enum cudli_value_kind kind, uint64_t value)
{
    const struct cudli_value *lacked = cudli_value_lacked(kind, value);
    if (!lacked)
        return CUDL_SUCCESS;
    bool capped = cudli_state->version < cudli_state->search.version;
    if (lacked->policy == CUDLI_POLICY_PASS && !capped)
        return CUDL_SUCCESS;
    return cudli_refuse_value(lacked);
}

cudl_status cudli_require_values(enum cudli_value_kind kind, const void *first, size_t count,
                                 size_t stride)
{
    for (size_t i = 0; first && i < count; i++) {
        const unsigned *value = (const void *)((const char *)first + i * stride);
        CUDLI_RETURN_ON_ERROR(cudli_require_value(kind, *value));
    }
    return CUDL_SUCCESS;
}
