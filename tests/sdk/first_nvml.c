/*
 * An NVML whose only usable process list is the first version, as in the earliest 450 drivers. It
 * also has the marks of an early 535 driver, whose third version must never be called.
 */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <stdlib.h>

nvmlReturn_t nvmlInit_v2(void)
{
    return getenv("FAKE_MISMATCH") ? NVML_ERROR_LIB_RM_VERSION_MISMATCH : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                  nvmlProcessInfo_v1_t *list)
{
    (void)device;
    unsigned room = *count;
    *count = 5;
    for (unsigned i = 0; i < *count && room >= *count; i++)
        list[i] = (nvmlProcessInfo_v1_t){100 + i, 1ULL << (32 + i)};
    return room < *count ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_t *list)
{
    (void)device, (void)list;
    *count = 0;
    return NVML_ERROR_UNKNOWN;
}

nvmlReturn_t nvmlDeviceGetConfComputeMemSizeInfo(nvmlDevice_t device,
                                                 nvmlConfComputeMemSizeInfo_t *sizes)
{
    (void)device, (void)sizes;
    return NVML_ERROR_NOT_SUPPORTED;
}

/* Any handle but NULL stands for a MIG instance. */
nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *is_instance)
{
    *is_instance = device != NULL;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    (void)device;
    *current = *pending = NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceSetPowerManagementLimit(nvmlDevice_t device, unsigned milliwatts)
{
    (void)device;
    return milliwatts == 250000 ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}
