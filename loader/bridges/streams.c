/* Bridges for a stream's context and device, for host functions and for events. */
#include "bridges.h"

/* Green contexts came with cuStreamGetGreenCtx, so on an older driver no stream has one. */
cudl_status cudli_bridge_get_green_context(cudl_stream stream, cudl_green_context *green)
{
    if (!green)
        return cudli_reject(CUDLI_SLOT(StreamGetGreenCtx), "a NULL pointer");
    cudl_context unused = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_direct.StreamGetCtx(stream, &unused));
    *green = NULL;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_get_stream_context(cudl_stream stream, cudl_context *context,
                                            cudl_green_context *green, bool per_thread)
{
    cudl_green_context found = NULL;
    if (cudli_slot_native(CUDLI_SLOT(StreamGetGreenCtx)))
        CUDLI_RETURN_ON_ERROR(cudli_direct.StreamGetGreenCtx(stream, &found));
    if (found)
        return cudli_refuse(CUDLI_SLOT(StreamGetCtx_v2), "a stream of a green context");
    cudl_context unused = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_VARIANT(cudli_direct, StreamGetCtx,
                                        per_thread)(stream, context || !green ? context : &unused));
    if (green)
        *green = NULL;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_get_stream_device(cudl_stream stream, cudl_device *device, bool per_thread)
{
    cudl_context context = NULL;
    cudl_green_context green = NULL;
    cudl_status status = CUDLI_VARIANT(cudli_direct, StreamGetCtx, per_thread)(stream, &context);
    /* From CUDA 12.5 to 12.9, only the second version answers for a stream of a green context. */
    if (status == CUDL_ERROR_NOT_SUPPORTED)
        status = CUDLI_VARIANT(cudli_direct, StreamGetCtx_v2, per_thread)(stream, &context, &green);
    CUDLI_RETURN_ON_ERROR(status);
    return cudli_direct.CtxGetDevice_v2(device, context);
}

/* Spin-waiting only shortens the delay before the function starts. */
cudl_status cudli_bridge_launch_host_function(cudl_stream stream, cudl_host_fn function, void *user,
                                              unsigned mode, bool per_thread)
{
    if (mode != CUDL_HOST_TASK_BLOCKING && mode != CUDL_HOST_TASK_SPINWAIT)
        return cudli_reject(CUDLI_SLOT(LaunchHostFunc_v2), "an unknown mode");
    return CUDLI_VARIANT(cudli_direct, LaunchHostFunc, per_thread)(stream, function, user);
}

cudl_status cudli_bridge_record_event(cudl_event event, cudl_stream stream, unsigned flags,
                                      bool per_thread)
{
    const size_t slot = CUDLI_SLOT(EventRecordWithFlags);
    if (flags == 0 || !event)
        return CUDLI_VARIANT(cudli_direct, EventRecord, per_thread)(event, stream);
    if (flags != CUDL_EVENT_RECORD_EXTERNAL)
        return cudli_reject(slot, "unknown flags");
    int capture = CUDL_STREAM_CAPTURE_STATUS_NONE;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_VARIANT(cudli_direct, StreamIsCapturing, per_thread)(stream, &capture));
    if (capture != CUDL_STREAM_CAPTURE_STATUS_NONE)
        return cudli_refuse(slot, "CU_EVENT_RECORD_EXTERNAL");
    return cudli_fail_entry(CUDL_ERROR_ILLEGAL_STATE,
                            "CU_EVENT_RECORD_EXTERNAL needs a stream that is capturing.");
}
