/* Where the pool finds memory: in its lists, on other lanes, or from the driver. */
#include "target/state.h"

#include <inttypes.h>

enum {
    PAGE = 2 << 20, /* what the driver rounds a large allocation to */
    LEAST_LARGE_SEGMENT = 16 << 20,
    MOST_SPARE = 1 << 30,
    GROWTH_SHARE = 12, /* a segment is about this part of what is reserved already... */
    LIMIT_SHARE = 8,   /* ...and at most this part of the limit */
    RECLAIM_ROUNDS = 4,
};

void cudli_pool_init(struct cudli_pool *pool, uint64_t limit)
{
    cudli_hash_table_init(&pool->taken);
    pthread_mutex_init(&pool->growth, NULL);
    pool->limit = limit;
}

static bool merges(const struct cudli_block *neighbour, const struct cudli_lane *lane)
{
    return neighbour && neighbour->state == CUDLI_BLOCK_FREE &&
           (neighbour->freed.lane == lane || !neighbour->freed.lane);
}

/* Takes `gone` out of its segment, whose bytes the caller has given to a neighbour. */
static void splice_out(struct cudli_pool *pool, struct cudli_block *gone)
{
    if (gone->before)
        gone->before->after = gone->after;
    if (gone->after)
        gone->after->before = gone->before;
    cudli_pool_discard_block(pool, gone);
}

static void absorb(struct cudli_pool *pool, struct cudli_block *block, struct cudli_block *other)
{
    cudli_bins_remove(cudli_pool_bins(pool, other->freed.lane, other->large), other);
    if (other == block->before)
        block->entry.key = other->entry.key;
    if (other->freed.lane && other->freed.tick > block->freed.tick)
        block->freed.tick = other->freed.tick;
    block->size += other->size;
    splice_out(pool, other);
}

void cudli_pool_list(struct cudli_pool *pool, struct cudli_block *block, struct cudli_ticket freed)
{
    struct cudli_bins *bins = cudli_pool_bins(pool, freed.lane, block->large);
    block->freed = freed;
    while (merges(block->before, freed.lane))
        absorb(pool, block, block->before);

    /* Most often the block rejoins the one that it was cut from, which can stay in its list. */
    struct cudli_block *rest = block->after;
    if (merges(rest, freed.lane) && rest->freed.lane == freed.lane &&
        !merges(rest->after, freed.lane)) {
        rest->entry.key = block->entry.key;
        if (block->freed.tick > rest->freed.tick)
            rest->freed.tick = block->freed.tick;
        cudli_bins_resize(bins, rest, rest->size + block->size);
        splice_out(pool, block);
        return;
    }
    while (merges(block->after, freed.lane))
        absorb(pool, block, block->after);
    block->state = CUDLI_BLOCK_FREE;
    cudli_bins_add(bins, block);
}

static bool has_blocks(const struct cudli_lane *lane)
{
    return lane->bins[0].summary || lane->bins[1].summary;
}

/* Makes idle the lane's blocks whose work is known to be over. */
static void settle(struct cudli_pool *pool, struct cudli_lane *lane)
{
    for (struct cudli_bins *bins = lane->bins; bins < lane->bins + 2; bins++) {
        for (struct cudli_block *block = cudli_bins_from(bins, 0), *next; block; block = next) {
            next = cudli_bins_next(bins, block);
            if (!cudli_ticket_done(block->freed))
                continue;
            cudli_bins_remove(bins, block);
            cudli_pool_list(pool, block, (struct cudli_ticket){0});
        }
    }
}

/* Settles all lanes but one, without waiting. */
static cudl_status collect(cudl_target *target, const struct cudli_lane *except)
{
    if (target->pool.parked) {
        CUDLI_RETURN_ON_ERROR(cudli_timeline_refresh(target));
        cudli_pool_unpark(target);
    }
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next) {
        if (lane == except || !has_blocks(lane))
            continue;
        CUDLI_RETURN_ON_ERROR(cudli_lane_refresh(target, lane));
        settle(&target->pool, lane);
    }
    return CUDL_SUCCESS;
}

