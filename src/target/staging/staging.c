/* The queue of staged copies, and the threads that work on it. */
#include "staging.h"

#include "cpus.h"

#include <cudl/capture.h>

#include <stdlib.h>

/* docs/reference/benchmarks.md has the measurements behind these. */
enum {
    LEAST_STAGED = 2 << 20,
    LEAST_CHUNK = 128 << 10,
    BYTES_PER_THREAD = 512 << 10, /* a copy gets no more threads than it has such parts */
    CHUNKS_PER_THREAD = 2,
    MOST_THREADS_PER_COPY = 8, /* so that an upload and a download can run side by side */
    LONG_COPY = 64 << 20,
    MOST_THREADS_PER_LONG_COPY = 12,
    /* Non-temporal stores pay only where the threads, and not the bus, are the limit. */
    MOST_THREADS_PAST_CACHE = 4,
};

static size_t clamp(size_t value, size_t least, size_t most)
{
    return value < least ? least : value > most ? most : value;
}

static bool has_chunks(const struct cudli_staged_copy *job)
{
    return job->next_offset < job->copy.bytes;
}

/* While one thread waits for the job's event, the others stay free for other copies. */
static bool can_join(const struct cudli_staged_copy *job)
{
    return has_chunks(job) && job->threads < (job->after ? 1 : job->most_threads);
}

static void dequeue(struct cudli_staged_copy *job)
{
    if (job->queued)
        cudli_list_remove(&job->link);
    job->queued = false;
}

static void fail_job(struct cudli_staged_copy *job, struct cudli_call_failure failure)
{
    if (failure.status == CUDL_SUCCESS)
        return;
    if (job->failure.status == CUDL_SUCCESS)
        job->failure = failure;
    job->next_offset = job->copy.bytes;
}

static void wait_for_event(struct cudli_staging *staging, struct cudli_staged_copy *job)
{
    cudl_event event = job->after;
    pthread_mutex_unlock(&staging->mutex);
    cudl_status status = cudli_table()->EventSynchronize(event);
    pthread_mutex_lock(&staging->mutex);
    fail_job(job, (struct cudli_call_failure){status, CUDLI_SLOT(EventSynchronize)});
    job->after = NULL;
    pthread_cond_broadcast(&staging->work);
    pthread_cond_broadcast(&staging->progress);
}

/* Prefers a channel that is already open. Returns NULL if all are taken. */
static struct cudli_channel *take_channel(struct cudli_staging *staging)
{
    struct cudli_channel *found = NULL;
    for (size_t i = 0; i < staging->cpus; i++) {
        struct cudli_channel *channel = &staging->channels[i];
        if (!channel->taken && (!found || (channel->slots && !found->slots)))
            found = channel;
    }
    if (found)
        found->taken = true;
    return found;
}

/*
 * Works on a job until it has no chunk left. The mutex is held before and after, but not meanwhile.
 * Returns false if no channel could be had.
 */
static bool work_on(struct cudli_staging *staging, struct cudli_staged_copy *job)
{
    job->threads++;
    if (job->after)
        wait_for_event(staging, job);
    struct cudli_channel *channel = take_channel(staging);
    bool opened = false;
    if (channel) {
        struct cudli_call_failure failure = {CUDL_SUCCESS, 0};
        pthread_mutex_unlock(&staging->mutex);
        opened = cudli_channel_open(channel);
        if (opened)
            failure = cudli_channel_copy(channel, job);
        pthread_mutex_lock(&staging->mutex);
        channel->taken = false;
        fail_job(job, failure);
    }
    /* Either no chunk is left, or more threads would find no channel either. */
    dequeue(job);
    job->threads--;
    pthread_cond_broadcast(&staging->progress);
    return opened;
}

static struct cudli_staged_copy *next_job(const struct cudli_staging *staging)
{
    for (struct cudli_link *link = staging->queue.next; link != &staging->queue;
         link = link->next) {
        struct cudli_staged_copy *job = CUDLI_OWNER_OF(link, struct cudli_staged_copy, link);
        if (can_join(job))
            return job;
    }
    return NULL;
}

/* The worker's capture mode is relaxed, so that its calls leave other threads' captures valid. */
static bool enter_context(const struct cudli_staging *staging)
{
    int mode = CUDL_STREAM_CAPTURE_MODE_RELAXED;
    return cudli_table()->ThreadExchangeStreamCaptureMode(&mode) == CUDL_SUCCESS &&
           cudli_table()->CtxSetCurrent(staging->context) == CUDL_SUCCESS;
}

static void *run_worker(void *user)
{
    struct cudli_staging *staging = user;
    bool in_context = false;
    pthread_mutex_lock(&staging->mutex);
    while (!staging->stopping) {
        struct cudli_staged_copy *job = next_job(staging);
        if (!job) {
            pthread_cond_wait(&staging->work, &staging->mutex);
            continue;
        }
        in_context = in_context || enter_context(staging);
        staging->busy_workers++;
        if (in_context)
            work_on(staging, job);
        else
            dequeue(job);
        staging->busy_workers--;
        pthread_cond_broadcast(&staging->progress);
    }
    pthread_mutex_unlock(&staging->mutex);
    return NULL;
}

/* One CPU is left for the program's own thread, which helps with a copy that it waits for. */
static void add_workers(struct cudli_staging *staging)
{
    size_t wanted = 0;
    for (struct cudli_link *link = staging->queue.next;
         link != &staging->queue && wanted < staging->cpus; link = link->next)
        wanted += CUDLI_OWNER_OF(link, struct cudli_staged_copy, link)->most_threads;
    while (staging->worker_count < wanted && staging->worker_count + 1 < staging->cpus &&
           cudli_start_quiet_thread(&staging->workers[staging->worker_count], run_worker, staging))
        staging->worker_count++;
}

