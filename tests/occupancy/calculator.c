/* Cases worked out from the rules, and what wrong input gets. */
#include "cases.h"

#include <limits.h>

#define SEARCH(...) (&(cudl_block_search){.size = sizeof(cudl_block_search), __VA_ARGS__})

static cudl_block_choice best_on(const char *name, const cudl_kernel_needs *needs,
                                 const cudl_block_search *search)
{
    cudl_architecture sm = named(name);
    cudl_block_choice best = {.size = sizeof best};
    assert_ok(cudl_occupancy_best_block_size(&sm, needs, search, &best));
    return best;
}

TEST(an_answer_explains_itself)
{
    cudl_occupancy found =
        occupancy_on("9.0", NEEDS(.registers = 40, .static_shared = 8192, .barriers = 2), 250);
    const int bounds[] = {8, 6, 25, 32, 32, CUDL_UNBOUNDED};
    assert_memory_equal(found.bounds, bounds, sizeof bounds);
    assert_int_equal(found.limiters, 1 << CUDL_BOUND_REGISTERS);
    assert_int_equal(found.warps, 48);
    assert_int_equal(found.threads, 1500);
    assert_true(found.percent == 75);
    assert_int_equal(found.block_registers, 10240);
    assert_int_equal(found.block_shared, 9216);
    assert_int_equal(found.shared_pool, 233472);
}

TEST(barriers_leave_no_stale_limiter)
{
    cudl_occupancy found = occupancy_on("9.0", NEEDS(.barriers = 16), 32);
    assert_int_equal(found.blocks, 4);
    assert_int_equal(found.limiters, 1 << CUDL_BOUND_BARRIERS);
}

TEST(the_oldest_chips_allocate_registers_their_own_way)
{
    /* Three warps count as four: 4 x 32 x 17 = 2176, which rounds to 2304 or to 2560. */
    assert_int_equal(occupancy_on("1.0", NEEDS(.registers = 17), 96).blocks, 3);
    assert_int_equal(occupancy_on("1.3", NEEDS(.registers = 17), 96).blocks, 6);
    /* A warp costs 704, so each half of the file holds 23. */
    assert_int_equal(occupancy_on("2.0", NEEDS(.registers = 21), 256).blocks, 5);
    assert_int_equal(occupancy_on("2.0", NEEDS(.registers = 21), 736).blocks, 2);
    assert_int_equal(
        occupancy_on(
            "2.1", NEEDS(.static_shared = 6000, .cache_preference = CUDL_FUNC_CACHE_PREFER_L1), 32)
            .blocks,
        2);
}

TEST(only_oversized_mode_reaches_the_largest_pool)
{
    assert_int_equal(
        occupancy_on("10.7", NEEDS(.dynamic_shared = 100000, .flags = CUDL_NEEDS_OPTIN), 32).blocks,
        2);
    assert_int_equal(
        occupancy_on("10.7", NEEDS(.dynamic_shared = 100000, .flags = CUDL_NEEDS_OVERSIZED), 32)
            .blocks,
        3);
    assert_int_equal(
        occupancy_on("10.7", NEEDS(.dynamic_shared = 334848, .flags = CUDL_NEEDS_OVERSIZED), 32)
            .blocks,
        1);
    assert_int_equal(
        occupancy_on("9.0", NEEDS(.dynamic_shared = 232449, .flags = CUDL_NEEDS_OVERSIZED), 32)
            .blocks,
        0);
}

TEST(a_launch_that_cannot_run_says_why)
{
    const struct {
        const char *name;
        const cudl_kernel_needs *needs;
        int block_size;
        int obstacle;
    } cases[] = {
        {"9.0", NEEDS(.registers = 255), INT_MAX, CUDL_OBSTACLE_BLOCK_SIZE},
        {"1.3", NEEDS(.registers = 1), 513, CUDL_OBSTACLE_BLOCK_SIZE},
        {"9.0", NEEDS(.registers = 256), 32, CUDL_OBSTACLE_REGISTERS_PER_THREAD},
        {"3.0", NEEDS(.registers = 64), 32, CUDL_OBSTACLE_REGISTERS_PER_THREAD},
        {"1.0", NEEDS(.registers = INT_MAX), 32, CUDL_OBSTACLE_REGISTERS_PER_THREAD},
        {"9.0", NEEDS(.registers = 65), 1024, CUDL_OBSTACLE_REGISTERS_PER_BLOCK},
        {"6.0", NEEDS(.registers = 200), 320, CUDL_OBSTACLE_REGISTERS_PER_BLOCK},
        {"6.1", NEEDS(.registers = 64, .partitioned_caching = CUDL_PARTITIONED_STRICT), 1024,
         CUDL_OBSTACLE_PARTITIONED_CACHING},
        {"9.0", NEEDS(.max_block_size = 128), 129, CUDL_OBSTACLE_KERNEL_BLOCK_SIZE},
        {"9.0", NEEDS(.static_shared = 2, .dynamic_shared = SIZE_MAX), 32,
         CUDL_OBSTACLE_SHARED_MEMORY},
        {"9.0", NEEDS(.static_shared = SIZE_MAX / 2 + 1, .dynamic_shared = SIZE_MAX / 2 + 1), 32,
         CUDL_OBSTACLE_SHARED_MEMORY},
        {"9.0", NEEDS(.dynamic_shared = 49153), 32, CUDL_OBSTACLE_NO_OPTIN},
        {"9.0", NEEDS(.dynamic_shared = 1, .flags = CUDL_NEEDS_MAX_DYNAMIC_SHARED), 32,
         CUDL_OBSTACLE_MAX_DYNAMIC_SHARED},
        {"9.0", NEEDS(.barriers = 65), 32, CUDL_OBSTACLE_BARRIERS},
        {"10.0", NEEDS(.virtual_resources = 129), 32, CUDL_OBSTACLE_VIRTUAL_RESOURCES},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cudl_occupancy found = occupancy_on(cases[i].name, cases[i].needs, cases[i].block_size);
        assert_int_equal(found.blocks, 0);
        assert_int_equal(found.obstacle, cases[i].obstacle);
        assert_string_not_equal(cudl_occupancy_obstacle_description(found.obstacle), "unknown");
    }
    assert_string_equal(cudl_occupancy_obstacle_description(-1), "unknown");
}

