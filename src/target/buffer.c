/* One buffer: its public calls, and its copies. */
#include "state.h"

cudl_status cudl_buffer_create(cudl_target *target, void *host, size_t bytes, cudl_buffer **buffer)
{
    if (!buffer)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: buffer is NULL.", __func__);
    *buffer = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    if (bytes && !host)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: host is NULL, but bytes is %zu.", __func__,
                          bytes);
    if ((uint64_t)bytes >> (CUDLI_SIZE_BITS - 1))
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "%s: no device holds %zu bytes.", __func__, bytes);
    cudl_buffer *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return cudli_error_prefix(__func__, cudli_fail_host_memory());
    *fresh = (cudl_buffer){.target = target, .host = host, .bytes = bytes, .host_current = true};
    cudli_lock(&target->lock);
    cudli_link_append(&target->buffers.absent, &fresh->link);
    cudli_unlock(&target->lock);
    *buffer = fresh;
    return CUDL_SUCCESS;
}

cudl_status cudli_buffer_order(cudl_buffer *buffer, unsigned access, struct cudli_lane *lane)
{
    CUDLI_RETURN_ON_ERROR(cudli_ticket_order(buffer->target, buffer->written, lane));
    for (size_t i = 0; (access & CUDL_BUFFER_WRITE) && i < buffer->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(cudli_ticket_order(buffer->target, buffer->readers.items[i], lane));
    return CUDL_SUCCESS;
}

static cudl_status finish_upload(cudl_buffer *buffer)
{
    if (buffer->upload)
        CUDLI_RETURN_ON_ERROR(cudli_mark_wait(buffer->upload));
    cudli_mark_drop(buffer->upload);
    buffer->upload = NULL;
    return CUDL_SUCCESS;
}

cudl_status cudli_buffer_upload(cudl_buffer *buffer, struct cudli_lane *lane)
{
    cudl_target *target = buffer->target;
    cudl_stream stream = lane->stream;
    CUDLI_RETURN_ON_ERROR(cudli_buffer_order(buffer, CUDL_BUFFER_WRITE, lane));
    cudli_unlock(&target->lock);
    cudl_status status =
        CUDLI_CALL_AS(NULL, MemcpyHtoDAsync_v2,
                      (buffer->address, buffer->host, buffer->bytes, stream), "upload a buffer");
    cudli_lock(&target->lock);
    CUDLI_RETURN_ON_ERROR(status);
    target->buffers.uploads++;
    cudli_mark_drop(buffer->upload);
    status = cudli_lane_commit(target, lane, &buffer->written, &buffer->upload);
    buffer->readers.count = 0;
    buffer->device_current = status == CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(status);
    return cudli_mark_record(buffer->upload);
}

/* The writer's stream may be gone or have later work, so the copy goes on one of its own. */
static cudl_status download(cudl_buffer *buffer)
{
    cudl_target *target = buffer->target;
    if (buffer->host_current)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_ticket_wait(target, buffer->written));

    cudl_stream stream = target->downloads->stream;
    const char *attempt = "download a buffer";
    cudli_unlock(&target->lock);
    cudl_status status =
        CUDLI_CALL_AS(NULL, MemcpyDtoHAsync_v2,
                      (buffer->host, buffer->address, buffer->bytes, stream), "%s", attempt);
    if (status == CUDL_SUCCESS)
        status = CUDLI_CALL_AS(NULL, StreamSynchronize, (stream), "%s", attempt);
    cudli_lock(&target->lock);
    CUDLI_RETURN_ON_ERROR(status);
    target->buffers.downloads++;
    buffer->host_current = true;
    return CUDL_SUCCESS;
}

static void free_block(cudl_buffer *buffer, struct cudli_ticket freed, struct cudli_hidden hidden)
{
    if (hidden.first.lane)
        cudli_pool_park(&buffer->target->pool, buffer->block, freed, hidden);
    else
        cudli_pool_free(&buffer->target->pool, buffer->block, freed);
    buffer->block = NULL;
    buffer->address = 0;
    buffer->device_current = false;
    buffer->written = (struct cudli_ticket){0};
    buffer->readers.count = 0;
}

