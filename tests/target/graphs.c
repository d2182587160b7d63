/* Dispatches on buffers inside a graph capture. */
#include "fixture.h"

enum {
    WORDS = 4096,
    BYTES = 4 * WORDS,
};

static uint32_t total[WORDS], step[WORDS];
static cudl_buffer *total_buffer, *step_buffer;
static uint64_t capture;

/* Captures total += step, by way of a temporary that is destroyed within the capture. */
static cudl_graph_exec capture_addition(cudl_stream stream)
{
    cudl_buffer *temporary;
    for (size_t i = 0; i < WORDS; i++) {
        total[i] = 100;
        step[i] = 1;
    }
    total_buffer = tie(total, BYTES);
    step_buffer = tie(step, BYTES);
    capture = begin_capture(stream);
    assert_ok(cudl_buffer_create_temporary(target, BYTES, &temporary));
    assert_ok(mix(temporary, step_buffer, step_buffer, WORDS, 0, 0, stream));
    assert_ok(mix(total_buffer, total_buffer, temporary, WORDS, 1, 0, stream));
    assert_ok(cudl_buffer_destroy(temporary));
    return end_capture(stream);
}

static void launch_late(cudl_graph_exec exec, cudl_stream stream)
{
    assert_ok(linger(stream, 5000000));
    assert_ok(cudl_graph_exec_launch(exec, stream));
}

static void assert_total(uint32_t expected)
{
    assert_ok(cudl_buffer_use_on_host(total_buffer, CUDL_BUFFER_READ));
    assert_int_equal(total[0], expected);
}

TEST(the_host_sees_every_replay_and_the_graph_sees_the_hosts_writes)
{
    cudl_stream stream = lease();
    cudl_stream attached = own_stream();
    assert_ok(cudl_target_attach_stream(target, attached));
    cudl_graph_exec exec = capture_addition(stream);
    assert_total(100);
    launch_late(exec, stream);
    assert_total(101);
    launch_late(exec, CUDL_STREAM_LEGACY);
    assert_total(102);
    launch_late(exec, attached);
    assert_ok(cudl_target_detach_stream(target, attached));
    assert_ok(cudl_buffer_write(step_buffer, 0, 4, &(uint32_t){10}));
    launch_late(exec, stream);
    assert_total(113);
    assert_status(cudl_buffer_use_on_host(step_buffer, CUDL_BUFFER_WRITE),
                  CUDL_ERROR_ILLEGAL_STATE);

    launch_late(exec, stream);
    assert_ok(mix(total_buffer, total_buffer, total_buffer, WORDS, 1, 0, NULL));
    assert_total(246);
    launch_late(exec, stream);
    assert_ok(cudl_target_destroy(target));
    target = NULL;
    assert_int_equal(total[0], 256);
    assert_ok(cudl_graph_exec_destroy(exec));
}

TEST(a_graph_keeps_its_memory_until_the_capture_is_released)
{
    cudl_device_ptr address;
    cudl_stream stream = lease();
    assert_ok(cudl_target_set_memory_limit(target, (size_t)3 * BYTES));
    cudl_graph_exec exec = capture_addition(stream);
    assert_int_equal(stats().held_for_graphs, BYTES);
    assert_status(cudl_target_allocate(target, 1, NULL, &address), CUDL_ERROR_OUT_OF_MEMORY);
    assert_total(100);
    launch_late(exec, stream);
    assert_ok(cudl_target_release_capture(target, capture, stream));
    allocate((size_t)3 * BYTES, NULL);
    assert_int_equal(total[WORDS - 1], 101);
    assert_ok(cudl_buffer_use_on_host(step_buffer, CUDL_BUFFER_WRITE));
    assert_ok(cudl_graph_exec_destroy(exec));
}

TEST(a_graph_keeps_its_program_until_the_capture_is_released)
{
    cudl_program *own;
    cudl_kernel *kernel;
    cudl_stream stream = lease();
    total_buffer = tie(total, BYTES);
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, PTX_HEADER PTX_FILL, 0, NULL, &own));
    assert_ok(cudl_program_get_kernel(own, "fill", &kernel));
    assert_ok(fill_buffer(kernel, total_buffer, WORDS, 1, stream, NULL));
    capture = begin_capture(stream);
    assert_ok(fill_buffer(kernel, total_buffer, WORDS, 8, stream, NULL));
    cudl_graph_exec exec = end_capture(stream);
    assert_ok(cudl_program_release(own));
    assert_ok(cudl_target_synchronize(target));
    assert_total(1);
    launch_late(exec, stream);
    assert_ok(cudl_target_release_capture(target, capture, stream));
    assert_total(8);
    assert_ok(cudl_graph_exec_destroy(exec));
    assert_ok(cudl_target_synchronize(target));
    assert_int_equal(stats().programs, 1);
}

TEST(a_borrowed_address_may_be_captured)
{
    cudl_device_ptr address;
    cudl_stream stream = lease();
    total_buffer = tie(total, BYTES);
    capture = begin_capture(stream);
    assert_ok(cudl_buffer_borrow_address(total_buffer, CUDL_BUFFER_WRITE, stream, &address));
    assert_ok(driver->MemsetD32Async(address, 42, WORDS, stream));
    assert_ok(cudl_buffer_return_address(total_buffer, stream));
    cudl_graph_exec exec = end_capture(stream);
    launch_late(exec, stream);
    assert_total(42);
    assert_ok(cudl_graph_exec_destroy(exec));
}

TEST(a_stream_that_is_not_attached_captures_no_buffer)
{
    cudl_stream stream = own_stream();
    capture = begin_capture(stream);
    assert_status(fill_buffer(fill_kernel, tie(total, BYTES), WORDS, 1, stream, NULL),
                  CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_contains(cudl_last_error(), "cudl_target_attach_stream");
    assert_ok(cudl_graph_exec_destroy(end_capture(stream)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(the_host_sees_every_replay_and_the_graph_sees_the_hosts_writes),
        TARGET_TEST(a_graph_keeps_its_memory_until_the_capture_is_released),
        TARGET_TEST(a_graph_keeps_its_program_until_the_capture_is_released),
        TARGET_TEST(a_borrowed_address_may_be_captured),
        TARGET_TEST(a_stream_that_is_not_attached_captures_no_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
