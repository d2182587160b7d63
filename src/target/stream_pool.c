/* Leasing streams and events to the program. */
#include "state.h"

/* The stream that was released first is the likeliest to be idle. A busy one goes to the back. */
static cudl_status take_idle(cudl_target *target, struct cudli_stream_state **idle)
{
    struct cudli_stream_queue *released = &target->released;
    for (size_t i = 0; i < released->count && i < CUDLI_MOST_STREAM_POLLS; i++) {
        cudl_status status = target->timeline.table->StreamQuery(released->first->handle);
        if (status != CUDL_ERROR_NOT_READY)
            CUDLI_RETURN_ON_ERROR(CUDLI_EXPLAIN(status, StreamQuery, "poll a stream"));
        struct cudli_stream_state *stream = cudli_stream_queue_pop(released);
        if (status == CUDL_SUCCESS) {
            stream->completed_seq = stream->submitted_seq;
            *idle = stream;
            break;
        }
        cudli_stream_queue_push(released, stream);
    }
    return CUDL_SUCCESS;
}

static cudl_status lease_stream(cudl_target *target, cudl_stream *handle)
{
    struct cudli_stream_state *stream = NULL;
    CUDLI_RETURN_ON_ERROR(take_idle(target, &stream));
    if (!stream) {
        CUDLI_RETURN_ON_ERROR(cudli_stream_create(&target->timeline, CUDLI_STREAM_POOLED, &stream));
        target->pooled_streams++;
    }
    stream->leased = true;
    *handle = stream->handle;
    return CUDL_SUCCESS;
}

cudl_status cudl_target_acquire_stream(cudl_target *target, cudl_stream *stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(stream, NULL));
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    return cudli_target_leave(&guard, lease_stream(target, stream));
}

static cudl_status fail_not_leased(const char *kind, const void *handle)
{
    return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                      "%s %p is not on lease from this target: it was released already, or came "
                      "from elsewhere.",
                      kind, handle);
}

static cudl_status return_stream(cudl_target *target, cudl_stream handle)
{
    struct cudli_stream_state *stream =
        cudli_hash_table_find(&target->timeline.persistent, (uintptr_t)handle);
    if (!stream || !stream->leased)
        return fail_not_leased("stream", handle);
    bool capturing = false;
    if (!cudli_target_is_lost(target))
        CUDLI_RETURN_ON_ERROR(cudli_stream_is_capturing(&target->timeline, stream, &capturing));
    if (capturing)
        return cudli_fail_capturing();
    stream->leased = false;
    cudli_stream_queue_push(&target->released, stream);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_release_stream(cudl_target *target, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudl_status status = cudli_target_check_context(target);
    if (status != CUDL_SUCCESS && !cudli_target_is_lost(target))
        return cudli_error_prefix(__func__, status);
    cudli_lock(&target->timeline.lock);
    status = stream ? return_stream(target, stream) : CUDL_SUCCESS;
    cudli_unlock(&target->timeline.lock);
    return cudli_error_prefix(__func__, status);
}

cudl_status cudl_target_acquire_event(cudl_target *target, cudl_event *event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(event, NULL));
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    struct cudli_pooled_event *pooled;
    cudl_status status = cudli_event_take(&target->timeline, &pooled);
    if (status == CUDL_SUCCESS) {
        pooled->leased = true;
        *event = pooled->handle;
    }
    return cudli_target_leave(&guard, status);
}

cudl_status cudl_target_release_event(cudl_target *target, cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    if (!event)
        return CUDL_SUCCESS;
    struct cudli_timeline *timeline = &target->timeline;
    cudli_lock(&timeline->lock);
    struct cudli_pooled_event *pooled = cudli_hash_table_find(&timeline->events, (uintptr_t)event);
    bool leased = pooled && pooled->leased;
    if (leased) {
        pooled->leased = false;
        cudli_event_drop(timeline, pooled);
    }
    cudli_unlock(&timeline->lock);
    return leased ? CUDL_SUCCESS : cudli_error_prefix(__func__, fail_not_leased("event", event));
}

static cudl_status order_streams(struct cudli_timeline *timeline, cudl_stream waiter,
                                 cudl_stream producer)
{
    struct cudli_pooled_event *event;
    CUDLI_RETURN_ON_ERROR(cudli_event_take(timeline, &event));
    cudli_unlock(&timeline->lock);
    cudl_status status = CUDLI_CALL_AS(NULL, EventRecord, (event->handle, producer),
                                       "record an event after the producer's work");
    if (status == CUDL_SUCCESS)
        status = CUDLI_CALL_AS(NULL, StreamWaitEvent, (waiter, event->handle, 0),
                               "make the waiter wait");
    cudli_lock(&timeline->lock);
    cudli_event_drop(timeline, event);
    return status;
}

cudl_status cudl_target_order_streams(cudl_target *target, cudl_stream waiter, cudl_stream producer)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    return cudli_target_leave(&guard, order_streams(&target->timeline, waiter, producer));
}
