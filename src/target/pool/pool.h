/*
 * A stream-ordered allocator of device memory. docs/internals/allocator.md describes the design.
 *
 * A freed block goes to a free list of the stream that it was freed on, where that stream can reuse
 * it at once. When the stream's work has completed, the block moves to an idle list, which serves
 * every stream. Small and large blocks come from separate segments, so that a long-lived small
 * block keeps little memory from being released.
 *
 * Unless a comment says otherwise, the caller holds the timeline's lock. Functions that return a
 * status call the driver, and need the timeline's context to be current.
 */
#ifndef CUDLI_TARGET_POOL_POOL_H
#define CUDLI_TARGET_POOL_POOL_H

#include "timeline.h"

#include <stdlib.h>

enum {
    CUDLI_LARGEST_SMALL = 1 << 20, /* larger requests are served from large segments */
    CUDLI_QUICK_TRIES = 4,         /* the `tries` of a search that must take constant time */
};

struct cudli_pool {
    struct cudli_timeline *timeline;
    struct cudli_hash_table taken; /* live, movable and graph-owned blocks, by address */
    struct cudli_block *spare;     /* unused block structs */
    uint64_t in_use;
    uint64_t peak_in_use;
    uint64_t reserved;
    uint64_t peak_reserved;
    uint64_t limit;        /* the most that may be reserved, or 0 */
    uint64_t device_bytes; /* the device's total memory */
    const char *device_name;
    uint64_t graph_owned_bytes;
    uint64_t growths;
    struct cudli_block *graph_owned;
    struct cudli_block *blocked;
    bool device_full; /* the driver refused the latest attempt to grow */
    bool growing;     /* a thread is in cuMemAlloc */
    /* Held to release segments and, outside a capture, to add one. Take it before the lock. */
    pthread_mutex_t growth;
    struct cudli_free_list idle[2]; /* small and large */
};

enum cudli_pool_mode {
    CUDLI_POOL_USUAL,
    CUDLI_POOL_EXACT,     /* grow by no more than the request */
    CUDLI_POOL_CAPTURING, /* take only idle or new memory, and neither wait nor release any */
};

/* The dependencies of a block on streams that are capturing. It starts zeroed. */
struct cudli_blocked_wait {
    struct cudli_sync_point first;
    bool others; /* more streams are involved, and their `blocked_seq` has been raised */
};

/* Prepares a zeroed pool, without the lock. The caller then sets `limit` and the device's facts. */
void cudli_pool_init(struct cudli_pool *pool, struct cudli_timeline *timeline);

/*
 * Frees the pool, without the lock, and goes on after a failure. If `context_exists` is false, the
 * segments have gone with their context, and only host memory is freed.
 */
cudl_status cudli_pool_destroy(struct cudli_pool *pool, bool context_exists);

/*
 * Returns a live block for use on `stream`, or NULL if memory is short. `size` is a multiple of
 * CUDLI_UNIT. The lock is released meanwhile, so the caller has raised the stream's `users`.
 */
cudl_status cudli_pool_allocate(struct cudli_pool *pool, struct cudli_stream_state *stream,
                                uint64_t size, enum cudli_pool_mode mode,
                                struct cudli_block **block);

/* Waits for pending frees, and releases segments until `keep` bytes remain. Releases the lock. */
cudl_status cudli_pool_trim(struct cudli_pool *pool, uint64_t keep);

/* Whether `bytes` are within both the limit and the device's memory. */
bool cudli_pool_could_hold(const struct cudli_pool *pool, uint64_t bytes);

/* Fails with CUDL_ERROR_OUT_OF_MEMORY, and a message that has the pool's figures. */
cudl_status cudli_pool_fail(const struct cudli_pool *pool, uint64_t bytes);

/* Puts a block in the free list of `freed.stream`, merged with its free neighbours. */
void cudli_pool_insert_free(struct cudli_pool *pool, struct cudli_block *block,
                            struct cudli_sync_point freed);

/* Moves to the idle lists the blocks of `stream` whose work is known to have completed. */
void cudli_pool_settle(struct cudli_pool *pool, struct cudli_stream_state *stream);

/*
 * Adds a segment for a request of `size` bytes. `source` gets a free block that is large enough, or
 * NULL if the limit or the driver refuses. Releases the lock meanwhile.
 */
cudl_status cudli_pool_grow(struct cudli_pool *pool, struct cudli_stream_state *stream,
                            uint64_t size, enum cudli_pool_mode mode, struct cudli_block **source);

/* Releases idle segments until at most `keep` bytes are reserved. Releases the lock meanwhile. */
cudl_status cudli_pool_release(struct cudli_pool *pool, uint64_t keep);

