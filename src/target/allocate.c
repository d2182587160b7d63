/* The public calls of the memory pool. */
#include "state.h"

/* Whether the fast paths may touch the target's streams. If not, the slow path says why. */
static inline bool is_usable(const cudl_target *target)
{
    return target && !cudli_lost_threads() &&
           atomic_load_explicit(&target->watch.loss, memory_order_relaxed) == CUDL_SUCCESS &&
           cudli_context_watch_probe(target) == CUDL_SUCCESS;
}

/* Takes the lock. Returns the state of a persistent stream that is not capturing, or else NULL. */
static inline struct cudli_stream_state *lock_plain_stream(struct cudli_timeline *timeline,
                                                           cudl_stream handle)
{
    cudli_lock(&timeline->lock);
    struct cudli_stream_state *stream =
        handle ? cudli_hash_table_find(&timeline->persistent, (uintptr_t)handle)
               : timeline->default_stream;
    int state;
    /* The default stream never captures, but the same query also reports a sticky error. */
    if (!stream || timeline->table->StreamIsCapturing(stream->handle, &state) != CUDL_SUCCESS)
        return NULL;
    return state == CUDL_STREAM_CAPTURE_STATUS_NONE ? stream : NULL;
}

static cudl_status allocate_locked(cudl_target *target, size_t bytes, cudl_stream handle,
                                   cudl_device_ptr *address)
{
    struct cudli_pool *pool = &target->pool;
    if (!cudli_pool_could_hold(pool, bytes))
        return cudli_pool_fail(pool, bytes);
    uint64_t size = cudli_round_up(bytes, CUDLI_UNIT);
    struct cudli_stream_state *stream;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_stream_find(&target->timeline, handle, &stream, &capture));
    if (capture.active && capture.id == CUDLI_SEVERAL_CAPTURES)
        return cudli_fail_invalid_capture();

    struct cudli_block *block = NULL;
    stream->users++;
    cudl_status status = capture.active
                             ? cudli_pool_allocate_captured(pool, stream, capture.id, size, &block)
                             : cudli_pool_allocate(pool, stream, size, CUDLI_POOL_USUAL, &block);
    if (status == CUDL_SUCCESS && !block && !capture.active)
        status = cudli_buffers_give_way(target, stream, size, &block);
    stream->users--;
    CUDLI_RETURN_ON_ERROR(status);
    if (!block)
        return cudli_pool_fail(pool, bytes);
    *address = block->entry.key;
    return CUDL_SUCCESS;
}

__attribute__((noinline)) static cudl_status
allocate_slowly(cudl_target *target, size_t bytes, cudl_stream stream, cudl_device_ptr *address)
{
    const char *call = "cudl_target_allocate";
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, address));
    *address = 0;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, call, "target", &guard));
    return cudli_target_leave(&guard, bytes ? allocate_locked(target, bytes, stream, address)
                                            : CUDL_SUCCESS);
}

cudl_status cudl_target_allocate(cudl_target *target, size_t bytes, cudl_stream stream,
                                 cudl_device_ptr *address)
{
    if (address && ((uint64_t)bytes - 1) >> (CUDLI_SIZE_BITS - 1) == 0 && is_usable(target)) {
        uint64_t size = cudli_round_up(bytes, CUDLI_UNIT);
        struct cudli_stream_state *state = lock_plain_stream(&target->timeline, stream);
        struct cudli_block *source = NULL;
        if (state)
            source = cudli_pool_find(&target->pool, state, size, size > CUDLI_LARGEST_SMALL,
                                     CUDLI_QUICK_TRIES);
        if (source)
            *address = cudli_pool_take(&target->pool, source, size)->entry.key;
        cudli_unlock(&target->timeline.lock);
        if (source)
            return CUDL_SUCCESS;
    }
    return allocate_slowly(target, bytes, stream, address);
}

/*
 * A block may be freed on another stream without ever having been used. Nothing then orders that
 * stream after the block's previous owner, so this does. `follows` is false if a capture is in the
 * way.
 */
static cudl_status follow_previous_owner(struct cudli_timeline *timeline,
                                         const struct cudli_block *block,
                                         struct cudli_stream_state *stream, bool *follows)
{
    *follows = true;
    if (block->freed.stream != stream)
        CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, block->freed, follows));
    return *follows ? cudli_sync_point_order(timeline, block->freed, stream) : CUDL_SUCCESS;
}

static cudl_status free_locked(struct cudli_pool *pool, cudl_device_ptr address, cudl_stream handle)
{
    struct cudli_block *block = cudli_hash_table_find(&pool->taken, address);
    if (!block || block->state != CUDLI_BLOCK_LIVE)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "0x%llx is not a live block of this target: it was freed already, or "
                          "did not come from its cudl_target_allocate().",
                          address);
    struct cudli_stream_state *stream;
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(cudli_stream_find(pool->timeline, handle, &stream, &capture));
    if (capture.active) {
        cudli_pool_free_captured(pool, block, stream, capture.id);
        return CUDL_SUCCESS;
    }
    struct cudli_sync_point freed;
    bool follows;
    CUDLI_RETURN_ON_ERROR(follow_previous_owner(pool->timeline, block, stream, &follows));
    CUDLI_RETURN_ON_ERROR(cudli_stream_advance(pool->timeline, stream, &freed));
    if (block->captured)
        cudli_pool_free_tied(pool, block, freed);
    else if (follows)
        cudli_pool_free(pool, block, freed);
    else
        cudli_pool_free_blocked(pool, block, freed,
                                (struct cudli_blocked_wait){.first = block->freed});
    return CUDL_SUCCESS;
}

__attribute__((noinline)) static cudl_status
free_slowly(cudl_target *target, cudl_device_ptr address, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, "cudl_target_free", "target", &guard));
    return cudli_target_leave(&guard,
                              address ? free_locked(&target->pool, address, stream) : CUDL_SUCCESS);
}

cudl_status cudl_target_free(cudl_target *target, cudl_device_ptr address, cudl_stream stream)
{
    if (is_usable(target)) {
        struct cudli_stream_state *state = lock_plain_stream(&target->timeline, stream);
        struct cudli_block *block =
            state ? cudli_hash_table_find(&target->pool.taken, address) : NULL;
        bool plain = block && block->state == CUDLI_BLOCK_LIVE && !block->captured &&
                     (block->freed.stream == state || cudli_sync_point_done(block->freed));
        if (plain)
            cudli_pool_free(&target->pool, block,
                            (struct cudli_sync_point){state, ++state->submitted_seq});
        cudli_unlock(&target->timeline.lock);
        if (plain)
            return CUDL_SUCCESS;
    }
    return free_slowly(target, address, stream);
}

cudl_status cudl_target_trim(cudl_target *target, size_t keep)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_programs_unload_unused(target);
    cudli_lock(&target->timeline.lock);
    return cudli_target_leave(&guard, cudli_pool_trim(&target->pool, keep));
}

cudl_status cudl_target_set_memory_limit(cudl_target *target, size_t bytes)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    target->pool.limit = bytes;
    return cudli_target_leave(&guard, bytes ? cudli_pool_trim(&target->pool, bytes) : CUDL_SUCCESS);
}
