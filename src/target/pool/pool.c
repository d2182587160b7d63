/* The search for a block: in the free lists, on other streams, and from the driver. */
#include "pool.h"

#include <inttypes.h>

enum {
    RECLAIM_ROUNDS = 4
};

static bool has_free_blocks(const struct cudli_stream_state *stream)
{
    return stream->free_lists[0].summary || stream->free_lists[1].summary;
}

/* Polls every stream but `except`, and makes idle the blocks whose work has completed. */
static cudl_status collect(struct cudli_pool *pool, const struct cudli_stream_state *except)
{
    struct cudli_timeline *timeline = pool->timeline;
    if (pool->blocked) {
        CUDLI_RETURN_ON_ERROR(cudli_timeline_refresh(timeline));
        cudli_pool_unblock(pool);
    }
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        if (stream == except || !has_free_blocks(stream))
            continue;
        CUDLI_RETURN_ON_ERROR(cudli_stream_refresh(timeline, stream));
        cudli_pool_settle(pool, stream);
    }
    return CUDL_SUCCESS;
}

static uint64_t latest_free(const struct cudli_pool *pool, const struct cudli_stream_state *stream)
{
    uint64_t latest = cudli_pool_latest_blocked(pool, stream);
    for (size_t large = 0; large < 2; large++) {
        const struct cudli_free_list *list = &stream->free_lists[large];
        struct cudli_block *block = cudli_free_list_from(list, 0);
        for (; block; block = cudli_free_list_next(list, block))
            latest = cudli_most(latest, block->freed.seq);
    }
    return latest;
}

/* Waits for the frees on every stream that is not capturing, and makes their blocks idle. */
static cudl_status wait_for_frees(struct cudli_pool *pool)
{
    struct cudli_timeline *timeline = pool->timeline;
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        struct cudli_sync_point last = {stream, latest_free(pool, stream)};
        bool waitable;
        CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, last, &waitable));
        if (waitable)
            CUDLI_RETURN_ON_ERROR(cudli_sync_point_wait(timeline, last));
        cudli_pool_settle(pool, stream);
    }
    cudli_pool_unblock(pool);
    return CUDL_SUCCESS;
}

/* Returns any block that fits, from a small or a large segment. */
static struct cudli_block *find_any(struct cudli_pool *pool, struct cudli_stream_state *stream,
                                    uint64_t size)
{
    struct cudli_block *small = cudli_pool_find(pool, stream, size, false, SIZE_MAX);
    return small ? small : cudli_pool_find(pool, stream, size, true, SIZE_MAX);
}

/* Finds a block that another stream still uses, and makes `stream` wait for it on the device. */
static cudl_status take_over(struct cudli_pool *pool, struct cudli_stream_state *stream,
                             uint64_t size, struct cudli_block **source)
{
    struct cudli_timeline *timeline = pool->timeline;
    for (struct cudli_stream_state *other = timeline->streams; other; other = other->next) {
        struct cudli_block *block = find_any(pool, other, size);
        bool waitable = false;
        if (block)
            CUDLI_RETURN_ON_ERROR(cudli_sync_point_record(timeline, block->freed, &waitable));
        if (waitable) {
            *source = block;
            return cudli_sync_point_order(timeline, block->freed, stream);
        }
    }
    return CUDL_SUCCESS;
}

static bool is_unused_segment(const struct cudli_block *block)
{
    if (block->before)
        return false;
    while (block && block->state == CUDLI_BLOCK_FREE)
        block = block->after;
    return !block;
}

static bool lists_unused_segment(const struct cudli_free_list lists[2])
{
    for (const struct cudli_free_list *list = lists; list < lists + 2; list++) {
        struct cudli_block *block = cudli_free_list_from(list, 0);
        for (; block; block = cudli_free_list_next(list, block))
            if (is_unused_segment(block))
                return true;
    }
    return false;
}

/*
 * Keeps the pool within twice its peak use. A block that another stream still uses is better than
 * growing. Failing that, the unused segments are all too small for the request, and are released.
 */
