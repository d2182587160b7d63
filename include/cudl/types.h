/** @file
 * The handles, callbacks and by-value structs that the driver's calls are written in.
 */
#ifndef CUDL_TYPES_H
#define CUDL_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define CUDL_BEGIN_DECLS extern "C" {
#define CUDL_END_DECLS }
#else
#define CUDL_BEGIN_DECLS
#define CUDL_END_DECLS
#endif
/* clang-format on */

/* The build defines this for the shared library alone, so that static copies stay hidden. */
#ifndef CUDL_API
#define CUDL_API
#endif

CUDL_BEGIN_DECLS

/** CUDL_SUCCESS, a driver code or one of cudl's own; see <cudl/status.h>. */
typedef int cudl_status;

/** A device's ordinal. */
typedef int cudl_device;

/** An address in the unified address space. */
typedef unsigned long long cudl_device_ptr;

/* Handles point to NVIDIA's struct tags, so they pass to and from its APIs with no cast. */
typedef struct CUarray_st *cudl_array;
typedef struct CUasyncCallbackEntry_st *cudl_async_callback_handle;
typedef struct CUIcheckpointOperation_st *cudl_checkpoint_operation;
typedef struct CUctx_st *cudl_context;
typedef struct CUcoredumpCallbackEntry_st *cudl_coredump_callback_handle;
typedef struct CUeglStreamConnection_st *cudl_egl_connection;
typedef struct CUevent_st *cudl_event;
typedef struct CUextMemory_st *cudl_external_memory;
typedef struct CUextSemaphore_st *cudl_external_semaphore;
typedef struct CUfunc_st *cudl_function;
typedef struct CUgraph_st *cudl_graph;
typedef struct CUgraphExec_st *cudl_graph_exec;
typedef struct CUgraphNode_st *cudl_graph_node;
typedef struct CUgraphicsResource_st *cudl_graphics_resource;
typedef struct CUgreenCtx_st *cudl_green_context;
typedef struct CUlib_st *cudl_library;
typedef struct CUkern_st *cudl_library_kernel;
typedef struct CUlinkState_st *cudl_link_state;
typedef struct CUlogsCallbackEntry_st *cudl_logs_callback_handle;
typedef struct CUmemPoolHandle_st *cudl_memory_pool;
typedef struct CUmipmappedArray_st *cudl_mipmapped_array;
typedef struct CUmod_st *cudl_module;
typedef struct CUdevResourceDesc_st *cudl_resource_description;
typedef struct CUstream_st *cudl_stream;
typedef struct CUsurfref_st *cudl_surface_reference;
typedef struct CUtexref_st *cudl_texture_reference;
typedef struct CUuserObject_st *cudl_user_object;

/** Extents along x, y and z. */
typedef struct cudl_dim3 {
    unsigned int x;
    unsigned int y;
    unsigned int z;
} cudl_dim3;

/** Names device memory to another process. Layout of CUipcMemHandle. */
typedef struct cudl_ipc_memory_handle {
    char bytes[64]; /* reserved */
} cudl_ipc_memory_handle;

/** Names an event to another process. Layout of CUipcEventHandle. */
typedef struct cudl_ipc_event_handle {
    char bytes[64]; /* reserved */
} cudl_ipc_event_handle;

/** Where memory lies: a CUDL_MEM_LOCATION_TYPE_* and its number. Layout of CUmemLocation. */
typedef struct cudl_memory_location {
    int type; /* type */
    int id;   /* id */
} cudl_memory_location;

/** An EGL frame, which cudl passes on without looking inside. Layout of CUeglFrame. */
typedef struct cudl_egl_frame {
    void *planes[3]; /* frame */
    unsigned int description[10];
} cudl_egl_frame;

/** Runs on the host, in stream order. It must not call the driver. */
typedef void (*cudl_host_fn)(void *user);

/** Like cudl_host_fn, but also runs after a fault, which it is told of. */
typedef void (*cudl_stream_callback)(cudl_stream stream, cudl_status status, void *user);

/** Gives a kernel's dynamic shared memory for a block size. */
typedef size_t (*cudl_shared_memory_fn)(int block_size);

/* Callbacks of calls that only the table offers. */
typedef void (*cudl_async_callback)(void *info, void *user, cudl_async_callback_handle handle);
typedef void (*cudl_coredump_callback)(void *user, int process, cudl_device device);
typedef void (*cudl_logs_callback)(void *user, int level, char *message, size_t length);
typedef cudl_status (*cudl_recapture_callback)(void *user, cudl_graph_node node, const void *before,
                                               const void *after, int outcome);
typedef int (*cudl_vdpau_lookup_fn)(unsigned int device, unsigned int id, void **function);

CUDL_END_DECLS

#endif
