/* Readying buffers for work on the device, and noting what that work does to them. */
#include "target/state.h"

static bool writes(const struct cudli_use *use)
{
    return use->access & CUDL_BUFFER_WRITE;
}

static bool needs_upload(const struct cudli_use *use)
{
    return (use->access & CUDL_BUFFER_READ) &&
           cudli_range_set_meets(&use->storage->device_stale, use->range);
}

static bool is_elsewhere(struct cudli_sync_point point, const struct cudli_stream_state *stream)
{
    return point.stream != stream && !cudli_sync_point_done(point);
}

static bool has_room(const struct cudli_range_set *set, size_t changes)
{
    return changes <= set->capacity - set->count;
}

static bool is_ready_to_write(const struct cudli_storage *storage,
                              const struct cudli_stream_state *stream, size_t changes)
{
    for (size_t i = 0; i < storage->readers.count; i++)
        if (is_elsewhere(storage->readers.items[i], stream))
            return false;
    return (storage->temporary || storage->array.written) &&
           has_room(&storage->host_stale, changes) && has_room(&storage->device_stale, changes);
}

static size_t count_writers(const struct cudli_pin *pin)
{
    size_t writers = 0;
    for (size_t i = 0; i < pin->count; i++)
        writers += writes(&pin->uses[i]);
    return writers;
}

bool cudli_buffers_are_ready(const struct cudli_pin *pin, const struct cudli_stream_state *stream)
{
    size_t writers = count_writers(pin);
    for (const struct cudli_use *use = pin->uses; use < pin->uses + pin->count; use++) {
        const struct cudli_storage *storage = use->storage;
        if (!storage->block || storage->transfer.active || storage->in_graph || storage->loans ||
            storage->abandoned || needs_upload(use) || is_elsewhere(storage->written, stream) ||
            (writes(use) && !is_ready_to_write(storage, stream, writers)))
            return false;
    }
    return true;
}

/* `changes` is how many uses may change the storage's sets before this is called again. */
static cudl_status check_use(const struct cudli_use *use, cudl_stream stream, size_t changes)
{
    struct cudli_storage *storage = use->storage;
    storage->abandoned = false;
    if (storage->loans)
        CUDLI_RETURN_ON_ERROR(cudli_storage_check_loans(use, &stream));
    if (!writes(use))
        return CUDL_SUCCESS;
    if (!storage->temporary && !storage->array.written)
        CUDLI_RETURN_ON_ERROR(cudli_host_array_mark_written(&storage->array));
    bool reserved = cudli_range_set_reserve(&storage->host_stale, changes) &&
                    cudli_range_set_reserve(&storage->device_stale, changes);
    return reserved ? CUDL_SUCCESS : cudli_fail_host_memory();
}

static cudl_status check_uses(const struct cudli_pin *pin, cudl_stream stream)
{
    size_t writers = count_writers(pin);
    for (size_t i = 0; i < pin->count; i++)
        CUDLI_RETURN_ON_ERROR(check_use(&pin->uses[i], stream, writers));
    return CUDL_SUCCESS;
}

/* A kernel may read the block while it is downloaded. Any other pair of uses would race. */
static cudl_status finish_conflicting_transfer(const struct cudli_use *use)
{
    bool harmless = use->storage->transfer.to_host && !writes(use);
    return harmless ? CUDL_SUCCESS : cudli_transfer_finish(use->storage);
}

static cudl_status prepare_use(const struct cudli_use *use, struct cudli_stream_state *stream)
{
    CUDLI_RETURN_ON_ERROR(finish_conflicting_transfer(use));
    if (use->storage->in_graph)
        CUDLI_RETURN_ON_ERROR(cudli_storage_follow_graph(use->storage));
    if (needs_upload(use))
        CUDLI_RETURN_ON_ERROR(cudli_storage_upload(use->storage, use->range, stream, false));
    return cudli_storage_order(use->storage, use->access, stream);
}

/* Earlier work on the capturing stream is ahead of the graph already, and cannot be waited for. */
static cudl_status wait_unless_on(struct cudli_timeline *timeline, struct cudli_sync_point point,
                                  const struct cudli_stream_state *capturing)
{
    return point.stream == capturing ? CUDL_SUCCESS : cudli_sync_point_wait(timeline, point);
}

/*
 * A graph cannot depend on work outside it, so uploads and earlier uses finish now. Even a range
 * that the graph replaces is uploaded, since it must keep its contents until the graph is launched.
 */
static cudl_status prepare_captured(const struct cudli_use *use, size_t changes,
                                    const struct cudli_stream_state *capturing)
{
    struct cudli_storage *storage = use->storage;
    cudl_target *target = storage->target;
    if (!cudli_range_set_reserve(&storage->graph_writes, changes))
        return cudli_fail_host_memory();
    CUDLI_RETURN_ON_ERROR(cudli_transfer_finish(storage));
    CUDLI_RETURN_ON_ERROR(
        cudli_storage_upload(storage, use->range, target->buffers.upload_stream, false));
    CUDLI_RETURN_ON_ERROR(wait_unless_on(&target->timeline, storage->written, capturing));
    for (size_t i = 0; writes(use) && i < storage->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(
            wait_unless_on(&target->timeline, storage->readers.items[i], capturing));
    return CUDL_SUCCESS;
}

static cudl_status check_capture(const struct cudli_destination *destination)
{
    if (destination->capture.id == CUDLI_SEVERAL_CAPTURES)
        return cudli_fail_invalid_capture();
    if (cudli_stream_is_external(destination->stream))
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "a capture takes buffers only on a stream that is leased or attached, so "
                          "that cudl can wait for the graph. Call cudl_target_attach_stream() "
                          "before the capture begins.");
    return CUDL_SUCCESS;
}