static uint64_t latest_free(const struct cudli_pool *pool, const struct cudli_lane *lane)
{
    uint64_t latest = cudli_pool_latest_parked(pool, lane);
    for (const struct cudli_bins *bins = lane->bins; bins < lane->bins + 2; bins++)
        for (struct cudli_block *at = cudli_bins_from(bins, 0); at; at = cudli_bins_next(bins, at))
            latest = at->freed.tick > latest ? at->freed.tick : latest;
    return latest;
}

/* Waits for the frees on every lane that is not capturing, and settles them. */
static cudl_status drain(cudl_target *target)
{
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next) {
        struct cudli_ticket last = {lane, latest_free(&target->pool, lane)};
        bool reached;
        CUDLI_RETURN_ON_ERROR(cudli_ticket_reach(target, last, &reached));
        if (reached)
            CUDLI_RETURN_ON_ERROR(cudli_ticket_wait(target, last));
        settle(&target->pool, lane);
    }
    cudli_pool_unpark(target);
    return CUDL_SUCCESS;
}

/* Any fit at all, in a segment of either class. */
static struct cudli_block *find_any(struct cudli_pool *pool, struct cudli_lane *lane, uint64_t size)
{
    struct cudli_block *small = cudli_pool_find(pool, lane, size, false, SIZE_MAX);
    return small ? small : cudli_pool_find(pool, lane, size, true, SIZE_MAX);
}

/* Finds a block that another lane still uses, and makes `lane` wait for it on the device. */
static cudl_status borrow(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                          struct cudli_block **source)
{
    for (struct cudli_lane *other = target->timeline.lanes; other; other = other->next) {
        struct cudli_block *block = find_any(&target->pool, other, size);
        bool reached = false;
        if (block)
            CUDLI_RETURN_ON_ERROR(cudli_ticket_reach(target, block->freed, &reached));
        if (reached) {
            *source = block;
            return cudli_ticket_order(target, block->freed, lane);
        }
    }
    return CUDL_SUCCESS;
}

static void lock_growth(cudl_target *target)
{
    cudli_unlock(&target->lock);
    pthread_mutex_lock(&target->pool.growth);
    cudli_lock(&target->lock);
}

/* Unlists the idle segments that must go for at most `keep` bytes to stay, and chains them. */
static struct cudli_block *pick_segments(struct cudli_pool *pool, uint64_t keep)
{
    struct cudli_block *picked = NULL;
    uint64_t left = pool->reserved;
    for (struct cudli_bins *bins = pool->idle; bins < pool->idle + 2; bins++) {
        for (struct cudli_block *block = cudli_bins_from(bins, 0), *next; block; block = next) {
            next = cudli_bins_next(bins, block);
            if (block->before || block->after || left <= keep)
                continue;
            cudli_bins_remove(bins, block);
            left -= block->size;
            block->next = picked;
            picked = block;
        }
    }
    return picked;
}

/* Needs `growth`. The driver's free may wait for the whole device. */
static cudl_status release(cudl_target *target, uint64_t keep)
{
    struct cudli_pool *pool = &target->pool;
    cudl_status status = CUDL_SUCCESS;
    for (struct cudli_block *block = pick_segments(pool, keep), *next; block; block = next) {
        next = block->next;
        cudli_unlock(&target->lock);
        cudl_status freed =
            CUDLI_CALL_AS(NULL, MemFree_v2, (block->entry.key), "release device memory");
        cudli_lock(&target->lock);
        cudli_keep_failure(&status, freed);
        if (freed == CUDL_SUCCESS) {
            pool->reserved -= block->size;
            cudli_pool_discard_block(pool, block);
        } else {
            cudli_pool_list(pool, block, (struct cudli_ticket){0});
        }
    }
    return status;
}

