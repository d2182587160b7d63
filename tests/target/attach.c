/* Streams of the caller's that are attached to a target. */
#include "fixture.h"

static cudl_stream attached(void)
{
    cudl_stream stream = own_stream();
    assert_ok(cudl_target_attach_stream(target, stream));
    return stream;
}

static uint64_t records_for_a_free(cudl_stream stream)
{
    cudl_device_ptr block = allocate(KIB, stream);
    uint64_t before = sim->calls("cuEventRecord");
    assert_ok(cudl_target_free(target, block, stream));
    return sim->calls("cuEventRecord") - before;
}

TEST(a_free_records_no_event_until_the_last_detach)
{
    need_simulator();
    cudl_stream stream = attached();
    assert_ok(cudl_target_attach_stream(target, stream));
    assert_int_equal(records_for_a_free(stream), 0);
    assert_ok(cudl_target_detach_stream(target, stream));
    assert_int_equal(records_for_a_free(stream), 0);
    assert_ok(cudl_target_detach_stream(target, stream));
    assert_int_equal(records_for_a_free(stream), 1);
    assert_status(cudl_target_detach_stream(target, stream), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "is not attached");
}

TEST(a_stream_keeps_its_pending_blocks_across_both_calls)
{
    cudl_stream stream = own_stream();
    cudl_stream other = lease();
    cudl_device_ptr block = allocate(16 * MIB, stream);
    stall(stream);
    assert_ok(cudl_target_free(target, block, stream));
    assert_ok(cudl_target_attach_stream(target, stream));
    assert_int_equal(allocate(16 * MIB, stream), block);
    assert_ok(cudl_target_free(target, block, stream));
    assert_ok(cudl_target_detach_stream(target, stream));
    assert_int_not_equal(allocate(16 * MIB, other), block);
    assert_int_equal(allocate(16 * MIB, stream), block);
    resume();
}

TEST(a_detached_stream_may_be_destroyed_while_busy)
{
    cudl_stream old;
    assert_ok(cudl_target_set_memory_limit(target, 4 * KIB));
    assert_ok(driver->StreamCreate(&old, CUDL_STREAM_NON_BLOCKING));
    assert_ok(cudl_target_attach_stream(target, old));
    cudl_device_ptr block = free_while_busy(4 * KIB, old);
    assert_ok(cudl_target_detach_stream(target, old));
    assert_ok(driver->StreamDestroy_v2(old));
    assert_int_equal(overwrite_new_block(4 * KIB, attached()), block); /* perhaps the old handle */
}

TEST(another_stream_waits_for_an_attached_one)
{
    assert_ok(cudl_target_set_memory_limit(target, 4 * KIB));
    cudl_device_ptr block = free_while_busy(4 * KIB, attached());
    assert_int_equal(overwrite_new_block(4 * KIB, lease()), block);
}

TEST(destroying_the_target_waits_for_an_attached_stream_and_leaves_it)
{
    cudl_stream stream = attached();
    free_while_busy(4 * KIB, stream);
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_ok(driver->StreamQuery(stream));
}

TEST(default_and_leased_streams_stay_as_they_are)
{
    cudl_stream streams[] = {lease(), NULL, CUDL_STREAM_LEGACY, CUDL_STREAM_PER_THREAD};
    for (size_t i = 0; i < 4; i++) {
        assert_ok(cudl_target_attach_stream(target, streams[i]));
        if (sim)
            assert_int_equal(records_for_a_free(streams[i]), streams[i] == CUDL_STREAM_PER_THREAD);
        assert_ok(cudl_target_detach_stream(target, streams[i]));
    }
    assert_ok(cudl_target_release_stream(target, streams[0]));
    assert_status(cudl_target_release_stream(target, attached()), CUDL_ERROR_INVALID_VALUE);
}

static void refused_in_a_capture(cudl_status (*call)(cudl_target *, cudl_stream), cudl_stream on)
{
    cudl_graph graph;
    assert_ok(cudl_capture_begin(on, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    assert_status(call(target, on), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ok(cudl_capture_end(on, &graph));
    assert_ok(cudl_graph_destroy(graph));
    assert_ok(call(target, on));
}

TEST(a_capturing_stream_is_refused_and_left_whole)
{
    cudl_stream stream = own_stream();
    refused_in_a_capture(cudl_target_attach_stream, stream);
    free_while_busy(4 * KIB, stream);
    refused_in_a_capture(cudl_target_detach_stream, stream);
}

TEST(a_stream_is_detached_even_if_its_work_fails)
{
    need_simulator();
    cudl_stream stream = attached();
    free_while_busy(4 * KIB, stream);
    assert_ok(driver->StreamSynchronize(stream));
    assert_ok(sim->inject("cuEventRecord", 1, CUDL_ERROR_OPERATING_SYSTEM));
    assert_ok(sim->inject("cuStreamSynchronize", 1, CUDL_ERROR_OPERATING_SYSTEM));
    assert_status(cudl_target_detach_stream(target, stream), CUDL_ERROR_OPERATING_SYSTEM);
    assert_status(cudl_target_detach_stream(target, stream), CUDL_ERROR_INVALID_VALUE);
}

TEST(destroying_the_target_leaves_an_attached_streams_capture_whole)
{
    cudl_graph graph;
    cudl_stream stream = attached();
    assert_ok(cudl_target_free(target, allocate(KIB, stream), stream));
    assert_ok(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    cudl_status status = cudl_target_destroy(target);
    target = NULL;
    assert_ok(cudl_capture_end(stream, &graph));
    assert_ok(cudl_graph_destroy(graph));
    assert_status(status, CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_free_records_no_event_until_the_last_detach),
        TARGET_TEST(a_stream_keeps_its_pending_blocks_across_both_calls),
        TARGET_TEST(a_detached_stream_may_be_destroyed_while_busy),
        TARGET_TEST(another_stream_waits_for_an_attached_one),
        TARGET_TEST(destroying_the_target_waits_for_an_attached_stream_and_leaves_it),
        TARGET_TEST(default_and_leased_streams_stay_as_they_are),
        TARGET_TEST(a_capturing_stream_is_refused_and_left_whole),
        TARGET_TEST(a_stream_is_detached_even_if_its_work_fails),
        TARGET_TEST(destroying_the_target_leaves_an_attached_streams_capture_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
