/** @file
 * Calls a shared libcudart of CUDA 11, 12 or 13, with one signature for all three.
 *
 * This header is for plugins and tools that work inside a runtime-API program. To run such a
 * program on older drivers, link cudl's own libcudart instead (pkg-config cudl-cudart13).
 *
 * cudl can adopt only a shared libcudart. nvcc links a static one by default, which exports
 * nothing, and a second copy does not know the program's kernels. Build with `nvcc -cudart shared`.
 *
 * NVIDIA's libcudart loads the driver itself, so its calls get no bridge, cap or trace, and cannot
 * run on the simulator. Streams, events and device ordinals can be passed to the rest of cudl.
 *
 * Every call is thread-safe, and works on the calling thread's current device. A failure returns
 * the nearest cudl_status, and cudl_last_error() has libcudart's own name and code for the error.
 */
#ifndef CUDL_RUNTIME_H
#define CUDL_RUNTIME_H

#include <cudl/context.h>
#include <cudl/device.h>
#include <cudl/event.h>
#include <cudl/launch.h>
#include <cudl/memory.h>
#include <cudl/module.h>
#include <cudl/stream.h>

CUDL_BEGIN_DECLS

/** One copy of libcudart. */
typedef struct cudl_runtime cudl_runtime;

/** Which libcudart to use. Set at most one field. */
typedef struct cudl_runtime_options {
    size_t size;      /**< sizeof(cudl_runtime_options). */
    const char *path; /**< This file, or this name as the system loader finds it. */
    const char *root; /**< A toolkit's folder, in which to search for libcudart. */
} cudl_runtime_options;

/**
 * Open a libcudart. Free the handle with cudl_runtime_close(). `options` may be NULL.
 *
 * By default, cudl adopts the first libcudart that the process has loaded. If there is none, it
 * loads one that the driver supports, from cudl_toolkit_find() or else from the system loader.
 * The driver is not initialised. Fails with CUDL_ERROR_NO_TOOLKIT or CUDL_ERROR_VERSION_MISMATCH.
 */
CUDL_API cudl_status cudl_runtime_open(const cudl_runtime_options *options, cudl_runtime **runtime);

/** Free a handle that no thread is using. libcudart stays loaded, and keeps its resources. */
CUDL_API void cudl_runtime_close(cudl_runtime *runtime);

/** A copy of libcudart. */
typedef struct cudl_runtime_info {
    size_t size;      /**< Set to sizeof(cudl_runtime_info) before the call. */
    const char *path; /**< The library's file. Valid until the handle is closed. */
    int major;        /**< 11, 12 or 13. */
    bool adopted;     /**< The process had loaded it before this handle was opened. */
    bool reserved[3]; /**< Zero. */
} cudl_runtime_info;

/** Describe the library that the handle opened. This makes no call to libcudart. */
CUDL_API cudl_status cudl_runtime_get_info(const cudl_runtime *runtime, cudl_runtime_info *info);

/** Get libcudart's version, such as 12040. libcudart 11 may initialise the driver to answer. */
CUDL_API cudl_status cudl_runtime_get_version(const cudl_runtime *runtime, int *version);

/** Get the driver's version as libcudart sees it, or 0 if it finds no driver. */
CUDL_API cudl_status cudl_runtime_get_driver_version(const cudl_runtime *runtime, int *version);

/** Get any other export, or CUDL_ERROR_NOT_FOUND. Its signature may depend on the major version. */
CUDL_API cudl_status cudl_runtime_get_symbol(const cudl_runtime *runtime, const char *symbol,
                                             void **address);

/* ---- Errors ---- */

/** Get this thread's last cudaError_t, such as that of a `<<<>>>` launch, or 0. */
CUDL_API cudl_status cudl_runtime_error_peek(const cudl_runtime *runtime, int *code);

/** Get this thread's last cudaError_t, and reset it to 0. */
CUDL_API cudl_status cudl_runtime_error_take(const cudl_runtime *runtime, int *code);

/** libcudart's name for a cudaError_t. Never NULL, and static. */
CUDL_API const char *cudl_runtime_error_name(const cudl_runtime *runtime, int code);

