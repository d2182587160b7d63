/* Getting segments from the driver, and giving them back. */
#include "pool.h"

enum {
    PAGE = 2 << 20, /* the driver rounds a large allocation up to this */
    LEAST_LARGE_SEGMENT = 16 << 20,
    MOST_SPARE = 1 << 30,
    GROWTH_SHARE = 12,       /* a new segment is about this fraction of the reserved memory */
    LIMIT_SHARE = 8,         /* a new segment is at most this fraction of the limit */
    NEVER_BLOATED = 64 << 20 /* a pool of this size is not worth a wait to shrink it */
};

static void lock_growth(struct cudli_pool *pool)
{
    cudli_unlock(&pool->timeline->lock);
    pthread_mutex_lock(&pool->growth);
    cudli_lock(&pool->timeline->lock);
}

/* Takes idle segments out of the lists until at most `keep` bytes remain, and chains them. */
static struct cudli_block *pick_segments(struct cudli_pool *pool, uint64_t keep)
{
    struct cudli_block *picked = NULL;
    uint64_t left = pool->reserved;
    for (struct cudli_free_list *list = pool->idle; list < pool->idle + 2; list++) {
        for (struct cudli_block *block = cudli_free_list_from(list, 0), *next; block;
             block = next) {
            next = cudli_free_list_next(list, block);
            if (block->before || block->after || left <= keep)
                continue;
            cudli_free_list_remove(list, block);
            left -= block->size;
            block->next = picked;
            picked = block;
        }
    }
    return picked;
}

/* cuMemFree waits for all work in the context, so the lock is released around it. */
cudl_status cudli_pool_release(struct cudli_pool *pool, uint64_t keep)
{
    cudl_status status = CUDL_SUCCESS;
    lock_growth(pool);
    for (struct cudli_block *block = pick_segments(pool, keep), *next; block; block = next) {
        next = block->next;
        cudli_unlock(&pool->timeline->lock);
        cudl_status freed =
            CUDLI_CALL_AS(NULL, MemFree_v2, (block->entry.key), "release device memory");
        cudli_lock(&pool->timeline->lock);
        cudli_keep_failure(&status, freed);
        if (freed == CUDL_SUCCESS) {
            pool->reserved -= block->size;
            cudli_pool_discard_block(pool, block);
        } else {
            cudli_pool_insert_free(pool, block, (struct cudli_sync_point){0});
        }
    }
    pthread_mutex_unlock(&pool->growth);
    return status;
}

/* How many more bytes the limit lets the pool reserve. */
static uint64_t room(const struct cudli_pool *pool)
{
    if (!pool->limit)
        return UINT64_MAX;
    return pool->limit > pool->reserved ? pool->limit - pool->reserved : 0;
}

/*
 * Blocks merge only within a segment, so segments grow with the pool. A large segment, and any
 * segment under a limit, holds a whole number of requests of `size`, so equal blocks waste nothing.
 */
static uint64_t segment_size(const struct cudli_pool *pool, uint64_t size)
{
    uint64_t wanted = PAGE;
    if (size > CUDLI_LARGEST_SMALL) {
        wanted = cudli_least(pool->reserved / GROWTH_SHARE, MOST_SPARE);
        wanted = cudli_most(wanted, LEAST_LARGE_SEGMENT);
        wanted = cudli_round_up(cudli_round_up(wanted, size), PAGE);
    }
    uint64_t most = pool->limit ? cudli_least(room(pool), pool->limit / LIMIT_SHARE) : wanted;
    if (wanted <= most)
        return wanted;
    return most > size ? most - most % size : size;
}

bool cudli_pool_is_bloated(const struct cudli_pool *pool, uint64_t size)
{
    uint64_t peak = cudli_most(pool->peak_in_use, pool->in_use + size);
    return pool->reserved + segment_size(pool, size) > cudli_most(2 * peak, NEVER_BLOATED);
}

