#include "support.h"

#include "base/sized.h"

struct older {
    size_t size;
    uint64_t first;
};

struct newer {
    size_t size;
    uint64_t first;
    uint64_t second;
};

TEST(shorter_options_leave_later_fields_zero)
{
    struct newer own = {1, 2, 3};
    assert_ok(cudli_sized_read(&own, sizeof own, &(struct older){sizeof(struct older), 7}, "x"));
    assert_int_equal(own.first, 7);
    assert_int_equal(own.second, 0);
}

TEST(longer_options_pass_only_if_the_unknown_fields_are_zero)
{
    struct older own;
    struct newer given = {sizeof given, 7, 0};
    assert_ok(cudli_sized_read(&own, sizeof own, &given, "x"));
    assert_int_equal(own.first, 7);
    given.second = 1;
    assert_status(cudli_sized_read(&own, sizeof own, &given, "x"), CUDL_ERROR_LIBRARY_TOO_OLD);
}

TEST(a_forgotten_size_is_named)
{
    struct older own;
    assert_status(cudli_sized_read(&own, sizeof own, &(struct older){0, 7}, "cudl_x"),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "sizeof(cudl_x)");
}

TEST(a_result_is_written_no_further_than_its_size)
{
    struct newer given = {sizeof(struct older), 1, 99};
    assert_ok(cudli_sized_clear(&given, "x"));
    cudli_sized_write(&given, &(struct newer){0, 5, 6}, sizeof(struct newer));
    assert_int_equal(given.size, sizeof(struct older));
    assert_int_equal(given.first, 5);
    assert_int_equal(given.second, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shorter_options_leave_later_fields_zero),
        cmocka_unit_test(longer_options_pass_only_if_the_unknown_fields_are_zero),
        cmocka_unit_test(a_forgotten_size_is_named),
        cmocka_unit_test(a_result_is_written_no_further_than_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