cudl_status cudli_buffers_prepare(cudl_target *target, struct cudli_pin *pin,
                                  const struct cudli_destination *destination)
{
    struct cudli_stream_state *stream = destination->stream;
    bool capturing = destination->capture.active;
    CUDLI_RETURN_ON_ERROR(check_uses(pin, destination->handle));
    if (capturing)
        CUDLI_RETURN_ON_ERROR(check_capture(destination));
    CUDLI_RETURN_ON_ERROR(cudli_buffers_place(target, pin, stream, capturing));
    for (size_t i = 0; i < pin->count; i++)
        CUDLI_RETURN_ON_ERROR(capturing ? prepare_captured(&pin->uses[i], pin->count, stream)
                                        : prepare_use(&pin->uses[i], stream));
    /* Placing may have released the pin for a while, and the copies have changed the sets. */
    return check_uses(pin, destination->handle);
}

static void mark_device_newer(const struct cudli_use *use)
{
    cudli_range_set_add(&use->storage->host_stale, use->range);
    if (use->storage->device_stale.count > 0)
        cudli_range_set_remove(&use->storage->device_stale, use->range);
}

cudl_status cudli_buffers_commit(const struct cudli_pin *pin, struct cudli_sync_point point,
                                 struct cudli_pooled_event *event)
{
    cudl_status status = CUDL_SUCCESS;
    for (const struct cudli_use *use = pin->uses; use < pin->uses + pin->count; use++) {
        struct cudli_storage *storage = use->storage;
        if (writes(use)) {
            if (event)
                event->references++;
            cudli_storage_set_written(storage, point, event);
            mark_device_newer(use);
        } else {
            cudli_keep_failure(
                &status, cudli_sync_set_add(&storage->target->timeline, &storage->readers, point));
        }
    }
    return status;
}

void cudli_buffers_commit_captured(const struct cudli_pin *pin, uint64_t capture)
{
    for (const struct cudli_use *use = pin->uses; use < pin->uses + pin->count; use++) {
        cudli_pool_tie(use->storage->block, capture);
        use->storage->in_graph = true;
        if (writes(use)) {
            cudli_range_set_add(&use->storage->graph_writes, use->range);
            mark_device_newer(use);
        }
    }
}

/* What the graph writes is assumed to have changed since the host last saw it. */
static cudl_status assume_graph_ran(struct cudli_storage *storage)
{
    const struct cudli_range_set *written = &storage->graph_writes;
    if (!cudli_range_set_reserve(&storage->host_stale,
                                 written->count + storage->device_stale.count))
        return cudli_fail_host_memory();
    /* A range that the host has changed, and failed to upload, stays the host's. */
    for (size_t i = 0; i < written->count; i++) {
        struct cudli_range rest = written->items[i];
        while (rest.start < rest.end) {
            struct cudli_range hosts = {rest.end, rest.end};
            cudli_range_set_find(&storage->device_stale, rest, &hosts);
            cudli_range_set_add(&storage->host_stale,
                                (struct cudli_range){rest.start, hosts.start});
            rest.start = hosts.end;
        }
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_storage_follow_graph(struct cudli_storage *storage)
{
    struct cudli_timeline *timeline = &storage->target->timeline;
    struct cudli_stream_state *join = storage->target->buffers.join_stream;
    CUDLI_RETURN_ON_ERROR(cudli_transfer_finish(storage));
    CUDLI_RETURN_ON_ERROR(assume_graph_ran(storage));
    CUDLI_RETURN_ON_ERROR(cudli_storage_order(storage, CUDL_BUFFER_WRITE, join));
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        if (stream->kind == CUDLI_STREAM_PRIVATE)
            continue;
        stream->submitted_seq += !cudli_stream_is_external(stream);
        CUDLI_RETURN_ON_ERROR(cudli_sync_point_order(timeline, cudli_stream_now(stream), join));
    }
    struct cudli_sync_point joined;
    CUDLI_RETURN_ON_ERROR(cudli_stream_advance(timeline, join, &joined));
    cudli_storage_set_written(storage, joined, NULL);
    return CUDL_SUCCESS;
}

cudl_status cudli_buffers_prepare_untie(cudl_target *target, uint64_t capture,
                                        struct cudli_stream_state *stream)
{
    struct cudli_link *fixed = &target->buffers.fixed;
    cudl_status status = CUDL_SUCCESS;
    stream->users++;
    for (struct cudli_link *link = fixed->next; link != fixed && status == CUDL_SUCCESS;
         link = link->next) {
        struct cudli_storage *storage = cudli_storage_at(link);
        if (!cudli_block_is_tied_to(storage->block, capture))
            continue;
        storage->pinned = true;
        status = cudli_transfer_finish(storage);
        if (status == CUDL_SUCCESS)
            status = assume_graph_ran(storage);
        if (status == CUDL_SUCCESS)
            status = cudli_storage_order(storage, CUDL_BUFFER_WRITE, stream);
        storage->pinned = false;
    }
    stream->users--;
    return status;
}

void cudli_buffers_untie(cudl_target *target, struct cudli_sync_point released)
{
    struct cudli_link *fixed = &target->buffers.fixed;
    for (struct cudli_link *link = fixed->next, *next; link != fixed; link = next) {
        struct cudli_storage *storage = cudli_storage_at(link);
        next = link->next;
        if (!storage->in_graph || storage->block->captured)
            continue;
        storage->pinned = true;
        cudli_storage_set_written(storage, released, NULL);
        storage->pinned = false;
        storage->in_graph = false;
        storage->graph_writes.count = 0;
        cudli_storage_refile(storage);
    }
}
