/* The pool of events, which serves marks, completions and the caller's leases. */
#include "target/state.h"

#include <cudl/event.h>

#include <stdlib.h>

cudl_status cudli_mark_take(cudl_target *target, cudli_mark **mark)
{
    struct cudli_timeline *timeline = &target->timeline;
    *mark = timeline->spare_marks;
    if (*mark) {
        timeline->spare_marks = (*mark)->next_spare;
        (*mark)->references = 1;
        return CUDL_SUCCESS;
    }
    cudli_mark *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_fail_host_memory();
    cudl_status status = CUDLI_CALL_AS(
        NULL, EventCreate, (&fresh->event, CUDL_EVENT_DISABLE_TIMING), "create an event");
    if (status != CUDL_SUCCESS) {
        free(fresh);
        return status;
    }
    fresh->entry.key = (uintptr_t)fresh->event;
    fresh->target = target;
    fresh->references = 1;
    cudli_hash_table_add(&timeline->marks, &fresh->entry);
    *mark = fresh;
    return CUDL_SUCCESS;
}

static void undefer(cudli_mark *mark)
{
    if (mark->deferred && mark->covers.lane->deferred == mark)
        mark->covers.lane->deferred = NULL;
    mark->deferred = false;
}

/* A late record covers more than it says, which is safe. */
cudl_status cudli_mark_record(cudli_mark *mark)
{
    if (!mark || !mark->deferred)
        return CUDL_SUCCESS;
    struct cudli_lane *lane = mark->covers.lane;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, EventRecord, (mark->event, lane->stream), "record an event"));
    undefer(mark);
    if (!lane->newest || lane->newest->covers.tick < mark->covers.tick) {
        cudli_mark_drop(lane->newest);
        lane->newest = mark;
        mark->references++;
    }
    return CUDL_SUCCESS;
}

void cudli_mark_drop(cudli_mark *mark)
{
    if (!mark || !mark->event || --mark->references > 0)
        return;
    undefer(mark);
    mark->next_spare = mark->target->timeline.spare_marks;
    mark->target->timeline.spare_marks = mark;
}

static void note_done(const cudli_mark *mark)
{
    if (!cudli_ticket_done(mark->covers))
        mark->covers.lane->done = mark->covers.tick;
}

cudl_status cudli_mark_poll(cudli_mark *mark, bool *done)
{
    *done = cudli_ticket_done(mark->covers);
    if (*done)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_mark_record(mark));
    cudl_status status = mark->target->table->EventQuery(mark->event);
    if (status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_EXPLAIN(status, EventQuery, "poll pending work"));
    note_done(mark);
    *done = true;
    return CUDL_SUCCESS;
}

cudl_status cudli_mark_wait(cudli_mark *mark)
{
    if (cudli_ticket_done(mark->covers))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_mark_record(mark));
    mark->references++;
    cudli_unlock(&mark->target->lock);
    cudl_status status =
        CUDLI_CALL_AS(NULL, EventSynchronize, (mark->event), "wait for pending work");
    cudli_lock(&mark->target->lock);
    if (status == CUDL_SUCCESS)
        note_done(mark);
    cudli_mark_drop(mark);
    return status;
}

static cudl_target *target_of(const cudl_completion *completion)
{
    return completion ? completion->target : NULL;
}

cudl_status cudl_completion_wait(cudl_completion *completion)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(target_of(completion), __func__, "completion", &guard));
    cudli_lock(&guard.target->lock);
    cudl_status status = cudli_mark_wait(completion);
    cudli_unlock(&guard.target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_completion_poll(cudl_completion *completion, bool *done)
{
    if (!done)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: done is NULL.", __func__);
    *done = false;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(target_of(completion), __func__, "completion", &guard));
    cudli_lock(&guard.target->lock);
    cudl_status status = cudli_mark_poll(completion, done);
    cudli_unlock(&guard.target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_completion_order_stream(cudl_completion *completion, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(target_of(completion), __func__, "completion", &guard));
    cudli_lock(&guard.target->lock);
    cudl_status status = cudli_mark_record(completion);
    cudli_unlock(&guard.target->lock);
    if (status == CUDL_SUCCESS && completion->event)
        status = CUDLI_CALL_AS(NULL, StreamWaitEvent, (stream, completion->event, 0),
                               "make the stream wait");
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_completion_release(cudl_completion *completion)
{
    if (!completion)
        return CUDL_SUCCESS;
    cudl_target *target = completion->target;
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "completion"));
    cudli_lock(&target->lock);
    cudli_mark_drop(completion);
    cudli_unlock(&target->lock);
    return CUDL_SUCCESS;
}
