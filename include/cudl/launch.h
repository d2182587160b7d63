/** @file
 * Launching kernels. Every call here is thread-safe.
 */
#ifndef CUDL_LAUNCH_H
#define CUDL_LAUNCH_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Flags for cudl_launch_config. */
typedef enum cudl_launch_flags {
    CUDL_LAUNCH_COOPERATIVE = 1 << 0, /**< All blocks run at once, and may wait for each other. */
} cudl_launch_flags;

/**
 * One kernel launch. In `grid`, `block` and `cluster`, a y or z of 0 means 1.
 *
 * Pass the kernel's arguments in either `arguments` or `packed`. The launch copies them. A
 * cooperative launch with packed arguments needs CUDA 11.8, and so does a cluster of more than one
 * block.
 */
typedef struct cudl_launch_config {
    size_t size;            /**< sizeof(cudl_launch_config). */
    cudl_function function; /**< The kernel. */
    cudl_dim3 grid;         /**< Blocks. */
    cudl_dim3 block;        /**< Threads of a block. */
    cudl_dim3 cluster;      /**< Blocks of a cluster. Default: the kernel's own. */
    unsigned int flags;     /**< cudl_launch_flags. */
    size_t shared_bytes;    /**< Dynamic shared memory of a block. */
    void **arguments;       /**< A pointer to each argument. */
    const void *packed;     /**< All arguments in one buffer; see cudl_launch_pack(). */
    size_t packed_bytes;    /**< The length of `packed`. */
} cudl_launch_config;

/**
 * Launch a kernel in stream order. If the kernel cannot run, the message names the limit that the
 * launch breaks.
 */
CUDL_API cudl_status cudl_launch(const cudl_launch_config *config, cudl_stream stream);

/**
 * Check a launch against the limits of its kernel and the current device, and launch nothing.
 *
 * Fails with CUDL_ERROR_INVALID_VALUE for a broken limit, and with CUDL_ERROR_NOT_SUPPORTED for a
 * missing feature.
 */
CUDL_API cudl_status cudl_launch_check(const cudl_launch_config *config);

/**
 * Append an argument to a buffer of `capacity` bytes, at the next multiple of `alignment`.
 *
 * `alignment` is that of the parameter's type on the device: alignof() for scalars and plain
 * structs, 8 for float2, 16 for float4. Start with `*used` at 0. After the last argument, `*used`
 * is the launch's packed_bytes. A failure leaves `*used` unchanged.
 */
CUDL_API cudl_status cudl_launch_pack(const void *value, size_t bytes, size_t alignment,
                                      size_t capacity, void *buffer, size_t *used);

CUDL_END_DECLS

#endif
