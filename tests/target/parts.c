/* The target's own data structures, beside plain models of them. */
#include "support.h"

#include "target/buffer/overlap.h"
#include "target/buffer/range_set.h"

#include <string.h>

enum {
    LENGTH = 64,
    ARRAYS = 48,
};

static struct cudli_range any_range(uint64_t *seed)
{
    size_t start = next_random(seed) % LENGTH;
    return (struct cudli_range){start, start + next_random(seed) % (LENGTH - start + 1) / 3};
}

static void assert_finds_first_run(const struct cudli_range_set *set, const bool *model,
                                   struct cudli_range within)
{
    struct cudli_range expected = {within.start, 0};
    struct cudli_range found;
    while (expected.start < within.end && !model[expected.start])
        expected.start++;
    for (expected.end = expected.start; expected.end < within.end && model[expected.end];)
        expected.end++;
    assert_int_equal(cudli_range_set_find(set, within, &found), expected.start < within.end);
    if (expected.start < within.end)
        assert_memory_equal(&found, &expected, sizeof found);
}

TEST(a_range_set_matches_an_array_of_flags)
{
    uint64_t seed = 1;
    bool model[LENGTH] = {false};
    struct cudli_range_set set;
    cudli_range_set_init(&set);
    for (int step = 0; step < 20000; step++) {
        struct cudli_range range = any_range(&seed);
        bool adds = next_random(&seed) % 2;
        assert_true(cudli_range_set_reserve(&set, 1));
        (adds ? cudli_range_set_add : cudli_range_set_remove)(&set, range);
        memset(model + range.start, adds, range.end - range.start);
        assert_finds_first_run(&set, model, any_range(&seed));
    }
    cudli_range_set_destroy(&set);
}

static struct cudli_host_array arrays[ARRAYS];
static bool present[ARRAYS];

static bool meets_another(size_t which, uintptr_t start, uintptr_t end, bool written_only)
{
    for (size_t i = 0; i < ARRAYS; i++)
        if (present[i] && i != which && (arrays[i].written || !written_only) &&
            arrays[i].start < end && start < arrays[i].end)
            return true;
    return false;
}

TEST(overlaps_are_found_exactly)
{
    static char memory[1024];
    uint64_t seed = 2;
    for (int step = 0; step < 20000; step++) {
        size_t which = next_random(&seed) % ARRAYS;
        struct cudli_host_array *array = &arrays[which];
        if (!present[which]) {
            const char *host = memory + next_random(&seed) % 900;
            size_t bytes = 1 + next_random(&seed) % 60;
            bool refused = meets_another(which, (uintptr_t)host, (uintptr_t)host + bytes, true);
            present[which] = cudli_host_array_add(array, host, bytes) == CUDL_SUCCESS;
            assert_int_equal(present[which], !refused);
        } else if (!array->written && next_random(&seed) % 2) {
            bool refused = meets_another(which, array->start, array->end, false);
            assert_int_equal(cudli_host_array_mark_written(array) != CUDL_SUCCESS, refused);
        } else {
            cudli_host_array_remove(array);
            present[which] = false;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_set_matches_an_array_of_flags),
        cmocka_unit_test(overlaps_are_found_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
