/* Ranges, arguments and completions. */
#include "target/state.h"

#include "fixture.h"

#include <stdio.h>

struct shape {
    cudl_dim3 grid;
    cudl_dim3 block;
};

/* Runs a kernel that reports how it was launched. */
static cudl_status try_range(cudl_ndrange range, struct shape *shape)
{
    *shape = (struct shape){0};
    range.size = sizeof range;
    cudl_kernel_argument out = BUFFER(tie(shape, sizeof *shape), WRITE);
    cudl_status status = cudl_kernel_ndrange(shape_kernel, &range, &out, 1, NULL);
    assert_ok(cudl_buffer_use_on_host(out.buffer, CUDL_BUFFER_READ));
    assert_ok(cudl_buffer_destroy(out.buffer));
    return status;
}

static struct shape shape_of(cudl_ndrange range)
{
    struct shape shape;
    assert_ok(try_range(range, &shape));
    return shape;
}

static void assert_refused(cudl_ndrange range, cudl_status status, const char *words)
{
    struct shape shape;
    assert_status(try_range(range, &shape), status);
    assert_contains(cudl_last_error(), words);
    assert_int_equal(shape.grid.x, 0);
}

static cudl_kernel_info facts_of(const cudl_kernel *kernel)
{
    cudl_kernel_info info = {.size = sizeof info};
    assert_ok(cudl_kernel_get_info(kernel, &info));
    return info;
}

TEST(the_block_suits_the_range_unless_it_is_given)
{
    cudl_block_choice best = {.size = sizeof best};
    assert_ok(cudl_occupancy_query_block_size(facts_of(shape_kernel).function, 0, NULL, 0, &best));
    assert_int_equal(facts_of(shape_kernel).block_size, best.block_size);
    assert_int_equal(facts_of(shape_kernel).resident_blocks, best.min_grid_size);
    struct shape shape = shape_of((cudl_ndrange){.extent = {1025}});
    assert_int_equal(shape.block.x, 128);
    assert_int_equal(shape.grid.x, 9);
    assert_true(shape_of((cudl_ndrange){.extent = {16 * MIB}}).block.x > 128);

    shape = shape_of((cudl_ndrange){.dimensions = 3, .extent = {65, 9, 5}, .block = {16, 4, 0}});
    assert_memory_equal(&shape, (&(struct shape){{5, 3, 5}, {16, 4, 1}}), sizeof shape);
}

TEST(any_range_is_covered_with_no_block_to_spare)
{
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        cudl_ndrange range = {.dimensions = 1 + next_random(&seed) % 3};
        for (unsigned axis = 0; axis < range.dimensions; axis++)
            range.extent[axis] = 1 + next_random(&seed) % (UINT64_C(1) << next_random(&seed) % 21);
        struct cudli_shape chosen;
        assert_ok(cudli_kernel_shape(shape_kernel, &range, &chosen));
        cudl_dim3 grid = chosen.grid;
        cudl_dim3 block = chosen.block;
        assert_in_range((size_t)block.x * block.y * block.z, 1, facts_of(shape_kernel).block_size);
        assert_in_range(block.z, 1, 64);
        const size_t blocks[] = {grid.x, grid.y, grid.z};
        const size_t threads[] = {block.x, block.y, block.z};
        for (unsigned axis = 0; axis < 3; axis++)
            assert_in_range(axis < range.dimensions ? range.extent[axis] : 1,
                            (blocks[axis] - 1) * threads[axis] + 1, blocks[axis] * threads[axis]);
    }
    struct shape shape = shape_of((cudl_ndrange){.dimensions = 2, .extent = {1920, 1080}});
    assert_int_equal(shape.block.x, 32);
    assert_true(shape.block.y > 1);
}

TEST(a_kernel_that_strides_gets_no_more_than_the_resident_blocks)
{
    cudl_ndrange range = {.extent = {SIZE_MAX}, .flags = CUDL_NDRANGE_STRIDED};
    assert_int_equal(shape_of(range).grid.x, facts_of(shape_kernel).resident_blocks);
    int resident;
    assert_ok(
        cudl_occupancy_query_resident_blocks(facts_of(shape_kernel).function, 64, 0, &resident));
    range.block.x = 64;
    assert_int_equal(shape_of(range).grid.x, resident);
    range.extent[0] = 65;
    assert_int_equal(shape_of(range).grid.x, 2);
    range.dimensions = 2;
    range.extent[1] = SIZE_MAX;
    assert_int_equal(shape_of(range).grid.y, resident / 2);
}

TEST(much_shared_memory_needs_no_opting_in)
{
    assert_int_equal(shape_of((cudl_ndrange){.extent = {1}, .shared_bytes = 60 * KIB}).grid.x, 1);
    assert_refused((cudl_ndrange){.extent = {1}, .shared_bytes = SIZE_MAX}, CUDL_ERROR_TOO_LARGE,
                   "shared_bytes");
}

