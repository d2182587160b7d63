/* Copying ranges of a storage between the host array and the device. */
#include "target/state.h"

/* A copy of at most this size takes less time than waiting for an event and then another stream. */
enum {
    LARGEST_INLINE_DOWNLOAD = 64 << 10
};

static struct cudli_timeline *timeline_of(const struct cudli_storage *storage)
{
    CUDLI_ASSERT(storage->pinned);
    return &storage->target->timeline;
}

static struct cudli_copy copy_of(const struct cudli_storage *storage, struct cudli_range range,
                                 bool to_host)
{
    return (struct cudli_copy){.host = storage->host ? storage->host + range.start : NULL,
                               .device = storage->block->entry.key + range.start,
                               .bytes = range.end - range.start,
                               .to_host = to_host};
}

/* Adds to a failed copy's message where the data is. A failed copy never changes its source. */
static cudl_status tell_side(cudl_status status, bool to_host)
{
    if (status != CUDL_SUCCESS)
        cudli_set_error("%s The buffer's latest contents are still %s.", cudl_last_error(),
                        to_host ? "on the device" : "in the host array");
    return status;
}

static cudl_status reserve(struct cudli_range_set *set)
{
    return cudli_range_set_reserve(set, 1) ? CUDL_SUCCESS : cudli_fail_host_memory();
}

cudl_status cudli_storage_need_host(struct cudli_storage *storage)
{
    if (!storage->host && storage->bytes > 0)
        storage->host = calloc(storage->bytes, 1);
    return storage->host || storage->bytes == 0 ? CUDL_SUCCESS : cudli_fail_host_memory();
}

