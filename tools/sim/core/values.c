#include "state.h"

cudl_status sim_check_release(enum cudli_value_kind kind, uint64_t value)
{
    const struct cudli_value *newer = cudli_value_too_new(kind, value, sim_release);
    return newer ? cudli_value_driver_status(newer) : CUDL_SUCCESS;
}

static bool is_listed(enum cudli_value_kind kind, uint64_t value)
{
    return cudli_value_too_new(kind, value, 0) != NULL;
}

cudl_status sim_check_enumerator(enum cudli_value_kind kind, int value, int first, int last)
{
    if ((value < first || value > last) && !is_listed(kind, (uint64_t)value))
        return CUDL_ERROR_INVALID_VALUE;
    return sim_check_release(kind, (uint64_t)value);
}

cudl_status sim_check_flags(enum cudli_value_kind kind, uint64_t flags, uint64_t original)
{
    for (uint64_t rest = flags & ~original; rest; rest &= rest - 1)
        if (!is_listed(kind, rest & -rest))
            return CUDL_ERROR_INVALID_VALUE;
    return sim_check_release(kind, flags);
}

cudl_status sim_check_reserved(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)bytes)[i])
            return CUDL_ERROR_INVALID_VALUE;
    return CUDL_SUCCESS;
}
