/* What the generated NVRTC drop-in returns for a call that cudl cannot serve. */
#ifndef CUDLI_DROPIN_NVRTC_FAILURE_H
#define CUDLI_DROPIN_NVRTC_FAILURE_H

#include "registry/headers/nvrtc.h"

#include <cudl/libraries.h>

/* NVRTC has no code for this. With no NVRTC, nvrtcGetErrorString() returns the cause. */
static inline nvrtcResult failure(cudl_status status)
{
    (void)status;
    return NVRTC_ERROR_INTERNAL_ERROR;
}

#endif
