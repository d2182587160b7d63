/* Telling streams apart, and creating and destroying their states. */
#include "timeline.h"

#include "base/process.h"

#include <cudl/capture.h>
#include <cudl/stream.h>

#include <stdlib.h>

void cudli_stream_queue_push(struct cudli_stream_queue *queue, struct cudli_stream_state *stream)
{
    stream->next_queued = NULL;
    *(queue->first ? &queue->last->next_queued : &queue->first) = stream;
    queue->last = stream;
    queue->count++;
}

struct cudli_stream_state *cudli_stream_queue_pop(struct cudli_stream_queue *queue)
{
    struct cudli_stream_state *stream = queue->first;
    queue->first = stream->next_queued;
    queue->count--;
    return stream;
}

static cudl_status add_state(struct cudli_timeline *timeline, enum cudli_stream_kind kind,
                             struct cudli_stream_state **stream)
{
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return cudli_fail_host_memory();
    (*stream)->kind = kind;
    (*stream)->next = timeline->streams;
    timeline->streams = *stream;
    return CUDL_SUCCESS;
}

static cudl_status add_persistent(struct cudli_timeline *timeline, enum cudli_stream_kind kind,
                                  cudl_stream handle, struct cudli_stream_state **stream)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    CUDLI_RETURN_ON_ERROR(add_state(timeline, kind, stream));
    (*stream)->handle = handle;
    (*stream)->entry.key = (uintptr_t)(kind == CUDLI_STREAM_DEFAULT ? CUDL_STREAM_LEGACY : handle);
    cudli_hash_table_add(&timeline->persistent, &(*stream)->entry);
    return CUDL_SUCCESS;
}

cudl_status cudli_stream_create(struct cudli_timeline *timeline, enum cudli_stream_kind kind,
                                struct cudli_stream_state **stream)
{
    cudl_stream handle;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, StreamCreate, (&handle, CUDL_STREAM_NON_BLOCKING), "create a stream"));
    cudl_status status = add_persistent(timeline, kind, handle, stream);
    if (status != CUDL_SUCCESS)
        timeline->table->StreamDestroy_v2(handle);
    return status;
}

void cudli_timeline_init(struct cudli_timeline *timeline, const cudl_table *table)
{
    timeline->table = table;
    cudli_lock_init(&timeline->lock);
    cudli_hash_table_init(&timeline->persistent);
    cudli_hash_table_init(&timeline->external);
    cudli_hash_table_init(&timeline->events);
}

cudl_status cudli_timeline_start(struct cudli_timeline *timeline, cudl_context context,
                                 cudl_stream blocking)
{
    timeline->context = context;
    return add_persistent(timeline, CUDLI_STREAM_DEFAULT, blocking, &timeline->default_stream);
}

static cudl_status read_capture(cudl_stream handle, struct cudli_capture *capture)
{
    int state;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, StreamIsCapturing, (handle, &state),
                                        "tell whether the stream captures"));
    capture->active = state != CUDL_STREAM_CAPTURE_STATUS_NONE;
    if (state != CUDL_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, StreamGetCaptureInfo_v3,
                         (handle, &state, &capture->id, NULL, NULL, NULL, NULL),
                         "identify the stream's capture");
}

/* Returns the state of an external stream whose work has completed, or NULL. */
static cudl_status find_reusable(struct cudli_timeline *timeline, struct cudli_stream_state **found)
{
    *found = NULL;
    for (size_t i = 0; !*found && i < timeline->reusable.count && i < CUDLI_MOST_STREAM_POLLS;
         i++) {
        struct cudli_stream_state *stream = cudli_stream_queue_pop(&timeline->reusable);
        cudli_stream_queue_push(&timeline->reusable, stream);
        if (!cudli_stream_is_external(stream) || stream->users > 0)
            continue;
        CUDLI_RETURN_ON_ERROR(cudli_stream_refresh(timeline, stream));
        if (stream->completed_seq == stream->submitted_seq)
            *found = stream;
    }
    return CUDL_SUCCESS;
}

/* Provides a state for an external stream that has not been seen before. */
static cudl_status adopt(struct cudli_timeline *timeline, enum cudli_stream_kind kind, uint64_t key,
                         struct cudli_stream_state **stream)
{
    CUDLI_RETURN_ON_ERROR(find_reusable(timeline, stream));
    if (*stream) {
        cudli_hash_table_remove(&timeline->external, &(*stream)->entry);
    } else {
        CUDLI_RETURN_ON_ERROR(add_state(timeline, kind, stream));
        cudli_stream_queue_push(&timeline->reusable, *stream);
    }
    (*stream)->kind = kind;
    (*stream)->entry.key = key;
    cudli_hash_table_add(&timeline->external, &(*stream)->entry);
    return CUDL_SUCCESS;
}

