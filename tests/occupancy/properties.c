/* What must hold for every launch, tried on seeded ones. */
#include "cases.h"

#include <stdlib.h>

enum {
    ROUNDS = 40000,
    ADVICE_ROUNDS = 4000,
};

static int warps_of(const struct launch *launch)
{
    return occupancy_of(launch).warps;
}

/* With a preference, a larger block can force a larger pool, in which more of them fit. */
static bool pool_can_grow(const struct launch *launch)
{
    return launch->sm.major < 5 && launch->needs.cache_preference >= CUDL_FUNC_CACHE_PREFER_L1;
}

static size_t shared_of(const struct launch *launch)
{
    return launch->needs.static_shared + launch->needs.dynamic_shared;
}

static size_t bytes_for(int block_size, void *each_thread)
{
    return *(size_t *)each_thread * (size_t)block_size;
}

TEST(the_lookups_agree_with_the_rules)
{
    uint64_t seed = 1;
    for (int i = 0; i < 4 * ROUNDS; i++) {
        struct launch quick = random_launch(&seed, 0);
        quick.needs.max_block_size = below(&seed, 2) ? 0 : below(&seed, 1100);
        /* A change to a limit that the rules do not read turns the lookups off. */
        struct launch plain = quick;
        plain.sm.portable_cluster_size++;
        cudl_occupancy answers[] = {occupancy_of(&quick), occupancy_of(&plain)};
        assert_memory_equal(&answers[0], &answers[1], sizeof *answers);
        assert_int_equal(answers->blocks == 0, answers->obstacle != CUDL_OBSTACLE_NONE);
        size_t each_thread = (size_t)below(&seed, 300);
        cudl_block_search search = {.size = sizeof search,
                                    .dynamic_shared = i % 4 == 1 ? bytes_for : NULL,
                                    .user = &each_thread,
                                    .max_block_size = below(&seed, 1500)};
        cudl_block_choice choices[2] = {{.size = sizeof *choices}, {.size = sizeof *choices}};
        for (int j = 0; j < 2; j++) {
            const struct launch *each = j ? &plain : &quick;
            int blocks;
            assert_ok(cudl_occupancy_blocks(&each->sm, &each->needs, each->block_size, &blocks));
            assert_int_equal(blocks, answers->blocks);
            assert_ok(cudl_occupancy_best_block_size(&each->sm, &each->needs,
                                                     i % 2 ? &search : NULL, &choices[j]));
        }
        assert_memory_equal(&choices[0], &choices[1], sizeof *choices);
    }
}

TEST(using_more_never_fits_more_blocks)
{
    uint64_t seed = 2;
    for (int i = 0; i < ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        struct launch more[] = {launch, launch, launch, launch, launch};
        more[0].needs.registers += 1 + below(&seed, 16);
        more[1].needs.barriers += 1 + below(&seed, 4);
        more[2].block_size += 1 + below(&seed, 100);
        more[3].needs.static_shared += random_bytes(&seed, 20000);
        more[4].needs.dynamic_shared += random_bytes(&seed, 20000);
        for (int j = 0; j < (pool_can_grow(&launch) ? 3 : 5); j++)
            assert_true(occupancy_of(&more[j]).blocks <= occupancy_of(&launch).blocks);
    }
}

TEST(the_most_dynamic_memory_fits_and_one_byte_more_does_not)
{
    uint64_t seed = 3;
    int answered = 0;
    for (int i = 0; i < ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        int blocks = 1 + below(&seed, 6);
        size_t bytes;
        cudl_status status = cudl_occupancy_max_dynamic_shared(&launch.sm, &launch.needs,
                                                               launch.block_size, blocks, &bytes);
        launch.needs.dynamic_shared = bytes;
        assert_int_equal(status == CUDL_SUCCESS, occupancy_of(&launch).blocks >= blocks);
        launch.needs.dynamic_shared++;
        answered += status == CUDL_SUCCESS;
        if (status == CUDL_SUCCESS)
            assert_true(occupancy_of(&launch).blocks < blocks);
    }
    assert_true(answered > ROUNDS / 4);
}

TEST(the_most_registers_fit_and_one_more_does_not)
{
    uint64_t seed = 4;
    int answered = 0;
    for (int i = 0; i < ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        int blocks = 1 + below(&seed, 6);
        int registers;
        cudl_status status = cudl_occupancy_max_registers(&launch.sm, &launch.needs,
                                                          launch.block_size, blocks, &registers);
        launch.needs.registers = registers + 1;
        assert_true(occupancy_of(&launch).blocks < blocks);
        launch.needs.registers = registers;
        answered += status == CUDL_SUCCESS;
        if (status == CUDL_SUCCESS)
            assert_true(occupancy_of(&launch).blocks >= blocks);
    }
    assert_true(answered > ROUNDS / 4);
}