/** libcudart's phrase for a cudaError_t. Never NULL, and static. */
CUDL_API const char *cudl_runtime_error_description(const cudl_runtime *runtime, int code);

/* ---- Devices. A call that returns a device sets it to -1 on failure. ---- */

/** Count the devices. With none: 0, and CUDL_ERROR_NO_DEVICE or CUDL_ERROR_NO_DRIVER. */
CUDL_API cudl_status cudl_runtime_device_count(const cudl_runtime *runtime, int *count);

/** Get a device's properties as cudl_device_get_properties() does, for any major version. */
CUDL_API cudl_status cudl_runtime_device_get_properties(const cudl_runtime *runtime,
                                                        cudl_device device,
                                                        cudl_device_properties *properties);

/** Get one attribute of a device. */
CUDL_API cudl_status cudl_runtime_device_get_attribute(const cudl_runtime *runtime,
                                                       cudl_device device,
                                                       cudl_device_attribute attribute, int *value);

/**
 * Have libcudart choose the device nearest to `wanted`, where a zero field asks for nothing.
 *
 * The chosen device may not meet every wish. For hard requirements, use cudl_device_choose().
 */
CUDL_API cudl_status cudl_runtime_device_choose(const cudl_runtime *runtime,
                                                const cudl_device_properties *wanted,
                                                cudl_device *device);

/** Get this thread's current device. */
CUDL_API cudl_status cudl_runtime_device_get_current(const cudl_runtime *runtime,
                                                     cudl_device *device);

/** Set this thread's current device, which makes its primary context current. */
CUDL_API cudl_status cudl_runtime_device_set_current(const cudl_runtime *runtime,
                                                     cudl_device device);

/** List the devices to try, in order, when a thread has set none. A count of 0 means all. */
CUDL_API cudl_status cudl_runtime_device_set_order(const cudl_runtime *runtime,
                                                   const cudl_device *devices, size_t count);

/** Get the current device's cudl_context_flags. */
CUDL_API cudl_status cudl_runtime_device_get_flags(const cudl_runtime *runtime,
                                                   unsigned int *flags);

/** Set the current device's cudl_context_flags. */
CUDL_API cudl_status cudl_runtime_device_set_flags(const cudl_runtime *runtime, unsigned int flags);

/** Get a limit of the current device. */
CUDL_API cudl_status cudl_runtime_device_get_limit(const cudl_runtime *runtime, cudl_limit limit,
                                                   size_t *value);

/** Set a limit of the current device. The driver may round the value. */
CUDL_API cudl_status cudl_runtime_device_set_limit(const cudl_runtime *runtime, cudl_limit limit,
                                                   size_t value);

/** Wait for all work of the current device. */
CUDL_API cudl_status cudl_runtime_device_synchronize(const cudl_runtime *runtime);

/** Reset the current device's primary context. Every library loses what it had allocated there. */
CUDL_API cudl_status cudl_runtime_device_reset(const cudl_runtime *runtime);

/** Whether `device` can be given access to the memory of `peer`. */
CUDL_API cudl_status cudl_runtime_device_can_access_peer(const cudl_runtime *runtime,
                                                         cudl_device device, cudl_device peer,
                                                         bool *possible);

/** Let the current device access the memory of `peer`. The reverse needs its own call. */
CUDL_API cudl_status cudl_runtime_device_enable_peer(const cudl_runtime *runtime, cudl_device peer);

/** Undo cudl_runtime_device_enable_peer(). */
CUDL_API cudl_status cudl_runtime_device_disable_peer(const cudl_runtime *runtime,
                                                      cudl_device peer);

/* ---- Memory. Addresses are pointers, as in libcudart, and tell the direction of a copy. ---- */

/** Get the current device's free and total bytes. Either may be NULL. */
CUDL_API cudl_status cudl_runtime_memory_get_info(const cudl_runtime *runtime, size_t *free_bytes,
                                                  size_t *total_bytes);

