/** @file
 * Launching kernels. Every call here is thread-safe.
 */
#ifndef CUDL_LAUNCH_H
#define CUDL_LAUNCH_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Flags for cudl_launch_config. */
typedef enum cudl_launch_flags {
    CUDL_LAUNCH_COOPERATIVE =
        1 << 0, /**< All blocks run at once, so they can wait for each other. */
} cudl_launch_flags;

/**
 * One launch. In `grid`, `block` and `cluster`, a y or z of 0 means 1.
 *
 * Give the arguments in `arguments` or in `packed`; they are copied at the launch. A cooperative
 * launch with packed arguments needs CUDA 11.8.
 */
typedef struct cudl_launch_config {
    size_t size;            /**< sizeof(cudl_launch_config). */
    cudl_function function; /**< The kernel. */
    cudl_dim3 grid;         /**< Blocks. */
    cudl_dim3 block;        /**< Threads of a block. */
    cudl_dim3 cluster;      /**< Blocks of a cluster. Needs CUDA 11.8. Default: the kernel's own. */
    unsigned int flags;     /**< cudl_launch_flags. */
    size_t shared_bytes;    /**< Dynamic shared memory of a block. */
    void **arguments;       /**< A pointer to each argument. */
    const void *packed;     /**< All arguments in one buffer; see cudl_launch_pack(). */
    size_t packed_bytes;    /**< Its length. */
} cudl_launch_config;

/** Launch a kernel in stream order. If it cannot run, the error names the limit that it breaks. */
CUDL_API cudl_status cudl_launch(const cudl_launch_config *config, cudl_stream stream);

/**
 * Check a launch against the limits of its kernel and the current device, and launch nothing.
 *
 * A broken limit gives CUDL_ERROR_INVALID_VALUE, and a missing feature CUDL_ERROR_NOT_SUPPORTED.
 */
CUDL_API cudl_status cudl_launch_check(const cudl_launch_config *config);

/**
 * Append an argument to a buffer of `capacity` bytes, at the next multiple of `alignment`.
 *
 * `alignment` is that of the parameter's type on the device: alignof() for scalars and plain
 * structs, 8 for float2, 16 for float4. `*used` starts at 0 and ends as packed_bytes; a failure
 * leaves it.
 */
CUDL_API cudl_status cudl_launch_pack(const void *value, size_t bytes, size_t alignment,
                                      size_t capacity, void *buffer, size_t *used);

CUDL_END_DECLS

#endif
