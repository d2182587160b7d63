#include "management.h"

#include "nvml/uuid.h"
#include "registry/headers/nvml.h"

const struct cli_management *cli_management_get(void)
{
    static struct cli_management known;
    static bool asked;
    if (asked)
        return &known;
    asked = true;
    nvmlReturn_t result = nvmlInit();
    known.mismatch = result == NVML_ERROR_LIB_RM_VERSION_MISMATCH;
    if (result != NVML_SUCCESS ||
        nvmlSystemGetDriverVersion(known.release, sizeof known.release) != NVML_SUCCESS)
        known.release[0] = '\0';
    return &known;
}

/* NVML numbers devices in its own way, and ignores CUDA_VISIBLE_DEVICES; only the UUID is shared.
 */
static bool find_device(cudl_device device, nvmlDevice_t *handle)
{
    cudl_device_properties properties = {.size = sizeof properties};
    char uuid[CUDLI_UUID_TEXT_SIZE];
    if (cudl_device_get_properties(device, &properties) != CUDL_SUCCESS)
        return false;
    cudli_uuid_format("GPU", properties.uuid.bytes, uuid);
    if (nvmlDeviceGetHandleByUUID(uuid, handle) == NVML_SUCCESS)
        return true;
    cudli_uuid_format("MIG", properties.uuid.bytes, uuid);
    return nvmlDeviceGetHandleByUUID(uuid, handle) == NVML_SUCCESS;
}

long long cli_management_memory_used(cudl_device device)
{
    nvmlDevice_t handle;
    if (!cli_management_get()->release[0] || !find_device(device, &handle))
        return -1;
    /* Where the second version exists, the first counts what the driver reserves as used. */
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    nvmlMemory_t first;
    if (nvmlDeviceGetMemoryInfo_v2(handle, &memory) == NVML_SUCCESS)
        return (long long)memory.used;
    return nvmlDeviceGetMemoryInfo(handle, &first) == NVML_SUCCESS ? (long long)first.used : -1;
}
