/* The current device, its flags, resetting it, and access between devices. */
#include "calls.h"

enum {
    SETTABLE_FLAGS = CUDL_CTX_SCHED_MASK | CUDL_CTX_MAP_HOST | CUDL_CTX_LMEM_RESIZE_TO_MAX |
                     CUDL_CTX_COREDUMP_ENABLE | CUDL_CTX_USER_COREDUMP_ENABLE | CUDL_CTX_SYNC_MEMOPS
};

cudaError_t cudli_rt_device_count(int *count)
{
    cudaError_t status = cudli_rt_need_driver();
    if (count && status == cudaSuccess)
        *count = cudli_rt_devices_count;
    return status == cudaSuccess && !count ? cudaErrorInvalidValue : status;
}

cudaError_t cudli_rt_get_device(int *device)
{
    cudl_context current = NULL;
    if (!device)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->CtxGetCurrent(&current));
    int ordinal = cudli_rt_thread.device;
    if (current && current != cudli_rt_devices[ordinal].primary) {
        cudaError_t status = cudli_rt_table->CtxGetDevice(&ordinal);
        if (status != cudaSuccess) {
            bool dead =
                status == CUDL_ERROR_INVALID_CONTEXT || status == CUDL_ERROR_CONTEXT_IS_DESTROYED;
            ordinal = dead ? cudli_rt_device_of_primary(current) : -1;
            if (ordinal < 0)
                return status;
        }
    }
    *device = ordinal;
    return cudaSuccess;
}

cudaError_t cudli_rt_set_device(int device)
{
    struct cudli_rt_thread *thread = &cudli_rt_thread;
    uint64_t id;
    if (thread->in_primary && thread->device == device && cudli_rt_context_id(&id) == cudaSuccess &&
        id == thread->context_id)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(device));
    cudaError_t status = cudli_rt_enter_device(device);
    /* A context that has faulted has no id, but its device can still be chosen, to be reset. */
    int current;
    if (status == cudaSuccess || cudli_rt_table->CtxGetDevice(&current) != CUDL_SUCCESS ||
        cudli_rt_current_context() != cudli_rt_devices[device].primary)
        return status;
    thread->context_id = 0;
    thread->device = device;
    thread->device_chosen = true;
    return cudaSuccess;
}

cudaError_t cudli_rt_set_valid_devices(const int *devices, int count)
{
    struct cudli_rt_thread *thread = &cudli_rt_thread;
    if (count < 0 || count > cudli_rt_devices_count || (count && !devices))
        return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(devices[i]));
    thread->candidate_count = count < CUDLI_RT_MOST_CANDIDATES ? count : CUDLI_RT_MOST_CANDIDATES;
    for (int i = 0; i < thread->candidate_count; i++)
        thread->candidates[i] = (unsigned short)devices[i];
    if (!thread->device_chosen)
        thread->device = count ? devices[0] : 0;
    return cudaSuccess;
}

static cudaError_t set_primary_flags(int device, unsigned flags)
{
    unsigned schedule = flags & CUDL_CTX_SCHED_MASK;
    if (flags & ~(unsigned)SETTABLE_FLAGS || schedule & (schedule - 1))
        return cudaErrorInvalidValue;
    /* A primary context always maps host memory, and refuses the flag that asks for it. */
    return cudli_rt_table->DevicePrimaryCtxSetFlags_v2(device, flags & ~CUDL_CTX_MAP_HOST);
}

cudaError_t cudli_rt_set_device_flags(unsigned flags)
{
    int device;
    CUDLI_RETURN_ON_ERROR(cudli_rt_get_device(&device));
    if (cudli_rt_current_context() && !cudli_rt_primary_is_current(device))
        return cudaErrorIncompatibleDriverContext;
    CUDLI_RETURN_ON_ERROR(set_primary_flags(device, flags));
    return cudli_rt_need_context();
}

cudaError_t cudli_rt_get_device_flags(unsigned *flags)
{
    int device;
    int active;
    if (!flags)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_get_device(&device));
    bool has_context = cudli_rt_current_context() != NULL;
    if (has_context && !cudli_rt_primary_is_current(device))
        return cudli_rt_table->CtxGetFlags(flags);
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->DevicePrimaryCtxGetState(device, flags, &active));
    if (active && has_context)
        cudli_rt_table->CtxGetFlags(flags);
    /* NVIDIA's library leaves this flag out while a context that was reset is current. */
    if (active || !has_context)
        *flags |= CUDL_CTX_MAP_HOST;
    return cudaSuccess;
}

cudaError_t cudli_rt_init_device(int device, unsigned device_flags, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(device));
    if (flags & cudaInitDeviceFlagsAreValid)
        CUDLI_RETURN_ON_ERROR(set_primary_flags(device, device_flags));
    return cudli_rt_primary_context(device, &(cudl_context){NULL});
}

cudaError_t cudli_rt_reset_device(void)
{
    int device;
    CUDLI_RETURN_ON_ERROR(cudli_rt_get_device(&device));
    /* A thread with no context, or with one that the program made, resets nothing. */
    if (!cudli_rt_primary_is_current(device))
        return cudaSuccess;
    return cudli_rt_reset_primary(device);
}

cudaError_t cudli_rt_enable_peer(int peer, unsigned flags)
{
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(peer, &context));
    return cudli_rt_table->CtxEnablePeerAccess(context, flags);
}

cudaError_t cudli_rt_disable_peer(int peer)
{
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(peer, &context));
    return cudli_rt_table->CtxDisablePeerAccess(context);
}
