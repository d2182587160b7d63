/* The public view of targets.h: the name and first versions of a capability's PTX target. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"

#include <cudl/compile.h>

#include <stdio.h>

cudl_status cudl_ptx_get_target(int major, int minor, cudl_ptx_target *target)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(target, "cudl_ptx_target"));
    bool plausible = major >= 0 && major < 100 && minor >= 0 && minor < 10;
    int architecture = plausible ? major * 10 + minor : 0;
    cudl_ptx_target own = {
        .ptx_version = cudli_arch_first_ptx(architecture, 0),
        .cuda_version = cudli_arch_first_cuda(architecture, 0),
    };
    if (!own.ptx_version)
        return cudli_fail(CUDL_ERROR_NOT_FOUND,
                          "%s: cudl " CUDL_VERSION
                          " knows no PTX target for capability %d.%d. PTX for "
                          "a lower one runs on it too.",
                          __func__, major, minor);
    snprintf(own.name, sizeof own.name, "sm_%d", architecture);
    cudli_sized_write(target, &own, sizeof own);
    return CUDL_SUCCESS;
}
