/*
 * The simulator's devices, contexts and handles. One lock guards all of the simulator's state, and
 * every sim_ function expects its caller to hold that lock. The lock is released during a wait and
 * while the program's callbacks run, so any object may be destroyed then.
 * docs/internals/simulator.md gives an overview.
 */
#ifndef SIM_STATE_H
#define SIM_STATE_H

#include "abi/constants.h"
#include "abi/structs.h"
#include "base/error.h"
#include "rows.h"
#include "values.h"

#include <cudl/architecture.h>
#include <cudl/sim.h>

#include <stdlib.h>
#include <string.h>

enum sim_kind {
    SIM_CONTEXT,
    SIM_DESCRIPTION,
    SIM_STREAM,
    SIM_EVENT,
    SIM_MODULE,
    SIM_FUNCTION,
    SIM_LIBRARY,
    SIM_LIBRARY_KERNEL,
    SIM_LINKER,
    SIM_GRAPH,
    SIM_NODE,
    SIM_EXEC,
    SIM_USER_OBJECT,
    SIM_POOL,
    SIM_RESERVATION,
    SIM_PHYSICAL,
    SIM_MULTICAST,
    SIM_MIPMAP,
    SIM_ARRAY,
    SIM_TEXTURE,
    SIM_SURFACE,
    SIM_KIND_COUNT,
};

/* The first member of every struct that the program refers to by a handle. */
struct sim_object {
    void *handle; /* not an address, so a wild handle is safe to look up; handles are reused */
    uint64_t id;  /* never reused */
    enum sim_kind kind;
    bool internal;               /* the driver owns the object, so the program cannot destroy it */
    struct sim_context *context; /* the object is destroyed with this context; may be NULL */
    void (*release)(void *object); /* frees what the object points to; may be NULL */
};

/* A weak reference. sim_object_follow() returns NULL once the object has been destroyed. */
struct sim_reference {
    void *handle;
    uint64_t id;
};

enum {
    SIM_ATTRIBUTE_COUNT = 256,
    SIM_LIMIT_COUNT = 7, /* the limits that a program can set */
    SIM_STACK_DEPTH = 128
};

struct sim_device {
    int number; /* the device's ordinal before CUDA_VISIBLE_DEVICES is applied */
    char name[256];
    cudl_architecture architecture;
    int attributes[SIM_ATTRIBUTE_COUNT];
    uint64_t total_bytes;
    uint64_t used_bytes;
    struct sim_context *primary;
    unsigned primary_flags;
    unsigned retains;
    cudl_status fault; /* the sticky error, with which no new context can be made */
    struct sim_pool *default_pool;
    struct sim_pool *current_pool;
    uint64_t graph_bytes;    /* what graphs hold, until cuDeviceGraphMemTrim */
    uint64_t graph_highs[2]; /* the high-water marks of used and of reserved graph memory */
};

/*
 * A destroyed context's struct is reused and never freed, because pending work and other threads'
 * context stacks may still refer to it.
 */
struct sim_context {
    struct sim_object object;
    bool alive;
    bool primary;
    bool green;
    bool profiling;
    cudl_device device;
    unsigned flags;
    unsigned sm_count;
    int cache_config;
    int bank_size;
    size_t limits[SIM_LIMIT_COUNT];
    cudl_status fault; /* the sticky error, which every later call in the context returns */
    struct sim_context *peers[SIM_MAX_DEVICES];
};

struct sim_thread {
    uint64_t id;
    const struct sim_row *row; /* the export of the thread's current or latest call */
    bool in_callback;          /* the thread is in a host function or a kernel's body */
    unsigned lock_depth;       /* how many times the thread has taken the lock */
    int capture_mode;
    size_t depth; /* of the context stack */
    struct sim_reference stack[SIM_STACK_DEPTH];
};

struct sim_state {
    bool initialised;
    bool bad_settings;
    bool no_peers;
    int installed_count; /* the devices of the simulated machine */
    int device_count;    /* the first of `devices`, which CUDA_VISIBLE_DEVICES leaves visible */
    struct sim_device devices[SIM_MAX_DEVICES];
    uint64_t last_id; /* objects, regions, threads and operations all count on from this */
    uint64_t calls[SIM_ROW_COUNT];
    struct sim_failure failures[SIM_MAX_FAILURES];
    size_t failure_count;
    const struct sim_row *last_failed;
    /* The counts of the same names in cudl_sim_counter. */
    uint64_t launches;
    uint64_t uploads;
    uint64_t downloads;
    uint64_t blocked_calls;
    uint64_t injected;
    uint64_t freed_in_use;
    uint64_t bad_accesses;
};