/* `source` gets the new segment as an idle block, unless the limit or the driver refuses. */
static cudl_status add_segment(struct cudli_pool *pool, uint64_t bytes, bool large,
                               struct cudli_block **source)
{
    pool->device_full = false;
    if (bytes > room(pool))
        return CUDL_SUCCESS;
    struct cudli_block *block = cudli_pool_new_block(pool);
    if (!block)
        return cudli_fail_host_memory();
    cudl_device_ptr address;
    cudli_unlock(&pool->timeline->lock);
    cudl_status status = pool->timeline->table->MemAlloc_v2(&address, bytes);
    cudli_lock(&pool->timeline->lock);
    if (status != CUDL_SUCCESS) {
        cudli_pool_discard_block(pool, block);
        pool->device_full = status == CUDL_ERROR_OUT_OF_MEMORY;
        return pool->device_full ? CUDL_SUCCESS
                                 : CUDLI_EXPLAIN(status, MemAlloc_v2, "grow the pool");
    }
    *block = (struct cudli_block){.entry.key = address, .size = bytes, .large = large};
    cudli_free_list_add(&pool->idle[large], block);
    pool->growths++;
    pool->reserved += bytes;
    pool->peak_reserved = cudli_most(pool->peak_reserved, pool->reserved);
    *source = block;
    return CUDL_SUCCESS;
}

cudl_status cudli_pool_grow(struct cudli_pool *pool, struct cudli_stream_state *stream,
                            uint64_t size, enum cudli_pool_mode mode, struct cudli_block **source)
{
    bool large = size > CUDLI_LARGEST_SMALL;
    cudl_status status = CUDL_SUCCESS;
    /* A capture must not queue behind a release, which may be waiting for the device. */
    bool in_turn = mode != CUDLI_POOL_CAPTURING;
    if (in_turn)
        lock_growth(pool);
    while (pool->growing)
        cudli_lock_wait(&pool->timeline->lock);
    pool->growing = true;
    uint64_t bytes = mode == CUDLI_POOL_EXACT ? size : segment_size(pool, size);
    /* Another thread may have added a segment while this thread waited. */
    *source = cudli_pool_find(pool, stream, size, large, SIZE_MAX);
    if (!*source)
        status = add_segment(pool, bytes, large, source);
    if (status == CUDL_SUCCESS && !*source && bytes > size)
        status = add_segment(pool, size, large, source);
    pool->growing = false;
    cudli_lock_notify(&pool->timeline->lock);
    if (in_turn)
        pthread_mutex_unlock(&pool->growth);
    return status;
}

void cudli_pool_init(struct cudli_pool *pool, struct cudli_timeline *timeline)
{
    pool->timeline = timeline;
    cudli_hash_table_init(&pool->taken);
    pthread_mutex_init(&pool->growth, NULL);
}

/* The first block of a segment has the address that cuMemAlloc returned. */
static void destroy_block(struct cudli_block *block, bool context_exists, cudl_status *status)
{
    if (context_exists && !block->before)
        cudli_keep_failure(
            status, CUDLI_CALL_AS(NULL, MemFree_v2, (block->entry.key), "release device memory"));
    free(block);
}

static void destroy_lists(const struct cudli_free_list lists[2], bool context_exists,
                          cudl_status *status)
{
    for (const struct cudli_free_list *list = lists; list < lists + 2; list++) {
        for (struct cudli_block *block = cudli_free_list_from(list, 0), *next; block;
             block = next) {
            next = cudli_free_list_next(list, block);
            destroy_block(block, context_exists, status);
        }
    }
}

cudl_status cudli_pool_destroy(struct cudli_pool *pool, bool context_exists)
{
    cudl_status status = CUDL_SUCCESS;
    for (struct cudli_block *at = cudli_hash_table_next(&pool->taken, NULL), *next; at; at = next) {
        next = cudli_hash_table_next(&pool->taken, at);
        destroy_block(at, context_exists, &status);
    }
    for (struct cudli_block *at = pool->blocked, *next; at; at = next) {
        next = at->next;
        destroy_block(at, context_exists, &status);
    }
    destroy_lists(pool->idle, context_exists, &status);
    for (struct cudli_stream_state *stream = pool->timeline->streams; stream; stream = stream->next)
        destroy_lists(stream->free_lists, context_exists, &status);
    while (pool->spare)
        free(cudli_pool_new_block(pool));
    cudli_hash_table_destroy(&pool->taken);
    pthread_mutex_destroy(&pool->growth);
    return status;
}
