/*
 * The occupancy rules. Each resource of an SM (warp slots, registers, shared memory, barriers) sets
 * a bound on the blocks that are resident at once, and the lowest bound is the answer. The "pool"
 * is the amount of shared memory that the SM is configured with.
 *
 * The inputs must have passed cudli_occupancy_read(), whose ranges rule out any overflow here.
 */
#ifndef CUDLI_OCCUPANCY_RULES_H
#define CUDLI_OCCUPANCY_RULES_H

#include "base/error.h"

#include <cudl/occupancy.h>

#define CUDLI_RULE static inline __attribute__((always_inline))

enum {
    WARP_SIZE = 32,
    KIB = 1024,
    ANY_OPTIN = CUDL_NEEDS_OPTIN | CUDL_NEEDS_MAX_DYNAMIC_SHARED | CUDL_NEEDS_OVERSIZED,
};

CUDLI_RULE int least(int a, int b)
{
    return a < b ? a : b;
}

CUDLI_RULE int greatest(int a, int b)
{
    return a > b ? a : b;
}

CUDLI_RULE int round_up(int value, int unit)
{
    CUDLI_ASSERT((unit & (unit - 1)) == 0);
    return (value + unit - 1) & -unit;
}

/* How many times `cost` fits in `supply`. A cost of 0 sets no bound. */
CUDLI_RULE int fitting(int supply, int cost)
{
    return cost > 0 ? supply / cost : CUDL_UNBOUNDED;
}

CUDLI_RULE int warps_in(int block_size)
{
    return (int)(((unsigned)block_size + WARP_SIZE - 1) / WARP_SIZE);
}

CUDLI_RULE int largest_block(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    return needs->max_block_size ? least(needs->max_block_size, sm->threads_per_block)
                                 : sm->threads_per_block;
}

CUDLI_RULE int warp_registers(const cudl_architecture *sm, int registers)
{
    return round_up(registers * WARP_SIZE, sm->register_unit);
}

/* The warps that the register file holds. The file has equal slices, and no warp spans two. */
CUDLI_RULE int register_warps(const cudl_architecture *sm, int registers)
{
    if (registers == 0)
        return CUDL_UNBOUNDED;
    return sm->registers_per_sm / warp_registers(sm, registers) & -sm->warp_granularity;
}

CUDLI_RULE int block_registers(const cudl_architecture *sm, int registers, int warps)
{
    if (sm->flags & CUDL_ARCHITECTURE_BLOCK_REGISTERS)
        return round_up(round_up(warps, sm->warp_granularity) * WARP_SIZE * registers,
                        sm->register_unit);
    return warp_registers(sm, registers) * warps;
}

/*
 * The driver checks a block's registers with its warps rounded up to a multiple of this number, the
 * slices of the register file. Capability 6.0 has two slices, but refuses whatever 6.1 refuses.
 */
CUDLI_RULE int checked_warps(const cudl_architecture *sm)
{
    return sm->major >= 3 ? 4 : sm->warp_granularity;
}

CUDLI_RULE bool registers_refused(const cudl_architecture *sm, int registers, int warps)
{
    return registers > sm->registers_per_thread ||
           block_registers(sm, registers, round_up(warps, checked_warps(sm))) >
               sm->registers_per_block;
}

/* The bounds that depend on the block size, and the caching mode that they were found in. */
struct block_bounds {
    int by_warps;
    int by_registers;
    cudl_partitioned_caching caching;
    int registers; /* allocated to one block */
};

CUDLI_RULE struct block_bounds block_bounds(const cudl_architecture *sm,
                                            const cudl_kernel_needs *needs, int block_size)
{
    /* A block of more warps than this is refused anyway, and its register count would overflow. */
    int warps = least(warps_in(block_size), 2 * KIB);
    int registers = needs->registers;
    struct block_bounds bounds = {fitting(sm->warps_per_sm, warps), CUDL_UNBOUNDED,
                                  CUDL_PARTITIONED_OFF, 0};
    if (block_size > largest_block(sm, needs))
        bounds.by_warps = 0;
    if (registers_refused(sm, registers, warps))
        bounds.by_registers = 0;
    else if (sm->flags & CUDL_ARCHITECTURE_BLOCK_REGISTERS)
        bounds.by_registers = fitting(sm->registers_per_sm, block_registers(sm, registers, warps));
    else if (registers)
        bounds.by_registers = fitting(register_warps(sm, registers), warps);
    if (bounds.by_registers)
        bounds.registers = block_registers(sm, registers, warps);

    if (needs->partitioned_caching && sm->flags & CUDL_ARCHITECTURE_PARTITIONED_CACHING &&
        (bounds.by_registers != 1 || needs->partitioned_caching == CUDL_PARTITIONED_STRICT)) {
        /* Twice what fits in half an SM is what fits in a whole one, less any odd block. */
        bounds.caching = needs->partitioned_caching;
        bounds.by_warps &= ~1;
        if (registers)
            bounds.by_registers &= ~1;
    }
    return bounds;
}

