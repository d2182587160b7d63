#include "gpus.h"

#include "arch/arch.h"
#include "arch/targets.h"
#include "base/error.h"
#include "base/settings.h"

const char *sim_gpu_default(int release)
{
    return release >= cudli_arch_first_cuda(90, 0) ? "sm_90" : "sm_80";
}

cudl_status sim_gpu_check(int release, const cudl_architecture *architecture)
{
    int capability = architecture->major * 10 + architecture->minor;
    int since = cudli_arch_first_cuda(capability, 0);
    if (since > release)
        return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                          "a CUDA %d.%d driver does not know sm_%d, which needs CUDA %d.%d",
                          CUDLI_VERSION_PARTS(release), capability, CUDLI_VERSION_PARTS(since));
    if (!cudli_architecture_is_listed(architecture->major, architecture->minor))
        return cudli_fail(CUDL_ERROR_NOT_SUPPORTED, "no simulated driver knows sm_%d", capability);
    return CUDL_SUCCESS;
}
