/* Gives each call a live context: retains primary contexts, and revives them after a reset. */
#include "images.h"

cudl_context cudli_rt_current_context(void)
{
    cudl_context context = NULL;
    cudli_rt_table->CtxGetCurrent(&context);
    return context;
}

int cudli_rt_device_of_primary(cudl_context context)
{
    for (int i = 0; i < cudli_rt_devices_count; i++) {
        if (cudli_rt_devices[i].primary == context)
            return i;
    }
    /* Other code may have left a primary context current, and ended it, before the runtime saw it.
     * The driver tells a primary context's handle only to a caller that retains the context. */
    for (int i = 0; i < cudli_rt_devices_count; i++) {
        cudl_context primary;
        if (cudli_rt_devices[i].primary ||
            cudli_rt_table->DevicePrimaryCtxRetain(&primary, i) != CUDL_SUCCESS)
            continue;
        cudli_rt_devices[i].primary = primary;
        cudli_rt_table->DevicePrimaryCtxRelease_v2(i);
        if (primary == context)
            return i;
    }
    return -1;
}

static cudaError_t retain_primary(int ordinal, struct cudli_rt_device *device)
{
    unsigned flags;
    int active = 0;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->DevicePrimaryCtxGetState(ordinal, &flags, &active));
    if (active && device->retained)
        return cudaSuccess;
    /* A reset leaves the references as they were, and only a new one revives the context. */
    if (device->retained)
        cudli_rt_table->DevicePrimaryCtxRelease_v2(ordinal);
    device->retained = false;
    cudl_context primary;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->DevicePrimaryCtxRetain(&primary, ordinal));
    device->primary = primary;
    device->retained = true;
    return cudaSuccess;
}

cudaError_t cudli_rt_primary_context(int ordinal, cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(ordinal));
    if (cudli_rt_in_child)
        return cudaErrorInitializationError;
    struct cudli_rt_device *device = &cudli_rt_devices[ordinal];
    pthread_mutex_lock(&device->lock);
    cudaError_t status = retain_primary(ordinal, device);
    pthread_mutex_unlock(&device->lock);
    *context = device->primary;
    return status;
}

cudaError_t cudli_rt_reset_primary(int ordinal)
{
    struct cudli_rt_device *device = &cudli_rt_devices[ordinal];
    pthread_mutex_lock(&device->lock);
    if (atomic_exchange(&device->retained, false))
        cudli_rt_table->DevicePrimaryCtxRelease_v2(ordinal);
    cudaError_t status = cudli_rt_table->DevicePrimaryCtxReset_v2(ordinal);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/*
 * If other code made the primary context current, the runtime takes its own reference. Then that
 * code's release does not end the context, and the runtime knows the handle after a reset.
 */
static void share_primary(int ordinal)
{
    struct cudli_rt_device *device = &cudli_rt_devices[ordinal];
    unsigned flags;
    int active = 0;
    cudl_context primary;
    pthread_mutex_lock(&device->lock);
    if (!device->retained)
        cudli_rt_table->DevicePrimaryCtxGetState(ordinal, &flags, &active);
    if (active && cudli_rt_table->DevicePrimaryCtxRetain(&primary, ordinal) == CUDL_SUCCESS) {
        device->primary = primary;
        device->retained = primary == cudli_rt_current_context();
        if (!device->retained)
            cudli_rt_table->DevicePrimaryCtxRelease_v2(ordinal);
    }
    pthread_mutex_unlock(&device->lock);
}

bool cudli_rt_primary_is_current(int ordinal)
{
    cudl_context current = cudli_rt_current_context();
    if (current && !cudli_rt_devices[ordinal].primary)
        share_primary(ordinal);
    return current && current == cudli_rt_devices[ordinal].primary;
}

/* Notes that the context with this id, which is current, is the thread's from now on. */
static cudaError_t use_context(uint64_t id)
{
    int ordinal;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->CtxGetDevice(&ordinal));
    cudli_rt_thread.context_id = id;
    cudli_rt_thread.device = ordinal;
    cudli_rt_thread.device_chosen = true;
    if (cudli_rt_devices[ordinal].known_context != id) {
        share_primary(ordinal);
        cudli_rt_prepare_images();
        cudli_rt_devices[ordinal].known_context = id;
    }
    cudli_rt_thread.in_primary = cudli_rt_current_context() == cudli_rt_devices[ordinal].primary;
    return cudaSuccess;
}

static bool is_missing_or_dead(cudaError_t status)
{
    return status == CUDL_ERROR_INVALID_CONTEXT || status == CUDL_ERROR_CONTEXT_IS_DESTROYED;
}

static cudaError_t enter_context(cudl_context context)
{
    uint64_t id;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->CtxSetCurrent(context));
    CUDLI_RETURN_ON_ERROR(cudli_rt_context_id(&id));
    return id == cudli_rt_thread.context_id ? cudaSuccess : use_context(id);
}

cudaError_t cudli_rt_enter_device(int ordinal)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(ordinal));
    cudl_context primary = cudli_rt_devices[ordinal].primary;
    cudaError_t status = primary && cudli_rt_devices[ordinal].retained ? enter_context(primary)
                                                                       : CUDL_ERROR_INVALID_CONTEXT;
    if (!is_missing_or_dead(status))
        return status;
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(ordinal, &primary));
    return enter_context(primary);
}

/* A thread that chose no device takes the first whose compute mode admits it. */
static cudaError_t enter_default_device(void)
{
    const struct cudli_rt_thread *thread = &cudli_rt_thread;
    if (thread->device_chosen)
        return cudli_rt_enter_device(thread->device);
    int count = thread->candidate_count ? thread->candidate_count : cudli_rt_devices_count;
    for (int i = 0; i < count; i++) {
        int ordinal = thread->candidate_count ? thread->candidates[i] : i;
        cudaError_t status = cudli_rt_enter_device(ordinal);
        /* Drivers before 11.7 say "invalid device" of one that another process holds. */
        if (status != cudaErrorDevicesUnavailable && status != cudaErrorInvalidDevice)
            return status;
    }
    return cudaErrorDevicesUnavailable;
}

__attribute__((noinline)) static cudaError_t change_context(cudaError_t status, uint64_t id)
{
    if (!is_missing_or_dead(status))
        return status == cudaSuccess ? use_context(id) : status;
    cudl_context current = cudli_rt_current_context();
    if (!current)
        return enter_default_device();
    int ordinal = cudli_rt_device_of_primary(current);
    return ordinal < 0 ? status : cudli_rt_enter_device(ordinal);
}

cudaError_t cudli_rt_need_context(void)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_driver());
    uint64_t id = 0;
    cudaError_t status = cudli_rt_context_id(&id);
    if (status == cudaSuccess && id == cudli_rt_thread.context_id)
        return cudaSuccess;
    return change_context(status, id);
}
