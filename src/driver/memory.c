/* Device memory, pinned host memory, and what an address points to. */
#include "allocation.h"

cudl_status cudli_hint_at_free_memory(cudl_status status)
{
    size_t free_bytes;
    size_t total_bytes;
    if (status == CUDL_ERROR_OUT_OF_MEMORY &&
        cudli_direct.MemGetInfo_v2(&free_bytes, &total_bytes) == CUDL_SUCCESS)
        cudli_set_error("%s The current device has %zu of %zu bytes free.", cudl_last_error(),
                        free_bytes, total_bytes);
    return status;
}

cudl_status cudl_memory_get_info(size_t *free_bytes, size_t *total_bytes)
{
    size_t found_free = 0;
    size_t found_total = 0;
    cudl_status status =
        CUDLI_CALL(MemGetInfo_v2, (&found_free, &found_total), "measure the memory");
    CUDLI_OPTIONAL_OUTPUT(free_bytes, found_free);
    CUDLI_OPTIONAL_OUTPUT(total_bytes, found_total);
    return status;
}

cudl_status cudl_memory_allocate(size_t bytes, cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    if (bytes == 0)
        return CUDL_SUCCESS;
    return cudli_hint_at_free_memory(
        CUDLI_CALL(MemAlloc_v2, (address, bytes), "allocate %zu bytes", bytes));
}

cudl_status cudl_memory_allocate_pitched(size_t width_bytes, size_t height,
                                         cudl_device_ptr *address, size_t *pitch)
{
    enum {
        WIDEST_ACCESS = 16,
        MOST_PADDING = 4096
    };
    CUDLI_OPTIONAL_OUTPUT(pitch, 0);
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pitch));
    if (width_bytes == 0 || height == 0)
        return CUDL_SUCCESS;
    size_t bytes;
    if (__builtin_add_overflow(width_bytes, (size_t)MOST_PADDING, &bytes) ||
        __builtin_mul_overflow(bytes, height, &bytes))
        return CUDLI_INVALID(__func__, "%zu rows of %zu bytes overflow the address space.", height,
                             width_bytes);
    cudl_status status =
        CUDLI_CALL(MemAllocPitch_v2, (address, pitch, width_bytes, height, WIDEST_ACCESS),
                   "allocate %zu rows of %zu bytes", height, width_bytes);
    if (status != CUDL_SUCCESS)
        *pitch = 0;
    return cudli_hint_at_free_memory(status);
}

cudl_status cudl_memory_free(cudl_device_ptr address)
{
    if (!address)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemFree_v2, (address), "free %#llx", address);
}

cudl_status cudl_host_allocate(size_t bytes, unsigned int flags, void **memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(memory, NULL));
    if (bytes == 0)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemHostAlloc, (memory, bytes, flags),
                      "allocate %zu pinned bytes with flags %#x", bytes, flags);
}

cudl_status cudl_host_free(void *memory)
{
    if (!memory)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemFreeHost, (memory), "free %p", memory);
}

cudl_status cudl_host_register(void *memory, size_t bytes, unsigned int flags)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(memory));
    return cudli_hint_at_feature(CUDLI_CALL(MemHostRegister_v2, (memory, bytes, flags),
                                            "pin %zu bytes at %p with flags %#x", bytes, memory,
                                            flags),
                                 CUDL_FEATURE_HOST_REGISTER);
}

cudl_status cudl_host_unregister(void *memory)
{
    if (!memory)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemHostUnregister, (memory), "unpin %p", memory);
}

cudl_status cudl_host_get_device_address(void *memory, cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(memory));
    return CUDLI_CALL(MemHostGetDevicePointer_v2, (address, memory, 0),
                      "find %p among the pinned memory", memory);
}

cudl_status cudl_memory_describe(cudl_device_ptr address, cudl_pointer_info *info)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(info, "cudl_pointer_info")));
    cudl_pointer_info own = {0};
    unsigned managed = 0;
    unsigned synchronous = 0;
    int attributes[] = {
        CUDL_POINTER_ATTRIBUTE_CONTEXT,      CUDL_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CUDL_POINTER_ATTRIBUTE_HOST_POINTER, CUDL_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CUDL_POINTER_ATTRIBUTE_RANGE_SIZE,   CUDL_POINTER_ATTRIBUTE_BUFFER_ID,
        CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE,  CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CUDL_POINTER_ATTRIBUTE_IS_MANAGED,   CUDL_POINTER_ATTRIBUTE_SYNC_MEMOPS,
    };
    void *places[] = {
        &own.context, &own.device_address, &own.host_address, &own.base, &own.bytes,
        &own.id,      &own.type,           &own.device,       &managed,  &synchronous,
    };
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(PointerGetAttributes,
                                     (CUDLI_COUNT_OF(places), attributes, places, address),
                                     "describe %#llx", address));
    own.managed = managed != 0;
    own.synchronous = synchronous != 0;
    if (own.type == 0)
        own = (cudl_pointer_info){.device = CUDL_DEVICE_INVALID};
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_memory_get_range(cudl_device_ptr address, cudl_device_ptr *base, size_t *bytes)
{
    CUDLI_OPTIONAL_OUTPUT(base, 0);
    CUDLI_OPTIONAL_OUTPUT(bytes, 0);
    return CUDLI_CALL(MemGetAddressRange_v2, (base, bytes, address),
                      "find the allocation that holds %#llx", address);
}

cudl_status cudl_memory_set_synchronous(cudl_device_ptr address, bool synchronous)
{
    unsigned value = synchronous;
    return CUDLI_CALL(PointerSetAttribute, (&value, CUDL_POINTER_ATTRIBUTE_SYNC_MEMOPS, address),
                      "change the allocation at %#llx", address);
}
