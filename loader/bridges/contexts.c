/* Bridges for creating and using contexts. */
#include "checks.h"

cudl_status cudli_bridge_create_context_v3(cudl_context *context, void *affinities, int count,
                                           unsigned flags, cudl_device device)
{
    if (count > 0 && !affinities)
        return cudli_reject(CUDLI_SLOT(CtxCreate_v3), "a count, but no affinities");
    if (count > 0)
        return cudli_refuse(CUDLI_SLOT(CtxCreate_v3), "an execution affinity");
    return cudli_direct.CtxCreate_v2(context, flags, device);
}

static bool asks_for_nothing(const struct cudli_context_params *params)
{
    return !params || (!params->affinities && !params->affinity_count && !params->graphics);
}

cudl_status cudli_bridge_create_context_v4(cudl_context *context, void *given, unsigned flags,
                                           cudl_device device)
{
    const struct cudli_context_params *params = given;
    if (asks_for_nothing(params))
        return cudli_direct.CtxCreate_v2(context, flags, device);
    if (params->graphics)
        return cudli_refuse(CUDLI_SLOT(CtxCreate_v4), "CUDA-in-graphics parameters");
    return cudli_direct.CtxCreate_v3(context, params->affinities, params->affinity_count, flags,
                                     device);
}

/*
 * A program built with CUDA 13 makes a plain context by calling cuCtxCreate_v4 with no parameters.
 * The headers of 12.5 to 13.1 forbid that, so those drivers get the call that has none.
 */
cudl_status cudli_bridge_create_native_context_v4(cudl_context *context, void *given,
                                                  unsigned flags, cudl_device device)
{
    const struct cudli_context_params *params = given;
    if (asks_for_nothing(params))
        return cudli_direct.CtxCreate_v2(context, flags, device);
    /* CUctxCigParam starts with the type of its data. */
    CUDLI_RETURN_ON_ERROR(cudli_require_values(CUDLI_KIND_CIG_DATA, params->graphics, 1, 0));
    return cudli_state->native.CtxCreate_v4(context, given, flags, device);
}

cudl_status cudli_enter_context(cudl_context context)
{
    return context ? cudli_direct.CtxPushCurrent_v2(context) : CUDL_SUCCESS;
}

cudl_status cudli_leave_context(cudl_context context, cudl_status status)
{
    cudl_status left = context ? cudli_direct.CtxPopCurrent_v2(&context) : CUDL_SUCCESS;
    return status != CUDL_SUCCESS ? status : left;
}

cudl_status cudli_bridge_get_context_device(cudl_device *device, cudl_context context)
{
    CUDLI_RETURN_ON_ERROR(cudli_enter_context(context));
    return cudli_leave_context(context, cudli_direct.CtxGetDevice(device));
}

cudl_status cudli_bridge_synchronize_context(cudl_context context)
{
    CUDLI_RETURN_ON_ERROR(cudli_enter_context(context));
    return cudli_leave_context(context, cudli_direct.CtxSynchronize());
}
