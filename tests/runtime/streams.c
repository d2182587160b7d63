#include "behaviour.h"

#include "base/process.h"

#include <stdatomic.h>

static atomic_bool gate_is_open;

/* Gives up in the end, so that a failed test does not hang the rest. */
static void wait_at_gate(void *passed)
{
    uint64_t deadline = cudli_clock_ns() + 3000000000;
    while (!gate_is_open && cudli_clock_ns() < deadline)
        continue;
    *(bool *)passed = true;
}

TEST(a_stream_has_its_flags_and_priority)
{
    cudl_stream stream;
    unsigned flags = 0;
    int priority = 0;
    assert_ok(cudl_runtime_stream_create(runtime, CUDL_STREAM_NON_BLOCKING, -1, &stream));
    if (!mock) {
        assert_ok(cudl_stream_get_flags(stream, &flags));
        assert_ok(cudl_stream_get_priority(stream, &priority));
    }
    assert_int_equal(mock ? mock->flags : flags, CUDL_STREAM_NON_BLOCKING);
    assert_int_equal(mock ? mock->priority : priority, -1);
    assert_ok(cudl_runtime_stream_destroy(runtime, stream));
}

static void assert_done(cudl_stream stream, cudl_event event, bool expected)
{
    int code;
    bool done = !expected;
    assert_ok(cudl_runtime_error_take(runtime, &code));
    assert_ok(cudl_runtime_stream_query(runtime, stream, &done));
    assert_int_equal(done, expected);
    assert_ok(cudl_runtime_event_query(runtime, event, &done));
    assert_int_equal(done, expected);
    assert_ok(cudl_runtime_error_peek(runtime, &code));
    assert_int_equal(code, 0);
}

TEST(pending_work_is_no_error_and_holds_up_a_stream_that_waits)
{
    static bool passed;
    cudl_stream first;
    cudl_stream second;
    cudl_event start;
    cudl_event end;
    float milliseconds;
    assert_ok(cudl_runtime_stream_create(runtime, 0, 0, &first));
    assert_ok(cudl_runtime_stream_create(runtime, 0, 0, &second));
    assert_ok(cudl_runtime_event_create(runtime, 0, &start));
    assert_ok(cudl_runtime_event_create(runtime, 0, &end));
    assert_ok(cudl_runtime_event_record(runtime, start, first));
    assert_ok(cudl_runtime_stream_add_host_function(runtime, first, wait_at_gate, &passed));
    assert_ok(cudl_runtime_event_record(runtime, end, first));
    assert_on_mock(mock->stream == first && mock->event == end);
    assert_ok(cudl_runtime_stream_wait_event(runtime, second, end));
    assert_on_mock(mock->stream == second);
    assert_done(second, end, false);
    assert_status(cudl_runtime_event_get_elapsed(runtime, start, end, &milliseconds),
                  CUDL_ERROR_NOT_READY);

    gate_is_open = true;
    assert_ok(cudl_runtime_event_synchronize(runtime, end));
    assert_true(passed);
    assert_ok(cudl_runtime_stream_synchronize(runtime, second));
    assert_done(second, end, true);
    assert_ok(cudl_runtime_event_get_elapsed(runtime, start, end, &milliseconds));
    assert_true(milliseconds > 0);
    assert_ok(cudl_runtime_event_destroy(runtime, start));
    assert_ok(cudl_runtime_event_destroy(runtime, end));
    assert_ok(cudl_runtime_stream_destroy(runtime, first));
    assert_ok(cudl_runtime_stream_destroy(runtime, second));
}

TEST(synchronising_the_device_runs_what_is_pending)
{
    static bool passed;
    gate_is_open = true;
    assert_ok(cudl_runtime_stream_add_host_function(runtime, NULL, wait_at_gate, &passed));
    assert_ok(cudl_runtime_device_synchronize(runtime));
    assert_true(passed);
}

TEST(an_event_for_other_processes_needs_no_second_flag)
{
    cudl_event event;
    assert_ok(cudl_runtime_event_create(runtime, CUDL_EVENT_INTERPROCESS, &event));
    assert_on_mock(mock->flags == (CUDL_EVENT_INTERPROCESS | CUDL_EVENT_DISABLE_TIMING));
    assert_ok(cudl_runtime_event_destroy(runtime, event));
}

size_t stream_tests(struct CMUnitTest *tests)
{
    const struct CMUnitTest own[] = {
        cmocka_unit_test(a_stream_has_its_flags_and_priority),
        cmocka_unit_test(pending_work_is_no_error_and_holds_up_a_stream_that_waits),
        cmocka_unit_test(synchronising_the_device_runs_what_is_pending),
        cmocka_unit_test(an_event_for_other_processes_needs_no_second_flag),
    };
    return GIVE_TESTS(tests, own);
}
