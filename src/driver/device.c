#include "call.h"

cudl_status cudl_device_count(int *count)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(count, 0));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DeviceGetCount, (count), "count the devices"));
    if (*count == 0)
        return cudli_fail(CUDL_ERROR_NO_DEVICE,
                          "%s: the driver sees no GPU. `cudl doctor` finds the cause.", __func__);
    return CUDL_SUCCESS;
}

cudl_status cudl_device_get_name(cudl_device device, size_t capacity, char *name)
{
    if (capacity == 0)
        return CUDLI_INVALID(__func__, "capacity is 0. Any name fits in 256 bytes.");
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(name, '\0'));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    char whole[256] = "";
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DeviceGetName, (whole, (int)sizeof whole - 1, device),
                                     "read the name of device %d", device));
    strncat(name, whole, capacity - 1);
    return CUDL_SUCCESS;
}

cudl_status cudl_device_get_uuid(cudl_device device, cudl_uuid *uuid)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(uuid, (cudl_uuid){{0}}));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DeviceGetUuid_v2, (uuid, device), "read the UUID of device %d", device);
}

cudl_status cudl_device_get_attribute(cudl_device device, cudl_device_attribute attribute,
                                      int *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(value, 0));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    return CUDLI_CALL(DeviceGetAttribute, (value, attribute, device),
                      "read attribute %d of device %d", (int)attribute, device);
}

cudl_status cudl_device_find_by_pci(const char *address, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(device, -1));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(address));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return CUDLI_CALL(DeviceGetByPCIBusId, (device, address), "find a device at \"%s\"", address);
}

cudl_status cudl_device_can_access_peer(cudl_device device, cudl_device peer, bool *possible)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(possible, false));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, peer));
    int answer = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DeviceCanAccessPeer, (&answer, device, peer),
                                     "ask whether device %d reaches device %d", device, peer));
    *possible = answer != 0;
    return CUDL_SUCCESS;
}

cudl_status cudl_device_get_peer_attribute(cudl_device device, cudl_device peer,
                                           cudl_peer_attribute attribute, int *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(value, 0));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, peer));
    return CUDLI_CALL(DeviceGetP2PAttribute, (value, attribute, device, peer),
                      "read attribute %d of the link from device %d to %d", (int)attribute, device,
                      peer);
}
