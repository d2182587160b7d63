/** @file
 * Contexts, which own a device's memory, modules and streams.
 *
 * Each thread has a stack of contexts, and the top of the stack is the thread's current context.
 * Only cudl_context_push(), cudl_context_pop(), cudl_context_set_current() and destroying the
 * current context change the stack. Where a call queries or configures a context, NULL means the
 * current context.
 *
 * Every call here is thread-safe, and initialises the driver on first use.
 */
#ifndef CUDL_CONTEXT_H
#define CUDL_CONTEXT_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** How a context's threads wait for the device, and other options. Mirrors CUctx_flags. */
typedef enum cudl_context_flags {
    CUDL_CTX_SCHED_AUTO = 0,
    CUDL_CTX_SCHED_SPIN = 1,
    CUDL_CTX_SCHED_YIELD = 2,
    CUDL_CTX_SCHED_BLOCKING_SYNC = 4,
    CUDL_CTX_SCHED_MASK = 7,
    CUDL_CTX_MAP_HOST = 8,
    CUDL_CTX_LMEM_RESIZE_TO_MAX = 16,
    CUDL_CTX_COREDUMP_ENABLE = 32,
    CUDL_CTX_USER_COREDUMP_ENABLE = 64,
    CUDL_CTX_SYNC_MEMOPS = 128,
} cudl_context_flags;

/** A resource that a context sets aside. Mirrors CUlimit. */
typedef enum cudl_limit {
    CUDL_LIMIT_STACK_SIZE = 0,
    CUDL_LIMIT_PRINTF_FIFO_SIZE = 1,
    CUDL_LIMIT_MALLOC_HEAP_SIZE = 2,
    CUDL_LIMIT_DEV_RUNTIME_SYNC_DEPTH = 3,
    CUDL_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4,
    CUDL_LIMIT_MAX_L2_FETCH_GRANULARITY = 5,
    CUDL_LIMIT_PERSISTING_L2_CACHE_SIZE = 6,
    CUDL_LIMIT_SHMEM_SIZE = 7,
    CUDL_LIMIT_CIG_ENABLED = 8,
    CUDL_LIMIT_CIG_SHMEM_FALLBACK_ENABLED = 9,
    CUDL_LIMIT_PER_BLOCK_MEMORY_SIZE = 10,
} cudl_limit;

/** How to split on-chip memory between L1 and shared memory. Mirrors CUfunc_cache. */
typedef enum cudl_l1_preference {
    CUDL_FUNC_CACHE_PREFER_NONE = 0,
    CUDL_FUNC_CACHE_PREFER_SHARED = 1,
    CUDL_FUNC_CACHE_PREFER_L1 = 2,
    CUDL_FUNC_CACHE_PREFER_EQUAL = 3,
} cudl_l1_preference;

/** The width of shared memory's banks, which only Kepler can change. Mirrors CUsharedconfig. */
typedef enum cudl_bank_size {
    CUDL_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE = 0,
    CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE = 1,
    CUDL_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE = 2,
} cudl_bank_size;

/**
 * Create a context that belongs to the caller, with cudl_context_flags. The new context does not
 * become current. Free it with cudl_context_destroy().
 *
 * The two core dump flags and CUDL_CTX_SYNC_MEMOPS need CUDA 12.1.
 */
CUDL_API cudl_status cudl_context_create(cudl_device device, unsigned int flags,
                                         cudl_context *context);

/**
 * Destroy a context from cudl_context_create(), with all its memory, modules and streams. If the
 * context is current, it is popped.
 *
 * No other thread may be using the context. Fails for a primary context.
 */
CUDL_API cudl_status cudl_context_destroy(cudl_context context);

/**
 * Take a reference to the device's primary context, which libcudart and most libraries share. The
 * context does not become current.
 */
CUDL_API cudl_status cudl_context_retain_primary(cudl_device device, cudl_context *context);

/**
 * Release a reference to the device's primary context. Releasing the last reference frees
 * everything in the context.
 */
CUDL_API cudl_status cudl_context_release_primary(cudl_device device);

/**
 * Free everything in the device's primary context, including what other libraries put there. Each
 * reference to the context must still be released.
 */
CUDL_API cudl_status cudl_context_reset_primary(cudl_device device);

/** Set the primary context's cudl_context_flags. */
CUDL_API cudl_status cudl_context_set_primary_flags(cudl_device device, unsigned int flags);

/** Get the primary context's flags and whether it is in use. Either output may be NULL. */
CUDL_API cudl_status cudl_context_get_primary_state(cudl_device device, unsigned int *flags,
                                                    bool *active);

/**
 * Get this thread's current context, or NULL if it has none. The caller does not own the context.
 */
CUDL_API cudl_status cudl_context_get_current(cudl_context *context);

/** Replace the top of this thread's stack of contexts. NULL pops the top, if there is one. */
CUDL_API cudl_status cudl_context_set_current(cudl_context context);

/** Make `context` current until the matching cudl_context_pop(). */
CUDL_API cudl_status cudl_context_push(cudl_context context);

/** Pop the current context, which makes the previous one current again. `popped` may be NULL. */
CUDL_API cudl_status cudl_context_pop(cudl_context *popped);

/** Wait until all work in a context has finished. */
CUDL_API cudl_status cudl_context_synchronize(cudl_context context);

/** Get a context's device, or -1 on failure. */
CUDL_API cudl_status cudl_context_get_device(cudl_context context, cudl_device *device);

/** Get a context's cudl_context_flags. */
CUDL_API cudl_status cudl_context_get_flags(cudl_context context, unsigned int *flags);

/** Get one of a context's resource limits. */
CUDL_API cudl_status cudl_context_get_limit(cudl_context context, cudl_limit limit, size_t *value);

/** Set one of a context's resource limits. The driver may round the value. */
CUDL_API cudl_status cudl_context_set_limit(cudl_context context, cudl_limit limit, size_t value);

/** Get the split between L1 and shared memory for kernels that have no preference of their own. */
CUDL_API cudl_status cudl_context_get_cache_preference(cudl_context context,
                                                       cudl_l1_preference *preference);

/** Set the split between L1 and shared memory for kernels that have no preference of their own. */
CUDL_API cudl_status cudl_context_set_cache_preference(cudl_context context,
                                                       cudl_l1_preference preference);

/** Get the width of shared memory's banks. */
CUDL_API cudl_status cudl_context_get_bank_size(cudl_context context, cudl_bank_size *size);

/** Set the width of shared memory's banks. A device with fixed banks ignores the setting. */
CUDL_API cudl_status cudl_context_set_bank_size(cudl_context context, cudl_bank_size size);

/**
 * Get the range of stream priorities. The greatest priority is the lowest number. Either output may
 * be NULL.
 */
CUDL_API cudl_status cudl_context_get_priority_range(cudl_context context, int *least,
                                                     int *greatest);

/**
 * Let kernels and copies in `context` access the memory of `peer`. Access in the other direction
 * needs a second call.
 */
CUDL_API cudl_status cudl_context_enable_peer(cudl_context context, cudl_context peer);

/** Undo cudl_context_enable_peer(). */
CUDL_API cudl_status cudl_context_disable_peer(cudl_context context, cudl_context peer);

CUDL_END_DECLS

#endif
