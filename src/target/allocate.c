/* The pool's public calls, and the blocks that graphs keep. */
#include "state.h"

/* Takes the lock, and gives the lane of a lasting stream that is not capturing, or else NULL. */
static inline struct cudli_lane *lock_plain_lane(cudl_target *target, cudl_stream stream)
{
    cudli_lock(&target->lock);
    struct cudli_lane *lane = cudli_hash_table_find(
        &target->timeline.lasting, (uintptr_t)(stream ? stream : CUDL_STREAM_LEGACY));
    if (!lane || lane->kind == CUDLI_LANE_LEGACY)
        return lane;
    int state;
    cudl_status status = target->table->StreamIsCapturing(stream, &state);
    return status == CUDL_SUCCESS && state == CUDL_STREAM_CAPTURE_STATUS_NONE ? lane : NULL;
}

static inline bool usable(const cudl_target *target)
{
    return target && !cudli_lost_threads();
}

static void unhold(struct cudli_pool *pool, struct cudli_block **link)
{
    pool->held_bytes -= (*link)->size;
    *link = (*link)->next;
}

/* A block that this very stream allocated and freed in this very capture, and of a like size. */
static struct cudli_block *reuse_held(struct cudli_pool *pool, const struct cudli_lane *lane,
                                      uint64_t capture, uint64_t size)
{
    for (struct cudli_block **link = &pool->held; *link; link = &(*link)->next) {
        struct cudli_block *block = *link;
        if (block->capture == capture && block->capture_lane == lane->entry.key &&
            block->size >= size && block->size / 2 <= size) {
            unhold(pool, link);
            block->state = CUDLI_BLOCK_LIVE;
            return block;
        }
    }
    return NULL;
}

static cudl_status allocate_captured(cudl_target *target, struct cudli_lane *lane, uint64_t capture,
                                     uint64_t size, struct cudli_block **block)
{
    if (capture == CUDL_EVERY_CAPTURE)
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_INVALIDATED,
                          "the stream's capture has failed. End it first.");
    *block = reuse_held(&target->pool, lane, capture, size);
    if (!*block)
        CUDLI_RETURN_ON_ERROR(cudli_pool_allocate(target, lane, size, CUDLI_POOL_CAPTURING, block));
    if (*block) {
        (*block)->captured = true;
        (*block)->capture = capture;
        (*block)->capture_lane = lane->entry.key;
    }
    return CUDL_SUCCESS;
}

static cudl_status allocate_locked(cudl_target *target, size_t bytes, cudl_stream stream,
                                   cudl_device_ptr *address)
{
    if (!cudli_pool_could_hold(target, bytes))
        return cudli_pool_fail(target, bytes);
    uint64_t size = cudli_round_up(bytes, CUDLI_UNIT);
    struct cudli_lane *lane;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_lane_find(target, stream, &lane, &capture));

    struct cudli_block *block = NULL;
    lane->users++;
    cudl_status status = capture.active
                             ? allocate_captured(target, lane, capture.id, size, &block)
                             : cudli_pool_allocate(target, lane, size, CUDLI_POOL_USUAL, &block);
    if (status == CUDL_SUCCESS && !block && !capture.active)
        status = cudli_buffers_give_way(target, lane, size, &block);
    lane->users--;
    CUDLI_RETURN_ON_ERROR(status);
    if (!block)
        return cudli_pool_fail(target, bytes);
    *address = block->entry.key;
    return CUDL_SUCCESS;
}

__attribute__((noinline)) static cudl_status
allocate_slowly(cudl_target *target, size_t bytes, cudl_stream stream, cudl_device_ptr *address)
{
    const char *call = "cudl_target_allocate";
    if (!address)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: address is NULL.", call);
    *address = 0;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, call, "target", &guard));
    cudli_lock(&target->lock);
    cudl_status status = bytes ? allocate_locked(target, bytes, stream, address) : CUDL_SUCCESS;
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_allocate(cudl_target *target, size_t bytes, cudl_stream stream,
                                 cudl_device_ptr *address)
{
    if (usable(target) && address && ((uint64_t)bytes - 1) >> (CUDLI_SIZE_BITS - 1) == 0) {
        uint64_t size = cudli_round_up(bytes, CUDLI_UNIT);
        struct cudli_lane *lane = lock_plain_lane(target, stream);
        struct cudli_block *source = NULL;
        if (lane)
            source = cudli_pool_find(&target->pool, lane, size, size > CUDLI_LARGEST_SMALL,
                                     CUDLI_QUICK_TRIES);
        if (source)
            *address = cudli_pool_take(&target->pool, source, size)->entry.key;
        cudli_unlock(&target->lock);
        if (source)
            return CUDL_SUCCESS;
    }
    return allocate_slowly(target, bytes, stream, address);
}

/*
 * A block that is freed on another stream than its own may never have been used, so nothing of the
 * caller's need order that stream after the block's previous owner.
 */
