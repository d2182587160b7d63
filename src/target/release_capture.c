/* Ending the hold that a captured graph has on blocks, buffers and programs. */
#include "state.h"

_Static_assert(CUDL_EVERY_CAPTURE == CUDLI_SEVERAL_CAPTURES, "the pool takes the public value");

static cudl_status release_memory(cudl_target *target, uint64_t id, cudl_stream handle,
                                  struct cudli_sync_point *released)
{
    struct cudli_stream_state *stream;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_stream_find(&target->timeline, handle, &stream, &capture));
    if (capture.active)
        return cudli_fail_capturing();
    CUDLI_RETURN_ON_ERROR(cudli_buffers_prepare_untie(target, id, stream));
    CUDLI_RETURN_ON_ERROR(cudli_pool_release_capture(&target->pool, id, stream, released));
    cudli_buffers_untie(target, *released);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_release_capture(cudl_target *target, uint64_t capture, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    struct cudli_pin everything = {.exclusive = true};
    struct cudli_sync_point released;
    cudli_buffers_pin(target, &everything);
    cudl_status status = release_memory(target, capture, stream, &released);
    cudli_buffers_unpin(target, &everything, false);
    cudli_unlock(&target->timeline.lock);
    if (status == CUDL_SUCCESS)
        status = cudli_programs_untie(target, capture, released);
    return cudli_context_guard_leave(&guard, status);
}
