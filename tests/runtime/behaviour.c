#include "behaviour.h"

#include <stdio.h>
#include <stdlib.h>

cudl_runtime *runtime;
int major;
struct mock_state *mock;

TEST(the_versions_agree_with_the_major)
{
    int version;
    assert_ok(cudl_runtime_get_version(runtime, &version));
    assert_int_equal(version / 1000, major);
    assert_ok(cudl_runtime_get_driver_version(runtime, &version));
    assert_in_range(version / 1000, major, 99);
}

TEST(a_second_handle_adopts_the_loaded_copy)
{
    cudl_runtime *second;
    cudl_runtime_info first_info = {.size = sizeof first_info};
    cudl_runtime_info second_info = {.size = sizeof second_info};
    assert_ok(cudl_runtime_open(NULL, &second));
    assert_ok(cudl_runtime_get_info(runtime, &first_info));
    assert_ok(cudl_runtime_get_info(second, &second_info));
    assert_false(first_info.adopted);
    assert_true(second_info.adopted);
    assert_string_equal(first_info.path, second_info.path);
    cudl_runtime_close(second);
    cudl_runtime_close(NULL);
}

TEST(a_missing_export_is_named)
{
    void *address = &address;
    assert_status(cudl_runtime_get_symbol(runtime, "cudaNothing", &address), CUDL_ERROR_NOT_FOUND);
    assert_null(address);
    assert_contains(cudl_last_error(), "cudaNothing");
}

TEST(the_last_error_stays_until_it_is_taken)
{
    int code;
    assert_ok(cudl_runtime_error_take(runtime, &code));
    assert_status(cudl_runtime_device_set_current(runtime, 99), CUDL_ERROR_INVALID_DEVICE);
    assert_contains(cudl_last_error(), "cudl_runtime_device_set_current: cudaSetDevice failed with "
                                       "cudaErrorInvalidDevice (101)");
    assert_contains(cudl_last_error(), "device 99");
    assert_ok(cudl_runtime_error_peek(runtime, &code));
    assert_int_equal(code, 101);
    assert_ok(cudl_runtime_error_take(runtime, &code));
    assert_int_equal(code, 101);
    assert_ok(cudl_runtime_error_peek(runtime, &code));
    assert_int_equal(code, 0);
    assert_string_equal(cudl_runtime_error_name(runtime, 2), "cudaErrorMemoryAllocation");
    assert_string_equal(cudl_runtime_error_description(runtime, 2), "out of memory");
    assert_string_equal(cudl_runtime_error_name(NULL, 2), "unknown");
}

TEST(codes_that_the_driver_lacks_get_the_nearest_status)
{
    static const int pairs[][2] = {
        {9, CUDL_ERROR_INVALID_VALUE},    {13, CUDL_ERROR_NOT_FOUND},
        {49, CUDL_ERROR_INVALID_CONTEXT}, {98, CUDL_ERROR_INVALID_HANDLE},
        {127, CUDL_ERROR_UNKNOWN},        {700, CUDL_ERROR_ILLEGAL_ADDRESS},
    };
    if (!mock) {
        skip_because("only the mock fails on demand");
        return;
    }
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        int count = 7;
        char code[16];
        mock->next_failure = pairs[i][0];
        assert_status(cudl_runtime_device_count(runtime, &count), pairs[i][1]);
        assert_int_equal(count, 0);
        snprintf(code, sizeof code, "(%d)", pairs[i][0]);
        assert_contains(cudl_last_error(), code);
    }
    mock->next_failure = 0;
}

#define assert_refused(call) assert_status(call, CUDL_ERROR_INVALID_VALUE)

