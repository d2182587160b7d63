/* No test here has a context, and none initialises the driver. */
#include "fixture.h"

#include <stdio.h>

static cudl_device_properties properties(void)
{
    cudl_device_properties record = {.size = sizeof record};
    assert_ok(cudl_device_get_properties(0, &record));
    return record;
}

static int attribute(cudl_device_attribute which)
{
    int value;
    assert_ok(cudl_device_get_attribute(0, which, &value));
    return value;
}

TEST(a_call_that_needs_a_context_says_how_to_get_one)
{
    cudl_device_ptr address = 1;
    assert_refused(cudl_memory_allocate(64, &address), CUDL_ERROR_NOT_INITIALIZED,
                   "cudl_context_push");
    assert_int_equal(address, 0);
    assert_null(current_context());
    assert_refused(cudl_memory_allocate(64, &address), CUDL_ERROR_INVALID_CONTEXT,
                   "cudl_context_push");
    assert_refused(cudl_context_pop(NULL), CUDL_ERROR_INVALID_CONTEXT, "no current context");
}

TEST(only_the_counted_devices_exist)
{
    int count;
    int value = 1;
    assert_ok(cudl_device_count(&count));
    assert_ok(cudl_device_get_attribute(count - 1, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value));
    assert_int_equal(value, 32);
    assert_refused(cudl_device_get_attribute(count, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value),
                   CUDL_ERROR_INVALID_DEVICE, "no device");
    assert_int_equal(value, 0);
    assert_refused(cudl_device_get_attribute(-1, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value),
                   CUDL_ERROR_INVALID_DEVICE, "no device -1");
    assert_invalid(cudl_device_get_attribute(0, 9999, &value), "attribute 9999");
}

TEST(the_record_agrees_with_the_single_queries)
{
    cudl_device_properties record = properties();
    char name[256];
    cudl_uuid uuid;
    assert_ok(cudl_device_get_name(0, sizeof name, name));
    assert_ok(cudl_device_get_uuid(0, &uuid));
    assert_true(strlen(name) > 3);
    assert_string_equal(record.name, name);
    assert_memory_equal(&record.uuid, &uuid, sizeof uuid);
    assert_memory_not_equal(&uuid, &(cudl_uuid){{0}}, sizeof uuid);
    assert_int_equal(record.major, attribute(CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
    assert_int_equal(record.clock_khz, attribute(CUDL_DEVICE_ATTRIBUTE_CLOCK_RATE));
    assert_int_equal(record.multiprocessor_count,
                     attribute(CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    assert_int_equal(record.shared_memory_per_block, 48 * 1024);
    assert_int_equal(record.constant_memory, 64 * 1024);
    assert_memory_equal(record.max_block, ((int[]){1024, 1024, 64}), sizeof record.max_block);
    assert_memory_equal(record.max_grid, ((int[]){INT32_MAX, 65535, 65535}),
                        sizeof record.max_grid);
    assert_true(record.total_memory > 1 << 30);
}

TEST(a_name_is_cut_to_fit)
{
    char name[] = "xxxxx";
    assert_ok(cudl_device_get_name(0, 4, name));
    assert_memory_equal(name, properties().name, 3);
    assert_memory_equal(name + 3, "\0x", 2);
}

TEST(an_older_programs_record_is_not_overrun)
{
    cudl_device_properties record = {.size = offsetof(cudl_device_properties, major), .major = -7};
    assert_ok(cudl_device_get_properties(0, &record));
    assert_int_equal(record.total_memory, properties().total_memory);
    assert_int_equal(record.major, -7);
}

TEST(a_feature_needs_the_driver_and_the_device)
{
    assert_int_equal(has_feature(CUDL_FEATURE_MEMORY_POOLS),
                     driver_version() >= 11020 && properties().memory_pools);
    assert_int_equal(has_feature(CUDL_FEATURE_CLUSTER_LAUNCH),
                     driver_version() >= 11080 && properties().major >= 9);
    for (unsigned bit = 1; bit <= CUDL_FEATURE_CLUSTER_LAUNCH; bit <<= 1)
        assert_status(cudl_device_require_features(0, bit),
                      has_feature(bit) ? CUDL_SUCCESS : CUDL_ERROR_NOT_SUPPORTED);
    if (driver_version() < 11020)
        assert_refused(cudl_device_require_features(0, CUDL_FEATURE_MEMORY_POOLS),
                       CUDL_ERROR_NOT_SUPPORTED, "needs CUDA 11.2");
    assert_refused(cudl_device_require_features(0, 1ULL << 60), CUDL_ERROR_LIBRARY_TOO_OLD,
                   "Update cudl");
}

TEST(a_choice_that_fails_says_what_is_lacking)
{
    cudl_device device;
    cudl_device_requirements wanted = {.size = sizeof wanted, .min_capability = 30};
    assert_ok(cudl_device_choose(&wanted, &device));
    assert_true(device >= 0);
    wanted.min_capability = 990;
    assert_refused(cudl_device_choose(&wanted, &device), CUDL_ERROR_NO_DEVICE, "below 990");
    assert_contains(cudl_last_error(), properties().name);
    assert_int_equal(device, -1);
}

TEST(a_device_is_found_by_its_pci_address)
{
    cudl_device_properties record = properties();
    cudl_device device;
    char address[32];
    snprintf(address, sizeof address, "%04x:%02x:%02x.0", record.pci_domain, record.pci_bus,
             record.pci_device);
    assert_ok(cudl_device_find_by_pci(address, &device));
    assert_int_equal(device, 0);
    assert_refused(cudl_device_find_by_pci("7fff:fe:1f.0", &device), CUDL_ERROR_INVALID_DEVICE,
                   "7fff:fe:1f.0");
    assert_int_equal(device, -1);
}

TEST(a_device_is_not_its_own_peer)
{
    bool possible = true;
    assert_ok(cudl_device_can_access_peer(0, 0, &possible));
    assert_false(possible);
}

TEST(the_primary_context_lives_while_it_is_retained)
{
    cudl_context first;
    cudl_context second;
    unsigned flags;
    bool active;
    assert_ok(cudl_context_set_primary_flags(0, CUDL_CTX_SCHED_YIELD));
    assert_ok(cudl_context_retain_primary(0, &first));
    assert_ok(cudl_context_retain_primary(0, &second));
    assert_ptr_equal(first, second);
    assert_null(current_context());
    assert_ok(cudl_context_release_primary(0));
    assert_ok(cudl_context_get_primary_state(0, &flags, &active));
    assert_true(active);
    assert_int_equal(flags & CUDL_CTX_SCHED_MASK, CUDL_CTX_SCHED_YIELD);
    assert_ok(cudl_context_reset_primary(0));
    assert_ok(cudl_context_get_primary_state(0, NULL, &active));
    assert_false(active);
    assert_ok(cudl_context_release_primary(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_needs_a_context_says_how_to_get_one),
        cmocka_unit_test(only_the_counted_devices_exist),
        cmocka_unit_test(the_record_agrees_with_the_single_queries),
        cmocka_unit_test(a_name_is_cut_to_fit),
        cmocka_unit_test(an_older_programs_record_is_not_overrun),
        cmocka_unit_test(a_feature_needs_the_driver_and_the_device),
        cmocka_unit_test(a_choice_that_fails_says_what_is_lacking),
        cmocka_unit_test(a_device_is_found_by_its_pci_address),
        cmocka_unit_test(a_device_is_not_its_own_peer),
        cmocka_unit_test(the_primary_context_lives_while_it_is_retained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
