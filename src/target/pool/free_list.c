/* Putting freed blocks into free lists, where they merge with their neighbours. */
#include "pool.h"

/* Whether a block that is freed on `stream` may merge with `neighbour`. */
static bool merges(const struct cudli_block *neighbour, const struct cudli_stream_state *stream)
{
    return neighbour && neighbour->state == CUDLI_BLOCK_FREE &&
           (neighbour->freed.stream == stream || !neighbour->freed.stream);
}

/* Takes `gone` out of its segment. The caller has given its bytes to a neighbour. */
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
    cudli_free_list_remove(cudli_pool_free_list(pool, other->freed.stream, other->large), other);
    if (other == block->before)
        block->entry.key = other->entry.key;
    if (other->freed.stream && other->freed.seq > block->freed.seq)
        block->freed.seq = other->freed.seq;
    block->size += other->size;
    splice_out(pool, other);
}

void cudli_pool_insert_free(struct cudli_pool *pool, struct cudli_block *block,
                            struct cudli_sync_point freed)
{
    CUDLI_ASSERT_LOCKED(&pool->timeline->lock);
    struct cudli_free_list *list = cudli_pool_free_list(pool, freed.stream, block->large);
    block->freed = freed;
    while (merges(block->before, freed.stream))
        absorb(pool, block, block->before);

    /* Most often the block rejoins the block that it was cut from, which can stay in its list. */
    struct cudli_block *rest = block->after;
    if (merges(rest, freed.stream) && rest->freed.stream == freed.stream &&
        !merges(rest->after, freed.stream)) {
        rest->entry.key = block->entry.key;
        if (block->freed.seq > rest->freed.seq)
            rest->freed.seq = block->freed.seq;
        cudli_free_list_resize(list, rest, rest->size + block->size);
        splice_out(pool, block);
        return;
    }
    while (merges(block->after, freed.stream))
        absorb(pool, block, block->after);
    block->state = CUDLI_BLOCK_FREE;
    cudli_free_list_add(list, block);
}

void cudli_pool_settle(struct cudli_pool *pool, struct cudli_stream_state *stream)
{
    for (struct cudli_free_list *list = stream->free_lists; list < stream->free_lists + 2; list++) {
        for (struct cudli_block *block = cudli_free_list_from(list, 0), *next; block;
             block = next) {
            next = cudli_free_list_next(list, block);
            if (!cudli_sync_point_done(block->freed))
                continue;
            cudli_free_list_remove(list, block);
            cudli_pool_insert_free(pool, block, (struct cudli_sync_point){0});
        }
    }
}
