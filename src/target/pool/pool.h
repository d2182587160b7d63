/*
 * The memory pool. A free block is listed by the lane that it was freed on, or as idle once that
 * lane's work is known to be over. Small and large blocks come from separate segments, so that a
 * small one that lives long pins little.
 *
 * Every function needs the target's lock, and those that can fail also need its guard.
 */
#ifndef CUDLI_TARGET_POOL_POOL_H
#define CUDLI_TARGET_POOL_POOL_H

#include "timeline.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CUDLI_LARGEST_SMALL = 1 << 20,
    CUDLI_QUICK_TRIES = 4,
};

struct cudli_pool {
    struct cudli_hash_table taken; /* the live and the held blocks, by address */
    struct cudli_block *spare;
    uint64_t in_use;
    uint64_t peak_in_use;
    uint64_t reserved;
    uint64_t peak_reserved;
    uint64_t limit;
    uint64_t held_bytes;
    uint64_t growths;
    struct cudli_block *held;
    struct cudli_block *parked;
    bool growing;           /* a thread is asking the driver for a segment */
    pthread_mutex_t growth; /* held to shrink the pool, and outside a capture to grow it */
    struct cudli_bins idle[2];
};

/* What an allocation may do. */
enum cudli_pool_mode {
    CUDLI_POOL_USUAL,
    CUDLI_POOL_EXACT,     /* grow by no more than it needs */
    CUDLI_POOL_CAPTURING, /* neither wait nor free, and take only what is idle */
};

void cudli_pool_init(struct cudli_pool *pool, uint64_t limit);

/* Runs when no one else can, without the lock. It goes on after a failure. */
cudl_status cudli_pool_destroy(cudl_target *target);

/* Gives a live block, or NULL if memory is short. It drops the lock, so `lane` needs a user. */
cudl_status cudli_pool_allocate(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                                enum cudli_pool_mode mode, struct cudli_block **block);

/* Waits for pending frees, and releases segments down to `keep`. It drops the lock. */
cudl_status cudli_pool_trim(cudl_target *target, uint64_t keep);

/* Work that captures keep from being waited for. */
struct cudli_hidden {
    struct cudli_ticket first;
    bool more; /* on other lanes, whose `owed` covers it */
};

void cudli_hidden_add(struct cudli_hidden *hidden, struct cudli_ticket ticket);

/* Frees a taken block that follows hidden work besides `freed`. */
void cudli_pool_park(struct cudli_pool *pool, struct cudli_block *block, struct cudli_ticket freed,
                     struct cudli_hidden hidden);

/* Makes idle the parked blocks whose work is known to be over. */
void cudli_pool_unpark(cudl_target *target);

/* The last tick of `lane` that a parked block follows, or 0. */
uint64_t cudli_pool_latest_parked(const struct cudli_pool *pool, const struct cudli_lane *lane);

/* Whether the pool could ever hold so much. */
bool cudli_pool_could_hold(const cudl_target *target, uint64_t bytes);

/* Fails with CUDL_ERROR_OUT_OF_MEMORY and the pool's figures. */
cudl_status cudli_pool_fail(const cudl_target *target, uint64_t bytes);

static inline uint64_t cudli_round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

/* The lists of `lane`, or for NULL the idle ones. */
static inline struct cudli_bins *cudli_pool_bins(struct cudli_pool *pool, struct cudli_lane *lane,
                                                 bool large)
{
    return lane ? &lane->bins[large] : &pool->idle[large];
}

/* The closer fit of the lane's own blocks and the idle ones. */
static inline struct cudli_block *cudli_pool_find(struct cudli_pool *pool, struct cudli_lane *lane,
                                                  uint64_t size, bool large, size_t tries)
{
    struct cudli_block *own = lane ? cudli_bins_find(&lane->bins[large], size, tries) : NULL;
    struct cudli_block *idle = cudli_bins_find(&pool->idle[large], size, tries);
    return own && (!idle || own->size <= idle->size) ? own : idle;
}

static inline struct cudli_block *cudli_pool_new_block(struct cudli_pool *pool)
{
    struct cudli_block *block = pool->spare;
    if (!block)
        return malloc(sizeof *block);
    pool->spare = block->next;
    return block;
}

static inline void cudli_pool_discard_block(struct cudli_pool *pool, struct cudli_block *block)
{
    block->next = pool->spare;
    pool->spare = block;
}

/* Makes the front of a free block live; or all of it, if the host has no room to split it. */
static inline struct cudli_block *cudli_pool_take(struct cudli_pool *pool,
                                                  struct cudli_block *source, uint64_t size)
{
    struct cudli_bins *bins = cudli_pool_bins(pool, source->freed.lane, source->large);
    struct cudli_block *block = source->size > size ? cudli_pool_new_block(pool) : NULL;
    if (block) {
        block->entry.key = source->entry.key;
        block->size = size;
        block->freed = source->freed;
        block->large = source->large;
        block->before = source->before;
        block->after = source;
        if (block->before)
            block->before->after = block;
        source->before = block;
        source->entry.key += size;
        cudli_bins_resize(bins, source, source->size - size);
    } else {
        block = source;
        cudli_bins_remove(bins, block);
    }
    block->state = CUDLI_BLOCK_LIVE;
    block->captured = false;
    cudli_hash_table_add(&pool->taken, &block->entry);
    pool->in_use += block->size;
    if (pool->in_use > pool->peak_in_use)
        pool->peak_in_use = pool->in_use;
    return block;
}

/* Lists a block that is in no list, merged with the free neighbours that `freed` also covers. */
void cudli_pool_list(struct cudli_pool *pool, struct cudli_block *block, struct cudli_ticket freed);

/* Frees a taken block. Its lane may reuse it at once, and others after `freed`. */
static inline void cudli_pool_free(struct cudli_pool *pool, struct cudli_block *block,
                                   struct cudli_ticket freed)
{
    cudli_hash_table_remove(&pool->taken, &block->entry);
    pool->in_use -= block->size;
    cudli_pool_list(pool, block, freed);
}

#endif
