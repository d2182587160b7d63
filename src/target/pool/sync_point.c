/* Making sync points, and polling and waiting for them. */
#include "timeline.h"

#include <cudl/capture.h>

#include <stdlib.h>

/* How many of its latest sync points a set searches for one on the same stream. */
enum {
    RECENT_POINTS = 8
};

static cudl_status record(struct cudli_timeline *timeline, struct cudli_sync_point point,
                          struct cudli_pooled_event **event)
{
    CUDLI_RETURN_ON_ERROR(cudli_event_take(timeline, event));
    (*event)->covers = point;
    cudl_status status = CUDLI_CALL_AS(NULL, EventRecord, ((*event)->handle, point.stream->handle),
                                       "record an event");
    if (status != CUDL_SUCCESS)
        cudli_event_drop(timeline, *event);
    return status;
}

static void set_newest(struct cudli_timeline *timeline, struct cudli_pooled_event *event)
{
    cudli_event_drop(timeline, event->covers.stream->newest);
    event->covers.stream->newest = event;
}

static cudl_status advance(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                           bool needs_event, struct cudli_sync_point *point)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    struct cudli_sync_point next = {stream, stream->submitted_seq + 1};
    if (needs_event || cudli_stream_is_external(stream)) {
        struct cudli_pooled_event *event;
        CUDLI_RETURN_ON_ERROR(record(timeline, next, &event));
        set_newest(timeline, event);
    }
    stream->submitted_seq++;
    *point = next;
    return CUDL_SUCCESS;
}

cudl_status cudli_stream_advance(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                                 struct cudli_sync_point *point)
{
    return advance(timeline, stream, false, point);
}

cudl_status cudli_stream_synchronize(struct cudli_timeline *timeline,
                                     struct cudli_stream_state *stream)
{
    struct cudli_sync_point now = cudli_stream_now(stream);
    cudl_stream handle = stream->handle;
    cudli_unlock(&timeline->lock);
    cudl_status status = CUDLI_CALL_AS(NULL, StreamSynchronize, (handle), "wait for the stream");
    cudli_lock(&timeline->lock);
    /* With no later operation to order after it, the legacy stream's work may still be pending. */
    if (status == CUDL_SUCCESS && stream->kind != CUDLI_STREAM_DEFAULT &&
        !cudli_sync_point_done(now))
        stream->completed_seq = now.seq;
    return status;
}

cudl_status cudli_stream_commit(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                                struct cudli_sync_point *point, struct cudli_pooled_event **event)
{
    if (advance(timeline, stream, event != NULL, point) == CUDL_SUCCESS) {
        if (event) {
            *event = stream->newest;
            (*event)->references++;
        }
        return CUDL_SUCCESS;
    }
    *point = (struct cudli_sync_point){0};
    if (event)
        *event = NULL;
    return cudli_stream_synchronize(timeline, stream);
}

cudl_status cudli_stream_is_capturing(const struct cudli_timeline *timeline,
                                      const struct cudli_stream_state *stream, bool *capturing)
{
    CUDLI_ASSERT(!cudli_stream_is_external(stream));
    int state = CUDL_STREAM_CAPTURE_STATUS_NONE;
    cudl_status status = cudli_stream_is_hidden(stream)
                             ? CUDL_SUCCESS
                             : timeline->table->StreamIsCapturing(stream->handle, &state);
    *capturing = state != CUDL_STREAM_CAPTURE_STATUS_NONE;
    return CUDLI_EXPLAIN(status, StreamIsCapturing, "tell whether a stream captures");
}

/*
 * Another thread may begin a capture just before we record an event, and the event then stands for
 * no real work. Either that capture is still active, or it has ended and the event is invalid.
 */
static cudl_status was_captured(const struct cudli_timeline *timeline,
                                const struct cudli_pooled_event *event, bool *captured)
{
    CUDLI_RETURN_ON_ERROR(cudli_stream_is_capturing(timeline, event->covers.stream, captured));
    if (*captured || cudli_stream_is_hidden(event->covers.stream))
        return CUDL_SUCCESS;
    cudl_status status = timeline->table->EventQuery(event->handle);
    *captured = status == CUDL_ERROR_INVALID_VALUE || status == CUDL_ERROR_CAPTURED_EVENT;
    if (*captured || status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    return CUDLI_EXPLAIN(status, EventQuery, "poll pending work");
}

static bool covers(const struct cudli_pooled_event *event, struct cudli_sync_point point)
{
    return event && event->covers.seq >= point.seq;
}

cudl_status cudli_sync_point_record(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                    bool *waitable)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    *waitable = cudli_sync_point_done(point) || covers(point.stream->newest, point);
    if (*waitable)
        return CUDL_SUCCESS;
    bool captured;
    CUDLI_RETURN_ON_ERROR(cudli_stream_is_capturing(timeline, point.stream, &captured));
    if (captured)
        return CUDL_SUCCESS;

    struct cudli_pooled_event *event;
    CUDLI_RETURN_ON_ERROR(record(timeline, cudli_stream_now(point.stream), &event));
    cudl_status status = was_captured(timeline, event, &captured);
    *waitable = status == CUDL_SUCCESS && !captured;
    if (*waitable)
        set_newest(timeline, event);
    else
        cudli_event_drop(timeline, event);
    return status;
}

