#include "allocation.h"

cudl_status cudl_memory_allocate_managed(size_t bytes, unsigned int flags, cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    if (bytes == 0)
        return CUDL_SUCCESS;
    cudl_status status =
        CUDLI_CALL(MemAllocManaged, (address, bytes, flags ? flags : CUDL_MEM_ATTACH_GLOBAL),
                   "allocate %zu managed bytes with flags %#x", bytes, flags);
    return cudli_hint_at_feature(cudli_hint_at_free_memory(status), CUDL_FEATURE_MANAGED_MEMORY);
}

cudl_status cudl_memory_advise(cudl_device_ptr address, size_t bytes, cudl_memory_advice advice,
                               cudl_memory_location location)
{
    /* Advice that names no place still needs a valid one on some drivers. */
    bool placeless = advice == CUDL_MEM_ADVISE_SET_READ_MOSTLY ||
                     advice == CUDL_MEM_ADVISE_UNSET_READ_MOSTLY ||
                     advice == CUDL_MEM_ADVISE_UNSET_PREFERRED_LOCATION;
    if (placeless)
        location = (cudl_memory_location){CUDL_MEM_LOCATION_TYPE_HOST, 0};
    return CUDLI_CALL(MemAdvise_v2, (address, bytes, advice, location),
                      "give advice %d on %zu bytes at %#llx", (int)advice, bytes, address);
}

cudl_status cudl_memory_prefetch(cudl_device_ptr address, size_t bytes,
                                 cudl_memory_location location, cudl_stream stream)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemPrefetchAsync_v2, (address, bytes, location, 0, stream),
                      "move %zu bytes at %#llx to location %d of type %d", bytes, address,
                      location.id, location.type);
}

cudl_status cudl_memory_attach(cudl_device_ptr address, unsigned int flags, cudl_stream stream)
{
    return CUDLI_CALL(StreamAttachMemAsync,
                      (stream, address, 0, flags ? flags : CUDL_MEM_ATTACH_SINGLE),
                      "attach %#llx to stream %p with flags %#x", address, (void *)stream, flags);
}

cudl_status cudl_memory_get_range_attribute(cudl_device_ptr address, size_t bytes,
                                            cudl_range_attribute attribute, size_t count,
                                            int *values)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(values));
    if (count == 0 || count > SIZE_MAX / sizeof *values)
        return CUDLI_INVALID(__func__, "count is %zu. Pass the number of values.", count);
    memset(values, 0, count * sizeof *values);
    return CUDLI_CALL(MemRangeGetAttribute,
                      (values, count * sizeof *values, attribute, address, bytes),
                      "read attribute %d of %zu bytes at %#llx", (int)attribute, bytes, address);
}
