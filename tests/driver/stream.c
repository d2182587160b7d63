/* Streams and events. */
#include "fixture.h"

static bool stream_is_done(cudl_stream stream)
{
    bool done;
    assert_ok(cudl_stream_query(stream, &done));
    return done;
}

static bool event_is_done(cudl_event event)
{
    bool done;
    assert_ok(cudl_event_query(event, &done));
    return done;
}

TEST(a_stream_keeps_its_flags_context_and_clamped_priority)
{
    int least, greatest, priority;
    unsigned flags;
    cudl_context context;
    cudl_stream stream;
    assert_ok(cudl_context_get_priority_range(NULL, &least, &greatest));
    assert_true(greatest < least);
    assert_ok(cudl_stream_create(CUDL_STREAM_NON_BLOCKING, -1000, &stream));
    assert_ok(cudl_stream_get_priority(stream, &priority));
    assert_int_equal(priority, greatest);
    assert_ok(cudl_stream_get_flags(stream, &flags));
    assert_int_equal(flags, CUDL_STREAM_NON_BLOCKING);
    assert_ok(cudl_stream_get_context(stream, &context));
    assert_ptr_equal(context, given.context);
    assert_ok(cudl_stream_destroy(stream));
    assert_invalid(cudl_stream_create(0x100, 0, &stream), "0x100");
}

TEST(all_three_default_streams_run_work)
{
    const cudl_stream streams[] = {NULL, CUDL_STREAM_LEGACY, CUDL_STREAM_PER_THREAD};
    for (unsigned i = 0; i < COUNT(streams); i++) {
        cudl_launch_config config = adding(1);
        assert_ok(cudl_launch(&config, streams[i]));
        assert_ok(cudl_stream_synchronize(streams[i]));
        assert_true(stream_is_done(streams[i]));
        assert_int_equal(word_at(given.words), i + 1);
    }
    assert_refused(cudl_stream_destroy(CUDL_STREAM_PER_THREAD), CUDL_ERROR_INVALID_HANDLE,
                   "default stream");
}

TEST(pending_work_is_false_and_no_error)
{
    cudl_event event;
    assert_ok(cudl_event_create(0, &event));
    assert_true(event_is_done(event));
    hold(given.stream);
    assert_ok(cudl_event_record(event, given.stream));
    assert_false(stream_is_done(given.stream));
    assert_false(event_is_done(event));
    let_go();
    assert_ok(cudl_event_synchronize(event));
    assert_true(event_is_done(event));
    assert_ok(cudl_event_destroy(event));
}

TEST(one_stream_waits_for_another)
{
    cudl_stream other;
    cudl_event event;
    assert_ok(cudl_stream_create(CUDL_STREAM_NON_BLOCKING, 0, &other));
    assert_ok(cudl_event_create(CUDL_EVENT_DISABLE_TIMING, &event));
    hold(given.stream);
    assert_ok(cudl_event_record(event, given.stream));
    assert_ok(cudl_stream_wait_event(other, event));
    assert_ok(cudl_event_record(event, other));
    assert_false(event_is_done(event));
    let_go();
    assert_ok(cudl_stream_synchronize(other));
    assert_true(event_is_done(event));
    assert_ok(cudl_event_destroy(event));
    assert_ok(cudl_stream_destroy(other));
}

static void multiply(cudl_stream stream, cudl_status status, void *number)
{
    if (stream == given.stream && status == CUDL_SUCCESS)
        *(int *)number *= 10;
}

TEST(host_functions_and_callbacks_run_in_order)
{
    int number = 0;
    assert_ok(cudl_stream_add_host_function(given.stream, count_call, &number));
    assert_ok(cudl_stream_add_callback(given.stream, multiply, &number));
    assert_ok(cudl_stream_add_host_function(given.stream, count_call, &number));
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_int_equal(number, 11);
}

TEST(events_time_the_work_between_them)
{
    cudl_event start, end;
    float milliseconds;
    cudl_launch_config config = adding(1);
    assert_ok(cudl_event_create(0, &start));
    assert_ok(cudl_event_create(CUDL_EVENT_BLOCKING_SYNC, &end));
    assert_refused(cudl_event_get_elapsed(start, end, &milliseconds), CUDL_ERROR_INVALID_HANDLE,
                   "recorded");
    assert_ok(cudl_launch(&config, given.stream));
    assert_ok(cudl_event_record(start, given.stream));
    hold(given.stream);
    assert_ok(cudl_launch(&config, given.stream));
    assert_ok(cudl_event_record(end, given.stream));
    assert_status(cudl_event_get_elapsed(start, end, &milliseconds), CUDL_ERROR_NOT_READY);
    let_go();
    assert_ok(cudl_event_synchronize(end));
    assert_ok(cudl_event_get_elapsed(start, end, &milliseconds));
    assert_true(milliseconds > 0);
    assert_ok(cudl_event_destroy(start));
    assert_ok(cudl_event_destroy(end));
}

TEST(a_stream_waits_for_a_32_bit_value)
{
    if (!has_feature(CUDL_FEATURE_STREAM_VALUES_32)) {
        assert_refused(cudl_stream_write_value32(NULL, given.words, 7, 0), CUDL_ERROR_NOT_SUPPORTED,
                       "NVreg_EnableStreamMemOPs");
        return;
    }
    assert_ok(cudl_stream_wait_value32(given.stream, given.words, 7, CUDL_STREAM_WAIT_VALUE_EQ));
    assert_ok(cudl_stream_write_value32(given.stream, given.words + 4, 8,
                                        CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER));
    bool early = stream_is_done(given.stream);
    assert_ok(cudl_stream_write_value32(NULL, given.words, 7, 0));
    assert_false(early);
    assert_int_equal(word_at(given.words + 4), 8);
}

TEST(a_stream_waits_for_a_64_bit_value)
{
    const uint64_t value = 5ULL << 32;
    if (!has_feature(CUDL_FEATURE_STREAM_VALUES_64)) {
        assert_refused(cudl_stream_write_value64(NULL, given.words, value, 0),
                       CUDL_ERROR_NOT_SUPPORTED, "64-bit");
        return;
    }
    assert_ok(
        cudl_stream_wait_value64(given.stream, given.words, value, CUDL_STREAM_WAIT_VALUE_EQ));
    assert_ok(cudl_stream_write_value64(given.stream, given.words + 8, 2 * value, 0));
    bool early = stream_is_done(given.stream);
    assert_ok(cudl_stream_write_value64(NULL, given.words, value, 0));
    assert_false(early);
    assert_int_equal(word_at(given.words + 12), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_stream_keeps_its_flags_context_and_clamped_priority),
        CASE(all_three_default_streams_run_work),
        CASE(pending_work_is_false_and_no_error),
        CASE(one_stream_waits_for_another),
        CASE(host_functions_and_callbacks_run_in_order),
        CASE(events_time_the_work_between_them),
        CASE(a_stream_waits_for_a_32_bit_value),
        CASE(a_stream_waits_for_a_64_bit_value),
    };
    return RUN(tests);
}
