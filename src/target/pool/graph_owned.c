/*
 * Blocks that a captured graph uses. The graph may be launched again at any time, so such a block
 * goes to no one else, even after it is freed, until the program releases the capture.
 */
#include "pool.h"

static void give_to_graph(struct cudli_pool *pool, struct cudli_block *block)
{
    block->state = CUDLI_BLOCK_GRAPH_OWNED;
    block->next = pool->graph_owned;
    pool->graph_owned = block;
    pool->graph_owned_bytes += block->size;
}

static void take_from_graph(struct cudli_pool *pool, struct cudli_block **link)
{
    pool->graph_owned_bytes -= (*link)->size;
    *link = (*link)->next;
}

/* Finds a block of a similar size that this stream allocated and freed within this capture. */
static struct cudli_block *reuse(struct cudli_pool *pool, const struct cudli_stream_state *stream,
                                 uint64_t capture, uint64_t size)
{
    for (struct cudli_block **link = &pool->graph_owned; *link; link = &(*link)->next) {
        struct cudli_block *block = *link;
        if (block->capture == capture && block->capture_stream == stream->entry.key &&
            block->size >= size && block->size / 2 <= size) {
            take_from_graph(pool, link);
            block->state = CUDLI_BLOCK_LIVE;
            return block;
        }
    }
    return NULL;
}

void cudli_pool_tie(struct cudli_block *block, uint64_t capture)
{
    if (block->captured && block->capture == capture)
        return;
    block->capture = block->captured ? CUDLI_SEVERAL_CAPTURES : capture;
    block->capture_stream = 0;
    block->captured = true;
}

cudl_status cudli_pool_allocate_captured(struct cudli_pool *pool, struct cudli_stream_state *stream,
                                         uint64_t capture, uint64_t size,
                                         struct cudli_block **block)
{
    *block = reuse(pool, stream, capture, size);
    if (!*block)
        CUDLI_RETURN_ON_ERROR(cudli_pool_allocate(pool, stream, size, CUDLI_POOL_CAPTURING, block));
    if (*block) {
        cudli_pool_tie(*block, capture);
        (*block)->capture_stream = stream->entry.key;
    }
    return CUDL_SUCCESS;
}

void cudli_pool_free_captured(struct cudli_pool *pool, struct cudli_block *block,
                              const struct cudli_stream_state *stream, uint64_t capture)
{
    cudli_pool_tie(block, capture);
    if (block->capture_stream != stream->entry.key)
        block->capture_stream = 0;
    give_to_graph(pool, block);
}

void cudli_pool_free_tied(struct cudli_pool *pool, struct cudli_block *block,
                          struct cudli_sync_point freed)
{
    CUDLI_ASSERT(block->captured);
    block->freed = freed;
    block->capture_stream = 0;
    give_to_graph(pool, block);
}

cudl_status cudli_pool_release_capture(struct cudli_pool *pool, uint64_t capture,
                                       struct cudli_stream_state *stream,
                                       struct cudli_sync_point *released)
{
    for (struct cudli_block *block = pool->graph_owned; block; block = block->next)
        if (cudli_block_is_tied_to(block, capture))
            CUDLI_RETURN_ON_ERROR(cudli_sync_point_order(pool->timeline, block->freed, stream));
    CUDLI_RETURN_ON_ERROR(cudli_stream_advance(pool->timeline, stream, released));

    for (struct cudli_block **link = &pool->graph_owned; *link;) {
        struct cudli_block *block = *link;
        if (cudli_block_is_tied_to(block, capture)) {
            take_from_graph(pool, link);
            cudli_pool_free(pool, block, *released);
        } else {
            link = &block->next;
        }
    }
    struct cudli_block *live = NULL;
    while ((live = cudli_hash_table_next(&pool->taken, live))) {
        if (cudli_block_is_tied_to(live, capture)) {
            live->captured = false;
            live->freed = *released;
        }
    }
    return CUDL_SUCCESS;
}
