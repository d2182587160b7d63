/*
 * The fast path of the occupancy calculator. The rules in rules.h divide several times for each
 * answer. For each architecture in cudl's table, their results are worked out once and stored in
 * lookup tables, which make an answer about six times as fast.
 *
 * The fast path applies if the caller has changed none of the architecture's limits, and the kernel
 * uses no rare feature. All other inputs, including invalid ones, go through cudli_occupancy_read()
 * and the rules themselves. docs/internals/occupancy.md has the details.
 */
#ifndef CUDLI_OCCUPANCY_LOOKUP_TABLES_H
#define CUDLI_OCCUPANCY_LOOKUP_TABLES_H

#include "rules.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MOST_WARPS = 32,
    MOST_BARRIERS = 31,
    REGISTER_STEP = 8,
    REGISTER_STEPS = 256 / REGISTER_STEP,
    POOL_STEP = 4 * KIB, /* divides every carve-out */
    POOL_STEPS = 64,
    PREFERENCES = 4,
    PERCENTS = 101,
    ORDINARY_FLAGS = CUDL_NEEDS_OPTIN | CUDL_NEEDS_MAX_DYNAMIC_SHARED | CUDL_NEEDS_CARVEOUT,
    LOOKUP_SLOTS = 256,
};

/* Four 32-bit fields of a struct, which one vector instruction compares at once. */
typedef unsigned four_fields __attribute__((vector_size(16)));

/* Every field of cudl_architecture from `flags` to the end is a limit that the tables depend on. */
#define FIRST_LIMIT offsetof(cudl_architecture, flags)
#define LIMIT_BYTES (sizeof(cudl_architecture) - FIRST_LIMIT)

struct cudli_lookup_tables {
    /* The limits from which the tables were made, to detect a caller's changes. */
    four_fields limits[LIMIT_BYTES / sizeof(four_fields)];
    /* The blocks that the warp slots allow, indexed by a block's warps less one. */
    int by_warps[MOST_WARPS];
    /* The blocks that registers allow, by register_steps() and warps less one; -1 for any. */
    int16_t by_registers[REGISTER_STEPS + 1][MOST_WARPS];
    int by_barriers[MOST_BARRIERS + 1];
    int shared_limit[ORDINARY_FLAGS + 1]; /* for one block, by the kernel's flags */
    /* A block that asks for n bytes is given (n + shared_padding) & shared_mask. */
    int shared_padding;
    int shared_mask;
    /* The SM's shared memory for each cache preference, and then for each carve-out percentage. */
    int preferred_pool[PREFERENCES + PERCENTS];
    /* The SM's shared memory if the preferred amount cannot hold one block, by block size. */
    int grown_pool[POOL_STEPS];
    double percent_by_warps[2 * MOST_WARPS + 1];
};

_Static_assert(LIMIT_BYTES == 7 * sizeof(four_fields) &&
                   offsetof(cudl_architecture, carveouts_kib) - FIRST_LIMIT ==
                       5 * sizeof(four_fields),
               "find_lookup_tables() must compare every limit");

#pragma GCC visibility push(hidden)
extern const struct cudli_lookup_tables *_Atomic cudli_lookup_tables[LOOKUP_SLOTS];
#pragma GCC visibility pop

/* The first call for a compute capability fills its lookup tables, from cudl's own limits. */
void cudli_lookup_tables_fill(const cudl_architecture *given);

CUDLI_RULE unsigned lookup_slot(const cudl_architecture *sm)
{
    return ((unsigned)sm->major * 16 + (unsigned)sm->minor) % LOOKUP_SLOTS;
}

CUDLI_RULE four_fields fields_at(const void *base, size_t offset, size_t index)
{
    four_fields fields;
    memcpy(&fields, (const char *)base + offset + index * sizeof fields, sizeof fields);
    return fields;
}

/* Tests four of the kernel's fields. A set bit marks a value that is invalid or too rare. */
CUDLI_RULE four_fields unusual_needs(const cudl_kernel_needs *needs, size_t index)
{
    static const cudl_kernel_needs unusual = {
        .registers = INT32_MIN,
        .barriers = ~MOST_BARRIERS,
        .max_block_size = INT32_MIN,
        .flags = ~(unsigned)ORDINARY_FLAGS,
        .cache_preference = ~(PREFERENCES - 1),
        .partitioned_caching = -1,
        .virtual_resources = -1,
    };
    size_t first = offsetof(cudl_kernel_needs, registers);
    return fields_at(needs, first, index) & fields_at(&unusual, first, index);
}

