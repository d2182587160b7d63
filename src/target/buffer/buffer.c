/* Creating, describing and destroying buffers. */
#include "target/state.h"

static bool is_registered(const struct cudli_storage *storage)
{
    return !storage->temporary && storage->bytes > 0;
}

static struct cudli_range all_of(const struct cudli_storage *storage)
{
    return storage->whole.range;
}

static cudl_status create_storage(cudl_target *target, void *host, size_t bytes, bool temporary,
                                  cudl_buffer **buffer)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check_context(target));
    if (bytes && !host && !temporary)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "host is NULL, but bytes is %zu.", bytes);
    if ((uint64_t)bytes >> (CUDLI_SIZE_BITS - 1) || bytes > UINTPTR_MAX - (uintptr_t)host)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "no device holds %zu bytes.", bytes);
    struct cudli_storage *storage = malloc(sizeof *storage);
    if (!storage)
        return cudli_fail_host_memory();
    *storage = (struct cudli_storage){.target = target,
                                      .temporary = temporary,
                                      .host = host,
                                      .bytes = bytes,
                                      .whole = {.storage = storage, .range = {0, bytes}}};
    cudl_status status =
        is_registered(storage) ? cudli_host_array_add(&storage->array, host, bytes) : CUDL_SUCCESS;
    if (status != CUDL_SUCCESS) {
        free(storage);
        return status;
    }
    cudli_list_init(&storage->views);
    cudli_range_set_init(&storage->host_stale);
    cudli_range_set_init(&storage->device_stale);
    cudli_range_set_init(&storage->graph_writes);
    cudli_range_set_add(&storage->device_stale, all_of(storage));
    cudli_lock(&target->timeline.lock);
    cudli_list_append(&target->buffers.absent, &storage->link);
    cudli_unlock(&target->timeline.lock);
    *buffer = &storage->whole;
    return CUDL_SUCCESS;
}

cudl_status cudl_buffer_create(cudl_target *target, void *host, size_t bytes, cudl_buffer **buffer)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(buffer, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    return cudli_error_prefix(__func__, create_storage(target, host, bytes, false, buffer));
}

cudl_status cudl_buffer_create_temporary(cudl_target *target, size_t bytes, cudl_buffer **buffer)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(buffer, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    return cudli_error_prefix(__func__, create_storage(target, NULL, bytes, true, buffer));
}

cudl_status cudl_buffer_create_view(cudl_buffer *buffer, size_t offset, size_t bytes,
                                    cudl_buffer **view)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(view, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(buffer));
    struct cudli_storage *storage = buffer->storage;
    CUDLI_RETURN_ON_ERROR(cudli_target_check(storage->target, __func__, "buffer"));
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_target_check_context(storage->target)));
    size_t length = buffer->range.end - buffer->range.start;
    if (offset > length || bytes > length - offset)
        return CUDLI_INVALID(__func__,
                             "%zu bytes at offset %zu do not lie within the buffer's %zu.", bytes,
                             offset, length);
    cudl_buffer *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return cudli_error_prefix(__func__, cudli_fail_host_memory());
    size_t start = buffer->range.start + offset;
    *fresh = (cudl_buffer){.storage = storage, .range = {start, start + bytes}};
    cudli_lock(&storage->target->timeline.lock);
    cudli_list_append(&storage->views, &fresh->link);
    cudli_unlock(&storage->target->timeline.lock);
    *view = fresh;
    return CUDL_SUCCESS;
}

/* Frees the host's part of a storage that is in no list. */
static void free_storage(struct cudli_storage *storage)
{
    for (struct cudli_link *link = storage->views.next, *next; link != &storage->views;
         link = next) {
        next = link->next;
        free(CUDLI_OWNER_OF(link, cudl_buffer, link));
    }
    for (struct cudli_loan *loan = storage->loans, *next; loan; loan = next) {
        next = loan->next;
        free(loan);
    }
    if (is_registered(storage))
        cudli_host_array_remove(&storage->array);
    if (storage->temporary)
        free(storage->host);
    cudli_range_set_destroy(&storage->host_stale);
    cudli_range_set_destroy(&storage->device_stale);
    cudli_range_set_destroy(&storage->graph_writes);
    free(storage->transfer.job);
    free(storage->readers.items);
    free(storage);
}

static bool has_unsaved(const struct cudli_storage *storage)
{
    return !storage->temporary &&
           (storage->host_stale.count > 0 || storage->graph_writes.count > 0);
}

static cudl_status write_back(struct cudli_storage *storage)
{
    if (!has_unsaved(storage))
        return CUDL_SUCCESS;
    if (storage->graph_writes.count > 0)
        CUDLI_RETURN_ON_ERROR(cudli_storage_follow_graph(storage));
    return cudli_storage_download(storage, all_of(storage), false);
}

static cudl_status check_unused(const cudl_buffer *buffer)
{
    const struct cudli_storage *storage = buffer->storage;
    if (buffer == &storage->whole && !cudli_list_is_empty(&storage->views))
        return cudli_fail(CUDL_ERROR_ILLEGAL_STATE, "the buffer has views. Destroy those first.");
    for (const struct cudli_loan *loan = storage->loans; loan; loan = loan->next)
        if (loan->buffer == buffer)
            return cudli_fail(CUDL_ERROR_ILLEGAL_STATE,
                              "the buffer's address is borrowed. Call cudl_buffer_return_address() "
                              "first.");
    return CUDL_SUCCESS;
}

