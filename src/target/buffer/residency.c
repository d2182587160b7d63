/* Giving storages device memory and taking it away again, and the pins that keep threads apart. */
#include "target/state.h"

static bool can_pin(const struct cudli_buffers *buffers, const struct cudli_pin *pin)
{
    if (pin->exclusive)
        return buffers->pins == 0;
    for (size_t i = 0; i < pin->count; i++)
        if (pin->uses[i].storage->pinned)
            return false;
    return buffers->exclusive_waiters == 0;
}

void cudli_buffers_pin(cudl_target *target, struct cudli_pin *pin)
{
    struct cudli_buffers *buffers = &target->buffers;
    CUDLI_ASSERT_LOCKED(&target->timeline.lock);
    buffers->exclusive_waiters += pin->exclusive;
    while (!can_pin(buffers, pin))
        cudli_lock_wait(&target->timeline.lock);
    for (size_t i = 0; i < pin->count; i++)
        pin->uses[i].storage->pinned = true;
    buffers->pins++;
}

void cudli_storage_refile(struct cudli_storage *storage)
{
    struct cudli_buffers *buffers = &storage->target->buffers;
    bool fixed = storage->loans || storage->in_graph || storage->abandoned;
    cudli_list_move(!storage->block ? &buffers->absent
                    : fixed         ? &buffers->fixed
                                    : &buffers->spillable,
                    &storage->link);
}

void cudli_buffers_unpin(cudl_target *target, struct cudli_pin *pin, bool used)
{
    struct cudli_buffers *buffers = &target->buffers;
    buffers->now += used;
    for (size_t i = 0; i < pin->count; i++) {
        struct cudli_storage *storage = pin->uses[i].storage;
        storage->pinned = false;
        if (!used)
            continue;
        if (storage->last_use)
            storage->reuse_gap = cudli_most(storage->reuse_gap, buffers->now - storage->last_use);
        storage->last_use = buffers->now;
        cudli_storage_refile(storage);
    }
    buffers->pins--;
    buffers->exclusive_waiters -= pin->exclusive;
    cudli_lock_notify(&target->timeline.lock);
}

static void forget_block(struct cudli_storage *storage)
{
    storage->block = NULL;
    cudli_storage_set_written(storage, (struct cudli_sync_point){0}, NULL);
    storage->host_stale.count = storage->device_stale.count = 0;
    cudli_range_set_add(&storage->device_stale, storage->whole.range);
}

static cudl_status join(struct cudli_storage *storage, struct cudli_sync_point use,
                        struct cudli_blocked_wait *blocked)
{
    struct cudli_timeline *timeline = &storage->target->timeline;
    bool waitable;
    CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, use, &waitable));
    if (waitable)
        return cudli_sync_point_order(timeline, use, storage->target->buffers.join_stream);
    cudli_blocked_wait_add(blocked, use);
    return CUDL_SUCCESS;
}

/* Finds one sync point that follows every pending use. Uses on capturing streams go to `blocked`.
 */
static cudl_status join_uses(struct cudli_storage *storage, struct cudli_sync_point *last,
                             struct cudli_blocked_wait *blocked)
{
    bool several = false;
    *last =
        cudli_sync_point_done(storage->written) ? (struct cudli_sync_point){0} : storage->written;
    for (size_t i = 0; i < storage->readers.count; i++) {
        struct cudli_sync_point reader = storage->readers.items[i];
        if (cudli_sync_point_done(reader))
            continue;
        several |= last->stream && last->stream != reader.stream;
        *last = (struct cudli_sync_point){reader.stream, cudli_most(reader.seq, last->seq)};
    }
    if (!several)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(join(storage, storage->written, blocked));
    for (size_t i = 0; i < storage->readers.count; i++)
        CUDLI_RETURN_ON_ERROR(join(storage, storage->readers.items[i], blocked));
    return cudli_stream_advance(&storage->target->timeline, storage->target->buffers.join_stream,
                                last);
}

cudl_status cudli_storage_free_block(struct cudli_storage *storage)
{
    struct cudli_pool *pool = &storage->target->pool;
    struct cudli_sync_point last;
    struct cudli_blocked_wait blocked = {0};
    CUDLI_RETURN_ON_ERROR(join_uses(storage, &last, &blocked));
    /* A graph-owned block has room for one sync point only. Waiting reports the capture. */
    if (storage->in_graph && blocked.first.stream)
        CUDLI_RETURN_ON_ERROR(cudli_storage_wait_for_uses(storage));
    if (storage->in_graph)
        cudli_pool_free_tied(pool, storage->block, last);
    else if (blocked.first.stream)
        cudli_pool_free_blocked(pool, storage->block, last, blocked);
    else
        cudli_pool_free(pool, storage->block, last);
    forget_block(storage);
    return CUDL_SUCCESS;
}