CUDLI_RULE bool is_oversized(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    return needs->flags & CUDL_NEEDS_OVERSIZED && sm->shared_per_sm_oversized;
}

/* The most static and dynamic bytes for one block. The system's reserved bytes are extra. */
CUDLI_RULE int shared_limit(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    if (is_oversized(sm, needs))
        return sm->shared_per_block_oversized;
    return needs->flags & ANY_OPTIN ? sm->shared_per_block_optin : sm->shared_per_block;
}

CUDLI_RULE bool shared_exceeds(const cudl_kernel_needs *needs, int limit)
{
    return needs->static_shared > (size_t)limit ||
           needs->dynamic_shared > (size_t)limit - needs->static_shared;
}

CUDLI_RULE bool dynamic_exceeds_declared(const cudl_kernel_needs *needs)
{
    return needs->flags & CUDL_NEEDS_MAX_DYNAMIC_SHARED &&
           needs->dynamic_shared > needs->max_dynamic_shared;
}

/* The bytes of shared memory that a block is given. The caller has checked shared_exceeds(). */
CUDLI_RULE int block_shared(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    int used = (int)(needs->static_shared + needs->dynamic_shared);
    return round_up(used + sm->shared_reserved, sm->shared_unit);
}

/*
 * Before capability 7.0, the cache preference picks a split between L1 and shared memory. The
 * driver ignores the preference if one block would not fit.
 */
CUDLI_RULE int split_pool(const cudl_architecture *sm, int preference, int cost)
{
    if (preference != CUDL_FUNC_CACHE_PREFER_L1 && preference != CUDL_FUNC_CACHE_PREFER_EQUAL)
        return sm->shared_per_sm;
    int split = preference == CUDL_FUNC_CACHE_PREFER_L1 ? 0 : sm->carveout_count / 2;
    int pool = sm->carveouts_kib[split] * KIB;
    return pool < cost ? sm->shared_per_sm : least(pool, sm->shared_per_sm);
}

CUDLI_RULE int preferred_percent(const cudl_kernel_needs *needs)
{
    static const int percents[] = {
        [CUDL_FUNC_CACHE_PREFER_NONE] = 100,
        [CUDL_FUNC_CACHE_PREFER_SHARED] = 100,
        [CUDL_FUNC_CACHE_PREFER_L1] = 0,
        [CUDL_FUNC_CACHE_PREFER_EQUAL] = 50,
    };
    bool given = needs->flags & CUDL_NEEDS_CARVEOUT && needs->carveout >= 0;
    return given ? needs->carveout : percents[needs->cache_preference];
}

/* The shared memory that the SM is set up with, for blocks that cost `cost` each. */
CUDLI_RULE int shared_pool(const cudl_architecture *sm, const cudl_kernel_needs *needs, int cost)
{
    if (!(sm->flags & CUDL_ARCHITECTURE_CARVEOUT))
        return split_pool(sm, needs->cache_preference, cost);
    int largest = is_oversized(sm, needs) ? sm->shared_per_sm_oversized : sm->shared_per_sm;
    int percent = preferred_percent(needs);
    if (percent == 100)
        return largest;
    int wanted = greatest(largest * percent / 100, cost);
    for (int i = 0; i < sm->carveout_count; i++)
        if (sm->carveouts_kib[i] * KIB >= wanted)
            return least(sm->carveouts_kib[i] * KIB, largest);
    return largest;
}

struct shared_use {
    int cost;  /* bytes that each block is given */
    int pool;  /* bytes that the SM is configured with */
    int bound; /* blocks that fit */
};

CUDLI_RULE struct shared_use shared_use(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    if (shared_exceeds(needs, shared_limit(sm, needs)) || dynamic_exceeds_declared(needs))
        return (struct shared_use){0};
    int cost = block_shared(sm, needs);
    int pool = shared_pool(sm, needs, cost);
    return (struct shared_use){cost, pool, fitting(pool, cost)};
}

CUDLI_RULE int barrier_bound(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    bool limits = sm->flags & CUDL_ARCHITECTURE_BARRIERS_LIMIT;
    return fitting(sm->barriers_per_sm, limits ? needs->barriers : 0);
}

CUDLI_RULE int virtual_bound(const cudl_architecture *sm, const cudl_kernel_needs *needs)
{
    int supply = sm->virtual_resources_per_sm;
    return fitting(supply, supply ? needs->virtual_resources : 0);
}

CUDLI_RULE double percent_of(const cudl_architecture *sm, int warps)
{
    return 100.0 * warps / sm->warps_per_sm;
}

CUDLI_RULE bool is_estimated(const cudl_architecture *sm)
{
    return (sm->flags & CUDL_ARCHITECTURE_ESTIMATED) != 0;
}

#endif
