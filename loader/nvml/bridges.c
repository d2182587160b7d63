/* Serves newer versions of NVML's calls through older ones. A bridge is exact, or it refuses. */
#include "results.h"
#include "state.h"
#include "uuid.h"

typedef nvmlReturn_t first_list_fn(nvmlDevice_t, unsigned *, nvmlProcessInfo_v1_t *);

static const struct cudli_nvml_table *const native = &cudli_nvml.native;

/* The first version of a process list cannot say which MIG instance a process runs on. */
static bool has_instances(nvmlDevice_t device)
{
    unsigned is_instance = 0;
    unsigned mode = NVML_DEVICE_MIG_DISABLE;
    unsigned pending;
    if (native->DeviceIsMigDeviceHandle && native->DeviceGetMigMode) {
        native->DeviceIsMigDeviceHandle(device, &is_instance);
        native->DeviceGetMigMode(device, &mode, &pending);
    }
    return is_instance || mode == NVML_DEVICE_MIG_ENABLE;
}

/* The caller's array has room for the shorter records, which are then widened from the last. */
static nvmlReturn_t list_processes(first_list_fn *list, nvmlDevice_t device, unsigned *count,
                                   nvmlProcessInfo_v2_t *processes)
{
    if (has_instances(device)) {
        cudli_set_error("This NVML cannot list the processes of a GPU in MIG mode with their "
                        "instances. Update the NVIDIA driver.");
        return NVML_ERROR_NOT_SUPPORTED;
    }
    nvmlReturn_t result = list(device, count, (nvmlProcessInfo_v1_t *)processes);
    for (size_t i = result == NVML_SUCCESS && processes ? *count : 0; i-- > 0;) {
        nvmlProcessInfo_v1_t old;
        memcpy(&old, (const char *)processes + i * sizeof old, sizeof old);
        processes[i] = (nvmlProcessInfo_v2_t){old.pid, old.usedGpuMemory, INVALID_GPU_INSTANCE_ID,
                                              INVALID_GPU_INSTANCE_ID};
    }
    return result;
}

static nvmlReturn_t compute_processes(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *list)
{
    return list_processes(native->DeviceGetComputeRunningProcesses, device, count, list);
}

static nvmlReturn_t graphics_processes(nvmlDevice_t device, unsigned *count,
                                       nvmlProcessInfo_t *list)
{
    return list_processes(native->DeviceGetGraphicsRunningProcesses, device, count, list);
}

static nvmlReturn_t mps_processes(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *list)
{
    return list_processes(native->DeviceGetMPSComputeRunningProcesses, device, count, list);
}

