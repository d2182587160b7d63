/* The target while a stream captures a graph. */
#include "target/state.h"

#include "fixture.h"

#include <time.h>

static void keeps_blocks_for_the_graph(cudl_stream stream)
{
    cudl_stream other = lease();
    uint64_t id = begin_capture(stream);
    cudl_device_ptr block = allocate(4 * KIB, stream);
    assert_ok(fill(block, 4 * KIB, 5, stream));
    assert_ok(verify(block, 4 * KIB, 5, stream));
    assert_ok(cudl_target_free(target, block, stream));
    assert_int_not_equal(allocate(4 * KIB, other), block);
    assert_int_equal(allocate(4 * KIB, stream), block);
    assert_ok(cudl_target_free(target, block, stream));
    assert_status(cudl_target_free(target, block, stream), CUDL_ERROR_INVALID_VALUE);
    cudl_graph_exec exec = end_capture(stream);

    assert_ok(cudl_graph_exec_launch(exec, stream));
    assert_ok(cudl_target_synchronize(target));
    assert_ok(cudl_target_trim(target, 0));
    assert_int_not_equal(allocate(4 * KIB, stream), block);
    assert_ok(cudl_graph_exec_launch(exec, stream));
    assert_ok(cudl_target_release_capture(target, id + 1, stream));
    assert_int_equal(stats().held_for_graphs, 4 * KIB);
    assert_ok(cudl_target_release_capture(target, id, stream));
    assert_int_equal(stats().held_for_graphs, 0);
    assert_int_equal(allocate(4 * KIB, stream), block);
    assert_ok(cudl_graph_exec_destroy(exec));
}

TEST(a_block_captured_on_a_leased_stream_goes_to_no_one_else)
{
    keeps_blocks_for_the_graph(lease());
}

TEST(a_block_captured_on_a_foreign_stream_goes_to_no_one_else)
{
    keeps_blocks_for_the_graph(own_stream());
}

TEST(a_block_is_kept_if_only_its_allocation_or_its_free_was_captured)
{
    cudl_stream stream = lease();
    cudl_device_ptr earlier = allocate(KIB, stream);
    begin_capture(stream);
    assert_ok(cudl_target_free(target, earlier, stream));
    cudl_device_ptr later = allocate(KIB, stream);
    assert_int_not_equal(later, earlier);
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
    assert_ok(cudl_target_free(target, later, stream));
    assert_int_equal(stats().held_for_graphs, 2 * KIB);
    assert_ok(cudl_target_release_capture(target, CUDL_EVERY_CAPTURE, stream));
    assert_int_equal(stats().in_use, 0);
}

TEST(a_capture_neither_waits_nor_frees_when_memory_is_short)
{
    cudl_stream stream = lease();
    cudl_stream busy = lease();
    assert_ok(cudl_target_set_memory_limit(target, 64 * KIB));
    cudl_device_ptr block = allocate(64 * KIB, busy);
    stall(busy);
    assert_ok(cudl_target_free(target, block, busy));
    begin_capture(stream);
    assert_status(cudl_target_allocate(target, KIB, stream, &block), CUDL_ERROR_OUT_OF_MEMORY);
    cudl_graph_exec exec = end_capture(stream);
    assert_status(driver->StreamQuery(busy), CUDL_ERROR_NOT_READY);
    assert_int_equal(stats().reserved, 64 * KIB);
    resume();
    assert_ok(cudl_graph_exec_destroy(exec));
}

TEST(a_capture_grows_the_pool_without_waiting_for_a_trim)
{
    cudl_stream stream = lease();
    begin_capture(stream);
    pthread_mutex_lock(&target->pool.growth); /* as a trim does while the driver frees */
    allocate(KIB, stream);
    pthread_mutex_unlock(&target->pool.growth);
    assert_int_equal(stats().driver_allocations, 1);
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
}

static pthread_t rival;
static cudl_stream rival_stream;
static cudl_status rival_status;

static void *allocate_as_rival(void *unused)
{
    cudl_device_ptr address;
    rival_status = cudl_target_allocate(target, 256, rival_stream, &address);
    return unused;
}

static cudl_status allocate_after_the_rival_has_come(cudl_device_ptr *address, size_t bytes)
{
    pthread_create(&rival, NULL, allocate_as_rival, NULL);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return driver->MemAlloc_v2(address, bytes);
}

