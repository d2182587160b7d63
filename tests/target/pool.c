/* The memory pool. */
#include "fixture.h"

#include <pthread.h>

TEST(blocks_are_split_from_one_allocation_and_merge_again)
{
    cudl_stream stream = lease();
    cudl_device_ptr a = allocate(1, stream);
    cudl_device_ptr b = allocate(257, stream);
    cudl_device_ptr c = allocate(1024, stream);
    cudl_device_ptr end = allocate(256, stream);
    assert_int_equal(a % 256, 0);
    assert_int_equal(b - a, 256);
    assert_int_equal(c - b, 512);
    assert_int_equal(stats().in_use, 2048);
    assert_int_equal(stats().blocks, 4);
    assert_ok(cudl_target_free(target, a, stream));
    assert_ok(cudl_target_free(target, c, stream));
    assert_ok(cudl_target_free(target, b, stream));
    assert_int_equal(allocate(end - a, stream), a);
    assert_int_equal(stats().driver_allocations, 1);
}

TEST(a_block_is_reused_at_once_on_its_own_stream)
{
    cudl_stream streams[] = {lease(), own_stream(), NULL, CUDL_STREAM_PER_THREAD};
    for (size_t i = 0; i < 4; i++) {
        cudl_device_ptr block = free_while_busy(4 * KIB, streams[i]);
        uint64_t blocked = sim ? sim->count(CUDL_SIM_BLOCKED_CALLS) : 0;
        assert_int_equal(allocate(4 * KIB, streams[i]), block);
        assert_int_equal(sim ? sim->count(CUDL_SIM_BLOCKED_CALLS) : 0, blocked);
    }
}

TEST(another_stream_gets_a_block_only_after_the_pending_work)
{
    cudl_stream streams[] = {lease(), own_stream(), NULL};
    cudl_stream other = lease();
    for (size_t i = 0; i < 3; i++) {
        cudl_device_ptr block = allocate(16 * MIB, streams[i]);
        stall(streams[i]);
        assert_ok(cudl_target_free(target, block, streams[i]));
        assert_int_not_equal(allocate(16 * MIB, other), block);
        resume();
        assert_int_equal(allocate(16 * MIB, other), block);
    }
}

TEST(at_the_limit_another_stream_waits_for_the_block_on_the_device)
{
    cudl_stream first = lease();
    cudl_stream second = lease();
    assert_ok(cudl_target_set_memory_limit(target, 64 * KIB));
    cudl_device_ptr block = free_while_busy(64 * KIB, first);
    assert_int_equal(overwrite_new_block(64 * KIB, second), block);
    assert_int_equal(stats().driver_allocations, 1);
}

TEST(a_block_that_is_passed_on_unused_still_waits_for_its_last_reader)
{
    cudl_stream first = lease();
    cudl_stream second = lease();
    cudl_device_ptr block = free_while_busy(4 * KIB, first);
    assert_int_equal(allocate(4 * KIB, first), block);
    assert_ok(cudl_target_free(target, block, second));
    assert_int_equal(overwrite_new_block(4 * KIB, second), block);
}

TEST(a_recycled_handle_is_not_taken_for_the_old_stream)
{
    cudl_stream old;
    assert_ok(driver->StreamCreate(&old, CUDL_STREAM_NON_BLOCKING));
    free_while_busy(4 * KIB, old);
    assert_ok(driver->StreamDestroy_v2(old));
    cudl_stream recycled = own_stream();
    if (sim)
        assert_ptr_equal(recycled, old);
    overwrite_new_block(4 * KIB, recycled);
}

static void *overwrite_on_own_thread(void *result)
{
    cudl_device_ptr block;
    cudl_status *status = result;
    *status = cudl_target_allocate(target, 4 * KIB, CUDL_STREAM_PER_THREAD, &block);
    *status |= fill(block, 4 * KIB, 1000, CUDL_STREAM_PER_THREAD);
    *status |= cudl_context_set_current(context);
    *status |= driver->StreamSynchronize(CUDL_STREAM_PER_THREAD);
    return NULL;
}