cudl_status cudli_storage_order(struct cudli_storage *storage, unsigned access,
                                struct cudli_stream_state *stream)
{
    struct cudli_timeline *timeline = timeline_of(storage);
    CUDLI_RETURN_ON_ERROR(cudli_sync_point_order(timeline, storage->written, stream));
    for (size_t i = 0; (access & CUDL_BUFFER_WRITE) && i < storage->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(cudli_sync_point_order(timeline, storage->readers.items[i], stream));
    return CUDL_SUCCESS;
}

static cudl_status wait_for_writer(struct cudli_storage *storage)
{
    CUDLI_RETURN_ON_ERROR(cudli_event_synchronize(timeline_of(storage), storage->written_event));
    return cudli_sync_point_wait(timeline_of(storage), storage->written);
}

cudl_status cudli_storage_wait_for_uses(struct cudli_storage *storage)
{
    CUDLI_RETURN_ON_ERROR(wait_for_writer(storage));
    for (size_t i = 0; i < storage->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(
            cudli_sync_point_wait(timeline_of(storage), storage->readers.items[i]));
    return CUDL_SUCCESS;
}

void cudli_storage_set_written(struct cudli_storage *storage, struct cudli_sync_point point,
                               struct cudli_pooled_event *event)
{
    if (storage->written_event)
        cudli_event_drop(timeline_of(storage), storage->written_event);
    storage->written_event = event;
    storage->written = point;
    storage->readers.count = 0;
}

static void clear_transfer(struct cudli_storage *storage)
{
    cudli_event_drop(timeline_of(storage), storage->transfer.event);
    free(storage->transfer.job);
    storage->transfer = (struct cudli_transfer){0};
}

static cudl_status finish_job(cudl_target *target, struct cudli_staged_copy *job)
{
    cudl_stream fallback = target->buffers.download_stream->handle;
    cudli_unlock(&target->timeline.lock);
    cudl_status status = cudli_staging_finish(&target->staging, job, fallback);
    cudli_lock(&target->timeline.lock);
    return status;
}

cudl_status cudli_transfer_finish(struct cudli_storage *storage)
{
    struct cudli_transfer transfer = storage->transfer;
    if (!transfer.active)
        return CUDL_SUCCESS;
    cudl_target *target = storage->target;
    struct cudli_range_set *stale =
        transfer.to_host ? &storage->host_stale : &storage->device_stale;
    CUDLI_RETURN_ON_ERROR(reserve(stale));
    cudl_status status = transfer.job ? finish_job(target, transfer.job)
                                      : cudli_event_synchronize(&target->timeline, transfer.event);
    /* If only the wait for the driver's copy failed, that copy may still be running. */
    if (transfer.job || status == CUDL_SUCCESS)
        clear_transfer(storage);
    CUDLI_RETURN_ON_ERROR(tell_side(status, transfer.to_host));
    cudli_range_set_remove(stale, transfer.range);
    ++*(transfer.to_host ? &target->buffers.downloads : &target->buffers.uploads);
    return CUDL_SUCCESS;
}

void cudli_transfer_cancel(struct cudli_storage *storage)
{
    if (!storage->transfer.job)
        return;
    cudli_unlock(&timeline_of(storage)->lock);
    cudli_staging_cancel(&storage->target->staging, storage->transfer.job);
    cudli_lock(&timeline_of(storage)->lock);
    clear_transfer(storage);
}

cudl_status cudli_storage_release_host(struct cudli_storage *storage)
{
    CUDLI_RETURN_ON_ERROR(cudli_transfer_finish(storage));
    CUDLI_RETURN_ON_ERROR(cudli_event_synchronize(timeline_of(storage), storage->upload_event));
    cudli_event_drop(timeline_of(storage), storage->upload_event);
    storage->upload_event = NULL;
    return CUDL_SUCCESS;
}

/* Starts a staged copy as the storage's transfer. `after` may be NULL. */
static cudl_status start_staged(struct cudli_storage *storage, struct cudli_range range,
                                bool to_host, struct cudli_pooled_event *after)
{
    CUDLI_ASSERT(!storage->transfer.active);
    struct cudli_staged_copy *job = calloc(1, sizeof *job);
    if (!job)
        return cudli_fail_host_memory();
    job->copy = copy_of(storage, range, to_host);
    if (after) {
        job->after = after->handle;
        after->references++;
    }
    storage->transfer = (struct cudli_transfer){true, to_host, range, job, after};
    cudli_unlock(&timeline_of(storage)->lock);
    cudli_staging_start(&storage->target->staging, job);
    cudli_lock(&timeline_of(storage)->lock);
    return CUDL_SUCCESS;
}

/* A temporary storage that has no host array yet holds zeros. */
static cudl_status upload_on_stream(struct cudli_storage *storage, struct cudli_range range,
                                    struct cudli_stream_state *stream)
{
    struct cudli_timeline *timeline = timeline_of(storage);
    struct cudli_copy copy = copy_of(storage, range, false);
    cudl_stream handle = stream->handle;
    CUDLI_RETURN_ON_ERROR(reserve(&storage->device_stale));
    CUDLI_RETURN_ON_ERROR(cudli_storage_order(storage, CUDL_BUFFER_WRITE, stream));
    cudli_unlock(&timeline->lock);
    cudl_status status =
        copy.host ? tell_side(cudli_copy_async(&copy, handle), false)
                  : CUDLI_CALL_AS(NULL, MemsetD8Async, (copy.device, 0, copy.bytes, handle),
                                  "clear a temporary buffer");
    cudli_lock(&timeline->lock);
    CUDLI_RETURN_ON_ERROR(status);

    struct cudli_sync_point point;
    cudli_event_drop(timeline, storage->upload_event);
    storage->upload_event = NULL;
    status =
        cudli_stream_commit(timeline, stream, &point, copy.host ? &storage->upload_event : NULL);
    cudli_storage_set_written(storage, point, NULL);
    CUDLI_RETURN_ON_ERROR(tell_side(status, false));
    storage->target->buffers.uploads += copy.host != NULL;
    cudli_range_set_remove(&storage->device_stale, range);
    return CUDL_SUCCESS;
}

cudl_status cudli_storage_upload(struct cudli_storage *storage, struct cudli_range range,
                                 struct cudli_stream_state *stream, bool in_background)
{
    struct cudli_range part;
    while (cudli_range_set_find(&storage->device_stale, range, &part)) {
        if (storage->transfer.active) {
            CUDLI_RETURN_ON_ERROR(cudli_transfer_finish(storage));
            continue;
        }
        struct cudli_copy copy = copy_of(storage, part, false);
        if (copy.host && cudli_staging_suits(&storage->target->staging, &copy)) {
            CUDLI_RETURN_ON_ERROR(cudli_storage_wait_for_uses(storage));
            CUDLI_RETURN_ON_ERROR(start_staged(storage, part, false, NULL));
        } else {
            CUDLI_RETURN_ON_ERROR(upload_on_stream(storage, part, stream));
        }
        range.start = part.end;
    }
    return in_background ? CUDL_SUCCESS : cudli_transfer_finish(storage);
}

/* If nothing was queued behind the writer, a small copy can follow it on the same stream. */
static bool can_follow_writer(const struct cudli_storage *storage, size_t bytes)
{
    struct cudli_sync_point written = storage->written;
    return bytes <= LARGEST_INLINE_DOWNLOAD && !cudli_sync_point_done(written) &&
           cudli_stream_is_hidden(written.stream) && written.seq == written.stream->submitted_seq;
}

cudl_status cudli_storage_copy_out(struct cudli_storage *storage, struct cudli_range range,
                                   char *host)
{
    cudl_target *target = storage->target;
    struct cudli_staged_copy job = {.copy = copy_of(storage, range, true)};
    job.copy.host = host;
    struct cudli_sync_point written = storage->written;
    bool follows = can_follow_writer(storage, job.copy.bytes);
    if (!follows)
        CUDLI_RETURN_ON_ERROR(wait_for_writer(storage));
    cudl_stream stream = (follows ? written.stream : target->buffers.download_stream)->handle;

    cudl_status status;
    cudli_unlock(&target->timeline.lock);
    if (cudli_staging_suits(&target->staging, &job.copy)) {
        cudli_staging_start(&target->staging, &job);
        status = cudli_staging_finish(&target->staging, &job, stream);
    } else {
        status = cudli_copy_and_wait(&job.copy, stream);
    }
    cudli_lock(&target->timeline.lock);
    CUDLI_RETURN_ON_ERROR(tell_side(status, true));
    if (!cudli_sync_point_done(written))
        written.stream->completed_seq = written.seq;
    target->buffers.downloads++;
    return CUDL_SUCCESS;
}

/* Queues a download to page-locked memory as the storage's transfer. */
static cudl_status start_on_stream(struct cudli_storage *storage, struct cudli_range range)
{
    struct cudli_timeline *timeline = timeline_of(storage);
    struct cudli_stream_state **stream = &storage->target->buffers.async_stream;
    if (!*stream)
        CUDLI_RETURN_ON_ERROR(cudli_stream_create(timeline, CUDLI_STREAM_PRIVATE, stream));
    CUDLI_RETURN_ON_ERROR(cudli_storage_order(storage, CUDL_BUFFER_READ, *stream));
    struct cudli_copy copy = copy_of(storage, range, true);
    cudl_stream handle = (*stream)->handle;
    cudli_unlock(&timeline->lock);
    cudl_status status = cudli_copy_async(&copy, handle);
    cudli_lock(&timeline->lock);
    CUDLI_RETURN_ON_ERROR(tell_side(status, true));
    struct cudli_sync_point point;
    struct cudli_pooled_event *event;
    CUDLI_RETURN_ON_ERROR(tell_side(cudli_stream_commit(timeline, *stream, &point, &event), true));
    storage->transfer = (struct cudli_transfer){true, true, range, NULL, event};
    return CUDL_SUCCESS;
}

/* The driver would block on a small pageable copy, so such a part is left for when it is needed. */
static cudl_status start_download(struct cudli_storage *storage, struct cudli_range range)
{
    struct cudli_copy copy = copy_of(storage, range, true);
    if (!cudli_staging_suits(&storage->target->staging, &copy))
        return cudli_is_pageable(copy.host) ? CUDL_SUCCESS : start_on_stream(storage, range);
    struct cudli_pooled_event *after = storage->written_event;
    if (cudli_sync_point_done(storage->written))
        after = NULL;
    else if (!after)
        CUDLI_RETURN_ON_ERROR(
            cudli_sync_point_event(timeline_of(storage), storage->written, &after));
    return start_staged(storage, range, true, after);
}

cudl_status cudli_storage_download(struct cudli_storage *storage, struct cudli_range range,
                                   bool in_background)
{
    struct cudli_range part;
    while (cudli_range_set_find(&storage->host_stale, range, &part)) {
        if (storage->transfer.active) {
            CUDLI_RETURN_ON_ERROR(cudli_transfer_finish(storage));
            continue;
        }
        if (in_background) {
            CUDLI_RETURN_ON_ERROR(start_download(storage, part));
        } else {
            CUDLI_RETURN_ON_ERROR(reserve(&storage->host_stale));
            CUDLI_RETURN_ON_ERROR(
                cudli_storage_copy_out(storage, part, storage->host + part.start));
            cudli_range_set_remove(&storage->host_stale, part);
        }
        range.start = part.end;
    }
    return CUDL_SUCCESS;
}
