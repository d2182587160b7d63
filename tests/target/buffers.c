/* When buffers are copied, and when they spill. */
#include "fixture.h"

enum {
    WORDS = 16384,
    BYTES = 4 * WORDS,
    ARRAYS = 32,
};

static uint32_t host[ARRAYS][WORDS];

static cudl_buffer *tie_counting(size_t which, uint32_t from)
{
    for (uint32_t i = 0; i < WORDS; i++)
        host[which][i] = from + i;
    return tie(host[which], BYTES);
}

static void assert_holds(cudl_buffer *buffer, uint32_t from, uint32_t step)
{
    assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ));
    cudl_buffer_info info = info_of(buffer);
    for (uint32_t i = 0; i < info.bytes / 4; i++)
        assert_int_equal(((const uint32_t *)info.host)[i], from + step * i);
}

static void add(cudl_buffer *buffer, uint32_t amount, cudl_stream stream)
{
    assert_ok(mix(buffer, buffer, buffer, WORDS, 0, amount, stream));
}

TEST(a_chain_of_100_dispatches_makes_one_upload_and_one_download)
{
    uint64_t uploads = sim ? sim->count(CUDL_SIM_UPLOADS) : 0;
    uint64_t downloads = sim ? sim->count(CUDL_SIM_DOWNLOADS) : 0;
    cudl_buffer *buffer = tie_counting(0, 5);
    for (int i = 0; i < 100; i++)
        add(buffer, 2, NULL);
    assert_false(info_of(buffer).host_current);
    assert_holds(buffer, 205, 1);
    assert_holds(buffer, 205, 1);
    assert_int_equal(stats().uploads, 1);
    assert_int_equal(stats().downloads, 1);
    if (sim) {
        assert_int_equal(sim->count(CUDL_SIM_UPLOADS), uploads + 1);
        assert_int_equal(sim->count(CUDL_SIM_DOWNLOADS), downloads + 1);
    }
}

TEST(an_output_is_never_uploaded_and_an_input_never_downloaded)
{
    cudl_buffer *in = tie_counting(0, 0);
    cudl_buffer *out = tie_counting(1, 99);
    assert_ok(mix(out, in, in, WORDS, 2, 1, NULL));
    assert_holds(out, 1, 3);
    assert_holds(in, 0, 1);
    assert_int_equal(stats().uploads, 1);
    assert_int_equal(stats().downloads, 1);
}

TEST(each_host_write_is_uploaded_and_a_replacement_is_not_downloaded)
{
    cudl_buffer *buffer = tie_counting(0, 0);
    for (uint32_t round = 1; round <= 3; round++) {
        add(buffer, 1, NULL);
        assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_WRITE));
        for (uint32_t i = 0; i < WORDS; i++)
            host[0][i] = 100 * round + i;
    }
    assert_int_equal(stats().downloads, 0);
    add(buffer, 1, NULL);
    assert_holds(buffer, 301, 1);
    assert_int_equal(stats().uploads, 4);
}

TEST(the_host_may_write_pinned_memory_only_after_its_upload)
{
    uint32_t *pinned;
    assert_ok(driver->MemHostAlloc((void **)&pinned, BYTES, 0));
    memset(pinned, 0, BYTES);
    cudl_buffer *in = tie(pinned, BYTES);
    cudl_buffer *out = tie(host[0], BYTES);
    cudl_stream stream = lease();
    assert_ok(linger(stream, 20000000));
    assert_ok(mix(out, in, in, WORDS, 1, 9, stream));
    assert_ok(cudl_buffer_use_on_host(in, CUDL_BUFFER_WRITE));
    memset(pinned, 0xff, BYTES);
    assert_holds(out, 9, 0);
    assert_ok(cudl_buffer_destroy(in));
    assert_ok(driver->MemFreeHost(pinned));
}

TEST(dispatches_that_share_a_buffer_run_in_order_across_streams)
{
    cudl_stream streams[] = {lease(), own_stream(), NULL, CUDL_STREAM_LEGACY, lease()};
    cudl_buffer *shared = tie(host[0], BYTES);
    cudl_buffer *copies[5];
    for (uint32_t i = 0; i < 5; i++) {
        cudl_stream reader = streams[(i + 1) % 5];
        copies[i] = tie(host[1 + i], BYTES);
        assert_ok(linger(streams[i], 2000000));
        assert_ok(fill_buffer(fill_kernel, shared, WORDS, 0xbad, streams[i], NULL));
        assert_ok(fill_buffer(fill_kernel, shared, WORDS, i, streams[(i + 3) % 5], NULL));
        assert_ok(linger(reader, 4000000));
        assert_ok(mix(copies[i], shared, shared, WORDS, 0, 0, reader));
    }
    for (uint32_t i = 5; i-- > 0;)
        assert_holds(copies[i], i, 1);
}

