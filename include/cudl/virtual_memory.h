/** @file
 * Virtual memory management: addresses and the physical memory behind them are allocated
 * separately, so that a buffer can grow in place.
 *
 * Every call here needs CUDL_FEATURE_VIRTUAL_MEMORY and is thread-safe. Sizes and addresses are
 * multiples of the device's granularity.
 */
#ifndef CUDL_VIRTUAL_MEMORY_H
#define CUDL_VIRTUAL_MEMORY_H

#include <cudl/memory.h>

CUDL_BEGIN_DECLS

/** Device memory that has no address yet. The same type as CUmemGenericAllocationHandle. */
typedef unsigned long long cudl_physical_memory;

/** Get a device's minimum granularity, and the one recommended for speed. Either may be NULL. */
CUDL_API cudl_status cudl_virtual_get_granularity(cudl_device device, size_t *minimum,
                                                  size_t *recommended);

/** Allocate physical memory for cudl_virtual_map(). Free it with cudl_physical_release(). */
CUDL_API cudl_status cudl_physical_allocate(cudl_device device, size_t bytes,
                                            cudl_physical_memory *memory);

/**
 * Release a handle. The memory is freed once its last mapping is removed. A handle of 0 succeeds.
 */
CUDL_API cudl_status cudl_physical_release(cudl_physical_memory memory);

/**
 * Reserve a range of addresses. `alignment` may be 0, and so may `wanted`, the preferred start.
 * Free the range with cudl_virtual_free().
 */
CUDL_API cudl_status cudl_virtual_reserve(size_t bytes, size_t alignment, cudl_device_ptr wanted,
                                          cudl_device_ptr *address);

/** Free a whole reservation, in which nothing may be mapped. A null address succeeds. */
CUDL_API cudl_status cudl_virtual_free(cudl_device_ptr address, size_t bytes);

/**
 * Map `memory` at reserved addresses. No device can use them until cudl_virtual_set_access() allows
 * it.
 */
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
