#include "call.h"

/* Records the context that a public call pushed, so that leave() can pop it. */
struct visit {
    const char *call;
    cudl_context pushed; /* NULL if it was current already */
};

static cudl_status enter(const char *call, cudl_context context, struct visit *visit)
{
    cudl_context current = NULL;
    *visit = (struct visit){.call = call};
    CUDLI_RETURN_ON_ERROR(cudli_start(call));
    if (!context)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(call, CtxGetCurrent, (&current), "get the current context"));
    if (context == current)
        return CUDL_SUCCESS;
    visit->pushed = context;
    return CUDLI_CALL_AS(call, CtxPushCurrent_v2, (context), "enter context %p", (void *)context);
}

/* Returns `status` if it is a failure. After a failed pop, the context may still be current. */
static cudl_status leave(const struct visit *visit, cudl_status status)
{
    if (!visit->pushed)
        return status;
    const cudl_table *table = cudli_table();
    cudl_context top = NULL;
    cudl_status left = table->CtxPopCurrent_v2(&top);
    if (left != CUDL_SUCCESS && table->CtxGetCurrent(&top) == CUDL_SUCCESS && top == visit->pushed)
        table->CtxPopCurrent_v2(&top);
    if (status != CUDL_SUCCESS || left == CUDL_SUCCESS)
        return status;
    return cudli_fail_call(left, CUDLI_SLOT(CtxPopCurrent_v2), "%s: cannot leave context %p",
                           visit->call, (void *)visit->pushed);
}

/* CUDLI_CALL() with `context` current. */
#define CALL_IN(context, ...)                                                       \
    __extension__({                                                                 \
        struct visit visit;                                                         \
        cudl_status entered = enter(__func__, context, &visit);                     \
        entered == CUDL_SUCCESS ? leave(&visit, CUDLI_CALL(__VA_ARGS__)) : entered; \
    })

cudl_status cudl_context_create(cudl_device device, unsigned int flags, cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(context, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    cudl_context made = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(CtxCreate_v4, (&made, NULL, flags, device),
                                     "create a context on device %d with flags %#x", device,
                                     flags));
    cudl_status status = leave(&(struct visit){__func__, made}, CUDL_SUCCESS);
    if (status == CUDL_SUCCESS)
        *context = made;
    else
        cudli_table()->CtxDestroy_v2(made);
    return status;
}

cudl_status cudl_context_destroy(cudl_context context)
{
    if (!context)
        return CUDL_SUCCESS;
    cudl_status status = cudli_table()->CtxDestroy_v2(context);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    cudli_fail_call(status, CUDLI_SLOT(CtxDestroy_v2), "%s: cannot destroy context %p", __func__,
                    (void *)context);
    if (status == CUDL_ERROR_INVALID_CONTEXT)
        cudli_set_error("%s Give a primary context back with cudl_context_release_primary().",
                        cudl_last_error());
    return status;
}

cudl_status cudl_context_retain_primary(cudl_device device, cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(context, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DevicePrimaryCtxRetain, (context, device),
                      "retain the primary context of device %d", device);
}

cudl_status cudl_context_release_primary(cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DevicePrimaryCtxRelease_v2, (device),
                      "release the primary context of device %d", device);
}

cudl_status cudl_context_reset_primary(cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DevicePrimaryCtxReset_v2, (device), "reset the primary context of device %d",
                      device);
}

cudl_status cudl_context_set_primary_flags(cudl_device device, unsigned int flags)
{
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DevicePrimaryCtxSetFlags_v2, (device, flags),
                      "give the primary context of device %d the flags %#x", device, flags);
}

