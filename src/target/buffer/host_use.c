/* The public calls that move a buffer's contents to and from the host. */
#include "target/state.h"

/* A range of a buffer, and host memory of the same length outside the buffer. */
struct host_range {
    size_t offset;
    size_t bytes;
    char *memory;
};

cudl_status cudli_buffer_check_access(const char *call, cudl_buffer_access access)
{
    if (access < CUDL_BUFFER_READ || access > CUDL_BUFFER_READ_WRITE)
        return CUDLI_INVALID(call, "access is %d. Pass CUDL_BUFFER_READ, _WRITE or _READ_WRITE.",
                             (int)access);
    return CUDL_SUCCESS;
}

cudl_status cudli_buffer_run(cudl_buffer *buffer, unsigned access, const char *call,
                             cudl_status (*body)(struct cudli_pin *pin, void *user), void *user)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, buffer));
    struct cudli_storage *storage = buffer->storage;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(storage->target, call, "buffer", &guard));
    struct cudli_pin pin = {&(struct cudli_use){storage, buffer->range, access}, 1, false};
    cudli_buffers_pin(guard.target, &pin);
    const struct cudli_block *block = storage->block;
    const struct cudli_loan *loans = storage->loans;
    bool abandoned = storage->abandoned;
    storage->abandoned = false;
    cudl_status status = body(&pin, user);
    /* A use on the host is no reason to keep the device memory longer. */
    cudli_buffers_unpin(guard.target, &pin,
                        abandoned || block != storage->block || loans != storage->loans);
    return cudli_target_leave(&guard, status);
}

static cudl_status begin_host_use(const struct cudli_use *use)
{
    CUDLI_RETURN_ON_ERROR(cudli_storage_check_loans(use, NULL));
    struct cudli_storage *storage = use->storage;
    bool graph_conflicts = (use->access & CUDL_BUFFER_WRITE)
                               ? storage->in_graph
                               : cudli_range_set_meets(&storage->graph_writes, use->range);
    return graph_conflicts ? cudli_storage_follow_graph(storage) : CUDL_SUCCESS;
}

static cudl_status require_host_array(const struct cudli_storage *storage)
{
    if (storage->temporary)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "a temporary buffer has no host array. Use cudl_buffer_read() and "
                          "cudl_buffer_write().");
    return CUDL_SUCCESS;
}

static cudl_status mark_host_newer(struct cudli_storage *storage, struct cudli_range range)
{
    CUDLI_RETURN_ON_ERROR(cudli_storage_release_host(storage));
    if (!cudli_range_set_reserve(&storage->host_stale, 1) ||
        !cudli_range_set_reserve(&storage->device_stale, 1))
        return cudli_fail_host_memory();
    cudli_range_set_remove(&storage->host_stale, range);
    cudli_range_set_add(&storage->device_stale, range);
    return CUDL_SUCCESS;
}

static cudl_status use_on_host(struct cudli_pin *pin, __attribute__((unused)) void *user)
{
    const struct cudli_use *use = pin->uses;
    CUDLI_RETURN_ON_ERROR(require_host_array(use->storage));
    if (use->storage->in_graph && (use->access & CUDL_BUFFER_WRITE))
        return cudli_fail(
            CUDL_ERROR_ILLEGAL_STATE,
            "a captured graph uses the buffer, and would not see a change to the host "
            "array. Use cudl_buffer_write(), or cudl_target_release_capture() first.");
    CUDLI_RETURN_ON_ERROR(begin_host_use(use));
    if (use->access & CUDL_BUFFER_READ)
        CUDLI_RETURN_ON_ERROR(cudli_storage_download(use->storage, use->range, false));
    return use->access & CUDL_BUFFER_WRITE ? mark_host_newer(use->storage, use->range)
                                           : CUDL_SUCCESS;
}

cudl_status cudl_buffer_use_on_host(cudl_buffer *buffer, cudl_buffer_access access)
{
    CUDLI_RETURN_ON_ERROR(cudli_buffer_check_access(__func__, access));
    return cudli_buffer_run(buffer, access, __func__, use_on_host, NULL);
}

/* Narrows a use of a whole buffer to the range that the caller asked for. */
static cudl_status narrow(struct cudli_use *use, const struct host_range *part)
{
    size_t length = use->range.end - use->range.start;
    if (part->offset > length || part->bytes > length - part->offset)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%zu bytes at offset %zu do not lie within the buffer's %zu.",
                          part->bytes, part->offset, length);
    if (part->bytes > 0 && !part->memory)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "the host memory is NULL, but bytes is %zu.",
                          part->bytes);
    use->range.start += part->offset;
    use->range.end = use->range.start + part->bytes;
    return CUDL_SUCCESS;
}