static cudl_status wait_and_free(cudl_buffer *buffer)
{
    CUDLI_RETURN_ON_ERROR(cudli_ticket_wait(buffer->target, buffer->written));
    for (size_t i = 0; i < buffer->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(cudli_ticket_wait(buffer->target, buffer->readers.items[i]));
    CUDLI_RETURN_ON_ERROR(finish_upload(buffer));
    free_block(buffer, (struct cudli_ticket){0}, (struct cudli_hidden){0});
    return CUDL_SUCCESS;
}

cudl_status cudli_buffer_spill(cudl_buffer *buffer)
{
    CUDLI_RETURN_ON_ERROR(download(buffer));
    CUDLI_RETURN_ON_ERROR(wait_and_free(buffer));
    buffer->target->buffers.spills++;
    return CUDL_SUCCESS;
}

static cudl_status join(cudl_target *target, struct cudli_ticket use, struct cudli_hidden *hidden)
{
    bool reached;
    CUDLI_RETURN_ON_ERROR(cudli_ticket_reach(target, use, &reached));
    if (reached)
        return cudli_ticket_order(target, use, target->joins);
    cudli_hidden_add(hidden, use);
    return CUDL_SUCCESS;
}

/* Finds one ticket that follows every pending use, but for those of lanes that capture. */
static cudl_status join_uses(cudl_buffer *buffer, struct cudli_ticket *last,
                             struct cudli_hidden *hidden)
{
    cudl_target *target = buffer->target;
    bool several = false;
    *last = cudli_ticket_done(buffer->written) ? (struct cudli_ticket){0} : buffer->written;
    for (size_t i = 0; i < buffer->readers.count; i++) {
        struct cudli_ticket reader = buffer->readers.items[i];
        if (cudli_ticket_done(reader))
            continue;
        several |= last->lane && last->lane != reader.lane;
        *last = reader;
    }
    if (!several)
        return CUDL_SUCCESS;
    if (!target->joins)
        CUDLI_RETURN_ON_ERROR(cudli_lane_create(target, CUDLI_LANE_PRIVATE, &target->joins));
    CUDLI_RETURN_ON_ERROR(join(target, buffer->written, hidden));
    for (size_t i = 0; i < buffer->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(join(target, buffer->readers.items[i], hidden));
    return cudli_lane_tick(target, target->joins, false, last);
}

/* If no safe moment can be found, the block stays taken until the target is destroyed. */
static cudl_status discard(cudl_buffer *buffer)
{
    struct cudli_ticket last;
    struct cudli_hidden hidden = {0};
    cudl_status status = finish_upload(buffer);
    cudli_mark_drop(buffer->upload);
    buffer->upload = NULL;
    if (buffer->block) {
        if (join_uses(buffer, &last, &hidden) == CUDL_SUCCESS)
            free_block(buffer, last, hidden);
        else
            cudli_keep_failure(&status, wait_and_free(buffer));
    }
    return status;
}

static void free_buffer(cudl_buffer *buffer)
{
    free(buffer->readers.items);
    free(buffer);
}

cudl_status cudl_buffer_destroy(cudl_buffer *buffer)
{
    if (!buffer)
        return CUDL_SUCCESS;
    cudl_target *target = buffer->target;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "buffer", &guard));
    struct cudli_claim claim = {&(struct cudli_use){buffer, 0}, 1, false};
    cudli_lock(&target->lock);
    cudli_buffers_claim(target, &claim);
    cudl_status status = discard(buffer);
    cudli_link_remove(&buffer->link);
    cudli_buffers_unclaim(target, &claim, false);
    cudli_unlock(&target->lock);
    free_buffer(buffer);
    return cudli_context_guard_leave(&guard, status);
}

static cudl_status use_on_host(cudl_buffer *buffer, cudl_buffer_access access)
{
    if (access & CUDL_BUFFER_READ)
        CUDLI_RETURN_ON_ERROR(download(buffer));
    if (!(access & CUDL_BUFFER_WRITE))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(finish_upload(buffer));
    buffer->host_current = true;
    buffer->device_current = false;
    return CUDL_SUCCESS;
}

cudl_status cudl_buffer_use_on_host(cudl_buffer *buffer, cudl_buffer_access access)
{
    if (access < CUDL_BUFFER_READ || access > CUDL_BUFFER_READ_WRITE)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: access is %d. Pass CUDL_BUFFER_READ, _WRITE or _READ_WRITE.",
                          __func__, (int)access);
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(buffer ? buffer->target : NULL, __func__, "buffer", &guard));
    struct cudli_claim claim = {&(struct cudli_use){buffer, access}, 1, false};
    cudli_lock(&guard.target->lock);
    cudli_buffers_claim(guard.target, &claim);
    cudl_status status = use_on_host(buffer, access);
    cudli_buffers_unclaim(guard.target, &claim, false);
    cudli_unlock(&guard.target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_buffer_get_info(cudl_buffer *buffer, cudl_buffer_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_buffer_info"));
    if (!buffer)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: buffer is NULL.", __func__);
    CUDLI_RETURN_ON_ERROR(cudli_target_check(buffer->target, __func__, "buffer"));
    struct cudli_claim claim = {&(struct cudli_use){buffer, 0}, 1, false};
    cudli_lock(&buffer->target->lock);
    cudli_buffers_claim(buffer->target, &claim);
    cudl_buffer_info own = {
        .host = buffer->host,
        .bytes = buffer->bytes,
        .resident = buffer->block != NULL,
        .host_current = buffer->host_current,
        .device_current = buffer->device_current,
    };
    cudli_buffers_unclaim(buffer->target, &claim, false);
    cudli_unlock(&buffer->target->lock);
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

void cudli_buffers_init(struct cudli_buffers *buffers)
{
    buffers->resident = (struct cudli_link){&buffers->resident, &buffers->resident};
    buffers->absent = (struct cudli_link){&buffers->absent, &buffers->absent};
}

static void free_list(struct cudli_link *list)
{
    for (struct cudli_link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        free_buffer((cudl_buffer *)link);
    }
}

void cudli_buffers_destroy(struct cudli_buffers *buffers)
{
    free_list(&buffers->resident);
    free_list(&buffers->absent);
}
