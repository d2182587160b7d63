/** @file
 * Copying and filling memory. As in memcpy(), the destination comes first.
 *
 * A call that ends in _async runs in the order of its stream, and its host memory must stay valid
 * until the copy has run. The other calls run on the legacy default stream, and have finished with
 * host memory when they return. Later work on the legacy stream, on any blocking stream, or in a
 * default dispatch sees their result. A stream created with CUDL_STREAM_NON_BLOCKING opts out of
 * that order: synchronise the legacy stream before such a stream uses the result.
 *
 * Every call here is thread-safe and works in the current context. Copying 0 bytes succeeds.
 */
#ifndef CUDL_COPY_H
#define CUDL_COPY_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/**
 * A copy in up to three dimensions.
 *
 * The source and the destination are each a box of slices, which are made of rows, and the copy
 * starts at (x, y, z) in that box. For each of the two, set exactly one of the host, address and
 * array fields.
 */
typedef struct cudl_copy_region {
    size_t size;        /**< sizeof(cudl_copy_region). */
    size_t width_bytes; /**< Bytes of each row to copy. */
    size_t height;      /**< Rows of each slice to copy. Default: 1. */
    size_t depth;       /**< Slices to copy. Default: 1. */

    void *to_host;              /**< Host memory to write. */
    cudl_device_ptr to_address; /**< Device or managed memory to write. */
    cudl_array to_array;        /**< An array to write. */
    cudl_context to_context;    /**< The destination's context. Default: the current one. */
    size_t to_pitch;            /**< Bytes from row to row. Default: to_x_bytes + width_bytes. */
    size_t to_height;           /**< Rows from slice to slice. Default: to_y + height. */
    size_t to_x_bytes;          /**< The first byte of a row. */
    size_t to_y;                /**< The first row. */
    size_t to_z;                /**< The first slice. */

    const void *from_host;        /**< Host memory to read. */
    cudl_device_ptr from_address; /**< Device or managed memory to read. */
    cudl_array from_array;        /**< An array to read. */
    cudl_context from_context;    /**< The source's context. Default: the current one. */
    size_t from_pitch;            /**< Bytes from row to row. Default: no gap. */
    size_t from_height;           /**< Rows from slice to slice. Default: no gap. */
    size_t from_x_bytes;          /**< The first byte of a row. */
    size_t from_y;                /**< The first row. */
    size_t from_z;                /**< The first slice. */
} cudl_copy_region;

/** A fill in up to three dimensions. */
typedef struct cudl_fill_region {
    size_t size;               /**< sizeof(cudl_fill_region). */
    cudl_device_ptr address;   /**< The first element, aligned to its size. */
    uint32_t value;            /**< The value to store, which must fit in an element. */
    unsigned int element_size; /**< 1, 2 or 4 bytes. Default: 1. */
    size_t width;              /**< Elements of each row to fill. */
    size_t height;             /**< Rows of each slice to fill. Default: 1. */
    size_t depth;              /**< Slices to fill. Default: 1. */
    size_t pitch;              /**< Bytes from row to row. Default: no gap. */
    size_t slice_height;       /**< Rows from slice to slice. Default: height. */
} cudl_fill_region;

/** Copy from the host to a device. */
CUDL_API cudl_status cudl_memory_upload(cudl_device_ptr to, const void *from, size_t bytes);

/** Copy from the host to a device, in stream order. */
CUDL_API cudl_status cudl_memory_upload_async(cudl_device_ptr to, const void *from, size_t bytes,
                                              cudl_stream stream);

/** Copy from a device to the host. */
CUDL_API cudl_status cudl_memory_download(void *to, cudl_device_ptr from, size_t bytes);

/** Copy from a device to the host, in stream order. */
CUDL_API cudl_status cudl_memory_download_async(void *to, cudl_device_ptr from, size_t bytes,
                                                cudl_stream stream);

/** Copy between any two addresses: on one device, on two, in two contexts, or on the host. */
CUDL_API cudl_status cudl_memory_copy(cudl_device_ptr to, cudl_device_ptr from, size_t bytes);

/** Copy between any two addresses, in stream order. */
CUDL_API cudl_status cudl_memory_copy_async(cudl_device_ptr to, cudl_device_ptr from, size_t bytes,
                                            cudl_stream stream);

/** Copy rows and slices, in any direction, arrays and other contexts included. */
CUDL_API cudl_status cudl_memory_copy_region(const cudl_copy_region *region);

/** cudl_memory_copy_region() in stream order. The struct is not needed after the call. */
CUDL_API cudl_status cudl_memory_copy_region_async(const cudl_copy_region *region,
                                                   cudl_stream stream);

/** Set `count` elements of 1, 2 or 4 bytes to `value`, which must fit in one element. */
CUDL_API cudl_status cudl_memory_fill(cudl_device_ptr address, uint32_t value,
                                      unsigned int element_size, size_t count);

/** cudl_memory_fill() in stream order. */
CUDL_API cudl_status cudl_memory_fill_async(cudl_device_ptr address, uint32_t value,
                                            unsigned int element_size, size_t count,
                                            cudl_stream stream);

/** Fill rows and slices. After a failure, some slices may have been filled. */
CUDL_API cudl_status cudl_memory_fill_region(const cudl_fill_region *region);

/** cudl_memory_fill_region() in stream order. The struct is not needed after the call. */
CUDL_API cudl_status cudl_memory_fill_region_async(const cudl_fill_region *region,
                                                   cudl_stream stream);

CUDL_END_DECLS

#endif