static void share_the_last_segment(bool rival_captures)
{
    static cudl_table slow;
    cudl_stream streams[] = {lease(), lease()};
    assert_ok(cudl_target_set_memory_limit(target, 16 * MIB));
    allocate(14 * MIB, NULL);
    slow = *driver;
    slow.MemAlloc_v2 = allocate_after_the_rival_has_come;
    target->timeline.table = &slow;
    rival_stream = streams[!rival_captures];
    begin_capture(streams[0]);
    allocate(256, streams[rival_captures]);
    pthread_join(rival, NULL);
    assert_ok(cudl_graph_exec_destroy(end_capture(streams[0])));
    assert_ok(rival_status);
    assert_int_equal(stats().driver_allocations, 2);
}

TEST(a_capture_shares_the_segment_that_another_thread_is_getting)
{
    share_the_last_segment(true);
}

TEST(another_thread_shares_the_segment_that_a_capture_is_getting)
{
    share_the_last_segment(false);
}

TEST(work_on_other_streams_does_not_break_a_capture)
{
    static uint32_t words[4];
    cudl_buffer *buffer = tie(words, sizeof words);
    cudl_stream stream = lease();
    cudl_completion *completion;
    assert_ok(fill_buffer(fill_kernel, buffer, 4, 10, stream, &completion));
    cudl_device_ptr before = allocate(16 * MIB, stream);
    assert_ok(cudl_target_free(target, before, stream));

    begin_capture(stream);
    cudl_stream other = lease();
    cudl_device_ptr block = allocate(16 * MIB, other);
    assert_int_not_equal(block, before);
    assert_ok(cudl_target_free(target, block, other));
    assert_ok(cudl_target_release_stream(target, other));
    assert_ptr_not_equal(lease(), stream);
    assert_ok(mix(buffer, buffer, buffer, 4, 1, 0, NULL));
    assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ));
    assert_int_equal(words[3], 26);
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
}

