/** @file
 * Device, pinned, registered and managed memory.
 *
 * Every call here is thread-safe and works in the current context. Allocating 0 bytes succeeds and
 * returns a null address, and freeing a null address succeeds.
 */
#ifndef CUDL_MEMORY_H
#define CUDL_MEMORY_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Where memory lies. Mirrors CUmemorytype. */
typedef enum cudl_memory_type {
    CUDL_MEMORYTYPE_HOST = 1,
    CUDL_MEMORYTYPE_DEVICE = 2,
    CUDL_MEMORYTYPE_ARRAY = 3,
    CUDL_MEMORYTYPE_UNIFIED = 4,
} cudl_memory_type;

/** Which streams may use managed memory. Mirrors CUmemAttach_flags. */
typedef enum cudl_attach_flags {
    CUDL_MEM_ATTACH_GLOBAL = 1,
    CUDL_MEM_ATTACH_HOST = 2,
    CUDL_MEM_ATTACH_SINGLE = 4,
} cudl_attach_flags;

/** How managed memory will be used. Mirrors CUmem_advise. */
typedef enum cudl_memory_advice {
    CUDL_MEM_ADVISE_SET_READ_MOSTLY = 1,
    CUDL_MEM_ADVISE_UNSET_READ_MOSTLY = 2,
    CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION = 3,
    CUDL_MEM_ADVISE_UNSET_PREFERRED_LOCATION = 4,
    CUDL_MEM_ADVISE_SET_ACCESSED_BY = 5,
    CUDL_MEM_ADVISE_UNSET_ACCESSED_BY = 6,
} cudl_memory_advice;

/** A fact about a range of managed memory. Mirrors CUmem_range_attribute. */
typedef enum cudl_range_attribute {
    CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY = 1,
    CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION = 2,
    CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY = 3,
    CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION = 4,
    CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE = 5,
    CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID = 6,
    CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE = 7,
    CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID = 8,
} cudl_range_attribute;

/** The kinds of cudl_memory_location. Mirrors CUmemLocationType. */
typedef enum cudl_location_type {
    CUDL_MEM_LOCATION_TYPE_INVALID = 0,
    CUDL_MEM_LOCATION_TYPE_DEVICE = 1,
    CUDL_MEM_LOCATION_TYPE_HOST = 2,
    CUDL_MEM_LOCATION_TYPE_HOST_NUMA = 3,
    CUDL_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT = 4,
    CUDL_MEM_LOCATION_TYPE_INVISIBLE = 5,
    CUDL_MEM_LOCATION_TYPE_DEVICE_LOCALITY_DOMAIN = 6,
} cudl_location_type;

/** What a device may do with memory. Mirrors CUmemAccess_flags. */
typedef enum cudl_memory_access {
    CUDL_MEM_ACCESS_FLAGS_PROT_NONE = 0,
    CUDL_MEM_ACCESS_FLAGS_PROT_READ = 1,
    CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
} cudl_memory_access;

/** Flags for cudl_host_allocate(). Mirrors macros of cuda.h. */
typedef enum cudl_host_allocate_flags {
    CUDL_MEMHOSTALLOC_PORTABLE = 1,
    CUDL_MEMHOSTALLOC_DEVICEMAP = 2,
    CUDL_MEMHOSTALLOC_WRITECOMBINED = 4,
} cudl_host_allocate_flags;

/** Flags for cudl_host_register(). Mirrors macros of cuda.h. */
typedef enum cudl_host_register_flags {
    CUDL_MEMHOSTREGISTER_PORTABLE = 1,
    CUDL_MEMHOSTREGISTER_DEVICEMAP = 2,
    CUDL_MEMHOSTREGISTER_IOMEMORY = 4,
    CUDL_MEMHOSTREGISTER_READ_ONLY = 8,
} cudl_host_register_flags;

/** The device ordinals that stand for the host and for no device. Mirrors macros of cuda.h. */
typedef enum cudl_special_device {
    CUDL_DEVICE_CPU = -1,
    CUDL_DEVICE_INVALID = -2,
} cudl_special_device;

/** What an address points into. */
typedef struct cudl_pointer_info {
    size_t size;                    /**< Set to sizeof(cudl_pointer_info) before the call. */
    cudl_context context;           /**< The owner, or NULL for pooled and virtual memory. */
    cudl_device_ptr device_address; /**< The address for kernels, or 0. */
    void *host_address;             /**< The address for the host, or NULL. */
    cudl_device_ptr base;           /**< Where the allocation or reservation starts. */
    size_t bytes;                   /**< The length of the allocation or reservation. */
    uint64_t id;           /**< A number that no other allocation of this process ever has. */
    cudl_memory_type type; /**< 0 if the driver does not know the address. */
    cudl_device device;    /**< The device that it was allocated on, or CUDL_DEVICE_INVALID. */
    bool managed;          /**< Whether the address is in managed memory. */
    bool synchronous;      /**< See cudl_memory_set_synchronous(). */
    bool reserved[6];      /**< Zero. */
} cudl_pointer_info;

