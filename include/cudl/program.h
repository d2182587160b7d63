/** @file
 * A target's kernel table: programs, known by their content, and the kernels in them.
 *
 * The rules of <cudl/target.h> on order, threads, contexts and forks hold here too.
 */
#ifndef CUDL_PROGRAM_H
#define CUDL_PROGRAM_H

#include <cudl/compile.h>
#include <cudl/target.h>

CUDL_BEGIN_DECLS

/** Device code, built and loaded on one target. */
typedef struct cudl_program cudl_program;

/** An entry point of a program. */
typedef struct cudl_kernel cudl_kernel;

/**
 * Get a reference to the program for some CUDA C, NVVM IR, PTX, cubin or fatbin. For text, 0
 * `bytes` mean that it ends with a NUL. `options` may be NULL; their `device` is ignored.
 *
 * Compiled code is shared, and state is not. For code that has `__device__` or `__constant__`
 * variables, the call returns a new program each time, with its own variables at their initial
 * values. For other code, the call returns the same program for as long as the table holds one of
 * the same code, options and headers. A header that has changed on disk is always noticed.
 *
 * Binaries, and PTX with default options, go straight to the driver and need no toolkit. Loading
 * may wait for the device, to unload released programs or, on a full device, to spill buffers.
 *
 * The caller releases `*program`. If the code does not build, the call fails but still sets it to a
 * program that holds the log; asking again builds again. For bad arguments, `*program` is NULL.
 */
CUDL_API cudl_status cudl_program_create(cudl_target *target, cudl_code_kind kind, const void *code,
                                         size_t bytes, const cudl_compile_options *options,
                                         cudl_program **program);

/**
 * Drop a reference. The call never waits for the device. After the last reference, the module stays
 * loaded until its launches are done, and a later trim, synchronisation or load unloads it. NULL is
 * fine.
 */
CUDL_API cudl_status cudl_program_release(cudl_program *program);

/** How a build went. The pointers hold while the caller has a reference. */
typedef struct cudl_program_info {
    size_t size;        /**< Set to sizeof(cudl_program_info) before the call. */
    const char *log;    /**< All messages of the compiler and the driver. Never NULL. */
    cudl_module module; /**< For looking up variables. NULL if it did not build. */
    cudl_status status; /**< What the build returned. */
    bool built;         /**< Whether `status` is CUDL_SUCCESS. */
    bool reserved[3];
} cudl_program_info;

/** Describe a program. */
CUDL_API cudl_status cudl_program_get_info(const cudl_program *program, cudl_program_info *info);

/**
 * Find a kernel by its name, or by one of the options' `expressions`, or fail with
 * CUDL_ERROR_NOT_FOUND. The kernel is valid while the caller has a reference to the program.
 */
CUDL_API cudl_status cudl_program_get_kernel(cudl_program *program, const char *name,
                                             cudl_kernel **kernel);

/** What is known of a kernel. */
typedef struct cudl_kernel_info {
    size_t size;            /**< Set to sizeof(cudl_kernel_info) before the call. */
    const char *name;       /**< The name that was asked for. The kernel owns the string. */
    cudl_function function; /**< For raw calls. Hold the program until those are done. */
    int parameter_count;    /**< Or -1 if neither the image nor the driver tells. */
    int max_block_size;     /**< The most threads that a block may have. */
    int block_size;         /**< The threads that the kernel requires, or of best occupancy. */
    int resident_blocks;    /**< How many such blocks the device runs at once. */
} cudl_kernel_info;

/** Describe a kernel. */
CUDL_API cudl_status cudl_kernel_get_info(const cudl_kernel *kernel, cudl_kernel_info *info);

CUDL_END_DECLS

#endif
