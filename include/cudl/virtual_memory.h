/** @file
 * Addresses and the memory behind them, managed apart, so that a buffer can grow in place.
 *
 * Every call here needs CUDL_FEATURE_VIRTUAL_MEMORY and is thread-safe. Sizes and addresses are
 * multiples of the granularity.
 */
#ifndef CUDL_VIRTUAL_MEMORY_H
#define CUDL_VIRTUAL_MEMORY_H

#include <cudl/memory.h>

CUDL_BEGIN_DECLS

/** Device memory that has no address yet. It passes for a CUmemGenericAllocationHandle. */
typedef unsigned long long cudl_physical_memory;

/** Get the least granularity and the fastest one. Either may be NULL. */
CUDL_API cudl_status cudl_virtual_get_granularity(cudl_device device, size_t *minimum,
                                                  size_t *recommended);

/** Allocate memory to map, for cudl_physical_release(). */
CUDL_API cudl_status cudl_physical_allocate(cudl_device device, size_t bytes,
                                            cudl_physical_memory *memory);

/** Give up the handle. The memory goes with its last mapping. 0 succeeds. */
CUDL_API cudl_status cudl_physical_release(cudl_physical_memory memory);

/** Reserve addresses, for cudl_virtual_free(). `alignment` and the `wanted` start may be 0. */
CUDL_API cudl_status cudl_virtual_reserve(size_t bytes, size_t alignment, cudl_device_ptr wanted,
                                          cudl_device_ptr *address);

/** Give back a whole reservation, with nothing mapped in it. A null address succeeds. */
CUDL_API cudl_status cudl_virtual_free(cudl_device_ptr address, size_t bytes);

/** Put `memory` behind reserved addresses. Nothing may touch it until it is given access. */
CUDL_API cudl_status cudl_virtual_map(cudl_device_ptr address, size_t bytes,
                                      cudl_physical_memory memory);

/** Remove whole mappings. The addresses stay reserved. */
CUDL_API cudl_status cudl_virtual_unmap(cudl_device_ptr address, size_t bytes);

/** Set what `device` may do with mapped addresses. */
CUDL_API cudl_status cudl_virtual_set_access(cudl_device_ptr address, size_t bytes,
                                             cudl_device device, cudl_memory_access access);

/** Get what `device` may do at a mapped address. */
CUDL_API cudl_status cudl_virtual_get_access(cudl_device_ptr address, cudl_device device,
                                             cudl_memory_access *access);

CUDL_END_DECLS

#endif