/** Allocate device memory, for cudl_runtime_memory_free(). For 0 bytes, the address is NULL. */
CUDL_API cudl_status cudl_runtime_memory_allocate(const cudl_runtime *runtime, size_t bytes,
                                                  void **memory);

/** Allocate `height` rows of device memory, `*pitch` bytes apart and aligned for any access. */
CUDL_API cudl_status cudl_runtime_memory_allocate_pitched(const cudl_runtime *runtime,
                                                          size_t width_bytes, size_t height,
                                                          void **memory, size_t *pitch);

/** Allocate managed memory. `flags` are cudl_attach_flags, and 0 means global. */
CUDL_API cudl_status cudl_runtime_memory_allocate_managed(const cudl_runtime *runtime, size_t bytes,
                                                          unsigned int flags, void **memory);

/** Free device or managed memory. NULL succeeds. */
CUDL_API cudl_status cudl_runtime_memory_free(const cudl_runtime *runtime, void *memory);

/** Allocate pinned host memory with cudl_host_allocate_flags, for cudl_runtime_host_free(). */
CUDL_API cudl_status cudl_runtime_host_allocate(const cudl_runtime *runtime, size_t bytes,
                                                unsigned int flags, void **memory);

/** Free pinned host memory. NULL succeeds. */
CUDL_API cudl_status cudl_runtime_host_free(const cudl_runtime *runtime, void *memory);

/** Pin the caller's memory, with cudl_host_register_flags. Unregister it before freeing it. */
CUDL_API cudl_status cudl_runtime_host_register(const cudl_runtime *runtime, void *memory,
                                                size_t bytes, unsigned int flags);

/** Undo cudl_runtime_host_register(). NULL succeeds. */
CUDL_API cudl_status cudl_runtime_host_unregister(const cudl_runtime *runtime, void *memory);

/** Copy between any two addresses: of the host, of one device, or of two. */
CUDL_API cudl_status cudl_runtime_memory_copy(const cudl_runtime *runtime, void *to,
                                              const void *from, size_t bytes);

/** Queue a copy on `stream`. Host memory must stay valid until the copy has run. */
CUDL_API cudl_status cudl_runtime_memory_copy_async(const cudl_runtime *runtime, void *to,
                                                    const void *from, size_t bytes,
                                                    cudl_stream stream);

/** Copy `height` rows of `width_bytes`, which lie a pitch apart at each end. */
CUDL_API cudl_status cudl_runtime_memory_copy_rows(const cudl_runtime *runtime, void *to,
                                                   size_t to_pitch, const void *from,
                                                   size_t from_pitch, size_t width_bytes,
                                                   size_t height);

/** Queue a copy of rows on `stream`. Host memory must stay valid until the copy has run. */
CUDL_API cudl_status cudl_runtime_memory_copy_rows_async(const cudl_runtime *runtime, void *to,
                                                         size_t to_pitch, const void *from,
                                                         size_t from_pitch, size_t width_bytes,
                                                         size_t height, cudl_stream stream);

/** Set `bytes` bytes of device memory to `value`. */
CUDL_API cudl_status cudl_runtime_memory_fill(const cudl_runtime *runtime, void *memory,
                                              unsigned char value, size_t bytes);

/** Queue a fill of device memory on `stream`. */
CUDL_API cudl_status cudl_runtime_memory_fill_async(const cudl_runtime *runtime, void *memory,
                                                    unsigned char value, size_t bytes,
                                                    cudl_stream stream);

/** Move managed memory to a device, or to the host for CUDL_DEVICE_CPU, in stream order. */
CUDL_API cudl_status cudl_runtime_memory_prefetch(const cudl_runtime *runtime, const void *memory,
                                                  size_t bytes, cudl_device device,
                                                  cudl_stream stream);

/* ---- Streams and events. NULL is the legacy default stream. Destroying NULL succeeds. ---- */

/** Create a stream with cudl_stream_flags, for cudl_runtime_stream_destroy(). */
CUDL_API cudl_status cudl_runtime_stream_create(const cudl_runtime *runtime, unsigned int flags,
                                                int priority, cudl_stream *stream);