bool cudli_staging_suits(struct cudli_staging *staging, const struct cudli_copy *copy)
{
    /* The driver downloads faster than it uploads, so staging pays only from twice the size. */
    if (copy->bytes < (copy->to_host ? 2 : 1) * staging->least_staged)
        return false;
    pthread_mutex_lock(&staging->mutex);
    if (staging->cpus == 0)
        staging->cpus = (unsigned)clamp(cudli_usable_cpus(), 1, CUDLI_MOST_CHANNELS);
    unsigned cpus = staging->cpus;
    pthread_mutex_unlock(&staging->mutex);
    /* With only two threads, a download has to be four times as large again. */
    if (cpus == 2 && copy->to_host && copy->bytes < 8 * staging->least_staged)
        return false;
    return cpus > 1 && cudli_is_pageable(copy->host);
}

bool cudli_is_pageable(const void *host)
{
    unsigned type;
    return cudli_table()->PointerGetAttribute(&type, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                              (uintptr_t)host) == CUDL_ERROR_INVALID_VALUE;
}

void cudli_staging_start(struct cudli_staging *staging, struct cudli_staged_copy *job)
{
    pthread_mutex_lock(&staging->mutex);
    CUDLI_ASSERT(staging->cpus > 1);
    bool is_long = job->copy.bytes >= LONG_COPY;
    size_t most = is_long ? MOST_THREADS_PER_LONG_COPY : MOST_THREADS_PER_COPY;
    size_t threads = clamp(job->copy.bytes / BYTES_PER_THREAD, 1, clamp(staging->cpus, 1, most));
    job->past_cache = threads <= MOST_THREADS_PAST_CACHE;
    size_t chunk = job->copy.bytes / threads / CHUNKS_PER_THREAD;
    job->chunk_bytes = clamp(chunk - chunk % LEAST_CHUNK, LEAST_CHUNK, CUDLI_SLOT_BYTES);
    job->most_threads = (unsigned)threads;
    job->queued = true;
    cudli_list_append(&staging->queue, &job->link);
    add_workers(staging);
    pthread_mutex_unlock(&staging->mutex);
    for (size_t i = 0; i < threads; i++)
        pthread_cond_signal(&staging->work);
}

cudl_status cudli_staging_finish(struct cudli_staging *staging, struct cudli_staged_copy *job,
                                 cudl_stream fallback)
{
    pthread_mutex_lock(&staging->mutex);
    bool can_help = true;
    while (job->threads > 0 || (can_help && has_chunks(job))) {
        if (can_help && can_join(job))
            can_help = work_on(staging, job);
        else
            pthread_cond_wait(&staging->progress, &staging->mutex);
    }
    dequeue(job);
    pthread_mutex_unlock(&staging->mutex);

    struct cudli_copy rest = job->copy;
    if (job->failure.status != CUDL_SUCCESS)
        return cudli_fail_call(job->failure.status, job->failure.slot, "cannot %s %zu bytes",
                               rest.to_host ? "download" : "upload", rest.bytes);
    if (!has_chunks(job))
        return CUDL_SUCCESS;
    rest.host += job->next_offset;
    rest.device += job->next_offset;
    rest.bytes -= job->next_offset;
    return cudli_copy_and_wait(&rest, fallback);
}

void cudli_staging_cancel(struct cudli_staging *staging, struct cudli_staged_copy *job)
{
    pthread_mutex_lock(&staging->mutex);
    job->next_offset = job->copy.bytes;
    dequeue(job);
    while (job->threads > 0)
        pthread_cond_wait(&staging->progress, &staging->mutex);
    pthread_cond_broadcast(&staging->progress);
    pthread_mutex_unlock(&staging->mutex);
}

void cudli_staging_wait_idle(struct cudli_staging *staging)
{
    pthread_mutex_lock(&staging->mutex);
    while (staging->busy_workers > 0 || (staging->worker_count > 0 && next_job(staging)))
        pthread_cond_wait(&staging->progress, &staging->mutex);
    pthread_mutex_unlock(&staging->mutex);
}

void cudli_staging_init(struct cudli_staging *staging)
{
    staging->least_staged = LEAST_STAGED;
    pthread_mutex_init(&staging->mutex, NULL);
    pthread_cond_init(&staging->work, NULL);
    pthread_cond_init(&staging->progress, NULL);
    cudli_list_init(&staging->queue);
}

cudl_status cudli_staging_destroy(struct cudli_staging *staging, bool context_exists)
{
    pthread_mutex_lock(&staging->mutex);
    staging->stopping = true;
    pthread_cond_broadcast(&staging->work);
    pthread_mutex_unlock(&staging->mutex);
    for (size_t i = 0; i < staging->worker_count; i++)
        pthread_join(staging->workers[i], NULL);
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < CUDLI_MOST_CHANNELS; i++) {
        cudl_status closed =
            context_exists ? cudli_channel_close(&staging->channels[i]) : CUDL_SUCCESS;
        free(staging->channels[i].memory);
        status = closed == CUDL_SUCCESS ? status : closed;
    }
    pthread_cond_destroy(&staging->progress);
    pthread_cond_destroy(&staging->work);
    pthread_mutex_destroy(&staging->mutex);
    return status;
}