TEST(a_destroyed_buffer_keeps_its_memory_for_its_pending_readers)
{
    cudl_stream streams[] = {lease(), own_stream()};
    cudl_buffer *outs[] = {tie(host[1], BYTES), tie(host[2], BYTES)};
    cudl_buffer *in = tie(host[0], BYTES);
    assert_ok(cudl_target_set_memory_limit(target, (size_t)3 * BYTES));
    assert_ok(fill_buffer(fill_kernel, in, WORDS, 3, NULL, NULL));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(linger(streams[i], 20000000 / (i + 1)));
        assert_ok(mix(outs[i], in, in, WORDS, 0, 0, streams[i]));
    }
    assert_ok(cudl_buffer_discard(in));
    cudl_buffer *next = tie(host[3], BYTES);
    assert_ok(fill_buffer(fill_kernel, next, WORDS, 500, streams[1], NULL));
    assert_holds(next, 500, 1);
    assert_holds(outs[0], 3, 1);
    assert_holds(outs[1], 3, 1);
    assert_int_equal(stats().spills, 0);
}

TEST(the_least_recently_used_buffer_spills_and_returns)
{
    assert_ok(cudl_target_set_memory_limit(target, (size_t)3 * BYTES));
    cudl_buffer *buffers[4];
    for (uint32_t i = 0; i < 4; i++)
        buffers[i] = tie_counting(i, 10 * i);
    const size_t order[] = {0, 1, 2, 0, 3};
    for (size_t i = 0; i < 5; i++) {
        add(buffers[order[i]], 1, NULL);
        assert_ok(cudl_target_synchronize(target));
    }
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(info_of(buffers[i]).resident, i != 1);
    assert_int_equal(host[1][0], 11);
    add(buffers[1], 1, NULL);
    assert_false(info_of(buffers[2]).resident);
    assert_holds(buffers[1], 12, 1);
    assert_int_equal(stats().spills, 2);
}

TEST(an_idle_buffer_spills_before_an_older_busy_one_and_a_clean_one_is_not_copied)
{
    assert_ok(cudl_target_set_memory_limit(target, (size_t)2 * BYTES));
    cudl_stream stalled = lease();
    cudl_buffer *busy = tie(host[0], BYTES);
    cudl_buffer *idle = tie(host[1], BYTES);
    stall(stalled);
    assert_ok(fill_buffer(fill_kernel, busy, WORDS, 1, stalled, NULL));
    assert_ok(fill_buffer(fill_kernel, idle, WORDS, 2, NULL, NULL));
    assert_holds(idle, 2, 1);
    allocate(BYTES, lease());
    assert_true(info_of(busy).resident);
    assert_false(info_of(idle).resident);
    assert_int_equal(stats().downloads, 1);
    resume();
}

TEST(a_working_set_of_four_times_the_limit_gives_exact_results)
{
    assert_ok(cudl_target_set_memory_limit(target, sizeof host / 4));
    cudl_stream streams[] = {NULL, lease(), own_stream()};
    cudl_buffer *buffers[ARRAYS];
    uint32_t from[ARRAYS];
    uint32_t step[ARRAYS];
    for (uint32_t i = 0; i < ARRAYS; i++) {
        from[i] = 1000 * i;
        step[i] = 1;
        buffers[i] = tie_counting(i, from[i]);
    }
    for (uint32_t turn = 0; turn < 5 * ARRAYS; turn++) {
        uint32_t out = turn % ARRAYS;
        uint32_t in = (turn * 7 + 3) % ARRAYS;
        assert_ok(mix(buffers[out], buffers[out], buffers[in], WORDS, 3, turn, streams[turn % 3]));
        from[out] = from[out] * 3 + from[in] + turn;
        step[out] = step[out] * 3 + step[in];
    }
    for (size_t i = 0; i < ARRAYS; i++)
        assert_holds(buffers[i], from[i], step[i]);
    assert_in_range(stats().peak_reserved, 1, sizeof host / 4);
    assert_in_range(stats().spills, 3 * ARRAYS, 10 * ARRAYS);
}

