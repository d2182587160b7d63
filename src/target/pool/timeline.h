/*
 * Tracks which GPU work has finished, so that memory is not reused too early.
 *
 * Each free, copy and launch on a stream gets the next sequence number. A sync point is a stream
 * and such a number. To wait for a sync point, we record a CUDA event on its stream. When that
 * event completes, so has every operation submitted before it.
 *
 * A persistent stream is known to outlive its sync points, so its event is recorded only when
 * someone needs to wait. An external stream may be destroyed at any time. Each of its operations
 * therefore gets an event at once, and its handle is used only during the call that passed it.
 *
 * Unless a comment says otherwise, the caller holds the timeline's lock. Functions that return a
 * status call the driver, and need the timeline's context to be current.
 */
#ifndef CUDLI_TARGET_POOL_TIMELINE_H
#define CUDLI_TARGET_POOL_TIMELINE_H

#include "driver/call.h"
#include "free_list.h"
#include "lock.h"

/* In place of a capture's id: several captures, or a capture that has been invalidated. */
#define CUDLI_SEVERAL_CAPTURES UINT64_MAX

/* A reference-counted CUDA event. The timeline reuses the event after the last reference goes. */
struct cudli_pooled_event {
    struct cudli_hash_entry entry; /* the key is `handle` */
    cudl_event handle;
    struct cudli_sync_point covers; /* the last operation before the event was recorded */
    unsigned references;
    bool leased; /* the program has the handle, and records the event itself */
    struct cudli_pooled_event *next_spare;
};

enum cudli_stream_kind {
    /*
     * Stands for the legacy default stream. The handle is a blocking stream that only cudl uses,
     * which the driver keeps in order with the legacy stream in both directions. Recording an event
     * on the legacy stream itself would break another thread's capture on a blocking stream.
     */
    CUDLI_STREAM_DEFAULT,
    CUDLI_STREAM_PRIVATE,  /* the timeline's, and never shown to the program */
    CUDLI_STREAM_POOLED,   /* the timeline's, but the program may lease it and capture on it */
    CUDLI_STREAM_ATTACHED, /* the program's, and promised to exist until it is detached */
    CUDLI_STREAM_EXTERNAL_BY_ID,     /* the program's, known by cuStreamGetId */
    CUDLI_STREAM_EXTERNAL_BY_HANDLE, /* the program's, known by a handle that may be recycled */
};

/*
 * What is known about one stream. A state lives as long as the timeline, so a sync point never
 * dangles. The state of an external stream whose work has completed may pass to another stream.
 */
struct cudli_stream_state {
    struct cudli_hash_entry entry;
    cudl_stream handle;
    enum cudli_stream_kind kind;
    unsigned users; /* calls that keep the state from passing on while the lock is released */
    bool leased;
    uint64_t submitted_seq;
    uint64_t completed_seq; /* every operation up to this number is known to have completed */
    /*
     * A freed block may depend on streams that are capturing a graph, and so cannot be waited for.
     * The block stores one such dependency. For any others, this holds the highest sequence number
     * on this stream that must complete before the block is reused.
     */
    uint64_t blocked_seq;
    struct cudli_pooled_event *newest; /* the event that was recorded last */
    struct cudli_pooled_event
        *polled; /* kept until it completes, so a busy stream shows progress */
    struct cudli_stream_state *next;
    struct cudli_stream_state *next_queued; /* in a cudli_stream_queue */
    size_t set_index;                       /* scratch space for compacting a cudli_sync_set */
    struct {
        size_t count;
        enum cudli_stream_kind former_kind;
        uint64_t former_key;
    } attached;
    struct cudli_free_list free_lists[2]; /* blocks freed on this stream: small and large */
};

/* Streams, first in and first out. It starts zeroed. */
struct cudli_stream_queue {
    struct cudli_stream_state *first, *last;
    size_t count;
};

/* A search for an idle stream polls at most this many, so its cost does not grow with the queue. */
enum {
    CUDLI_MOST_STREAM_POLLS = 8
};

struct cudli_timeline {
    struct cudli_lock lock;
    const cudl_table *table;
    cudl_context context;
    struct cudli_stream_state *default_stream;
    struct cudli_hash_table persistent; /* stream states by handle */
    struct cudli_hash_table external;   /* stream states by id or handle */
    struct cudli_stream_queue reusable; /* every state that began as an external stream's */
    /* Every stream state. New ones go first, so a walk may release the lock on its way. */
    struct cudli_stream_state *streams;
    struct cudli_hash_table events;
    struct cudli_pooled_event *spare_events;
};

/* Sync points that together cover all work that uses some object. It starts zeroed. */
struct cudli_sync_set {
    struct cudli_sync_point *items;
    size_t count;
    size_t capacity;
};

/* Whether a stream is capturing a graph and, if so, the capture's id. */
struct cudli_capture {
    bool active;
    uint64_t id;
};

/* Prepares a zeroed timeline and its lock. It calls no driver function. */
void cudli_timeline_init(struct cudli_timeline *timeline, const cudl_table *table);

/* Sets the context, and a blocking stream in it that outlives the timeline, as the default. */
cudl_status cudli_timeline_start(struct cudli_timeline *timeline, cudl_context context,
                                 cudl_stream blocking);

/* Ends captures on pooled streams, so that the streams can be waited for and destroyed. */
void cudli_timeline_end_captures(struct cudli_timeline *timeline);

/* Waits for all known work, even after a failure. Only for a timeline that no one else uses. */
cudl_status cudli_timeline_drain(struct cudli_timeline *timeline);

/*
 * Frees the timeline, without the lock. If `context_exists` is false, the streams and events have
 * gone with their context, and only host memory is freed.
 */
