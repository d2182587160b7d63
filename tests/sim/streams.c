#include "fixture.h"

#include <stdatomic.h>

static cudl_stream new_stream(unsigned flags)
{
    cudl_stream made;
    assert_ok(cu->StreamCreate(&made, flags));
    return made;
}

static cudl_event new_event(unsigned flags)
{
    cudl_event made;
    assert_ok(cu->EventCreate(&made, flags));
    return made;
}

TEST(streams_and_events_check_their_arguments)
{
    cudl_stream made;
    cudl_event event;
    int priority;
    float milliseconds;
    expect(cu->StreamCreate(&made, 2), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->StreamCreateWithPriority(&made, 0, -99));
    expect_ok(cu->StreamGetPriority(made, &priority));
    expect(priority, -5);
    expect(cu->StreamDestroy_v2(NULL), CUDL_ERROR_INVALID_HANDLE);
    expect(cu->StreamDestroy_v2(CUDL_STREAM_LEGACY), CUDL_ERROR_INVALID_HANDLE);
    expect(cu->EventCreate(&event, CUDL_EVENT_INTERPROCESS), CUDL_ERROR_INVALID_VALUE);
    expect(cu->EventDestroy_v2(NULL), CUDL_ERROR_INVALID_HANDLE);
    expect(cu->EventQuery(NULL), CUDL_ERROR_INVALID_HANDLE);
    if (driver_is_simulated() || driver_version() < 13010) /* the real 13.2 driver takes NULL */
        expect(cu->LaunchHostFunc(stream, NULL, NULL), CUDL_ERROR_INVALID_VALUE);
    event = new_event(0);
    expect_ok(cu->EventQuery(event));
    expect_ok(cu->StreamWaitEvent(stream, event, 0));
    expect(cu->StreamWaitEvent(stream, event, 1), CUDL_ERROR_ILLEGAL_STATE);
    expect(cu->EventRecordWithFlags(event, stream, 1), CUDL_ERROR_ILLEGAL_STATE);
    expect(cu->EventElapsedTime(&milliseconds, event, event), CUDL_ERROR_INVALID_HANDLE);
    event = new_event(CUDL_EVENT_DISABLE_TIMING);
    expect_ok(cu->EventRecord(event, stream));
    expect_ok(cu->EventSynchronize(event));
    expect(cu->EventElapsedTime(&milliseconds, event, event), CUDL_ERROR_INVALID_HANDLE);
}

TEST(an_event_orders_two_streams)
{
    cudl_stream other = new_stream(CUDL_STREAM_NON_BLOCKING);
    cudl_event start = new_event(0);
    cudl_event end = new_event(0);
    float milliseconds = -1;
    expect_ok(cu->EventRecord(start, stream));
    close_gate(stream);
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(cu->EventRecord(end, stream));
    expect_ok(cu->StreamWaitEvent(other, end, 0));
    expect_ok(launch_scale(other, 0, 2));
    expect(cu->StreamQuery(other), CUDL_ERROR_NOT_READY);
    expect(cu->EventElapsedTime(&milliseconds, start, end), CUDL_ERROR_NOT_READY);
    open_gate();
    expect_ok(cu->StreamSynchronize(other));
    expect_ok(cu->EventElapsedTime(&milliseconds, start, end));
    expect(milliseconds > 0, true);
    expect(cell(0), 12);
}

TEST(the_legacy_stream_joins_blocking_streams_alone)
{
    cudl_stream apart = new_stream(CUDL_STREAM_NON_BLOCKING);
    cudl_stream blocking = new_stream(0);
    close_gate(stream);
    expect_ok(launch_scale(stream, 0, 1));
    expect(cu->StreamQuery(NULL), CUDL_ERROR_NOT_READY);
    expect_ok(cu->StreamQuery_ptsz(NULL));
    expect_ok(launch_scale(NULL, 0, 2));
    expect_ok(launch_scale(CUDL_STREAM_PER_THREAD, 0, 3));
    expect_ok(launch_scale(blocking, 1, 4));
    expect_ok(launch_scale(apart, 2, 5));
    expect_ok(cu->StreamSynchronize(apart));
    expect(cu->StreamQuery(blocking), CUDL_ERROR_NOT_READY);
    open_gate();
    expect(cell(0), 123);
}