/* Whether growing for a request of `size` bytes would reserve more than twice the peak use. */
bool cudli_pool_is_bloated(const struct cudli_pool *pool, uint64_t size);

void cudli_blocked_wait_add(struct cudli_blocked_wait *wait, struct cudli_sync_point point);

/* Frees a block that must wait for streams that are capturing, as well as for `freed`. */
void cudli_pool_free_blocked(struct cudli_pool *pool, struct cudli_block *block,
                             struct cudli_sync_point freed, struct cudli_blocked_wait wait);

/* Moves to the idle lists the blocked blocks whose work is known to have completed. */
void cudli_pool_unblock(struct cudli_pool *pool);

/* The highest sequence number on `stream` that a blocked block waits for, or 0. */
uint64_t cudli_pool_latest_blocked(const struct cudli_pool *pool,
                                   const struct cudli_stream_state *stream);

/* Like cudli_pool_allocate() for a stream that is in the capture `capture`. The block is tied. */
cudl_status cudli_pool_allocate_captured(struct cudli_pool *pool, struct cudli_stream_state *stream,
                                         uint64_t capture, uint64_t size,
                                         struct cudli_block **block);

/* Ties a block to a capture. Once freed, it is graph-owned until the capture is released. */
void cudli_pool_tie(struct cudli_block *block, uint64_t capture);

/* Frees a block on a stream that is in the capture `capture`. */
void cudli_pool_free_captured(struct cudli_pool *pool, struct cudli_block *block,
                              const struct cudli_stream_state *stream, uint64_t capture);

/* Frees a tied block outside any capture. */
void cudli_pool_free_tied(struct cudli_pool *pool, struct cudli_block *block,
                          struct cudli_sync_point freed);

/*
 * Unties the blocks of `capture`, or all for CUDLI_SEVERAL_CAPTURES, and frees the graph-owned
 * ones. `released` gets the sync point on `stream` after which the graph uses them no more.
 */
cudl_status cudli_pool_release_capture(struct cudli_pool *pool, uint64_t capture,
                                       struct cudli_stream_state *stream,
                                       struct cudli_sync_point *released);

/* Whether releasing `capture` unties the block. */
static inline bool cudli_block_is_tied_to(const struct cudli_block *block, uint64_t capture)
{
    return block->captured && (capture == CUDLI_SEVERAL_CAPTURES || block->capture == capture);
}

static inline uint64_t cudli_round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

static inline uint64_t cudli_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t cudli_most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Returns a free list of `stream`, or for NULL an idle list. */
static inline struct cudli_free_list *
cudli_pool_free_list(struct cudli_pool *pool, struct cudli_stream_state *stream, bool large)
{
    return stream ? &stream->free_lists[large] : &pool->idle[large];
}

/* Returns the closest fit among the stream's own free blocks and the idle ones, or NULL. */
static inline struct cudli_block *cudli_pool_find(struct cudli_pool *pool,
                                                  struct cudli_stream_state *stream, uint64_t size,
                                                  bool large, size_t tries)
{
    CUDLI_ASSERT_LOCKED(&pool->timeline->lock);
    struct cudli_block *own =
        stream ? cudli_free_list_find(&stream->free_lists[large], size, tries) : NULL;
    struct cudli_block *idle = cudli_free_list_find(&pool->idle[large], size, tries);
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

/*
 * Allocates the first `size` bytes of the free block `source`. If the host has no memory for
 * splitting the block, all of it is allocated.
 */
static inline struct cudli_block *cudli_pool_take(struct cudli_pool *pool,
                                                  struct cudli_block *source, uint64_t size)
{
    CUDLI_ASSERT(source->state == CUDLI_BLOCK_FREE && source->size >= size);
    struct cudli_free_list *list = cudli_pool_free_list(pool, source->freed.stream, source->large);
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
        cudli_free_list_resize(list, source, source->size - size);
    } else {
        block = source;
        cudli_free_list_remove(list, block);
    }
    block->state = CUDLI_BLOCK_LIVE;
    block->captured = false;
    cudli_hash_table_add(&pool->taken, &block->entry);
    pool->in_use += block->size;
    if (pool->in_use > pool->peak_in_use)
        pool->peak_in_use = pool->in_use;
    return block;
}

/* Frees a block. The stream of `freed` may reuse the block at once, and others after `freed`. */
static inline void cudli_pool_free(struct cudli_pool *pool, struct cudli_block *block,
                                   struct cudli_sync_point freed)
{
    cudli_hash_table_remove(&pool->taken, &block->entry);
    pool->in_use -= block->size;
    cudli_pool_insert_free(pool, block, freed);
}

#endif