TEST(a_range_of_zero_launches_and_copies_nothing)
{
    assert_int_equal(shape_of((cudl_ndrange){.extent = {0}}).block.x, 0);
    assert_int_equal(shape_of((cudl_ndrange){.dimensions = 2, .extent = {9, 0}}).block.x, 0);
    cudl_completion *completion;
    bool done;
    assert_ok(fill_buffer(fill_kernel, tie(NULL, 0), 0, 0, NULL, &completion));
    assert_ok(cudl_completion_poll(completion, &done));
    assert_true(done);
    assert_ok(cudl_completion_wait(completion));
    assert_ok(cudl_completion_order_stream(completion, NULL));
    assert_ok(cudl_completion_release(completion));
    assert_int_equal(stats().reserved, 0);
}

TEST(a_range_beyond_the_device_is_an_error)
{
    cudl_status large = CUDL_ERROR_TOO_LARGE;
    assert_refused((cudl_ndrange){.extent = {SIZE_MAX}}, large, "along x");
    assert_refused((cudl_ndrange){.extent = {(size_t)1 << 31}, .block.x = 1}, large, "2147483647");
    assert_refused((cudl_ndrange){.dimensions = 2, .extent = {1, 65536}, .block.x = 1}, large,
                   "along y");
    assert_refused((cudl_ndrange){.dimensions = 3, .extent = {SIZE_MAX, SIZE_MAX, SIZE_MAX}}, large,
                   "Split the range");
    assert_refused((cudl_ndrange){.extent = {1}, .block = {1, 1, 65}}, large, "along z");
    assert_refused((cudl_ndrange){.extent = {1}, .block = {64, 32, 0}}, large, "2048 threads");

    cudl_status invalid = CUDL_ERROR_INVALID_VALUE;
    assert_refused((cudl_ndrange){.extent = {4, 4}}, invalid, "dimensions is 1");
    assert_refused((cudl_ndrange){.dimensions = 4}, invalid, "dimensions is 4");
    assert_refused((cudl_ndrange){.extent = {1}, .flags = 64}, invalid, "unknown flag");
}

static void assert_bad_arguments(const cudl_kernel_argument *arguments, size_t count,
                                 const char *words)
{
    cudl_ndrange range = {.size = sizeof range, .extent = {1}};
    assert_status(cudl_kernel_ndrange(fill_kernel, &range, arguments, count, NULL),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), words);
}

TEST(a_malformed_argument_is_an_error)
{
    uint32_t n = 1;
    cudl_kernel_argument arguments[] = {{.buffer = tie(&n, 4)}, SCALAR(n), {0}};
    assert_bad_arguments(NULL, 3, "arguments is NULL");
    assert_bad_arguments(arguments, 3, "argument 0 needs an access");
    arguments[0].access = CUDL_BUFFER_WRITE;
    assert_bad_arguments(arguments, 3, "argument 2 is neither");

    cudl_target *other;
    assert_ok(cudl_target_create(NULL, &other));
    assert_ok(cudl_buffer_create(other, &n, 4, &arguments[0].buffer));
    assert_bad_arguments(arguments, 3, "of another target");
    assert_ok(cudl_target_destroy(other));
}

TEST(a_wrong_number_or_size_of_arguments_is_an_error)
{
    assert_int_equal(facts_of(fill_kernel).parameter_count, 3);
    uint32_t n = 1;
    uint64_t wide = 1;
    cudl_kernel_argument out = BUFFER(tie(&n, 4), WRITE);
    cudl_kernel_argument arguments[] = {out, SCALAR(n), SCALAR(wide), SCALAR(n)};
    assert_bad_arguments(arguments, 2, "fill takes 3 arguments, not 2");
    assert_bad_arguments(arguments, 4, "fill takes 3 arguments, not 4");
    assert_bad_arguments(arguments, 3,
                         "argument 2 of kernel fill takes 4 bytes, but the value has 8");
    arguments[1] = out;
    assert_bad_arguments(arguments, 3, "argument 1 of kernel fill takes 4 bytes, but the buffer");
}

TEST(a_kernel_may_take_many_buffers)
{
    enum {
        COUNT = 100
    };
    char ptx[4096];
    int used = snprintf(ptx, sizeof ptx, "%s.visible .entry many(.param .u64 p0", PTX_HEADER);
    for (int i = 1; i < COUNT; i++)
        used += snprintf(ptx + used, sizeof ptx - (size_t)used, ", .param .u64 p%d", i);
    snprintf(ptx + used, sizeof ptx - (size_t)used, ")\n{\nret;\n}\n");
    cudl_program *many;
    cudl_kernel *kernel;
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, ptx, 0, NULL, &many));
    assert_ok(cudl_program_get_kernel(many, "many", &kernel));
    cudl_kernel_argument arguments[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        arguments[i] = BUFFER(tie(&ptx[i], 1), READ);
    cudl_ndrange range = {.size = sizeof range, .extent = {1}};
    assert_ok(cudl_kernel_ndrange(kernel, &range, arguments, COUNT, NULL));
    assert_int_equal(stats().uploads, COUNT);
}