cudl_status cudli_timeline_destroy(struct cudli_timeline *timeline, bool context_exists);

/* Updates `completed_seq` of every stream, without waiting. */
cudl_status cudli_timeline_refresh(struct cudli_timeline *timeline);

/* Returns a spare or new event, with one reference. */
cudl_status cudli_event_take(struct cudli_timeline *timeline, struct cudli_pooled_event **event);

/* Drops a reference. In this function and the next two, NULL stands for a completed event. */
void cudli_event_drop(struct cudli_timeline *timeline, struct cudli_pooled_event *event);

cudl_status cudli_event_query(struct cudli_timeline *timeline, struct cudli_pooled_event *event,
                              bool *done);

/* Waits on the host, and releases the lock meanwhile. */
cudl_status cudli_event_synchronize(struct cudli_timeline *timeline,
                                    struct cudli_pooled_event *event);

/* Creates a private or pooled stream, which does not synchronise with the legacy stream. */
cudl_status cudli_stream_create(struct cudli_timeline *timeline, enum cudli_stream_kind kind,
                                struct cudli_stream_state **stream);

/*
 * Finds or makes the state of a stream that the program passed. Raise the state's `users` before
 * releasing the lock, or the state may pass to another stream.
 */
cudl_status cudli_stream_find(struct cudli_timeline *timeline, cudl_stream handle,
                              struct cudli_stream_state **stream, struct cudli_capture *capture);

/* Tells whether the persistent stream is capturing a graph. */
cudl_status cudli_stream_is_capturing(const struct cudli_timeline *timeline,
                                      const struct cudli_stream_state *stream, bool *capturing);

/* Returns a new sync point that follows all work on the stream. A failure changes nothing. */
cudl_status cudli_stream_advance(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                                 struct cudli_sync_point *point);

/*
 * Returns the sync point of an operation that has just been submitted. `event`, unless NULL, gets a
 * reference to an event that follows the operation. A submission cannot be undone, so if no event
 * can be recorded, this releases the lock and waits for the stream instead.
 */
cudl_status cudli_stream_commit(struct cudli_timeline *timeline, struct cudli_stream_state *stream,
                                struct cudli_sync_point *point, struct cudli_pooled_event **event);

/* Waits for the whole stream without using an event, and releases the lock meanwhile. */
cudl_status cudli_stream_synchronize(struct cudli_timeline *timeline,
                                     struct cudli_stream_state *stream);

/* Updates the stream's `completed_seq`, without waiting. */
cudl_status cudli_stream_refresh(struct cudli_timeline *timeline,
                                 struct cudli_stream_state *stream);

void cudli_stream_queue_push(struct cudli_stream_queue *queue, struct cudli_stream_state *stream);

/* Removes and returns the first stream. The queue must not be empty. */
struct cudli_stream_state *cudli_stream_queue_pop(struct cudli_stream_queue *queue);

/*
 * Records an event that covers the sync point, unless one exists. `waitable` becomes false if that
 * is impossible because the stream is capturing.
 */
cudl_status cudli_sync_point_record(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                    bool *waitable);

/* Returns the earliest event that covers a pending sync point. No reference is added. */
cudl_status cudli_sync_point_event(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                   struct cudli_pooled_event **event);

/* Makes later work on `waiter` wait for the sync point, on the device. */
cudl_status cudli_sync_point_order(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                   struct cudli_stream_state *waiter);

/* Waits for the sync point on the host, and releases the lock meanwhile. */
cudl_status cudli_sync_point_wait(struct cudli_timeline *timeline, struct cudli_sync_point point);

/*
 * Adds a sync point in constant amortised time. If the host has no memory for that, this releases
 * the lock and waits for the sync point instead.
 */
cudl_status cudli_sync_set_add(struct cudli_timeline *timeline, struct cudli_sync_set *set,
                               struct cudli_sync_point point);

/* Whether every sync point in the set is known to have completed. */
bool cudli_sync_set_done(const struct cudli_sync_set *set);

/* Whether the sync point is known to have completed. */
static inline bool cudli_sync_point_done(struct cudli_sync_point point)
{
    return !point.stream || point.seq <= point.stream->completed_seq;
}

/* The sync point of the last operation that was submitted to the stream. */
static inline struct cudli_sync_point cudli_stream_now(struct cudli_stream_state *stream)
{
    return (struct cudli_sync_point){stream, stream->submitted_seq};
}

static inline bool cudli_stream_is_external(const struct cudli_stream_state *stream)
{
    return stream->kind == CUDLI_STREAM_EXTERNAL_BY_ID ||
           stream->kind == CUDLI_STREAM_EXTERNAL_BY_HANDLE;
}

/* Whether the program never sees the stream's handle, and so can never capture on the stream. */
static inline bool cudli_stream_is_hidden(const struct cudli_stream_state *stream)
{
    return stream->kind == CUDLI_STREAM_DEFAULT || stream->kind == CUDLI_STREAM_PRIVATE;
}

/* For clean-ups that go on after a failure. The later failure is kept, as its message is. */
static inline void cudli_keep_failure(cudl_status *kept, cudl_status status)
{
    if (status != CUDL_SUCCESS)
        *kept = status;
}

#define cudli_fail_host_memory() \
    cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory.")

#define cudli_fail_capturing()                        \
    cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED, \
               "the stream is capturing. End the capture first.")

#define cudli_fail_invalid_capture()                  \
    cudli_fail(CUDL_ERROR_STREAM_CAPTURE_INVALIDATED, \
               "the stream's capture has failed. End it first.")

#endif