extern struct sim_state sim;
extern _Thread_local struct sim_thread sim_thread;

/* calls.c */
/* The lock is recursive. */
void sim_lock(void);
void sim_unlock(void);
/*
 * Releases the lock until sim_wake() is called, or for a millisecond at most, because the host and
 * other processes change what is waited for without a driver call.
 */
void sim_sleep(void);
void sim_wake(void);
/* True once the process is exiting, and in a child that was forked after cuInit. */
bool sim_is_exiting(void);
/* Keeps this library and libzstd loaded for good. Releases the lock meanwhile. */
void sim_stay_loaded(void);

#define SIM_ASSERT_LOCKED() CUDLI_ASSERT(sim_thread.lock_depth > 0)

/* worker.c */
/* Starts the thread that runs work which the host can observe without a driver call. */
void sim_worker_start(void);
/* Joins the worker thread if no such work is left. Releases the lock meanwhile. */
void sim_worker_finish(void);

/* user_objects.c */
/* Runs the destructors of user objects that have no references. Releases the lock meanwhile. */
void sim_user_objects_finish(void);

/* settings.c */
/* Reads the CUDL_SIM_* variables. A bad one is reported and sets `sim.bad_settings`. */
void sim_read_settings(void);
/* Moves the devices that CUDA_VISIBLE_DEVICES names to the front of `sim.devices`. */
cudl_status sim_apply_visibility(void);

/* objects.c */
/* Returns `size` zeroed bytes that start with a sim_object, or NULL if memory ran out. */
void *sim_object_new(enum sim_kind kind, size_t size, struct sim_context *context,
                     void (*release)(void *));
/* Does nothing for NULL. */
void sim_object_delete(void *given);
/* Returns NULL unless `handle` names a live object of that kind. */
void *sim_object_find(enum sim_kind kind, const void *handle);
void *sim_object_follow(enum sim_kind kind, struct sim_reference reference);
struct sim_reference sim_refer(const void *given);
/* Iterates over the objects of a kind. Start `*place` at 0. Objects may be deleted on the way. */
void *sim_object_next(enum sim_kind kind, size_t *place);
/* Serves a cu...Destroy call. Returns `refusal` for a bad handle or an internal object. */
cudl_status sim_object_destroy(enum sim_kind kind, const void *handle, cudl_status refusal);
/*
 * Makes room for one more item in an array of `count` items. The capacity doubles at each power of
 * two, so the array needs no field for it. Returns false if memory ran out.
 */
bool sim_grow(void *array_pointer, size_t count, size_t item_size);
/* Returns a copy of the bytes plus a NUL, which the caller frees, or NULL if memory ran out. */
void *sim_duplicate(const void *bytes, size_t size);

/* attributes.c */
/* Sets a device's attributes for a GPU such as "sm_86". Returns false for an unknown GPU. */
bool sim_device_describe(struct sim_device *device, const char *architecture);
int sim_attribute(cudl_device device, int attribute);
/* The compute capability as one number, such as 86. */
int sim_capability(cudl_device device);

/* devices.c */
cudl_status sim_check_device(cudl_device device);
void sim_device_set_name(struct sim_device *device, const char *name);
void sim_device_uuid(const struct sim_device *device, unsigned char uuid[16]);
bool sim_devices_are_peers(cudl_device first, cudl_device second);

/* contexts.c */
/* Finds the current context. Fails if there is none, or it is destroyed or has a sticky error. */
cudl_status sim_current(struct sim_context **context);
cudl_status sim_require_context(void);
/* Resolves a context handle, with the checks of sim_current(). NULL means the current context. */
cudl_status sim_context_get(cudl_context handle, struct sim_context **context);
struct sim_context *sim_context_new(cudl_device device, unsigned flags);
/* Gives a sticky error to a device and to all its contexts. Does nothing for CUDL_SUCCESS. */
void sim_device_fault(cudl_device device, cudl_status fault);
/* Waits for the context's work, and destroys everything that belongs to the context. */
void sim_context_close(struct sim_context *context);

static inline uint64_t sim_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Stores `value` through `output`, unless the caller passed NULL for that output. */
#define SIM_GIVE(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

#endif