static cudl_status avoid_bloat(struct cudli_pool *pool, struct cudli_stream_state *stream,
                               uint64_t size, struct cudli_block **source)
{
    CUDLI_RETURN_ON_ERROR(take_over(pool, stream, size, source));
    if (*source)
        return CUDL_SUCCESS;
    bool unused = lists_unused_segment(pool->idle);
    for (struct cudli_stream_state *at = pool->timeline->streams; at && !unused; at = at->next)
        unused = lists_unused_segment(at->free_lists);
    return unused ? cudli_pool_trim(pool, 0) : CUDL_SUCCESS;
}

/* The last resort. Other threads may take what this releases, so it repeats while that helps. */
static cudl_status reclaim(struct cudli_pool *pool, struct cudli_stream_state *stream,
                           uint64_t size, enum cudli_pool_mode mode, struct cudli_block **source)
{
    for (int round = 0; round < RECLAIM_ROUNDS; round++) {
        CUDLI_RETURN_ON_ERROR(wait_for_frees(pool));
        *source = find_any(pool, stream, size);
        if (*source)
            break;
        uint64_t reserved = pool->reserved;
        uint64_t growths = pool->growths;
        CUDLI_RETURN_ON_ERROR(cudli_pool_release(pool, 0));
        bool changed = pool->reserved != reserved || pool->growths != growths;
        CUDLI_RETURN_ON_ERROR(cudli_pool_grow(pool, stream, size, mode, source));
        if (*source || !changed)
            break;
    }
    return CUDL_SUCCESS;
}

/* Tries each way to find a free block, the cheapest first. During a capture, `stream` is NULL. */
static cudl_status search(struct cudli_pool *pool, struct cudli_stream_state *stream, uint64_t size,
                          enum cudli_pool_mode mode, struct cudli_block **source)
{
    bool large = size > CUDLI_LARGEST_SMALL;
    *source = cudli_pool_find(pool, stream, size, large, CUDLI_QUICK_TRIES);
    if (*source)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(collect(pool, stream));
    *source = cudli_pool_find(pool, stream, size, large, SIZE_MAX);
    if (!*source && stream && cudli_pool_is_bloated(pool, size))
        CUDLI_RETURN_ON_ERROR(avoid_bloat(pool, stream, size, source));
    if (!*source)
        CUDLI_RETURN_ON_ERROR(cudli_pool_grow(pool, stream, size, mode, source));
    if (!*source)
        *source = find_any(pool, stream, size);
    if (*source || !stream)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(take_over(pool, stream, size, source));
    if (*source || !cudli_pool_could_hold(pool, pool->in_use + size))
        return CUDL_SUCCESS;
    return reclaim(pool, stream, size, mode, source);
}

cudl_status cudli_pool_allocate(struct cudli_pool *pool, struct cudli_stream_state *stream,
                                uint64_t size, enum cudli_pool_mode mode,
                                struct cudli_block **block)
{
    CUDLI_ASSERT(size > 0 && size % CUDLI_UNIT == 0);
    CUDLI_ASSERT(stream->users > 0 || !cudli_stream_is_external(stream));
    struct cudli_block *source;
    *block = NULL;
    CUDLI_RETURN_ON_ERROR(
        search(pool, mode == CUDLI_POOL_CAPTURING ? NULL : stream, size, mode, &source));
    if (source)
        *block = cudli_pool_take(pool, source, size);
    return CUDL_SUCCESS;
}

cudl_status cudli_pool_trim(struct cudli_pool *pool, uint64_t keep)
{
    if (pool->reserved <= keep)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(wait_for_frees(pool));
    return cudli_pool_release(pool, keep);
}

bool cudli_pool_could_hold(const struct cudli_pool *pool, uint64_t bytes)
{
    return bytes >> (CUDLI_SIZE_BITS - 1) == 0 && bytes <= pool->device_bytes &&
           (!pool->limit || bytes <= pool->limit);
}

cudl_status cudli_pool_fail(const struct cudli_pool *pool, uint64_t bytes)
{
    bool limited = pool->limit && pool->limit < pool->device_bytes;
    return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY,
                      "there is no room for %" PRIu64 " bytes on %s. The pool has %" PRIu64
                      " in use of %" PRIu64 " reserved, and %s is %" PRIu64 ". Free some blocks%s.",
                      bytes, pool->device_name, pool->in_use, pool->reserved,
                      limited ? "its limit" : "the device's memory",
                      limited ? pool->limit : pool->device_bytes,
                      limited ? " or raise the limit" : " or work in smaller parts");
}
