/* Buffers that mix with other code: views, ranges, temporaries, prefetches and borrowed addresses.
 */
#include "fixture.h"

#include <pthread.h>

enum {
    WORDS = 4096,
    BYTES = 4 * WORDS,
};

static uint32_t host[4][WORDS];

static cudl_buffer *tie_zeros(size_t which)
{
    memset(host[which], 0, BYTES);
    return tie(host[which], BYTES);
}

static cudl_buffer *view_of(cudl_buffer *buffer, size_t first_word, size_t words)
{
    cudl_buffer *view;
    assert_ok(cudl_buffer_create_view(buffer, 4 * first_word, 4 * words, &view));
    return view;
}

static uint32_t word_at(cudl_buffer *buffer, size_t index)
{
    uint32_t word;
    assert_ok(cudl_buffer_read(buffer, 4 * index, 4, &word));
    return word;
}

TEST(writing_a_view_keeps_the_rest_and_uploads_nothing)
{
    cudl_buffer *buffer = tie_zeros(0);
    host[0][9] = host[0][20] = 77;
    cudl_buffer *view = view_of(view_of(buffer, 8, 100), 2, 10);
    assert_ptr_equal(info_of(view).host, &host[0][10]);
    assert_ok(fill_buffer(fill_kernel, view, 10, 500, NULL, NULL));
    assert_int_equal(stats().uploads, 0);
    assert_true(info_of(view).device_current);
    assert_false(info_of(buffer).device_current);

    cudl_buffer *copy = tie_zeros(1);
    assert_ok(mix(copy, buffer, buffer, WORDS, 0, 0, lease()));
    assert_ok(cudl_buffer_destroy(copy));
    assert_int_equal(host[1][9], 77);
    assert_int_equal(host[1][19], 509);
    assert_int_equal(host[1][20], 77);
    assert_int_equal(host[0][19], 0);
    assert_ok(cudl_buffer_use_on_host(view, CUDL_BUFFER_READ));
    assert_int_equal(host[0][19], 509);
}

TEST(a_range_is_read_and_written_without_copying_the_rest)
{
    cudl_buffer *buffer = tie_zeros(0);
    uint32_t three[3];
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 100, NULL, NULL));
    assert_int_equal(word_at(buffer, 7), 107);
    assert_ok(cudl_buffer_write(buffer, 32, 4, &(uint32_t){1}));
    assert_ok(cudl_buffer_read(buffer, 28, sizeof three, three));
    assert_memory_equal(three, ((uint32_t[]){107, 1, 109}), sizeof three);
    assert_int_equal(host[0][7], 0);
    assert_ok(mix(buffer, buffer, buffer, WORDS, 1, 0, NULL));
    assert_ok(cudl_buffer_destroy(buffer));
    assert_memory_equal(&host[0][7], ((uint32_t[]){214, 2, 218}), sizeof three);
}

TEST(a_range_outside_the_buffer_is_refused)
{
    cudl_buffer *buffer = tie_zeros(0);
    cudl_buffer *view = view_of(buffer, 1, 2);
    cudl_buffer *refused;
    assert_status(cudl_buffer_create_view(view, 4, 5, &refused), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_buffer_create_view(buffer, SIZE_MAX, 2, &refused), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_buffer_read(view, 1, SIZE_MAX, host[1]), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_buffer_write(view, 0, 4, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_buffer_read(view, 8, 0, NULL));
    assert_status(cudl_buffer_destroy(buffer), CUDL_ERROR_ILLEGAL_STATE);
    assert_ok(cudl_buffer_destroy(view));
    assert_ok(cudl_buffer_destroy(buffer));
}

TEST(a_temporary_starts_as_zeros_is_never_copied_and_survives_a_spill)
{
    cudl_buffer *temporary;
    cudl_buffer *out = tie_zeros(0);
    free_while_busy(BYTES, NULL);
    assert_ok(cudl_buffer_create_temporary(target, BYTES, &temporary));
    assert_int_equal(word_at(temporary, 5), 0);
    assert_ok(mix(temporary, temporary, temporary, WORDS, 1, 3, NULL));
    assert_ok(mix(out, temporary, temporary, WORDS, 1, 0, NULL));
    assert_int_equal(stats().uploads + stats().downloads, 0);
    assert_int_equal(word_at(out, WORDS - 1), 6);
    assert_status(cudl_buffer_use_on_host(temporary, CUDL_BUFFER_READ), CUDL_ERROR_INVALID_VALUE);

    assert_ok(cudl_target_set_memory_limit(target, stats().reserved));
    assert_ok(cudl_target_free(target, allocate(stats().reserved, NULL), NULL));
    assert_false(info_of(temporary).resident);
    assert_ok(mix(out, temporary, temporary, WORDS, 2, 0, NULL));
    assert_int_equal(word_at(out, WORDS - 1), 9);
}

TEST(a_borrowed_address_is_ordered_and_never_spilled)
{
    cudl_stream stream = own_stream();
    cudl_buffer *buffer = tie_zeros(0);
    cudl_device_ptr address;
    cudl_device_ptr more;
    assert_ok(cudl_target_set_memory_limit(target, BYTES));
    assert_ok(linger(CUDL_STREAM_LEGACY, 10000000));
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 10, NULL, NULL));
    assert_ok(cudl_buffer_borrow_address(buffer, CUDL_BUFFER_READ_WRITE, stream, &address));
    assert_status(cudl_target_allocate(target, 1, NULL, &more), CUDL_ERROR_OUT_OF_MEMORY);
    assert_ok(verify(address, BYTES, 10, stream));
    assert_ok(linger(stream, 10000000));
    assert_ok(driver->MemsetD32Async(address, 99, 1, stream));
    assert_ok(cudl_buffer_return_address(buffer, stream));
    allocate(BYTES, NULL);
    assert_int_equal(host[0][0], 99);
    assert_int_equal(host[0][1], 11);
}

