#include "behaviour.h"

#include <stdlib.h>

static cudl_device_properties properties_of(cudl_device device)
{
    cudl_device_properties properties = {.size = sizeof properties};
    assert_ok(cudl_runtime_device_get_properties(runtime, device, &properties));
    return properties;
}

/* The mock's words hold their offsets, and these are those of NVIDIA's headers. */
static void check_mock_offsets(const cudl_device_properties *got)
{
    bool is_13 = major == 13;
    assert_string_equal(got->name, "Mock 1");
    assert_int_equal(mock->properties_size, major == 11 ? 728 : is_13 ? 1008 : 1032);
    assert_int_equal(got->total_memory, 288 + ((size_t)292 << 32));
    assert_int_equal(got->max_grid[2], 344);
    assert_int_equal(got->multiprocessor_count, is_13 ? 384 : 388);
    assert_int_equal(got->l2_cache_size, is_13 ? 596 : 616);
    assert_int_equal(got->clock_khz, 10000 + CUDL_DEVICE_ATTRIBUTE_CLOCK_RATE);
    assert_int_equal(got->cluster_launch, major == 11 ? 0 : 10120);

    /* Every field is filled but the last, and the one that the mock of 11 does not know. */
    size_t zeros = 0;
    for (size_t at = offsetof(cudl_device_properties, major); at < sizeof *got; at += sizeof(int))
        zeros += memcmp((const char *)got + at, &(int){0}, sizeof(int)) == 0;
    assert_int_equal(zeros, major == 11 ? 2 : 1);
}

TEST(properties_come_out_in_the_one_record)
{
    int code;
    assert_ok(cudl_runtime_error_take(runtime, &code));
    cudl_device_properties got = properties_of(mock ? 1 : 0);
    assert_ok(cudl_runtime_error_peek(runtime, &code));
    assert_int_equal(code, 0);
    if (mock) {
        check_mock_offsets(&got);
        return;
    }
    cudl_device_properties from_driver = {.size = sizeof from_driver};
    assert_ok(cudl_device_get_properties(0, &from_driver));
    assert_string_equal(got.name, from_driver.name);
    size_t start = offsetof(cudl_device_properties, uuid);
    assert_memory_equal((char *)&got + start, (char *)&from_driver + start, sizeof got - start);
}

TEST(a_device_past_the_count_is_refused_by_number)
{
    int count;
    int value = 7;
    cudl_device_properties properties = {.size = sizeof properties, .major = 7};
    assert_ok(cudl_runtime_device_count(runtime, &count));
    assert_ok(cudl_runtime_device_get_attribute(runtime, count - 1, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE,
                                                &value));
    assert_int_equal(value, mock ? 10010 : 32);
    assert_status(
        cudl_runtime_device_get_attribute(runtime, count, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value),
        CUDL_ERROR_INVALID_DEVICE);
    assert_int_equal(value, 0);
    assert_status(cudl_runtime_device_get_properties(runtime, 77, &properties),
                  CUDL_ERROR_INVALID_DEVICE);
    assert_int_equal(properties.major, 0);
    assert_contains(cudl_last_error(), "device 77");
}

TEST(properties_keep_the_last_error_on_a_driver_that_lacks_an_attribute)
{
    if (!mock)
        skip_because("needs a driver before CUDA 11.8");
    int code;
    assert_status(cudl_runtime_device_set_current(runtime, 77), CUDL_ERROR_INVALID_DEVICE);
    setenv("MOCK_DRIVER_VERSION", "11040", 1);
    cudl_device_properties properties = properties_of(0);
    unsetenv("MOCK_DRIVER_VERSION");
    assert_int_equal(properties.cluster_launch, 0);
    assert_ok(cudl_runtime_error_take(runtime, &code));
    assert_int_equal(code, CUDL_ERROR_INVALID_DEVICE);
}

static int wanted_at(size_t offset)
{
    int value;
    memcpy(&value, mock->wanted + offset, sizeof value);
    return value;
}