TEST(the_per_thread_handle_is_not_taken_for_one_stream)
{
    free_while_busy(4 * KIB, CUDL_STREAM_PER_THREAD);
    pthread_t thread;
    cudl_status status;
    assert_int_equal(pthread_create(&thread, NULL, overwrite_on_own_thread, &status), 0);
    pthread_join(thread, NULL);
    assert_ok(status);
}

TEST(a_stream_that_is_never_idle_still_gives_its_blocks_back)
{
    need_simulator();
    cudl_stream producer = lease();
    cudl_stream consumer = own_stream();
    for (int i = 0; i < 200; i++) {
        assert_ok(linger(consumer, 0));
        assert_ok(cudl_target_free(target, allocate(MIB, producer), consumer));
        while (sim->count(CUDL_SIM_PENDING) > 6)
            sim->step(NULL, 1);
    }
    assert_in_range(stats().reserved, MIB, 16 * MIB);
}

TEST(the_limit_holds_and_the_error_names_it)
{
    assert_ok(cudl_target_set_memory_limit(target, 3 * MIB));
    allocate(2 * MIB, NULL);
    allocate(MIB, NULL);
    cudl_device_ptr address = 1;
    assert_status(cudl_target_allocate(target, 1, NULL, &address), CUDL_ERROR_OUT_OF_MEMORY);
    assert_contains(cudl_last_error(), "cudl_target_allocate: there is no room for 1 bytes");
    assert_contains(cudl_last_error(), "its limit is 3145728");
    assert_int_equal(address, 0);
    assert_int_equal(stats().peak_reserved, 3 * MIB);
    assert_ok(cudl_target_set_memory_limit(target, 0));
    allocate(1, NULL);
    assert_status(cudl_target_allocate(target, SIZE_MAX, NULL, &address), CUDL_ERROR_OUT_OF_MEMORY);
}

TEST(pending_blocks_are_released_before_the_limit_is_reported)
{
    assert_ok(cudl_target_set_memory_limit(target, 4 * MIB));
    free_while_busy(2 * MIB, lease());
    free_while_busy(MIB, own_stream());
    allocate(4 * MIB, NULL);
    assert_int_equal(stats().reserved, 4 * MIB);
}

TEST(idle_blocks_are_released_before_a_full_device_is_reported)
{
    need_simulator();
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_get_info(target, &info));
    assert_ok(sim->set_memory(0, sim->count(CUDL_SIM_DEVICE_BYTES) + 40 * MIB));
    assert_ok(cudl_target_free(target, allocate(20 * MIB, NULL), NULL));
    allocate(30 * MIB, NULL);
    allocate(4 * MIB, NULL); /* less than the pool would like to grow by */
    cudl_device_ptr address;
    assert_status(cudl_target_allocate(target, 8 * MIB, NULL, &address), CUDL_ERROR_OUT_OF_MEMORY);
    assert_ok(sim->set_memory(0, info.properties->total_memory));
}

TEST(many_blocks_of_one_size_reserve_little_more_than_they_use)
{
    for (size_t count = 1; count <= 40; count++) {
        allocate(9 * MIB, NULL);
        assert_in_range(stats().reserved, count * 9 * MIB, (count * 10 + 9) * MIB);
    }
}

TEST(trim_keeps_what_is_asked_for_and_what_is_live)
{
    cudl_device_ptr blocks[3];
    for (size_t i = 0; i < 3; i++)
        blocks[i] = allocate(16 * MIB, NULL);
    assert_ok(cudl_target_free(target, blocks[0], NULL));
    assert_ok(cudl_target_free(target, blocks[1], NULL));
    assert_ok(cudl_target_trim(target, 32 * MIB));
    assert_int_equal(stats().reserved, 32 * MIB);
    assert_ok(cudl_target_trim(target, 0));
    assert_int_equal(stats().reserved, 16 * MIB);
    assert_int_equal(stats().peak_in_use, 48 * MIB);
    assert_ok(cudl_target_reset_peaks(target));
    assert_int_equal(stats().peak_in_use, 16 * MIB);
    assert_int_equal(stats().peak_reserved, 16 * MIB);
}

