/** @file
 * Running a kernel over a range, with scalars and buffers as its arguments.
 *
 * The rules of <cudl/target.h> on order, threads, contexts and forks hold here too.
 */
#ifndef CUDL_DISPATCH_H
#define CUDL_DISPATCH_H

#include <cudl/buffer.h>
#include <cudl/program.h>

CUDL_BEGIN_DECLS

/** One argument. Set `value` and `bytes` for a scalar, or `buffer` and `access`; zero the rest. */
typedef struct cudl_kernel_argument {
    const void *value;         /**< A number, a struct or a device address, copied by the call. */
    size_t bytes;              /**< Its size. */
    cudl_buffer *buffer;       /**< The kernel gets its device address. */
    cudl_buffer_access access; /**< What the kernel does with it. */
    unsigned int reserved;     /**< Must be 0. */
} cudl_kernel_argument;

/** Flags for cudl_ndrange. */
enum {
    CUDL_NDRANGE_DEFAULT = 0,
    CUDL_NDRANGE_ASYNC = 1,   /**< Do not wait, even though no completion is asked for. */
    CUDL_NDRANGE_STRIDED = 2, /**< The kernel strides by the grid on every axis: cap the grid. */
    CUDL_NDRANGE_COOPERATIVE = 4, /**< Run all blocks at once, for grid.sync(). @since 1.1 */
};

/**
 * Where and how to run. The grid is rounded up to whole blocks and clusters, so a kernel must check
 * its bounds. In `block` and `cluster`, a 0 beside other sizes means 1.
 */
typedef struct cudl_ndrange {
    size_t size;             /**< sizeof(cudl_ndrange). */
    size_t extent[3];        /**< Work items along x, y and z. A 0 in use launches nothing. */
    size_t shared_bytes;     /**< Dynamic shared memory for each block. cudl opts in if need be. */
    cudl_stream stream;      /**< Default: in call order with all default-stream work. */
    unsigned int dimensions; /**< How many extents are in use; the rest are 0 or 1. Default: 1. */
    unsigned int flags;      /**< CUDL_NDRANGE_* flags. */
    cudl_dim3 block;         /**< In threads. Default: the kernel's own, or what suits it. */
    unsigned int reserved;   /**< Must be 0. */
    cudl_dim3 cluster;       /**< In blocks. Default: the kernel's own, or none. @since 1.1 */
    unsigned int reserved2;  /**< Must be 0. */
} cudl_ndrange;

/** The end of one dispatch. */
typedef struct cudl_completion cudl_completion;

/**
 * Run a kernel over a range. The call waits for the kernel, unless CUDL_NDRANGE_ASYNC is set or
 * `completion` is given. The caller releases a completion. Uploads and spills may make even an
 * asynchronous call wait. Results stay on the device until the host asks for them.
 *
 * Dispatches that name no stream run in call order. Dispatches that share a buffer, which at least
 * one of them writes, run in call order whatever their streams.
 *
 * On a capturing stream, the dispatch needs CUDL_NDRANGE_ASYNC and no completion. It takes buffers
 * if the stream is leased or attached. The graph keeps the program and the buffers' device memory
 * until cudl_target_release_capture().
 *
 * Fails with CUDL_ERROR_INVALID_VALUE for a wrong number or size of arguments, or a block or
 * cluster other than the kernel requires. Fails with CUDL_ERROR_TOO_LARGE for a range, a block or
 * shared memory beyond the device, and with CUDL_ERROR_OUT_OF_MEMORY if its buffers do not fit
 * together.
 */
CUDL_API cudl_status cudl_kernel_ndrange(cudl_kernel *kernel, const cudl_ndrange *range,
                                         const cudl_kernel_argument *arguments, size_t count,
                                         cudl_completion **completion);

/** Wait for the dispatch, and report a fault on the device if there was one. */
CUDL_API cudl_status cudl_completion_wait(cudl_completion *completion);

/** Ask whether the dispatch has completed, without waiting. */
CUDL_API cudl_status cudl_completion_poll(cudl_completion *completion, bool *done);

/** Make later work on `stream` wait for the dispatch. NULL is the legacy default stream. */
CUDL_API cudl_status cudl_completion_order_stream(cudl_completion *completion, cudl_stream stream);

/** Give a completion up, without waiting. NULL is fine. */
CUDL_API cudl_status cudl_completion_release(cudl_completion *completion);

CUDL_END_DECLS

#endif
