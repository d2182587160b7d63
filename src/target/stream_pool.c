/* Leases of streams and events. */
#include "state.h"

/* The stream that was released first is the likeliest to be idle. */
static cudl_status take_idle(cudl_target *target, struct cudli_lane **idle)
{
    for (struct cudli_lane **link = &target->released; *link; link = &(*link)->next_released) {
        struct cudli_lane *lane = *link;
        cudl_status status = target->table->StreamQuery(lane->stream);
        if (status == CUDL_ERROR_NOT_READY)
            continue;
        CUDLI_RETURN_ON_ERROR(CUDLI_EXPLAIN(status, StreamQuery, "poll a stream"));
        lane->done = lane->clock;
        *link = lane->next_released;
        if (!*link)
            target->released_end = link;
        *idle = lane;
        break;
    }
    return CUDL_SUCCESS;
}

static cudl_status lease_stream(cudl_target *target, cudl_stream *stream)
{
    struct cudli_lane *lane = NULL;
    CUDLI_RETURN_ON_ERROR(take_idle(target, &lane));
    if (!lane) {
        CUDLI_RETURN_ON_ERROR(cudli_lane_create(target, CUDLI_LANE_RESERVOIR, &lane));
        target->reservoir_size++;
    }
    lane->leased = true;
    *stream = lane->stream;
    return CUDL_SUCCESS;
}

cudl_status cudl_target_acquire_stream(cudl_target *target, cudl_stream *stream)
{
    if (!stream)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: stream is NULL.", __func__);
    *stream = NULL;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_lock(&target->lock);
    cudl_status status = lease_stream(target, stream);
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

static cudl_status fail_not_leased(const char *kind, const void *handle)
{
    return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                      "%s %p is not on lease from this target: it was released already, or came "
                      "from elsewhere.",
                      kind, handle);
}

static cudl_status return_stream(cudl_target *target, cudl_stream stream)
{
    struct cudli_lane *lane = cudli_hash_table_find(&target->timeline.lasting, (uintptr_t)stream);
    if (!lane || !lane->leased)
        return fail_not_leased("stream", stream);
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_lane_find(target, stream, &lane, &capture));
    if (capture.active)
        return cudli_fail_capturing();
    lane->leased = false;
    lane->next_released = NULL;
    *target->released_end = lane;
    target->released_end = &lane->next_released;
    return CUDL_SUCCESS;
}

cudl_status cudl_target_release_stream(cudl_target *target, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudli_lock(&target->lock);
    cudl_status status = stream ? return_stream(target, stream) : CUDL_SUCCESS;
    cudli_unlock(&target->lock);
    return cudli_error_prefix(__func__, status);
}

static cudl_status lease_event(cudl_target *target, cudl_event *event)
{
    cudli_mark *mark;
    cudli_lock(&target->lock);
    cudl_status status = cudli_mark_take(target, &mark);
    if (status == CUDL_SUCCESS) {
        mark->leased = true;
        *event = mark->event;
    }
    cudli_unlock(&target->lock);
    return status;
}

static cudl_status return_event(cudl_target *target, cudl_event event)
{
    cudli_lock(&target->lock);
    cudli_mark *mark = cudli_hash_table_find(&target->timeline.marks, (uintptr_t)event);
    bool leased = mark && mark->leased;
    if (leased) {
        mark->leased = false;
        cudli_mark_drop(mark);
    }
    cudli_unlock(&target->lock);
    return leased ? CUDL_SUCCESS : fail_not_leased("event", event);
}

cudl_status cudl_target_acquire_event(cudl_target *target, cudl_event *event)
{
    if (!event)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: event is NULL.", __func__);
    *event = NULL;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    return cudli_context_guard_leave(&guard, lease_event(target, event));
}

cudl_status cudl_target_release_event(cudl_target *target, cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    return event ? cudli_error_prefix(__func__, return_event(target, event)) : CUDL_SUCCESS;
}

static cudl_status order_streams(cudl_target *target, cudl_stream waiter, cudl_stream producer)
{
    cudl_event event;
    CUDLI_RETURN_ON_ERROR(lease_event(target, &event));
    cudl_status status =
        CUDLI_CALL_AS(NULL, EventRecord, (event, producer), "mark the producer's work");
    if (status == CUDL_SUCCESS)
        status = CUDLI_CALL_AS(NULL, StreamWaitEvent, (waiter, event, 0), "make the waiter wait");
    return_event(target, event);
    return status;
}

cudl_status cudl_target_order_streams(cudl_target *target, cudl_stream waiter, cudl_stream producer)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    return cudli_context_guard_leave(&guard, order_streams(target, waiter, producer));
}
