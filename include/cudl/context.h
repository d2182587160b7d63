/** @file
 * Contexts, which own a device's memory, modules and streams.
 *
 * Each thread has a stack of contexts, whose top is the current one. Only cudl_context_push(),
 * cudl_context_pop(), cudl_context_set_current() and destroying the current context change it.
 * Where a call asks about or configures a context, NULL means the current one.
 *
 * Every call here is thread-safe, and initialises the driver if need be.
 */
#ifndef CUDL_CONTEXT_H
#define CUDL_CONTEXT_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** How a context waits, and more. Mirrors CUctx_flags. */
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

/** Create a context of the caller's own, with cudl_context_flags. It does not become current. */
CUDL_API cudl_status cudl_context_create(cudl_device device, unsigned int flags,
                                         cudl_context *context);

/**
 * Destroy a context of the caller's own with all that it holds, and pop it if it is current. No
 * other thread may be using it. A primary context is refused.
 */
CUDL_API cudl_status cudl_context_destroy(cudl_context context);

/**
 * Take a reference to the device's primary context, which libcudart and most libraries share. It
 * does not become current.
 */
CUDL_API cudl_status cudl_context_retain_primary(cudl_device device, cudl_context *context);

/** Give a reference back. The last one frees all that the context holds. */
CUDL_API cudl_status cudl_context_release_primary(cudl_device device);

/** Free all that the primary context holds, for all its users. They must still release it. */
CUDL_API cudl_status cudl_context_reset_primary(cudl_device device);

/** Set the primary context's cudl_context_flags. */
CUDL_API cudl_status cudl_context_set_primary_flags(cudl_device device, unsigned int flags);

/** Get the primary context's flags and whether it is in use. Either output may be NULL. */
CUDL_API cudl_status cudl_context_get_primary_state(cudl_device device, unsigned int *flags,
                                                    bool *active);

/** Borrow the current context, or get NULL if there is none. Its owner destroys it. */
CUDL_API cudl_status cudl_context_get_current(cudl_context *context);

/** Replace the top of this thread's stack. NULL pops it, if there is one. */
CUDL_API cudl_status cudl_context_set_current(cudl_context context);

/** Make `context` current until the matching cudl_context_pop(). */
CUDL_API cudl_status cudl_context_push(cudl_context context);

/** Make the context below the top current again. `popped` may be NULL. */
CUDL_API cudl_status cudl_context_pop(cudl_context *popped);

/** Wait for all work of a context. */
CUDL_API cudl_status cudl_context_synchronize(cudl_context context);

/** Get a context's device, or -1 on failure. */
CUDL_API cudl_status cudl_context_get_device(cudl_context context, cudl_device *device);

/** Get a context's cudl_context_flags. */
CUDL_API cudl_status cudl_context_get_flags(cudl_context context, unsigned int *flags);

/** Get a limit. */
CUDL_API cudl_status cudl_context_get_limit(cudl_context context, cudl_limit limit, size_t *value);

/** Set a limit, which the driver may round. */
CUDL_API cudl_status cudl_context_set_limit(cudl_context context, cudl_limit limit, size_t value);

/** Get the preference of kernels that have none of their own. */
CUDL_API cudl_status cudl_context_get_cache_preference(cudl_context context,
                                                       cudl_l1_preference *preference);

/** Set the preference of kernels that have none of their own. */
CUDL_API cudl_status cudl_context_set_cache_preference(cudl_context context,
                                                       cudl_l1_preference preference);

/** Get the width of shared memory's banks. */
CUDL_API cudl_status cudl_context_get_bank_size(cudl_context context, cudl_bank_size *size);

/** Set the width of shared memory's banks. A device with fixed banks ignores it. */
CUDL_API cudl_status cudl_context_set_bank_size(cudl_context context, cudl_bank_size size);

/** Get the range of stream priorities. The greatest is the lowest number. Either may be NULL. */
CUDL_API cudl_status cudl_context_get_priority_range(cudl_context context, int *least,
                                                     int *greatest);

/** Let kernels and copies of `context` reach the memory of `peer`. It holds one way only. */
CUDL_API cudl_status cudl_context_enable_peer(cudl_context context, cudl_context peer);

/** Undo cudl_context_enable_peer(). */
CUDL_API cudl_status cudl_context_disable_peer(cudl_context context, cudl_context peer);

CUDL_END_DECLS

#endif
