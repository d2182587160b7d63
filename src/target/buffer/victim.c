/* Choosing which storages to spill. docs/internals/allocator.md explains the policy. */
#include "target/state.h"

enum {
    OLDEST_TRIES =
        64, /* how many of the least recently used storages are searched for an idle one */
    NEWEST_TRIES = 16, /* how many of the most recently used are searched for a part of a sweep */
};

/* A failure counts as yes, so that the spill reports it. */
static bool can_wait_for(struct cudli_timeline *timeline, struct cudli_sync_point point)
{
    bool waitable;
    return cudli_sync_point_record(timeline, point, &waitable) != CUDL_SUCCESS || waitable;
}

static bool is_idle(const struct cudli_storage *storage)
{
    return cudli_sync_point_done(storage->written) && cudli_sync_set_done(&storage->readers) &&
           !storage->transfer.active;
}

static bool can_spill(const struct cudli_storage *storage)
{
    struct cudli_timeline *timeline = &storage->target->timeline;
    if (storage->pinned || storage->loans || storage->in_graph || storage->abandoned)
        return false;
    for (size_t i = 0; i < storage->readers.count; i++)
        if (!can_wait_for(timeline, storage->readers.items[i]))
            return false;
    return can_wait_for(timeline, storage->written);
}

/*
 * In a sweep over more data than fits, the least recently used storage is the next to be needed.
 * A sweep shows when a storage comes back that is older than every resident one. The best victim is
 * then the most recently used storage whose own uses lie about as far apart.
 */
static struct cudli_storage *find_in_sweep(struct cudli_buffers *buffers,
                                           const struct cudli_storage *incoming, uint64_t search)
{
    struct cudli_link *list = &buffers->spillable;
    if (!incoming || !incoming->last_use || cudli_list_is_empty(list) ||
        incoming->last_use > cudli_storage_at(list->next)->last_use)
        return NULL;
    uint64_t gap = buffers->now + 1 - incoming->last_use;
    struct cudli_link *link = list->previous;
    for (size_t i = 0; i < NEWEST_TRIES && link != list; i++, link = link->previous) {
        struct cudli_storage *storage = cudli_storage_at(link);
        if (storage->skip_search != search && storage->reuse_gap >= gap - gap / 8 &&
            can_spill(storage)) {
            /* If the guess is wrong, the storage soon returns, and then counts as often used. */
            storage->reuse_gap = 0;
            return storage;
        }
    }
    return NULL;
}

/* The oldest idle storage, or else the oldest that can be waited for. */
static struct cudli_storage *find_oldest(struct cudli_link *list, uint64_t search)
{
    struct cudli_storage *busy = NULL;
    size_t tries = 0;
    for (struct cudli_link *link = list->next; link != list && (!busy || tries < OLDEST_TRIES);
         link = link->next, tries++) {
        struct cudli_storage *storage = cudli_storage_at(link);
        if (storage->skip_search == search || (busy && !is_idle(storage)) || !can_spill(storage))
            continue;
        if (is_idle(storage))
            return storage;
        busy = storage;
    }
    return busy;
}

/* Whether a run of blocks that is to be emptied may extend over `block`. */
static bool can_empty(const struct cudli_block *block)
{
    return block && (block->state == CUDLI_BLOCK_FREE ||
                     (block->state == CUDLI_BLOCK_MOVABLE && can_spill(block->owner)));
}

/* A free block counts as older than any storage. */
static uint64_t last_use_of(const struct cudli_block *block)
{
    const struct cudli_storage *storage = block->owner;
    return block->state == CUDLI_BLOCK_FREE ? 0 : storage->last_use + 1;
}

/* Adjacent blocks of one segment. */
struct run {
    struct cudli_block *first, *last;
    uint64_t bytes;
};

/* Extends a run from `block` until it has `size` bytes or can go no further, older side first. */
static struct run run_around(struct cudli_block *block, uint64_t size)
{
    struct run run = {block, block, block->size};
    while (run.bytes < size) {
        struct cudli_block *before = can_empty(run.first->before) ? run.first->before : NULL;
        struct cudli_block *after = can_empty(run.last->after) ? run.last->after : NULL;
        if (before && (!after || last_use_of(before) <= last_use_of(after)))
            run.bytes += (run.first = before)->size;
        else if (after)
            run.bytes += (run.last = after)->size;
        else
            break;
    }
    return run;
}

/* Returns the storages of a run, chained through `next_victim`. */
static struct cudli_storage *storages_of(struct run run)
{
    struct cudli_storage *chain = NULL;
    for (struct cudli_block *block = run.first; block != run.last->after; block = block->after) {
        if (block->state == CUDLI_BLOCK_MOVABLE) {
            struct cudli_storage *storage = block->owner;
            storage->next_victim = chain;
            chain = storage;
        }
    }
    return chain;
}

struct cudli_storage *cudli_buffers_choose_victims(cudl_target *target, uint64_t size,
                                                   const struct cudli_storage *incoming,
                                                   uint64_t search)
{
    struct cudli_buffers *buffers = &target->buffers;
    CUDLI_ASSERT_LOCKED(&target->timeline.lock);
    for (;;) {
        struct cudli_storage *seed = find_in_sweep(buffers, incoming, search);
        seed = seed ? seed : find_oldest(&buffers->spillable, search);
        if (!seed)
            return NULL;
        /* A run helps if the request fits in it, or if its whole segment can be released. */
        struct run run = run_around(seed->block, size);
        bool helps = run.bytes >= size || (!run.first->before && !run.last->after);
        struct cudli_storage *victims = storages_of(run);
        for (struct cudli_storage *storage = victims; storage; storage = storage->next_victim) {
            if (helps) {
                storage->pinned = true;
            } else {
                storage->skip_search = search;
                cudli_list_move(&buffers->spillable, &storage->link);
            }
        }
        if (helps)
            return victims;
    }
}
