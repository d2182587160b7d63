/*
 * The simulator's devices, contexts and handles. One lock guards all of it, and every function of
 * the simulator expects that to be held. Only a wait and a host function let it go.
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

/* The first member of everything that has a handle. */
struct sim_object {
    void *handle; /* not an address, so a wild one is safe to look up; it is recycled */
    uint64_t id;  /* never recycled */
    enum sim_kind kind;
    bool internal;                 /* the program neither made it nor may destroy it */
    struct sim_context *context;   /* it is destroyed with this, if not NULL */
    void (*release)(void *object); /* frees what it holds */
};

/* Names an object that may be gone by the time it is wanted. */
struct sim_reference {
    void *handle;
    uint64_t id;
};

enum {
    SIM_ATTRIBUTE_COUNT = 256,
    SIM_LIMIT_COUNT = 7,
    SIM_STACK_DEPTH = 128
};

struct sim_device {
    int number; /* its place before CUDA_VISIBLE_DEVICES */
    char name[256];
    cudl_architecture architecture;
    int attributes[SIM_ATTRIBUTE_COUNT];
    uint64_t total_bytes;
    uint64_t used_bytes;
    struct sim_context *primary;
    unsigned primary_flags;
    unsigned retains;
    struct sim_pool *default_pool;
    struct sim_pool *current_pool;
    uint64_t graph_bytes;    /* what graphs hold, until cuDeviceGraphMemTrim */
    uint64_t graph_highs[2]; /* the high-water marks of used and of reserved graph memory */
};

/* It is never freed, only reused, since other threads' stacks may still point to it. */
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
    cudl_status fault; /* once set, every call in the context returns it */
    struct sim_context *peers[SIM_MAX_DEVICES];
};

struct sim_thread {
    uint64_t id;
    const struct sim_row *row; /* of the call in progress, or the last */
    bool in_callback;          /* running a host function or a kernel's body */
    unsigned lock_depth;
    int capture_mode;
    size_t depth;
    struct sim_reference stack[SIM_STACK_DEPTH];
};

struct sim_state {
    bool initialised;
    bool bad_settings;
    bool no_peers;
    int installed_count; /* the devices of the simulated machine */
    int device_count;    /* the first of `devices`, which CUDA_VISIBLE_DEVICES leaves visible */
    struct sim_device devices[SIM_MAX_DEVICES];
    uint64_t last_id;
    uint64_t calls[SIM_ROW_COUNT];
    struct sim_failure failures[SIM_MAX_FAILURES];
    size_t failure_count;
    const struct sim_row *last_failed;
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

/* calls.c. The lock may be taken again by the thread that holds it. */
void sim_lock(void);
void sim_unlock(void);
/* Lets the lock go until sim_wake(), or for a moment: the host or another process may act. */
void sim_sleep(void);
void sim_wake(void);
bool sim_is_exiting(void);
void sim_stay_loaded(void);

/* worker.c */
void sim_worker_start(void);
/* Joins the thread if it has no work left, and lets the lock go meanwhile. */
void sim_worker_finish(void);

/* user_objects.c */
/* Runs the destructors that are due. It lets the lock go meanwhile. */
void sim_user_objects_finish(void);

/* settings.c */
void sim_read_settings(void);
cudl_status sim_apply_visibility(void);

/* objects.c. A new object is zeroed; NULL means that the host has no memory. */
void *sim_object_new(enum sim_kind kind, size_t size, struct sim_context *context,
                     void (*release)(void *));
void sim_object_delete(void *given);
void *sim_object_find(enum sim_kind kind, const void *handle);
void *sim_object_follow(enum sim_kind kind, struct sim_reference reference);
struct sim_reference sim_refer(const void *given);
/* Walks the objects of a kind, from a `place` of 0. Deleting on the way is safe. */
void *sim_object_next(enum sim_kind kind, size_t *place);
/* Deletes the program's object, or gives `refusal` if the handle is not one. */
cudl_status sim_object_destroy(enum sim_kind kind, const void *handle, cudl_status refusal);
/* Makes room for one more item after `count`. Arrays that grow only through this need no size. */
bool sim_grow(void *array_pointer, size_t count, size_t item_size);
/* A copy that the caller frees, with a NUL after it. */
void *sim_duplicate(const void *bytes, size_t size);

/* attributes.c */
/* Gives a device the limits of an architecture such as "sm_86". False for an unknown one. */
bool sim_device_describe(struct sim_device *device, const char *architecture);
int sim_attribute(cudl_device device, int attribute);
int sim_capability(cudl_device device);

/* devices.c */
cudl_status sim_check_device(cudl_device device);
void sim_device_set_name(struct sim_device *device, const char *name);
void sim_device_uuid(const struct sim_device *device, unsigned char uuid[16]);
bool sim_devices_are_peers(cudl_device first, cudl_device second);

/* contexts.c */
/* The current context, if it is alive and has had no fault. */
cudl_status sim_current(struct sim_context **context);
cudl_status sim_require_context(void);
/* The same for a handle, where NULL is the current context. */
cudl_status sim_context_get(cudl_context handle, struct sim_context **context);
struct sim_context *sim_context_new(cudl_device device, unsigned flags);
void sim_context_close(struct sim_context *context);

static inline uint64_t sim_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* For an output that the caller may leave out. */
#define SIM_GIVE(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

#endif
