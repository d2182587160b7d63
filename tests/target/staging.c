/* Staged copies of pageable memory. */
#include "target/state.h"

#include "fixture.h"

enum {
    WORDS = (1 << 18) + 77,
    BYTES = 4 * WORDS,
    INJECTED = CUDL_ERROR_OPERATING_SYSTEM,
};

static uint32_t first[WORDS], second[WORDS];

/* The tests are the same on a machine with any number of CPUs. */
static void allow_cpus(unsigned cpus)
{
    target->staging.cpus = cpus;
    target->staging.least_staged = cpus == 2 ? MIB / 8 : MIB / 2; /* so that BYTES are staged */
}

static void count_from(uint32_t *array, uint32_t from)
{
    for (uint32_t i = 0; i < WORDS; i++)
        array[i] = from + i;
}

static bool counts_from(const uint32_t *array, uint32_t from)
{
    uint32_t differs = 0;
    for (uint32_t i = 0; i < WORDS; i++)
        differs |= array[i] ^ (from + i);
    return !differs;
}

static void round_trip(cudl_stream stream, size_t skew)
{
    cudl_device_ptr block = allocate(BYTES, stream);
    count_from(first, 5);
    count_from(second, 5);
    memset((char *)second + skew, 0, BYTES - 2 * skew);
    assert_ok(linger(stream, 5000000));
    assert_ok(driver->MemsetD8Async(block, 0xee, BYTES, stream));
    assert_ok(
        cudl_target_upload(target, block + 1, (char *)first + skew, BYTES - 2 * skew, stream));
    memset(first, 0, BYTES);
    assert_ok(
        cudl_target_download(target, (char *)second + skew, block + 1, BYTES - 2 * skew, stream));
    assert_true(counts_from(second, 5));
}

TEST(a_copy_of_any_alignment_is_exact_and_in_stream_order)
{
    allow_cpus(4);
    round_trip(NULL, 1);
    round_trip(lease(), 37);
    assert_in_range(target->staging.worker_count, 1, 3);
}

TEST(small_page_locked_and_single_cpu_copies_start_no_thread)
{
    void *locked;
    assert_ok(driver->MemHostAlloc(&locked, BYTES, 0));
    cudl_device_ptr block = allocate(BYTES, NULL);
    allow_cpus(4);
    assert_ok(cudl_target_upload(target, block, first, 64 * KIB, NULL));
    assert_ok(cudl_target_download(target, locked, block, BYTES, lease()));
    allow_cpus(1);
    round_trip(NULL, 1);
    assert_int_equal(target->staging.worker_count, 0);
    assert_null(target->staging.channels[0].slots);
    assert_ok(driver->MemFreeHost(locked));
}

TEST(a_bad_copy_is_refused_whole)
{
    cudl_device_ptr block;
    uint32_t word;
    allow_cpus(4);
    assert_ok(driver->MemAlloc_v2(&block, MIB));
    assert_ok(driver->MemsetD32_v2(block, 9, 1));
    assert_status(cudl_target_upload(target, block, first, BYTES, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_target_upload(target, block, NULL, 4, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_upload(target, 0, NULL, 0, NULL));
    assert_ok(cudl_target_download(target, &word, block, 4, NULL));
    assert_int_equal(word, 9);
    assert_ok(driver->MemFree_v2(block));
}

TEST(a_copy_succeeds_without_page_locked_memory_streams_or_workers)
{
    need_simulator();
    const char *const symbols[] = {"cuStreamCreate", "cuEventCreate", "cuMemHostRegister_v2",
                                   "cuCtxSetCurrent"};
    allow_cpus(3);
    for (size_t i = 0; i < 4; i++) {
        assert_ok(sim->inject(symbols[i], 0, CUDL_ERROR_OUT_OF_MEMORY));
        round_trip(NULL, 1);
        sim->clear_failures();
    }
}

TEST(copies_overlap_with_a_kernel_on_another_buffer)
{
    allow_cpus(4);
    static uint32_t large[MIB]; /* large enough for its writer to record an event */
    cudl_buffer *done = tie(large, sizeof large);
    cudl_buffer *next = tie(second, BYTES);
    assert_ok(cudl_target_upload(target, allocate(BYTES, NULL), second, BYTES, NULL));
    count_from(second, 9);
    assert_ok(fill_buffer(fill_kernel, done, MIB, 3, NULL, NULL));
    stall(CUDL_STREAM_LEGACY);
    assert_ok(mix(next, next, next, WORDS, 0, 1, NULL));
    assert_ok(cudl_buffer_use_on_host(done, CUDL_BUFFER_READ));
    assert_true(counts_from(large, 3));
    assert_status(driver->StreamQuery(CUDL_STREAM_LEGACY), CUDL_ERROR_NOT_READY);
    resume();
    assert_ok(cudl_buffer_destroy(next));
    assert_true(counts_from(second, 10));
}

TEST(a_download_in_the_background_arrives_with_no_call_on_the_buffer)
{
    allow_cpus(4);
    count_from(first, 1);
    cudl_buffer *buffer = tie(first, BYTES);
    assert_ok(cudl_buffer_prefetch(buffer));
    assert_ok(linger(CUDL_STREAM_LEGACY, 10000000));
    assert_ok(mix(buffer, buffer, buffer, WORDS, 0, 6, NULL));
    assert_ok(cudl_buffer_download_async(buffer));
    assert_ok(cudl_target_synchronize(target));
    assert_true(counts_from(first, 7));
    assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ));
    assert_int_equal(stats().uploads, 1);
    assert_int_equal(stats().downloads, 1);
}

