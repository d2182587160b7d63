/*
 * The inside of a target, and the guard that its public calls run in.
 *
 * Take the programs' mutex or the pool's `growth` before `lock`, never after. No one waits for the
 * device while holding `lock` or that mutex.
 */
#ifndef CUDLI_TARGET_STATE_H
#define CUDLI_TARGET_STATE_H

#include "buffer.h"
#include "driver/call.h"
#include "lock.h"
#include "program.h"
#include "target/pool/pool.h"

#include <cudl/architecture.h>
#include <cudl/capture.h>
#include <cudl/stream.h>

enum cudli_context_tie {
    CUDLI_CONTEXT_BORROWED,
    CUDLI_CONTEXT_PRIMARY,
    CUDLI_CONTEXT_OWN,
};

/* Independent dispatches are spread over this many private streams at most. */
enum {
    CUDLI_WORK_LANES = 8
};

struct cudl_target {
    const cudl_table *table;
    struct cudli_lock lock; /* guards the timeline, the pool, the lanes below and the buffers */
    struct cudli_timeline timeline;
    struct cudli_pool pool;

    struct cudli_lane *released;      /* the reservoir's streams with no lease, oldest first */
    struct cudli_lane **released_end; /* the link after the last */
    size_t reservoir_size;
    struct cudli_lane *work[CUDLI_WORK_LANES];
    size_t work_count;
    size_t work_turn;
    struct cudli_lane *downloads; /* never waits for a kernel */
    struct cudli_lane *joins;     /* only waits, for the several last users of a block */

    struct cudli_buffers buffers;
    struct cudli_programs programs;

    cudl_context context;
    enum cudli_context_tie tie;
    cudl_device device;
    bool pooled; /* a cudl_target_pool owns it */
    cudl_device_properties properties;
    cudl_architecture architecture;
    char description[384];
};

/*
 * Within a guard the target's context is current, and the thread is exempt from the rules of
 * captures on other streams, which a query or an allocation would otherwise break.
 */
struct cudli_context_guard {
    cudl_target *target;
    const char *call;
    bool pushed;
    int capture_mode;
};

/* Copies and checks the caller's options, and calls cudli_check_process(). */
cudl_status cudli_target_read_options(const cudl_target_options *given,
                                      cudl_target_options *options);

/* Checks the process, and for NULL. `what` is the name of the argument that led to `target`. */
cudl_status cudli_target_check(const cudl_target *target, const char *call, const char *what);

/* Makes that check too. After a failure there is no guard to leave. */
cudl_status cudli_context_guard_enter(cudl_target *target, const char *call, const char *what,
                                      struct cudli_context_guard *guard);

/* Gives `status` back, and if it is a failure puts the call's name before the message. */
cudl_status cudli_context_guard_leave(struct cudli_context_guard *guard, cudl_status status);

/* Whether a driver call that gave `status` is worth another try. It takes the lock to make room. */
bool cudli_target_made_room(cudl_target *target, cudl_status status);

#define cudli_fail_host_memory() \
    cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory.")

#define cudli_fail_capturing()                        \
    cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED, \
               "the stream is capturing. End the capture first.")

/* Needs the lock, and drops it meanwhile. For when no mark can be had. */
static inline cudl_status cudli_lane_wait(cudl_target *target, const struct cudli_lane *lane)
{
    cudl_stream stream = lane->stream;
    cudli_unlock(&target->lock);
    cudl_status status = CUDLI_CALL_AS(NULL, StreamSynchronize, (stream), "wait for the stream");
    cudli_lock(&target->lock);
    return status;
}

/* For clean-ups that go on after a failure. The later one is kept, as its message is. */
static inline void cudli_keep_failure(cudl_status *kept, cudl_status status)
{
    if (status != CUDL_SUCCESS)
        *kept = status;
}

#endif
