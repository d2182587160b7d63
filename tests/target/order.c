/* Calls that name no stream run in call order, with each other and with the legacy stream. */
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    WORDS = 1 << 18,
    BYTES = 4 * WORDS,
};

static uint32_t host[WORDS];

/* A GPU loses a race only now and then. The simulator loses it every time. */
static uint32_t rounds(void)
{
    return sim ? 2 : 100;
}

static void count_from(uint32_t from)
{
    for (uint32_t i = 0; i < WORDS; i++)
        host[i] = from + i;
}

/* Copies raw memory with a kernel. Here NULL names no stream. */
static void copy_words(cudl_device_ptr to, cudl_device_ptr from, cudl_stream stream)
{
    uint32_t n = WORDS;
    uint32_t zero = 0;
    cudl_kernel_argument arguments[] = {SCALAR(to), SCALAR(from), SCALAR(from),
                                        SCALAR(n),  SCALAR(zero), SCALAR(zero)};
    cudl_ndrange range = {
        .size = sizeof range, .extent = {WORDS}, .stream = stream, .flags = CUDL_NDRANGE_ASYNC};
    assert_ok(cudl_kernel_ndrange(mix_kernel, &range, arguments, 6, NULL));
}

static uint32_t last_word(cudl_device_ptr array)
{
    uint32_t word;
    assert_ok(cudl_memory_download(&word, array + BYTES - 4, 4));
    return word;
}

TEST(a_default_dispatch_follows_and_precedes_the_legacy_stream)
{
    cudl_device_ptr in = allocate(BYTES, NULL);
    cudl_device_ptr out = allocate(BYTES, NULL);
    for (uint32_t round = 1; round <= rounds(); round++) {
        count_from(round);
        assert_ok(cudl_memory_upload(in, host, BYTES));
        copy_words(out, in, NULL);
        assert_ok(cudl_memory_fill(in, round, 4, WORDS));
        assert_int_equal(last_word(out), round + WORDS - 1);
        copy_words(out, in, NULL);
        assert_int_equal(last_word(out), round);

        assert_ok(linger(CUDL_STREAM_LEGACY, 100000));
        assert_ok(fill(in, BYTES, 7 * round, CUDL_STREAM_LEGACY));
        copy_words(out, in, NULL);
        assert_int_equal(last_word(out), 7 * round + WORDS - 1);
    }
}

TEST(default_dispatches_on_different_buffers_are_ordered_through_raw_memory)
{
    static uint32_t results[WORDS];
    cudl_buffer *first = tie(host, BYTES);
    cudl_buffer *second = tie(results, BYTES);
    cudl_device_ptr between = allocate(BYTES, NULL);
    uint32_t n = WORDS;
    uint32_t zero = 0;
    cudl_ndrange range = {.size = sizeof range, .extent = {WORDS}, .flags = CUDL_NDRANGE_ASYNC};
    cudl_kernel_argument in[] = {SCALAR(between), BUFFER(first, READ), BUFFER(first, READ),
                                 SCALAR(n),       SCALAR(zero),        SCALAR(zero)};
    cudl_kernel_argument out[] = {BUFFER(second, WRITE), SCALAR(between),
                                  SCALAR(between),       SCALAR(n),
                                  SCALAR(zero),          SCALAR(zero)};
    for (uint32_t round = 1; round <= rounds(); round++) {
        assert_ok(cudl_buffer_use_on_host(first, CUDL_BUFFER_WRITE));
        count_from(round);
        assert_ok(cudl_kernel_ndrange(mix_kernel, &range, in, 6, NULL));
        assert_ok(cudl_kernel_ndrange(mix_kernel, &range, out, 6, NULL));
        assert_ok(cudl_buffer_use_on_host(second, CUDL_BUFFER_READ));
        assert_int_equal(results[WORDS - 1], round + WORDS - 1);
    }
}

TEST(a_page_locked_array_is_uploaded_after_the_legacy_stream_has_filled_it)
{
    uint32_t *locked;
    assert_ok(driver->MemHostAlloc((void **)&locked, BYTES, 0));
    memset(locked, 0, BYTES);
    cudl_device_ptr source = allocate(BYTES, NULL);
    assert_ok(linger(CUDL_STREAM_LEGACY, 10000000));
    assert_ok(fill(source, BYTES, 40, NULL));
    assert_ok(cudl_memory_download_async(locked, source, BYTES, NULL));
    cudl_buffer *in = tie(locked, BYTES);
    cudl_buffer *out = tie(host, BYTES);
    assert_ok(mix(out, in, in, WORDS, 0, 0, NULL));
    assert_ok(cudl_buffer_destroy(out));
    assert_int_equal(host[1], 41);
    assert_ok(cudl_buffer_destroy(in));
    assert_ok(driver->MemFreeHost(locked));
}

TEST(the_legacy_stream_waits_for_a_buffers_writer_on_another_stream)
{
    cudl_buffer *buffer = tie(host, BYTES);
    cudl_stream stream = lease();
    cudl_device_ptr address;
    assert_ok(linger(stream, 20000000));
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 3, stream, NULL));
    assert_ok(cudl_buffer_borrow_address(buffer, CUDL_BUFFER_READ, NULL, &address));
    assert_int_equal(last_word(address), WORDS + 2);
    assert_ok(cudl_buffer_return_address(buffer, NULL));
}

