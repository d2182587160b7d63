/** @file
 * Buffers: host arrays that a target copies to and from its device as needed.
 *
 * What <cudl/target.h> says of threads, contexts and forks holds here too.
 */
#ifndef CUDL_BUFFER_H
#define CUDL_BUFFER_H

#include <cudl/target.h>

CUDL_BEGIN_DECLS

/** A host array, its device memory if it has any, and which of them is current. */
typedef struct cudl_buffer cudl_buffer;

/** What a kernel or the host does with a buffer. */
typedef enum cudl_buffer_access {
    CUDL_BUFFER_READ = 1,       /**< Only reads it. */
    CUDL_BUFFER_WRITE = 2,      /**< Replaces it. Bytes left unwritten become undefined. */
    CUDL_BUFFER_READ_WRITE = 3, /**< Reads it, or writes only a part. */
} cudl_buffer_access;

/**
 * Tie `bytes` at `host` to a target. Nothing is allocated or copied before the first dispatch.
 *
 * The array stays the caller's, must outlive the buffer, and must overlap no other buffer that is
 * written. Once a dispatch has named the buffer, call cudl_buffer_use_on_host() before touching the
 * array. cudl never writes to an array that kernels only read. With 0 bytes, kernels get NULL.
 */
CUDL_API cudl_status cudl_buffer_create(cudl_target *target, void *host, size_t bytes,
                                        cudl_buffer **buffer);

/**
 * Free a buffer without copying it back. It waits only for a pending upload, so the host array may
 * be freed at once; pending kernels keep the device memory. NULL is fine.
 */
CUDL_API cudl_status cudl_buffer_destroy(cudl_buffer *buffer);

/**
 * Let the host use the array, until the next dispatch that names the buffer.
 *
 * Reading waits for the last kernel that wrote it, and downloads it if the device's copy is newer.
 * Writing waits for a pending upload, and makes the next kernel that reads it upload it again.
 */
CUDL_API cudl_status cudl_buffer_use_on_host(cudl_buffer *buffer, cudl_buffer_access access);

/** A buffer's state, which a spill by another thread may change at any time. */
typedef struct cudl_buffer_info {
    size_t size;         /**< Set to sizeof(cudl_buffer_info) before the call. */
    void *host;          /**< The host array. */
    size_t bytes;        /**< Its length. */
    bool resident;       /**< It has device memory. */
    bool host_current;   /**< The host array holds the latest contents. */
    bool device_current; /**< The device memory does, or will after the work that is queued. */
    bool reserved[5];
} cudl_buffer_info;

/** Describe a buffer. */
CUDL_API cudl_status cudl_buffer_get_info(cudl_buffer *buffer, cudl_buffer_info *info);

CUDL_END_DECLS

#endif
