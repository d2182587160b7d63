/* The timeline's pool of CUDA events. */
#include "timeline.h"

#include <cudl/event.h>

#include <stdlib.h>

cudl_status cudli_event_take(struct cudli_timeline *timeline, struct cudli_pooled_event **event)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    *event = timeline->spare_events;
    if (*event) {
        timeline->spare_events = (*event)->next_spare;
        (*event)->references = 1;
        return CUDL_SUCCESS;
    }
    struct cudli_pooled_event *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_fail_host_memory();
    cudl_status status = CUDLI_CALL_AS(
        NULL, EventCreate, (&fresh->handle, CUDL_EVENT_DISABLE_TIMING), "create an event");
    if (status != CUDL_SUCCESS) {
        free(fresh);
        return status;
    }
    fresh->entry.key = (uintptr_t)fresh->handle;
    fresh->references = 1;
    cudli_hash_table_add(&timeline->events, &fresh->entry);
    *event = fresh;
    return CUDL_SUCCESS;
}

void cudli_event_drop(struct cudli_timeline *timeline, struct cudli_pooled_event *event)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    CUDLI_ASSERT(!event || event->references > 0);
    if (!event || --event->references > 0)
        return;
    event->next_spare = timeline->spare_events;
    timeline->spare_events = event;
}

static void note_completed(const struct cudli_pooled_event *event)
{
    if (!cudli_sync_point_done(event->covers))
        event->covers.stream->completed_seq = event->covers.seq;
}

cudl_status cudli_event_query(struct cudli_timeline *timeline, struct cudli_pooled_event *event,
                              bool *done)
{
    CUDLI_ASSERT_LOCKED(&timeline->lock);
    *done = !event || cudli_sync_point_done(event->covers);
    if (*done)
        return CUDL_SUCCESS;
    cudl_status status = timeline->table->EventQuery(event->handle);
    if (status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_EXPLAIN(status, EventQuery, "poll pending work"));
    note_completed(event);
    *done = true;
    return CUDL_SUCCESS;
}

cudl_status cudli_event_synchronize(struct cudli_timeline *timeline,
                                    struct cudli_pooled_event *event)
{
    if (!event || cudli_sync_point_done(event->covers))
        return CUDL_SUCCESS;
    event->references++;
    cudli_unlock(&timeline->lock);
    cudl_status status =
        CUDLI_CALL_AS(NULL, EventSynchronize, (event->handle), "wait for pending work");
    cudli_lock(&timeline->lock);
    if (status == CUDL_SUCCESS)
        note_completed(event);
    cudli_event_drop(timeline, event);
    return status;
}
