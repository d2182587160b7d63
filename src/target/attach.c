/* Streams of the caller's that are promised to last, so that their ticks need no marks. */
#include "state.h"

static void refile(struct cudli_lane *lane, struct cudli_hash_table *from,
                   struct cudli_hash_table *to, enum cudli_lane_kind kind, uint64_t key)
{
    cudli_hash_table_remove(from, &lane->entry);
    lane->kind = kind;
    lane->entry.key = key;
    cudli_hash_table_add(to, &lane->entry);
}

/* The stream keeps its lane, and with it the blocks that were freed on it. */
static cudl_status attach(cudl_target *target, cudl_stream stream)
{
    struct cudli_timeline *timeline = &target->timeline;
    struct cudli_lane *lane;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_lane_find(target, stream, &lane, &capture));
    if (cudli_lane_is_foreign(lane)) {
        if (capture.active)
            return cudli_fail_capturing();
        lane->attached.former_kind = lane->kind;
        lane->attached.former_key = lane->entry.key;
        refile(lane, &timeline->foreign, &timeline->lasting, CUDLI_LANE_ATTACHED,
               (uintptr_t)stream);
    }
    lane->attached.count += lane->kind == CUDLI_LANE_ATTACHED;
    return CUDL_SUCCESS;
}

/*
 * Ends the need for the stream's handle, unless a capture prevents that. If no mark can be had, as
 * after a kernel's fault, it drops the lock and waits.
 */
static bool settle(cudl_target *target, struct cudli_lane *lane, cudl_status *waited)
{
    bool marked;
    while (cudli_ticket_reach(target, cudli_lane_now(lane), &marked) != CUDL_SUCCESS) {
        uint64_t now = lane->clock;
        *waited = cudli_lane_wait(target, lane);
        lane->done = now > lane->done ? now : lane->done;
    }
    return marked;
}

static cudl_status detach(cudl_target *target, cudl_stream stream)
{
    struct cudli_timeline *timeline = &target->timeline;
    struct cudli_lane *lane = cudli_hash_table_find(&timeline->lasting, (uintptr_t)stream);
    if (!lane)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "stream %p is not attached to this target.",
                          (void *)stream);
    if (lane->kind != CUDLI_LANE_ATTACHED)
        return CUDL_SUCCESS;
    cudl_status waited = CUDL_SUCCESS;
    if (lane->attached.count == 1) {
        if (!settle(target, lane, &waited))
            return cudli_fail_capturing();
        refile(lane, &timeline->lasting, &timeline->foreign, lane->attached.former_kind,
               lane->attached.former_key);
    }
    lane->attached.count--;
    return waited;
}

static cudl_status change(cudl_target *target, cudl_stream stream, const char *call,
                          cudl_status (*how)(cudl_target *, cudl_stream))
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, call, "target", &guard));
    cudli_lock(&target->lock);
    bool is_default = !stream || stream == CUDL_STREAM_PER_THREAD;
    cudl_status status = is_default ? CUDL_SUCCESS : how(target, stream);
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_attach_stream(cudl_target *target, cudl_stream stream)
{
    return change(target, stream, __func__, attach);
}

cudl_status cudl_target_detach_stream(cudl_target *target, cudl_stream stream)
{
    return change(target, stream, __func__, detach);
}
