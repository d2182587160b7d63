/* Green contexts. Each has a share of the SMs, and retains its device's primary context. */
#include "stream/work.h"

struct sim_description {
    struct sim_object object;
    unsigned sm_count;
};

enum {
    SM_GROUP = 8
};

static cudl_status give_resource(void *resource, int type, unsigned sm_count)
{
    if (!resource)
        return CUDL_ERROR_INVALID_VALUE;
    if (type != CUDL_DEV_RESOURCE_TYPE_SM)
        return sim_check_enumerator(CUDLI_KIND_RESOURCE_TYPE, type, 1, 1) == CUDL_SUCCESS
                   ? CUDL_ERROR_NOT_SUPPORTED
                   : CUDL_ERROR_INVALID_RESOURCE_TYPE;
    *(struct sim_resource *)resource = (struct sim_resource){.type = type, .sm_count = sm_count};
    return CUDL_SUCCESS;
}

static cudl_status get(cudl_green_context handle, struct sim_context **context)
{
    *context = sim_object_find(SIM_CONTEXT, handle);
    return *context && (*context)->alive && (*context)->green ? CUDL_SUCCESS
                                                              : CUDL_ERROR_INVALID_CONTEXT;
}

cudl_status sim_cuDeviceGetDevResource(cudl_device device, void *resource, int type)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    return give_resource(
        resource, type,
        (unsigned)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
}

cudl_status sim_cuCtxGetDevResource(cudl_context handle, void *resource, int type)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(handle, &context));
    return give_resource(resource, type, context->sm_count);
}

cudl_status sim_cuGreenCtxGetDevResource(cudl_green_context handle, void *resource, int type)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(get(handle, &context));
    return give_resource(resource, type, context->sm_count);
}

cudl_status sim_cuDevSmResourceSplitByCount(void *parts, unsigned *count, const void *given,
                                            void *rest, unsigned flags, unsigned least)
{
    const struct sim_resource *whole = given;
    if (!count || !whole)
        return CUDL_ERROR_INVALID_VALUE;
    if (whole->type != CUDL_DEV_RESOURCE_TYPE_SM)
        return CUDL_ERROR_INVALID_RESOURCE_TYPE;
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_SPLIT_FLAG, flags, 0));
    if (flags)
        return CUDL_ERROR_NOT_SUPPORTED;
    unsigned total = whole->sm_count;
    if (least > total)
        return CUDL_ERROR_INVALID_RESOURCE_CONFIGURATION;
    unsigned each = (unsigned)sim_round_up(least ? least : 1, SM_GROUP);
    if (!parts || *count > total / each)
        *count = total / each;
    for (unsigned i = 0; parts && i < *count; i++)
        give_resource((struct sim_resource *)parts + i, CUDL_DEV_RESOURCE_TYPE_SM, each);
    return parts && rest ? give_resource(rest, CUDL_DEV_RESOURCE_TYPE_SM, total - *count * each)
                         : CUDL_SUCCESS;
}

cudl_status sim_cuDevResourceGenerateDesc(cudl_resource_description *handle, void *given,
                                          unsigned count)
{
    const struct sim_resource *resources = given;
    unsigned sm_count = 0;
    if (!handle || !resources || !count)
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if (resources[i].type != CUDL_DEV_RESOURCE_TYPE_SM)
            return CUDL_ERROR_INVALID_RESOURCE_TYPE;
        sm_count += resources[i].sm_count;
    }
    struct sim_description *description =
        sim_object_new(SIM_DESCRIPTION, sizeof *description, NULL, NULL);
    if (!description)
        return CUDL_ERROR_OUT_OF_MEMORY;
    description->sm_count = sm_count;
    *handle = description->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGreenCtxCreate(cudl_green_context *handle,
                                 cudl_resource_description description_handle, cudl_device device,
                                 unsigned flags)
{
    const struct sim_description *description =
        sim_object_find(SIM_DESCRIPTION, description_handle);
    cudl_context primary;
    if (!handle || !description || flags > CUDL_GREEN_CTX_DEFAULT_STREAM)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_GREEN_CONTEXT_FLAGS, flags));
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(sim.devices[device].fault);
    CUDLI_RETURN_ON_ERROR(sim_cuDevicePrimaryCtxRetain(&primary, device));
    struct sim_context *context = sim_context_new(device, 0);
    if (!context) {
        sim_cuDevicePrimaryCtxRelease_v2(device);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    context->green = true;
    context->sm_count = description->sm_count;
    *handle = context->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGreenCtxDestroy(cudl_green_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(get(handle, &context));
    sim_context_close(context);
    return sim_cuDevicePrimaryCtxRelease_v2(context->device);
}

cudl_status sim_cuCtxFromGreenCtx(cudl_context *plain, cudl_green_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(get(handle, &context));
    SIM_GIVE(plain, context->object.handle);
    return plain ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGreenCtxStreamCreate(cudl_stream *stream, cudl_green_context handle,
                                       unsigned flags, int priority)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(get(handle, &context));
    return flags == CUDL_STREAM_NON_BLOCKING ? sim_stream_new(context, flags, priority, stream)
                                             : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGreenCtxGetId(cudl_green_context handle, unsigned long long *id)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(handle ? get(handle, &context) : sim_current(&context));
    if (!context->green)
        return CUDL_ERROR_INVALID_CONTEXT;
    SIM_GIVE(id, context->object.id);
    return id ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuStreamGetDevResource(cudl_stream handle, void *resource, int type)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, &stream));
    return give_resource(resource, type, stream->object.context->sm_count);
}