cudl_status cudl_context_get_primary_state(cudl_device device, unsigned int *flags, bool *active)
{
    CUDLI_OPTIONAL_OUTPUT(flags, 0);
    CUDLI_OPTIONAL_OUTPUT(active, false);
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    unsigned found_flags = 0;
    int found_active = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DevicePrimaryCtxGetState,
                                     (device, &found_flags, &found_active),
                                     "ask about the primary context of device %d", device));
    CUDLI_OPTIONAL_OUTPUT(flags, found_flags);
    CUDLI_OPTIONAL_OUTPUT(active, found_active != 0);
    return CUDL_SUCCESS;
}

cudl_status cudl_context_get_current(cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(context, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return CUDLI_CALL(CtxGetCurrent, (context), "get the current context");
}

cudl_status cudl_context_set_current(cudl_context context)
{
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return CUDLI_CALL(CtxSetCurrent, (context), "make context %p current", (void *)context);
}

cudl_status cudl_context_push(cudl_context context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(context));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return CUDLI_CALL(CtxPushCurrent_v2, (context), "push context %p", (void *)context);
}

cudl_status cudl_context_pop(cudl_context *popped)
{
    CUDLI_OPTIONAL_OUTPUT(popped, NULL);
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    cudl_context top = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(CtxPopCurrent_v2, (&top), "pop a context"));
    CUDLI_OPTIONAL_OUTPUT(popped, top);
    return CUDL_SUCCESS;
}

cudl_status cudl_context_synchronize(cudl_context context)
{
    return CALL_IN(context, CtxSynchronize_v2, (NULL), "finish the context's work");
}

cudl_status cudl_context_get_device(cudl_context context, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(device, -1));
    return CALL_IN(context, CtxGetDevice_v2, (device, NULL), "get the context's device");
}

cudl_status cudl_context_get_flags(cudl_context context, unsigned int *flags)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(flags, 0));
    return CALL_IN(context, CtxGetFlags, (flags), "get the context's flags");
}

cudl_status cudl_context_get_limit(cudl_context context, cudl_limit limit, size_t *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(value, 0));
    return CALL_IN(context, CtxGetLimit, (value, limit), "get limit %d", (int)limit);
}

cudl_status cudl_context_set_limit(cudl_context context, cudl_limit limit, size_t value)
{
    return CALL_IN(context, CtxSetLimit, (limit, value), "set limit %d to %zu", (int)limit, value);
}

cudl_status cudl_context_get_cache_preference(cudl_context context, cudl_l1_preference *preference)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(preference, CUDL_FUNC_CACHE_PREFER_NONE));
    return CALL_IN(context, CtxGetCacheConfig, (preference), "get the cache preference");
}

cudl_status cudl_context_set_cache_preference(cudl_context context, cudl_l1_preference preference)
{
    return CALL_IN(context, CtxSetCacheConfig, (preference), "set the cache preference to %d",
                   (int)preference);
}

cudl_status cudl_context_get_bank_size(cudl_context context, cudl_bank_size *size)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(size, CUDL_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE));
    return CALL_IN(context, CtxGetSharedMemConfig, (size), "get the bank size");
}

cudl_status cudl_context_set_bank_size(cudl_context context, cudl_bank_size size)
{
    return CALL_IN(context, CtxSetSharedMemConfig, (size), "set the bank size to %d", (int)size);
}

cudl_status cudl_context_get_priority_range(cudl_context context, int *least, int *greatest)
{
    CUDLI_OPTIONAL_OUTPUT(least, 0);
    CUDLI_OPTIONAL_OUTPUT(greatest, 0);
    return CALL_IN(context, CtxGetStreamPriorityRange, (least, greatest),
                   "get the range of priorities");
}

cudl_status cudl_context_enable_peer(cudl_context context, cudl_context peer)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(peer));
    return CALL_IN(context, CtxEnablePeerAccess, (peer, 0), "gain access to context %p",
                   (void *)peer);
}

cudl_status cudl_context_disable_peer(cudl_context context, cudl_context peer)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(peer));
    return CALL_IN(context, CtxDisablePeerAccess, (peer), "give up access to context %p",
                   (void *)peer);
}
