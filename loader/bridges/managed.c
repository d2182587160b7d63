/* Bridges for advising on, prefetching and discarding managed memory. */
#include "checks.h"

/* The older calls name a location by a device ordinal, with CUDL_DEVICE_CPU for the host. */
static cudl_status as_device(size_t slot, cudl_memory_location location, cudl_device *device)
{
    *device = CUDL_DEVICE_CPU;
    if (location.type == CUDL_MEM_LOCATION_TYPE_HOST)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_as_refusal(cudli_check_locations(&location, 1)));
    if (location.type != CUDL_MEM_LOCATION_TYPE_DEVICE)
        return cudli_reject(slot, "an unknown type of location");
    *device = location.id;
    /* The older call would take a negative ordinal for the host. */
    return location.id < 0 ? cudli_require_device(location.id) : CUDL_SUCCESS;
}

cudl_status cudli_bridge_advise(cudl_device_ptr address, size_t bytes, int advice,
                                cudl_memory_location location)
{
    const size_t slot = CUDLI_SLOT(MemAdvise_v2);
    bool on_node = location.type == CUDL_MEM_LOCATION_TYPE_HOST_NUMA ||
                   location.type == CUDL_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT;
    bool ignores_location = advice == CUDL_MEM_ADVISE_SET_READ_MOSTLY ||
                            advice == CUDL_MEM_ADVISE_UNSET_READ_MOSTLY ||
                            advice == CUDL_MEM_ADVISE_UNSET_PREFERRED_LOCATION;
    /* The native call checks the type even of a location that it then ignores. */
    if (ignores_location && (on_node || location.type == CUDL_MEM_LOCATION_TYPE_DEVICE))
        location.type = CUDL_MEM_LOCATION_TYPE_HOST;
    else if (on_node && advice != CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION)
        return cudli_reject(slot, "a NUMA location for advice that takes none");
    cudl_device device = 0;
    CUDLI_RETURN_ON_ERROR(cudli_require_location(slot, location));
    CUDLI_RETURN_ON_ERROR(as_device(slot, location, &device));
    return cudli_direct.MemAdvise(address, bytes, advice, device);
}

cudl_status cudli_bridge_prefetch(cudl_device_ptr address, size_t bytes,
                                  cudl_memory_location location, unsigned flags, cudl_stream stream,
                                  bool per_thread)
{
    if (flags)
        return cudli_reject(CUDLI_SLOT(MemPrefetchAsync_v2), "unknown flags");
    cudl_device device = 0;
    CUDLI_RETURN_ON_ERROR(as_device(CUDLI_SLOT(MemPrefetchAsync_v2), location, &device));
    return CUDLI_VARIANT(cudli_direct, MemPrefetchAsync, per_thread)(address, bytes, device,
                                                                     stream);
}

/* Unlike a batch of copies, these batches take NULL for the per-thread stream. */
static cudl_status require_stream(size_t slot, cudl_stream stream, bool per_thread)
{
    return cudli_require_batch_stream(slot, !stream && per_thread ? CUDL_STREAM_PER_THREAD : stream,
                                      per_thread);
}

static cudl_status require_ranges(size_t slot, const cudl_device_ptr *addresses,
                                  const size_t *sizes, size_t count, unsigned long long flags)
{
    if (!addresses || !sizes || count == 0 || flags)
        return cudli_reject(slot, "no ranges, or flags");
    /* This query takes the same ranges as a prefetch does, and changes nothing. */
    for (size_t i = 0; i < count; i++) {
        int unused = 0;
        CUDLI_RETURN_ON_ERROR(cudli_direct.MemRangeGetAttribute(
            &unused, sizeof unused, CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, addresses[i], sizes[i]));
    }
    return CUDL_SUCCESS;
}

/* The contents of a discarded range are unspecified, so keeping them conforms. */
cudl_status cudli_bridge_discard_batch(cudl_device_ptr *addresses, size_t *sizes, size_t count,
                                       unsigned long long flags, cudl_stream stream,
                                       bool per_thread)
{
    const size_t slot = CUDLI_SLOT(MemDiscardBatchAsync);
    CUDLI_RETURN_ON_ERROR(require_stream(slot, stream, per_thread));
    return require_ranges(slot, addresses, sizes, count, flags);
}

cudl_status cudli_bridge_prefetch_batch(cudl_device_ptr *addresses, size_t *sizes, size_t count,
                                        void *given, size_t *starts, size_t group_count,
                                        unsigned long long flags, cudl_stream stream,
                                        bool per_thread)
{
    const size_t slot = CUDLI_SLOT(MemPrefetchBatchAsync);
    const cudl_memory_location *locations = given;
    if (!locations)
        return cudli_reject(slot, "a NULL pointer");
    CUDLI_RETURN_ON_ERROR(cudli_require_batch_groups(slot, count, starts, group_count));
    CUDLI_RETURN_ON_ERROR(require_stream(slot, stream, per_thread));
    CUDLI_RETURN_ON_ERROR(require_ranges(slot, addresses, sizes, count, flags));
    for (size_t i = 0; i < group_count; i++)
        CUDLI_RETURN_ON_ERROR(cudli_require_location(slot, locations[i]));
    for (size_t i = 0, group = 0; i < count; i++) {
        group += group + 1 < group_count && starts[group + 1] == i;
        CUDLI_RETURN_ON_ERROR(CUDLI_VARIANT(cudli_direct, MemPrefetchAsync_v2, per_thread)(
            addresses[i], sizes[i], locations[group], 0, stream));
    }
    return CUDL_SUCCESS;
}
