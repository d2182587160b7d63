/* Usage: sweep REFEREE CASES BARRIERS_ON_10_3. Prints how many cases it compared, or a mismatch. */
#include "cases.h"
#include "referee.h"

#include "base/library.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROW_OF_3_0 = 6
};

static const char *compare_answer(const struct launch *launch, const struct verdict *verdict)
{
    cudl_occupancy own = occupancy_of(launch);
    /* The header ignores the kernel's own largest block here, though the launch would fail. */
    if (launch->needs.max_block_size && launch->block_size > launch->needs.max_block_size)
        return own.blocks ? "blocks above the kernel's limit" : NULL;
    if (own.blocks != verdict->blocks)
        return "blocks";
    if (own.blocks == 0)
        return NULL;
    if (memcmp(own.bounds, verdict->bounds, sizeof verdict->bounds) != 0)
        return "bounds";
    /* Where barriers alone limit, it leaves the bits of the next lowest bound set. */
    unsigned stale = own.limiters == 1U << CUDL_BOUND_BARRIERS ? ~own.limiters : 0;
    if (own.limiters != (verdict->limiters & ~stale))
        return "limiters";
    if ((int)own.partitioned_caching != verdict->partitioned_caching)
        return "partitioned caching";
    return own.block_registers != verdict->block_registers ||
                   own.block_shared != verdict->block_shared
               ? "allocation"
               : NULL;
}

static const char *compare_searches(const struct launch *launch, int wanted,
                                    const struct verdict *verdict)
{
    cudl_block_choice best = {.size = sizeof best};
    assert_ok(cudl_occupancy_best_block_size(&launch->sm, &launch->needs, NULL, &best));
    if (best.block_size != verdict->best_block_size || best.min_grid_size != verdict->min_grid_size)
        return "best block size";
    if (launch->needs.max_block_size && launch->block_size > launch->needs.max_block_size)
        return NULL;
    size_t room;
    bool has_room =
        cudl_occupancy_max_dynamic_shared(&launch->sm, &launch->needs, launch->block_size, wanted,
                                          &room) == CUDL_SUCCESS;
    if (has_room == verdict->has_room && (!has_room || room == verdict->room))
        return NULL;
    /* On 3.x, static memory above the preferred split gets an answer that it refutes itself. */
    bool over_split = launch->sm.major == 3 && launch->needs.static_shared > 16384;
    if (over_split && has_room && verdict->has_room && verdict->blocks_at_room < wanted)
        return NULL;
    printf("room %zu against %zu for %d blocks\n", room, verdict->room, wanted);
    return "room for dynamic memory";
}

int main(int argc, char **argv)
{
    char reason[256] = "wrong usage";
    void *library = argc == 4 ? cudli_library_open(argv[1], reason, sizeof reason) : NULL;
    if (!library)
        return fprintf(stderr, "%s\n", reason) > 0;
    referee_fn *judge = (referee_fn *)cudli_library_resolve("judge", library);
    long cases = strtol(argv[2], NULL, 10);
    int barriers_on_10_3 = (int)strtol(argv[3], NULL, 10); /* 0 leaves the table's figure */
    long compared = 0;
    for (uint64_t seed = 1; cases-- > 0;) {
        struct launch launch = random_launch(&seed, ROW_OF_3_0);
        const cudl_kernel_needs *needs = &launch.needs;
        launch.needs.max_block_size = below(&seed, 4) ? 0 : 1 + below(&seed, 1024);
        if (launch.sm.major == 10 && launch.sm.minor == 3 && barriers_on_10_3)
            launch.sm.barriers_per_sm = barriers_on_10_3;
        int wanted = 1 + below(&seed, 8);
        struct verdict verdict;
        if (!judge(&launch.sm, needs, launch.block_size, wanted, &verdict))
            continue;
        const char *differs = compare_answer(&launch, &verdict);
        if (differs || (differs = compare_searches(&launch, wanted, &verdict))) {
            printf("%s: %d.%d, block %d of %d, %d registers, %zu + %zu of %zu bytes, %d barriers, "
                   "flags %u, carve-out %d, cache %d, partitioned %d, virtual %d\n",
                   differs, launch.sm.major, launch.sm.minor, launch.block_size,
                   needs->max_block_size, needs->registers, needs->static_shared,
                   needs->dynamic_shared, needs->max_dynamic_shared, needs->barriers, needs->flags,
                   needs->carveout, needs->cache_preference, needs->partitioned_caching,
                   needs->virtual_resources);
            return 1;
        }
        compared++;
    }
    printf("%ld\n", compared);
    return 0;
}
