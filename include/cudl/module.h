/** @file
 * Loading and linking device code, and finding what it holds.
 *
 * Code is PTX, a cubin, a fatbin or, from CUDA 13.1, Tile IR. PTX needs no final NUL, and may have
 * a byte-order mark and any line ends. Code that is too new for the driver is lowered if it holds
 * PTX.
 *
 * Paths are UTF-8. Calls work in the current context, and all are thread-safe, except that one
 * thread at a time may use a linker.
 */
#ifndef CUDL_MODULE_H
#define CUDL_MODULE_H

#include <cudl/context.h>

CUDL_BEGIN_DECLS

/** A fact about a kernel, or a setting of it. Mirrors CUfunction_attribute. */
typedef enum cudl_function_attribute {
    CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CUDL_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    CUDL_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CUDL_FUNC_ATTRIBUTE_NUM_REGS = 4,
    CUDL_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    CUDL_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    CUDL_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET = 10,
    CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11,
    CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT = 12,
    CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = 13,
    CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14,
    CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15,
    CUDL_FUNC_ATTRIBUTE_DEVICE_NODE_UPDATE_SUPPORTED = 16,
    CUDL_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE = 17,
} cudl_function_attribute;

/** A form of device code. */
typedef enum cudl_code_kind {
    CUDL_CODE_AUTO = 0,    /**< An input: tell by its content. The output: the best for the GPU. */
    CUDL_CODE_CUDA = 1,    /**< CUDA C++ source. */
    CUDL_CODE_NVVM_IR = 2, /**< NVVM IR, as text or bitcode. */
    CUDL_CODE_PTX = 3,     /**< PTX text. */
    CUDL_CODE_CUBIN = 4,   /**< Machine code for one architecture. */
    CUDL_CODE_LTO_IR = 5,  /**< Input for link-time optimisation; no driver loads it. */
    CUDL_CODE_FATBIN = 6,  /**< A bundle of the three above; an input of links only. */
    CUDL_CODE_OBJECT = 7,  /**< A host object file with device code; an input of links only. */
    CUDL_CODE_ARCHIVE = 8, /**< An archive, such as libcudadevrt.a; an input of links only. */
} cudl_code_kind;

/** Flags for cudl_jit_options. */
typedef enum cudl_jit_flags {
    CUDL_JIT_FLAG_DEBUG_INFO = 1 << 0,         /**< Add debugging information. */
    CUDL_JIT_FLAG_LINE_INFO = 1 << 1,          /**< Add line numbers. */
    CUDL_JIT_FLAG_VERBOSE = 1 << 2,            /**< Log each kernel's registers and memory. */
    CUDL_JIT_FLAG_OPTIMIZATION_LEVEL = 1 << 3, /**< Use optimization_level even if it is 0. */
    CUDL_JIT_FLAG_PREFER_BINARY = 1 << 4,      /**< Prefer a near cubin to PTX. Not for a linker. */
    CUDL_JIT_FLAG_CACHE_IN_L1 = 1 << 5,        /**< Cache global loads in L1 and L2. */
    CUDL_JIT_FLAG_CACHE_IN_L2_ONLY = 1 << 6,   /**< Cache global loads in L2 only. */
} cudl_jit_flags;

/** How the driver compiles PTX. */
typedef struct cudl_jit_options {
    size_t size;                     /**< sizeof(cudl_jit_options). */
    unsigned int flags;              /**< cudl_jit_flags. */
    unsigned int optimization_level; /**< Up to 4, which is the default. */
    unsigned int max_registers;      /**< For each thread. Default: no limit. */
    unsigned int threads_per_block;  /**< A block size that must fit. Not with `target`. */
    unsigned int target;             /**< Such as 86 for sm_86. Default: the current device. */
    unsigned int reserved;           /**< Must be 0. */
} cudl_jit_options;

/** The whole logs and the time of one load or link. */
typedef struct cudl_jit_log cudl_jit_log;

/** The driver's linker, with its inputs and its result. */
typedef struct cudl_linker cudl_linker;

