/* Bridges for managed memory, batched copies, IPC and multicast. */
#include "bridges.h"

#include "abi/constants.h"
#include "abi/structs.h"

static cudl_status as_device(size_t slot, cudl_memory_location location, cudl_device *device)
{
    *device = CUDL_DEVICE_CPU;
    switch (location.type) {
    case CUDL_MEM_LOCATION_TYPE_HOST:
        return CUDL_SUCCESS;
    case CUDL_MEM_LOCATION_TYPE_DEVICE:
        /* The older call would take -1 for the host. */
        if (location.id < 0)
            return cudli_reject(slot, "a negative device ordinal");
        *device = location.id;
        return CUDL_SUCCESS;
    case CUDL_MEM_LOCATION_TYPE_INVALID:
        return cudli_reject(slot, "no location");
    default:
        return cudli_refuse(slot, "a location that is neither a device nor the whole host");
    }
}

static cudl_status advise_v2(cudl_device_ptr address, size_t bytes, int advice,
                             cudl_memory_location location)
{
    cudl_device device = CUDL_DEVICE_CPU;
    if (advice != CUDL_MEM_ADVISE_SET_READ_MOSTLY && advice != CUDL_MEM_ADVISE_UNSET_READ_MOSTLY &&
        advice != CUDL_MEM_ADVISE_UNSET_PREFERRED_LOCATION)
        CUDLI_RETURN_ON_ERROR(as_device(CUDLI_SLOT(MemAdvise_v2), location, &device));
    return cudli_direct.MemAdvise(address, bytes, advice, device);
}

static cudl_status prefetch_device(cudl_memory_location location, unsigned flags,
                                   cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(as_device(CUDLI_SLOT(MemPrefetchAsync_v2), location, device));
    return flags ? cudli_refuse(CUDLI_SLOT(MemPrefetchAsync_v2), "flags") : CUDL_SUCCESS;
}

static cudl_status prefetch_v2(cudl_device_ptr address, size_t bytes, cudl_memory_location location,
                               unsigned flags, cudl_stream stream)
{
    cudl_device device;
    CUDLI_RETURN_ON_ERROR(prefetch_device(location, flags, &device));
    return cudli_direct.MemPrefetchAsync(address, bytes, device, stream);
}

static cudl_status prefetch_v2_ptsz(cudl_device_ptr address, size_t bytes,
                                    cudl_memory_location location, unsigned flags,
                                    cudl_stream stream)
{
    cudl_device device;
    CUDLI_RETURN_ON_ERROR(prefetch_device(location, flags, &device));
    return cudli_direct.MemPrefetchAsync_ptsz(address, bytes, device, stream);
}

static cudl_status batch_v2(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes, size_t count,
                            void *attributes, size_t *starts, size_t attribute_count,
                            cudl_stream stream)
{
    size_t failed;
    return cudli_direct.MemcpyBatchAsync(to, from, sizes, count, attributes, starts,
                                         attribute_count, &failed, stream);
}

static cudl_status batch_v2_ptsz(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes,
                                 size_t count, void *attributes, size_t *starts,
                                 size_t attribute_count, cudl_stream stream)
{
    size_t failed;
    return cudli_direct.MemcpyBatchAsync_ptsz(to, from, sizes, count, attributes, starts,
                                              attribute_count, &failed, stream);
}

static cudl_status batch3d_v2(size_t count, void *copies, unsigned long long flags,
                              cudl_stream stream)
{
    size_t failed;
    return cudli_direct.Memcpy3DBatchAsync(count, copies, &failed, flags, stream);
}

static cudl_status batch3d_v2_ptsz(size_t count, void *copies, unsigned long long flags,
                                   cudl_stream stream)
{
    size_t failed;
    return cudli_direct.Memcpy3DBatchAsync_ptsz(count, copies, &failed, flags, stream);
}

static cudl_status open_ipc_v2(cudl_device_ptr *address, cudl_ipc_memory_handle handle,
                               unsigned flags)
{
    cudl_status status = cudli_direct.IpcOpenMemHandle(address, handle, flags);
    if (status == CUDL_ERROR_ALREADY_MAPPED)
        return cudli_refuse(CUDLI_SLOT(IpcOpenMemHandle_v2), "a handle that is open already");
    return status;
}

static const char elsewhere[] = "memory that does not lie on the given device";

static cudl_status bind_memory_v2(unsigned long long multicast, cudl_device device, size_t offset,
                                  unsigned long long memory, size_t memory_offset, size_t bytes,
                                  unsigned long long flags)
{
    struct cudli_allocation_properties properties = {0};
    CUDLI_RETURN_ON_ERROR(cudli_direct.MemGetAllocationPropertiesFromHandle(&properties, memory));
    if (properties.location.type != CUDL_MEM_LOCATION_TYPE_DEVICE ||
        properties.location.id != device)
        return cudli_refuse(CUDLI_SLOT(MulticastBindMem_v2), elsewhere);
    return cudli_direct.MulticastBindMem(multicast, offset, memory, memory_offset, bytes, flags);
}

static cudl_status bind_address_v2(unsigned long long multicast, cudl_device device, size_t offset,
                                   cudl_device_ptr address, size_t bytes, unsigned long long flags)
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

void cudli_bridge_memory(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(MemAdvise_v2, MemAdvise))
        table->MemAdvise_v2 = advise_v2;
    if (FILLS(MemPrefetchAsync_v2, MemPrefetchAsync))
        table->MemPrefetchAsync_v2 = prefetch_v2;
    if (FILLS(MemPrefetchAsync_v2_ptsz, MemPrefetchAsync_ptsz))
        table->MemPrefetchAsync_v2_ptsz = prefetch_v2_ptsz;
    if (FILLS(MemcpyBatchAsync_v2, MemcpyBatchAsync))
        table->MemcpyBatchAsync_v2 = batch_v2;
    if (FILLS(MemcpyBatchAsync_v2_ptsz, MemcpyBatchAsync_ptsz))
        table->MemcpyBatchAsync_v2_ptsz = batch_v2_ptsz;
    if (FILLS(Memcpy3DBatchAsync_v2, Memcpy3DBatchAsync))
        table->Memcpy3DBatchAsync_v2 = batch3d_v2;
    if (FILLS(Memcpy3DBatchAsync_v2_ptsz, Memcpy3DBatchAsync_ptsz))
        table->Memcpy3DBatchAsync_v2_ptsz = batch3d_v2_ptsz;
    if (FILLS(IpcOpenMemHandle_v2, IpcOpenMemHandle))
        table->IpcOpenMemHandle_v2 = open_ipc_v2;
    if (FILLS(MulticastBindMem_v2, MulticastBindMem))
        table->MulticastBindMem_v2 = bind_memory_v2;
    if (FILLS(MulticastBindAddr_v2, MulticastBindAddr))
        table->MulticastBindAddr_v2 = bind_address_v2;
}
