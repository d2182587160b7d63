/* The pool's speed, and how much it reserves. */
#include "target_bench.h"
#include "torch_peer.h"

#include "base/library.h"

enum {
    PAIRS = 10000,
    SIZES = 256,
    TRACE_STEPS = 100000,
    MOST_LIVE = 100000,
};

static const struct torch_peer *torch;
static cudl_device device;
static size_t sizes[SIZES];

struct pool {
    cudl_target *target;
    cudl_stream stream;
    cudl_device_ptr *live;
    size_t live_count;
    uint64_t seed;
};

static uint64_t random_below(uint64_t *seed, uint64_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 32) * count >> 32;
}

/* Each power of two from 2^least to 2^most is as likely as the next. */
static size_t random_size(uint64_t *seed, unsigned least, unsigned most)
{
    size_t base = (size_t)1 << (least + random_below(seed, most - least));
    return base + random_below(seed, base);
}

static struct pool new_pool(void)
{
    struct pool pool = {.seed = 1};
    MUST(cudl_target_create(NULL, &pool.target));
    MUST(cudl_target_acquire_stream(pool.target, &pool.stream));
    return pool;
}

static void close_pool(struct pool *pool)
{
    MUST(cudl_target_destroy(pool->target));
    free(pool->live);
}

static void own_pairs(void *user, size_t count)
{
    const struct pool *pool = user;
    for (size_t i = 0; i < count; i++) {
        cudl_device_ptr block;
        MUST(cudl_target_allocate(pool->target, sizes[i % SIZES], pool->stream, &block));
        MUST(cudl_target_free(pool->target, block, pool->stream));
    }
}

static void driver_pairs(void *stream, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cudl_device_ptr block;
        MUST(driver->MemAllocAsync(&block, sizes[i % SIZES], stream));
        MUST(driver->MemFreeAsync(block, stream));
    }
}

static void torch_pairs(void *stream, size_t count)
{
    for (size_t i = 0; i < count; i++)
        torch->free(torch->allocate(sizes[i % SIZES], stream));
}

/* Keeps the driver's pool warm, which by default empties at each synchronisation. */
static void keep_driver_pool(void)
{
    cudl_memory_pool pool;
    uint64_t all = UINT64_MAX;
    MUST(driver->DeviceGetDefaultMemPool(&pool, device));
    MUST(driver->MemPoolSetAttribute(pool, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD, &all));
}

static void time_pairs(void)
{
    struct pool leased = new_pool();
    struct pool legacy = {.target = leased.target};
    struct pool external = {.target = leased.target};
    MUST(driver->StreamCreate(&external.stream, CUDL_STREAM_NON_BLOCKING));
    struct pool attached = {.target = leased.target};
    MUST(driver->StreamCreate(&attached.stream, CUDL_STREAM_NON_BLOCKING));
    MUST(cudl_target_attach_stream(attached.target, attached.stream));
    keep_driver_pool();
    struct contender all[] = {
        {own_pairs, &leased, 0},   {own_pairs, &legacy, 0},
        {own_pairs, &external, 0}, {driver_pairs, leased.stream, 0},
        {own_pairs, &attached, 0}, {torch_pairs, leased.stream, 0},
    };
    race(all, torch ? 6 : 5, PAIRS);
    bench_report("allocate and free, leased stream", "ns", all[0].ns, "cuMemAllocAsync", all[3].ns,
                 1.0 / 8);
    bench_report("allocate and free, default stream", "ns", all[1].ns, "cuMemAllocAsync", all[3].ns,
                 1.0 / 8);
    bench_report("allocate and free, attached stream", "ns", all[4].ns, "cuMemAllocAsync",
                 all[3].ns, 1.0 / 8);
    bench_report("allocate and free, external stream (one event each)", "ns", all[2].ns,
                 "cuMemAllocAsync", all[3].ns, 1.0 / 8);
    if (torch) {
        bench_report("allocate and free, leased stream", "ns", all[0].ns, "PyTorch", all[5].ns,
                     0.25);
        torch->reset(device);
    }
    MUST(cudl_target_detach_stream(attached.target, attached.stream));
    MUST(driver->StreamDestroy_v2(attached.stream));
    MUST(driver->StreamDestroy_v2(external.stream));
    close_pool(&leased);
}

/* Frees a random live block and allocates another, so that it meets the whole working set. */
static void replace_blocks(void *user, size_t count)
{
    struct pool *pool = user;
    for (size_t i = 0; i < count; i++) {
        cudl_device_ptr *block = &pool->live[random_below(&pool->seed, pool->live_count)];
        MUST(cudl_target_free(pool->target, *block, pool->stream));
        MUST(cudl_target_allocate(pool->target, sizes[i % SIZES], pool->stream, block));
    }
}

