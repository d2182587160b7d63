/* Architectures and seeded kernels for the occupancy tests. */
#ifndef TEST_OCCUPANCY_CASES_H
#define TEST_OCCUPANCY_CASES_H

#include "support.h"

#define NEEDS(...) (&(cudl_kernel_needs){.size = sizeof(cudl_kernel_needs), __VA_ARGS__})

struct launch {
    cudl_architecture sm;
    cudl_kernel_needs needs;
    int block_size;
};

static inline cudl_architecture named(const char *name)
{
    cudl_architecture sm = {.size = sizeof sm};
    assert_ok(cudl_architecture_parse(name, &sm));
    return sm;
}

static inline cudl_occupancy occupancy_of(const struct launch *launch)
{
    cudl_occupancy found = {.size = sizeof found};
    assert_ok(cudl_occupancy_calculate(&launch->sm, &launch->needs, launch->block_size, &found));
    return found;
}

static inline cudl_occupancy occupancy_on(const char *name, const cudl_kernel_needs *needs,
                                          int block_size)
{
    return occupancy_of(&(struct launch){named(name), *needs, block_size});
}

static inline int below(uint64_t *seed, int limit)
{
    return (int)((next_random(seed) >> 16) % (unsigned)limit);
}

/* Leans on small sizes, and on those within a byte of an allocation boundary. */
static inline size_t random_bytes(uint64_t *seed, int most)
{
    int bytes = below(seed, (most >> below(seed, 6)) + 1);
    int kind = below(seed, 4);
    if (kind == 1 && bytes >= 1024)
        bytes = (bytes & -(128 << below(seed, 4))) + below(seed, 3) - 1;
    return kind == 0 ? 0 : (size_t)bytes;
}

/* A launch on one of the table's rows from `first_row` on. About one in four cannot run. */
static inline struct launch random_launch(uint64_t *seed, int first_row)
{
    struct launch launch = {.sm.size = sizeof launch.sm, .needs.size = sizeof launch.needs};
    const cudl_architecture *sm = &launch.sm;
    cudl_kernel_needs *needs = &launch.needs;
    int row = first_row + below(seed, (int)cudl_architecture_count() - first_row);
    assert_ok(cudl_architecture_get_at((size_t)row, &launch.sm));
    launch.sm.sm_count = 1 + below(seed, 200);
    launch.block_size = below(seed, 2) ? 32 + 32 * below(seed, 16) : 1 + below(seed, 1100);
    needs->registers = below(seed, below(seed, 3) ? 64 : sm->registers_per_thread + 1);
    needs->barriers = below(seed, 2) ? 1 : below(seed, 17);
    needs->static_shared = random_bytes(seed, sm->shared_per_block);
    needs->dynamic_shared = random_bytes(seed, sm->shared_per_sm + sm->shared_per_sm_oversized);
    needs->flags = (unsigned)below(seed, below(seed, 8) ? 8 : 16);
    needs->max_dynamic_shared = (size_t)below(seed, 2 * sm->shared_per_sm);
    needs->carveout = below(seed, 102) - 1;
    needs->cache_preference = below(seed, 2) ? 0 : below(seed, 4);
    needs->partitioned_caching =
        below(seed, sm->flags & CUDL_ARCHITECTURE_PARTITIONED_CACHING ? 1 : 8) ? 0 : below(seed, 3);
    needs->virtual_resources = below(seed, 16) ? 0 : below(seed, 140);
    return launch;
}

#endif
