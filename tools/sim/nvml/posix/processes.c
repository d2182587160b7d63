/* The processes on a simulated device. Each process has its own simulator, so it sees only itself.
 */
#include "../devices.h"

#include <errno.h>
#include <unistd.h>

/* Sets `count`, and describes this process in `own` if it is to be listed. */
static nvmlReturn_t find(nvmlDevice_t device, bool computing, unsigned *count, const void *list,
                         nvmlProcessInfo_t *own)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, count, &report));
    unsigned room = *count;
    *count = computing && report.context_count > 0;
    *own = (nvmlProcessInfo_t){(unsigned)getpid(), report.used_bytes, INVALID_GPU_INSTANCE_ID,
                               INVALID_GPU_INSTANCE_ID};
    if (room < *count)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    return list || *count == 0 ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

static nvmlReturn_t list_first(nvmlDevice_t device, bool computing, unsigned *count,
                               nvmlProcessInfo_v1_t *list)
{
    nvmlProcessInfo_t own;
    SIM_NVML_RETURN_ON_ERROR(find(device, computing, count, list, &own));
    if (list && *count)
        *list = (nvmlProcessInfo_v1_t){own.pid, own.usedGpuMemory};
    return NVML_SUCCESS;
}

static nvmlReturn_t list_later(nvmlDevice_t device, bool computing, unsigned *count,
                               nvmlProcessInfo_t *list)
{
    nvmlProcessInfo_t own;
    SIM_NVML_RETURN_ON_ERROR(find(device, computing, count, list, &own));
    if (list && *count)
        *list = own;
    return NVML_SUCCESS;
}

#define THREE_VERSIONS(call, computing)                                                   \
    nvmlReturn_t call(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_v1_t *list)   \
    {                                                                                     \
        return list_first(device, computing, count, list);                                \
    }                                                                                     \
    nvmlReturn_t call##_v2(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *list) \
    {                                                                                     \
        return list_later(device, computing, count, list);                                \
    }                                                                                     \
    nvmlReturn_t call##_v3(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *list) \
    {                                                                                     \
        return list_later(device, computing, count, list);                                \
    }

THREE_VERSIONS(nvmlDeviceGetComputeRunningProcesses, true)
THREE_VERSIONS(nvmlDeviceGetGraphicsRunningProcesses, false)
THREE_VERSIONS(nvmlDeviceGetMPSComputeRunningProcesses, false)

nvmlReturn_t nvmlSystemGetProcessName(unsigned process, char *name, unsigned size)
{
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(name));
    if (process != (unsigned)getpid())
        return NVML_ERROR_NOT_FOUND;
    return sim_nvml_copy_text(program_invocation_name, name, size);
}
