/* Leases of streams and events. */
#include "fixture.h"

TEST(leases_are_exclusive_and_the_stream_pool_grows)
{
    cudl_stream streams[40];
    for (size_t i = 0; i < 40; i++) {
        streams[i] = lease();
        for (size_t j = 0; j < i; j++)
            assert_ptr_not_equal(streams[i], streams[j]);
    }
    for (size_t i = 0; i < 40; i++)
        assert_ok(cudl_target_release_stream(target, streams[i]));
    for (size_t i = 0; i < 40; i++)
        assert_ptr_equal(lease(), streams[i]);
    assert_int_equal(stats().streams, 40);
}

TEST(a_busy_stream_is_released_at_once_and_leased_again_when_idle)
{
    cudl_stream busy = lease();
    stall(busy);
    assert_ok(cudl_target_release_stream(target, busy));
    assert_status(driver->StreamQuery(busy), CUDL_ERROR_NOT_READY);
    cudl_stream second = lease();
    assert_ptr_not_equal(second, busy);
    assert_ok(cudl_target_release_stream(target, second));
    assert_ptr_equal(lease(), second);
    resume();
    assert_ptr_equal(lease(), busy);
}

TEST(only_a_lease_can_be_released)
{
    cudl_stream stream = lease();
    assert_ok(cudl_target_release_stream(target, stream));
    assert_status(cudl_target_release_stream(target, stream), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "is not on lease");
    assert_status(cudl_target_release_stream(target, own_stream()), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_target_release_stream(target, CUDL_STREAM_LEGACY), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_release_stream(target, NULL));
}

TEST(events_are_pooled)
{
    cudl_event first;
    cudl_event second;
    cudl_event again;
    assert_ok(cudl_target_acquire_event(target, &first));
    assert_ok(cudl_target_acquire_event(target, &second));
    assert_ptr_not_equal(first, second);
    assert_ok(driver->EventRecord(first, lease()));
    assert_ok(cudl_target_release_event(target, first));
    assert_status(cudl_target_release_event(target, first), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_acquire_event(target, &again));
    assert_ptr_equal(again, first);
}

TEST(one_stream_waits_for_another_on_the_device)
{
    cudl_stream producer = lease();
    cudl_stream waiter = lease();
    cudl_device_ptr block = allocate(KIB, producer);
    stall(producer);
    assert_ok(fill(block, KIB, 77, producer));
    assert_ok(cudl_target_order_streams(target, waiter, producer));
    assert_status(driver->StreamQuery(producer), CUDL_ERROR_NOT_READY);
    assert_ok(verify(block, KIB, 77, waiter));
    if (sim)
        assert_ok(driver->StreamSynchronize(waiter));
    resume();
}

TEST(synchronising_waits_for_raw_work_on_a_released_stream)
{
    cudl_stream stream = lease();
    assert_ok(linger(stream, 20000000));
    assert_ok(cudl_target_release_stream(target, stream));
    assert_ok(cudl_target_synchronize(target));
    assert_ok(driver->StreamQuery(stream));
}

TEST(many_busy_streams_cost_a_bounded_number_of_calls_each)
{
    need_simulator();
    enum {
        STREAMS = 300
    };
    cudl_device_ptr block = allocate(4, NULL);
    uint64_t calls = sim->calls(NULL);
    for (size_t i = 0; i < STREAMS; i++) {
        cudl_stream leased = lease();
        cudl_stream external;
        assert_ok(fill(block, 4, 0, leased));
        assert_ok(cudl_target_release_stream(target, leased));
        assert_ok(driver->StreamCreate(&external, CUDL_STREAM_NON_BLOCKING));
        assert_ok(fill(block, 4, 0, external));
        assert_ok(driver->StreamDestroy_v2(external));
    }
    assert_in_range(sim->calls(NULL) - calls, STREAMS, 60 * STREAMS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(leases_are_exclusive_and_the_stream_pool_grows),
        TARGET_TEST(a_busy_stream_is_released_at_once_and_leased_again_when_idle),
        TARGET_TEST(only_a_lease_can_be_released),
        TARGET_TEST(events_are_pooled),
        TARGET_TEST(one_stream_waits_for_another_on_the_device),
        TARGET_TEST(synchronising_waits_for_raw_work_on_a_released_stream),
        TARGET_TEST(many_busy_streams_cost_a_bounded_number_of_calls_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
