/* What the generated NVML drop-in returns for a call that cudl cannot serve. */
#ifndef CUDLI_DROPIN_NVML_FAILURE_H
#define CUDLI_DROPIN_NVML_FAILURE_H

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include "registry/headers/nvml.h"

#include <cudl/libraries.h>

static inline nvmlReturn_t failure(cudl_status status)
{
    bool loaded = status == CUDL_ERROR_NOT_SUPPORTED || status == CUDL_ERROR_NOT_FOUND;
    return loaded ? NVML_ERROR_FUNCTION_NOT_FOUND : NVML_ERROR_DRIVER_NOT_LOADED;
}

#endif
