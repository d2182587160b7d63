#include "call.h"

cudl_status cudl_event_create(unsigned int flags, cudl_event *event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(event, NULL));
    if (flags & CUDL_EVENT_INTERPROCESS)
        flags |= CUDL_EVENT_DISABLE_TIMING;
    return CUDLI_CALL(EventCreate, (event, flags), "create an event with flags %#x", flags);
}

cudl_status cudl_event_destroy(cudl_event event)
{
    if (!event)
        return CUDL_SUCCESS;
    return CUDLI_CALL(EventDestroy_v2, (event), "destroy event %p", (void *)event);
}

cudl_status cudl_event_record(cudl_event event, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return CUDLI_CALL(EventRecord, (event, stream), "record event %p on stream %p", (void *)event,
                      (void *)stream);
}

cudl_status cudl_event_query(cudl_event event, bool *done)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(done, false));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    cudl_status status = cudli_table()->EventQuery(event);
    *done = status == CUDL_SUCCESS;
    if (*done || status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    return cudli_fail_call(status, CUDLI_SLOT(EventQuery), "%s: cannot query event %p", __func__,
                           (void *)event);
}

cudl_status cudl_event_synchronize(cudl_event event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return CUDLI_CALL(EventSynchronize, (event), "wait for event %p", (void *)event);
}

cudl_status cudl_event_get_elapsed(cudl_event start, cudl_event end, float *milliseconds)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(milliseconds, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(start));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(end));
    cudl_status status = CUDLI_CALL(EventElapsedTime_v2, (milliseconds, start, end),
                                    "time events %p and %p", (void *)start, (void *)end);
    if (status == CUDL_ERROR_INVALID_HANDLE)
        cudli_set_error(
            "%s Both must have been recorded, and made without CUDL_EVENT_DISABLE_TIMING.",
            cudl_last_error());
    return status;
}
