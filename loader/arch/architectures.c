/*
 * The architecture table. docs/reference/gpu-limits.md has the key to the source tags, and says
 * which cells are inferred and which are disputed.
 */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"

#include <cudl/architecture.h>

#include <stdatomic.h>
#include <string.h>

enum {
    KIB = 1024,
    PART_LIMIT = 100, /* above any major or minor number */
    VOLTA_FLAGS = CUDL_ARCHITECTURE_CARVEOUT,
    HOPPER_FLAGS = VOLTA_FLAGS | CUDL_ARCHITECTURE_BARRIERS_LIMIT,
};

/* What all chips of a family share. */
struct family {
    const char *name;
    unsigned flags;
    int threads_per_block;
    int shared_per_block_kib;
    int shared_unit;
    int shared_reserved;
    int portable_cluster_size;
    int virtual_resources;
    bool oversized; /* the largest pool needs oversized mode */
};

struct pool {
    int count;
    int16_t kib[16];
};

struct row {
    int major;
    int minor;
    const struct family *family;
    int cores;
    int warps;
    int blocks;
    int barriers;
    int registers_per_sm_k;
    int registers_per_block_k;
    int registers_per_thread;
    int register_unit;
    int warp_granularity;
    const struct pool *pool;
    int optin_kib;
    bool partitioned_caching;
    int resident_grids;
    const char *sources;
};

/* clang-format off */
static const struct family
    tesla     = {"Tesla", CUDL_ARCHITECTURE_BLOCK_REGISTERS, 512, 16, 512, 0, 0, 0, false},
    fermi     = {"Fermi",     0,            1024, 48, 128,    0, 0,   0, false},
    kepler    = {"Kepler",    0,            1024, 48, 256,    0, 0,   0, false},
    maxwell   = {"Maxwell",   0,            1024, 48, 256,    0, 0,   0, false},
    pascal    = {"Pascal",    0,            1024, 48, 256,    0, 0,   0, false},
    volta     = {"Volta",     VOLTA_FLAGS,  1024, 48, 256,    0, 0,   0, false},
    turing    = {"Turing",    VOLTA_FLAGS,  1024, 48, 256,    0, 0,   0, false},
    ampere    = {"Ampere",    VOLTA_FLAGS,  1024, 48, 128, 1024, 0,   0, false},
    ada       = {"Ada",       VOLTA_FLAGS,  1024, 48, 128, 1024, 0,   0, false},
    hopper    = {"Hopper",    HOPPER_FLAGS, 1024, 48, 128, 1024, 8,   0, false},
    blackwell = {"Blackwell", HOPPER_FLAGS, 1024, 48, 128, 1024, 8, 128, false},
    rubin     = {"Rubin",     HOPPER_FLAGS, 1024, 48, 128, 1024, 8, 128, true};

static const struct pool fixed_16 = {1, {16}};
static const struct pool split_48 = {2, {16, 48}};
static const struct pool thirds_48 = {3, {16, 32, 48}};
static const struct pool thirds_112 = {3, {80, 96, 112}};
static const struct pool fixed_64 = {1, {64}};
static const struct pool fixed_96 = {1, {96}};
static const struct pool up_to_96 = {6, {0, 8, 16, 32, 64, 96}};
static const struct pool up_to_64 = {2, {32, 64}};
static const struct pool up_to_164 = {8, {0, 8, 16, 32, 64, 100, 132, 164}};
static const struct pool up_to_100 = {6, {0, 8, 16, 32, 64, 100}};
static const struct pool up_to_228 = {10, {0, 8, 16, 32, 64, 100, 132, 164, 196, 228}};
static const struct pool up_to_328 = {11, {0, 8, 16, 32, 64, 100, 132, 164, 196, 228, 328}};