TEST(buffers_that_fit_together_run_however_the_pool_lies)
{
    assert_ok(cudl_target_set_memory_limit(target, BYTES + KIB));
    cudl_buffer *small = tie(host[0], KIB);
    cudl_buffer *large = tie(host[1], BYTES);
    assert_ok(fill_buffer(fill_kernel, small, KIB / 4, 4, NULL, NULL));
    assert_true(stats().reserved > KIB);
    assert_ok(mix(large, small, small, 1, 1, 0, NULL));
    assert_ok(cudl_buffer_use_on_host(large, CUDL_BUFFER_READ));
    assert_int_equal(host[1][0], 8);
}

TEST(buffers_that_cannot_fit_together_fail_and_lose_nothing)
{
    assert_ok(cudl_target_set_memory_limit(target, BYTES));
    cudl_buffer *first = tie_counting(0, 0);
    add(first, 6, NULL);
    assert_status(mix(first, first, tie(host[1], BYTES), WORDS, 1, 0, NULL),
                  CUDL_ERROR_OUT_OF_MEMORY);
    assert_contains(cudl_last_error(), "must fit together");
    assert_holds(first, 6, 1);
}

TEST(bad_buffers_are_refused)
{
    cudl_buffer *buffer;
    assert_status(cudl_buffer_create(target, NULL, 4, &buffer), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_buffer_create(target, host, SIZE_MAX, &buffer), CUDL_ERROR_TOO_LARGE);
    assert_status(cudl_buffer_use_on_host(tie(host, 4), 0), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_buffer_use_on_host(NULL, CUDL_BUFFER_READ), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_buffer_destroy(NULL));
}

TEST(destroying_writes_back_and_discarding_does_not)
{
    cudl_buffer *buffers[3];
    for (size_t i = 0; i < 3; i++) {
        buffers[i] = tie_counting(i, 0);
        add(buffers[i], 5, i ? lease() : NULL);
    }
    assert_ok(cudl_buffer_destroy(buffers[0]));
    assert_ok(cudl_buffer_discard(buffers[1]));
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_int_equal(host[0][WORDS - 1], WORDS + 4);
    assert_int_equal(host[1][WORDS - 1], WORDS - 1);
    assert_int_equal(host[2][WORDS - 1], WORDS + 4);
}

TEST(a_failed_destroy_keeps_the_results_and_leaves_the_array_alone)
{
    need_simulator();
    cudl_buffer *retried = tie_counting(0, 0);
    cudl_buffer *forgotten = tie_counting(1, 0);
    add(retried, 5, NULL);
    add(forgotten, 5, NULL);
    assert_ok(sim->inject("cuMemcpyDtoHAsync", 0, CUDL_ERROR_OPERATING_SYSTEM));
    assert_status(cudl_buffer_destroy(retried), CUDL_ERROR_OPERATING_SYSTEM);
    assert_contains(cudl_last_error(), "still on the device");
    assert_status(cudl_buffer_destroy(forgotten), CUDL_ERROR_OPERATING_SYSTEM);
    sim->clear_failures();
    assert_ok(cudl_buffer_destroy(retried));
    assert_int_equal(host[0][0], 5);
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_int_equal(host[1][0], 0);
}

