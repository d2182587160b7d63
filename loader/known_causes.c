#include "known_causes.h"

#include "base/error.h"

static const struct cudli_known_cause causes[] = {
    {CUDL_ERROR_SYSTEM_NOT_READY, CUDL_ERROR_SYSTEM_NOT_READY, CUDL_PROBLEM_FABRIC_NOT_READY,
     "The GPUs are joined by NVSwitches, which NVIDIA Fabric Manager has not set up",
     "Install Fabric Manager of the same release as the driver, and run `sudo systemctl start "
     "nvidia-fabricmanager` on the host. `nvidia-smi -q` shows the fabric's state."},
    {CUDL_ERROR_MPS_CONNECTION_FAILED, CUDL_ERROR_MPS_CLIENT_TERMINATED, CUDL_PROBLEM_MPS,
     "The Multi-Process Service (MPS) did not accept this process",
     "See the logs in /var/log/nvidia-mps. Check that nvidia-cuda-mps-control runs and has room "
     "for a client, and that CUDA_MPS_PIPE_DIRECTORY names its folder."},
    {CUDL_ERROR_DEVICE_UNAVAILABLE, CUDL_ERROR_DEVICE_UNAVAILABLE, CUDL_PROBLEM_OTHER,
     "The GPU is busy or unavailable",
     "Its compute mode may allow only one process. `nvidia-smi` shows the mode and the processes."},
    {CUDL_ERROR_DEVICE_NOT_LICENSED, CUDL_ERROR_DEVICE_NOT_LICENSED, CUDL_PROBLEM_OTHER,
     "This virtual GPU has no licence",
     "Check that the nvidia-gridd service runs and reaches its licence server."},
    {CUDL_ERROR_ECC_UNCORRECTABLE, CUDL_ERROR_ECC_UNCORRECTABLE, CUDL_PROBLEM_OTHER,
     "The GPU's memory has an uncorrectable ECC error",
     "`nvidia-smi -q -d ECC` shows it. An administrator must reset the GPU or reboot."},
};

const struct cudli_known_cause *cudli_known_cause_of(cudl_status status)
{
    for (size_t i = 0; i < CUDLI_COUNT_OF(causes); i++)
        if (status >= causes[i].first && status <= causes[i].last)
            return &causes[i];
    return NULL;
}
