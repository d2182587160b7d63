/* What a context knows and can be told: its limits, preferences, peers and profiling. */
#include "graph/graph.h"

static cudl_status query(const void *output, struct sim_context **context)
{
    return output ? sim_current(context) : CUDL_ERROR_INVALID_VALUE;
}

/* For the queries of a context's device and API version, which work despite a sticky error. */
static cudl_status identify(const void *output, cudl_context handle, struct sim_context **context)
{
    if (!output)
        return CUDL_ERROR_INVALID_VALUE;
    cudl_status status = sim_context_get(handle, context);
    return *context && status == (*context)->fault ? CUDL_SUCCESS : status;
}

cudl_status sim_cuCtxGetDevice_v2(cudl_device *device, cudl_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(identify(device, handle, &context));
    *device = context->device;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetDevice(cudl_device *device)
{
    return sim_cuCtxGetDevice_v2(device, NULL);
}

cudl_status sim_cuCtxGetId(cudl_context handle, unsigned long long *id)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(id ? sim_context_get(handle, &context) : CUDL_ERROR_INVALID_VALUE);
    *id = context->object.id;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetApiVersion(cudl_context handle, unsigned *version)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(identify(version, handle, &context));
    *version = 3020;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetFlags(unsigned *flags)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(query(flags, &context));
    *flags = context->flags & ~(unsigned)(CUDL_CTX_COREDUMP_ENABLE | CUDL_CTX_USER_COREDUMP_ENABLE);
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxSynchronize_v2(cudl_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(handle, &context));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid_context(context));
    return sim_wait(sim_context_point(context));
}

cudl_status sim_cuCtxSynchronize(void)
{
    return sim_cuCtxSynchronize_v2(NULL);
}

static cudl_status check_limit(const struct sim_context *context, int limit)
{
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_LIMIT, limit, 0, SIM_LIMIT_COUNT - 1));
    if (limit >= CUDL_LIMIT_CIG_SHMEM_FALLBACK_ENABLED)
        return limit == CUDL_LIMIT_CIG_SHMEM_FALLBACK_ENABLED ? CUDL_ERROR_UNSUPPORTED_LIMIT
                                                              : CUDL_ERROR_NOT_SUPPORTED;
    return limit == CUDL_LIMIT_DEV_RUNTIME_SYNC_DEPTH && sim_capability(context->device) >= 90
               ? CUDL_ERROR_UNSUPPORTED_LIMIT
               : CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetLimit(size_t *value, int limit)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(query(value, &context));
    CUDLI_RETURN_ON_ERROR(check_limit(context, limit));
    if (limit == CUDL_LIMIT_SHMEM_SIZE)
        *value = (size_t)sim_attribute(context->device,
                                       CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    else
        *value = limit < SIM_LIMIT_COUNT ? context->limits[limit] : 0;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxSetLimit(int limit, size_t value)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    CUDLI_RETURN_ON_ERROR(check_limit(context, limit));
    if (limit >= SIM_LIMIT_COUNT)
        return CUDL_ERROR_NOT_PERMITTED;
    if ((limit == CUDL_LIMIT_STACK_SIZE && value > 512 << 10) ||
        (limit == CUDL_LIMIT_MAX_L2_FETCH_GRANULARITY && value > 128) ||
        (limit == CUDL_LIMIT_PERSISTING_L2_CACHE_SIZE &&
         value > (size_t)sim_attribute(context->device,
                                       CUDL_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE)))
        return CUDL_ERROR_INVALID_VALUE;
    context->limits[limit] = limit == CUDL_LIMIT_STACK_SIZE ? sim_round_up(value, 16) : value;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetCacheConfig(void *config)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(query(config, &context));
    *(int *)config = context->cache_config;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxSetCacheConfig(int config)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (config < 0 || config > CUDL_FUNC_CACHE_PREFER_EQUAL)
        return CUDL_ERROR_INVALID_VALUE;
    context->cache_config = config;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetSharedMemConfig(void *config)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(query(config, &context));
    *(int *)config = context->bank_size;
    return CUDL_SUCCESS;
}

/* Only Kepler can change the size of its banks. */
cudl_status sim_cuCtxSetSharedMemConfig(int config)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (config < 0 || config > CUDL_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE)
        return CUDL_ERROR_INVALID_VALUE;
    if (sim_capability(context->device) < 50)
        context->bank_size = config ? config : CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    SIM_GIVE(least, 0);
    SIM_GIVE(greatest, SIM_GREATEST_PRIORITY);
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxGetExecAffinity(void *affinity, int type)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(query(affinity, &context));
    if (type != CUDL_EXEC_AFFINITY_TYPE_SM_COUNT)
        return CUDL_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    *(struct cudli_affinity *)affinity =
        (struct cudli_affinity){.type = type, .sm_count = context->sm_count};
    return CUDL_SUCCESS;
}

/* There is no cache, so no line of it persists. */
cudl_status sim_cuCtxResetPersistingL2Cache(void)
{
    return sim_require_context();
}

static cudl_status get_peers(cudl_context handle, struct sim_context **context,
                             struct sim_context **peer)
{
    CUDLI_RETURN_ON_ERROR(sim_current(context));
    return handle ? sim_context_get(handle, peer) : CUDL_ERROR_INVALID_CONTEXT;
}

cudl_status sim_cuCtxEnablePeerAccess(cudl_context handle, unsigned flags)
{
    struct sim_context *context;
    struct sim_context *peer;
    CUDLI_RETURN_ON_ERROR(get_peers(handle, &context, &peer));
    if (flags)
        return CUDL_ERROR_INVALID_VALUE;
    if (!sim_devices_are_peers(context->device, peer->device))
        return CUDL_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (context->peers[peer->device])
        return context->peers[peer->device] == peer ? CUDL_ERROR_PEER_ACCESS_ALREADY_ENABLED
                                                    : CUDL_ERROR_NOT_SUPPORTED;
    context->peers[peer->device] = peer;
    return CUDL_SUCCESS;
}

cudl_status sim_cuCtxDisablePeerAccess(cudl_context handle)
{
    struct sim_context *context;
    struct sim_context *peer;
    CUDLI_RETURN_ON_ERROR(get_peers(handle, &context, &peer));
    if (context->peers[peer->device] != peer)
        return CUDL_ERROR_PEER_ACCESS_NOT_ENABLED;
    context->peers[peer->device] = NULL;
    return CUDL_SUCCESS;
}

static cudl_status set_profiling(bool on)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    context->profiling = on;
    return CUDL_SUCCESS;
}

cudl_status sim_cuProfilerStart(void)
{
    return set_profiling(true);
}

cudl_status sim_cuProfilerStop(void)
{
    return set_profiling(false);
}
