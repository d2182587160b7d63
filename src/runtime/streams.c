/* Streams and events through libcudart. */
#include "runtime/call.h"

static cudl_status answer_query(const cudl_runtime *runtime, int code, const char *caller,
                                const char *symbol, bool *done)
{
    *done = code == 0;
    if (code != CUDL_ERROR_NOT_READY)
        return cudli_runtime_check(runtime, code, caller, symbol);
    cudli_runtime_forget(runtime, code);
    return CUDL_SUCCESS;
}

cudl_status cudl_runtime_stream_create(const cudl_runtime *runtime, unsigned int flags,
                                       int priority, cudl_stream *stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(stream));
    *stream = NULL;
    return CUDLI_RUNTIME_CALL(runtime, StreamCreateWithPriority, (stream, flags, priority));
}

cudl_status cudl_runtime_stream_destroy(const cudl_runtime *runtime, cudl_stream stream)
{
    return stream ? CUDLI_RUNTIME_CALL(runtime, StreamDestroy, (stream)) : CUDL_SUCCESS;
}

cudl_status cudl_runtime_stream_synchronize(const cudl_runtime *runtime, cudl_stream stream)
{
    return CUDLI_RUNTIME_CALL(runtime, StreamSynchronize, (stream));
}

cudl_status cudl_runtime_stream_query(const cudl_runtime *runtime, cudl_stream stream, bool *done)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(done));
    *done = false;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    return answer_query(runtime, runtime->table.StreamQuery(stream), __func__, "cudaStreamQuery",
                        done);
}

cudl_status cudl_runtime_stream_wait_event(const cudl_runtime *runtime, cudl_stream stream,
                                           cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(event));
    return CUDLI_RUNTIME_CALL(runtime, StreamWaitEvent, (stream, event, 0));
}

cudl_status cudl_runtime_stream_add_host_function(const cudl_runtime *runtime, cudl_stream stream,
                                                  cudl_host_fn function, void *user)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(function));
    return CUDLI_RUNTIME_CALL(runtime, LaunchHostFunc, (stream, function, user));
}

cudl_status cudl_runtime_event_create(const cudl_runtime *runtime, unsigned int flags,
                                      cudl_event *event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(event));
    *event = NULL;
    if (flags & CUDL_EVENT_INTERPROCESS)
        flags |= CUDL_EVENT_DISABLE_TIMING;
    return CUDLI_RUNTIME_CALL(runtime, EventCreateWithFlags, (event, flags));
}

cudl_status cudl_runtime_event_destroy(const cudl_runtime *runtime, cudl_event event)
{
    return event ? CUDLI_RUNTIME_CALL(runtime, EventDestroy, (event)) : CUDL_SUCCESS;
}

cudl_status cudl_runtime_event_record(const cudl_runtime *runtime, cudl_event event,
                                      cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(event));
    return CUDLI_RUNTIME_CALL(runtime, EventRecord, (event, stream));
}

cudl_status cudl_runtime_event_query(const cudl_runtime *runtime, cudl_event event, bool *done)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(done));
    *done = false;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(event));
    return answer_query(runtime, runtime->table.EventQuery(event), __func__, "cudaEventQuery",
                        done);
}

cudl_status cudl_runtime_event_synchronize(const cudl_runtime *runtime, cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(event));
    return CUDLI_RUNTIME_CALL(runtime, EventSynchronize, (event));
}

cudl_status cudl_runtime_event_get_elapsed(const cudl_runtime *runtime, cudl_event start,
                                           cudl_event end, float *milliseconds)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(milliseconds));
    *milliseconds = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(start));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(end));
    return CUDLI_RUNTIME_CALL(runtime, EventElapsedTime, (milliseconds, start, end));
}
