/* Streams, events, and the work that waits on streams or lies in graphs. */
#ifndef SIM_WORK_H
#define SIM_WORK_H

#include "core/state.h"

#include "pages.h"

#include <stdatomic.h>

enum {
    SIM_GREATEST_PRIORITY = -5
};

/* The operations up to `last` that pass these filters. A zero filter passes all. */
struct sim_mark {
    struct sim_context *context;
    uint64_t stream;
    bool blocking_only;
    uint64_t last;
};

/* What two processes share of an event: how many records were made, and how many have run. */
struct sim_signal {
    struct cudli_shared shared;
    _Atomic uint64_t *counts;
    size_t users;
};

enum {
    SIM_RECORDED,
    SIM_COMPLETED
};

struct sim_kernel_work {
    struct sim_reference function;
    cudl_dim3 grid;
    cudl_dim3 block;
    cudl_dim3 cluster;
    unsigned shared_bytes;
    int cooperative;
    size_t argument_count; /* `data` holds this many pointers, then the values they point to */
};

struct sim_event_work {
    struct sim_reference event;
    struct sim_mark mark;      /* what a wait waits for */
    struct sim_signal *signal; /* of an event that processes share */
    uint64_t ticket;
};

struct sim_host_work {
    cudl_host_fn function;
    cudl_stream_callback callback;
    cudl_stream stream;
    void *user;
};

struct sim_work {
    int type;   /* a CUDL_GRAPH_NODE_TYPE_* */
    void *data; /* owned: a kernel's arguments, a copy's staged source, or memory operations */
    size_t data_bytes;
    /* A blocking upload whose call has returned. It is counted already, and its target may be
     * freed. */
    bool looks_done;
    union {
        struct sim_kernel_work kernel;
        struct cudli_copy3d copy;
        struct cudli_fill_node fill;
        struct sim_host_work host;
        struct sim_event_work event;
        struct sim_graph *child; /* owned */
        cudl_device_ptr freed;
    };
};

/* The nodes that the next captured work will depend on, each with the data of its edge. */
struct sim_frontier {
    cudl_graph_node *nodes;
    struct cudli_edge *edges;
    size_t count;
};

/* The attributes of a stream or a kernel node that the simulator only remembers. */
struct sim_hints {
    uint64_t window[4];
    int priority;
    unsigned char domain_map[2];
    int domain;
    int synchronization; /* only a stream has this */
    int cluster_policy;  /* only a kernel node has this and the rest */
    int device_updatable;
    int nvlink_scheduling;
    int carveout;
    int cluster_mode;
    int shared_mode;
};

#define SIM_DEFAULT_HINTS ((struct sim_hints){.domain_map = {0, 1}, .synchronization = -1})

struct sim_stream {
    struct sim_object object;
    unsigned flags;
    struct sim_hints hints;
    bool legacy;
    uint64_t thread; /* whose per-thread stream it is, or 0 */
    struct sim_capture *capture;
    struct sim_frontier frontier;
};

struct sim_event {
    struct sim_object object;
    unsigned flags;
    struct sim_mark mark; /* its latest record, or zeros */
    uint64_t time_ns;
    struct sim_signal *signal;
    uint64_t capture; /* the id of the capture that it was last recorded in, or 0 */
    struct sim_frontier frontier;
};

/* queue.c */
/* Queues the work, whose data it takes even if it fails. */
cudl_status sim_enqueue(struct sim_stream *stream, struct sim_work *work);
struct sim_mark sim_stream_mark(const struct sim_stream *stream);
struct sim_mark sim_context_mark(struct sim_context *context);
/* Blocks until the work has run, and gives the context's fault. Objects may vanish meanwhile. */
cudl_status sim_wait(struct sim_mark mark);
/* The same without blocking: it may give CUDL_ERROR_NOT_READY. */
cudl_status sim_poll(struct sim_mark mark);
size_t sim_step(struct sim_mark mark, size_t most);
/* Whether work is pending that the host can see without asking the driver. */
bool sim_has_eager(void);
/* Runs an operation on the way to such work, or sleeps if none can run. False when it must stop. */
bool sim_run_eager(void);
void sim_progress_set(cudl_sim_progress wanted);
uint64_t sim_pending_count(void);
/* Whether pending work names the region or the module with this id. */
bool sim_pending_uses(uint64_t id);

/* streams.c */
/* Resolves a handle, those of the default streams too. */
cudl_status sim_stream_find(cudl_stream handle, struct sim_stream **stream);
/* The same for a stream that is to be given work. */
cudl_status sim_stream_get(cudl_stream handle, struct sim_stream **stream);
cudl_status sim_stream_new(struct sim_context *context, unsigned flags, int priority,
                           cudl_stream *handle);
/* Queues the work or captures it. It takes the work's data even if it fails. */
cudl_status sim_submit(struct sim_stream *stream, struct sim_work *work);

/* ipc.c. A new signal or, given `theirs`, that of another process. */
cudl_status sim_signal_new(const struct cudli_shared *theirs, struct sim_signal **made);

/* events.c */
cudl_status sim_event_new(cudl_event *handle, unsigned flags, const struct cudli_shared *theirs);
cudl_status sim_event_record(struct sim_event *event, struct sim_stream *stream);
cudl_status sim_event_wait(struct sim_event *event, struct sim_stream *stream);
void sim_event_complete(const struct sim_event_work *work, uint64_t operation);
void sim_signal_release(struct sim_signal *signal);

/* values.c */
/* False while a wait's condition does not hold. */
bool sim_value_ready(const struct cudli_memory_op *operation);
/* Checks the operations of a graph node, and makes the work for them. */
cudl_status sim_values_prepare(const struct cudli_operations_node *batch, struct sim_work *work);
cudl_status sim_value_run(const struct cudli_memory_op *operation);

/* copies.c */
cudl_status sim_copy_check(const struct cudli_copy3d *copy);
cudl_status sim_copy_run(const struct sim_work *work);
/* Reads the source now, into the work's data. */
cudl_status sim_copy_stage(struct sim_work *work);
/* The address of an end's first byte, or 0 for an array. */
cudl_device_ptr sim_copy_address(const struct cudli_copy_end *end);
struct cudli_copy_end sim_linear_end(int type, cudl_device_ptr address);
/* Checks a copy and submits it. `wait` is for the calls that are not asynchronous. */
cudl_status sim_copy_submit(const struct cudli_copy3d *copy, cudl_stream handle, bool wait);

/* fills.c */
cudl_status sim_fill_check(const struct cudli_fill_node *fill);
cudl_status sim_fill_run(const struct cudli_fill_node *fill);

#endif
