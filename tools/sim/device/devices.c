/* Devices: how many there are, who they are, and which can reach each other. */
#include "core/state.h"

#include <stdio.h>

cudl_status sim_check_device(cudl_device device)
{
    return device >= 0 && device < sim.device_count ? CUDL_SUCCESS : CUDL_ERROR_INVALID_DEVICE;
}

static cudl_status check_query(const void *output, cudl_device device)
{
    return output ? sim_check_device(device) : CUDL_ERROR_INVALID_VALUE;
}

void sim_device_set_name(struct sim_device *device, const char *name)
{
    snprintf(device->name, sizeof device->name, "Simulated %s", name);
}

void sim_device_uuid(const struct sim_device *device, unsigned char uuid[16])
{
    static const char stem[] = "cudl-simulated";
    uuid[0] = (unsigned char)(0x50 + device->number);
    memcpy(uuid + 1, stem, sizeof stem);
}

bool sim_devices_are_peers(cudl_device first, cudl_device second)
{
    return first != second && !sim.no_peers;
}

cudl_status sim_cuDeviceGetCount(int *count)
{
    if (!count)
        return CUDL_ERROR_INVALID_VALUE;
    *count = sim.device_count;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGet(cudl_device *device, int ordinal)
{
    CUDLI_RETURN_ON_ERROR(check_query(device, ordinal));
    *device = ordinal;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetName(char *name, int size, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(size > 0 ? name : NULL, device));
    snprintf(name, (size_t)size, "%s", sim.devices[device].name);
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetUuid(void *uuid, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(uuid, device));
    sim_device_uuid(&sim.devices[device], uuid);
    return CUDL_SUCCESS;
}

/* A MIG instance has a UUID apart from its card's. */
cudl_status sim_cuDeviceGetUuid_v2(void *uuid, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_cuDeviceGetUuid(uuid, device));
    ((unsigned char *)uuid)[15] = strstr(sim.devices[device].name, " MIG ") != NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceTotalMem_v2(size_t *bytes, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(bytes, device));
    *bytes = sim.devices[device].total_bytes;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceTotalMem(unsigned *bytes, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(bytes, device));
    uint64_t total = sim.devices[device].total_bytes;
    *bytes = total < UINT32_MAX ? (unsigned)total : UINT32_MAX;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceComputeCapability(int *major, int *minor, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(major ? minor : NULL, device));
    *major = sim_capability(device) / 10;
    *minor = sim_capability(device) % 10;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetPCIBusId(char *text, int size, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(size > 0 ? text : NULL, device));
    int length = snprintf(text, (size_t)size, "%04X:%02X:%02X.0",
                          sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                          sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                          sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    return length < size ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

/* The text is [domain:]bus:device[.function], in hexadecimal. */
cudl_status sim_cuDeviceGetByPCIBusId(cudl_device *device, const char *text)
{
    long parts[3] = {0};
    int count = 0;
    for (char *end; device && text && count < 3; text = *end == ':' ? end + 1 : NULL) {
        memmove(parts, parts + 1, 2 * sizeof *parts);
        parts[2] = strtol(text, &end, 16);
        count += end > text;
    }
    if (count < 2)
        return CUDL_ERROR_INVALID_VALUE;
    for (cudl_device each = 0; each < sim.device_count; each++) {
        if (parts[0] == sim_attribute(each, CUDL_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID) &&
            parts[1] == sim_attribute(each, CUDL_DEVICE_ATTRIBUTE_PCI_BUS_ID) &&
            parts[2] == sim_attribute(each, CUDL_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)) {
            *device = each;
            return CUDL_SUCCESS;
        }
    }
    return CUDL_ERROR_INVALID_DEVICE;
}

cudl_status sim_cuDeviceCanAccessPeer(int *can, cudl_device device, cudl_device peer)
{
    CUDLI_RETURN_ON_ERROR(check_query(can, device));
    CUDLI_RETURN_ON_ERROR(sim_check_device(peer));
    *can = sim_devices_are_peers(device, peer);
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetP2PAttribute(int *value, int attribute, cudl_device device,
                                        cudl_device peer)
{
    CUDLI_RETURN_ON_ERROR(check_query(value, device));
    if (peer == device || sim_check_device(peer) != CUDL_SUCCESS)
        return CUDL_ERROR_INVALID_DEVICE;
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(
        CUDLI_KIND_PEER_ATTRIBUTE, attribute, CUDL_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK,
        CUDL_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED));
    *value = sim_devices_are_peers(device, peer) &&
             attribute >= CUDL_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED &&
             attribute <= CUDL_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
    return CUDL_SUCCESS;
}

/* The driver offers execution affinity only under MPS. */
cudl_status sim_cuDeviceGetExecAffinitySupport(int *supported, int type, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(check_query(supported, device));
    if (type != CUDL_EXEC_AFFINITY_TYPE_SM_COUNT)
        return CUDL_ERROR_INVALID_VALUE;
    *supported = sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MPS_ENABLED);
    return CUDL_SUCCESS;
}