TEST(a_changed_limit_takes_effect)
{
    struct launch launch = {
        named("H100"), *NEEDS(.registers = 40, .carveout = 1, .flags = CUDL_NEEDS_CARVEOUT), 256};
    launch.sm.registers_per_sm /= 2;
    assert_int_equal(occupancy_of(&launch).blocks, 3);
    launch.sm = named("H100");
    launch.sm.carveouts_kib[1] = 4;
    assert_int_equal(occupancy_of(&launch).blocks, 4);
}

TEST(wrong_input_is_named_and_leaves_a_zero_answer)
{
    const struct {
        const cudl_kernel_needs *needs;
        const char *word;
    } cases[] = {
        {NEEDS(.registers = -1), "registers"},
        {NEEDS(.barriers = -1), "barriers"},
        {NEEDS(.max_block_size = -1), "max_block_size"},
        {NEEDS(.flags = 16), "flags"},
        {NEEDS(.carveout = 101), "carveout"},
        {NEEDS(.carveout = -2), "carveout"},
        {NEEDS(.cache_preference = 4), "cache_preference"},
        {NEEDS(.partitioned_caching = 3), "partitioned_caching"},
        {NEEDS(.virtual_resources = -1), "virtual_resources"},
        {&(cudl_kernel_needs){0}, "sizeof(cudl_kernel_needs)"},
    };
    cudl_architecture sm = named("9.0");
    int blocks = 7;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_status(cudl_occupancy_blocks(&sm, cases[i].needs, 32, &blocks),
                      CUDL_ERROR_INVALID_VALUE);
        assert_contains(cudl_last_error(), cases[i].word);
        assert_int_equal(blocks, 0);
    }
    const cudl_kernel_needs *needs = NEEDS(.registers = 8);
    assert_status(cudl_occupancy_blocks(&sm, needs, 0, &blocks), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_occupancy_blocks(&sm, needs, 32, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_occupancy_blocks(NULL, needs, 32, &blocks), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_occupancy_calculate(&sm, needs, 32, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(
        cudl_occupancy_advise(&sm, needs, 32, 0,
                              &(cudl_occupancy_advice){.size = sizeof(cudl_occupancy_advice)}),
        CUDL_ERROR_INVALID_VALUE);
    sm.shared_unit = 100;
    assert_status(cudl_occupancy_blocks(&sm, needs, 32, &blocks), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "powers of two");
}

TEST(an_older_programs_shorter_result_is_not_overrun)
{
    cudl_architecture sm = named("9.0");
    cudl_occupancy found = {.size = offsetof(cudl_occupancy, bounds), .bounds = {77}};
    assert_ok(cudl_occupancy_calculate(&sm, NEEDS(.registers = 40), 256, &found));
    assert_int_equal(found.blocks, 6);
    assert_int_equal(found.bounds[0], 77);
}

TEST(the_last_candidate_wins_a_tie)
{
    const cudl_kernel_needs *needs = NEEDS(.registers = 40);
    assert_int_equal(best_on("H100", needs, NULL).block_size, 768);
    assert_int_equal(best_on("H100", needs, NULL).min_grid_size, 264);
    assert_int_equal(
        best_on("H100", needs, SEARCH(.candidates = CUDL_BLOCK_SIZES_WARPS_UP)).block_size, 768);
    assert_int_equal(
        best_on("H100", needs, SEARCH(.candidates = CUDL_BLOCK_SIZES_WARPS_DOWN)).block_size, 64);
    assert_int_equal(
        best_on("H100", needs, SEARCH(.candidates = CUDL_BLOCK_SIZES_POWERS_UP)).block_size, 512);
    assert_int_equal(
        best_on("H100", needs, SEARCH(.candidates = CUDL_BLOCK_SIZES_POWERS_DOWN)).block_size, 64);
    assert_int_equal(best_on("H100", needs, SEARCH(.max_block_size = 300)).block_size, 256);
    const int sizes[] = {256, INT_MAX, 96, 1024};
    assert_int_equal(best_on("H100", needs, SEARCH(.sizes = sizes, .count = 4)).block_size, 96);
    assert_int_equal(best_on("H100", needs, SEARCH(.sizes = sizes + 1, .count = 1)).block_size, 0);
}

static int registers_for(int block_size, void *threshold)
{
    return block_size > *(int *)threshold ? 128 : 32;
}

static size_t bytes_for(int block_size, __attribute__((unused)) void *user)
{
    return (size_t)block_size * (size_t)block_size;
}

TEST(needs_may_be_functions_of_the_block_size)
{
    int threshold = 200;
    assert_int_equal(
        best_on("9.0", NULL, SEARCH(.registers = registers_for, .user = &threshold)).block_size,
        128);
    assert_int_equal(best_on("9.0", NULL, SEARCH(.dynamic_shared = bytes_for)).block_size, 64);
}

TEST(a_wrong_search_is_refused)
{
    const cudl_block_search *searches[] = {SEARCH(.candidates = 5), SEARCH(.max_block_size = -1),
                                           SEARCH(.count = 1),
                                           SEARCH(.sizes = (int[]){0}, .count = 1)};
    cudl_architecture sm = named("9.0");
    cudl_block_choice best = {.size = sizeof best};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++)
        assert_status(cudl_occupancy_best_block_size(&sm, NULL, searches[i], &best),
                      CUDL_ERROR_INVALID_VALUE);
}

TEST(resident_blocks_need_the_number_of_sms)
{
    int blocks;
    cudl_architecture sm = named("A100");
    assert_ok(cudl_occupancy_resident_blocks(&sm, NULL, 256, &blocks));
    assert_int_equal(blocks, 8 * 108);
    sm = named("8.0");
    assert_status(cudl_occupancy_resident_blocks(&sm, NULL, 256, &blocks),
                  CUDL_ERROR_INVALID_VALUE);
}

TEST(the_room_for_dynamic_memory_leaves_out_the_reservation)
{
    size_t bytes;
    cudl_architecture sm = named("9.0");
    assert_ok(
        cudl_occupancy_max_dynamic_shared(&sm, NEEDS(.flags = CUDL_NEEDS_OPTIN), 32, 2, &bytes));
    assert_int_equal(bytes, 115712);
    assert_status(cudl_occupancy_max_dynamic_shared(&sm, NULL, 32, 0, &bytes),
                  CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_occupancy_max_dynamic_shared(&sm, NULL, 1024, 3, &bytes),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "At most 2");
}

TEST(clusters_need_groups_that_can_hold_them)
{
    cudl_cluster_occupancy found = {.size = sizeof found};
    cudl_architecture sm = named("H100 PCIe");
    assert_ok(cudl_occupancy_clusters(&sm, 1, 2, NULL, 0, &found));
    assert_int_equal(found.clusters, 57);
    assert_int_equal(found.blocks, 114);
    assert_true(found.estimated);
    assert_ok(cudl_occupancy_clusters(&sm, 1, 17, (int[]){18, 16}, 2, &found));
    assert_int_equal(found.clusters, 1);
    assert_status(cudl_occupancy_clusters(&sm, 1, 0, NULL, 0, &found), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_occupancy_clusters(&sm, 1, 2, (int[]){4, INT_MAX}, 2, &found),
                  CUDL_ERROR_INVALID_VALUE);
    sm = named("8.9");
    assert_status(cudl_occupancy_clusters(&sm, 1, 2, NULL, 0, &found), CUDL_ERROR_NOT_SUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_explains_itself),
        cmocka_unit_test(barriers_leave_no_stale_limiter),
        cmocka_unit_test(the_oldest_chips_allocate_registers_their_own_way),
        cmocka_unit_test(only_oversized_mode_reaches_the_largest_pool),
        cmocka_unit_test(a_launch_that_cannot_run_says_why),
        cmocka_unit_test(a_changed_limit_takes_effect),
        cmocka_unit_test(wrong_input_is_named_and_leaves_a_zero_answer),
        cmocka_unit_test(an_older_programs_shorter_result_is_not_overrun),
        cmocka_unit_test(the_last_candidate_wins_a_tie),
        cmocka_unit_test(needs_may_be_functions_of_the_block_size),
        cmocka_unit_test(a_wrong_search_is_refused),
        cmocka_unit_test(resident_blocks_need_the_number_of_sms),
        cmocka_unit_test(the_room_for_dynamic_memory_leaves_out_the_reservation),
        cmocka_unit_test(clusters_need_groups_that_can_hold_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
