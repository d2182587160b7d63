/* Bridges for memory pools, IPC and multicast. */
#include "bridges.h"

/* Before CUDA 13.0, only pinned memory on a device has a default pool and a current one. */
static cudl_status require_device_pool(size_t slot, const cudl_memory_location *location, int type)
{
    bool pinned = type == CUDL_MEM_ALLOCATION_TYPE_PINNED;
    if (!location || (!pinned && type != CUDL_MEM_ALLOCATION_TYPE_MANAGED) ||
        (pinned && location->type == CUDL_MEM_LOCATION_TYPE_INVALID))
        return cudli_reject(slot, "an invalid location or type");
    if (!pinned || location->type != CUDL_MEM_LOCATION_TYPE_DEVICE)
        return cudli_refuse(slot, "a pool other than a device's pinned memory");
    return cudli_require_location(slot, *location);
}

cudl_status cudli_bridge_get_default_pool(cudl_memory_pool *pool, void *given, int type)
{
    const cudl_memory_location *location = given;
    CUDLI_RETURN_ON_ERROR(require_device_pool(CUDLI_SLOT(MemGetDefaultMemPool), location, type));
    return cudli_direct.DeviceGetDefaultMemPool(pool, location->id);
}

cudl_status cudli_bridge_get_pool(cudl_memory_pool *pool, void *given, int type)
{
    const cudl_memory_location *location = given;
    CUDLI_RETURN_ON_ERROR(require_device_pool(CUDLI_SLOT(MemGetMemPool), location, type));
    return cudli_direct.DeviceGetMemPool(pool, location->id);
}

cudl_status cudli_bridge_set_pool(void *given, int type, cudl_memory_pool pool)
{
    const cudl_memory_location *location = given;
    CUDLI_RETURN_ON_ERROR(require_device_pool(CUDLI_SLOT(MemSetMemPool), location, type));
    return cudli_direct.DeviceSetMemPool(location->id, pool);
}

cudl_status cudli_bridge_open_ipc_handle(cudl_device_ptr *address, cudl_ipc_memory_handle handle,
                                         unsigned flags)
{
    cudl_status status = cudli_direct.IpcOpenMemHandle(address, handle, flags);
    if (status == CUDL_ERROR_ALREADY_MAPPED)
        return cudli_refuse(CUDLI_SLOT(IpcOpenMemHandle_v2), "a handle that is open already");
    return status;
}

static const char elsewhere[] = "memory that does not lie on the given device";

cudl_status cudli_bridge_bind_memory(unsigned long long multicast, cudl_device device,
                                     size_t offset, unsigned long long memory, size_t memory_offset,
                                     size_t bytes, unsigned long long flags)
{
    struct cudli_allocation_properties properties = {0};
    CUDLI_RETURN_ON_ERROR(cudli_direct.MemGetAllocationPropertiesFromHandle(&properties, memory));
    if (properties.location.type != CUDL_MEM_LOCATION_TYPE_DEVICE ||
        properties.location.id != device)
        return cudli_refuse(CUDLI_SLOT(MulticastBindMem_v2), elsewhere);
    return cudli_direct.MulticastBindMem(multicast, offset, memory, memory_offset, bytes, flags);
}

cudl_status cudli_bridge_bind_address(unsigned long long multicast, cudl_device device,
                                      size_t offset, cudl_device_ptr address, size_t bytes,
                                      unsigned long long flags)
{
    int type = 0;
    int owner = 0;
    CUDLI_RETURN_ON_ERROR(
        cudli_direct.PointerGetAttribute(&type, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    CUDLI_RETURN_ON_ERROR(
        cudli_direct.PointerGetAttribute(&owner, CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address));
    if (type != CUDL_MEMORYTYPE_DEVICE || owner != device)
        return cudli_refuse(CUDLI_SLOT(MulticastBindAddr_v2), elsewhere);
    return cudli_direct.MulticastBindAddr(multicast, offset, address, bytes, flags);
}