static cudl_status follow_previous_owner(cudl_target *target, const struct cudli_block *block,
                                         struct cudli_lane *lane, bool *follows)
{
    *follows = true;
    if (block->freed.lane != lane)
        CUDLI_RETURN_ON_ERROR(cudli_ticket_reach(target, block->freed, follows));
    return *follows ? cudli_ticket_order(target, block->freed, lane) : CUDL_SUCCESS;
}

static void hold(struct cudli_pool *pool, struct cudli_block *block)
{
    block->state = CUDLI_BLOCK_HELD;
    block->next = pool->held;
    pool->held = block;
    pool->held_bytes += block->size;
}

static void free_captured(struct cudli_pool *pool, struct cudli_block *block,
                          const struct cudli_lane *lane, uint64_t capture)
{
    if (!block->captured || block->capture != capture || block->capture_lane != lane->entry.key)
        block->capture_lane = 0;
    block->capture = block->captured && block->capture != capture ? CUDL_EVERY_CAPTURE : capture;
    block->captured = true;
    hold(pool, block);
}

static cudl_status free_locked(cudl_target *target, cudl_device_ptr address, cudl_stream stream)
{
    struct cudli_block *block = cudli_hash_table_find(&target->pool.taken, address);
    if (!block || block->state != CUDLI_BLOCK_LIVE)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "0x%llx is not a live block of this target: it was freed already, or "
                          "did not come from its cudl_target_allocate().",
                          address);
    struct cudli_lane *lane;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_lane_find(target, stream, &lane, &capture));
    if (capture.active) {
        free_captured(&target->pool, block, lane, capture.id);
        return CUDL_SUCCESS;
    }
    struct cudli_ticket freed;
    bool follows;
    CUDLI_RETURN_ON_ERROR(follow_previous_owner(target, block, lane, &follows));
    CUDLI_RETURN_ON_ERROR(cudli_lane_tick(target, lane, false, &freed));
    if (block->captured) {
        block->freed = freed;
        block->capture_lane = 0;
        hold(&target->pool, block);
    } else if (follows) {
        cudli_pool_free(&target->pool, block, freed);
    } else {
        cudli_pool_park(&target->pool, block, freed, (struct cudli_hidden){.first = block->freed});
    }
    return CUDL_SUCCESS;
}

__attribute__((noinline)) static cudl_status
free_slowly(cudl_target *target, cudl_device_ptr address, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, "cudl_target_free", "target", &guard));
    cudli_lock(&target->lock);
    cudl_status status = address ? free_locked(target, address, stream) : CUDL_SUCCESS;
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_free(cudl_target *target, cudl_device_ptr address, cudl_stream stream)
{
    if (usable(target)) {
        struct cudli_lane *lane = lock_plain_lane(target, stream);
        struct cudli_block *block =
            lane ? cudli_hash_table_find(&target->pool.taken, address) : NULL;
        bool plain = block && block->state == CUDLI_BLOCK_LIVE && !block->captured &&
                     (block->freed.lane == lane || cudli_ticket_done(block->freed));
        if (plain)
            cudli_pool_free(&target->pool, block, (struct cudli_ticket){lane, ++lane->clock});
        cudli_unlock(&target->lock);
        if (plain)
            return CUDL_SUCCESS;
    }
    return free_slowly(target, address, stream);
}

static bool tied_to(const struct cudli_block *block, uint64_t capture)
{
    return block->captured && (capture == CUDL_EVERY_CAPTURE || block->capture == capture);
}

static cudl_status release_capture(cudl_target *target, uint64_t id, cudl_stream stream)
{
    struct cudli_pool *pool = &target->pool;
    struct cudli_lane *lane;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_lane_find(target, stream, &lane, &capture));
    if (capture.active)
        return cudli_fail_capturing();
    for (struct cudli_block *block = pool->held; block; block = block->next)
        if (tied_to(block, id))
            CUDLI_RETURN_ON_ERROR(cudli_ticket_order(target, block->freed, lane));
    struct cudli_ticket released;
    CUDLI_RETURN_ON_ERROR(cudli_lane_tick(target, lane, false, &released));

    for (struct cudli_block **link = &pool->held; *link;) {
        struct cudli_block *block = *link;
        if (tied_to(block, id)) {
            unhold(pool, link);
            cudli_pool_free(pool, block, released);
        } else {
            link = &block->next;
        }
    }
    struct cudli_block *live = NULL;
    while ((live = cudli_hash_table_next(&pool->taken, live))) {
        if (tied_to(live, id)) {
            live->captured = false;
            live->freed = released;
        }
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_target_release_capture(cudl_target *target, uint64_t capture, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_lock(&target->lock);
    cudl_status status = release_capture(target, capture, stream);
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_trim(cudl_target *target, size_t keep)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_programs_collect(target);
    cudli_lock(&target->lock);
    cudl_status status = cudli_pool_trim(target, keep);
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_set_memory_limit(cudl_target *target, size_t bytes)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_lock(&target->lock);
    target->pool.limit = bytes;
    cudl_status status = bytes ? cudli_pool_trim(target, bytes) : CUDL_SUCCESS;
    cudli_unlock(&target->lock);
    return cudli_context_guard_leave(&guard, status);
}