/* Ends the storage's use of the device. After a failure, the storage still holds all its data. */
static cudl_status leave_device(struct cudli_storage *storage, bool keep_changes)
{
    if (keep_changes)
        CUDLI_RETURN_ON_ERROR(write_back(storage));
    cudli_transfer_cancel(storage);
    CUDLI_RETURN_ON_ERROR(cudli_storage_release_host(storage));
    return storage->block ? cudli_storage_free_block(storage) : CUDL_SUCCESS;
}

/* The pool frees the block when the target is destroyed. */
static cudl_status leave_lost_device(struct cudli_storage *storage, bool keep_changes)
{
    cudli_transfer_cancel(storage);
    if (!keep_changes || !has_unsaved(storage))
        return CUDL_SUCCESS;
    cudl_status status = cudli_target_fail_lost(storage->target);
    return cudli_fail(status, "the buffer is freed, but its results are lost: %s",
                      cudl_last_error());
}

static cudl_status destroy(cudl_buffer *buffer, bool keep_changes, const char *call)
{
    if (!buffer)
        return CUDL_SUCCESS;
    struct cudli_storage *storage = buffer->storage;
    cudl_target *target = storage->target;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter_to_free(target, call, "buffer", &guard));
    struct cudli_pin pin = {&(struct cudli_use){.storage = storage}, 1, false};
    cudli_buffers_pin(target, &pin);
    bool is_view = buffer != &storage->whole;
    bool lost = cudli_target_is_lost(target);
    cudl_status status = check_unused(buffer);
    bool gone = status == CUDL_SUCCESS;
    if (gone && !is_view) {
        status =
            lost ? leave_lost_device(storage, keep_changes) : leave_device(storage, keep_changes);
        gone = lost || status == CUDL_SUCCESS;
        storage->abandoned = !gone;
        cudli_storage_refile(storage);
    }
    cudli_buffers_unpin(target, &pin, false);
    if (gone)
        cudli_list_remove(is_view ? &buffer->link : &storage->link);
    cudli_unlock(&target->timeline.lock);
    if (gone && is_view)
        free(buffer);
    else if (gone)
        free_storage(storage);
    return lost ? cudli_error_prefix(call, status) : cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_buffer_destroy(cudl_buffer *buffer)
{
    return destroy(buffer, true, __func__);
}

cudl_status cudl_buffer_discard(cudl_buffer *buffer)
{
    return destroy(buffer, false, __func__);
}

cudl_status cudl_buffer_get_info(cudl_buffer *buffer, cudl_buffer_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_buffer_info"));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(buffer));
    struct cudli_storage *storage = buffer->storage;
    cudl_target *target = storage->target;
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "buffer"));
    struct cudli_pin pin = {&(struct cudli_use){.storage = storage}, 1, false};
    cudli_lock(&target->timeline.lock);
    cudli_buffers_pin(target, &pin);
    struct cudli_range range = buffer->range;
    cudl_buffer_info own = {
        .host = storage->temporary || !storage->host ? NULL : storage->host + range.start,
        .bytes = range.end - range.start,
        .resident = storage->block != NULL,
        .host_current = !storage->temporary &&
                        !cudli_range_set_meets(&storage->host_stale, range) &&
                        !cudli_range_set_meets(&storage->graph_writes, range),
        .device_current = storage->block && !cudli_range_set_meets(&storage->device_stale, range),
    };
    cudli_buffers_unpin(target, &pin, false);
    cudli_unlock(&target->timeline.lock);
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

void cudli_buffers_init(struct cudli_buffers *buffers)
{
    cudli_list_init(&buffers->spillable);
    cudli_list_init(&buffers->fixed);
    cudli_list_init(&buffers->absent);
}

bool cudli_buffers_have_unsaved(const struct cudli_buffers *buffers)
{
    const struct cudli_link *lists[] = {&buffers->spillable, &buffers->fixed};
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++)
        for (struct cudli_link *link = lists[i]->next; link != lists[i]; link = link->next)
            if (has_unsaved(cudli_storage_at(link)))
                return true;
    return false;
}

/* The work on a stream that still borrows the address is unknown, and the stream may be gone. */
static cudl_status wait_for_borrowers(cudl_target *target)
{
    cudli_unlock(&target->timeline.lock);
    cudl_status status = CUDLI_CALL_AS(NULL, CtxSynchronize, (), "wait for a borrowed buffer");
    cudli_lock(&target->timeline.lock);
    return status;
}

static cudl_status write_back_at_end(struct cudli_storage *storage)
{
    storage->pinned = true;
    cudl_status status = storage->loans ? wait_for_borrowers(storage->target) : CUDL_SUCCESS;
    if (status == CUDL_SUCCESS && !storage->abandoned && has_unsaved(storage)) {
        /* There is no second try. A background copy that failed only leaves its range stale. */
        (void)cudli_transfer_finish(storage);
        status = write_back(storage);
    }
    cudli_transfer_cancel(storage);
    storage->pinned = false;
    return status;
}

cudl_status cudli_buffers_write_back(cudl_target *target)
{
    struct cudli_link *lists[] = {&target->buffers.spillable, &target->buffers.fixed};
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++)
        for (struct cudli_link *link = lists[i]->next; link != lists[i]; link = link->next)
            cudli_keep_failure(&status, write_back_at_end(cudli_storage_at(link)));
    return status;
}

void cudli_buffers_destroy(struct cudli_buffers *buffers)
{
    struct cudli_link *lists[] = {&buffers->spillable, &buffers->fixed, &buffers->absent};
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++) {
        for (struct cudli_link *link = lists[i]->next, *next; link != lists[i]; link = next) {
            next = link->next;
            free_storage(cudli_storage_at(link));
        }
    }
}