TEST(a_buffer_whose_writer_cannot_be_waited_for_is_neither_used_nor_spilled)
{
    static uint32_t words[2];
    cudl_buffer *pending = tie(&words[0], 4);
    cudl_buffer *other = tie(&words[1], 4);
    cudl_stream stream = lease();
    assert_ok(cudl_target_set_memory_limit(target, 512));
    assert_ok(fill_buffer(fill_kernel, other, 1, 20, NULL, NULL));
    assert_ok(fill_buffer(fill_kernel, pending, 1, 10, stream, NULL));
    assert_ok(fill_buffer(fill_kernel, other, 1, 30, NULL, NULL));
    begin_capture(stream);
    assert_status(cudl_buffer_use_on_host(pending, CUDL_BUFFER_READ),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_status(mix(other, pending, pending, 1, 0, 0, NULL),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    allocate(256, lease());
    assert_int_equal(words[1], 30);
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
    assert_ok(cudl_buffer_use_on_host(pending, CUDL_BUFFER_READ));
    assert_int_equal(words[0], 10);
}

TEST(what_a_capture_cannot_hold_is_refused_and_leaves_it_whole)
{
    static uint32_t word;
    cudl_stream stream = lease();
    cudl_completion *completion;
    begin_capture(stream);
    assert_status(fill_buffer(fill_kernel, tie(&word, 4), 1, 0, stream, &completion),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_status(cudl_target_release_stream(target, stream),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_status(cudl_target_synchronize(target), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_status(cudl_target_release_capture(target, CUDL_EVERY_CAPTURE, stream),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
    assert_ok(cudl_target_release_stream(target, stream));
}

TEST(destroying_the_target_ends_a_capture_on_its_stream)
{
    begin_capture(lease());
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_ok(driver->CtxSynchronize());
}

TEST(a_block_passed_on_unused_waits_for_a_last_reader_that_a_capture_hides)
{
    cudl_stream first = lease();
    cudl_stream second = lease();
    assert_ok(cudl_target_set_memory_limit(target, 4 * KIB));
    cudl_device_ptr block = allocate(4 * KIB, first);
    assert_ok(fill(block, 4 * KIB, 7, first));
    assert_ok(linger(first, 30000000));
    assert_ok(verify(block, 4 * KIB, 7, first));
    assert_ok(cudl_target_free(target, block, first));
    assert_int_equal(allocate(4 * KIB, first), block);

    begin_capture(first);
    cudl_device_ptr early;
    assert_ok(cudl_target_free(target, block, second));
    assert_status(cudl_target_free(target, block, second), CUDL_ERROR_INVALID_VALUE);
    assert_int_equal(stats().in_use, 0);
    assert_status(cudl_target_allocate(target, 4 * KIB, second, &early), CUDL_ERROR_OUT_OF_MEMORY);
    assert_ok(cudl_graph_exec_destroy(end_capture(first)));
    assert_int_equal(allocate(4 * KIB, second), block);
    assert_ok(driver->StreamQuery(first));
}

/* Destroys a buffer with two pending readers, while the stream of one of them captures. */
static void destroy_during_capture(cudl_stream hidden, cudl_stream other)
{
    static uint32_t words[3];
    cudl_buffer *in = tie(&words[0], 4);
    assert_ok(cudl_target_set_memory_limit(target, 768));
    assert_ok(fill_buffer(fill_kernel, in, 1, 10, NULL, NULL));
    assert_ok(mix(tie(&words[1], 4), in, in, 1, 0, 0, hidden));
    assert_ok(mix(tie(&words[2], 4), in, in, 1, 0, 0, other));
    begin_capture(hidden);
    assert_ok(cudl_buffer_discard(in));
    assert_int_equal(stats().in_use, 512);
    assert_ok(cudl_graph_exec_destroy(end_capture(hidden)));
}

TEST(a_buffer_destroyed_during_its_readers_capture_gives_its_memory_back)
{
    cudl_stream hidden = lease();
    cudl_stream other = lease();
    destroy_during_capture(hidden, other);
    cudl_stream next = lease();
    allocate(256, next);
    assert_ok(driver->StreamSynchronize(next));
    assert_ok(driver->StreamQuery(hidden));
    assert_ok(driver->StreamQuery(other));
    assert_int_equal(stats().spills, 0);
}

TEST(a_buffer_destroyed_during_three_readers_captures_waits_for_each)
{
    static uint32_t words[4];
    cudl_stream streams[] = {lease(), lease(), lease()};
    cudl_stream next = lease();
    cudl_buffer *in = tie(&words[3], 4);
    cudl_buffer *outs[3];
    assert_ok(cudl_target_set_memory_limit(target, 1024));
    assert_ok(fill_buffer(fill_kernel, in, 1, 10, NULL, NULL));
    cudl_device_ptr block = cudli_buffer_address(in);
    for (size_t i = 0; i < 3; i++) {
        outs[i] = tie(&words[i], 4);
        assert_ok(mix(outs[i], in, in, 1, 1, 0, streams[i]));
    }
    for (size_t i = 0; i < 3; i++)
        begin_capture(streams[i]);
    assert_ok(cudl_buffer_discard(in));
    assert_int_equal(stats().in_use, 768);

    cudl_graph graph;
    for (size_t i = 0; i < 3; i++) {
        assert_ok(cudl_capture_end(streams[i], &graph));
        assert_ok(cudl_graph_destroy(graph));
        if (i == 1) /* the last reader is still hidden, so a buffer must give way */
            assert_int_not_equal(allocate(256, next), block);
    }
    assert_int_equal(overwrite_new_block(256, next), block);
    for (size_t i = 0; i < 3; i++) {
        assert_ok(cudl_buffer_use_on_host(outs[i], CUDL_BUFFER_READ));
        assert_int_equal(words[i], 20);
    }
}

TEST(destroying_the_target_frees_a_block_that_waits_for_a_capture)
{
    cudl_stream hidden = lease();
    destroy_during_capture(hidden, lease());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_block_captured_on_a_leased_stream_goes_to_no_one_else),
        TARGET_TEST(a_block_captured_on_a_foreign_stream_goes_to_no_one_else),
        TARGET_TEST(a_block_is_kept_if_only_its_allocation_or_its_free_was_captured),
        TARGET_TEST(a_capture_neither_waits_nor_frees_when_memory_is_short),
        TARGET_TEST(a_capture_grows_the_pool_without_waiting_for_a_trim),
        TARGET_TEST(a_capture_shares_the_segment_that_another_thread_is_getting),
        TARGET_TEST(another_thread_shares_the_segment_that_a_capture_is_getting),
        TARGET_TEST(work_on_other_streams_does_not_break_a_capture),
        TARGET_TEST(a_buffer_whose_writer_cannot_be_waited_for_is_neither_used_nor_spilled),
        TARGET_TEST(what_a_capture_cannot_hold_is_refused_and_leaves_it_whole),
        TARGET_TEST(destroying_the_target_ends_a_capture_on_its_stream),
        TARGET_TEST(a_block_passed_on_unused_waits_for_a_last_reader_that_a_capture_hides),
        TARGET_TEST(a_buffer_destroyed_during_its_readers_capture_gives_its_memory_back),
        TARGET_TEST(a_buffer_destroyed_during_three_readers_captures_waits_for_each),
        TARGET_TEST(destroying_the_target_frees_a_block_that_waits_for_a_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