TEST(a_destroyed_stream_finishes_its_work)
{
    cudl_stream brief = new_stream(0);
    close_gate(brief);
    expect_ok(launch_scale(brief, 0, 7));
    expect_ok(cu->StreamDestroy_v2(brief));
    expect_ok(cu->StreamQuery(new_stream(0)));
    open_gate();
    expect(cell(0), 7);
}

TEST(a_pageable_source_is_read_at_once_and_a_pinned_one_in_order)
{
    unsigned *pinned;
    unsigned pageable = 5;
    assert_ok(cu->MemAllocHost_v2((void **)&pinned, sizeof *pinned));
    *pinned = 5;
    close_gate(stream);
    expect_ok(cu->MemcpyHtoDAsync_v2(cells, &pageable, 4, stream));
    expect_ok(cu->MemcpyHtoDAsync_v2(cells + 4, pinned, 4, stream));
    pageable = *pinned = 6;
    open_gate();
    expect_ok(cu->MemcpyDtoHAsync_v2(&pageable, cells, 4, stream));
    expect(pageable, 5);
    expect(cell(1), 6);
}

TEST(a_stream_waits_for_a_value_that_another_writes)
{
    cudl_stream other = new_stream(CUDL_STREAM_NON_BLOCKING);
    expect(cu->StreamWaitValue32_v2(stream, cells + 2, 1, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->StreamWaitValue32_v2(stream, cells, 1, 4), CUDL_ERROR_INVALID_VALUE);
    expect(cu->StreamWaitValue32_v2(stream, 0, 1, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->StreamWriteValue32_v2(stream, cells, 0, CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(launch_scale(stream, 4, 0));
    expect_ok(cu->StreamWaitValue32_v2(stream, cells, 3, CUDL_STREAM_WAIT_VALUE_GEQ));
    expect_ok(launch_scale(stream, 0, 4));
    expect_ok(cu->StreamWriteValue32_v2(other, cells, 2, 0));
    expect_ok(cu->StreamSynchronize(other));
    expect(cu->StreamQuery(stream), CUDL_ERROR_NOT_READY);
    expect_ok(cu->MemsetD32Async(cells, 5, 1, other));
    expect_ok(cu->StreamSynchronize(stream));
    expect(cell(0), 54);
}

static void note_status(void *user)
{
    cudl_device_ptr address;
    *(atomic_int *)user = cu->MemAlloc_v2(&address, 4);
}

TEST(a_host_function_starts_unasked_and_may_not_call_the_driver)
{
    static atomic_int status = -1;
    expect_ok(cu->LaunchHostFunc(stream, note_status, &status));
    while (status == -1)
        continue;
    expect(status, CUDL_ERROR_NOT_PERMITTED);
}

TEST(a_batch_names_the_copy_that_is_wrong)
{
    cudl_device_ptr to[] = {cells + 4, cells + 8};
    cudl_device_ptr from[] = {cells, cells};
    size_t sizes[] = {4, 1 << 30};
    size_t start = 0;
    size_t failed = 0;
    struct cudli_copy_attributes attributes = {.order = CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    expect_ok(launch_scale(stream, 0, 3));
    expect(cu->MemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, &failed, stream),
           CUDL_ERROR_INVALID_VALUE);
    expect(failed, 1);
    sizes[1] = 4;
    expect(cu->MemcpyBatchAsync_v2(to, from, sizes, 2, &attributes, &start, 1, NULL),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemcpyBatchAsync_v2(to, from, sizes, 2, &attributes, &start, 1, stream));
    expect(cell(1) + cell(2), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(streams_and_events_check_their_arguments),
        CASE(an_event_orders_two_streams),
        CASE(the_legacy_stream_joins_blocking_streams_alone),
        CASE(a_destroyed_stream_finishes_its_work),
        CASE(a_pageable_source_is_read_at_once_and_a_pinned_one_in_order),
        CASE(a_stream_waits_for_a_value_that_another_writes),
        CASE(a_host_function_starts_unasked_and_may_not_call_the_driver),
        CASE(a_batch_names_the_copy_that_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