/* Gives the launch after the advice, with a block size of 0 if there is none. */
static struct launch follow(const struct launch *launch, int change)
{
    cudl_occupancy_advice advice = {.size = sizeof advice};
    assert_ok(
        cudl_occupancy_advise(&launch->sm, &launch->needs, launch->block_size, change, &advice));
    struct launch then = *launch;
    then.needs.registers = advice.registers;
    then.needs.static_shared = advice.static_shared;
    then.needs.dynamic_shared = advice.dynamic_shared;
    then.block_size = advice.block_size;
    if (advice.blocks) {
        cudl_occupancy found = occupancy_of(&then);
        assert_true(found.blocks == advice.blocks && found.warps == advice.warps &&
                    found.percent == advice.percent);
        assert_true(found.warps > warps_of(launch));
    }
    return then;
}

TEST(advice_on_registers_delivers_and_nothing_smaller_does)
{
    uint64_t seed = 5;
    int advised = 0;
    for (int i = 0; i < ADVICE_ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        struct launch then = follow(&launch, CUDL_CHANGE_REGISTERS);
        advised += then.block_size > 0;
        assert_true(!then.block_size || (then.block_size == launch.block_size &&
                                         shared_of(&then) == shared_of(&launch)));
        for (struct launch other = launch; --other.needs.registers > then.needs.registers;)
            assert_true(warps_of(&other) <= warps_of(&launch));
    }
    assert_true(advised > ADVICE_ROUNDS / 20);
}

TEST(advice_on_shared_memory_delivers_and_nothing_smaller_does)
{
    uint64_t seed = 6;
    int advised = 0;
    for (int i = 0; i < ADVICE_ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        struct launch then = follow(&launch, CUDL_CHANGE_SHARED_MEMORY);
        advised += then.block_size > 0;
        assert_true(!then.block_size || then.needs.registers == launch.needs.registers);
        struct launch other = launch;
        for (size_t total = shared_of(&then) + (then.block_size > 0); total < shared_of(&launch);
             total += 1 + (size_t)below(&seed, 2000)) {
            other.needs.static_shared =
                total < launch.needs.static_shared ? total : launch.needs.static_shared;
            other.needs.dynamic_shared = total - other.needs.static_shared;
            assert_true(warps_of(&other) <= warps_of(&launch));
        }
    }
    assert_true(advised > ADVICE_ROUNDS / 20);
}

TEST(advice_on_block_size_delivers_and_nothing_nearer_does)
{
    uint64_t seed = 7;
    int advised = 0;
    for (int i = 0; i < ADVICE_ROUNDS; i++) {
        struct launch launch = random_launch(&seed, 0);
        struct launch then = follow(&launch, CUDL_CHANGE_BLOCK_SIZE);
        advised += then.block_size > 0;
        int reach = then.block_size ? abs(then.block_size - launch.block_size) : 2000;
        struct launch other = launch;
        for (other.block_size = 32; other.block_size <= 1024; other.block_size += 32)
            if (abs(other.block_size - launch.block_size) < reach)
                assert_true(warps_of(&other) <= warps_of(&launch));
        follow(&launch, CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY);
    }
    assert_true(advised > ADVICE_ROUNDS / 20);
}

TEST(where_two_resources_limit_only_a_change_to_both_helps)
{
    struct launch launch = {named("9.0"), *NEEDS(.registers = 64, .dynamic_shared = 48000), 256};
    assert_int_equal(follow(&launch, CUDL_CHANGE_REGISTERS).block_size, 0);
    assert_int_equal(follow(&launch, CUDL_CHANGE_SHARED_MEMORY).block_size, 0);
    struct launch then = follow(&launch, CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY);
    assert_int_equal(then.needs.registers, 48);
    assert_int_equal(then.needs.dynamic_shared, 45568);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lookups_agree_with_the_rules),
        cmocka_unit_test(using_more_never_fits_more_blocks),
        cmocka_unit_test(the_most_dynamic_memory_fits_and_one_byte_more_does_not),
        cmocka_unit_test(the_most_registers_fit_and_one_more_does_not),
        cmocka_unit_test(advice_on_registers_delivers_and_nothing_smaller_does),
        cmocka_unit_test(advice_on_shared_memory_delivers_and_nothing_smaller_does),
        cmocka_unit_test(advice_on_block_size_delivers_and_nothing_nearer_does),
        cmocka_unit_test(where_two_resources_limit_only_a_change_to_both_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
