/* Making and destroying contexts, primary ones too, and each thread's stack of them. */
#include "memory/memory.h"
#include "stream/work.h"

/*
 * The top of the thread's context stack, even if it is destroyed. A primary context that was reset
 * stays on the stacks, and becomes valid again when it is retained.
 */
static struct sim_context *top(void)
{
    return sim_thread.depth
               ? sim_object_find(SIM_CONTEXT, sim_thread.stack[sim_thread.depth - 1].handle)
               : NULL;
}

cudl_status sim_current(struct sim_context **context)
{
    SIM_ASSERT_LOCKED();
    *context = top();
    if (!*context)
        return CUDL_ERROR_INVALID_CONTEXT;
    bool same =
        (*context)->primary || (*context)->object.id == sim_thread.stack[sim_thread.depth - 1].id;
    return (*context)->alive && same ? (*context)->fault : CUDL_ERROR_CONTEXT_IS_DESTROYED;
}

cudl_status sim_require_context(void)
{
    struct sim_context *context;
    return sim_current(&context);
}

cudl_status sim_context_get(cudl_context handle, struct sim_context **context)
{
    if (!handle)
        return sim_current(context);
    *context = sim_object_find(SIM_CONTEXT, handle);
    if (!*context)
        return CUDL_ERROR_INVALID_CONTEXT;
    if (!(*context)->alive)
        return (*context)->primary ? CUDL_ERROR_CONTEXT_IS_DESTROYED : CUDL_ERROR_INVALID_CONTEXT;
    return (*context)->fault;
}

static void open_context(struct sim_context *context, cudl_device device, unsigned flags)
{
    *context = (struct sim_context){
        .object = context->object,
        .primary = context->primary,
        .alive = true,
        .device = device,
        .flags = flags,
        .sm_count = (unsigned)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .bank_size = CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE,
        .limits = {1024, 8650752, 8388608, 2, 2048, 64, 0},
    };
    context->object.id = ++sim.last_id;
}

struct sim_context *sim_context_new(cudl_device device, unsigned flags)
{
    struct sim_context *context;
    for (size_t i = 0; (context = sim_object_next(SIM_CONTEXT, &i));)
        if (!context->alive && !context->primary)
            break;
    if (!context)
        context = sim_object_new(SIM_CONTEXT, sizeof *context, NULL, NULL);
    if (context)
        open_context(context, device, flags);
    return context;
}

void sim_device_fault(cudl_device device, cudl_status fault)
{
    if (fault == CUDL_SUCCESS)
        return;
    sim.devices[device].fault = fault;
    struct sim_context *context;
    for (size_t i = 0; (context = sim_object_next(SIM_CONTEXT, &i));)
        if (context->device == device && !context->fault)
            context->fault = fault;
}

/* Waits for the context's work, and destroys everything that belongs to the context. */
void sim_context_close(struct sim_context *context)
{
    sim_wait(sim_context_point(context));
    context->alive = false;
    for (enum sim_kind kind = 0; kind < SIM_KIND_COUNT; kind++) {
        struct sim_object *object;
        for (size_t i = 0; (object = sim_object_next(kind, &i));)
            if (object->context == context)
                sim_object_delete(object);
    }
    sim_regions_drop(context);
    struct sim_context *other;
    for (size_t i = 0; (other = sim_object_next(SIM_CONTEXT, &i));)
        if (other->peers[context->device] == context)
            other->peers[context->device] = NULL;
}

static cudl_status check_flags(unsigned flags)
{
    unsigned schedule = flags & CUDL_CTX_SCHED_MASK;
    if (schedule & (schedule - 1))
        return CUDL_ERROR_INVALID_VALUE;
    return sim_check_flags(CUDLI_KIND_CONTEXT_FLAG, flags, CUDL_CTX_LMEM_RESIZE_TO_MAX * 2 - 1);
}

static cudl_status check_compute_mode(cudl_device device)
{
    return sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CUDL_COMPUTEMODE_PROHIBITED
               ? (sim_release >= 11070 ? CUDL_ERROR_DEVICE_UNAVAILABLE : CUDL_ERROR_INVALID_DEVICE)
               : CUDL_SUCCESS;
}

cudl_status sim_cuCtxCreate_v3(cudl_context *handle, void *affinities, int count, unsigned flags,
                               cudl_device device)
{
    const struct cudli_affinity *affinity = affinities;
    if (!handle || count < 0 || (count > 0 && !affinity))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(check_flags(flags));
    CUDLI_RETURN_ON_ERROR(check_compute_mode(device));
    CUDLI_RETURN_ON_ERROR(sim.devices[device].fault);
    if (count && !sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MPS_ENABLED))
        return CUDL_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    if (count &&
        (count > 1 || affinity->type != CUDL_EXEC_AFFINITY_TYPE_SM_COUNT || !affinity->sm_count ||
         affinity->sm_count >
             (unsigned)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)))
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_context *context =
        sim_thread.depth < SIM_STACK_DEPTH ? sim_context_new(device, flags) : NULL;
    if (!context)
        return CUDL_ERROR_OUT_OF_MEMORY;
    if (count)
        context->sm_count = affinity->sm_count;
    sim_thread.stack[sim_thread.depth++] = sim_refer(context);
    *handle = context->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxCreate_v2(cudl_context *handle, unsigned flags, cudl_device device)
{
    return sim_cuCtxCreate_v3(handle, NULL, 0, flags, device);
}

