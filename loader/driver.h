/* The loaded driver, as the rest of cudl sees it. */
#ifndef CUDLI_DRIVER_H
#define CUDLI_DRIVER_H

#include "base/error.h"
#include "base/process.h"
#include "bind.h"

#include <stdatomic.h>

/* The slot of a member of cudl_table, such as CUDLI_SLOT(MemAlloc_v2). */
#define CUDLI_SLOT(member) ((offsetof(cudl_table, member) - sizeof(size_t)) / sizeof(cudl_entry_fn))

enum {
    CUDLI_SLOT_COUNT = (sizeof(cudl_table) - sizeof(size_t)) / sizeof(cudl_entry_fn)
};

#pragma GCC visibility push(hidden)

extern const struct cudli_registry cudli_driver_registry;

/* The table that callers use: `cudli_direct`, or its tracing wrappers. NULL before the load. */
extern const cudl_table *_Atomic cudli_published;

/*
 * The table without tracing. A bridge calls through it, so that the trace shows only the caller's
 * own call. It is valid once a table is published.
 */
extern cudl_table cudli_direct;

/* Set in a child that was forked after cuInit. */
extern atomic_bool cudli_in_forked_child;

#pragma GCC visibility pop

/* The slow path of cudli_table(): loads the driver with default options. */
__attribute__((cold)) const cudl_table *cudli_load_by_default(void);

static inline bool cudli_is_published(void)
{
    return atomic_load_explicit(&cudli_published, memory_order_acquire) != NULL;
}

/* Returns the table, and loads the driver at the first call. Never NULL, even with no driver. */
static inline const cudl_table *cudli_table(void)
{
    const cudl_table *table = atomic_load_explicit(&cudli_published, memory_order_acquire);
    return table ? table : cudli_load_by_default();
}

/* Whether the call in `slot` is native or bridged. */
bool cudli_slot_available(size_t slot);

/* Whether the driver itself has the call in `slot`, and so every feature that came with it. */
bool cudli_slot_native(size_t slot);

/* Fails with "WHAT needs CUDA X.Y", the version of the loaded driver, and how to get a newer one.
 */
__attribute__((cold)) cudl_status cudli_fail_too_new(cudl_status status, const char *what,
                                                     int since);

/* Fails as the call in `slot` does when it is missing, naming the version that it needs. */
cudl_status cudli_missing(size_t slot);

/* Points every slot at an entry that calls cudli_missing(). */
void cudli_fill_missing(cudl_table *table);

/*
 * Whether the process has lost its other threads, which may have held locks. That happens in a
 * forked child, and on Windows while the process exits.
 */
static inline bool cudli_lost_threads(void)
{
    return atomic_load_explicit(&cudli_in_forked_child, memory_order_relaxed) ||
           cudli_process_is_ending();
}

/* Fails with a message that says whether a fork or an exit took the other threads. */
__attribute__((cold)) cudl_status cudli_fail_lost_threads(void);

/* Fails if the process has lost its other threads. Call it before taking any lock. */
static inline cudl_status cudli_check_process(void)
{
    return cudli_lost_threads() ? cudli_fail_lost_threads() : CUDL_SUCCESS;
}

/*
 * Sets the error message for a driver call in `slot` that returned `status`, and returns `status`.
 * The format says what was tried, as in "cudl_x: cannot load %s". The call's name and the code are
 * appended. So is the reason, if the call was missing or a bridge refused it.
 */
CUDLI_PRINTF(3)
__attribute__((cold)) cudl_status cudli_fail_call(cudl_status status, size_t slot,
                                                  const char *format, ...);

#endif