TEST(a_buffer_or_the_target_may_go_while_a_copy_runs)
{
    allow_cpus(4);
    cudl_buffer *buffer = tie(first, BYTES);
    assert_ok(cudl_buffer_prefetch(buffer));
    assert_ok(cudl_buffer_discard(buffer));
    buffer = tie(first, BYTES);
    assert_ok(fill_buffer(fill_kernel, buffer, WORDS, 8, NULL, NULL));
    assert_ok(cudl_buffer_download_async(buffer));
    assert_ok(cudl_buffer_prefetch(tie(second, BYTES)));
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_true(counts_from(first, 8));
}

TEST(a_failed_copy_in_the_background_does_not_cost_the_last_write_back)
{
    need_simulator();
    allow_cpus(2);
    cudl_buffer *downloaded = tie(first, BYTES);
    cudl_buffer *prefetched = tie(second, BYTES);
    cudl_buffer *head;
    count_from(first, 0);
    count_from(second, 0);
    assert_ok(cudl_buffer_create_view(prefetched, 0, 4, &head));
    assert_ok(fill_buffer(fill_kernel, head, 1, 77, NULL, NULL));
    assert_ok(fill_buffer(fill_kernel, downloaded, WORDS, 8, NULL, NULL));
    uint64_t injected = sim->count(CUDL_SIM_INJECTED);
    assert_ok(sim->inject("cuMemcpyHtoDAsync_v2", 1, INJECTED));
    assert_ok(sim->inject("cuMemcpyDtoHAsync_v2", 1, INJECTED));
    assert_ok(cudl_buffer_prefetch(prefetched));
    assert_ok(cudl_buffer_download_async(downloaded));
    assert_ok(cudl_target_synchronize(target));
    assert_int_equal(sim->count(CUDL_SIM_INJECTED), injected + 2);
    cudl_status status = cudl_target_destroy(target);
    target = NULL;
    assert_int_equal(second[0], 77);
    assert_true(counts_from(first, 8));
    assert_ok(status);
}

TEST(staging_leaves_a_capture_whole)
{
    cudl_graph graph;
    cudl_stream capturing = lease();
    cudl_stream other = lease();
    allow_cpus(4);
    assert_ok(cudl_capture_begin(capturing, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    round_trip(other, 1);
    assert_status(cudl_target_upload(target, allocate(4, other), first, 4, capturing),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ok(cudl_capture_end(capturing, &graph));
    assert_ok(cudl_graph_destroy(graph));
}

/* Adds 1 to every word. Whichever step fails, the data must be where the message says. */
static void add_despite_failure(cudl_buffer *buffer, uint32_t from, bool in_background)
{
    cudl_status status = in_background ? cudl_buffer_prefetch(buffer) : CUDL_SUCCESS;
    if (status == CUDL_SUCCESS)
        status = mix(buffer, buffer, buffer, WORDS, 0, 1, NULL);
    if (status != CUDL_SUCCESS) {
        assert_true(info_of(buffer).host_current && counts_from(first, from));
        if (strstr(cudl_last_error(), "cannot upload"))
            assert_contains(cudl_last_error(), "still in the host array");
        assert_ok(mix(buffer, buffer, buffer, WORDS, 0, 1, NULL));
    }
    status = in_background ? cudl_buffer_download_async(buffer) : CUDL_SUCCESS;
    if (status == CUDL_SUCCESS)
        status = cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ_WRITE);
    if (status != CUDL_SUCCESS) {
        assert_true(info_of(buffer).device_current);
        if (strstr(cudl_last_error(), "cannot download"))
            assert_contains(cudl_last_error(), "still on the device");
        assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ_WRITE));
    }
    assert_true(counts_from(first, from + 1));
}

TEST(any_one_failure_in_a_staged_copy_loses_nothing)
{
    need_simulator();
    if (driver_version() < 13000)
        skip_because("staging is the same on every driver, and this test is slow");
    allow_cpus(2);
    count_from(first, 0);
    cudl_buffer *buffer = tie(first, BYTES);
    uint64_t injected = sim->count(CUDL_SIM_INJECTED);
    uint32_t nth = 1;
    for (; sim->count(CUDL_SIM_INJECTED) == injected + nth - 1; nth++) {
        assert_ok(sim->inject(NULL, nth, INJECTED));
        add_despite_failure(buffer, nth - 1, nth % 2);
        sim->clear_failures();
    }
    assert_true(nth > 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_copy_of_any_alignment_is_exact_and_in_stream_order),
        TARGET_TEST(small_page_locked_and_single_cpu_copies_start_no_thread),
        TARGET_TEST(a_bad_copy_is_refused_whole),
        TARGET_TEST(a_copy_succeeds_without_page_locked_memory_streams_or_workers),
        TARGET_TEST(copies_overlap_with_a_kernel_on_another_buffer),
        TARGET_TEST(a_download_in_the_background_arrives_with_no_call_on_the_buffer),
        TARGET_TEST(a_buffer_or_the_target_may_go_while_a_copy_runs),
        TARGET_TEST(a_failed_copy_in_the_background_does_not_cost_the_last_write_back),
        TARGET_TEST(staging_leaves_a_capture_whole),
        TARGET_TEST(any_one_failure_in_a_staged_copy_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