cudl_status sim_cuCtxCreate_v4(cudl_context *handle, void *given, unsigned flags,
                               cudl_device device)
{
    const struct cudli_context_params *params = given ? given : &(struct cudli_context_params){0};
    if (params->graphics)
        return CUDL_ERROR_NOT_SUPPORTED;
    return sim_cuCtxCreate_v3(handle, params->affinities, params->affinity_count, flags, device);
}

cudl_status sim_cuCtxDestroy_v2(cudl_context handle)
{
    struct sim_context *context = sim_object_find(SIM_CONTEXT, handle);
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    if (!context || !context->alive || context->primary || context->green)
        return CUDL_ERROR_INVALID_CONTEXT;
    sim_thread.depth -= top() == context;
    sim_context_close(context);
    return CUDL_SUCCESS;
}

static cudl_status place(cudl_context handle, size_t depth)
{
    struct sim_context *context = sim_object_find(SIM_CONTEXT, handle);
    if (!context || !(context->alive || context->primary))
        return CUDL_ERROR_INVALID_CONTEXT;
    if (depth > SIM_STACK_DEPTH)
        return CUDL_ERROR_OUT_OF_MEMORY;
    sim_thread.stack[depth - 1] = sim_refer(context);
    sim_thread.depth = depth;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxPushCurrent_v2(cudl_context handle)
{
    return handle ? place(handle, sim_thread.depth + 1) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuCtxSetCurrent(cudl_context handle)
{
    if (handle)
        return place(handle, sim_thread.depth ? sim_thread.depth : 1);
    sim_thread.depth -= sim_thread.depth > 0;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxPopCurrent_v2(cudl_context *handle)
{
    if (!sim_thread.depth)
        return CUDL_ERROR_INVALID_CONTEXT;
    sim_thread.depth--;
    SIM_GIVE(handle, sim_thread.stack[sim_thread.depth].handle);
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetCurrent(cudl_context *handle)
{
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    *handle = sim_thread.depth ? sim_thread.stack[sim_thread.depth - 1].handle : NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxSetFlags(unsigned flags)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    CUDLI_RETURN_ON_ERROR(check_flags(flags));
    context->flags = flags;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDevicePrimaryCtxRetain(cudl_context *handle, cudl_device ordinal)
{
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_device(ordinal));
    CUDLI_RETURN_ON_ERROR(check_compute_mode(ordinal));
    struct sim_device *device = &sim.devices[ordinal];
    if (!device->primary || !device->primary->alive)
        CUDLI_RETURN_ON_ERROR(device->fault);
    if (!device->primary)
        device->primary = sim_object_new(SIM_CONTEXT, sizeof *device->primary, NULL, NULL);
    if (!device->primary)
        return CUDL_ERROR_OUT_OF_MEMORY;
    device->primary->primary = true;
    if (!device->primary->alive)
        open_context(device->primary, ordinal, device->primary_flags);
    device->retains++;
    *handle = device->primary->object.handle;
    return CUDL_SUCCESS;
}

/* Destroys the primary context, unless another thread retains it while its work is waited for. */
static void deactivate(struct sim_device *device, bool even_if_retained)
{
    if (!device->primary)
        return;
    sim_wait(sim_context_point(device->primary));
    if (device->primary->alive && (even_if_retained || !device->retains)) {
        sim_context_close(device->primary);
        device->primary_flags = 0;
    }
}

cudl_status sim_cuDevicePrimaryCtxRelease_v2(cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    if (!sim.devices[device].retains)
        return CUDL_ERROR_INVALID_CONTEXT;
    if (--sim.devices[device].retains == 0)
        deactivate(&sim.devices[device], false);
    return CUDL_SUCCESS;
}

cudl_status sim_cuDevicePrimaryCtxReset_v2(cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    deactivate(&sim.devices[device], true);
    return CUDL_SUCCESS;
}

cudl_status sim_cuDevicePrimaryCtxGetState(cudl_device device, unsigned *flags, int *active)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    if (!flags || !active)
        return CUDL_ERROR_INVALID_VALUE;
    const struct sim_context *primary = sim.devices[device].primary;
    *active = primary && primary->alive;
    *flags = *active ? primary->flags : sim.devices[device].primary_flags;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDevicePrimaryCtxSetFlags_v2(cudl_device device, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(check_flags(flags));
    sim.devices[device].primary_flags = flags;
    if (sim.devices[device].primary)
        sim.devices[device].primary->flags = flags;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDevicePrimaryCtxSetFlags(cudl_device device, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    const struct sim_context *primary = sim.devices[device].primary;
    return primary && primary->alive ? CUDL_ERROR_PRIMARY_CONTEXT_ACTIVE
                                     : sim_cuDevicePrimaryCtxSetFlags_v2(device, flags);
}