/**
 * Load `bytes` of code as a module. The driver keeps a copy. Free the module with
 * cudl_module_unload().
 *
 * For PTX that ends with a NUL, `bytes` may be 0. `options` and `log` may be NULL. A log is
 * returned on failure too, if the code reached the driver, and the caller frees it with
 * cudl_jit_log_destroy(). With or without a log, cudl_last_error() holds the start of the errors.
 */
CUDL_API cudl_status cudl_module_load(const void *code, size_t bytes,
                                      const cudl_jit_options *options, cudl_module *module,
                                      cudl_jit_log **log);

/** cudl_module_load() from a file. */
CUDL_API cudl_status cudl_module_load_file(const char *path, const cudl_jit_options *options,
                                           cudl_module *module, cudl_jit_log **log);

/** Unload a module, with its functions and globals. None of its kernels may be pending. */
CUDL_API cudl_status cudl_module_unload(cudl_module module);

/** Find a kernel, which the module owns. Fails with CUDL_ERROR_NOT_FOUND for an unknown name. */
CUDL_API cudl_status cudl_module_get_function(cudl_module module, const char *name,
                                              cudl_function *function);

/**
 * Find a global or constant variable. Either output may be NULL. Fails with CUDL_ERROR_NOT_FOUND
 * for an unknown name.
 */
CUDL_API cudl_status cudl_module_get_global(cudl_module module, const char *name,
                                            cudl_device_ptr *address, size_t *bytes);

/** Get an attribute of a kernel. The attributes about clusters need CUDA 11.8. */
CUDL_API cudl_status cudl_function_get_attribute(cudl_function function,
                                                 cudl_function_attribute attribute, int *value);

/** Set an attribute of a kernel, such as CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES. */
CUDL_API cudl_status cudl_function_set_attribute(cudl_function function,
                                                 cudl_function_attribute attribute, int value);

/** Override the context's cache preference for one kernel. */
CUDL_API cudl_status cudl_function_set_cache_preference(cudl_function function,
                                                        cudl_l1_preference preference);

/** Override the context's bank size for one kernel. */
CUDL_API cudl_status cudl_function_set_bank_size(cudl_function function, cudl_bank_size size);

/**
 * Get the compiler's notes and statistics. Code that the driver found in its own cache has none.
 *
 * The result is never NULL, even if `log` is. The log owns the text.
 */
CUDL_API const char *cudl_jit_log_get_info(const cudl_jit_log *log);

/** Get the compiler's errors. The result is never NULL, even if `log` is. The log owns the text. */
CUDL_API const char *cudl_jit_log_get_errors(const cudl_jit_log *log);

/** Get the wall-clock time that the driver took, or 0 if `log` is NULL. */
CUDL_API float cudl_jit_log_get_milliseconds(const cudl_jit_log *log);

/** Free a log. */
CUDL_API void cudl_jit_log_destroy(cudl_jit_log *log);

/** Create a linker. `options` may be NULL. Free the linker with cudl_linker_destroy(). */
CUDL_API cudl_status cudl_linker_create(const cudl_jit_options *options, cudl_linker **linker);

/**
 * Add a copy of PTX, a cubin, a fatbin, an object or an archive. CUDL_CODE_AUTO tells which.
 *
 * For PTX that ends with a NUL, `bytes` may be 0. `name` is for the logs, and may be NULL.
 */
CUDL_API cudl_status cudl_linker_add(cudl_linker *linker, cudl_code_kind kind, const void *code,
                                     size_t bytes, const char *name);

/** Add a file's code. The file is read during this call. */
CUDL_API cudl_status cudl_linker_add_file(cudl_linker *linker, cudl_code_kind kind,
                                          const char *path);

/**
 * Compile and link all inputs so far into a cubin for cudl_module_load().
 *
 * The linker owns the cubin, which is valid until the linker links again or is destroyed. `log` is
 * as in cudl_module_load(). After a failure, more inputs may be added and the link tried again.
 */
CUDL_API cudl_status cudl_linker_link(cudl_linker *linker, const void **cubin, size_t *bytes,
                                      cudl_jit_log **log);

/** Free a linker and its cubin. */
CUDL_API void cudl_linker_destroy(cudl_linker *linker);

CUDL_END_DECLS

#endif
