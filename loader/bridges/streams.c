/* Bridges for a stream's context, host functions and event timing. */
#include "bridges.h"

#include "abi/constants.h"

typedef cudl_status get_context_fn(cudl_stream, cudl_context *);

static cudl_status get_context(get_context_fn *older, cudl_stream stream, cudl_context *context,
                               cudl_green_context *green)
{
    /* Green contexts came one release before this call did. */
    cudl_green_context found = NULL;
    if (cudli_slot_available(CUDLI_SLOT(StreamGetGreenCtx)))
        CUDLI_RETURN_ON_ERROR(cudli_direct.StreamGetGreenCtx(stream, &found));
    if (found)
        return cudli_refuse(CUDLI_SLOT(StreamGetCtx_v2), "a stream of a green context");
    cudl_context unwanted;
    CUDLI_RETURN_ON_ERROR(older(stream, context || !green ? context : &unwanted));
    if (green)
        *green = NULL;
    return CUDL_SUCCESS;
}

static cudl_status get_context_v2(cudl_stream stream, cudl_context *context,
                                  cudl_green_context *green)
{
    return get_context(cudli_direct.StreamGetCtx, stream, context, green);
}

static cudl_status get_context_v2_ptsz(cudl_stream stream, cudl_context *context,
                                       cudl_green_context *green)
{
    return get_context(cudli_direct.StreamGetCtx_ptsz, stream, context, green);
}

static cudl_status require_blocking(unsigned mode)
{
    if (mode != CUDL_HOST_TASK_BLOCKING)
        return cudli_refuse(CUDLI_SLOT(LaunchHostFunc_v2), "a mode other than blocking");
    return CUDL_SUCCESS;
}

static cudl_status launch_host_v2(cudl_stream stream, cudl_host_fn function, void *user,
                                  unsigned mode)
{
    CUDLI_RETURN_ON_ERROR(require_blocking(mode));
    return cudli_direct.LaunchHostFunc(stream, function, user);
}

static cudl_status launch_host_v2_ptsz(cudl_stream stream, cudl_host_fn function, void *user,
                                       unsigned mode)
{
    CUDLI_RETURN_ON_ERROR(require_blocking(mode));
    return cudli_direct.LaunchHostFunc_ptsz(stream, function, user);
}

void cudli_bridge_streams(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(StreamGetCtx_v2, StreamGetCtx))
        table->StreamGetCtx_v2 = get_context_v2;
    if (FILLS(StreamGetCtx_v2_ptsz, StreamGetCtx_ptsz))
        table->StreamGetCtx_v2_ptsz = get_context_v2_ptsz;
    if (FILLS(LaunchHostFunc_v2, LaunchHostFunc))
        table->LaunchHostFunc_v2 = launch_host_v2;
    if (FILLS(LaunchHostFunc_v2_ptsz, LaunchHostFunc_ptsz))
        table->LaunchHostFunc_v2_ptsz = launch_host_v2_ptsz;
    if (FILLS(EventElapsedTime_v2, EventElapsedTime))
        table->EventElapsedTime_v2 = table->EventElapsedTime;
}