cudl_status cudli_stream_refresh(struct cudli_timeline *timeline, struct cudli_stream_state *stream)
{
    while (stream->completed_seq < stream->submitted_seq) {
        bool ready;
        if (!stream->polled) {
            struct cudli_sync_point oldest = {stream, stream->completed_seq + 1};
            CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, oldest, &ready));
            if (!ready)
                break;
            stream->polled = stream->newest;
            stream->polled->references++;
        }
        CUDLI_RETURN_ON_ERROR(cudli_event_query(timeline, stream->polled, &ready));
        if (!ready)
            break;
        cudli_event_drop(timeline, stream->polled);
        stream->polled = NULL;
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_timeline_refresh(struct cudli_timeline *timeline)
{
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next)
        CUDLI_RETURN_ON_ERROR(cudli_stream_refresh(timeline, stream));
    return CUDL_SUCCESS;
}

cudl_status cudli_sync_point_event(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                   struct cudli_pooled_event **event)
{
    CUDLI_ASSERT(!cudli_sync_point_done(point));
    bool waitable;
    CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, point, &waitable));
    if (!waitable)
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "cannot wait for the earlier work of stream %p during a capture. End the "
                          "capture, or call cudl_target_synchronize() before it starts.",
                          (void *)point.stream->handle);
    *event = covers(point.stream->polled, point) ? point.stream->polled : point.stream->newest;
    return CUDL_SUCCESS;
}

cudl_status cudli_sync_point_order(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                   struct cudli_stream_state *waiter)
{
    if (point.stream == waiter || cudli_sync_point_done(point))
        return CUDL_SUCCESS;
    struct cudli_pooled_event *event;
    CUDLI_RETURN_ON_ERROR(cudli_sync_point_event(timeline, point, &event));
    return CUDLI_CALL_AS(NULL, StreamWaitEvent, (waiter->handle, event->handle, 0),
                         "make one stream wait for another");
}

cudl_status cudli_sync_point_wait(struct cudli_timeline *timeline, struct cudli_sync_point point)
{
    if (cudli_sync_point_done(point))
        return CUDL_SUCCESS;
    struct cudli_pooled_event *event;
    CUDLI_RETURN_ON_ERROR(cudli_sync_point_event(timeline, point, &event));
    return cudli_event_synchronize(timeline, event);
}

static void raise_to(struct cudli_sync_point *kept, struct cudli_sync_point point)
{
    if (kept->seq < point.seq)
        kept->seq = point.seq;
}

/* Keeps only the latest pending sync point of each stream. */
static void compact(struct cudli_sync_set *set)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct cudli_sync_point point = set->items[i];
        if (cudli_sync_point_done(point))
            continue;
        size_t index = point.stream->set_index;
        if (index < kept && set->items[index].stream == point.stream) {
            raise_to(&set->items[index], point);
        } else {
            point.stream->set_index = kept;
            set->items[kept++] = point;
        }
    }
    set->count = kept;
}

static bool make_room(struct cudli_sync_set *set)
{
    compact(set);
    if (set->count < set->capacity - set->capacity / 2)
        return true;
    size_t capacity = 2 * set->capacity + 1;
    struct cudli_sync_point *items = realloc(set->items, capacity * sizeof *items);
    if (!items)
        return false;
    set->items = items;
    set->capacity = capacity;
    return true;
}

cudl_status cudli_sync_set_add(struct cudli_timeline *timeline, struct cudli_sync_set *set,
                               struct cudli_sync_point point)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    if (cudli_sync_point_done(point))
        return CUDL_SUCCESS;
    for (size_t back = 1; back <= set->count && back <= RECENT_POINTS; back++) {
        if (set->items[set->count - back].stream == point.stream) {
            raise_to(&set->items[set->count - back], point);
            return CUDL_SUCCESS;
        }
    }
    if (set->count == set->capacity && !make_room(set))
        return cudli_sync_point_wait(timeline, point);
    set->items[set->count++] = point;
    return CUDL_SUCCESS;
}

bool cudli_sync_set_done(const struct cudli_sync_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (!cudli_sync_point_done(set->items[i]))
            return false;
    return true;
}
