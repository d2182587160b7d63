/*
 * Buffers and their place on the device.
 *
 * A thread claims the buffers that it works on, all at once. They then stay its own while it drops
 * the lock to copy or to wait, so it holds up no one else. All but the first two functions need the
 * target's lock, and those that can fail also need its guard.
 */
#ifndef CUDLI_TARGET_BUFFER_H
#define CUDLI_TARGET_BUFFER_H

#include "target/pool/timeline.h"

struct cudli_link {
    struct cudli_link *previous, *next;
};

struct cudl_buffer {
    struct cudli_link link;
    bool claimed;
    cudl_target *target;
    void *host;
    size_t bytes;
    struct cudli_block *block; /* NULL unless resident */
    cudl_device_ptr address;
    bool host_current;
    bool device_current;
    struct cudli_ticket written;  /* the last write to the block */
    struct cudli_tickets readers; /* the reads since */
    cudli_mark *upload;           /* set while a copy may still be reading the host array */
};

struct cudli_buffers {
    struct cudli_link resident; /* the least recently used first */
    struct cudli_link absent;
    unsigned claimants;
    unsigned soloists; /* threads that have, or wait for, the only claim */
    uint64_t uploads, downloads, spills;
};

/* One buffer of a claim, which names it only once. */
struct cudli_use {
    cudl_buffer *buffer;
    unsigned access;
};

struct cudli_claim {
    struct cudli_use *uses;
    size_t count;
    bool solo; /* no other thread has one meanwhile */
};

void cudli_buffers_init(struct cudli_buffers *buffers);
void cudli_buffers_destroy(struct cudli_buffers *buffers);

/* Waits for the buffers. A thread has one claim at a time. */
void cudli_buffers_claim(cudl_target *target, struct cudli_claim *claim);
void cudli_buffers_unclaim(cudl_target *target, struct cudli_claim *claim, bool used);

/* Gives every buffer of the claim device memory, usable on `lane`. It may claim them anew. */
cudl_status cudli_buffers_place(cudl_target *target, struct cudli_claim *claim,
                                struct cudli_lane *lane);

/* Spills buffers until a block can be had. It gives NULL if that never happens. */
cudl_status cudli_buffers_give_way(cudl_target *target, struct cudli_lane *lane, uint64_t size,
                                   struct cudli_block **block);

/*
 * For a driver call that ran out of memory: gives the driver idle memory, or else that of spilled
 * buffers. Tells whether it gave any. `claimed` is whether this thread has a claim.
 */
bool cudli_buffers_make_room(cudl_target *target, bool claimed);

/* Makes `lane` wait for what conflicts with `access`. */
cudl_status cudli_buffer_order(cudl_buffer *buffer, unsigned access, struct cudli_lane *lane);

/* Queues the copy to the device on `lane`. */
cudl_status cudli_buffer_upload(cudl_buffer *buffer, struct cudli_lane *lane);

/* Saves what only the device has, waits for all uses, and frees the device memory. */
cudl_status cudli_buffer_spill(cudl_buffer *buffer);

static inline void cudli_link_remove(struct cudli_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static inline void cudli_link_append(struct cudli_link *list, struct cudli_link *link)
{
    *link = (struct cudli_link){list->previous, list};
    list->previous->next = link;
    list->previous = link;
}

#endif