cudl_status cudli_storage_spill(struct cudli_storage *storage)
{
    CUDLI_ASSERT(!storage->loans && !storage->in_graph);
    if (storage->host_stale.count > 0)
        CUDLI_RETURN_ON_ERROR(cudli_storage_need_host(storage));
    if (!storage->transfer.to_host)
        cudli_transfer_cancel(storage);
    CUDLI_RETURN_ON_ERROR(cudli_storage_download(storage, storage->whole.range, false));
    CUDLI_RETURN_ON_ERROR(cudli_storage_release_host(storage));
    CUDLI_RETURN_ON_ERROR(cudli_storage_wait_for_uses(storage));
    cudli_pool_free(&storage->target->pool, storage->block, (struct cudli_sync_point){0});
    forget_block(storage);
    storage->target->buffers.spills++;
    return CUDL_SUCCESS;
}

/* Spills a chain of pinned victims up to the first failure, and unpins them all. */
static cudl_status spill_victims(cudl_target *target, struct cudli_storage *victim)
{
    cudl_status status = CUDL_SUCCESS;
    for (; victim; victim = victim->next_victim) {
        if (status == CUDL_SUCCESS)
            status = cudli_storage_spill(victim);
        if (status == CUDL_SUCCESS)
            cudli_storage_refile(victim);
        victim->pinned = false;
    }
    cudli_lock_notify(&target->timeline.lock);
    return status;
}

/* Spills some of what stands in the way of `size` bytes. `spilled` is false if nothing would help.
 */
static cudl_status spill_some(cudl_target *target, uint64_t size,
                              const struct cudli_storage *incoming, uint64_t search, bool *spilled)
{
    *spilled = false;
    CUDLI_RETURN_ON_ERROR(cudli_timeline_refresh(&target->timeline));
    struct cudli_storage *victims = cudli_buffers_choose_victims(target, size, incoming, search);
    *spilled = victims != NULL;
    return spill_victims(target, victims);
}

/* Releases the lock meanwhile. A module's code and variables take device memory. */
static bool unload_programs(cudl_target *target)
{
    cudli_unlock(&target->timeline.lock);
    bool unloaded = cudli_programs_unload_unused(target);
    cudli_lock(&target->timeline.lock);
    return unloaded;
}

