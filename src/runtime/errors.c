/* libcudart's errors, and what they are in cudl's terms. */
#include "runtime/call.h"

#include "base/settings.h"

#include <string.h>

/* The codes that libcudart shares with the driver have the driver's values. */
static cudl_status nearest_status(int code)
{
    switch (code) {
    case CUDLI_cudaErrorInvalidConfiguration:
    case CUDLI_cudaErrorInvalidPitchValue:
    case CUDLI_cudaErrorInvalidHostPointer:
    case CUDLI_cudaErrorInvalidDevicePointer:
    case CUDLI_cudaErrorInvalidMemcpyDirection:
        return CUDL_ERROR_INVALID_VALUE;
    case CUDLI_cudaErrorInvalidSymbol:
        return CUDL_ERROR_NOT_FOUND;
    case CUDLI_cudaErrorIncompatibleDriverContext:
        return CUDL_ERROR_INVALID_CONTEXT;
    case CUDLI_cudaErrorInvalidDeviceFunction:
        return CUDL_ERROR_INVALID_HANDLE;
    default:
        return strcmp(cudl_status_name(code), "unknown") != 0 ? code : CUDL_ERROR_UNKNOWN;
    }
}

static cudl_status explain_driver(const cudl_runtime *runtime)
{
    int driver = 0;
    if (runtime->table.DriverGetVersion(&driver) != 0 || driver == 0)
        return cudli_fail(CUDL_ERROR_NO_DRIVER,
                          "%s libcudart found no NVIDIA driver that it can use. Run `cudl doctor`.",
                          cudl_last_error());
    return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                      "%s %s is of CUDA %d, and the driver is CUDA %d.%d. Update the NVIDIA "
                      "driver, or use an older libcudart.",
                      cudl_last_error(), runtime->path, runtime->major,
                      CUDLI_VERSION_PARTS(driver));
}

cudl_status cudli_runtime_fail(const cudl_runtime *runtime, int code, const char *caller,
                               const char *symbol)
{
    cudli_set_error("%s: %s failed with %s (%d): %s.", caller, symbol,
                    cudl_runtime_error_name(runtime, code), code,
                    cudl_runtime_error_description(runtime, code));
    if (code == CUDLI_cudaErrorInsufficientDriver)
        return explain_driver(runtime);
    return nearest_status(code);
}

void cudli_runtime_forget(const cudl_runtime *runtime, int code)
{
    if (runtime->table.PeekAtLastError() == code)
        runtime->table.GetLastError();
}

cudl_status cudl_runtime_error_peek(const cudl_runtime *runtime, int *code)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(code));
    *code = runtime ? runtime->table.PeekAtLastError() : 0;
    return CUDLI_RUNTIME_NEED(runtime);
}

cudl_status cudl_runtime_error_take(const cudl_runtime *runtime, int *code)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(code));
    *code = runtime ? runtime->table.GetLastError() : 0;
    return CUDLI_RUNTIME_NEED(runtime);
}

const char *cudl_runtime_error_name(const cudl_runtime *runtime, int code)
{
    const char *name = runtime ? runtime->table.GetErrorName(code) : NULL;
    return name ? name : "unknown";
}

const char *cudl_runtime_error_description(const cudl_runtime *runtime, int code)
{
    const char *description = runtime ? runtime->table.GetErrorString(code) : NULL;
    return description ? description : "unknown";
}