static uint64_t room(const struct cudli_pool *pool)
{
    if (!pool->limit)
        return UINT64_MAX;
    return pool->limit > pool->reserved ? pool->limit - pool->reserved : 0;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/*
 * Blocks merge only within a segment, so segments grow with the pool. A large one, and any under a
 * limit, holds a whole number of such requests, so that many of one size waste nothing.
 */
static uint64_t segment_size(const struct cudli_pool *pool, uint64_t size)
{
    uint64_t wanted = PAGE;
    if (size > CUDLI_LARGEST_SMALL) {
        wanted = least(pool->reserved / GROWTH_SHARE, MOST_SPARE);
        wanted = wanted > LEAST_LARGE_SEGMENT ? wanted : LEAST_LARGE_SEGMENT;
        wanted = cudli_round_up(cudli_round_up(wanted, size), PAGE);
    }
    uint64_t most = pool->limit ? least(room(pool), pool->limit / LIMIT_SHARE) : wanted;
    if (wanted <= most)
        return wanted;
    return most > size ? most - most % size : size;
}

/* Gives an idle block of `bytes`, or NULL if the limit or the driver says no. */
static cudl_status add_segment(cudl_target *target, uint64_t bytes, bool large,
                               struct cudli_block **source)
{
    struct cudli_pool *pool = &target->pool;
    if (bytes > room(pool))
        return CUDL_SUCCESS;
    struct cudli_block *block = cudli_pool_new_block(pool);
    if (!block)
        return cudli_fail_host_memory();
    cudl_device_ptr address;
    cudli_unlock(&target->lock);
    cudl_status status = target->table->MemAlloc_v2(&address, bytes);
    cudli_lock(&target->lock);
    if (status != CUDL_SUCCESS) {
        cudli_pool_discard_block(pool, block);
        return CUDLI_EXPLAIN(status == CUDL_ERROR_OUT_OF_MEMORY ? CUDL_SUCCESS : status,
                             MemAlloc_v2, "grow the pool");
    }
    *block = (struct cudli_block){.entry.key = address, .size = bytes, .large = large};
    cudli_bins_add(&pool->idle[large], block);
    pool->growths++;
    pool->reserved += bytes;
    if (pool->reserved > pool->peak_reserved)
        pool->peak_reserved = pool->reserved;
    *source = block;
    return CUDL_SUCCESS;
}

static cudl_status grow(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                        enum cudli_pool_mode mode, struct cudli_block **source)
{
    struct cudli_pool *pool = &target->pool;
    bool large = size > CUDLI_LARGEST_SMALL;
    cudl_status status = CUDL_SUCCESS;
    bool in_turn = mode != CUDLI_POOL_CAPTURING; /* a shrinking thread may wait for the device */
    if (in_turn)
        lock_growth(target);
    while (pool->growing)
        cudli_lock_await(&target->lock);
    pool->growing = true;
    uint64_t bytes = mode == CUDLI_POOL_EXACT ? size : segment_size(pool, size);
    *source =
        cudli_pool_find(pool, lane, size, large, SIZE_MAX); /* another thread may have grown */
    if (!*source)
        status = add_segment(target, bytes, large, source);
    if (status == CUDL_SUCCESS && !*source && bytes > size)
        status = add_segment(target, size, large, source);
    pool->growing = false;
    cudli_lock_notify(&target->lock);
    if (in_turn)
        pthread_mutex_unlock(&pool->growth);
    return status;
}

/* The last resort. Other threads may take what it frees, so it tries again while it frees any. */
static cudl_status reclaim(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                           enum cudli_pool_mode mode, struct cudli_block **source)
{
    struct cudli_pool *pool = &target->pool;
    for (int round = 0; round < RECLAIM_ROUNDS; round++) {
        CUDLI_RETURN_ON_ERROR(drain(target));
        *source = find_any(pool, lane, size);
        if (*source)
            break;
        lock_growth(target);
        uint64_t before = pool->reserved;
        cudl_status status = release(target, 0);
        bool released = pool->reserved < before;
        pthread_mutex_unlock(&pool->growth);
        CUDLI_RETURN_ON_ERROR(status);
        CUDLI_RETURN_ON_ERROR(grow(target, lane, size, mode, source));
        if (*source || !released)
            break;
    }
    return CUDL_SUCCESS;
}

/* The ways to find a block, from the cheapest on. A capture has no lane: see cudli_pool_mode. */
static cudl_status search(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                          enum cudli_pool_mode mode, struct cudli_block **source)
{
    struct cudli_pool *pool = &target->pool;
    bool large = size > CUDLI_LARGEST_SMALL;
    *source = cudli_pool_find(pool, lane, size, large, CUDLI_QUICK_TRIES);
    if (*source)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(collect(target, lane));
    *source = cudli_pool_find(pool, lane, size, large, SIZE_MAX);
    if (!*source)
        CUDLI_RETURN_ON_ERROR(grow(target, lane, size, mode, source));
    if (!*source)
        *source = find_any(pool, lane, size);
    if (*source || !lane)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(borrow(target, lane, size, source));
    if (*source || !cudli_pool_could_hold(target, pool->in_use + size))
        return CUDL_SUCCESS;
    return reclaim(target, lane, size, mode, source);
}

cudl_status cudli_pool_allocate(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                                enum cudli_pool_mode mode, struct cudli_block **block)
{
    struct cudli_block *source;
    *block = NULL;
    CUDLI_RETURN_ON_ERROR(
        search(target, mode == CUDLI_POOL_CAPTURING ? NULL : lane, size, mode, &source));
    if (source)
        *block = cudli_pool_take(&target->pool, source, size);
    return CUDL_SUCCESS;
}

cudl_status cudli_pool_trim(cudl_target *target, uint64_t keep)
{
    if (target->pool.reserved <= keep)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(drain(target));
    lock_growth(target);
    cudl_status status = release(target, keep);
    pthread_mutex_unlock(&target->pool.growth);
    return status;
}

bool cudli_pool_could_hold(const cudl_target *target, uint64_t bytes)
{
    return bytes >> (CUDLI_SIZE_BITS - 1) == 0 && bytes <= target->properties.total_memory &&
           (!target->pool.limit || bytes <= target->pool.limit);
}

cudl_status cudli_pool_fail(const cudl_target *target, uint64_t bytes)
{
    const struct cudli_pool *pool = &target->pool;
    uint64_t total = target->properties.total_memory;
    bool limited = pool->limit && pool->limit < total;
    return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY,
                      "there is no room for %" PRIu64 " bytes on %s. The pool has %" PRIu64
                      " in use of %" PRIu64 " reserved, and %s is %" PRIu64 ". Free some blocks%s.",
                      bytes, target->properties.name, pool->in_use, pool->reserved,
                      limited ? "its limit" : "the device's memory", limited ? pool->limit : total,
                      limited ? " or raise the limit" : " or work in smaller parts");
}

