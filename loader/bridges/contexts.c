/* Bridges for devices and contexts. */
#include "bridges.h"

#include "abi/structs.h"

#include <string.h>

static cudl_status create_v3(cudl_context *context, void *affinities, int count, unsigned flags,
                             cudl_device device)
{
    if (count < 0 || (count > 0 && !affinities))
        return cudli_reject(CUDLI_SLOT(CtxCreate_v3), "a count that does not match its affinities");
    if (count > 0)
        return cudli_refuse(CUDLI_SLOT(CtxCreate_v3), "an execution affinity");
    return cudli_direct.CtxCreate_v2(context, flags, device);
}

static cudl_status create_v4(cudl_context *context, void *given, unsigned flags, cudl_device device)
{
    const struct cudli_context_params *params = given ? given : &(struct cudli_context_params){0};
    if (params->graphics)
        return cudli_refuse(CUDLI_SLOT(CtxCreate_v4), "CUDA-in-graphics parameters");
    return cudli_direct.CtxCreate_v3(context, params->affinities, params->affinity_count, flags,
                                     device);
}

/* Pops what the bridge pushed. The call's own failure comes first. */
static cudl_status leave(cudl_status status)
{
    cudl_context popped;
    cudl_status left = cudli_direct.CtxPopCurrent_v2(&popped);
    return status != CUDL_SUCCESS ? status : left;
}

static cudl_status get_device_v2(cudl_device *device, cudl_context context)
{
    if (!context)
        return cudli_direct.CtxGetDevice(device);
    CUDLI_RETURN_ON_ERROR(cudli_direct.CtxPushCurrent_v2(context));
    return leave(cudli_direct.CtxGetDevice(device));
}

static cudl_status synchronize_v2(cudl_context context)
{
    if (!context)
        return cudli_direct.CtxSynchronize();
    CUDLI_RETURN_ON_ERROR(cudli_direct.CtxPushCurrent_v2(context));
    return leave(cudli_direct.CtxSynchronize());
}

/* For a MIG instance the first version gives the whole card's UUID. Only the name tells of MIG. */
static cudl_status get_uuid_v2(void *uuid, cudl_device device)
{
    char name[256] = "";
    CUDLI_RETURN_ON_ERROR(cudli_direct.DeviceGetName(name, (int)sizeof name - 1, device));
    if (strstr(name, " MIG "))
        return cudli_refuse(CUDLI_SLOT(DeviceGetUuid_v2), "a MIG instance");
    return cudli_direct.DeviceGetUuid(uuid, device);
}

void cudli_bridge_contexts(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(CtxCreate_v3, CtxCreate_v2))
        table->CtxCreate_v3 = create_v3;
    if (FILLS(CtxCreate_v4, CtxCreate_v3))
        table->CtxCreate_v4 = create_v4;
    if (FILLS(CtxGetDevice_v2, CtxGetDevice))
        table->CtxGetDevice_v2 = get_device_v2;
    if (FILLS(CtxSynchronize_v2, CtxSynchronize))
        table->CtxSynchronize_v2 = synchronize_v2;
    if (FILLS(DeviceGetUuid_v2, DeviceGetUuid))
        table->DeviceGetUuid_v2 = get_uuid_v2;
}
