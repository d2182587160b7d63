/*
 * Staged copies between pageable host memory and the device.
 *
 * The GPU can copy only page-locked memory. For pageable memory, the driver moves the data through
 * a page-locked buffer on one thread, which is several times slower than the bus. A staged copy
 * does the same on several threads. Each thread holds a channel, takes chunks of the copy in turn,
 * and fills one of the channel's two slots while the GPU copies the other.
 *
 * Worker threads and channels are made when first needed. Every function here is thread-safe. None
 * uses the target's lock, and all but the first need the target's context to be current.
 */
#ifndef CUDLI_TARGET_STAGING_STAGING_H
#define CUDLI_TARGET_STAGING_STAGING_H

#include "driver/call.h"
#include "target/list.h"

#include <pthread.h>

enum {
    CUDLI_MOST_CHANNELS = 16,
    CUDLI_SLOT_BYTES = 2 << 20, /* so all channels together have at most 64 MiB */
};

/* A copy in either direction. */
struct cudli_copy {
    char *host;
    cudl_device_ptr device;
    size_t bytes;
    bool to_host;
};

/* A driver call that failed. A worker thread cannot set the message of the thread that waits. */
struct cudli_call_failure {
    cudl_status status;
    size_t slot;
};

/* One staged copy. The caller zeroes it, sets the first two fields, and keeps it until the finish.
 */
struct cudli_staged_copy {
    struct cudli_copy copy;
    cudl_event after; /* the copy begins once this event has completed; may be NULL */

    size_t chunk_bytes;
    bool past_cache;            /* a download writes the host array with non-temporal stores */
    _Atomic size_t next_offset; /* where the next chunk that no thread has taken begins */

    /* Guarded by the staging's mutex. */
    struct cudli_link link;
    bool queued;
    unsigned threads;      /* threads that are working on the copy */
    unsigned most_threads; /* how many threads are worth using */
    struct cudli_call_failure failure;
};

struct cudli_channel {
    char *memory; /* from malloc(); it outlives the context */
    char *slots;  /* two of CUDLI_SLOT_BYTES each, within `memory`, page-locked */
    cudl_stream stream;
    cudl_event copied[2]; /* follows the GPU's latest copy to or from each slot */
    size_t used[2];       /* where the latest chunk in each slot ends */
    bool taken;
};

struct cudli_staging {
    cudl_context context;
    size_t least_staged; /* the smallest upload that is staged; tests lower it to stay quick */
    pthread_mutex_t mutex;
    pthread_cond_t work;     /* workers wait here for a copy that can use them */
    pthread_cond_t progress; /* signalled when a thread leaves a copy, or a copy can begin */
    struct cudli_link queue; /* copies that still have chunks to take, oldest first */
    unsigned cpus; /* the threads that may run at once, or 0 before the first large copy */
    unsigned worker_count;
    unsigned busy_workers;
    bool stopping;
    pthread_t workers[CUDLI_MOST_CHANNELS - 1];
    struct cudli_channel channels[CUDLI_MOST_CHANNELS];
};

/* Prepares a zeroed staging. The caller then sets `context`. */
void cudli_staging_init(struct cudli_staging *staging);

/* Ends the workers, which abandon unfinished copies, and frees the channels if the context exists.
 */
cudl_status cudli_staging_destroy(struct cudli_staging *staging, bool context_exists);

/* Whether staging is faster for this copy: it is large, pageable, and there is a CPU to spare. */
bool cudli_staging_suits(struct cudli_staging *staging, const struct cudli_copy *copy);

/* Whether the driver knows nothing of the memory at `host`: it is neither page-locked nor managed.
 */
bool cudli_is_pageable(const void *host);

/* Starts a copy that cudli_staging_suits(), and returns at once. */
void cudli_staging_start(struct cudli_staging *staging, struct cudli_staged_copy *job);

/*
 * Helps with a copy until all of it has arrived or it has failed. In both cases the copy touches
 * neither side afterwards. If no channel can be had, the driver copies the rest on `fallback`.
 */
cudl_status cudli_staging_finish(struct cudli_staging *staging, struct cudli_staged_copy *job,
                                 cudl_stream fallback);

/* Stops a copy part of the way. It waits only for chunks under way, and needs no current context.
 */
void cudli_staging_cancel(struct cudli_staging *staging, struct cudli_staged_copy *job);

/* Waits until the workers have nothing left to do. */
void cudli_staging_wait_idle(struct cudli_staging *staging);

/* Queues a copy on `stream` with the driver's own call. The second function also waits for it. */
cudl_status cudli_copy_async(const struct cudli_copy *copy, cudl_stream stream);
cudl_status cudli_copy_and_wait(const struct cudli_copy *copy, cudl_stream stream);

/* Creates whatever the channel still lacks. Returns false if the driver refuses. */
bool cudli_channel_open(struct cudli_channel *channel);
cudl_status cudli_channel_close(struct cudli_channel *channel);

/* Copies chunks of `job` until none is left or a call fails, and waits for those chunks. */
struct cudli_call_failure cudli_channel_copy(struct cudli_channel *channel,
                                             struct cudli_staged_copy *job);

#endif