static void destroy_block(struct cudli_block *block, cudl_status *status)
{
    if (!block->before)
        cudli_keep_failure(
            status, CUDLI_CALL_AS(NULL, MemFree_v2, (block->entry.key), "release device memory"));
    free(block);
}

static void destroy_listed(const struct cudli_bins both[2], cudl_status *status)
{
    for (const struct cudli_bins *bins = both; bins < both + 2; bins++) {
        for (struct cudli_block *block = cudli_bins_from(bins, 0), *next; block; block = next) {
            next = cudli_bins_next(bins, block);
            destroy_block(block, status);
        }
    }
}

cudl_status cudli_pool_destroy(cudl_target *target)
{
    struct cudli_pool *pool = &target->pool;
    cudl_status status = CUDL_SUCCESS;
    for (struct cudli_block *at = cudli_hash_table_next(&pool->taken, NULL), *next; at; at = next) {
        next = cudli_hash_table_next(&pool->taken, at);
        destroy_block(at, &status);
    }
    for (struct cudli_block *at = pool->parked, *next; at; at = next) {
        next = at->next;
        destroy_block(at, &status);
    }
    destroy_listed(pool->idle, &status);
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next)
        destroy_listed(lane->bins, &status);
    while (pool->spare)
        free(cudli_pool_new_block(pool));
    cudli_hash_table_destroy(&pool->taken);
    pthread_mutex_destroy(&pool->growth);
    return status;
}
