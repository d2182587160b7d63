/* Blocks of device memory, and free lists that find a block of a given size in constant time. */
#ifndef CUDLI_TARGET_POOL_FREE_LIST_H
#define CUDLI_TARGET_POOL_FREE_LIST_H

#include "base/hash_table.h"

#include <stdbool.h>

/*
 * A place in a stream's work: the operation with sequence number `seq` (see timeline.h). A sync
 * point with no stream stands for work that has already completed.
 */
struct cudli_sync_point {
    struct cudli_stream_state *stream;
    uint64_t seq;
};

enum cudli_block_state {
    CUDLI_BLOCK_FREE,
    CUDLI_BLOCK_LIVE,        /* allocated to the program, which frees it by address */
    CUDLI_BLOCK_MOVABLE,     /* allocated to `owner`, which can be asked to give it up */
    CUDLI_BLOCK_GRAPH_OWNED, /* freed, but a captured graph may still use it */
    CUDLI_BLOCK_BLOCKED,     /* freed, but used by a stream that cannot be waited for yet */
};

/* A part of a segment. A segment is the memory from one cuMemAlloc call. */
struct cudli_block {
    struct cudli_hash_entry entry; /* the key is the device address */
    uint64_t size;
    uint16_t bin;
    uint8_t state;         /* a cudli_block_state */
    bool large;            /* whether the segment serves large requests */
    bool captured;         /* whether the block is tied to `capture` */
    bool waits_for_others; /* whether a blocked block also waits for each stream's `blocked_seq` */
    struct cudli_block *before, *after; /* the neighbours in the segment */
    struct cudli_sync_point freed;      /* where the previous owner's work on the block ends */
    union {
        struct {
            struct cudli_block *next;     /* in a bin, or in another of the pool's lists */
            struct cudli_block *previous; /* in a bin */
        };
        void *owner; /* of a movable block */
    };
    union {
        struct {
            uint64_t capture; /* the capture's id, or CUDLI_SEVERAL_CAPTURES */
            uint64_t
                capture_stream; /* key of the stream that may reuse the block in that capture */
        };
        struct cudli_sync_point blocked_wait; /* what a blocked block waits for besides `freed` */
    };
};

/* Block sizes are multiples of CUDLI_UNIT. Each power of two is divided into 16 bins. */
enum {
    CUDLI_UNIT_BITS = 8,
    CUDLI_UNIT = 1 << CUDLI_UNIT_BITS,
    CUDLI_SIZE_BITS = 48,
    CUDLI_BIN_WORDS = 10,
    CUDLI_BIN_COUNT = 64 * CUDLI_BIN_WORDS,
};

/* Free blocks, sorted into bins by size. Two levels of bitmaps lead to the non-empty bins. */
struct cudli_free_list {
    uint64_t summary;               /* a bit for each word of `used` that is not 0 */
    uint64_t used[CUDLI_BIN_WORDS]; /* a bit for each bin that is not empty */
    struct cudli_block *heads[CUDLI_BIN_COUNT];
};

static inline unsigned cudli_bin_of(uint64_t size)
{
    uint64_t units = size >> CUDLI_UNIT_BITS;
    unsigned shift = 59 - (unsigned)__builtin_clzll(units | 16);
    return 16 * shift + (unsigned)(units >> shift);
}

static inline void cudli_free_list_add(struct cudli_free_list *list, struct cudli_block *block)
{
    unsigned bin = cudli_bin_of(block->size);
    block->bin = (uint16_t)bin;
    block->previous = NULL;
    block->next = list->heads[bin];
    if (block->next)
        block->next->previous = block;
    list->heads[bin] = block;
    list->used[bin / 64] |= UINT64_C(1) << bin % 64;
    list->summary |= UINT64_C(1) << bin / 64;
}

static inline void cudli_free_list_remove(struct cudli_free_list *list, struct cudli_block *block)
{
    unsigned bin = block->bin;
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
        return;
    }
    list->heads[bin] = block->next;
    if (block->next)
        return;
    list->used[bin / 64] &= ~(UINT64_C(1) << bin % 64);
    if (!list->used[bin / 64])
        list->summary &= ~(UINT64_C(1) << bin / 64);
}

/* Changes the size of a block in the list. The block often stays in the same bin. */
static inline void cudli_free_list_resize(struct cudli_free_list *list, struct cudli_block *block,
                                          uint64_t size)
{
    block->size = size;
    if (cudli_bin_of(size) == block->bin)
        return;
    cudli_free_list_remove(list, block);
    cudli_free_list_add(list, block);
}

/* Returns the first block in `bin` or in any later bin, or NULL. */
static inline struct cudli_block *cudli_free_list_from(const struct cudli_free_list *list,
                                                       unsigned bin)
{
    unsigned word = bin / 64;
    uint64_t used = list->used[word] & ~UINT64_C(0) << bin % 64;
    if (!used) {
        uint64_t later = list->summary & ~UINT64_C(1) << word;
        if (!later)
            return NULL;
        word = (unsigned)__builtin_ctzll(later);
        used = list->used[word];
    }
    return list->heads[64 * word + (unsigned)__builtin_ctzll(used)];
}

/* Returns the block that follows `block` in the list. Call this before removing `block`. */
static inline struct cudli_block *cudli_free_list_next(const struct cudli_free_list *list,
                                                       const struct cudli_block *block)
{
    return block->next ? block->next : cudli_free_list_from(list, block->bin + 1U);
}

/*
 * Returns a block that fits `size` closely, or NULL. The bin of `size` also holds blocks that are
 * too small, so at most `tries` blocks of that bin are examined.
 */
static inline struct cudli_block *cudli_free_list_find(const struct cudli_free_list *list,
                                                       uint64_t size, size_t tries)
{
    if (!list->summary)
        return NULL;
    unsigned bin = cudli_bin_of(size);
    for (struct cudli_block *block = list->heads[bin]; block && tries--; block = block->next)
        if (block->size >= size)
            return block;
    return cudli_free_list_from(list, bin + 1);
}

#endif
