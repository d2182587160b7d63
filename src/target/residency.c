/* Which buffers have device memory: claims, and spilling the least recently used. */
#include "state.h"

static bool can_claim(const struct cudli_buffers *buffers, const struct cudli_claim *claim)
{
    if (claim->solo)
        return buffers->claimants == 0;
    for (size_t i = 0; i < claim->count; i++)
        if (claim->uses[i].buffer->claimed)
            return false;
    return buffers->soloists == 0;
}

void cudli_buffers_claim(cudl_target *target, struct cudli_claim *claim)
{
    struct cudli_buffers *buffers = &target->buffers;
    buffers->soloists += claim->solo;
    while (!can_claim(buffers, claim))
        cudli_lock_await(&target->lock);
    for (size_t i = 0; i < claim->count; i++)
        claim->uses[i].buffer->claimed = true;
    buffers->claimants++;
}

static void let_go(struct cudli_buffers *buffers, cudl_buffer *buffer, bool used)
{
    if (used) {
        cudli_link_remove(&buffer->link);
        cudli_link_append(buffer->block ? &buffers->resident : &buffers->absent, &buffer->link);
    }
    buffer->claimed = false;
}

void cudli_buffers_unclaim(cudl_target *target, struct cudli_claim *claim, bool used)
{
    struct cudli_buffers *buffers = &target->buffers;
    for (size_t i = 0; i < claim->count; i++)
        let_go(buffers, claim->uses[i].buffer, used);
    buffers->claimants--;
    buffers->soloists -= claim->solo;
    cudli_lock_notify(&target->lock);
}

/* A failure counts as yes, so that the spill reports it. */
static bool can_wait_for(cudl_target *target, struct cudli_ticket ticket)
{
    bool reached;
    return cudli_ticket_reach(target, ticket, &reached) != CUDL_SUCCESS || reached;
}

static bool can_wait_for_uses(const cudl_buffer *buffer)
{
    for (size_t i = 0; i < buffer->readers.count; i++)
        if (!can_wait_for(buffer->target, buffer->readers.items[i]))
            return false;
    return can_wait_for(buffer->target, buffer->written);
}

/* The oldest idle buffer, or failing that the oldest that no capture keeps from being waited for.
 */
static cudl_buffer *find_victim(struct cudli_link *resident)
{
    cudl_buffer *busy = NULL;
    for (struct cudli_link *link = resident->next; link != resident; link = link->next) {
        cudl_buffer *buffer = (cudl_buffer *)link;
        if (buffer->claimed)
            continue;
        if (cudli_ticket_done(buffer->written) && cudli_tickets_done(&buffer->readers))
            return buffer;
        if (!busy && can_wait_for_uses(buffer))
            busy = buffer;
    }
    return busy;
}

static cudl_status spill_victim(cudl_target *target, cudl_buffer *victim)
{
    victim->claimed = true;
    cudl_status status = cudli_buffer_spill(victim);
    let_go(&target->buffers, victim, status == CUDL_SUCCESS);
    cudli_lock_notify(&target->lock);
    return status;
}

/* Needs a claim. Gives NULL once no buffer is left to spill. */
static cudl_status allocate_spilling(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                                     enum cudli_pool_mode mode, struct cudli_block **block)
{
    for (;;) {
        CUDLI_RETURN_ON_ERROR(cudli_pool_allocate(target, lane, size, mode, block));
        if (*block)
            return CUDL_SUCCESS;
        CUDLI_RETURN_ON_ERROR(cudli_timeline_refresh(target));
        cudl_buffer *victim = find_victim(&target->buffers.resident);
        if (!victim)
            return CUDL_SUCCESS;
        CUDLI_RETURN_ON_ERROR(spill_victim(target, victim));
    }
}

cudl_status cudli_buffers_give_way(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                                   struct cudli_block **block)
{
    cudl_status status = CUDL_SUCCESS;
    *block = NULL;
    for (int solo = 0; solo < 2 && status == CUDL_SUCCESS && !*block; solo++) {
        struct cudli_claim claim = {.solo = solo};
        cudli_buffers_claim(target, &claim);
        status = allocate_spilling(target, lane, size, CUDLI_POOL_USUAL, block);
        cudli_buffers_unclaim(target, &claim, false);
    }
    return status;
}

