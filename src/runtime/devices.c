/* The current device, its flags, limits and peers. */
#include "runtime/call.h"

#include <limits.h>

static cudl_status about_device(cudl_status status, cudl_device device)
{
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It was given device %d.", cudl_last_error(), device);
}

cudl_status cudl_runtime_device_count(const cudl_runtime *runtime, int *count)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(count));
    *count = 0;
    return CUDLI_RUNTIME_CALL(runtime, GetDeviceCount, (count));
}

cudl_status cudl_runtime_device_get_attribute(const cudl_runtime *runtime, cudl_device device,
                                              cudl_device_attribute attribute, int *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(value));
    *value = 0;
    cudl_status status =
        CUDLI_RUNTIME_CALL(runtime, DeviceGetAttribute, (value, attribute, device));
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It asked for attribute %d of device %d.", cudl_last_error(),
                      (int)attribute, device);
}

cudl_status cudl_runtime_device_get_current(const cudl_runtime *runtime, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(device));
    *device = -1;
    return CUDLI_RUNTIME_CALL(runtime, GetDevice, (device));
}

cudl_status cudl_runtime_device_set_current(const cudl_runtime *runtime, cudl_device device)
{
    return about_device(CUDLI_RUNTIME_CALL(runtime, SetDevice, (device)), device);
}

cudl_status cudl_runtime_device_set_order(const cudl_runtime *runtime, const cudl_device *devices,
                                          size_t count)
{
    if (count > INT_MAX)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %zu devices are too many.", __func__,
                          count);
    if (count)
        CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(devices));
    /* libcudart only reads the list, though it does not declare it const. */
    return CUDLI_RUNTIME_CALL(runtime, SetValidDevices,
                              (count ? (int *)devices : NULL, (int)count));
}

cudl_status cudl_runtime_device_get_flags(const cudl_runtime *runtime, unsigned int *flags)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(flags));
    *flags = 0;
    return CUDLI_RUNTIME_CALL(runtime, GetDeviceFlags, (flags));
}

cudl_status cudl_runtime_device_set_flags(const cudl_runtime *runtime, unsigned int flags)
{
    return CUDLI_RUNTIME_CALL(runtime, SetDeviceFlags, (flags));
}

cudl_status cudl_runtime_device_get_limit(const cudl_runtime *runtime, cudl_limit limit,
                                          size_t *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(value));
    *value = 0;
    return CUDLI_RUNTIME_CALL(runtime, DeviceGetLimit, (value, limit));
}

cudl_status cudl_runtime_device_set_limit(const cudl_runtime *runtime, cudl_limit limit,
                                          size_t value)
{
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, DeviceSetLimit, (limit, value));
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It was to set limit %d to %zu.", cudl_last_error(), (int)limit,
                      value);
}

cudl_status cudl_runtime_device_synchronize(const cudl_runtime *runtime)
{
    return CUDLI_RUNTIME_CALL(runtime, DeviceSynchronize, ());
}

cudl_status cudl_runtime_device_reset(const cudl_runtime *runtime)
{
    return CUDLI_RUNTIME_CALL(runtime, DeviceReset, ());
}

cudl_status cudl_runtime_device_can_access_peer(const cudl_runtime *runtime, cudl_device device,
                                                cudl_device peer, bool *possible)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(possible));
    int answer = 0;
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, DeviceCanAccessPeer, (&answer, device, peer));
    *possible = status == CUDL_SUCCESS && answer;
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It was given devices %d and %d.", cudl_last_error(), device,
                      peer);
}

cudl_status cudl_runtime_device_enable_peer(const cudl_runtime *runtime, cudl_device peer)
{
    return about_device(CUDLI_RUNTIME_CALL(runtime, DeviceEnablePeerAccess, (peer, 0)), peer);
}

cudl_status cudl_runtime_device_disable_peer(const cudl_runtime *runtime, cudl_device peer)
{
    return about_device(CUDLI_RUNTIME_CALL(runtime, DeviceDisablePeerAccess, (peer)), peer);
}