TEST(a_double_or_foreign_free_is_an_error)
{
    cudl_device_ptr foreign;
    assert_ok(driver->MemAlloc_v2(&foreign, 256));
    cudl_device_ptr block = allocate(1024, NULL);
    assert_status(cudl_target_free(target, foreign, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_target_free(target, block + 256, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_free(target, block, NULL));
    assert_status(cudl_target_free(target, block, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "freed already");
    assert_ok(driver->MemFree_v2(foreign));

    static uint32_t word;
    assert_ok(fill_buffer(fill_kernel, tie(&word, 4), 1, 0, CUDL_STREAM_LEGACY, NULL));
    assert_status(cudl_target_free(target, block, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_int_equal(allocate(0, NULL), 0);
    assert_ok(cudl_target_free(target, 0, NULL));
}

TEST(a_stream_of_another_context_is_refused)
{
    cudl_context other;
    cudl_stream stream;
    cudl_device_ptr address;
    assert_ok(cudl_context_create(0, 0, &other));
    assert_ok(cudl_context_push(other));
    assert_ok(driver->StreamCreate(&stream, 0));
    assert_status(cudl_target_allocate(target, 1, stream, &address), CUDL_ERROR_INVALID_CONTEXT);
    assert_ok(cudl_context_destroy(other));
}

TEST(ever_larger_blocks_reserve_at_most_twice_the_peak)
{
    for (int waits = 0; waits < 2; waits++) {
        for (size_t bytes = 32 * MIB; bytes < 120 * MIB; bytes += MIB) {
            assert_ok(cudl_target_free(target, allocate(bytes, NULL), NULL));
            if (waits)
                assert_ok(cudl_target_synchronize(target));
            assert_in_range(stats().peak_reserved, bytes, 2 * stats().peak_in_use);
        }
        assert_ok(cudl_target_trim(target, 0));
        assert_ok(cudl_target_reset_peaks(target));
    }
}

TEST(one_targets_idle_memory_serves_another)
{
    need_simulator();
    cudl_target *other;
    cudl_device_ptr address;
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_get_info(target, &info));
    assert_ok(cudl_target_create(NULL, &other));
    assert_ok(sim->set_memory(0, sim->count(CUDL_SIM_DEVICE_BYTES) + 40 * MIB));
    free_while_busy(30 * MIB, lease());
    assert_ok(cudl_target_allocate(other, 30 * MIB, NULL, &address));
    assert_int_equal(stats().reserved, 0);
    assert_status(cudl_target_allocate(target, 30 * MIB, NULL, &address), CUDL_ERROR_OUT_OF_MEMORY);
    assert_ok(cudl_target_destroy(other));
    assert_ok(sim->set_memory(0, info.properties->total_memory));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(blocks_are_split_from_one_allocation_and_merge_again),
        TARGET_TEST(a_block_is_reused_at_once_on_its_own_stream),
        TARGET_TEST(another_stream_gets_a_block_only_after_the_pending_work),
        TARGET_TEST(at_the_limit_another_stream_waits_for_the_block_on_the_device),
        TARGET_TEST(a_block_that_is_passed_on_unused_still_waits_for_its_last_reader),
        TARGET_TEST(a_recycled_handle_is_not_taken_for_the_old_stream),
        TARGET_TEST(the_per_thread_handle_is_not_taken_for_one_stream),
        TARGET_TEST(a_stream_that_is_never_idle_still_gives_its_blocks_back),
        TARGET_TEST(the_limit_holds_and_the_error_names_it),
        TARGET_TEST(pending_blocks_are_released_before_the_limit_is_reported),
        TARGET_TEST(idle_blocks_are_released_before_a_full_device_is_reported),
        TARGET_TEST(many_blocks_of_one_size_reserve_little_more_than_they_use),
        TARGET_TEST(trim_keeps_what_is_asked_for_and_what_is_live),
        TARGET_TEST(a_double_or_foreign_free_is_an_error),
        TARGET_TEST(a_stream_of_another_context_is_refused),
        TARGET_TEST(ever_larger_blocks_reserve_at_most_twice_the_peak),
        TARGET_TEST(one_targets_idle_memory_serves_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