static nvmlReturn_t temperature(nvmlDevice_t device, nvmlTemperature_t *reading)
{
    if (!reading)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (reading->version != nvmlTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    unsigned degrees = 0;
    nvmlReturn_t result = native->DeviceGetTemperature(device, reading->sensorType, &degrees);
    if (result == NVML_SUCCESS)
        reading->temperature = (int)degrees;
    return result;
}

static nvmlReturn_t handle_by_uuid(const nvmlUUID_t *uuid, nvmlDevice_t *device)
{
    if (!uuid)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (uuid->version != nvmlUUID_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (uuid->type == NVML_UUID_TYPE_ASCII)
        return native->DeviceGetHandleByUUID(uuid->value.str, device);
    if (uuid->type != NVML_UUID_TYPE_BINARY)
        return NVML_ERROR_INVALID_ARGUMENT;
    char text[CUDLI_UUID_TEXT_SIZE];
    cudli_uuid_format("GPU", uuid->value.bytes, text);
    nvmlReturn_t result = native->DeviceGetHandleByUUID(text, device);
    /* The bytes do not say whether they name a GPU or an instance. */
    cudli_uuid_format("MIG", uuid->value.bytes, text);
    bool found = result == NVML_ERROR_NOT_FOUND &&
                 native->DeviceGetHandleByUUID(text, device) == NVML_SUCCESS;
    return found ? NVML_SUCCESS : result;
}

static nvmlReturn_t set_power_limit(nvmlDevice_t device, nvmlPowerValue_v2_t *limit)
{
    if (!limit)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (limit->version != nvmlPowerValue_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (limit->powerScope == NVML_POWER_SCOPE_GPU)
        return native->DeviceSetPowerManagementLimit(device, limit->powerValueMw);
    cudli_set_error(
        "This NVML can limit only the power of the GPU itself. Update the NVIDIA driver.");
    return NVML_ERROR_NOT_SUPPORTED;
}

#define THROUGH(newer, older, bridge)                                           \
    {                                                                           \
        CUDLI_NVML_SLOT(newer), CUDLI_NVML_SLOT(older), (cudl_entry_fn)(bridge) \
    }
#define SAME_AS(newer, older) THROUGH(newer, older, 0)

/* The first row whose older call is native serves the newer call. */
static const struct bridge {
    uint16_t newer;
    uint16_t older;
    cudl_entry_fn function; /* NULL if the older call takes the same arguments */
} bridges[] = {
    SAME_AS(DeviceGetComputeRunningProcesses_v3, DeviceGetComputeRunningProcesses_v2),
    THROUGH(DeviceGetComputeRunningProcesses_v3, DeviceGetComputeRunningProcesses,
            compute_processes),
    THROUGH(DeviceGetComputeRunningProcesses_v2, DeviceGetComputeRunningProcesses,
            compute_processes),
    SAME_AS(DeviceGetGraphicsRunningProcesses_v3, DeviceGetGraphicsRunningProcesses_v2),
    THROUGH(DeviceGetGraphicsRunningProcesses_v3, DeviceGetGraphicsRunningProcesses,
            graphics_processes),
    THROUGH(DeviceGetGraphicsRunningProcesses_v2, DeviceGetGraphicsRunningProcesses,
            graphics_processes),
    SAME_AS(DeviceGetMPSComputeRunningProcesses_v3, DeviceGetMPSComputeRunningProcesses_v2),
    THROUGH(DeviceGetMPSComputeRunningProcesses_v3, DeviceGetMPSComputeRunningProcesses,
            mps_processes),
    THROUGH(DeviceGetMPSComputeRunningProcesses_v2, DeviceGetMPSComputeRunningProcesses,
            mps_processes),
    SAME_AS(DeviceGetCurrentClocksEventReasons, DeviceGetCurrentClocksThrottleReasons),
    SAME_AS(DeviceGetSupportedClocksEventReasons, DeviceGetSupportedClocksThrottleReasons),
    SAME_AS(DeviceGetDriverModel_v2, DeviceGetDriverModel),
    SAME_AS(DeviceGetGpuInstancePossiblePlacements_v2, DeviceGetGpuInstancePossiblePlacements),
    SAME_AS(GetExcludedDeviceCount, GetBlacklistDeviceCount),
    SAME_AS(GetExcludedDeviceInfoByIndex, GetBlacklistDeviceInfoByIndex),
    THROUGH(DeviceGetTemperatureV, DeviceGetTemperature, temperature),
    THROUGH(DeviceGetHandleByUUIDV, DeviceGetHandleByUUID, handle_by_uuid),
    THROUGH(DeviceSetPowerManagementLimit_v2, DeviceSetPowerManagementLimit, set_power_limit),
};

static const struct bridge *bridge_for(size_t slot)
{
    for (size_t i = 0; i < CUDLI_COUNT_OF(bridges) && !cudli_slot_get(native, slot); i++)
        if (bridges[i].newer == slot && cudli_slot_get(native, bridges[i].older))
            return &bridges[i];
    return NULL;
}

const char *cudli_nvml_slot_via(size_t slot)
{
    const struct bridge *bridge = bridge_for(slot);
    return bridge ? cudli_row_name(&cudli_nvml_registry, bridge->older) : NULL;
}

static nvmlReturn_t apply_cap(nvmlReturn_t result, int *version)
{
    if (result == NVML_SUCCESS && *version > cudli_nvml.library.cap)
        *version = cudli_nvml.library.cap;
    return result;
}

static nvmlReturn_t capped_version(int *version)
{
    return apply_cap(native->SystemGetCudaDriverVersion(version), version);
}

static nvmlReturn_t capped_version_v2(int *version)
{
    return apply_cap(native->SystemGetCudaDriverVersion_v2(version), version);
}

static const char *error_string(nvmlReturn_t result)
{
    return cudli_nvml_result_meaning((int)result);
}

void cudli_nvml_bridge_all(void)
{
    struct cudli_nvml_table *served = &cudli_nvml.served;
    *served = *native;
    for (size_t i = 0; i < CUDLI_COUNT_OF(bridges); i++) {
        const struct bridge *bridge = &bridges[i];
        if (bridge_for(bridge->newer) == bridge)
            cudli_slot_set(served, bridge->newer,
                           bridge->function ? bridge->function
                                            : cudli_slot_get(native, bridge->older));
    }
    if (cudli_nvml.library.cap && native->SystemGetCudaDriverVersion)
        served->SystemGetCudaDriverVersion = capped_version;
    if (cudli_nvml.library.cap && native->SystemGetCudaDriverVersion_v2)
        served->SystemGetCudaDriverVersion_v2 = capped_version_v2;
    if (!served->ErrorString)
        served->ErrorString = error_string;
}
