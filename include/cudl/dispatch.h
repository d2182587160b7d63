/** @file
 * Running a kernel over a range, with scalars and buffers as its arguments.
 *
 * What <cudl/target.h> says of threads, contexts and forks holds here too.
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
};

/** Where and how to run. The grid is rounded up to whole blocks, so kernels check their bounds. */
typedef struct cudl_ndrange {
    size_t size;             /**< sizeof(cudl_ndrange). */
    size_t extent[3];        /**< Work items along x, y and z. A 0 in use launches nothing. */
    size_t shared_bytes;     /**< Dynamic shared memory for each block. cudl opts in if need be. */
    cudl_stream stream;      /**< Default: one of the target's own. NULL is not the legacy one. */
    unsigned int dimensions; /**< How many extents are in use; the rest are 0 or 1. Default: 1. */
    unsigned int flags;      /**< CUDL_NDRANGE_* flags. */
    cudl_dim3 block;         /**< Threads; a 0 beside others is 1. Default: the best occupancy. */
    unsigned int reserved;   /**< Must be 0. */
} cudl_ndrange;

/** The end of one dispatch. */
typedef struct cudl_completion cudl_completion;

/**
 * Run a kernel over a range. It waits for the kernel unless `completion` is given, which the caller
 * then releases, or CUDL_NDRANGE_ASYNC is set. Results stay on the device until
 * cudl_buffer_use_on_host().
 *
 * Dispatches that share a buffer which either writes run in the order of the calls, whatever their
 * streams. Those with neither a buffer nor a stream run in order too. Uploads and spills may make
 * even an asynchronous call wait. On a capturing stream it takes only CUDL_NDRANGE_ASYNC and
 * scalars, and the caller keeps the program for as long as the graph.
 *
 * Fails with CUDL_ERROR_TOO_LARGE for a range, a block or shared memory beyond the device, and with
 * CUDL_ERROR_OUT_OF_MEMORY if its own buffers do not fit together. From CUDA 12.4, a wrong number
 * or size of arguments fails with CUDL_ERROR_INVALID_VALUE; before that it is undefined.
 */
CUDL_API cudl_status cudl_kernel_ndrange(cudl_kernel *kernel, const cudl_ndrange *range,
                                         const cudl_kernel_argument *arguments, size_t count,
                                         cudl_completion **completion);

/** Wait for the dispatch, and report its fault if it had one. */
CUDL_API cudl_status cudl_completion_wait(cudl_completion *completion);

/** Ask whether it is over, without waiting. */
CUDL_API cudl_status cudl_completion_poll(cudl_completion *completion, bool *done);

/** Make later work on `stream` wait for it, on the device. NULL is the legacy default stream. */
CUDL_API cudl_status cudl_completion_order_stream(cudl_completion *completion, cudl_stream stream);

/** Give a completion up, without waiting. NULL is fine. */
CUDL_API cudl_status cudl_completion_release(cudl_completion *completion);

CUDL_END_DECLS

#endif