static void read_host_side(const struct cudli_storage *storage, struct cudli_range range, char *to)
{
    if (storage->host)
        memmove(to, storage->host + range.start, range.end - range.start);
    else
        memset(to, 0, range.end - range.start);
}

static cudl_status read_range(struct cudli_pin *pin, void *user)
{
    const struct host_range *part = user;
    struct cudli_use *use = pin->uses;
    struct cudli_storage *storage = use->storage;
    CUDLI_RETURN_ON_ERROR(narrow(use, part));
    CUDLI_RETURN_ON_ERROR(begin_host_use(use));
    for (struct cudli_range rest = use->range; rest.start < rest.end;) {
        char *to = part->memory + (rest.start - use->range.start);
        struct cudli_range stale = {rest.end, rest.end};
        cudli_range_set_find(&storage->host_stale, rest, &stale);
        if (stale.start == rest.start) {
            CUDLI_RETURN_ON_ERROR(cudli_storage_copy_out(storage, stale, to));
            rest.start = stale.end;
        } else {
            cudli_unlock(&storage->target->timeline.lock);
            read_host_side(storage, (struct cudli_range){rest.start, stale.start}, to);
            cudli_lock(&storage->target->timeline.lock);
            rest.start = stale.start;
        }
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_buffer_read(cudl_buffer *buffer, size_t offset, size_t bytes, void *to)
{
    return cudli_buffer_run(buffer, CUDL_BUFFER_READ, __func__, read_range,
                            &(struct host_range){offset, bytes, to});
}

static cudl_status write_range(struct cudli_pin *pin, void *user)
{
    const struct host_range *part = user;
    struct cudli_use *use = pin->uses;
    struct cudli_storage *storage = use->storage;
    cudl_target *target = storage->target;
    CUDLI_RETURN_ON_ERROR(narrow(use, part));
    if (part->bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(begin_host_use(use));
    if (!storage->temporary && !storage->array.written)
        CUDLI_RETURN_ON_ERROR(cudli_host_array_mark_written(&storage->array));
    CUDLI_RETURN_ON_ERROR(cudli_storage_need_host(storage));
    CUDLI_RETURN_ON_ERROR(mark_host_newer(storage, use->range));
    cudli_unlock(&target->timeline.lock);
    memmove(storage->host + use->range.start, part->memory, part->bytes);
    cudli_lock(&target->timeline.lock);
    if (!storage->in_graph)
        return CUDL_SUCCESS;
    /* No call of cudl's need come between this one and the graph's next launch. */
    cudl_status status =
        cudli_storage_upload(storage, use->range, target->buffers.upload_stream, false);
    return status == CUDL_SUCCESS ? cudli_storage_wait_for_uses(storage) : status;
}

cudl_status cudl_buffer_write(cudl_buffer *buffer, size_t offset, size_t bytes, const void *from)
{
    return cudli_buffer_run(buffer, CUDL_BUFFER_WRITE, __func__, write_range,
                            &(struct host_range){offset, bytes, (char *)from});
}

/* Whether the storage's transfer already copies all of the use's range in that direction. */
static bool is_under_way(const struct cudli_use *use, bool to_host)
{
    const struct cudli_transfer *transfer = &use->storage->transfer;
    return transfer->active && transfer->to_host == to_host &&
           transfer->range.start <= use->range.start && transfer->range.end >= use->range.end;
}

static cudl_status prefetch(struct cudli_pin *pin, __attribute__((unused)) void *user)
{
    const struct cudli_use *use = pin->uses;
    struct cudli_storage *storage = use->storage;
    struct cudli_buffers *buffers = &storage->target->buffers;
    if (!cudli_range_set_meets(&storage->device_stale, use->range) || is_under_way(use, false))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_buffers_create_streams(storage->target));
    CUDLI_RETURN_ON_ERROR(cudli_buffers_place(storage->target, pin, buffers->upload_stream, false));
    return cudli_storage_upload(storage, use->range, buffers->upload_stream, true);
}

cudl_status cudl_buffer_prefetch(cudl_buffer *buffer)
{
    return cudli_buffer_run(buffer, CUDL_BUFFER_READ, __func__, prefetch, NULL);
}

static cudl_status download_async(struct cudli_pin *pin, __attribute__((unused)) void *user)
{
    const struct cudli_use *use = pin->uses;
    CUDLI_RETURN_ON_ERROR(require_host_array(use->storage));
    CUDLI_RETURN_ON_ERROR(begin_host_use(use));
    if (is_under_way(use, true))
        return CUDL_SUCCESS;
    return cudli_storage_download(use->storage, use->range, true);
}

cudl_status cudl_buffer_download_async(cudl_buffer *buffer)
{
    return cudli_buffer_run(buffer, CUDL_BUFFER_READ, __func__, download_async, NULL);
}
