#include "allocation.h"

static struct cudli_allocation_properties on_device(cudl_device device)
{
    return (struct cudli_allocation_properties){.type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
                                                .location = cudli_on_device(device)};
}

static cudl_status get_granularity(const char *call, cudl_device device, int kind, size_t *bytes)
{
    struct cudli_allocation_properties properties = on_device(device);
    return CUDLI_CALL_AS(call, MemGetAllocationGranularity, (bytes, &properties, kind),
                         "read the granularity of device %d", device);
}

cudl_status cudl_virtual_get_granularity(cudl_device device, size_t *minimum, size_t *recommended)
{
    CUDLI_OPTIONAL_OUTPUT(minimum, 0);
    CUDLI_OPTIONAL_OUTPUT(recommended, 0);
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_VIRTUAL_MEMORY));
    size_t least = 0;
    size_t best = 0;
    CUDLI_RETURN_ON_ERROR(
        get_granularity(__func__, device, CUDL_MEM_ALLOC_GRANULARITY_MINIMUM, &least));
    CUDLI_RETURN_ON_ERROR(
        get_granularity(__func__, device, CUDL_MEM_ALLOC_GRANULARITY_RECOMMENDED, &best));
    CUDLI_OPTIONAL_OUTPUT(minimum, least);
    CUDLI_OPTIONAL_OUTPUT(recommended, best);
    return CUDL_SUCCESS;
}

cudl_status cudl_physical_allocate(cudl_device device, size_t bytes, cudl_physical_memory *memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(memory, 0));
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_VIRTUAL_MEMORY));
    size_t unit = 0;
    CUDLI_RETURN_ON_ERROR(
        get_granularity(__func__, device, CUDL_MEM_ALLOC_GRANULARITY_MINIMUM, &unit));
    if (unit && bytes % unit != 0)
        return CUDLI_INVALID(
            __func__, "%zu bytes are no multiple of the granularity. Round up to one of %zu.",
            bytes, unit);
    struct cudli_allocation_properties properties = on_device(device);
    return cudli_hint_at_free_memory(CUDLI_CALL(MemCreate, (memory, bytes, &properties, 0),
                                                "allocate %zu bytes on device %d", bytes, device));
}

cudl_status cudl_physical_release(cudl_physical_memory memory)
{
    if (!memory)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemRelease, (memory), "release %#llx", memory);
}

cudl_status cudl_virtual_reserve(size_t bytes, size_t alignment, cudl_device_ptr wanted,
                                 cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return cudli_hint_at_feature(CUDLI_CALL(MemAddressReserve,
                                            (address, bytes, alignment, wanted, 0),
                                            "reserve %zu bytes aligned to %zu", bytes, alignment),
                                 CUDL_FEATURE_VIRTUAL_MEMORY);
}

cudl_status cudl_virtual_free(cudl_device_ptr address, size_t bytes)
{
    if (!address)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemAddressFree, (address, bytes), "free %zu bytes at %#llx", bytes, address);
}

cudl_status cudl_virtual_map(cudl_device_ptr address, size_t bytes, cudl_physical_memory memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(memory));
    return CUDLI_CALL(MemMap, (address, bytes, 0, memory, 0), "map %zu bytes at %#llx", bytes,
                      address);
}

cudl_status cudl_virtual_unmap(cudl_device_ptr address, size_t bytes)
{
    return CUDLI_CALL(MemUnmap, (address, bytes), "unmap %zu bytes at %#llx", bytes, address);
}

cudl_status cudl_virtual_set_access(cudl_device_ptr address, size_t bytes, cudl_device device,
                                    cudl_memory_access access)
{
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    struct cudli_access grant = {cudli_on_device(device), (int)access};
    return CUDLI_CALL(MemSetAccess, (address, bytes, &grant, 1),
                      "give device %d access %d to %zu bytes at %#llx", device, (int)access, bytes,
                      address);
}

cudl_status cudl_virtual_get_access(cudl_device_ptr address, cudl_device device,
                                    cudl_memory_access *access)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(access, CUDL_MEM_ACCESS_FLAGS_PROT_NONE));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    cudl_memory_location location = cudli_on_device(device);
    unsigned long long found = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(MemGetAccess, (&found, &location, address),
                                     "read the access of device %d to %#llx", device, address));
    *access = (cudl_memory_access)found;
    return CUDL_SUCCESS;
}