TEST(a_use_that_would_race_with_a_borrower_is_refused)
{
    cudl_stream stream = lease();
    cudl_buffer *buffer = tie_zeros(0);
    cudl_buffer *borrowed = view_of(buffer, 0, 10);
    cudl_device_ptr address;
    assert_ok(cudl_buffer_borrow_address(borrowed, CUDL_BUFFER_READ, stream, &address));
    assert_int_equal(word_at(buffer, 0), 0);
    assert_status(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_WRITE), CUDL_ERROR_ILLEGAL_STATE);
    assert_status(fill_buffer(fill_kernel, buffer, WORDS, 1, NULL, NULL), CUDL_ERROR_ILLEGAL_STATE);
    assert_status(cudl_buffer_destroy(borrowed), CUDL_ERROR_ILLEGAL_STATE);
    assert_ok(fill_buffer(fill_kernel, view_of(buffer, 10, 1), 1, 1, NULL, NULL));
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 1, stream, NULL));
    assert_status(cudl_buffer_return_address(borrowed, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_buffer_return_address(borrowed, stream));
    assert_status(cudl_buffer_return_address(borrowed, stream), CUDL_ERROR_INVALID_VALUE);
}

static void *fill_on_this_threads_stream(void *buffer)
{
    static cudl_status status;
    status = fill_buffer(fill_kernel, buffer, WORDS, 5, CUDL_STREAM_PER_THREAD, NULL);
    return &status;
}

TEST(another_threads_default_stream_is_another_stream_to_a_borrower)
{
    cudl_buffer *buffer = tie_zeros(0);
    cudl_device_ptr address;
    pthread_t thread;
    void *status;
    assert_ok(
        cudl_buffer_borrow_address(buffer, CUDL_BUFFER_WRITE, CUDL_STREAM_PER_THREAD, &address));
    assert_int_equal(pthread_create(&thread, NULL, fill_on_this_threads_stream, buffer), 0);
    assert_int_equal(pthread_join(thread, &status), 0);
    assert_status(*(cudl_status *)status, CUDL_ERROR_ILLEGAL_STATE);
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 9, CUDL_STREAM_PER_THREAD, NULL));
    assert_ok(cudl_buffer_return_address(buffer, CUDL_STREAM_PER_THREAD));
    assert_int_equal(word_at(buffer, 1), 10);
}

TEST(destroying_the_target_saves_a_borrowers_work)
{
    cudl_stream stream = own_stream();
    cudl_device_ptr address;
    assert_ok(cudl_buffer_borrow_address(tie_zeros(0), CUDL_BUFFER_READ_WRITE, stream, &address));
    assert_ok(linger(stream, 10000000));
    assert_ok(driver->MemsetD32Async(address, 99, 1, stream));
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_int_equal(host[0][0], 99);
}

TEST(page_locked_arrays_are_prefetched_and_downloaded_beside_a_kernel)
{
    uint32_t *locked;
    assert_ok(driver->MemHostAlloc((void **)&locked, BYTES, 0));
    memset(locked, 0, BYTES);
    cudl_stream stream = lease();
    cudl_buffer *buffer = tie(locked, BYTES);
    assert_ok(cudl_buffer_prefetch(buffer));
    assert_int_equal(stats().uploads, 1);
    stall(CUDL_STREAM_LEGACY);
    assert_ok(linger(stream, 10000000));
    assert_ok(mix(buffer, buffer, buffer, WORDS, 0, 4, stream));
    assert_ok(cudl_buffer_download_async(buffer));
    assert_ok(cudl_buffer_download_async(buffer));
    assert_false(info_of(buffer).host_current);
    assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ));
    assert_int_equal(locked[WORDS - 1], 4);
    assert_status(driver->StreamQuery(CUDL_STREAM_LEGACY), CUDL_ERROR_NOT_READY);
    assert_int_equal(stats().uploads, 1);
    assert_int_equal(stats().downloads, 1);
    resume();
    assert_ok(cudl_buffer_destroy(buffer));
    assert_ok(driver->MemFreeHost(locked));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(writing_a_view_keeps_the_rest_and_uploads_nothing),
        TARGET_TEST(a_range_is_read_and_written_without_copying_the_rest),
        TARGET_TEST(a_range_outside_the_buffer_is_refused),
        TARGET_TEST(a_temporary_starts_as_zeros_is_never_copied_and_survives_a_spill),
        TARGET_TEST(a_borrowed_address_is_ordered_and_never_spilled),
        TARGET_TEST(a_use_that_would_race_with_a_borrower_is_refused),
        TARGET_TEST(another_threads_default_stream_is_another_stream_to_a_borrower),
        TARGET_TEST(destroying_the_target_saves_a_borrowers_work),
        TARGET_TEST(page_locked_arrays_are_prefetched_and_downloaded_beside_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
