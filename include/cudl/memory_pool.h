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

/** How to make a pool. */
typedef struct cudl_memory_pool_options {
    size_t size;      /**< sizeof(cudl_memory_pool_options). */
    size_t max_bytes; /**< A limit, which the driver rounds up. Needs CUDA 12.2. Default: none. */
    uint64_t release_threshold; /**< Free bytes to keep across synchronisation. Default: 0. */
} cudl_memory_pool_options;

/**
 * Allocate memory that later work on `stream` may use. A NULL `pool` is the current one of the
 * stream's device. 0 bytes give a null address.
 */
CUDL_API cudl_status cudl_memory_allocate_async(size_t bytes, cudl_memory_pool pool,
                                                cudl_stream stream, cudl_device_ptr *address);

/** Free such memory once `stream` gets here. A null address succeeds. */
CUDL_API cudl_status cudl_memory_free_async(cudl_device_ptr address, cudl_stream stream);

/** Create a pool, for cudl_memory_pool_destroy(). `options` may be NULL. */
CUDL_API cudl_status cudl_memory_pool_create(cudl_device device,
                                             const cudl_memory_pool_options *options,
                                             cudl_memory_pool *pool);

/** Destroy a pool. Its memory goes once all of it is freed. */
CUDL_API cudl_status cudl_memory_pool_destroy(cudl_memory_pool pool);

/** Borrow the pool that the device starts with. */
CUDL_API cudl_status cudl_memory_pool_get_default(cudl_device device, cudl_memory_pool *pool);

/** Borrow the pool that serves allocations that name none. */
CUDL_API cudl_status cudl_memory_pool_get_current(cudl_device device, cudl_memory_pool *pool);

/** Choose the pool that serves allocations that name none. */
CUDL_API cudl_status cudl_memory_pool_set_current(cudl_device device, cudl_memory_pool pool);

/** Give unused memory back to the device, but keep `keep_bytes` reserved. */
CUDL_API cudl_status cudl_memory_pool_trim(cudl_memory_pool pool, size_t keep_bytes);

/** Get an attribute, whatever its width. The statistics need CUDA 11.3. */
CUDL_API cudl_status cudl_memory_pool_get_attribute(cudl_memory_pool pool,
                                                    cudl_memory_pool_attribute attribute,
                                                    uint64_t *value);

/** Set an attribute. */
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
