/* Streams, events, and the work that waits on streams or lies in graphs. */
#ifndef SIM_WORK_H
#define SIM_WORK_H

#include "core/state.h"

#include "pages.h"

#include <stdatomic.h>

enum {
    SIM_GREATEST_PRIORITY = -5
};

/*
 * What a wait or a query is for: the operations with ids up to `last` that match the other fields.
 * A field that is zero matches every operation.
 */
struct sim_sync_point {
    struct sim_context *context;
    uint64_t stream;    /* the stream's id */
    bool blocking_only; /* leaves out streams that were created non-blocking */
    uint64_t last;
};

/*
 * The shared memory of an interprocess event. `counts[SIM_RECORDED]` is the number of times that
 * the event was recorded, and `counts[SIM_COMPLETED]` the number of the last record that has run.
 */
struct sim_signal {
    struct cudli_shared shared;
    _Atomic uint64_t *counts;
    size_t users; /* the event, and the pending operations that name it */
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
    struct sim_sync_point point; /* what cuStreamWaitEvent waits for */
    struct sim_signal *signal;   /* NULL unless the event is an interprocess one */
    uint64_t record_number;      /* which of that event's records this is, or waits for */
};

/* Either a function from cuLaunchHostFunc, or a callback from cuStreamAddCallback. */
struct sim_host_work {
    cudl_host_fn function;
    cudl_stream_callback callback;
    cudl_stream stream;
    void *user;
};

/* One operation, as it waits on a stream or is stored in a graph node. */
struct sim_work {
    int type;   /* a CUDL_GRAPH_NODE_TYPE_* */
    void *data; /* owned: a kernel's arguments, a copy's staged source, or memory operations */
    size_t data_bytes;
    /*
     * Set for a blocking upload of pageable memory. The call has returned, so the upload is already
     * counted, and freeing its destination is no mistake of the program's.
     */
    bool looks_done;
    union {
        struct sim_kernel_work kernel;
        struct cudli_copy3d copy;
        struct cudli_fill_node fill;
        struct sim_host_work host;
        struct sim_event_work event;
        struct sim_graph *child; /* owned */
        cudl_device_ptr freed;   /* also the address of an allocation node */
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
    uint64_t thread; /* for a per-thread default stream, the id of its thread; else 0 */
    struct sim_capture *capture;
    struct sim_frontier frontier;
};

struct sim_event {
    struct sim_object object;
    unsigned flags;
    struct sim_sync_point point; /* the event's latest record, or zeros if there is none */
    uint64_t time_ns;
    struct sim_signal *signal;
    uint64_t capture; /* the id of the capture in which the event was last recorded, or 0 */
    struct sim_frontier frontier;
};

/* queue.c */
/* Queues `work` on the stream. The call takes ownership of `work->data`, even if it fails. */
cudl_status sim_enqueue(struct sim_stream *stream, struct sim_work *work);
/* All work so far on a stream or in a context. The legacy stream includes blocking streams. */
struct sim_sync_point sim_stream_point(const struct sim_stream *stream);
struct sim_sync_point sim_context_point(struct sim_context *context);
/*
 * Blocks until the operations have run, and returns the context's sticky error, if any. Releases
 * the lock meanwhile, so any object may be destroyed.
 */
cudl_status sim_wait(struct sim_sync_point point);
/* As sim_wait(), but returns CUDL_ERROR_NOT_READY where that would block. */
cudl_status sim_poll(struct sim_sync_point point);
/* Runs at most `most` of the operations, oldest first, and returns how many ran. */
size_t sim_step(struct sim_sync_point point, size_t most);
/*
 * Whether eager work is pending: work whose effect the host can observe without a driver call,
 * such as a host function.
 */
bool sim_has_eager(void);
/*
 * One step of the worker thread: runs an operation that eager work needs, or sleeps if none can
 * run. Returns false when the thread should end.
 */
bool sim_run_eager(void);
void sim_progress_set(cudl_sim_progress wanted);
uint64_t sim_pending_count(void);
/* Whether pending work names the region or the module with this id. */
bool sim_pending_uses(uint64_t id);

/* streams.c */
/* Resolves a stream handle, including NULL and the handles of the default streams. */
cudl_status sim_stream_find(cudl_stream handle, struct sim_stream **stream);
/*
 * As sim_stream_find(), but fails if a sticky error or a capture keeps the stream from taking
 * work.
 */
cudl_status sim_stream_get(cudl_stream handle, struct sim_stream **stream);
cudl_status sim_stream_new(struct sim_context *context, unsigned flags, int priority,
                           cudl_stream *handle);
/* As sim_enqueue(), but adds the work to the graph if the stream is capturing. */
cudl_status sim_submit(struct sim_stream *stream, struct sim_work *work);

/* ipc.c */
/* Creates a signal or, if `theirs` is given, opens another process's. */
cudl_status sim_signal_new(const struct cudli_shared *theirs, struct sim_signal **made);

/* events.c */
cudl_status sim_event_new(cudl_event *handle, unsigned flags, const struct cudli_shared *theirs);
cudl_status sim_event_record(struct sim_event *event, struct sim_stream *stream);
cudl_status sim_event_wait(struct sim_event *event, struct sim_stream *stream);
/* Called when a record of an event runs. `operation` is the id of that record. */
void sim_event_complete(const struct sim_event_work *work, uint64_t operation);
void sim_signal_release(struct sim_signal *signal);

/* values.c */
/* Returns false for a wait operation whose condition does not hold yet. */
bool sim_value_ready(const struct cudli_memory_op *operation);
/* Checks the operations of a graph node, and makes the work for them. */
cudl_status sim_values_prepare(const struct cudli_operations_node *batch, struct sim_work *work);
cudl_status sim_value_run(const struct cudli_memory_op *operation);

/* copies.c */
cudl_status sim_copy_check(const struct cudli_copy3d *copy);
cudl_status sim_copy_run(const struct sim_work *work);
/* Reads the copy's source now, into `work->data`, as the driver does with pageable memory. */
cudl_status sim_copy_stage(struct sim_work *work);
/* The address of the first byte of a copy's source or destination, or 0 for an array. */
cudl_device_ptr sim_copy_address(const struct cudli_copy_end *end);
/* The source or destination of a one-dimensional copy. `type` is a CUmemorytype. */
struct cudli_copy_end sim_linear_end(int type, cudl_device_ptr address);
/* Checks a copy and submits it. `wait` is for the calls that are not asynchronous. */
cudl_status sim_copy_submit(const struct cudli_copy3d *copy, cudl_stream handle, bool wait);

/* fills.c */
cudl_status sim_fill_check(const struct cudli_fill_node *fill);
cudl_status sim_fill_run(const struct cudli_fill_node *fill);

#endif