static const struct row rows[] = {
    { 1, 0, &tesla,       8, 24,  8,  0,   8,  8, 124, 256, 2, &fixed_16,    16, 0,   1,
            "XM,HASKELL"},
    { 1, 1, &tesla,       8, 24,  8,  0,   8,  8, 124, 256, 2, &fixed_16,    16, 0,   1,
            "XM,HASKELL"},
    { 1, 2, &tesla,       8, 32,  8,  0,  16, 16, 124, 512, 2, &fixed_16,    16, 0,   1,
            "XM,HASKELL"},
    { 1, 3, &tesla,       8, 32,  8,  0,  16, 16, 124, 512, 2, &fixed_16,    16, 0,   1,
            "XM,HASKELL"},
    { 2, 0, &fermi,      32, 48,  8,  0,  32, 32,  63,  64, 2, &split_48,    48, 0,  16,
            "XM,HASKELL,PGOLD"},
    { 2, 1, &fermi,      48, 48,  8,  0,  32, 32,  63,  64, 2, &split_48,    48, 0,  16,
            "XM,HASKELL,PGOLD"},
    { 3, 0, &kepler,    192, 64, 16,  0,  64, 64,  63, 256, 4, &thirds_48,   48, 0,  16,
            "OCC,XM,HASKELL,HC,DQ"},
    { 3, 2, &kepler,    192, 64, 16,  0,  64, 32, 255, 256, 4, &thirds_48,   48, 0,   4,
            "OCC,HASKELL,HC,DQ"},
    { 3, 5, &kepler,    192, 64, 16,  0,  64, 64, 255, 256, 4, &thirds_48,   48, 0,  32,
            "OCC,PG11,XM,HC,DQ"},
    { 3, 7, &kepler,    192, 64, 16,  0, 128, 64, 255, 256, 4, &thirds_112,  48, 0,  32,
            "OCC,PG11,XM,HC"},
    { 5, 0, &maxwell,   128, 64, 32, 64,  64, 64, 255, 256, 4, &fixed_64,    48, 0,  32,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM,DQ"},
    { 5, 2, &maxwell,   128, 64, 32, 64,  64, 64, 255, 256, 4, &fixed_96,    48, 1,  32,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM,DQ"},
    { 5, 3, &maxwell,   128, 64, 32, 64,  64, 32, 255, 256, 4, &fixed_64,    48, 1,  16,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM,DQ"},
    { 6, 0, &pascal,     64, 64, 32, 64,  64, 64, 255, 256, 2, &fixed_64,    48, 0, 128,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM"},
    { 6, 1, &pascal,    128, 64, 32, 64,  64, 64, 255, 256, 4, &fixed_96,    48, 1,  32,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM"},
    { 6, 2, &pascal,    128, 64, 32, 64,  64, 32, 255, 256, 4, &fixed_64,    48, 1,  16,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM,DQ"},
    { 7, 0, &volta,      64, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_96,    96, 0, 128,
            "OCC,PG11,NCU,CCCL,PTXAS,HC,XM"},
    { 7, 2, &volta,      64, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_96,    96, 0,  16,
            "OCC,PG11,NCU,PTXAS,HC"},
    { 7, 5, &turing,     64, 32, 16, 32,  64, 64, 255, 256, 4, &up_to_64,    64, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,XM"},
    { 8, 0, &ampere,     64, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_164,  163, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,XM"},
    { 8, 6, &ampere,    128, 48, 16, 16,  64, 64, 255, 256, 4, &up_to_100,   99, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,XM,DQ"},
    { 8, 7, &ampere,    128, 48, 16, 16,  64, 64, 255, 256, 4, &up_to_164,  163, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ"},
    { 8, 8, &ampere,    128, 48, 16, 16,  64, 64, 255, 256, 4, &up_to_100,   99, 0, 128,
            "OCC,CCCL,PTXAS"},
    { 8, 9, &ada,       128, 48, 24, 24,  64, 64, 255, 256, 4, &up_to_100,   99, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ"},
    { 9, 0, &hopper,    128, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_228,  227, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ,CUDAH"},
    {10, 0, &blackwell, 128, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_228,  227, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,CUDAH"},
    {10, 1, &blackwell, 128, 48, 24, 24,  64, 64, 255, 256, 4, &up_to_228,  227, 0, 128,
            "OCC,PTXAS,HC,HASKELL,CUDAH"},
    {10, 3, &blackwell, 128, 64, 32, 64,  64, 64, 255, 256, 4, &up_to_228,  227, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,CUDAH"},
    {10, 7, &rubin,     128, 32, 16, 16,  64, 64, 255, 256, 4, &up_to_328,  227, 0, 128,
            "OCC,PG13,RUBIN,CUDAH"},
    {11, 0, &blackwell, 128, 48, 24, 24,  64, 64, 255, 256, 4, &up_to_228,  227, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ,CUDAH"},
    {12, 0, &blackwell, 128, 48, 24, 24,  64, 64, 255, 256, 4, &up_to_100,   99, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ,CUDAH"},
    {12, 1, &blackwell, 128, 48, 24, 24,  64, 64, 255, 256, 4, &up_to_100,   99, 0, 128,
            "OCC,PG13,NCU,CCCL,PTXAS,HC,DQ,CUDAH"},
};
/* clang-format on */

enum {
    ROW_COUNT = sizeof rows / sizeof *rows
};

static cudl_architecture expand(const struct row *row)
{
    const struct family *family = row->family;
    const struct pool *pool = row->pool;
    cudl_architecture own = {
        .name = family->name,
        .sources = row->sources,
        .major = row->major,
        .minor = row->minor,
        .flags = family->flags,
        .cores_per_sm = row->cores,
        .warps_per_sm = row->warps,
        .blocks_per_sm = row->blocks,
        .threads_per_block = family->threads_per_block,
        .registers_per_sm = row->registers_per_sm_k * KIB,
        .registers_per_block = row->registers_per_block_k * KIB,
        .registers_per_thread = row->registers_per_thread,
        .register_unit = row->register_unit,
        .warp_granularity = row->warp_granularity,
        .shared_per_sm = pool->kib[pool->count - 1 - family->oversized] * KIB,
        .shared_per_block = family->shared_per_block_kib * KIB,
        .shared_per_block_optin = row->optin_kib * KIB,
        .shared_reserved = family->shared_reserved,
        .shared_unit = family->shared_unit,
        .barriers_per_sm = row->barriers,
        .virtual_resources_per_sm = family->virtual_resources,
        .resident_grids = row->resident_grids,
        .portable_cluster_size = family->portable_cluster_size,
        .carveout_count = pool->count,
    };
    memcpy(own.carveouts_kib, pool->kib, sizeof pool->kib);
    if (row->partitioned_caching)
        own.flags |= CUDL_ARCHITECTURE_PARTITIONED_CACHING;
    if (family->oversized) {
        own.shared_per_sm_oversized = pool->kib[pool->count - 1] * KIB;
        own.shared_per_block_oversized = own.shared_per_sm_oversized - own.shared_reserved;
    }
    return own;
}

static int rank(int major, int minor)
{
    return major * PART_LIMIT + minor;
}

static bool is_first_sighting(int major, int minor)
{
    static atomic_uint seen[PART_LIMIT * PART_LIMIT / 32 + 1];
    unsigned bit = 1U << rank(major, minor) % 32;
    return !(atomic_fetch_or(&seen[rank(major, minor) / 32], bit) & bit);
}

cudl_status cudl_architecture_get(int major, int minor, cudl_architecture *architecture)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    if (major < 1 || major >= PART_LIMIT || minor < 0 || minor >= PART_LIMIT)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_architecture_get: %d.%d is not a compute capability. Give one from "
                          "1.0 to 99.99.",
                          major, minor);
    const struct row *row = &rows[ROW_COUNT - 1];
    while (rank(row->major, row->minor) > rank(major, minor))
        row--;
    cudl_architecture own = expand(row);
    if (row->major != major || row->minor != minor) {
        own.major = major;
        own.minor = minor;
        own.flags |= CUDL_ARCHITECTURE_ESTIMATED;
        if (is_first_sighting(major, minor))
            cudli_log(CUDL_LOG_WARNING,
                      "Compute capability %d.%d is unknown to cudl " CUDL_VERSION
                      ", which estimates its limits from %d.%d.",
                      major, minor, row->major, row->minor);
    }
    cudli_sized_write(architecture, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_architecture_get_at(size_t index, cudl_architecture *architecture)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    if (index >= ROW_COUNT)
        return cudli_fail(CUDL_ERROR_NOT_FOUND,
                          "cudl_architecture_get_at: there is no row %zu. The table has %d.", index,
                          ROW_COUNT);
    return cudl_architecture_get(rows[index].major, rows[index].minor, architecture);
}

size_t cudl_architecture_count(void)
{
    return ROW_COUNT;
}

bool cudli_architecture_is_listed(int major, int minor)
{
    for (const struct row *row = rows; row < rows + ROW_COUNT; row++)
        if (row->major == major && row->minor == minor)
            return true;
    return false;
}
