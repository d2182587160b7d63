#include "lookup_tables.h"

#include "arch/arch.h"
#include "base/error.h"

const struct cudli_lookup_tables *_Atomic cudli_lookup_tables[LOOKUP_SLOTS];

static bool suits_the_lookups(const cudl_architecture *sm)
{
    return !(sm->flags & CUDL_ARCHITECTURE_BLOCK_REGISTERS) &&
           sm->register_unit == REGISTER_STEP * WARP_SIZE &&
           sm->registers_per_thread <= REGISTER_STEP * REGISTER_STEPS &&
           sm->threads_per_block == MOST_WARPS * WARP_SIZE && sm->warps_per_sm <= 2 * MOST_WARPS &&
           sm->shared_per_sm <= POOL_STEP * POOL_STEPS;
}

static void prepare_warps(const cudl_architecture *sm, struct cudli_lookup_tables *tables)
{
    for (int steps = 0; steps <= REGISTER_STEPS; steps++) {
        cudl_kernel_needs needs = {.registers =
                                       least(steps * REGISTER_STEP, sm->registers_per_thread)};
        for (int i = 0; i < MOST_WARPS; i++) {
            struct block_bounds bounds = block_bounds(sm, &needs, (i + 1) * WARP_SIZE);
            tables->by_warps[i] = bounds.by_warps;
            tables->by_registers[steps][i] = (int16_t)(steps ? bounds.by_registers : -1);
        }
    }
    for (int warps = 0; warps <= sm->warps_per_sm; warps++)
        tables->percent_by_warps[warps] = percent_of(sm, warps);
}

static void prepare_shared(const cudl_architecture *sm, struct cudli_lookup_tables *tables)
{
    for (int i = 0; i < sm->carveout_count; i++)
        CUDLI_ASSERT(sm->carveouts_kib[i] * KIB % POOL_STEP == 0);
    tables->shared_padding = sm->shared_reserved + sm->shared_unit - 1;
    tables->shared_mask = -sm->shared_unit;
    for (unsigned flags = 0; flags <= ORDINARY_FLAGS; flags++)
        tables->shared_limit[flags] = shared_limit(sm, &(cudl_kernel_needs){.flags = flags});
    for (int i = 0; i < PREFERENCES; i++)
        tables->preferred_pool[i] = shared_pool(sm, &(cudl_kernel_needs){.cache_preference = i}, 0);
    cudl_kernel_needs needs = {.flags = CUDL_NEEDS_CARVEOUT};
    for (; needs.carveout < PERCENTS; needs.carveout++)
        tables->preferred_pool[PREFERENCES + needs.carveout] = shared_pool(sm, &needs, 0);
    needs.carveout = 0;
    for (int i = 0; i < POOL_STEPS; i++)
        tables->grown_pool[i] = shared_pool(sm, &needs, (i + 1) * POOL_STEP);
}

static void prepare(const cudl_architecture *sm, struct cudli_lookup_tables *tables)
{
    memcpy(tables->limits, (const char *)sm + FIRST_LIMIT, LIMIT_BYTES);
    prepare_warps(sm, tables);
    prepare_shared(sm, tables);
    for (int i = 0; i <= MOST_BARRIERS; i++)
        tables->by_barriers[i] = barrier_bound(sm, &(cudl_kernel_needs){.barriers = i});
    atomic_store_explicit(&cudli_lookup_tables[lookup_slot(sm)], tables, memory_order_release);
}

/* No thread waits: until the tables are published, the other threads take the slower path. */
void cudli_lookup_tables_fill(const cudl_architecture *given)
{
    static struct cudli_lookup_tables tables[LOOKUP_SLOTS];
    static atomic_bool claimed[LOOKUP_SLOTS];
    unsigned slot = lookup_slot(given);
    if (atomic_load_explicit(&claimed[slot], memory_order_relaxed) ||
        !cudli_architecture_is_listed(given->major, given->minor) ||
        atomic_exchange(&claimed[slot], true))
        return;
    cudl_architecture sm = {.size = sizeof sm};
    cudl_architecture_get(given->major, given->minor, &sm);
    if (suits_the_lookups(&sm))
        prepare(&sm, &tables[slot]);
}