/* The caller has a pin. `block` is NULL if nothing can make room. */
static cudl_status allocate_spilling(cudl_target *target, struct cudli_stream_state *stream,
                                     uint64_t size, enum cudli_pool_mode mode,
                                     struct cudli_storage *incoming, struct cudli_block **block)
{
    uint64_t search = ++target->buffers.searches;
    bool asked_others = false;
    for (bool progress = true; progress;) {
        CUDLI_RETURN_ON_ERROR(cudli_pool_allocate(&target->pool, stream, size, mode, block));
        if (*block || mode == CUDLI_POOL_CAPTURING)
            break;
        bool freed = false;
        if (target->pool.device_full && !asked_others) {
            asked_others = true;
            freed = unload_programs(target);
            freed |= cudli_targets_trim_others(target);
        }
        if (!freed)
            CUDLI_RETURN_ON_ERROR(spill_some(target, size, incoming, search, &progress));
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_buffers_give_way(cudl_target *target, struct cudli_stream_state *stream,
                                   uint64_t size, struct cudli_block **block)
{
    cudl_status status = CUDL_SUCCESS;
    *block = NULL;
    for (int exclusive = 0; exclusive < 2 && status == CUDL_SUCCESS && !*block; exclusive++) {
        struct cudli_pin pin = {.exclusive = exclusive};
        cudli_buffers_pin(target, &pin);
        status = allocate_spilling(target, stream, size, CUDLI_POOL_USUAL, NULL, block);
        cudli_buffers_unpin(target, &pin, false);
    }
    return status;
}

/* Only a whole segment can go back to the driver, so victims are asked for an impossible size. */
static bool shrink(cudl_target *target)
{
    uint64_t search = ++target->buffers.searches;
    for (bool first = true;; first = false) {
        uint64_t before = target->pool.reserved;
        if (cudli_pool_trim(&target->pool, 0) != CUDL_SUCCESS)
            return false;
        if (target->pool.reserved < before || (first && cudli_targets_trim_others(target)))
            return true;
        bool spilled;
        if (spill_some(target, UINT64_MAX, NULL, search, &spilled) != CUDL_SUCCESS || !spilled)
            return false;
    }
}

bool cudli_buffers_make_room(cudl_target *target, bool has_pin)
{
    if (unload_programs(target))
        return true;
    if (has_pin)
        return shrink(target);
    struct cudli_pin pin = {0};
    cudli_buffers_pin(target, &pin);
    bool shrunk = shrink(target);
    cudli_buffers_unpin(target, &pin, false);
    return shrunk;
}

bool cudli_target_made_room(cudl_target *target, cudl_status status)
{
    if (status != CUDL_ERROR_OUT_OF_MEMORY)
        return false;
    cudli_lock(&target->timeline.lock);
    bool made = cudli_buffers_make_room(target, false);
    cudli_unlock(&target->timeline.lock);
    return made;
}

static cudl_status try_placing(cudl_target *target, const struct cudli_pin *pin,
                               struct cudli_stream_state *stream, enum cudli_pool_mode mode,
                               bool *placed)
{
    *placed = false;
    for (size_t i = 0; i < pin->count; i++) {
        struct cudli_storage *storage = pin->uses[i].storage;
        if (storage->block)
            continue;
        uint64_t size = cudli_round_up(storage->bytes, CUDLI_UNIT);
        CUDLI_RETURN_ON_ERROR(
            allocate_spilling(target, stream, size, mode, storage, &storage->block));
        if (!storage->block)
            return CUDL_SUCCESS;
        storage->block->state = CUDLI_BLOCK_MOVABLE;
        storage->block->owner = storage;
        storage->written = storage->block->freed;
        cudli_storage_refile(storage);
    }
    *placed = true;
    return CUDL_SUCCESS;
}

/* Spills every storage that can be spilled, the pin's own too, and releases their segments. */
static cudl_status start_afresh(cudl_target *target, const struct cudli_pin *pin)
{
    for (size_t i = 0; i < pin->count; i++) {
        struct cudli_storage *storage = pin->uses[i].storage;
        if (!storage->block || storage->loans || storage->in_graph)
            continue;
        CUDLI_RETURN_ON_ERROR(cudli_storage_spill(storage));
        cudli_storage_refile(storage);
    }
    uint64_t search = ++target->buffers.searches;
    for (bool spilled = true; spilled;)
        CUDLI_RETURN_ON_ERROR(spill_some(target, UINT64_MAX, NULL, search, &spilled));
    return cudli_pool_trim(&target->pool, 0);
}

static cudl_status place_anyhow(cudl_target *target, struct cudli_pin *pin,
                                struct cudli_stream_state *stream, bool *placed)
{
    CUDLI_RETURN_ON_ERROR(try_placing(target, pin, stream, CUDLI_POOL_USUAL, placed));
    if (*placed)
        return CUDL_SUCCESS;
    /* Other threads may have pinned all that could be spilled, and be short of memory too. */
    cudli_buffers_unpin(target, pin, false);
    pin->exclusive = true;
    cudli_buffers_pin(target, pin);
    CUDLI_RETURN_ON_ERROR(try_placing(target, pin, stream, CUDLI_POOL_USUAL, placed));
    if (*placed)
        return CUDL_SUCCESS;
    /* What is in the way now is where the pin's own storages lie. */
    CUDLI_RETURN_ON_ERROR(start_afresh(target, pin));
    return try_placing(target, pin, stream, CUDLI_POOL_EXACT, placed);
}

cudl_status cudli_buffers_create_streams(cudl_target *target)
{
    struct cudli_buffers *buffers = &target->buffers;
    struct cudli_stream_state **streams[] = {&buffers->upload_stream, &buffers->download_stream,
                                             &buffers->join_stream};
    for (size_t i = 0; i < CUDLI_COUNT_OF(streams); i++)
        if (!*streams[i])
            CUDLI_RETURN_ON_ERROR(
                cudli_stream_create(&target->timeline, CUDLI_STREAM_PRIVATE, streams[i]));
    return CUDL_SUCCESS;
}

/* The device memory that the pin's storages need together. Each storage counts once. */
static uint64_t total_size(struct cudli_buffers *buffers, const struct cudli_pin *pin, bool *placed)
{
    uint64_t counted = ++buffers->searches;
    uint64_t total = 0;
    *placed = true;
    for (size_t i = 0; i < pin->count; i++) {
        struct cudli_storage *storage = pin->uses[i].storage;
        if (storage->skip_search == counted)
            continue;
        storage->skip_search = counted;
        *placed = *placed && storage->block;
        if (__builtin_add_overflow(total, cudli_round_up(storage->bytes, CUDLI_UNIT), &total))
            total = UINT64_MAX;
    }
    return total;
}

cudl_status cudli_buffers_place(cudl_target *target, struct cudli_pin *pin,
                                struct cudli_stream_state *stream, bool capturing)
{
    bool placed;
    uint64_t total = total_size(&target->buffers, pin, &placed);
    if (placed)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_buffers_create_streams(target));
    if (cudli_pool_could_hold(&target->pool, total))
        CUDLI_RETURN_ON_ERROR(capturing
                                  ? try_placing(target, pin, stream, CUDLI_POOL_CAPTURING, &placed)
                                  : place_anyhow(target, pin, stream, &placed));
    if (placed)
        return CUDL_SUCCESS;
    cudl_status status = cudli_pool_fail(&target->pool, total);
    return cudli_fail(status, "the buffers of one %s must fit together, and %s",
                      capturing ? "graph" : "dispatch", cudl_last_error());
}