static cudl_status check_context(const struct cudli_timeline *timeline, cudl_stream handle)
{
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, StreamGetCtx, (handle, &context), "find the stream's context"));
    if (context != timeline->context)
        return cudli_fail(CUDL_ERROR_INVALID_CONTEXT,
                          "stream %p is of another context. Use one of the target's context.",
                          (void *)handle);
    return CUDL_SUCCESS;
}

static cudl_status find_external(struct cudli_timeline *timeline, cudl_stream handle,
                                 bool capturing, struct cudli_stream_state **found)
{
    static CUDLI_PER_THREAD char this_thread;
    bool by_id = cudli_slot_available(CUDLI_SLOT(StreamGetId)) && !capturing;
    unsigned long long key =
        handle == CUDL_STREAM_PER_THREAD ? (uintptr_t)&CUDLI_OWN(this_thread) : (uintptr_t)handle;
    if (by_id) {
        CUDLI_RETURN_ON_ERROR(
            CUDLI_CALL_AS(NULL, StreamGetId, (handle, &key), "identify the stream"));
        key |= UINT64_C(1) << 63; /* so that no id equals a handle */
    }
    struct cudli_stream_state *stream = cudli_hash_table_find(&timeline->external, key);
    if (!capturing && (!stream || !by_id))
        CUDLI_RETURN_ON_ERROR(check_context(timeline, handle));
    if (!stream)
        CUDLI_RETURN_ON_ERROR(
            adopt(timeline, by_id ? CUDLI_STREAM_EXTERNAL_BY_ID : CUDLI_STREAM_EXTERNAL_BY_HANDLE,
                  key, &stream));
    stream->handle = handle;
    *found = stream;
    if (by_id || capturing || stream->completed_seq == stream->submitted_seq)
        return CUDL_SUCCESS;
    /* The handle may now name a new stream. If the stream is the same, this wait costs nothing. */
    return CUDLI_CALL_AS(NULL, StreamWaitEvent, (handle, stream->newest->handle, 0),
                         "order the stream after its handle's earlier work");
}

cudl_status cudli_stream_find(struct cudli_timeline *timeline, cudl_stream handle,
                              struct cudli_stream_state **stream, struct cudli_capture *capture)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    *capture = (struct cudli_capture){false, CUDLI_SEVERAL_CAPTURES};
    *stream = timeline->default_stream;
    if (!handle || handle == CUDL_STREAM_LEGACY)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(read_capture(handle, capture));
    *stream = cudli_hash_table_find(&timeline->persistent, (uintptr_t)handle);
    return *stream ? CUDL_SUCCESS : find_external(timeline, handle, capture->active, stream);
}

static bool owns_handle(const struct cudli_stream_state *stream)
{
    return stream->kind == CUDLI_STREAM_PRIVATE || stream->kind == CUDLI_STREAM_POOLED;
}

/* A capture that is left open would restrict the thread that began it for good. */
void cudli_timeline_end_captures(struct cudli_timeline *timeline)
{
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        int state = CUDL_STREAM_CAPTURE_STATUS_NONE;
        cudl_graph graph = NULL;
        if (stream->leased)
            timeline->table->StreamIsCapturing(stream->handle, &state);
        if (state != CUDL_STREAM_CAPTURE_STATUS_NONE)
            timeline->table->StreamEndCapture(stream->handle, &graph);
        if (graph)
            timeline->table->GraphDestroy(graph);
    }
}

cudl_status cudli_timeline_drain(struct cudli_timeline *timeline)
{
    cudl_status status = CUDL_SUCCESS;
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        if (owns_handle(stream))
            cudli_keep_failure(&status, cudli_stream_synchronize(timeline, stream));
        cudli_keep_failure(&status, cudli_sync_point_wait(timeline, cudli_stream_now(stream)));
    }
    return status;
}

cudl_status cudli_timeline_destroy(struct cudli_timeline *timeline, bool context_exists)
{
    cudl_status status = CUDL_SUCCESS;
    struct cudli_pooled_event *event = cudli_hash_table_next(&timeline->events, NULL);
    while (event) {
        struct cudli_pooled_event *next = cudli_hash_table_next(&timeline->events, event);
        if (context_exists)
            cudli_keep_failure(
                &status, CUDLI_CALL_AS(NULL, EventDestroy_v2, (event->handle), "free an event"));
        free(event);
        event = next;
    }
    for (struct cudli_stream_state *stream = timeline->streams, *next; stream; stream = next) {
        next = stream->next;
        if (context_exists && owns_handle(stream))
            cudli_keep_failure(
                &status, CUDLI_CALL_AS(NULL, StreamDestroy_v2, (stream->handle), "free a stream"));
        free(stream);
    }
    cudli_hash_table_destroy(&timeline->events);
    cudli_hash_table_destroy(&timeline->external);
    cudli_hash_table_destroy(&timeline->persistent);
    cudli_lock_destroy(&timeline->lock);
    return status;
}