CUDLI_RULE four_fields changed_limits(const struct cudli_lookup_tables *tables,
                                      const cudl_architecture *sm, size_t index)
{
    return fields_at(sm, FIRST_LIMIT, index) ^ tables->limits[index];
}

/* A kernel with no preference gets all of the SM's shared memory, whatever the carve-outs are. */
CUDLI_RULE bool has_preference(const cudl_kernel_needs *needs)
{
    return (needs->flags & CUDL_NEEDS_CARVEOUT) | (unsigned)needs->cache_preference;
}

/* Returns the architecture's lookup tables, or NULL if the fast path does not apply. */
CUDLI_RULE const struct cudli_lookup_tables *find_lookup_tables(const cudl_architecture *sm,
                                                                const cudl_kernel_needs *needs)
{
    if (!sm || !needs || sm->size != sizeof *sm || needs->size != sizeof *needs)
        return NULL;
    const struct cudli_lookup_tables *tables =
        atomic_load_explicit(&cudli_lookup_tables[lookup_slot(sm)], memory_order_acquire);
    if (!tables || (unsigned)needs->carveout + 1 > PERCENTS ||
        needs->registers > sm->registers_per_thread)
        return NULL;
    four_fields strays = unusual_needs(needs, 0) | unusual_needs(needs, 1);
#pragma GCC unroll 5
    for (size_t i = 0; i < 5; i++)
        strays |= changed_limits(tables, sm, i);
    if (has_preference(needs))
        strays |= changed_limits(tables, sm, 5) | changed_limits(tables, sm, 6);
    uint64_t halves[2];
    memcpy(halves, &strays, sizeof halves);
    return halves[0] | halves[1] ? NULL : tables;
}

CUDLI_RULE bool is_ordinary_block(const cudl_kernel_needs *needs, int block_size)
{
    /* A size of 0 wraps to the largest number: an invalid block size, or a kernel with no limit. */
    unsigned last = (unsigned)block_size - 1;
    return last < MOST_WARPS * WARP_SIZE && last <= (unsigned)needs->max_block_size - 1;
}

CUDLI_RULE unsigned register_steps(const cudl_kernel_needs *needs)
{
    return ((unsigned)needs->registers + REGISTER_STEP - 1) / REGISTER_STEP;
}

CUDLI_RULE struct block_bounds quick_block_bounds(const struct cudli_lookup_tables *tables,
                                                  const cudl_kernel_needs *needs, int block_size)
{
    unsigned steps = register_steps(needs);
    size_t other_warps = ((unsigned)block_size - 1) / WARP_SIZE;
    return (struct block_bounds){
        .by_warps = tables->by_warps[other_warps],
        .by_registers = tables->by_registers[steps][other_warps] & CUDL_UNBOUNDED,
        .registers = (int)((other_warps + 1) * steps * REGISTER_STEP * WARP_SIZE),
    };
}

CUDLI_RULE struct shared_use quick_shared_use(const struct cudli_lookup_tables *tables,
                                              const cudl_architecture *sm,
                                              const cudl_kernel_needs *needs)
{
    if (shared_exceeds(needs, tables->shared_limit[needs->flags]) ||
        dynamic_exceeds_declared(needs))
        return (struct shared_use){0};
    int cost = ((int)(needs->static_shared + needs->dynamic_shared) + tables->shared_padding) &
               tables->shared_mask;
    if (!has_preference(needs))
        return (struct shared_use){cost, sm->shared_per_sm, fitting(sm->shared_per_sm, cost)};
    _Static_assert((int)CUDL_NEEDS_CARVEOUT == (int)CUDL_ARCHITECTURE_CARVEOUT,
                   "one test serves both");
    int carveout = needs->flags & sm->flags & CUDL_NEEDS_CARVEOUT ? needs->carveout : -1;
    int pool =
        tables
            ->preferred_pool[carveout < 0 ? (int)needs->cache_preference : PREFERENCES + carveout];
    if (pool < cost)
        pool = tables->grown_pool[((unsigned)cost - 1) / POOL_STEP];
    return (struct shared_use){cost, pool, fitting(pool, cost)};
}

/* The least of the bounds that do not depend on the block size. */
CUDLI_RULE int quick_fixed_bound(const struct cudli_lookup_tables *tables,
                                 const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    return least(least(sm->blocks_per_sm, tables->by_barriers[needs->barriers]),
                 quick_shared_use(tables, sm, needs).bound);
}

#endif
