/* The state of the runtime in this process and on this thread, and how a call prepares it. */
#ifndef CUDLI_CUDART_STATE_H
#define CUDLI_CUDART_STATE_H

#include "abi/constants.h"
#include "abi/structs.h"
#include "base/error.h"
#include "types.h"

#include <cudl/array.h>
#include <cudl/capture.h>
#include <cudl/context.h>
#include <cudl/device.h>
#include <cudl/graph_node.h>
#include <cudl/loader.h>
#include <cudl/memory.h>
#include <cudl/module.h>
#include <cudl/stream.h>
#include <cudl/table.h>
#include <cudl/texture.h>

#include <pthread.h>
#include <stdatomic.h>

#pragma GCC visibility push(hidden)

/* One element of cudaDeviceProp that holds a device attribute. */
struct cudli_rt_property {
    unsigned short offset;
    unsigned char size;
    unsigned char attribute;
};

struct cudli_rt_error {
    int code;
    const char *name;
    const char *text; /* NULL if the driver has the same code, and so a text for it */
};

/* What differs between the two libraries. Each has its own generated definition. */
extern const struct cudli_rt_release {
    const char *marker; /* `cudl audit` finds this string in a program that holds the runtime */
    int version;
    size_t properties_size;
    const struct cudli_rt_property *properties;
    size_t property_count;
    const struct cudli_rt_error *errors;
    size_t error_count;
} cudli_rt_release;

struct cudli_rt_device {
    pthread_mutex_t lock;           /* held to retain the primary context */
    _Atomic cudl_context primary;   /* the handle, once retained; it survives a reset */
    atomic_bool retained;           /* whether the runtime holds a reference to `primary` */
    _Atomic uint64_t known_context; /* the id of the context that was last prepared for use */
    char *_Atomic properties;       /* a cudaDeviceProp, once asked for */
};

enum {
    CUDLI_RT_NOT_STARTED = -1,
    CUDLI_RT_MOST_CANDIDATES = 64,
};

struct cudli_rt_thread {
    cudaError_t last_error;
    uint64_t context_id; /* of the context that was current in the last call; 0 if unknown */
    int device;          /* the device of that context, or the one to try first */
    bool device_chosen;  /* whether `device` is the only device to try */
    bool in_primary;     /* whether the runtime knows that context to be the primary one */
    /* The list given to cudaSetValidDevices(). If it is empty, every device is tried. */
    int candidate_count;
    unsigned short candidates[CUDLI_RT_MOST_CANDIDATES];
};

extern _Thread_local struct cudli_rt_thread cudli_rt_thread;

/* CUDLI_RT_NOT_STARTED, cudaSuccess, or the error that every call returns from now on. */
extern atomic_int cudli_rt_start_status;

/* These four are valid after cudli_rt_need_driver() has succeeded. */
extern const cudl_table *cudli_rt_table;
extern struct cudli_rt_device *cudli_rt_devices;
extern int cudli_rt_devices_count;
extern bool cudli_rt_driver_is_12; /* The driver has libraries and context ids of its own. */

/* Set in the child of a fork, which cannot use the driver and may have inherited a held lock. */
extern bool cudli_rt_in_child;

/* Set once exit() has begun, just before the driver shuts down. */
extern atomic_bool cudli_rt_exiting;

/* The table, for calls that work before the driver is initialised. */
const cudl_table *cudli_rt_load_table(void);

__attribute__((cold)) cudaError_t cudli_rt_start(void);

/* Loads and initialises the driver, if this is the first call. */
static inline cudaError_t cudli_rt_need_driver(void)
{
    int status = atomic_load_explicit(&cudli_rt_start_status, memory_order_acquire);
    return status == CUDLI_RT_NOT_STARTED ? cudli_rt_start() : status;
}

/*
 * Makes sure that a live context is current: the one that is current already, or else the primary
 * context of the thread's device. Sets the thread's `context_id` and `device`.
 */
cudaError_t cudli_rt_need_context(void);

cudl_context cudli_rt_current_context(void);

/* The primary context of a device, retained and alive. The current context does not change. */
cudaError_t cudli_rt_primary_context(int ordinal, cudl_context *context);

/* Makes the primary context of a device current, as cudli_rt_need_context() would. */
cudaError_t cudli_rt_enter_device(int ordinal);

/* Ends the primary context of a device, for every library in the process. */
cudaError_t cudli_rt_reset_primary(int ordinal);

/* Whether the current context is the primary one of a device, and not the program's own. */
bool cudli_rt_primary_is_current(int ordinal);

/* The device whose primary context has the handle of this dead context, or -1. */
int cudli_rt_device_of_primary(cudl_context context);

static inline cudaError_t cudli_rt_check_device(int device)
{
    return device >= 0 && device < cudli_rt_devices_count ? cudaSuccess : cudaErrorInvalidDevice;
}

/*
 * A primary context keeps its handle when it is reset, although its modules are gone. An id tells
 * the two lives apart: it is never 0 and never used twice. Fails with CUDL_ERROR_INVALID_CONTEXT if
 * no context is current, and with CUDL_ERROR_CONTEXT_IS_DESTROYED if the current one is dead.
 *
 * compute-sanitizer reports every driver call that fails. So the two usual cases, no context and
 * one that cudaDeviceReset() ended, are found without such a call.
 */
cudaError_t cudli_rt_context_id(uint64_t *id);

/* For drivers before 12.0 only: the handle of the context with this id, or NULL if it is dead. */
cudl_context cudli_rt_live_context(uint64_t id);

/* Frees what cudli_rt_context_id() keeps. Only for unloading the runtime. */
void cudli_rt_forget_context_ids(void);

static inline cudl_device_ptr cudli_rt_address(const void *pointer)
{
    return (cudl_device_ptr)(uintptr_t)pointer;
}

static inline void *cudli_rt_pointer(cudl_device_ptr address)
{
    return (void *)(uintptr_t)address;
}

#pragma GCC visibility pop

#endif
