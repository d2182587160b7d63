/*
 * Freed blocks that follow two lanes, one of which a capture keeps from being waited for. They are
 * in no bin and merge with nothing until both lanes are past them.
 */
#include "state.h"

void cudli_pool_park(struct cudli_pool *pool, struct cudli_block *block, struct cudli_ticket freed,
                     struct cudli_ticket hidden)
{
    cudli_index_remove(&pool->taken, &block->entry);
    pool->in_use -= block->size;
    block->state = CUDLI_BLOCK_PARKED;
    block->freed = freed;
    block->hidden = hidden;
    block->next = pool->parked;
    pool->parked = block;
}

void cudli_pool_unpark(struct cudli_pool *pool)
{
    for (struct cudli_block **link = &pool->parked; *link;) {
        struct cudli_block *block = *link;
        if (cudli_ticket_done(block->freed) && cudli_ticket_done(block->hidden)) {
            *link = block->next;
            cudli_pool_list(pool, block, (struct cudli_ticket){0});
        } else {
            link = &block->next;
        }
    }
}

static uint64_t later(uint64_t tick, struct cudli_ticket ticket, const struct cudli_lane *lane)
{
    return ticket.lane == lane && ticket.tick > tick ? ticket.tick : tick;
}

uint64_t cudli_pool_latest_parked(const struct cudli_pool *pool, const struct cudli_lane *lane)
{
    uint64_t latest = 0;
    for (const struct cudli_block *block = pool->parked; block; block = block->next)
        latest = later(later(latest, block->freed, lane), block->hidden, lane);
    return latest;
}
