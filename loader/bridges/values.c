#include "values.h"

#include <stddef.h>

const struct cudli_value *cudli_value_too_new(enum cudli_value_kind kind, uint64_t value,
                                              int version)
{
    const struct cudli_value_group *group = &cudli_value_groups[kind];
    for (size_t i = group->first; i < group[1].first; i++) {
        const struct cudli_value *row = &cudli_values[i];
        bool given = group->flags ? (value >> row->number) & 1 : value == row->number;
        if (given && row->since > version)
            return row;
    }
    return NULL;
}

cudl_status cudli_value_driver_status(const struct cudli_value *value)
{
    if (value->reaction == CUDLI_DRIVER_REJECTS_RESOURCE)
        return CUDL_ERROR_INVALID_RESOURCE_TYPE;
    return value->reaction == CUDLI_DRIVER_REJECTS ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS;
}
