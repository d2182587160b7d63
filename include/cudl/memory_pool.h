/** @file
 * The driver's stream-ordered allocation and its pools.
 *
 * Every call here needs CUDL_FEATURE_MEMORY_POOLS, and so CUDA 11.2. All are thread-safe.
 */
#ifndef CUDL_MEMORY_POOL_H
#define CUDL_MEMORY_POOL_H

#include <cudl/memory.h>

CUDL_BEGIN_DECLS

/** A pool's setting or statistic. Mirrors CUmemPool_attribute. */
typedef enum cudl_memory_pool_attribute {
    CUDL_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES = 1,
    CUDL_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC = 2,
    CUDL_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3,
    CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
    CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
    CUDL_MEMPOOL_ATTR_RESERVED_MEM_HIGH = 6,
    CUDL_MEMPOOL_ATTR_USED_MEM_CURRENT = 7,
    CUDL_MEMPOOL_ATTR_USED_MEM_HIGH = 8,
    CUDL_MEMPOOL_ATTR_ALLOCATION_TYPE = 9,
    CUDL_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES = 10,
    CUDL_MEMPOOL_ATTR_LOCATION_ID = 11,
    CUDL_MEMPOOL_ATTR_LOCATION_TYPE = 12,
    CUDL_MEMPOOL_ATTR_MAX_POOL_SIZE = 13,
    CUDL_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED = 14,
    CUDL_MEMPOOL_ATTR_LOCALITY_DOMAIN_ID = 15,
} cudl_memory_pool_attribute;

/** Options for cudl_memory_pool_create(). */
typedef struct cudl_memory_pool_options {
    size_t size;      /**< sizeof(cudl_memory_pool_options). */
    size_t max_bytes; /**< A limit, which the driver rounds up. Needs CUDA 12.2. Default: none. */
    uint64_t release_threshold; /**< Free bytes to keep across synchronisation. Default: 0. */
} cudl_memory_pool_options;

/**
 * Allocate memory in stream order: work given to `stream` after this call may use it.
 *
 * If `pool` is NULL, the memory comes from the current pool of the stream's device. Allocating 0
 * bytes returns a null address.
 */
CUDL_API cudl_status cudl_memory_allocate_async(size_t bytes, cudl_memory_pool pool,
                                                cudl_stream stream, cudl_device_ptr *address);

/**
 * Free memory from cudl_memory_allocate_async(), once the work given to `stream` so far has
 * finished. A null address succeeds.
 */
CUDL_API cudl_status cudl_memory_free_async(cudl_device_ptr address, cudl_stream stream);

/** Create a pool. `options` may be NULL. Free the pool with cudl_memory_pool_destroy(). */
CUDL_API cudl_status cudl_memory_pool_create(cudl_device device,
                                             const cudl_memory_pool_options *options,
                                             cudl_memory_pool *pool);

/** Destroy a pool. The device gets the pool's memory back once every allocation is freed. */
CUDL_API cudl_status cudl_memory_pool_destroy(cudl_memory_pool pool);

/** Get a device's default pool, which the driver owns. */
CUDL_API cudl_status cudl_memory_pool_get_default(cudl_device device, cudl_memory_pool *pool);

/** Get a device's current pool, which serves allocations that name no pool. */
CUDL_API cudl_status cudl_memory_pool_get_current(cudl_device device, cudl_memory_pool *pool);

/** Set a device's current pool, which serves allocations that name no pool. */
CUDL_API cudl_status cudl_memory_pool_set_current(cudl_device device, cudl_memory_pool pool);

/** Give unused memory back to the device, but keep `keep_bytes` reserved. */
CUDL_API cudl_status cudl_memory_pool_trim(cudl_memory_pool pool, size_t keep_bytes);

/**
 * Get an attribute of a pool, whether the driver keeps it in 32 or 64 bits.
 *
 * The statistics need CUDA 11.3, and the attributes from ALLOCATION_TYPE on need 13.2 or later.
 */
CUDL_API cudl_status cudl_memory_pool_get_attribute(cudl_memory_pool pool,
                                                    cudl_memory_pool_attribute attribute,
                                                    uint64_t *value);

/** Set an attribute of a pool. */
CUDL_API cudl_status cudl_memory_pool_set_attribute(cudl_memory_pool pool,
                                                    cudl_memory_pool_attribute attribute,
                                                    uint64_t value);

/** Get what `device` may do with the pool's memory. */
CUDL_API cudl_status cudl_memory_pool_get_access(cudl_memory_pool pool, cudl_device device,
                                                 cudl_memory_access *access);

/** Set what another device may do with the pool's memory. */
CUDL_API cudl_status cudl_memory_pool_set_access(cudl_memory_pool pool, cudl_device device,
                                                 cudl_memory_access access);

CUDL_END_DECLS

#endif
