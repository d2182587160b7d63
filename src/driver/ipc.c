#include "call.h"

cudl_status cudl_ipc_export_memory(cudl_device_ptr address, cudl_ipc_memory_handle *handle)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(handle, (cudl_ipc_memory_handle){{0}}));
    return CUDLI_CALL(IpcGetMemHandle, (handle, address), "export the allocation at %#llx",
                      address);
}

cudl_status cudl_ipc_open_memory(const cudl_ipc_memory_handle *handle, cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(handle));
    return CUDLI_CALL(IpcOpenMemHandle_v2, (address, *handle, CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
                      "open the memory, which another live process must have exported");
}

cudl_status cudl_ipc_close_memory(cudl_device_ptr address)
{
    if (!address)
        return CUDL_SUCCESS;
    return CUDLI_CALL(IpcCloseMemHandle, (address), "close the memory at %#llx", address);
}

cudl_status cudl_ipc_export_event(cudl_event event, cudl_ipc_event_handle *handle)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(handle, (cudl_ipc_event_handle){{0}}));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return CUDLI_CALL(IpcGetEventHandle, (handle, event),
                      "export event %p, which must have CUDL_EVENT_INTERPROCESS", (void *)event);
}

cudl_status cudl_ipc_open_event(const cudl_ipc_event_handle *handle, cudl_event *event)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(event, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(handle));
    return CUDLI_CALL(IpcOpenEventHandle, (event, *handle),
                      "open the event, which another live process must have exported");
}
