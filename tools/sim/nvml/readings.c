/*
 * A simulated device's meters. Memory and clocks are the simulated driver's. The sensors, which the
 * driver knows nothing of, show an idle card in a PCIe slot, with no NVLink.
 */
#include "devices.h"

#include <time.h>

enum {
    IDLE_CELSIUS = 35,
    IDLE_FAN_PERCENT = 30,
    IDLE_MILLIWATTS = 50000,
    LIMIT_MILLIWATTS = 300000,
};

/* Defines a call that returns one value. The expression `value` may read the device's `report`. */
#define READING(call, pointer, value)                                         \
    nvmlReturn_t call(nvmlDevice_t device, pointer output)                    \
    {                                                                         \
        struct sim_device_report report;                                      \
        SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, output, &report)); \
        *output = (value);                                                    \
        return NVML_SUCCESS;                                                  \
    }

READING(nvmlDeviceGetMemoryInfo, nvmlMemory_t *,
        ((nvmlMemory_t){report.total_bytes, report.total_bytes - report.used_bytes,
                        report.used_bytes}))
READING(nvmlDeviceGetMemoryBusWidth, unsigned *,
        (unsigned)report.attributes[CUDL_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH])
READING(nvmlDeviceGetComputeMode, nvmlComputeMode_t *,
        (nvmlComputeMode_t)report.attributes[CUDL_DEVICE_ATTRIBUTE_COMPUTE_MODE])
READING(nvmlDeviceGetBrand, nvmlBrandType_t *, NVML_BRAND_NVIDIA)
READING(nvmlDeviceGetPersistenceMode, nvmlEnableState_t *, NVML_FEATURE_ENABLED)
READING(nvmlDeviceGetUtilizationRates, nvmlUtilization_t *, (nvmlUtilization_t){0})
READING(nvmlDeviceGetPerformanceState, nvmlPstates_t *, NVML_PSTATE_0)
READING(nvmlDeviceGetPowerUsage, unsigned *, IDLE_MILLIWATTS)
READING(nvmlDeviceGetPowerManagementLimit, unsigned *, LIMIT_MILLIWATTS)
READING(nvmlDeviceGetPowerManagementDefaultLimit, unsigned *, LIMIT_MILLIWATTS)
READING(nvmlDeviceGetEnforcedPowerLimit, unsigned *, LIMIT_MILLIWATTS)
READING(nvmlDeviceGetFanSpeed, unsigned *, IDLE_FAN_PERCENT)
READING(nvmlDeviceGetNumFans, unsigned *, 1)
READING(nvmlDeviceGetCurrPcieLinkGeneration, unsigned *, 4)
READING(nvmlDeviceGetMaxPcieLinkGeneration, unsigned *, 4)
READING(nvmlDeviceGetCurrPcieLinkWidth, unsigned *, 16)
READING(nvmlDeviceGetMaxPcieLinkWidth, unsigned *, 16)
READING(nvmlDeviceIsMigDeviceHandle, unsigned *, 0)
READING(nvmlDeviceGetMaxMigDeviceCount, unsigned *, 0)
READING(nvmlDeviceGetCurrentClocksThrottleReasons, unsigned long long *,
        nvmlClocksEventReasonGpuIdle)
READING(nvmlDeviceGetCurrentClocksEventReasons, unsigned long long *, nvmlClocksEventReasonGpuIdle)
READING(nvmlDeviceGetSupportedClocksThrottleReasons, unsigned long long *,
        nvmlClocksEventReasonGpuIdle)
READING(nvmlDeviceGetSupportedClocksEventReasons, unsigned long long *,
        nvmlClocksEventReasonGpuIdle)

/* Answers a call whose argument picks one of several values. `valid` says whether it picks any. */
static nvmlReturn_t answer(nvmlDevice_t device, bool valid, unsigned *output, unsigned value)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, valid ? output : NULL, &report));
    *output = value;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    nvmlMemory_t first;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(memory));
    SIM_NVML_RETURN_ON_ERROR(nvmlDeviceGetMemoryInfo(device, &first));
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    *memory = (nvmlMemory_v2_t){nvmlMemory_v2, first.total, 0, first.free, first.used};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, mhz, &report));
    int khz = report.attributes[type == NVML_CLOCK_MEM ? CUDL_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
                                                       : CUDL_DEVICE_ATTRIBUTE_CLOCK_RATE];
    return answer(device, type < NVML_CLOCK_COUNT, mhz, (unsigned)khz / 1000);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)
{
    return nvmlDeviceGetMaxClockInfo(device, type, mhz);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    return answer(device, sensor == NVML_TEMPERATURE_GPU, celsius, IDLE_CELSIUS);
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *reading)
{
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(reading));
    if (reading->version != nvmlTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return nvmlDeviceGetTemperature(device, reading->sensorType, (unsigned *)&reading->temperature);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t kind, unsigned *celsius)
{
    unsigned limit = kind == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN   ? 95
                     : kind == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN ? 90
                                                                   : 85;
    return answer(device, kind < NVML_TEMPERATURE_THRESHOLD_COUNT, celsius, limit);
}

nvmlReturn_t nvmlDeviceGetFanSpeed_v2(nvmlDevice_t device, unsigned fan, unsigned *percent)
{
    return answer(device, fan == 0, percent, IDLE_FAN_PERCENT);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
                                         unsigned *kilobytes)
{
    return answer(device, counter < NVML_PCIE_UTIL_COUNT, kilobytes, 0);
}

nvmlReturn_t nvmlDeviceGetEncoderUtilization(nvmlDevice_t device, unsigned *percent,
                                             unsigned *period_us)
{
    SIM_NVML_RETURN_ON_ERROR(answer(device, true, percent, 0));
    return answer(device, true, period_us, 200000);
}

nvmlReturn_t nvmlDeviceGetDecoderUtilization(nvmlDevice_t device, unsigned *percent,
                                             unsigned *period_us)
{
    return nvmlDeviceGetEncoderUtilization(device, percent, period_us);
}

static nvmlReturn_t read_field(unsigned id, unsigned *value)
{
    switch (id) {
    case NVML_FI_DEV_NVLINK_LINK_COUNT:
    case NVML_FI_DEV_PCIE_REPLAY_COUNTER:
        *value = 0;
        return NVML_SUCCESS;
    case NVML_FI_DEV_MEMORY_TEMP:
        *value = IDLE_CELSIUS;
        return NVML_SUCCESS;
    case NVML_FI_DEV_POWER_AVERAGE:
    case NVML_FI_DEV_POWER_INSTANT:
        *value = IDLE_MILLIWATTS;
        return NVML_SUCCESS;
    default:
        return NVML_ERROR_NOT_SUPPORTED;
    }
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, count > 0 ? fields : NULL, &report));
    for (int i = 0; i < count; i++) {
        nvmlFieldValue_t *field = &fields[i];
        field->timestamp = (long long)time(NULL) * 1000000;
        field->latencyUsec = 0;
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
        field->value.ullVal = 0;
        field->nvmlReturn = read_field(field->fieldId, &field->value.uiVal);
    }
    return NVML_SUCCESS;
}
