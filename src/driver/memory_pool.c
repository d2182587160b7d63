#include "allocation.h"

cudl_status cudl_memory_allocate_async(size_t bytes, cudl_memory_pool pool, cudl_stream stream,
                                       cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    if (bytes == 0)
        return CUDL_SUCCESS;
    cudl_status status;
    if (pool)
        status = CUDLI_CALL(MemAllocFromPoolAsync, (address, bytes, pool, stream),
                            "allocate %zu bytes from pool %p", bytes, (void *)pool);
    else
        status = CUDLI_CALL(MemAllocAsync, (address, bytes, stream), "allocate %zu bytes", bytes);
    return cudli_hint_at_feature(cudli_hint_at_free_memory(status), CUDL_FEATURE_MEMORY_POOLS);
}

cudl_status cudl_memory_free_async(cudl_device_ptr address, cudl_stream stream)
{
    if (!address)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemFreeAsync, (address, stream), "free %#llx", address);
}

cudl_status cudl_memory_pool_create(cudl_device device, const cudl_memory_pool_options *options,
                                    cudl_memory_pool *pool)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(pool, NULL));
    cudl_memory_pool_options own;
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(
        __func__, cudli_sized_read(&own, sizeof own, options, "cudl_memory_pool_options")));
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_MEMORY_POOLS));
    struct cudli_pool_properties properties = {
        .type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
        .location = cudli_on_device(device),
        .max_size = own.max_bytes,
    };
    cudl_memory_pool made = NULL;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(MemPoolCreate, (&made, &properties), "create a pool on device %d", device));
    cudl_status status = CUDLI_CALL(
        MemPoolSetAttribute, (made, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD, &own.release_threshold),
        "set the release threshold");
    if (status == CUDL_SUCCESS)
        *pool = made;
    else
        cudli_table()->MemPoolDestroy(made);
    return status;
}

cudl_status cudl_memory_pool_destroy(cudl_memory_pool pool)
{
    if (!pool)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MemPoolDestroy, (pool), "destroy pool %p", (void *)pool);
}

cudl_status cudl_memory_pool_get_default(cudl_device device, cudl_memory_pool *pool)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(pool, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_MEMORY_POOLS));
    return CUDLI_CALL(DeviceGetDefaultMemPool, (pool, device), "get the default pool of device %d",
                      device);
}

cudl_status cudl_memory_pool_get_current(cudl_device device, cudl_memory_pool *pool)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(pool, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_MEMORY_POOLS));
    return CUDLI_CALL(DeviceGetMemPool, (pool, device), "get the pool of device %d", device);
}

cudl_status cudl_memory_pool_set_current(cudl_device device, cudl_memory_pool pool)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, device, CUDL_FEATURE_MEMORY_POOLS));
    return CUDLI_CALL(DeviceSetMemPool, (device, pool), "give device %d pool %p", device,
                      (void *)pool);
}

cudl_status cudl_memory_pool_trim(cudl_memory_pool pool, size_t keep_bytes)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    return CUDLI_CALL(MemPoolTrimTo, (pool, keep_bytes), "trim pool %p to %zu bytes", (void *)pool,
                      keep_bytes);
}

/* An attribute is 32 or 64 bits wide. Every host is little-endian, so 64 zeroed bits suit both. */
cudl_status cudl_memory_pool_get_attribute(cudl_memory_pool pool,
                                           cudl_memory_pool_attribute attribute, uint64_t *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(value, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    return CUDLI_CALL(MemPoolGetAttribute, (pool, attribute, value), "read attribute %d of pool %p",
                      (int)attribute, (void *)pool);
}

cudl_status cudl_memory_pool_set_attribute(cudl_memory_pool pool,
                                           cudl_memory_pool_attribute attribute, uint64_t value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    if (attribute <= CUDL_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES)
        value = value != 0;
    return CUDLI_CALL(MemPoolSetAttribute, (pool, attribute, &value),
                      "set attribute %d of pool %p to %llu", (int)attribute, (void *)pool,
                      (unsigned long long)value);
}

cudl_status cudl_memory_pool_get_access(cudl_memory_pool pool, cudl_device device,
                                        cudl_memory_access *access)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(access, CUDL_MEM_ACCESS_FLAGS_PROT_NONE));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    cudl_memory_location location = cudli_on_device(device);
    return CUDLI_CALL(MemPoolGetAccess, (access, pool, &location),
                      "read the access of device %d to pool %p", device, (void *)pool);
}

cudl_status cudl_memory_pool_set_access(cudl_memory_pool pool, cudl_device device,
                                        cudl_memory_access access)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(pool));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    struct cudli_access grant = {cudli_on_device(device), (int)access};
    return CUDLI_CALL(MemPoolSetAccess, (pool, &grant, 1), "give device %d access %d to pool %p",
                      device, (int)access, (void *)pool);
}
