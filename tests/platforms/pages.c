/* What platform/pages.h promises, on every system. */
#include "child.h"

#include "../../tools/sim/pages.h"

static const size_t granule = 2 << 20;

TEST(a_block_shows_the_same_bytes_wherever_it_is_mapped)
{
    struct cudli_shared block;
    char *range = cudli_pages_reserve(NULL, 4 * granule);
    assert_non_null(range);
    assert_true(cudli_shared_create(2 * granule, &block));
    char *elsewhere = cudli_shared_map(&block, NULL, 2 * granule);
    assert_non_null(elsewhere);

    /* The second place overlaps the first, and the last is the range's end. */
    for (size_t at = 0; at < 3; at++) {
        char *place = range + at * granule;
        assert_ptr_equal(cudli_shared_map(&block, place, 2 * granule), place);
        place[granule + 1] = (char)(at + 1);
        assert_int_equal(elsewhere[granule + 1], at + 1);
        assert_ptr_equal(cudli_pages_reserve(place, 2 * granule), place);
    }
    cudli_shared_close(&block);
    assert_int_equal(elsewhere[granule + 1], 3);
    cudli_pages_free(elsewhere, 2 * granule);
    cudli_pages_free(range, 4 * granule);
}

TEST(a_block_cannot_be_opened_once_its_maker_has_closed_it)
{
    struct cudli_shared made;
    struct cudli_shared opened;
    struct cudli_shared late;
    assert_true(cudli_shared_create(granule, &made));
    const struct cudli_shared name = made;
    assert_true(cudli_shared_open(&name, &opened));
    cudli_shared_close(&made);
    assert_false(cudli_shared_open(&name, &late));
    cudli_shared_close(&opened);
}

static void add_one(void)
{
    char *rest = getenv("CUDL_TEST_BLOCK");
    assert_non_null(rest);
    struct cudli_shared name;
    struct cudli_shared block;
    name.process = strtoll(rest, &rest, 10);
    name.file = strtoll(rest, &rest, 10);
    name.number = strtoull(rest, &rest, 10);
    assert_true(cudli_shared_open(&name, &block));
    ++*(char *)cudli_shared_map(&block, NULL, granule);
}

TEST(another_process_changes_a_block)
{
    struct cudli_shared block;
    char name[80];
    assert_true(cudli_shared_create(granule, &block));
    char *bytes = cudli_shared_map(&block, NULL, granule);
    assert_non_null(bytes);
    bytes[0] = 41;
    snprintf(name, sizeof name, "%lld %lld %llu", (long long)block.process, (long long)block.file,
             (unsigned long long)block.number);
    setenv("CUDL_TEST_BLOCK", name, 1);
    run_in_child(add_one);
    assert_int_equal(bytes[0], 42);
    cudli_pages_free(bytes, granule);
    cudli_shared_close(&block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_shows_the_same_bytes_wherever_it_is_mapped),
        cmocka_unit_test(a_block_cannot_be_opened_once_its_maker_has_closed_it),
        cmocka_unit_test(another_process_changes_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
