/* The driver needs device memory too, for streams, modules and launches, and the pool may have it.
 */
#include "fixture.h"

static const char second_ptx[] = PTX_HEADER ".visible .entry nothing()\n{\nret;\n}\n";

static void run_short(const char *symbol, uint64_t nth)
{
    assert_ok(sim->inject(symbol, nth, CUDL_ERROR_OUT_OF_MEMORY));
}

static void leave_idle_memory(void)
{
    assert_ok(cudl_target_free(target, allocate(16 * MIB, NULL), NULL));
}

TEST(spilling_needs_no_new_stream)
{
    static uint32_t words[3];
    assert_ok(cudl_target_set_memory_limit(target, 256));
    assert_ok(fill_buffer(fill_kernel, tie(&words[0], 4), 1, 10, NULL, NULL));
    run_short("cuStreamCreate", 0);
    assert_ok(fill_buffer(fill_kernel, tie(&words[1], 4), 1, 20, NULL, NULL));
    assert_ok(fill_buffer(fill_kernel, tie(&words[2], 4), 1, 30, NULL, NULL));
    assert_int_equal(words[0], 10);
    assert_int_equal(words[1], 20);
}

TEST(a_launch_gets_idle_memory_first_and_then_that_of_other_buffers)
{
    static uint32_t large[MIB];
    static uint32_t word;
    cudl_buffer *small = tie(&word, 4);
    assert_ok(fill_buffer(fill_kernel, tie(large, sizeof large), 1, 10, NULL, NULL));
    leave_idle_memory();
    run_short("cuLaunchKernel", 1);
    assert_ok(fill_buffer(fill_kernel, small, 1, 20, NULL, NULL));
    assert_int_equal(stats().reserved, 18 * MIB);
    assert_int_equal(stats().spills, 0);

    run_short("cuLaunchKernel", 1);
    assert_ok(mix(small, small, small, 1, 0, 1, NULL));
    assert_int_equal(stats().reserved, 2 * MIB);
    assert_int_equal(large[0], 10);

    run_short("cuLaunchKernel", 0);
    assert_status(mix(small, small, small, 1, 0, 1, NULL), CUDL_ERROR_OUT_OF_MEMORY);
    assert_contains(cudl_last_error(), "cannot launch mix");
    assert_ok(cudl_buffer_use_on_host(small, CUDL_BUFFER_READ));
    assert_int_equal(word, 21);
}

TEST(a_launch_without_buffers_gets_memory_unless_it_is_captured)
{
    cudl_graph graph;
    cudl_stream stream = lease();
    cudl_device_ptr block = allocate(4, stream);
    leave_idle_memory();
    assert_ok(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    run_short("cuLaunchKernel", 1);
    assert_status(fill(block, 4, 1, stream), CUDL_ERROR_OUT_OF_MEMORY);
    assert_ok(cudl_capture_end(stream, &graph));
    assert_ok(cudl_graph_destroy(graph));
    assert_int_equal(stats().reserved, 18 * MIB);

    run_short("cuLaunchKernel", 1);
    assert_ok(fill(block, 4, 1, stream));
    assert_int_equal(stats().reserved, 2 * MIB);
}

TEST(a_program_and_its_kernel_get_memory_to_load)
{
    cudl_program *second;
    cudl_kernel *kernel;
    leave_idle_memory();
    run_short("cuModuleLoadDataEx", 1);
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, second_ptx, 0, NULL, &second));
    assert_int_equal(stats().reserved, 0);

    leave_idle_memory();
    run_short("cuModuleGetFunction", 1);
    assert_ok(cudl_program_get_kernel(second, "nothing", &kernel));
    assert_int_equal(stats().reserved, 0);

    run_short("cuModuleLoadDataEx", 0);
    assert_status(cudl_program_create(target, CUDL_CODE_PTX, PTX_HEADER PTX_FILL, 0, NULL, &second),
                  CUDL_ERROR_OUT_OF_MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(spilling_needs_no_new_stream),
        TARGET_TEST(a_launch_gets_idle_memory_first_and_then_that_of_other_buffers),
        TARGET_TEST(a_launch_without_buffers_gets_memory_unless_it_is_captured),
        TARGET_TEST(a_program_and_its_kernel_get_memory_to_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
