/* Times the calculator beside cuda_occupancy.h, which the compiler may inline, on the same inputs.
 */
#include "bench.h"

#ifndef HAVE_ORACLE
int main(void)
{
    puts("Skipped: configure with CUDL_TEST_REFERENCES set, as tools/fetch-references describes.");
    return 77;
}
#else
#include "../../occupancy/oracle.h"

enum {
    CASES = 4096,
    PASSES = 8,
    SAMPLES = 101,
    CARDS = 8,
};

static cudl_architecture own_devices[CARDS];
static cudaOccDeviceProp peer_devices[CARDS];
static cudl_kernel_needs own_kernels[CASES];
static struct oracle_kernel peer_kernels[CASES];
static struct launch {
    int card;
    int block_size;
    size_t dynamic_shared;
} launches[CASES];

/* Makes the compiler produce all of a result. */
static inline void use(const void *result)
{
    __asm__ volatile("" : : "r"(result) : "memory");
}

static int below(int limit)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (unsigned)limit);
}

/* Either one card with the default carve-out, or a mix of cards, carve-outs and opt-in. */
static bool make_cases(bool mixed)
{
    static const char *const cards[CARDS] = {"H100", "P100", "V100", "T4",
                                             "A100", "L4",   "B200", "RTX 5090"};
    for (int i = 0; i < CARDS; i++) {
        own_devices[i].size = sizeof *own_devices;
        if (cudl_architecture_parse(cards[i], &own_devices[i]) != CUDL_SUCCESS)
            return false;
        peer_devices[i] = oracle_device(&own_devices[i], 0);
    }
    for (int i = 0; i < CASES; i++) {
        launches[i] =
            (struct launch){mixed ? below(CARDS) : 0, 32 * (1 + below(16)), (size_t)below(24576)};
        own_kernels[i] = (cudl_kernel_needs){
            .size = sizeof *own_kernels,
            .registers = 16 + below(112),
            .static_shared = (size_t)below(16384),
            .dynamic_shared = launches[i].dynamic_shared,
            .barriers = 1 + below(3),
            .carveout = below(101),
            .flags = mixed
                         ? (below(2) ? CUDL_NEEDS_OPTIN : 0) | (below(4) ? 0 : CUDL_NEEDS_CARVEOUT)
                         : 0,
        };
        peer_kernels[i] = oracle_kernel(&own_devices[launches[i].card], &own_kernels[i]);
    }
    return true;
}

/* Defines a function that adds up the answers to every case. */
#define SWEEP(name, ...)                                      \
    static __attribute__((noinline, flatten)) long name(void) \
    {                                                         \
        long sum = 0;                                         \
        for (int i = 0; i < CASES; i++) {                     \
            const struct launch *launch = &launches[i];       \
            __VA_ARGS__                                       \
        }                                                     \
        return sum;                                           \
    }
#define OWN &own_devices[launch->card], &own_kernels[i]
#define PEER &peer_devices[launch->card], &peer_kernels[i].attributes, &peer_kernels[i].state

SWEEP(own_blocks, {
    int blocks;
    sum += cudl_occupancy_blocks(OWN, launch->block_size, &blocks) ? -1 : blocks;
})

SWEEP(peer_blocks, {
    cudaOccResult result;
    bool failed = cudaOccMaxActiveBlocksPerMultiprocessor(&result, PEER, launch->block_size,
                                                          launch->dynamic_shared);
    sum += failed ? -1 : result.activeBlocksPerMultiprocessor;
})

SWEEP(own_explained, {
    cudl_occupancy result;
    result.size = sizeof result;
    sum += cudl_occupancy_calculate(OWN, launch->block_size, &result) ? -1 : result.blocks;
    use(&result);
})

SWEEP(peer_explained, {
    cudaOccResult result;
    bool failed = cudaOccMaxActiveBlocksPerMultiprocessor(&result, PEER, launch->block_size,
                                                          launch->dynamic_shared);
    sum += failed ? -1 : result.activeBlocksPerMultiprocessor;
    use(&result);
})

SWEEP(own_search, {
    cudl_block_choice choice = {.size = sizeof choice};
    sum += cudl_occupancy_best_block_size(OWN, NULL, &choice)
               ? -1
               : choice.block_size + choice.min_grid_size;
})

SWEEP(peer_search, {
    int grid;
    int block;
    sum += cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, PEER, NULL, launch->dynamic_shared)
               ? -1
               : block + grid;
})

static size_t peer_bytes(int block_size)
{
    return 48 * (size_t)block_size;
}

static size_t own_bytes(int block_size, __attribute__((unused)) void *user)
{
    return peer_bytes(block_size);
}

SWEEP(own_varying, {
    static const cudl_block_search search = {.size = sizeof search, .dynamic_shared = own_bytes};
    cudl_block_choice choice = {.size = sizeof choice};
    sum += cudl_occupancy_best_block_size(OWN, &search, &choice) ? -1 : choice.block_size;
})

SWEEP(peer_varying, {
    int grid;
    int block;
    sum += cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, PEER, peer_bytes, 0) ? -1 : block;
})

static double time_one(long (*volatile sweep)(void), int passes)
{
    uint64_t start = cudli_clock_ns();
    for (int pass = 0; pass < passes; pass++)
        sweep();
    return (double)(cudli_clock_ns() - start) / passes / CASES;
}

static bool compare(const char *what, bool mixed, long (*own)(void), long (*peer)(void),
                    double goal)
{
    char title[128];
    int passes = own == own_search || own == own_varying ? 1 : PASSES;
    double own_times[SAMPLES];
    double peer_times[SAMPLES];
    snprintf(title, sizeof title, "%s, %s", what, mixed ? "mixed cards and carve-outs" : "H100");
    if (own() != peer()) {
        fprintf(stderr, "%s: the answers differ\n", title);
        return false;
    }
    for (int i = 0; i < SAMPLES; i++) {
        own_times[i] = time_one(own, passes);
        peer_times[i] = time_one(peer, passes);
    }
    bench_report(title, "ns", bench_median(own_times, SAMPLES), "cuda_occupancy.h",
                 bench_median(peer_times, SAMPLES), goal);
    return true;
}

int main(void)
{
    for (int mixed = 0; mixed < 2; mixed++)
        if (!make_cases(mixed) || !compare("active blocks", mixed, own_blocks, peer_blocks, 0.5) ||
            !compare("explained occupancy", mixed, own_explained, peer_explained, 0.5) ||
            !compare("best block size", mixed, own_search, peer_search, 0.25) ||
            !compare("best block size with varying memory", mixed, own_varying, peer_varying, 0.25))
            return 1;
    return 0;
}
#endif
