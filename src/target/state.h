/*
 * The inside of a target, and the guard that its public calls run in.
 *
 * "The lock" in this folder is the lock of the target's timeline. It also guards the pool, the
 * stream pool, the completions and the buffers. The programs' mutex and the pool's `growth` mutex
 * are taken before the lock, never after. No thread waits for the device while holding the lock or
 * the programs' mutex.
 */
#ifndef CUDLI_TARGET_STATE_H
#define CUDLI_TARGET_STATE_H

#include "target/buffer/buffer.h"
#include "target/pool/pool.h"
#include "target/program/program.h"
#include "target/staging/staging.h"

#include <cudl/architecture.h>
#include <cudl/capture.h>
#include <cudl/stream.h>

enum cudli_context_kind {
    CUDLI_CONTEXT_BORROWED,
    CUDLI_CONTEXT_PRIMARY,
    CUDLI_CONTEXT_OWN,
};

/*
 * Detects that other code has reset the context. A reset context keeps its handle, but all its
 * streams, modules and memory are gone, and their handles and addresses are handed out again.
 */
struct cudli_context_watch {
    /*
     * A small page-locked allocation, whose buffer id the driver never reuses. It is NULL where
     * cuCtxGetId serves instead: for a primary context, from CUDA 12.0.
     */
    void *sentinel;
    unsigned long long id;    /* of the sentinel, or else of the context */
    _Atomic cudl_status loss; /* why the target is unusable for good, or CUDL_SUCCESS */
    char suspects[256];       /* after a sticky error, the kernels that may have caused it */
};

/*
 * The blocking stream of dispatches that name no stream. All targets in one context share it, so
 * that their dispatches too run in call order.
 */
struct cudli_default_stream {
    cudl_stream handle;
    size_t references; /* guarded by the mutex of the list of all targets */
};

struct cudl_completion {
    struct cudli_link link;
    cudl_target *target;
    struct cudli_pooled_event *event; /* NULL if the work had already completed */
};

struct cudl_target {
    struct cudli_timeline timeline;
    struct cudli_context_watch watch;
    struct cudli_pool pool;

    struct cudli_stream_queue released; /* pooled streams that are not on lease */
    size_t pooled_streams;
    struct cudli_link completions;
    struct cudli_link spare_completions;

    struct cudli_buffers buffers;
    struct cudli_programs programs;
    struct cudli_staging staging;

    struct cudli_link link; /* in the list of all targets */
    struct cudli_default_stream *default_stream;
    cudl_context context;
    enum cudli_context_kind context_kind;
    cudl_device device;
    bool pooled;                 /* a cudl_target_pool owns the target */
    struct cudli_link pool_link; /* in that pool's list of targets that it has replaced */
    cudl_device_properties properties;
    cudl_architecture architecture;
    char description[384];
};

/*
 * Inside a guard, the target's context is current. The thread's capture mode is also relaxed,
 * because a query or an allocation would otherwise invalidate captures on other streams.
 */
struct cudli_context_guard {
    cudl_target *target;
    const char *call; /* the name of the public function */
    bool pushed;
    bool relaxed;
    int capture_mode; /* the mode to restore */
};

/* Copies and checks the caller's options, and calls cudli_check_process(). */
cudl_status cudli_target_read_options(const cudl_target_options *given,
                                      cudl_target_options *options);

/* Fails in a forked child, and for a NULL target. `what` names the argument that led to `target`.
 */
cudl_status cudli_target_check(const cudl_target *target, const char *call, const char *what);

/* Starts and ends the watch on the target's context, which is current. */
cudl_status cudli_context_watch_start(cudl_target *target);
cudl_status cudli_context_watch_stop(cudl_target *target);

/*
 * Asks the driver whether the target's context is still the one that the target was made in, and
 * returns CUDL_ERROR_CONTEXT_IS_DESTROYED if not. It needs no current context, and sets no message.
 */
cudl_status cudli_context_watch_probe(const cudl_target *target);

