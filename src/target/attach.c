/* Attaching the program's streams. An attached stream is promised to last, so it needs few events.
 */
#include "state.h"

static void refile(struct cudli_stream_state *stream, struct cudli_hash_table *from,
                   struct cudli_hash_table *to, enum cudli_stream_kind kind, uint64_t key)
{
    cudli_hash_table_remove(from, &stream->entry);
    stream->kind = kind;
    stream->entry.key = key;
    cudli_hash_table_add(to, &stream->entry);
}

static bool is_default(cudl_stream handle)
{
    return !handle || handle == CUDL_STREAM_LEGACY || handle == CUDL_STREAM_PER_THREAD;
}

/* The stream keeps its state, and with the state the blocks that were freed on the stream. */
static cudl_status attach(struct cudli_timeline *timeline, cudl_stream handle)
{
    struct cudli_stream_state *stream;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_stream_find(timeline, handle, &stream, &capture));
    if (cudli_stream_is_external(stream)) {
        if (capture.active)
            return cudli_fail_capturing();
        stream->attached.former_kind = stream->kind;
        stream->attached.former_key = stream->entry.key;
        refile(stream, &timeline->external, &timeline->persistent, CUDLI_STREAM_ATTACHED,
               (uintptr_t)handle);
    }
    stream->attached.count += stream->kind == CUDLI_STREAM_ATTACHED;
    return CUDL_SUCCESS;
}

cudl_status cudl_target_attach_stream(cudl_target *target, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    return cudli_target_leave(&guard, is_default(stream) ? CUDL_SUCCESS
                                                         : attach(&target->timeline, stream));
}

/*
 * Covers the stream's work with an event, so that the handle is needed no more. Returns false if
 * the stream is capturing. If no event can be recorded, as after a sticky error, this waits
 * instead.
 */
static bool cover_with_event(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                             cudl_status *waited)
{
    bool covered;
    while (cudli_sync_point_record(timeline, cudli_stream_now(stream), &covered) != CUDL_SUCCESS) {
        uint64_t now = stream->submitted_seq;
        *waited = cudli_stream_synchronize(timeline, stream);
        stream->completed_seq = cudli_most(stream->completed_seq, now);
    }
    return covered;
}

static cudl_status detach(cudl_target *target, cudl_stream handle)
{
    struct cudli_timeline *timeline = &target->timeline;
    struct cudli_stream_state *stream =
        cudli_hash_table_find(&timeline->persistent, (uintptr_t)handle);
    if (!stream)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "stream %p is not attached to this target.",
                          (void *)handle);
    if (stream->kind != CUDLI_STREAM_ATTACHED)
        return CUDL_SUCCESS;
    cudl_status waited = CUDL_SUCCESS;
    if (stream->attached.count == 1) {
        /* The stream may hold the launch of a graph that uses buffers. */
        stream->submitted_seq += !cudli_list_is_empty(&target->buffers.fixed);
        if (cudli_target_is_lost(target))
            stream->completed_seq = stream->submitted_seq;
        if (!cover_with_event(timeline, stream, &waited))
            return cudli_fail_capturing();
        refile(stream, &timeline->persistent, &timeline->external, stream->attached.former_kind,
               stream->attached.former_key);
    }
    stream->attached.count--;
    return waited;
}

cudl_status cudl_target_detach_stream(cudl_target *target, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter_to_free(target, __func__, "target", &guard));
    return cudli_target_leave(&guard, is_default(stream) ? CUDL_SUCCESS : detach(target, stream));
}
