#include "call.h"

cudl_status cudl_stream_create(unsigned int flags, int priority, cudl_stream *stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(stream, NULL));
    return CUDLI_CALL(StreamCreateWithPriority, (stream, flags, priority),
                      "create a stream with flags %#x", flags);
}

cudl_status cudl_stream_destroy(cudl_stream stream)
{
    if (!stream)
        return CUDL_SUCCESS;
    if (stream == CUDL_STREAM_LEGACY || stream == CUDL_STREAM_PER_THREAD)
        return cudli_fail(CUDL_ERROR_INVALID_HANDLE, "%s: a default stream cannot be destroyed.",
                          __func__);
    return CUDLI_CALL(StreamDestroy_v2, (stream), "destroy stream %p", (void *)stream);
}

cudl_status cudl_stream_synchronize(cudl_stream stream)
{
    return CUDLI_CALL(StreamSynchronize, (stream), "finish the work of stream %p", (void *)stream);
}

cudl_status cudl_stream_query(cudl_stream stream, bool *done)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(done, false));
    cudl_status status = cudli_table()->StreamQuery(stream);
    *done = status == CUDL_SUCCESS;
    if (*done || status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    cudli_fail_call(status, CUDLI_SLOT(StreamQuery), "%s: cannot query stream %p", __func__,
                    (void *)stream);
    cudli_hint_at_context(status);
    return status;
}

cudl_status cudl_stream_get_flags(cudl_stream stream, unsigned int *flags)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(flags, 0));
    return CUDLI_CALL(StreamGetFlags, (stream, flags), "get the flags of stream %p",
                      (void *)stream);
}

cudl_status cudl_stream_get_priority(cudl_stream stream, int *priority)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(priority, 0));
    return CUDLI_CALL(StreamGetPriority, (stream, priority), "get the priority of stream %p",
                      (void *)stream);
}

cudl_status cudl_stream_get_context(cudl_stream stream, cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(context, NULL));
    cudl_green_context green;
    return CUDLI_CALL(StreamGetCtx_v2, (stream, context, &green), "get the context of stream %p",
                      (void *)stream);
}

cudl_status cudl_stream_wait_event(cudl_stream stream, cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return CUDLI_CALL(StreamWaitEvent, (stream, event, 0), "make stream %p wait for event %p",
                      (void *)stream, (void *)event);
}

cudl_status cudl_stream_add_host_function(cudl_stream stream, cudl_host_fn function, void *user)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(LaunchHostFunc_v2, (stream, function, user, CUDL_HOST_TASK_BLOCKING),
                      "add a function to stream %p", (void *)stream);
}

cudl_status cudl_stream_add_callback(cudl_stream stream, cudl_stream_callback callback, void *user)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(callback));
    return CUDLI_CALL(StreamAddCallback, (stream, callback, user, 0), "add a callback to stream %p",
                      (void *)stream);
}

cudl_status cudl_stream_wait_value32(cudl_stream stream, cudl_device_ptr address, uint32_t value,
                                     unsigned int flags)
{
    cudl_status status = CUDLI_CALL(StreamWaitValue32_v2, (stream, address, value, flags),
                                    "wait for a value at %#llx with flags %#x", address, flags);
    return cudli_hint_at_feature(status, CUDL_FEATURE_STREAM_VALUES_32);
}

cudl_status cudl_stream_wait_value64(cudl_stream stream, cudl_device_ptr address, uint64_t value,
                                     unsigned int flags)
{
    cudl_status status = CUDLI_CALL(StreamWaitValue64_v2, (stream, address, value, flags),
                                    "wait for a value at %#llx with flags %#x", address, flags);
    return cudli_hint_at_feature(status, CUDL_FEATURE_STREAM_VALUES_64);
}

/* Leaving the barrier out is only a hint, and one that newer drivers refuse. */
static unsigned with_barrier(unsigned flags)
{
    return flags & ~(unsigned)CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
}

cudl_status cudl_stream_write_value32(cudl_stream stream, cudl_device_ptr address, uint32_t value,
                                      unsigned int flags)
{
    cudl_status status =
        CUDLI_CALL(StreamWriteValue32_v2, (stream, address, value, with_barrier(flags)),
                   "write a value at %#llx with flags %#x", address, flags);
    return cudli_hint_at_feature(status, CUDL_FEATURE_STREAM_VALUES_32);
}

cudl_status cudl_stream_write_value64(cudl_stream stream, cudl_device_ptr address, uint64_t value,
                                      unsigned int flags)
{
    cudl_status status =
        CUDLI_CALL(StreamWriteValue64_v2, (stream, address, value, with_barrier(flags)),
                   "write a value at %#llx with flags %#x", address, flags);
    return cudli_hint_at_feature(status, CUDL_FEATURE_STREAM_VALUES_64);
}
