#include "call.h"

const cudl_table *cudli_begin_call(void)
{
    if (!cudli_error_explains(CUDL_SUCCESS))
        cudli_set_error("%s", cudl_last_error());
    return cudli_table();
}

void cudli_hint_at_context(cudl_status status)
{
    if (status != CUDL_ERROR_NOT_INITIALIZED && status != CUDL_ERROR_INVALID_CONTEXT)
        return;
    cudl_context current = NULL;
    cudli_direct.CtxGetCurrent(&current);
    if (!current && !cudli_in_forked_child)
        cudli_set_error("%s This thread has no current context; get one with "
                        "cudl_context_retain_primary() and cudl_context_push().",
                        cudl_last_error());
}

void cudli_name_failed_call(const char *call, cudl_status status)
{
    if (!call)
        return;
    cudli_error_prefix(call, status);
    cudli_hint_at_context(status);
}

cudl_status cudli_start(const char *call)
{
    static atomic_bool started;
    if (started)
        return cudli_error_prefix(call, cudli_check_process());
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(call, Init, (0), "start the driver"));
    started = true;
    return CUDL_SUCCESS;
}

cudl_status cudli_start_device(const char *call, cudl_device device)
{
    int count = 0;
    CUDLI_RETURN_ON_ERROR(cudli_start(call));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(call, DeviceGetCount, (&count), "count the devices"));
    if (device < 0 || device >= count)
        return cudli_fail(CUDL_ERROR_INVALID_DEVICE,
                          "%s: there is no device %d. The driver sees %d, numbered from 0.", call,
                          device, count);
    return CUDL_SUCCESS;
}

cudl_status cudli_device_read(const char *call, cudl_device device, int attribute, int *value)
{
    cudl_status status = cudli_begin_call()->DeviceGetAttribute(value, attribute, device);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *value = 0;
    if (status == CUDL_ERROR_INVALID_VALUE)
        return CUDL_SUCCESS;
    return cudli_fail_call(status, CUDLI_SLOT(DeviceGetAttribute),
                           "%s: cannot read attribute %d of device %d", call, attribute, device);
}
