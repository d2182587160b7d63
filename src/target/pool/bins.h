/* Blocks of device memory, and lists of the free ones by size that are searched in constant time.
 */
#ifndef CUDLI_TARGET_POOL_BINS_H
#define CUDLI_TARGET_POOL_BINS_H

#include "base/hash_table.h"

#include <stdbool.h>

/* A moment on a lane (see timeline.h). With no lane, it is already past. */
struct cudli_ticket {
    struct cudli_lane *lane;
    uint64_t tick;
};

enum cudli_block_state {
    CUDLI_BLOCK_FREE,
    CUDLI_BLOCK_LIVE,   /* the caller's */
    CUDLI_BLOCK_BUFFER, /* a buffer's */
    CUDLI_BLOCK_HELD,   /* freed, but a graph may still use it */
    CUDLI_BLOCK_PARKED, /* freed, but some of its work cannot be waited for yet */
};

/* A part of a segment, which is one allocation of the driver's. */
struct cudli_block {
    struct cudli_hash_entry entry; /* the key is the address */
    uint64_t size;
    uint16_t bin;
    uint8_t state;
    bool large;                          /* the class of its segment */
    bool captured;                       /* `capture` is set */
    bool follows_owed;                   /* if parked, it also waits for each lane's `owed` */
    struct cudli_block *before, *after;  /* its neighbours in the segment */
    struct cudli_ticket freed;           /* when its last owner is done with it */
    struct cudli_block *next, *previous; /* in a bin; `next` also links the pool's other lists */
    union {
        struct {
            uint64_t capture;      /* the one that it is tied to; CUDL_EVERY_CAPTURE for several */
            uint64_t capture_lane; /* the stream that may reuse it within that capture, or 0 */
        };
        struct cudli_ticket hidden; /* what a parked block follows besides `freed` */
    };
};

/* Sizes are multiples of the unit. Each power of two has 16 bins. */
enum {
    CUDLI_UNIT_BITS = 8,
    CUDLI_UNIT = 1 << CUDLI_UNIT_BITS,
    CUDLI_SIZE_BITS = 48,
    CUDLI_BIN_WORDS = 10,
    CUDLI_BIN_COUNT = 64 * CUDLI_BIN_WORDS,
};

struct cudli_bins {
    uint64_t summary;               /* which words are not 0 */
    uint64_t used[CUDLI_BIN_WORDS]; /* which bins are not empty */
    struct cudli_block *heads[CUDLI_BIN_COUNT];
};

static inline unsigned cudli_bin_of(uint64_t size)
{
    uint64_t units = size >> CUDLI_UNIT_BITS;
    unsigned shift = 59 - (unsigned)__builtin_clzll(units | 16);
    return 16 * shift + (unsigned)(units >> shift);
}

static inline void cudli_bins_add(struct cudli_bins *bins, struct cudli_block *block)
{
    unsigned bin = cudli_bin_of(block->size);
    block->bin = (uint16_t)bin;
    block->previous = NULL;
    block->next = bins->heads[bin];
    if (block->next)
        block->next->previous = block;
    bins->heads[bin] = block;
    bins->used[bin / 64] |= UINT64_C(1) << bin % 64;
    bins->summary |= UINT64_C(1) << bin / 64;
}

static inline void cudli_bins_remove(struct cudli_bins *bins, struct cudli_block *block)
{
    unsigned bin = block->bin;
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
        return;
    }
    bins->heads[bin] = block->next;
    if (block->next)
        return;
    bins->used[bin / 64] &= ~(UINT64_C(1) << bin % 64);
    if (!bins->used[bin / 64])
        bins->summary &= ~(UINT64_C(1) << bin / 64);
}

/* Changes the size of a listed block, which often leaves it where it is. */
static inline void cudli_bins_resize(struct cudli_bins *bins, struct cudli_block *block,
                                     uint64_t size)
{
    block->size = size;
    if (cudli_bin_of(size) == block->bin)
        return;
    cudli_bins_remove(bins, block);
    cudli_bins_add(bins, block);
}

/* The first block of the first bin from `bin` on that has one. */
static inline struct cudli_block *cudli_bins_from(const struct cudli_bins *bins, unsigned bin)
{
    unsigned word = bin / 64;
    uint64_t used = bins->used[word] & ~UINT64_C(0) << bin % 64;
    if (!used) {
        uint64_t later = bins->summary & ~UINT64_C(1) << word;
        if (!later)
            return NULL;
        word = (unsigned)__builtin_ctzll(later);
        used = bins->used[word];
    }
    return bins->heads[64 * word + (unsigned)__builtin_ctzll(used)];
}

/* The listed block after `block`. Get it before removing `block`. */
static inline struct cudli_block *cudli_bins_next(const struct cudli_bins *bins,
                                                  const struct cudli_block *block)
{
    return block->next ? block->next : cudli_bins_from(bins, block->bin + 1U);
}

/* A close fit. The size's own bin also holds smaller blocks, so only `tries` of it are looked at.
 */
static inline struct cudli_block *cudli_bins_find(const struct cudli_bins *bins, uint64_t size,
                                                  size_t tries)
{
    if (!bins->summary)
        return NULL;
    unsigned bin = cudli_bin_of(size);
    for (struct cudli_block *block = bins->heads[bin]; block && tries--; block = block->next)
        if (block->size >= size)
            return block;
    return cudli_bins_from(bins, bin + 1);
}

#endif