/** Get the free and total bytes of the current context's device. Either output may be NULL. */
CUDL_API cudl_status cudl_memory_get_info(size_t *free_bytes, size_t *total_bytes);

/** Allocate device memory. Free it with cudl_memory_free(). */
CUDL_API cudl_status cudl_memory_allocate(size_t bytes, cudl_device_ptr *address);

/**
 * Allocate `height` rows of device memory, each aligned for any access. `pitch` receives the bytes
 * from one row to the next. Free the memory with cudl_memory_free().
 */
CUDL_API cudl_status cudl_memory_allocate_pitched(size_t width_bytes, size_t height,
                                                  cudl_device_ptr *address, size_t *pitch);

/**
 * Allocate managed memory, which both host and device can use. `flags` is CUDL_MEM_ATTACH_GLOBAL
 * (also for 0) or CUDL_MEM_ATTACH_HOST. Free the memory with cudl_memory_free().
 */
CUDL_API cudl_status cudl_memory_allocate_managed(size_t bytes, unsigned int flags,
                                                  cudl_device_ptr *address);

/** Free device or managed memory. */
CUDL_API cudl_status cudl_memory_free(cudl_device_ptr address);

/** Allocate pinned host memory, with cudl_host_allocate_flags. Free it with cudl_host_free(). */
CUDL_API cudl_status cudl_host_allocate(size_t bytes, unsigned int flags, void **memory);

/** Free memory from cudl_host_allocate(). */
CUDL_API cudl_status cudl_host_free(void *memory);

/**
 * Pin the caller's own memory, with cudl_host_register_flags. Call cudl_host_unregister() before
 * freeing the memory. CUDL_MEMHOSTREGISTER_READ_ONLY needs CUDA 11.1.
 */
CUDL_API cudl_status cudl_host_register(void *memory, size_t bytes, unsigned int flags);

/** Undo cudl_host_register(). NULL succeeds. */
CUDL_API cudl_status cudl_host_unregister(void *memory);

/** Get the address at which kernels reach pinned or registered memory. */
CUDL_API cudl_status cudl_host_get_device_address(void *memory, cudl_device_ptr *address);

/**
 * Describe any host or device address. An address that the driver does not know is not an error:
 * its `type` is 0.
 */
CUDL_API cudl_status cudl_memory_describe(cudl_device_ptr address, cudl_pointer_info *info);

/** Get the start and length of the allocation that holds `address`. Either output may be NULL. */
CUDL_API cudl_status cudl_memory_get_range(cudl_device_ptr address, cudl_device_ptr *base,
                                           size_t *bytes);

/**
 * Choose whether copies and fills that take no stream always finish on the device before they
 * return, when they touch the allocation that holds `address`.
 */
CUDL_API cudl_status cudl_memory_set_synchronous(cudl_device_ptr address, bool synchronous);

/** Say how managed memory will be used from `location`. A NUMA node needs CUDA 12.2. */
CUDL_API cudl_status cudl_memory_advise(cudl_device_ptr address, size_t bytes,
                                        cudl_memory_advice advice, cudl_memory_location location);

/** Move managed memory to `location`, in stream order. A NUMA node needs CUDA 12.2. */
CUDL_API cudl_status cudl_memory_prefetch(cudl_device_ptr address, size_t bytes,
                                          cudl_memory_location location, cudl_stream stream);

/**
 * Choose which streams may use a whole managed allocation, with cudl_attach_flags, in stream order.
 * For flags of 0, only `stream` may use it.
 */
CUDL_API cudl_status cudl_memory_attach(cudl_device_ptr address, unsigned int flags,
                                        cudl_stream stream);

/**
 * Read back the advice or the last prefetch of a range of managed memory into `count` values.
 *
 * `count` is 1, except that CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY returns a list of devices, padded
 * with CUDL_DEVICE_INVALID. The attributes that end in _TYPE and _ID need CUDA 12.2.
 */
CUDL_API cudl_status cudl_memory_get_range_attribute(cudl_device_ptr address, size_t bytes,
                                                     cudl_range_attribute attribute, size_t count,
                                                     int *values);

CUDL_END_DECLS

#endif