/* A pool with so many live blocks, and holes between them. */
static struct pool crowded_pool(size_t count)
{
    struct pool pool = new_pool();
    pool.live = calloc(count, sizeof *pool.live);
    pool.live_count = count;
    MUST(pool.live ? CUDL_SUCCESS : CUDL_ERROR_OUT_OF_HOST_MEMORY);
    for (size_t i = 0; i < count; i++)
        MUST(cudl_target_allocate(pool.target, sizes[i % SIZES], pool.stream, &pool.live[i]));
    replace_blocks(&pool, 2 * count);
    return pool;
}

static void time_crowds(void)
{
    struct pool few = crowded_pool(1000);
    struct pool many = crowded_pool(MOST_LIVE);
    struct contender pairs[] = {{own_pairs, &many, 0}, {own_pairs, &few, 0}};
    race(pairs, 2, PAIRS);
    bench_report("allocate and free among 100,000 live blocks", "ns", pairs[0].ns, "among 1,000",
                 pairs[1].ns, 2);
    struct contender churn[] = {{replace_blocks, &many, 0}, {replace_blocks, &few, 0}};
    race(churn, 2, PAIRS);
    bench_report("replace a random one of 100,000 live blocks", "ns", churn[0].ns, "of 1,000",
                 churn[1].ns, 2);
    close_pool(&few);
    close_pool(&many);
}

struct trace {
    const char *name;
    size_t slots;         /* each step frees a random slot and refills it */
    unsigned least, most; /* sizes, as powers of two */
    unsigned growth;      /* how many times the sizes double along the trace */
};

/* With no pool, on PyTorch's. */
static void play(const struct trace *trace, const struct pool *pool)
{
    cudl_device_ptr *live = calloc(trace->slots, sizeof *live);
    MUST(live ? CUDL_SUCCESS : CUDL_ERROR_OUT_OF_HOST_MEMORY);
    uint64_t seed = 42;
    for (size_t step = 0; step < TRACE_STEPS; step++) {
        cudl_device_ptr *block = &live[random_below(&seed, trace->slots)];
        unsigned shift = (unsigned)(step * (trace->growth + 1) / TRACE_STEPS);
        size_t bytes = random_size(&seed, trace->least, trace->most) << shift;
        if (pool) {
            MUST(cudl_target_free(pool->target, *block, pool->stream));
            MUST(cudl_target_allocate(pool->target, bytes, pool->stream, block));
        } else {
            torch->free((void *)(uintptr_t)*block);
            *block = (uintptr_t)torch->allocate(bytes, NULL);
        }
    }
    for (size_t i = 0; !pool && i < trace->slots; i++)
        torch->free((void *)(uintptr_t)live[i]);
    free(live);
}

static void measure_trace(const struct trace *trace)
{
    const double mib = 1 << 20;
    struct pool pool = new_pool();
    cudl_target_stats stats = {.size = sizeof stats};
    play(trace, &pool);
    MUST(cudl_target_get_stats(pool.target, &stats));
    close_pool(&pool);
    double reserved = (double)stats.peak_reserved / mib;
    double used = (double)stats.peak_in_use / mib;
    double peer = 0;
    if (torch) {
        play(trace, NULL);
        peer = (double)torch->peak_reserved(device) / mib;
        torch->reset(device);
        printf("%s: in use %.4g MiB, PyTorch %.4g MiB\n", trace->name, used, peer);
    }
    /* Either bound will do, so the goal is the looser. */
    if (peer > 1.25 * used)
        bench_report(trace->name, "MiB", reserved, "PyTorch", peer, 1);
    else
        bench_report(trace->name, "MiB", reserved, "in use", used, 1.25);
}

static void find_torch(void)
{
    const char *path = getenv("CUDL_BENCH_TORCH");
    if (!path) {
        printf("PyTorch is left out: run this through tests/bench/target/with-torch\n");
        return;
    }
    char error[512] = "";
    void *library = cudli_library_open(path, error, sizeof error);
    torch = library ? cudli_library_resolve("torch_peer", library) : NULL;
    if (!torch) {
        fprintf(stderr, "cannot load the PyTorch peer: %s\n", error);
        exit(1);
    }
    torch->start(device);
}

void bench_memory(void)
{
    static const struct trace traces[] = {
        {"peak reserved, 2,000 blocks of 256 B to 16 MiB", 2000, 8, 24, 0},
        {"peak reserved, 500 blocks of 256 B to 64 MiB", 500, 8, 26, 0},
        {"peak reserved, 100 blocks of 4 KiB to 256 MiB", 100, 12, 28, 0},
        {"peak reserved, 500 blocks that grow to 64 MiB", 500, 8, 23, 3},
    };
    uint64_t seed = 7;
    for (size_t i = 0; i < SIZES; i++)
        sizes[i] = random_size(&seed, 8, 16);
    MUST(cudl_context_get_device(NULL, &device));
    find_torch();
    time_pairs();
    time_crowds();
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++)
        measure_trace(&traces[i]);
}
