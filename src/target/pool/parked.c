/*
 * Freed blocks that follow several lanes, some of which captures keep from being waited for. They
 * are in no bin and merge with nothing until all those lanes are past them.
 */
#include "target/state.h"

static uint64_t later(uint64_t tick, struct cudli_ticket ticket, const struct cudli_lane *lane)
{
    return ticket.lane == lane && ticket.tick > tick ? ticket.tick : tick;
}

void cudli_hidden_add(struct cudli_hidden *hidden, struct cudli_ticket ticket)
{
    struct cudli_lane *lane = ticket.lane;
    if (!hidden->first.lane || hidden->first.lane == lane) {
        hidden->first = (struct cudli_ticket){lane, later(ticket.tick, hidden->first, lane)};
    } else {
        lane->owed = later(lane->owed, ticket, lane);
        hidden->more = true;
    }
}

void cudli_pool_park(struct cudli_pool *pool, struct cudli_block *block, struct cudli_ticket freed,
                     struct cudli_hidden hidden)
{
    cudli_hash_table_remove(&pool->taken, &block->entry);
    pool->in_use -= block->size;
    block->state = CUDLI_BLOCK_PARKED;
    block->freed = freed;
    block->hidden = hidden.first;
    block->follows_owed = hidden.more;
    block->next = pool->parked;
    pool->parked = block;
}

void cudli_pool_unpark(cudl_target *target)
{
    struct cudli_pool *pool = &target->pool;
    bool owing = false;
    for (const struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next)
        owing |= lane->owed > lane->done;
    for (struct cudli_block **link = &pool->parked; *link;) {
        struct cudli_block *block = *link;
        if (cudli_ticket_done(block->freed) && cudli_ticket_done(block->hidden) &&
            !(block->follows_owed && owing)) {
            *link = block->next;
            cudli_pool_list(pool, block, (struct cudli_ticket){0});
        } else {
            link = &block->next;
        }
    }
}

uint64_t cudli_pool_latest_parked(const struct cudli_pool *pool, const struct cudli_lane *lane)
{
    uint64_t latest = lane->owed;
    for (const struct cudli_block *block = pool->parked; block; block = block->next)
        latest = later(later(latest, block->freed, lane), block->hidden, lane);
    return latest;
}
