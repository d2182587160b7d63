/** @file
 * Sharing device memory and events with another process on the same machine.
 *
 * A handle is plain bytes, which can be sent by any means. The exporting process must keep the
 * memory or event until the other process has closed it. Every call here is thread-safe and works
 * in the current context.
 */
#ifndef CUDL_IPC_H
#define CUDL_IPC_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/**
 * Get a handle to memory from cudl_memory_allocate(). The handle stands for the whole allocation,
 * and the other process gets the address of its start.
 */
CUDL_API cudl_status cudl_ipc_export_memory(cudl_device_ptr address,
                                            cudl_ipc_memory_handle *handle);

/**
 * Map another process's memory, and enable peer access if the memory is on another device. Unmap it
 * with cudl_ipc_close_memory().
 *
 * Opening a handle that is already open needs CUDA 11.1.
 */
CUDL_API cudl_status cudl_ipc_open_memory(const cudl_ipc_memory_handle *handle,
                                          cudl_device_ptr *address);

/** Undo one cudl_ipc_open_memory(). A null address succeeds. */
CUDL_API cudl_status cudl_ipc_close_memory(cudl_device_ptr address);

/** Get a handle to an event that was made with CUDL_EVENT_INTERPROCESS. */
CUDL_API cudl_status cudl_ipc_export_event(cudl_event event, cudl_ipc_event_handle *handle);

/** Open another process's event. Free it with cudl_event_destroy(). */
CUDL_API cudl_status cudl_ipc_open_event(const cudl_ipc_event_handle *handle, cudl_event *event);

CUDL_END_DECLS

#endif