TEST(buffers_may_overlap_only_while_no_kernel_writes_one)
{
    cudl_target *other;
    cudl_buffer *elsewhere;
    cudl_buffer *refused;
    cudl_buffer *first = tie_counting(0, 0);
    cudl_buffer *out = tie(host[2], BYTES);
    assert_ok(cudl_target_create(NULL, &other));
    assert_ok(cudl_buffer_create(other, &host[0][WORDS - 1], 8, &elsewhere));
    cudl_buffer *second = tie(host[0], BYTES);
    assert_ok(mix(out, first, second, WORDS, 1, 0, NULL));
    assert_holds(out, 0, 2);

    assert_status(fill_buffer(fill_kernel, first, WORDS, 9, NULL, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "overlap");
    assert_ok(cudl_buffer_destroy(second));
    assert_status(fill_buffer(fill_kernel, first, WORDS, 9, NULL, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_destroy(other));
    assert_ok(fill_buffer(fill_kernel, first, WORDS, 9, NULL, NULL));
    assert_status(cudl_buffer_create(target, &host[0][7], 1, &refused), CUDL_ERROR_INVALID_VALUE);
    tie(host[1], BYTES); /* it only touches both */
    assert_holds(first, 9, 1);
}

TEST(a_large_block_spills_little_more_than_its_size)
{
    enum {
        COUNT = 2048
    };
    static cudl_buffer *buffers[COUNT];
    uint64_t seed = 3;
    assert_ok(cudl_target_set_memory_limit(target, COUNT * KIB));
    for (size_t i = 0; i < COUNT; i++)
        buffers[i] = tie((char *)host + i * KIB, KIB);
    for (size_t i = 0; i < 2 * (size_t)COUNT; i++)
        assert_ok(fill_buffer(fill_kernel, buffers[i < COUNT ? i : next_random(&seed) % COUNT], 256,
                              0, NULL, NULL));
    assert_int_equal(stats().spills, 0);
    allocate(COUNT * KIB / 16, NULL); /* within a segment */
    assert_int_equal(stats().spills, COUNT / 16);
    allocate(COUNT * KIB / 4, NULL); /* larger than any segment */
    assert_in_range(stats().spills - COUNT / 16, COUNT / 4, COUNT / 4 + COUNT / 8);
}

TEST(a_cyclic_sweep_keeps_most_tiles_resident)
{
    cudl_buffer *tiles[16];
    cudl_buffer *weights = tie_counting(16, 0);
    assert_ok(cudl_target_set_memory_limit(target, (size_t)16 * BYTES));
    for (size_t i = 0; i < 16; i++)
        tiles[i] = tie_counting(i, 0);
    for (size_t turn = 0; turn < 48; turn++) {
        assert_ok(mix(tiles[turn % 16], tiles[turn % 16], weights, WORDS, 1, 0, NULL));
        add(tiles[turn % 16], 1, NULL);
    }
    assert_in_range(stats().uploads, 17, 24);
    for (size_t i = 0; i < 16; i++)
        assert_holds(tiles[i], 3, 4);
}

TEST(a_new_working_set_takes_over_after_a_sweep)
{
    cudl_buffer *tiles[16];
    assert_ok(cudl_target_set_memory_limit(target, (size_t)8 * BYTES));
    for (size_t i = 0; i < 16; i++)
        tiles[i] = tie_counting(i, 0);
    for (size_t turn = 0; turn < 48; turn++)
        add(tiles[turn % 16], 1, NULL);
    uint64_t uploads = stats().uploads;
    for (size_t turn = 0; turn < 120; turn++)
        add(tiles[turn % 6], 1, NULL);
    assert_in_range(stats().uploads - uploads, 0, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_chain_of_100_dispatches_makes_one_upload_and_one_download),
        TARGET_TEST(an_output_is_never_uploaded_and_an_input_never_downloaded),
        TARGET_TEST(each_host_write_is_uploaded_and_a_replacement_is_not_downloaded),
        TARGET_TEST(the_host_may_write_pinned_memory_only_after_its_upload),
        TARGET_TEST(dispatches_that_share_a_buffer_run_in_order_across_streams),
        TARGET_TEST(a_destroyed_buffer_keeps_its_memory_for_its_pending_readers),
        TARGET_TEST(the_least_recently_used_buffer_spills_and_returns),
        TARGET_TEST(an_idle_buffer_spills_before_an_older_busy_one_and_a_clean_one_is_not_copied),
        TARGET_TEST(a_working_set_of_four_times_the_limit_gives_exact_results),
        TARGET_TEST(buffers_that_fit_together_run_however_the_pool_lies),
        TARGET_TEST(buffers_that_cannot_fit_together_fail_and_lose_nothing),
        TARGET_TEST(bad_buffers_are_refused),
        TARGET_TEST(destroying_writes_back_and_discarding_does_not),
        TARGET_TEST(a_failed_destroy_keeps_the_results_and_leaves_the_array_alone),
        TARGET_TEST(buffers_may_overlap_only_while_no_kernel_writes_one),
        TARGET_TEST(a_large_block_spills_little_more_than_its_size),
        TARGET_TEST(a_cyclic_sweep_keeps_most_tiles_resident),
        TARGET_TEST(a_new_working_set_takes_over_after_a_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