TEST(a_dispatch_waits_unless_told_otherwise)
{
    static struct shape shape;
    cudl_ndrange range = {.size = sizeof range, .extent = {1}, .stream = lease()};
    cudl_kernel_argument out = BUFFER(tie(&shape, sizeof shape), WRITE);
    assert_ok(linger(range.stream, 20000000));
    assert_ok(cudl_kernel_ndrange(shape_kernel, &range, &out, 1, NULL));
    assert_ok(driver->StreamQuery(range.stream));
}

TEST(a_completion_stands_for_its_own_dispatch_only)
{
    static uint32_t word;
    cudl_buffer *buffer = tie(&word, 4);
    cudl_stream stream = lease();
    cudl_stream follower = lease();
    cudl_completion *first;
    cudl_completion *second;
    bool done;
    assert_ok(fill_buffer(fill_kernel, buffer, 1, 1, stream, &first));
    stall(stream);
    assert_ok(fill_buffer(fill_kernel, buffer, 1, 2, stream, &second));
    assert_ok(cudl_completion_wait(first));
    assert_ok(cudl_completion_poll(second, &done));
    assert_false(done);
    assert_ok(cudl_completion_order_stream(second, follower));
    assert_ok(linger(follower, 0));
    if (sim)
        assert_ok(driver->StreamSynchronize(follower));
    else
        resume();
    assert_ok(cudl_completion_poll(second, &done));
    assert_true(done);
    assert_ok(cudl_completion_release(first));
    assert_ok(cudl_completion_release(NULL));
}

TEST(a_completion_of_a_default_dispatch_is_as_exact)
{
    need_simulator();
    static uint32_t word;
    cudl_buffer *buffer = tie(&word, 4);
    cudl_stream follower = lease();
    cudl_completion *completions[3];
    uint64_t launches = sim->count(CUDL_SIM_LAUNCHES);
    for (size_t i = 0; i < 3; i++)
        assert_ok(fill_buffer(fill_kernel, buffer, 1, 1, NULL, &completions[i]));
    assert_ok(cudl_completion_wait(completions[0]));
    assert_int_equal(sim->count(CUDL_SIM_LAUNCHES), launches + 1);
    assert_ok(cudl_completion_order_stream(completions[2], follower));
    assert_ok(driver->StreamSynchronize(follower));
    assert_int_equal(sim->count(CUDL_SIM_LAUNCHES), launches + 3);

    bool done;
    assert_ok(fill_buffer(fill_kernel, buffer, 1, 1, NULL, &completions[0]));
    assert_ok(cudl_completion_poll(completions[0], &done));
    assert_false(done);
}

TEST(dispatches_on_two_streams_do_not_queue_behind_each_other)
{
    need_simulator();
    static uint32_t words[3];
    cudl_buffer *in = tie(&words[0], 4);
    cudl_buffer *second = tie(&words[2], 4);
    uint64_t launches = sim->count(CUDL_SIM_LAUNCHES);
    assert_ok(mix(tie(&words[1], 4), in, in, 1, 0, 1, lease()));
    assert_ok(mix(second, in, in, 1, 0, 2, lease()));
    assert_ok(cudl_buffer_use_on_host(second, CUDL_BUFFER_READ));
    assert_int_equal(words[2], 2);
    assert_int_equal(sim->count(CUDL_SIM_LAUNCHES), launches + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(the_block_suits_the_range_unless_it_is_given),
        TARGET_TEST(any_range_is_covered_with_no_block_to_spare),
        TARGET_TEST(a_kernel_that_strides_gets_no_more_than_the_resident_blocks),
        TARGET_TEST(much_shared_memory_needs_no_opting_in),
        TARGET_TEST(a_range_of_zero_launches_and_copies_nothing),
        TARGET_TEST(a_range_beyond_the_device_is_an_error),
        TARGET_TEST(a_malformed_argument_is_an_error),
        TARGET_TEST(a_wrong_number_or_size_of_arguments_is_an_error),
        TARGET_TEST(a_kernel_may_take_many_buffers),
        TARGET_TEST(a_dispatch_waits_unless_told_otherwise),
        TARGET_TEST(a_completion_stands_for_its_own_dispatch_only),
        TARGET_TEST(a_completion_of_a_default_dispatch_is_as_exact),
        TARGET_TEST(dispatches_on_two_streams_do_not_queue_behind_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