TEST(null_arguments_are_refused_and_outputs_are_defined)
{
    int number = 7;
    bool truth = true;
    void *memory = &number;
    size_t size = 7;
    cudl_runtime *other = runtime;
    cudl_runtime_info info = {.size = sizeof info, .major = 7};
    cudl_runtime_options both = {.size = sizeof both, .path = "a", .root = "b"};
    assert_refused(cudl_runtime_open(NULL, NULL));
    assert_refused(cudl_runtime_open(&both, &other));
    assert_null(other);
    assert_refused(cudl_runtime_get_info(NULL, &info));
    assert_int_equal(info.major, 0);
    assert_refused(cudl_runtime_get_symbol(runtime, NULL, &memory));
    assert_refused(cudl_runtime_get_version(runtime, NULL));
    assert_refused(cudl_runtime_error_take(NULL, &number));
    assert_refused(cudl_runtime_device_get_current(NULL, &number));
    assert_int_equal(number, -1);
    assert_contains(cudl_last_error(), "cudl_runtime_device_get_current: `runtime` is NULL.");
    assert_refused(cudl_runtime_device_get_properties(runtime, 0, NULL));
    assert_refused(cudl_runtime_device_set_order(runtime, NULL, 1));
    assert_refused(cudl_runtime_device_synchronize(NULL));
    assert_refused(cudl_runtime_memory_allocate(runtime, 1, NULL));
    assert_refused(cudl_runtime_memory_allocate(NULL, 1, &memory));
    assert_null(memory);
    assert_refused(cudl_runtime_memory_allocate_pitched(runtime, SIZE_MAX, 2, &memory, &size));
    assert_int_equal(size, 0);
    assert_refused(cudl_runtime_memory_copy(runtime, NULL, &number, 1));
    assert_refused(cudl_runtime_memory_copy_rows(runtime, &number, 1, NULL, 1, 1, 1));
    assert_refused(cudl_runtime_memory_prefetch(NULL, &number, 1, 0, NULL));
    assert_refused(cudl_runtime_stream_query(NULL, NULL, &truth));
    assert_false(truth);
    assert_refused(cudl_runtime_stream_add_host_function(runtime, NULL, NULL, NULL));
    assert_refused(cudl_runtime_event_query(runtime, NULL, &truth));
    assert_refused(cudl_runtime_launch(runtime, NULL, NULL));
    assert_refused(cudl_runtime_function_get_attribute(runtime, NULL, 0, &number));
    assert_ok(cudl_runtime_memory_free(runtime, NULL));
    assert_ok(cudl_runtime_host_free(runtime, NULL));
    assert_ok(cudl_runtime_host_unregister(runtime, NULL));
    assert_ok(cudl_runtime_stream_destroy(runtime, NULL));
    assert_ok(cudl_runtime_event_destroy(runtime, NULL));
}

static int check_that_nothing_leaked(void **state)
{
    (void)state;
    return mock ? mock->objects : 0;
}

int main(void)
{
    const cudl_runtime_options options = {sizeof options, getenv("CUDL_TEST_RUNTIME"), NULL};
    cudl_runtime_info info = {.size = sizeof info};
    if (cudl_runtime_open(&options, &runtime) != CUDL_SUCCESS) {
        printf("1..0 # SKIP %s\n", cudl_last_error());
        return options.path != NULL;
    }
    cudl_runtime_get_info(runtime, &info);
    major = info.major;
    void *address;
    cudl_runtime_get_symbol(runtime, "mock_state", &address);
    mock = address;
    printf("# %s libcudart %d: %s\n", mock ? "mock" : "real", major, info.path);

    struct CMUnitTest tests[64] = {
        cmocka_unit_test(the_versions_agree_with_the_major),
        cmocka_unit_test(a_second_handle_adopts_the_loaded_copy),
        cmocka_unit_test(a_missing_export_is_named),
        cmocka_unit_test(the_last_error_stays_until_it_is_taken),
        cmocka_unit_test(codes_that_the_driver_lacks_get_the_nearest_status),
        cmocka_unit_test(null_arguments_are_refused_and_outputs_are_defined),
    };
    size_t count = 0;
    while (tests[count].name)
        count++;
    count += device_tests(tests + count);
    count += memory_tests(tests + count);
    count += stream_tests(tests + count);
    count += kernel_tests(tests + count);
    for (size_t i = 0; i < count; i++)
        tests[i].teardown_func = check_that_nothing_leaked;
    int failures = _cmocka_run_group_tests("runtime", tests, count, NULL, NULL);
    cudl_runtime_close(runtime);
    return failures;
}