TEST(choosing_passes_the_wanted_properties_in_this_layout)
{
    cudl_device device;
    cudl_device_properties wanted = properties_of(mock ? 1 : 0);
    wanted.multiprocessor_count = 3;
    wanted.l2_cache_size = SIZE_MAX;
    assert_ok(cudl_runtime_device_choose(runtime, &wanted, &device));
    assert_string_equal(properties_of(device).name, wanted.name);
    assert_on_mock(wanted_at(major == 13 ? 384 : 388) == 3);
    assert_on_mock(wanted_at(major == 13 ? 596 : 616) == INT32_MAX);
    assert_ok(cudl_runtime_device_choose(runtime, NULL, &device));
    assert_int_equal(device, 0);
    assert_on_mock(wanted_at(360) == -1);
}

TEST(the_current_device_follows_the_order_and_the_setting)
{
    int count;
    cudl_device device;
    assert_ok(cudl_runtime_device_count(runtime, &count));
    assert_ok(cudl_runtime_device_set_order(runtime, &(cudl_device){count - 1}, 1));
    assert_on_mock(mock->device == 1);
    assert_status(cudl_runtime_device_set_order(runtime, &count, 1), CUDL_ERROR_INVALID_DEVICE);
    assert_ok(cudl_runtime_device_set_order(runtime, NULL, 0));
    for (cudl_device each = count - 1; each >= 0; each--) {
        assert_ok(cudl_runtime_device_set_current(runtime, each));
        assert_ok(cudl_runtime_device_get_current(runtime, &device));
        assert_int_equal(device, each);
    }
}

TEST(flags_read_back)
{
    unsigned flags;
    assert_ok(cudl_runtime_device_set_flags(runtime, CUDL_CTX_SCHED_YIELD));
    assert_ok(cudl_runtime_device_get_flags(runtime, &flags));
    assert_int_equal(flags & CUDL_CTX_SCHED_MASK, CUDL_CTX_SCHED_YIELD);
}

TEST(a_limit_reads_back_until_a_reset)
{
    size_t before;
    size_t value;
    assert_ok(cudl_runtime_device_get_limit(runtime, CUDL_LIMIT_STACK_SIZE, &before));
    assert_ok(cudl_runtime_device_set_limit(runtime, CUDL_LIMIT_STACK_SIZE, before * 2));
    assert_ok(cudl_runtime_device_get_limit(runtime, CUDL_LIMIT_STACK_SIZE, &value));
    assert_int_equal(value, before * 2);
    assert_ok(cudl_runtime_device_reset(runtime));
    assert_ok(cudl_runtime_device_get_limit(runtime, CUDL_LIMIT_STACK_SIZE, &value));
    assert_int_equal(value, before);
    assert_int_not_equal(cudl_runtime_device_set_limit(runtime, 99, 5), CUDL_SUCCESS);
    assert_contains(cudl_last_error(), "limit 99 to 5");
}

TEST(peer_access_is_switched_on_and_off)
{
    bool possible = true;
    assert_status(cudl_runtime_device_can_access_peer(runtime, 0, 99, &possible),
                  CUDL_ERROR_INVALID_DEVICE);
    assert_false(possible);
    cudl_runtime_device_can_access_peer(runtime, 0, 1, &possible);
    if (!possible && !mock)
        skip_because("needs two devices that are peers");
    assert_true(possible);
    assert_ok(cudl_runtime_device_enable_peer(runtime, 1));
    assert_status(cudl_runtime_device_enable_peer(runtime, 1),
                  CUDL_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    assert_ok(cudl_runtime_device_disable_peer(runtime, 1));
    assert_status(cudl_runtime_device_disable_peer(runtime, 1), CUDL_ERROR_PEER_ACCESS_NOT_ENABLED);
}

size_t device_tests(struct CMUnitTest *tests)
{
    const struct CMUnitTest own[] = {
        cmocka_unit_test(properties_come_out_in_the_one_record),
        cmocka_unit_test(a_device_past_the_count_is_refused_by_number),
        cmocka_unit_test(properties_keep_the_last_error_on_a_driver_that_lacks_an_attribute),
        cmocka_unit_test(choosing_passes_the_wanted_properties_in_this_layout),
        cmocka_unit_test(the_current_device_follows_the_order_and_the_setting),
        cmocka_unit_test(flags_read_back),
        cmocka_unit_test(a_limit_reads_back_until_a_reset),
        cmocka_unit_test(peer_access_is_switched_on_and_off),
    };
    return GIVE_TESTS(tests, own);
}
