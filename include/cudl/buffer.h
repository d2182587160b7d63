/** @file
 * Buffers: host arrays that a target copies to and from its device as needed.
 *
 * The rules of <cudl/target.h> on order, threads, contexts and forks hold here too. When a copy
 * fails, the side that it was reading keeps the latest contents, and the message names that side.
 */
#ifndef CUDL_BUFFER_H
#define CUDL_BUFFER_H

#include <cudl/target.h>

CUDL_BEGIN_DECLS

/** A host array, its device memory if it has any, and a record of which side is current. */
typedef struct cudl_buffer cudl_buffer;

/** What a kernel or the host does with a buffer. */
typedef enum cudl_buffer_access {
    CUDL_BUFFER_READ = 1,       /**< Only reads the buffer. */
    CUDL_BUFFER_WRITE = 2,      /**< Writes every byte, so the old contents are not copied. */
    CUDL_BUFFER_READ_WRITE = 3, /**< Reads the buffer, or writes only a part of it. */
} cudl_buffer_access;

/**
 * Make a buffer of the `bytes` at `host`. Nothing is allocated or copied before the first use.
 *
 * The array stays the caller's, and must outlive the buffer. Once the buffer has been used on the
 * device, call cudl_buffer_use_on_host() before touching the array. cudl never writes to an array
 * that kernels only read. For a buffer of 0 bytes, kernels get NULL.
 *
 * Buffers may overlap only while neither a kernel nor cudl_buffer_write() writes any of them. The
 * call that would break that rule fails with CUDL_ERROR_INVALID_VALUE. Use views to share an array.
 */
CUDL_API cudl_status cudl_buffer_create(cudl_target *target, void *host, size_t bytes,
                                        cudl_buffer **buffer);

/**
 * Make a buffer with no host array, for values that pass between kernels. It starts as zeros.
 *
 * It takes host memory only if it is spilled or cudl_buffer_write() is called. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_create_temporary(cudl_target *target, size_t bytes,
                                                  cudl_buffer **buffer);

/**
 * Make a view: a buffer that stands for `bytes` at `offset` in `buffer`, and shares its memory.
 *
 * Using a view copies only the view's range, but keeps all of `buffer` on the device. Uses of one
 * buffer and its views are ordered as if they named the same buffer. Destroy the view before the
 * buffer that owns the memory. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_create_view(cudl_buffer *buffer, size_t offset, size_t bytes,
                                             cudl_buffer **view);

/**
 * Copy the kernels' changes to the host array, and free the buffer. NULL is fine.
 *
 * The host array may be freed as soon as the call succeeds. Destroying a view copies nothing. The
 * call fails with CUDL_ERROR_ILLEGAL_STATE while the buffer has views or its address is borrowed.
 *
 * If the copy fails, the buffer still exists, for another try or for cudl_buffer_discard(), and
 * cudl leaves its array alone until the buffer is used again. On a target that is already lost, the
 * call frees the buffer, and fails if results are lost with it.
 */
CUDL_API cudl_status cudl_buffer_destroy(cudl_buffer *buffer);

/**
 * Like cudl_buffer_destroy(), but drop the changes that only the device holds.
 *
 * It waits for no kernel, unless a copy of the buffer is queued behind one. Changes that were
 * spilled or downloaded earlier are in the host array already. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_discard(cudl_buffer *buffer);

/**
 * Let the host use the array, until the buffer is next used on the device.
 *
 * Reading waits for the last kernel that wrote the buffer, and downloads what changed. Writing
 * waits for pending copies, and makes the next kernel that reads the buffer upload it again.
 */
CUDL_API cudl_status cudl_buffer_use_on_host(cudl_buffer *buffer, cudl_buffer_access access);

/**
 * Copy `bytes` at `offset` out of a buffer, from whichever side is current. It waits for the last
 * kernel that wrote the buffer, and downloads no more than the range. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_read(cudl_buffer *buffer, size_t offset, size_t bytes, void *to);

/**
 * Replace `bytes` at `offset` in a buffer, and in its host array. Only that range is uploaded: when
 * a kernel next reads it, or at once if a captured graph uses the buffer. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_write(cudl_buffer *buffer, size_t offset, size_t bytes,
                                       const void *from);

/**
 * Start to upload a buffer, beside other copies and kernels. A later dispatch waits for the upload.
 *
 * The host array must be ready: the upload does not wait for queued work that fills the array. The
 * call waits only if pending kernels still use the device memory, or to spill. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_prefetch(cudl_buffer *buffer);

/**
 * Start to download a buffer as soon as its last writer is done, beside other copies and kernels.
 *
 * Call cudl_buffer_use_on_host() before reading the array: that waits for the download, and reports
 * a failure. A small pageable array is not copied until then. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_download_async(cudl_buffer *buffer);

/**
 * Get a buffer's device address, for cuBLAS, for a pointer inside a struct, or for any other work
 * that you queue on `stream` until cudl_buffer_return_address(). NULL is the legacy default stream.
 *
 * The call uploads the buffer and orders `stream` as a dispatch with `access` would. The buffer is
 * not spilled while borrowed. Meanwhile, a use on the host or on another stream fails with
 * CUDL_ERROR_ILLEGAL_STATE if it overlaps the borrowed range and either side writes. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_borrow_address(cudl_buffer *buffer, cudl_buffer_access access,
                                                cudl_stream stream, cudl_device_ptr *address);

/**
 * End one cudl_buffer_borrow_address() on `stream`, without waiting. Later uses of the buffer
 * follow the work that is queued on `stream` so far. @since 1.1
 */
CUDL_API cudl_status cudl_buffer_return_address(cudl_buffer *buffer, cudl_stream stream);

/** A buffer's state. A spill by another thread may change it at any time. */
typedef struct cudl_buffer_info {
    size_t size;         /**< Set to sizeof(cudl_buffer_info) before the call. */
    void *host;          /**< The host array, or NULL for a temporary buffer. */
    size_t bytes;        /**< The buffer's length. */
    bool resident;       /**< The buffer has device memory. */
    bool host_current;   /**< The host array holds the latest contents. */
    bool device_current; /**< The device memory does, or will after the work that is queued. */
    bool reserved[5];
} cudl_buffer_info;

/** Describe a buffer. A copy in the background counts once a later call has waited for it. */
CUDL_API cudl_status cudl_buffer_get_info(cudl_buffer *buffer, cudl_buffer_info *info);

CUDL_END_DECLS

#endif
