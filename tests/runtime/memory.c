#include "behaviour.h"

TEST(bytes_survive_fills_and_copies)
{
    char *device;
    char *pinned;
    char host[9] = "";
    cudl_stream stream;
    assert_ok(cudl_runtime_stream_create(runtime, 0, 0, &stream));
    assert_ok(cudl_runtime_memory_allocate(runtime, 8, (void **)&device));
    assert_ok(cudl_runtime_host_allocate(runtime, 8, CUDL_MEMHOSTALLOC_PORTABLE, (void **)&pinned));
    assert_on_mock(mock->flags == CUDL_MEMHOSTALLOC_PORTABLE);
    assert_ok(cudl_runtime_memory_fill(runtime, device, 'a', 8));
    assert_ok(cudl_runtime_memory_copy(runtime, device + 1, "bc", 2));
    assert_ok(cudl_runtime_memory_copy(runtime, host, device, 8));
    assert_string_equal(host, "abcaaaaa");
    assert_ok(cudl_runtime_memory_fill_async(runtime, device + 4, 'd', 3, stream));
    assert_on_mock(mock->stream == stream);
    assert_ok(cudl_runtime_memory_copy(runtime, NULL, NULL, 0));
    assert_ok(cudl_runtime_memory_copy_async(runtime, pinned, device, 8, stream));
    assert_on_mock(mock->stream == stream);
    assert_ok(cudl_runtime_stream_synchronize(runtime, stream));
    assert_memory_equal(pinned, "abcaddda", 8);
    assert_ok(cudl_runtime_host_free(runtime, pinned));
    assert_ok(cudl_runtime_memory_free(runtime, device));
    assert_ok(cudl_runtime_stream_destroy(runtime, stream));
}

TEST(rows_are_copied_between_different_pitches)
{
    void *device;
    size_t pitch;
    char host[] = "...........";
    assert_ok(cudl_runtime_memory_allocate_pitched(runtime, 2, 3, &device, &pitch));
    assert_in_range(pitch, 32, 4096);
    assert_ok(cudl_runtime_memory_copy_rows(runtime, device, pitch, "ab-cd-ef", 3, 2, 3));
    assert_ok(cudl_runtime_memory_copy_rows_async(runtime, host, 4, device, pitch, 2, 3,
                                                  CUDL_STREAM_PER_THREAD));
    assert_on_mock(mock->stream == CUDL_STREAM_PER_THREAD);
    assert_ok(cudl_runtime_device_synchronize(runtime));
    assert_string_equal(host, "ab..cd..ef.");
    assert_status(cudl_runtime_memory_copy_rows(runtime, host, 1, device, pitch, 2, 3),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "3 rows of 2 bytes");
    assert_ok(cudl_runtime_memory_free(runtime, device));
}

TEST(no_bytes_give_a_null_address)
{
    void *memory = &memory;
    assert_ok(cudl_runtime_memory_allocate(runtime, 0, &memory));
    assert_null(memory);
    assert_ok(cudl_runtime_memory_allocate_managed(runtime, 0, 0, &memory));
    assert_null(memory);
}

TEST(too_large_a_request_names_its_size_and_what_is_free)
{
    size_t free_bytes;
    size_t total;
    void *memory = &memory;
    assert_ok(cudl_runtime_memory_get_info(runtime, &free_bytes, NULL));
    assert_ok(cudl_runtime_memory_get_info(runtime, NULL, &total));
    assert_in_range(free_bytes, 1, total - 1);
    assert_status(cudl_runtime_memory_allocate(runtime, 100000000000000, &memory),
                  CUDL_ERROR_OUT_OF_MEMORY);
    assert_null(memory);
    assert_contains(cudl_last_error(), "100000000000000 bytes");
    assert_contains(cudl_last_error(), "bytes free");
}

TEST(memory_is_registered_once)
{
    static _Alignas(4096) char page[4096];
    assert_ok(
        cudl_runtime_host_register(runtime, page, sizeof page, CUDL_MEMHOSTREGISTER_PORTABLE));
    assert_on_mock(mock->flags == CUDL_MEMHOSTREGISTER_PORTABLE);
    assert_status(cudl_runtime_host_register(runtime, page, sizeof page, 0),
                  CUDL_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    assert_ok(cudl_runtime_host_unregister(runtime, page));
    assert_status(cudl_runtime_host_unregister(runtime, page),
                  CUDL_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

static int prefetch_target(void *memory, size_t bytes)
{
    if (mock)
        return mock->prefetched_to;
    int device;
    assert_ok(cudl_memory_get_range_attribute(
        (uintptr_t)memory, bytes, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, 1, &device));
    return device;
}

TEST(prefetching_has_one_signature)
{
    char *managed;
    cudl_stream stream;
    assert_ok(cudl_runtime_stream_create(runtime, 0, 0, &stream));
    assert_ok(cudl_runtime_memory_allocate_managed(runtime, 4096, 0, (void **)&managed));
    managed[5] = 'x';
    for (cudl_device device = mock ? 1 : 0; device >= CUDL_DEVICE_CPU; device--) {
        assert_ok(cudl_runtime_memory_prefetch(runtime, managed, 4096, device, stream));
        assert_on_mock(mock->stream == stream);
        assert_ok(cudl_runtime_stream_synchronize(runtime, stream));
        assert_int_equal(prefetch_target(managed, 4096), device);
    }
    assert_int_equal(managed[5], 'x');
    assert_ok(cudl_runtime_memory_free(runtime, managed));
    assert_ok(cudl_runtime_stream_destroy(runtime, stream));
}

size_t memory_tests(struct CMUnitTest *tests)
{
    const struct CMUnitTest own[] = {
        cmocka_unit_test(bytes_survive_fills_and_copies),
        cmocka_unit_test(rows_are_copied_between_different_pitches),
        cmocka_unit_test(no_bytes_give_a_null_address),
        cmocka_unit_test(too_large_a_request_names_its_size_and_what_is_free),
        cmocka_unit_test(memory_is_registered_once),
        cmocka_unit_test(prefetching_has_one_signature),
    };
    return GIVE_TESTS(tests, own);
}
