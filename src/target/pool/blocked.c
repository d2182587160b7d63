/*
 * Blocked blocks. A freed block may have been used on several streams, and a stream that is
 * capturing cannot be waited for. Such a block stays out of the free lists, and merges with
 * nothing, until the work on all of those streams has completed.
 */
#include "pool.h"

/* Returns the higher of `seq` and the number of `point`, which counts only if it is on `stream`. */
static uint64_t later(uint64_t seq, struct cudli_sync_point point,
                      const struct cudli_stream_state *stream)
{
    return point.stream == stream && point.seq > seq ? point.seq : seq;
}

void cudli_blocked_wait_add(struct cudli_blocked_wait *wait, struct cudli_sync_point point)
{
    struct cudli_stream_state *stream = point.stream;
    if (!wait->first.stream || wait->first.stream == stream) {
        wait->first = (struct cudli_sync_point){stream, later(point.seq, wait->first, stream)};
    } else {
        stream->blocked_seq = later(stream->blocked_seq, point, stream);
        wait->others = true;
    }
}

void cudli_pool_free_blocked(struct cudli_pool *pool, struct cudli_block *block,
                             struct cudli_sync_point freed, struct cudli_blocked_wait wait)
{
    CUDLI_ASSERT(!block->captured);
    cudli_hash_table_remove(&pool->taken, &block->entry);
    pool->in_use -= block->size;
    block->state = CUDLI_BLOCK_BLOCKED;
    block->freed = freed;
    block->blocked_wait = wait.first;
    block->waits_for_others = wait.others;
    block->next = pool->blocked;
    pool->blocked = block;
}

void cudli_pool_unblock(struct cudli_pool *pool)
{
    bool others_pending = false;
    for (struct cudli_stream_state *stream = pool->timeline->streams; stream; stream = stream->next)
        others_pending |= stream->blocked_seq > stream->completed_seq;
    for (struct cudli_block **link = &pool->blocked; *link;) {
        struct cudli_block *block = *link;
        if (cudli_sync_point_done(block->freed) && cudli_sync_point_done(block->blocked_wait) &&
            !(block->waits_for_others && others_pending)) {
            *link = block->next;
            cudli_pool_insert_free(pool, block, (struct cudli_sync_point){0});
        } else {
            link = &block->next;
        }
    }
}

uint64_t cudli_pool_latest_blocked(const struct cudli_pool *pool,
                                   const struct cudli_stream_state *stream)
{
    uint64_t latest = stream->blocked_seq;
    for (const struct cudli_block *block = pool->blocked; block; block = block->next)
        latest = later(later(latest, block->freed, stream), block->blocked_wait, stream);
    return latest;
}