TEST(synchronising_waits_for_the_legacy_stream)
{
    assert_ok(linger(CUDL_STREAM_LEGACY, 20000000));
    assert_ok(cudl_target_synchronize(target));
    assert_ok(driver->StreamQuery(CUDL_STREAM_LEGACY));
}

TEST(the_simulator_shows_a_race_with_a_blocking_upload_or_fill)
{
    need_simulator();
    cudl_stream unordered = lease();
    cudl_device_ptr in = allocate(BYTES, NULL);
    cudl_device_ptr out = allocate(BYTES, NULL);
    assert_ok(cudl_memory_fill(in, 1, 4, WORDS));
    assert_ok(driver->CtxSynchronize());
    count_from(0);
    assert_ok(cudl_memory_upload(in, host, BYTES));
    copy_words(out, in, unordered);
    assert_ok(driver->CtxSynchronize());
    assert_int_equal(last_word(out), 1);

    assert_ok(cudl_memory_fill(in, 2, 4, WORDS));
    copy_words(out, in, unordered);
    assert_ok(driver->StreamSynchronize(unordered));
    assert_int_equal(last_word(out), WORDS - 1);
}

static cudl_status use_default_streams(void)
{
    static uint32_t word;
    cudl_target *other;
    cudl_buffer *buffer;
    cudl_device_ptr address;
    return cudl_target_allocate(target, 4096, NULL, &address) ||
           cudl_target_free(target, address, NULL) || cudl_target_synchronize(target) ||
           cudl_buffer_create(target, &word, 4, &buffer) ||
           fill_buffer(fill_kernel, buffer, 1, 0, NULL, NULL) || cudl_buffer_destroy(buffer) ||
           cudl_target_trim(target, 0) || cudl_target_create(NULL, &other) ||
           cudl_target_allocate(other, 4096, NULL, &address) ||
           cudl_target_free(other, address, NULL) || cudl_target_destroy(other);
}

static atomic_bool racing;

static void *race(void *failed)
{
    for (uint32_t round = 0; round < 2 * rounds(); round++)
        *(bool *)failed |= use_default_streams() != CUDL_SUCCESS;
    racing = false;
    return NULL;
}

TEST(default_calls_leave_a_capture_on_a_blocking_stream_whole)
{
    cudl_stream stream;
    cudl_graph graph;
    assert_ok(driver->StreamCreate(&stream, 0));
    assert_ok(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(use_default_streams());
    assert_ok(cudl_capture_end(stream, &graph));
    assert_ok(cudl_graph_destroy(graph));

    pthread_t thread;
    bool failed = false;
    size_t spoiled = 0;
    racing = true;
    assert_int_equal(pthread_create(&thread, NULL, race, &failed), 0);
    for (size_t i = 0; racing && (!sim || i < 200); i++) {
        graph = NULL;
        spoiled += cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL) ||
                   linger(stream, 0) || cudl_capture_end(stream, &graph);
        cudl_graph_destroy(graph);
    }
    pthread_join(thread, NULL);
    assert_int_equal(spoiled, 0);
    assert_false(failed);
    assert_ok(driver->StreamDestroy_v2(stream));
}

TEST(default_dispatches_of_two_targets_run_in_call_order)
{
    cudl_target *other;
    cudl_program *theirs;
    cudl_kernel *ours = mix_kernel;
    cudl_kernel *their_kernel;
    assert_ok(cudl_target_create(NULL, &other));
    assert_ok(cudl_program_create(other, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &theirs));
    assert_ok(cudl_program_get_kernel(theirs, "mix", &their_kernel));
    cudl_device_ptr arrays[] = {allocate(BYTES, NULL), allocate(BYTES, NULL),
                                allocate(BYTES, NULL)};
    for (uint32_t round = 1; round <= rounds(); round++) {
        assert_ok(cudl_memory_fill(arrays[0], round, 4, WORDS));
        copy_words(arrays[1], arrays[0], NULL);
        mix_kernel = their_kernel;
        copy_words(arrays[2], arrays[1], NULL);
        mix_kernel = ours;
        assert_int_equal(last_word(arrays[2]), round);
    }
    assert_ok(cudl_target_destroy(other));
    copy_words(arrays[1], arrays[0], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_default_dispatch_follows_and_precedes_the_legacy_stream),
        TARGET_TEST(default_dispatches_on_different_buffers_are_ordered_through_raw_memory),
        TARGET_TEST(a_page_locked_array_is_uploaded_after_the_legacy_stream_has_filled_it),
        TARGET_TEST(the_legacy_stream_waits_for_a_buffers_writer_on_another_stream),
        TARGET_TEST(synchronising_waits_for_the_legacy_stream),
        TARGET_TEST(the_simulator_shows_a_race_with_a_blocking_upload_or_fill),
        TARGET_TEST(default_calls_leave_a_capture_on_a_blocking_stream_whole),
        TARGET_TEST(default_dispatches_of_two_targets_run_in_call_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