/** Destroy a stream. Its pending work still runs. */
CUDL_API cudl_status cudl_runtime_stream_destroy(const cudl_runtime *runtime, cudl_stream stream);

/** Wait for all of a stream's work. */
CUDL_API cudl_status cudl_runtime_stream_synchronize(const cudl_runtime *runtime,
                                                     cudl_stream stream);

/** Whether all of a stream's work has run. Pending work is no error. */
CUDL_API cudl_status cudl_runtime_stream_query(const cudl_runtime *runtime, cudl_stream stream,
                                               bool *done);

/** Make later work on `stream` wait until `event`'s latest record has run. */
CUDL_API cudl_status cudl_runtime_stream_wait_event(const cudl_runtime *runtime, cudl_stream stream,
                                                    cudl_event event);

/** Call `function` on a thread of the driver, in stream order. */
CUDL_API cudl_status cudl_runtime_stream_add_host_function(const cudl_runtime *runtime,
                                                           cudl_stream stream,
                                                           cudl_host_fn function, void *user);

/** Create an event with cudl_event_flags, for cudl_runtime_event_destroy(). */
CUDL_API cudl_status cudl_runtime_event_create(const cudl_runtime *runtime, unsigned int flags,
                                               cudl_event *event);

/** Destroy an event, even a pending one. */
CUDL_API cudl_status cudl_runtime_event_destroy(const cudl_runtime *runtime, cudl_event event);

/** Record `event`, which completes when all work queued on `stream` so far has run. */
CUDL_API cudl_status cudl_runtime_event_record(const cudl_runtime *runtime, cudl_event event,
                                               cudl_stream stream);

/** Whether the work before the event's latest record has run. Pending work is no error. */
CUDL_API cudl_status cudl_runtime_event_query(const cudl_runtime *runtime, cudl_event event,
                                              bool *done);

/** Wait until the work before the event's latest record has run. */
CUDL_API cudl_status cudl_runtime_event_synchronize(const cudl_runtime *runtime, cudl_event event);

/** Get the time between two events, or CUDL_ERROR_NOT_READY if one is pending. */
CUDL_API cudl_status cudl_runtime_event_get_elapsed(const cudl_runtime *runtime, cudl_event start,
                                                    cudl_event end, float *milliseconds);

/* ---- Kernels. A kernel is the host address of a __global__ function of this libcudart. ---- */

/** One launch. In `grid` and `block`, a y or z of 0 means 1. */
typedef struct cudl_runtime_launch_config {
    size_t size;         /**< sizeof(cudl_runtime_launch_config). */
    const void *kernel;  /**< The kernel. */
    cudl_dim3 grid;      /**< Blocks. */
    cudl_dim3 block;     /**< Threads of a block. */
    size_t shared_bytes; /**< Dynamic shared memory of a block. */
    void **arguments;    /**< A pointer to each argument. They are copied at the launch. */
    unsigned int flags;  /**< cudl_launch_flags. */
    int reserved;        /**< Zero. */
} cudl_runtime_launch_config;

/** Launch a kernel in stream order. */
CUDL_API cudl_status cudl_runtime_launch(const cudl_runtime *runtime,
                                         const cudl_runtime_launch_config *config,
                                         cudl_stream stream);

/**
 * Get an attribute, up to CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE. The cluster
 * attributes need libcudart 12. A later attribute returns CUDL_ERROR_NOT_SUPPORTED.
 */
CUDL_API cudl_status cudl_runtime_function_get_attribute(const cudl_runtime *runtime,
                                                         const void *kernel,
                                                         cudl_function_attribute attribute,
                                                         int *value);

/** Set a kernel's attribute, such as CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES. */
CUDL_API cudl_status cudl_runtime_function_set_attribute(const cudl_runtime *runtime,
                                                         const void *kernel,
                                                         cudl_function_attribute attribute,
                                                         int value);

/** Set how a kernel wants on-chip memory split between L1 and shared memory. */
CUDL_API cudl_status cudl_runtime_function_set_cache_preference(const cudl_runtime *runtime,
                                                                const void *kernel,
                                                                cudl_l1_preference preference);

CUDL_END_DECLS

#endif
