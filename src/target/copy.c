/* Copies between host arrays and raw device memory, staged where that is faster. */
#include "state.h"

static bool is_legacy(cudl_stream stream)
{
    return !stream || stream == CUDL_STREAM_LEGACY;
}

static cudl_status refuse_capture(cudl_stream stream)
{
    int state = CUDL_STREAM_CAPTURE_STATUS_NONE;
    if (!is_legacy(stream))
        CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, StreamIsCapturing, (stream, &state),
                                            "tell whether the stream captures"));
    return state == CUDL_STREAM_CAPTURE_STATUS_NONE ? CUDL_SUCCESS : cudli_fail_capturing();
}

static cudl_status copy_on_legacy_stream(const struct cudli_copy *copy)
{
    if (copy->to_host)
        return CUDLI_CALL_AS(NULL, MemcpyDtoH_v2, (copy->host, copy->device, copy->bytes),
                             "download %zu bytes", copy->bytes);
    return CUDLI_CALL_AS(NULL, MemcpyHtoD_v2, (copy->device, copy->host, copy->bytes),
                         "upload %zu bytes", copy->bytes);
}

/* A staged copy goes in chunks, so a range that runs past its allocation would be partly copied. */
static bool is_one_allocation(const cudl_table *table, const struct cudli_copy *copy)
{
    cudl_device_ptr base;
    size_t bytes;
    return table->MemGetAddressRange_v2(&base, &bytes, copy->device) == CUDL_SUCCESS &&
           copy->bytes <= bytes - (copy->device - base);
}

static cudl_status run_copy(struct cudli_context_guard *guard, struct cudli_copy copy,
                            cudl_stream stream)
{
    cudl_target *target = guard->target;
    if (copy.bytes == 0)
        return CUDL_SUCCESS;
    if (!copy.host)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "the host array is NULL, but bytes is %zu.",
                          copy.bytes);
    CUDLI_RETURN_ON_ERROR(refuse_capture(stream));
    bool staged = cudli_staging_suits(&target->staging, &copy) &&
                  is_one_allocation(target->timeline.table, &copy);
    if (!staged && is_legacy(stream))
        return copy_on_legacy_stream(&copy);
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_relax(guard));
    if (!staged)
        return cudli_copy_and_wait(&copy, stream);
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, StreamSynchronize, (stream), "wait for the stream"));
    struct cudli_staged_copy job = {.copy = copy};
    cudli_staging_start(&target->staging, &job);
    return cudli_staging_finish(&target->staging, &job, stream);
}

cudl_status cudl_target_upload(cudl_target *target, cudl_device_ptr to, const void *from,
                               size_t bytes, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter_strict(target, __func__, "target", &guard));
    struct cudli_copy copy = {.host = (char *)from, .device = to, .bytes = bytes};
    return cudli_context_guard_leave(&guard, run_copy(&guard, copy, stream));
}

cudl_status cudl_target_download(cudl_target *target, void *to, cudl_device_ptr from, size_t bytes,
                                 cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter_strict(target, __func__, "target", &guard));
    struct cudli_copy copy = {.host = to, .device = from, .bytes = bytes, .to_host = true};
    return cudli_context_guard_leave(&guard, run_copy(&guard, copy, stream));
}