/* Fails, with the reason, if the context was reset or has a sticky error. Takes locks. */
cudl_status cudli_target_check_context(cudl_target *target);

/* Fails with the reason why the target is lost. */
cudl_status cudli_target_fail_lost(const cudl_target *target);

/* Whether a reset or a sticky error has been noticed. Only host memory can then be freed. */
static inline bool cudli_target_is_lost(const cudl_target *target)
{
    return target && !cudli_lost_threads() && target->watch.loss != CUDL_SUCCESS;
}

/* Makes both of the checks above, and opens a guard. After a failure there is no guard to leave. */
cudl_status cudli_context_guard_enter(cudl_target *target, const char *call, const char *what,
                                      struct cudli_context_guard *guard);

/*
 * Like cudli_context_guard_enter(), for a launch or a copy, where each driver call counts. It
 * leaves the capture mode alone until cudli_context_guard_relax(), and leaves a new sticky error
 * for the driver's call to report.
 */
cudl_status cudli_context_guard_enter_strict(cudl_target *target, const char *call,
                                             const char *what, struct cudli_context_guard *guard);
cudl_status cudli_context_guard_relax(struct cudli_context_guard *guard);

/* Opens a guard with no check, for creating and destroying the target. */
cudl_status cudli_context_guard_open(cudl_target *target, const char *call,
                                     struct cudli_context_guard *guard);

/*
 * Returns `status`. A failure gets the call's name before its message, and a sticky error also
 * marks the target as lost. The caller holds no lock.
 */
cudl_status cudli_context_guard_explain(struct cudli_context_guard *guard, cudl_status status);

/* Closes a guard, and returns cudli_context_guard_explain() of `status`. */
cudl_status cudli_context_guard_leave(struct cudli_context_guard *guard, cudl_status status);

/* cudli_context_guard_enter(), and then takes the lock. */
cudl_status cudli_target_enter(cudl_target *target, const char *call, const char *what,
                               struct cudli_context_guard *guard);

/*
 * Like cudli_target_enter(), for a call that gives an object up. It also succeeds on a lost target,
 * with an empty guard, and the caller then leaves the driver alone.
 */
cudl_status cudli_target_enter_to_free(cudl_target *target, const char *call, const char *what,
                                       struct cudli_context_guard *guard);

/* Releases the lock, and then cudli_context_guard_leave(). */
cudl_status cudli_target_leave(struct cudli_context_guard *guard, cudl_status status);

/* If `status` says that the device is full, frees some memory and tells whether to try again. */
bool cudli_target_made_room(cudl_target *target, cudl_status status);

/* Gives a target its default stream, and adds it to the list of all targets. Needs a guard. */
cudl_status cudli_targets_add(cudl_target *target);
void cudli_targets_remove(cudl_target *target);

/* Gives up the target's default stream, if it has one. With `context_exists`, it needs a guard. */
cudl_status cudli_targets_drop_default_stream(cudl_target *target, bool context_exists);

/*
 * Releases the idle memory of the other targets on the same device, and tells whether there was
 * any. The caller holds the lock of `target`, which is released meanwhile.
 */
bool cudli_targets_trim_others(cudl_target *target);

/* Returns a completion with no event yet, or NULL if the host is out of memory. Needs the lock. */
cudl_completion *cudli_completion_create(cudl_target *target);

/* Frees the completions that the program did not release. */
void cudli_completions_destroy(cudl_target *target);

/* The shape of one launch. */
struct cudli_shape {
    cudl_dim3 grid; /* x is 0 if there is nothing to run */
    cudl_dim3 block;
    cudl_dim3 cluster; /* zeros unless the launch must pass a cluster shape to the driver */
};

/* Chooses a shape that covers `range` and that the kernel can be launched with. */
cudl_status cudli_kernel_shape(cudl_kernel *kernel, const cudl_ndrange *range,
                               struct cudli_shape *shape);

/* Fills in the kernel's default block sizes from its needs. */
cudl_status cudli_kernel_plan_blocks(cudl_kernel *kernel);

#endif