static bool shrink(cudl_target *target)
{
    for (;;) {
        uint64_t before = target->pool.reserved;
        if (cudli_pool_trim(target, 0) != CUDL_SUCCESS)
            return false;
        if (target->pool.reserved < before)
            return true;
        if (cudli_timeline_refresh(target) != CUDL_SUCCESS)
            return false;
        cudl_buffer *victim = find_victim(&target->buffers.resident);
        if (!victim || spill_victim(target, victim) != CUDL_SUCCESS)
            return false;
    }
}

bool cudli_buffers_make_room(cudl_target *target, bool claimed)
{
    if (claimed)
        return shrink(target);
    struct cudli_claim claim = {0};
    cudli_buffers_claim(target, &claim);
    bool shrunk = shrink(target);
    cudli_buffers_unclaim(target, &claim, false);
    return shrunk;
}

bool cudli_target_made_room(cudl_target *target, cudl_status status)
{
    if (status != CUDL_ERROR_OUT_OF_MEMORY)
        return false;
    cudli_lock(&target->lock);
    bool made = cudli_buffers_make_room(target, false);
    cudli_unlock(&target->lock);
    return made;
}

static cudl_status try_placing(cudl_target *target, const struct cudli_claim *claim,
                               struct cudli_lane *lane, enum cudli_pool_mode mode, bool *placed)
{
    *placed = false;
    for (size_t i = 0; i < claim->count; i++) {
        cudl_buffer *buffer = claim->uses[i].buffer;
        if (buffer->block)
            continue;
        uint64_t size = cudli_round_up(buffer->bytes, CUDLI_UNIT);
        CUDLI_RETURN_ON_ERROR(allocate_spilling(target, lane, size, mode, &buffer->block));
        if (!buffer->block)
            return CUDL_SUCCESS;
        buffer->block->state = CUDLI_BLOCK_BUFFER;
        buffer->address = buffer->block->entry.key;
        buffer->written = buffer->block->freed;
    }
    *placed = true;
    return CUDL_SUCCESS;
}

/* All others are spilled by now, so what is in the way is how the claim's own buffers lie. */
static cudl_status start_afresh(cudl_target *target, const struct cudli_claim *claim)
{
    for (size_t i = 0; i < claim->count; i++)
        if (claim->uses[i].buffer->block)
            CUDLI_RETURN_ON_ERROR(cudli_buffer_spill(claim->uses[i].buffer));
    return cudli_pool_trim(target, 0);
}

static cudl_status place_anyhow(cudl_target *target, struct cudli_claim *claim,
                                struct cudli_lane *lane, bool *placed)
{
    CUDLI_RETURN_ON_ERROR(try_placing(target, claim, lane, CUDLI_POOL_USUAL, placed));
    if (*placed)
        return CUDL_SUCCESS;
    /* Other threads may have claimed all that could be spilled, and be short of memory too. */
    cudli_buffers_unclaim(target, claim, true);
    claim->solo = true;
    cudli_buffers_claim(target, claim);
    CUDLI_RETURN_ON_ERROR(try_placing(target, claim, lane, CUDLI_POOL_USUAL, placed));
    if (*placed)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(start_afresh(target, claim));
    return try_placing(target, claim, lane, CUDLI_POOL_EXACT, placed);
}

cudl_status cudli_buffers_place(cudl_target *target, struct cudli_claim *claim,
                                struct cudli_lane *lane)
{
    uint64_t total = 0;
    bool placed = true;
    for (size_t i = 0; i < claim->count; i++) {
        placed = placed && claim->uses[i].buffer->block;
        if (__builtin_add_overflow(total, cudli_round_up(claim->uses[i].buffer->bytes, CUDLI_UNIT),
                                   &total))
            total = UINT64_MAX;
    }
    if (placed)
        return CUDL_SUCCESS;

    /* By the first spill, the device may have no memory left for a stream. */
    if (!target->downloads)
        CUDLI_RETURN_ON_ERROR(cudli_lane_create(target, CUDLI_LANE_PRIVATE, &target->downloads));
    if (cudli_pool_could_hold(target, total))
        CUDLI_RETURN_ON_ERROR(place_anyhow(target, claim, lane, &placed));
    if (placed)
        return CUDL_SUCCESS;
    cudl_status status = cudli_pool_fail(target, total);
    return cudli_fail(status, "the buffers of one dispatch must fit together, and %s",
                      cudl_last_error());
}
