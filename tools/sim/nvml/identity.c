/* Finds simulated devices, and says what each one is. */
#include "devices.h"

#include "base/error.h"
#include "nvml/uuid.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(count));
    *count = 0;
    while (sim_nvml_describe(sim_nvml_handle(*count), count, &report) == NVML_SUCCESS)
        ++*count;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount(unsigned *count)
{
    return nvmlDeviceGetCount_v2(count);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(sim_nvml_handle(index), device, &report));
    *device = sim_nvml_handle(index);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device)
{
    return nvmlDeviceGetHandleByIndex_v2(index, device);
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, index, &report));
    *index = sim_nvml_number(device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *number)
{
    return nvmlDeviceGetIndex(device, number);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, name, &report));
    return sim_nvml_copy_text(report.name, name, size);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size)
{
    struct sim_device_report report;
    char text[CUDLI_UUID_TEXT_SIZE];
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, uuid, &report));
    cudli_uuid_format("GPU", report.uuid, text);
    return sim_nvml_copy_text(text, uuid, size);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    char text[CUDLI_UUID_TEXT_SIZE];
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(uuid ? device : NULL));
    for (unsigned i = 0; nvmlDeviceGetUUID(sim_nvml_handle(i), text, sizeof text) == NVML_SUCCESS;
         i++)
        if (strcasecmp(text, uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByUUIDV(const nvmlUUID_t *uuid, nvmlDevice_t *device)
{
    char text[CUDLI_UUID_TEXT_SIZE];
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(uuid));
    if (uuid->version != nvmlUUID_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (uuid->type == NVML_UUID_TYPE_ASCII)
        return nvmlDeviceGetHandleByUUID(uuid->value.str, device);
    cudli_uuid_format("GPU", uuid->value.bytes, text);
    return nvmlDeviceGetHandleByUUID(uuid->type == NVML_UUID_TYPE_BINARY ? text : NULL, device);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, pci, &report));
    *pci = (nvmlPciInfo_t){
        .domain = (uint16_t)report.attributes[CUDL_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID],
        .bus = (uint8_t)report.attributes[CUDL_DEVICE_ATTRIBUTE_PCI_BUS_ID],
        .device = (uint8_t)report.attributes[CUDL_DEVICE_ATTRIBUTE_PCI_DEVICE_ID],
        .pciDeviceId = 0x10de, /* NVIDIA's vendor id, and no real product's */
    };
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT,
             NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(pci));
    memcpy(pci->busIdLegacy, pci->busId + 4, sizeof pci->busIdLegacy); /* a shorter domain */
    return NVML_SUCCESS;
}

/* The struct of the first two versions has no `busId`. */
nvmlReturn_t nvmlDeviceGetPciInfo_v2(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    nvmlPciInfo_t whole;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(pci));
    SIM_NVML_RETURN_ON_ERROR(nvmlDeviceGetPciInfo_v3(device, &whole));
    memcpy(pci, &whole, offsetof(nvmlPciInfo_t, busId));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    return nvmlDeviceGetPciInfo_v2(device, pci);
}

/* Takes domain:bus:device.function, with any number of digits; the domain may be left out. */
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvmlDevice_t *device)
{
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(id ? device : NULL));
    unsigned long wanted[3] = {0};
    char *end;
    for (const char *at = id;; at = end + 1) {
        memmove(wanted, wanted + 1, 2 * sizeof *wanted);
        wanted[2] = strtoul(at, &end, 16);
        if (end == at)
            return NVML_ERROR_INVALID_ARGUMENT;
        if (*end != ':')
            break;
    }
    nvmlPciInfo_t pci;
    for (unsigned i = 0; nvmlDeviceGetPciInfo_v3(sim_nvml_handle(i), &pci) == NVML_SUCCESS; i++)
        if (pci.domain == wanted[0] && pci.bus == wanted[1] && pci.device == wanted[2])
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *id, nvmlDevice_t *device)
{
    return nvmlDeviceGetHandleByPciBusId_v2(id, device);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, major ? minor : NULL, &report));
    *major = report.attributes[CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR];
    *minor = report.attributes[CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t *family)
{
    /* NVML's number for each family name in loader/arch/gpus.tsv. */
    static const char *const names[] = {
        [NVML_DEVICE_ARCH_KEPLER] = "Kepler",
        [NVML_DEVICE_ARCH_MAXWELL] = "Maxwell",
        [NVML_DEVICE_ARCH_PASCAL] = "Pascal",
        [NVML_DEVICE_ARCH_VOLTA] = "Volta",
        [NVML_DEVICE_ARCH_TURING] = "Turing",
        [NVML_DEVICE_ARCH_AMPERE] = "Ampere",
        [NVML_DEVICE_ARCH_ADA] = "Ada",
        [NVML_DEVICE_ARCH_HOPPER] = "Hopper",
        [NVML_DEVICE_ARCH_BLACKWELL] = "Blackwell",
        [NVML_DEVICE_ARCH_RUBIN] = "Rubin",
    };
    struct sim_device_report report;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_describe(device, family, &report));
    *family = NVML_DEVICE_ARCH_UNKNOWN;
    for (unsigned i = 0; i < CUDLI_COUNT_OF(names); i++)
        if (names[i] && strcmp(names[i], report.family) == 0)
            *family = i;
    return NVML_SUCCESS;
}

/* MIG is off. Only the data-centre GPUs from sm_80 on have it at all. */
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    int major;
    int minor;
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(current ? pending : NULL));
    SIM_NVML_RETURN_ON_ERROR(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
    if (major != 9 && major != 10 && !(major == 8 && minor == 0))
        return NVML_ERROR_NOT_SUPPORTED;
    *current = *pending = NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}
