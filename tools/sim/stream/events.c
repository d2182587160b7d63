/* Events. A wait is for the record that was the latest when the wait was queued. */
#include "graph/graph.h"
#include "memory/memory.h"

#include "base/process.h"

void sim_signal_release(struct sim_signal *signal)
{
    if (!signal || --signal->users)
        return;
    cudli_pages_free((void *)signal->counts, SIM_PAGE);
    cudli_shared_close(&signal->shared);
    free(signal);
}

static void release(void *object)
{
    struct sim_event *event = object;
    sim_signal_release(event->signal);
    sim_frontier_clear(&event->frontier);
}

cudl_status sim_event_new(cudl_event *handle, unsigned flags, const struct cudli_shared *theirs)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!handle || flags >= CUDL_EVENT_INTERPROCESS * 2 ||
        ((flags & CUDL_EVENT_INTERPROCESS) && !(flags & CUDL_EVENT_DISABLE_TIMING)))
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_event *event = sim_object_new(SIM_EVENT, sizeof *event, context, release);
    if (!event)
        return CUDL_ERROR_OUT_OF_MEMORY;
    event->flags = flags;
    cudl_status status =
        flags & CUDL_EVENT_INTERPROCESS ? sim_signal_new(theirs, &event->signal) : CUDL_SUCCESS;
    if (status == CUDL_SUCCESS)
        *handle = event->object.handle;
    else
        sim_object_delete(event);
    return status;
}

cudl_status sim_cuEventCreate(cudl_event *handle, unsigned flags)
{
    return sim_event_new(handle, flags, NULL);
}

cudl_status sim_cuEventDestroy_v2(cudl_event handle)
{
    return sim_object_destroy(SIM_EVENT, handle, CUDL_ERROR_INVALID_HANDLE);
}

static cudl_status get(cudl_event handle, struct sim_event **event)
{
    *event = sim_object_find(SIM_EVENT, handle);
    return *event ? (*event)->object.context->fault : CUDL_ERROR_INVALID_HANDLE;
}

static cudl_status enqueue(int type, struct sim_event *event, struct sim_stream *stream,
                           uint64_t record_number)
{
    struct sim_work work = {
        .type = type, .event = {sim_refer(event), event->point, event->signal, record_number}};
    CUDLI_RETURN_ON_ERROR(sim_enqueue(stream, &work));
    if (event->signal)
        event->signal->users++;
    return CUDL_SUCCESS;
}

cudl_status sim_event_record(struct sim_event *event, struct sim_stream *stream)
{
    CUDLI_RETURN_ON_ERROR(enqueue(CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, event, stream,
                                  event->signal ? ++event->signal->counts[SIM_RECORDED] : 0));
    event->point = (struct sim_sync_point){
        .context = stream->object.context, .stream = stream->object.id, .last = sim.last_id};
    event->capture = 0;
    return CUDL_SUCCESS;
}

cudl_status sim_event_wait(struct sim_event *event, struct sim_stream *stream)
{
    return enqueue(CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, event, stream,
                   event->signal ? event->signal->counts[SIM_RECORDED] : 0);
}

void sim_event_complete(const struct sim_event_work *work, uint64_t operation)
{
    struct sim_event *event = sim_object_follow(SIM_EVENT, work->event);
    if (event && event->point.last == operation)
        event->time_ns = cudli_clock_ns();
    if (work->signal && work->signal->counts[SIM_COMPLETED] < work->record_number)
        work->signal->counts[SIM_COMPLETED] = work->record_number;
}

/* With the flag for an external event, a capture gets a node in place of a dependency. */
static cudl_status capture_external(int type, const struct sim_event *event,
                                    struct sim_stream *stream)
{
    if (!stream->capture)
        return CUDL_ERROR_ILLEGAL_STATE;
    return sim_capture_add(stream,
                           &(struct sim_work){.type = type, .event.event = sim_refer(event)});
}

cudl_status sim_cuEventRecordWithFlags(cudl_event handle, cudl_stream stream_handle, unsigned flags)
{
    struct sim_event *event;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get(handle, &event));
    CUDLI_RETURN_ON_ERROR(sim_stream_get(stream_handle, &stream));
    if (event->object.context != stream->object.context)
        return CUDL_ERROR_INVALID_HANDLE;
    if (flags)
        return flags > 1 ? CUDL_ERROR_INVALID_VALUE
                         : capture_external(CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, event, stream);
    return stream->capture ? sim_capture_record(event, stream) : sim_event_record(event, stream);
}

cudl_status sim_cuEventRecord(cudl_event handle, cudl_stream stream)
{
    return sim_cuEventRecordWithFlags(handle, stream, 0);
}

cudl_status sim_cuStreamWaitEvent(cudl_stream stream_handle, cudl_event handle, unsigned flags)
{
    struct sim_event *event;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(stream_handle, &stream));
    CUDLI_RETURN_ON_ERROR(get(handle, &event));
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_EVENT_WAIT_FLAG, flags, 0));
    if (flags)
        return capture_external(CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, event, stream);
    return stream->capture || event->capture ? sim_capture_wait(event, stream)
                                             : sim_event_wait(event, stream);
}

static cudl_status get_uncaptured(cudl_event handle, struct sim_event **event)
{
    CUDLI_RETURN_ON_ERROR(get(handle, event));
    CUDLI_RETURN_ON_ERROR(sim_capture_check_event(*event));
    return sim_capture_check_unsafe();
}

static bool waits_for_process(const struct sim_event *event)
{
    return event && event->signal &&
           event->signal->counts[SIM_COMPLETED] < event->signal->counts[SIM_RECORDED];
}

cudl_status sim_cuEventQuery(cudl_event handle)
{
    struct sim_event *event;
    CUDLI_RETURN_ON_ERROR(get_uncaptured(handle, &event));
    CUDLI_RETURN_ON_ERROR(sim_poll(event->point));
    return waits_for_process(event) ? CUDL_ERROR_NOT_READY : CUDL_SUCCESS;
}

cudl_status sim_cuEventSynchronize(cudl_event handle)
{
    struct sim_event *event;
    CUDLI_RETURN_ON_ERROR(get_uncaptured(handle, &event));
    struct sim_reference reference = sim_refer(event);
    CUDLI_RETURN_ON_ERROR(sim_wait(event->point));
    while (waits_for_process(sim_object_follow(SIM_EVENT, reference)))
        sim_sleep();
    sim_pools_settle();
    return CUDL_SUCCESS;
}

cudl_status sim_cuEventElapsedTime_v2(float *milliseconds, cudl_event start, cudl_event end)
{
    struct sim_event *events[2];
    if (!milliseconds)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(get(start, &events[0]));
    CUDLI_RETURN_ON_ERROR(get(end, &events[1]));
    for (int i = 0; i < 2; i++) {
        CUDLI_RETURN_ON_ERROR(sim_capture_check_event(events[i]));
        if ((events[i]->flags & CUDL_EVENT_DISABLE_TIMING) || !events[i]->point.last ||
            events[i]->object.context != events[0]->object.context)
            return CUDL_ERROR_INVALID_HANDLE;
    }
    CUDLI_RETURN_ON_ERROR(sim_poll(events[0]->point));
    CUDLI_RETURN_ON_ERROR(sim_poll(events[1]->point));
    *milliseconds = (float)((double)(int64_t)(events[1]->time_ns - events[0]->time_ns) / 1e6);
    return CUDL_SUCCESS;
}
