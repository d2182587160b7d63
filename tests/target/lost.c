/* A target whose context other code has reset or destroyed, or whose GPU has had a fault. */
#include "fixture.h"

#include <stdlib.h>

static uint32_t words[2];

/* One of each thing that a target hands out. */
static struct {
    cudl_buffer *changed, *unchanged;
    cudl_stream leased, attached;
    cudl_event event;
    cudl_device_ptr block;
    cudl_completion *completion;
} held;

static void use_everything(const cudl_target_options *options)
{
    cudl_target_info info = {.size = sizeof info};
    meet_driver();
    assert_ok(cudl_target_create(options, &target));
    assert_ok(cudl_target_get_info(target, &info));
    assert_ok(cudl_context_set_current(context = info.context));
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    assert_ok(cudl_program_get_kernel(program, "fill", &fill_kernel));
    words[0] = 0;
    held.changed = tie(&words[0], 4);
    held.unchanged = tie(&words[1], 4);
    held.leased = lease();
    held.block = allocate(MIB, held.leased);
    assert_ok(cudl_target_free(target, allocate(MIB, NULL), NULL));
    assert_ok(driver->StreamCreate(&held.attached, CUDL_STREAM_NON_BLOCKING));
    assert_ok(cudl_target_attach_stream(target, held.attached));
    assert_ok(cudl_target_acquire_event(target, &held.event));
    assert_ok(fill_buffer(fill_kernel, held.changed, 1, 5, held.attached, &held.completion));
}

#define assert_lost(call, status, words) \
    (assert_status(call, status), assert_contains(cudl_last_error(), words))

static void assert_every_call_fails(cudl_status status, const char *why)
{
    cudl_device_ptr address;
    cudl_stream stream;
    cudl_program *another;
    cudl_buffer *buffer;
    uint32_t word;
    assert_lost(cudl_target_allocate(target, MIB, NULL, &address), status, why);
    assert_lost(cudl_target_allocate(target, 256, held.leased, &address), status, why);
    assert_lost(cudl_target_free(target, held.block, held.leased), status, why);
    assert_lost(cudl_target_acquire_stream(target, &stream), status, why);
    assert_lost(cudl_target_synchronize(target), status, why);
    assert_lost(cudl_target_trim(target, 0), status, why);
    assert_lost(cudl_target_download(target, &word, held.block, 4, NULL), status, why);
    assert_lost(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &another), status,
                why);
    assert_lost(cudl_buffer_create(target, &word, 4, &buffer), status, why);
    assert_lost(cudl_buffer_use_on_host(held.changed, CUDL_BUFFER_READ), status, why);
    assert_lost(fill_buffer(fill_kernel, held.changed, 1, 6, NULL, NULL), status, why);
    assert_lost(cudl_completion_wait(held.completion), status, why);
}

static void give_everything_up(cudl_status status)
{
    assert_ok(cudl_completion_release(held.completion));
    assert_ok(cudl_target_release_stream(target, held.leased));
    assert_ok(cudl_target_release_event(target, held.event));
    assert_ok(cudl_target_detach_stream(target, held.attached));
    assert_ok(cudl_program_release(program));
    assert_ok(cudl_buffer_destroy(held.unchanged));
    assert_lost(cudl_buffer_destroy(held.changed), status, "results are lost");
    assert_int_equal(words[0], 0);
}

/* Makes objects that are likely to get the handles and addresses which the target had. */
static cudl_device_ptr move_in(cudl_stream *stream)
{
    cudl_device_ptr memory;
    void *locked;
    assert_ok(cudl_context_set_current(context));
    assert_ok(driver->MemHostAlloc(&locked, 1, 0));
    assert_ok(driver->MemAlloc_v2(&memory, 2 * MIB));
    assert_ok(driver->StreamCreate(stream, 0));
    assert_ok(driver->MemsetD32_v2(memory, 7, MIB / 2));
    return memory;
}

static void assert_untouched(cudl_device_ptr memory, cudl_stream stream)
{
    uint32_t word;
    assert_ok(driver->StreamSynchronize(stream));
    assert_ok(driver->MemcpyDtoH_v2(&word, memory, 4));
    assert_int_equal(word, 7);
}

TEST(after_a_reset_calls_fail_and_the_next_users_objects_are_left_alone)
{
    cudl_stream stream;
    use_everything(NULL);
    assert_ok(cudl_context_reset_primary(0));
    assert_ok(cudl_context_retain_primary(0, &context));
    cudl_device_ptr memory = move_in(&stream);
    assert_every_call_fails(CUDL_ERROR_CONTEXT_IS_DESTROYED, "was reset");
    give_everything_up(CUDL_ERROR_CONTEXT_IS_DESTROYED);
    cudl_target *successor;
    assert_ok(cudl_target_create(NULL, &successor));
    assert_ok(cudl_target_synchronize(successor));
    assert_ok(cudl_target_destroy(successor));
    assert_ok(cudl_target_destroy(target));
    assert_untouched(memory, stream);
    assert_ok(cudl_context_release_primary(0));
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
}

TEST(destroy_may_be_the_first_call_after_a_reset)
{
    use_everything(NULL);
    assert_ok(cudl_context_reset_primary(0));
    assert_lost(cudl_target_destroy(target), CUDL_ERROR_CONTEXT_IS_DESTROYED, "are lost");
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), 0);
}

TEST(a_reset_may_come_while_a_prefetch_is_under_way)
{
    const size_t bytes = 64 * MIB;
    char *array = calloc(1, bytes);
    assert_non_null(array);
    for (int round = 0; round < 3; round++) {
        meet_driver();
        assert_ok(cudl_target_create(NULL, &target));
        cudl_buffer *buffer = tie(array, bytes);
        /* The first copy starts the workers, so that they are busy when the reset comes. */
        assert_ok(cudl_buffer_prefetch(buffer));
        assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_WRITE));
        assert_ok(cudl_buffer_prefetch(buffer));
        assert_ok(cudl_context_reset_primary(0));
        assert_lost(cudl_target_synchronize(target), CUDL_ERROR_CONTEXT_IS_DESTROYED, "was reset");
        assert_ok(cudl_target_destroy(target));
    }
    free(array);
}

TEST(a_borrowed_context_may_be_destroyed_and_its_handle_reused)
{
    cudl_stream stream;
    cudl_target_options options = {.size = sizeof options};
    assert_ok(cudl_context_create(0, 0, &options.context));
    use_everything(&options);
    assert_ok(cudl_context_destroy(options.context));
    assert_ok(cudl_context_create(0, 0, &context));
    cudl_device_ptr memory = move_in(&stream);
    assert_every_call_fails(CUDL_ERROR_CONTEXT_IS_DESTROYED, "was reset or destroyed");
    assert_status(cudl_target_destroy(target), CUDL_ERROR_CONTEXT_IS_DESTROYED);
    assert_untouched(memory, stream);
    assert_ok(cudl_context_destroy(context));
}

TEST(a_target_pool_replaces_a_target_that_was_reset)
{
    cudl_target_pool *pool;
    cudl_target *second;
    cudl_device_ptr address;
    assert_ok(cudl_target_pool_create(&(cudl_device){0}, 1, NULL, &pool));
    assert_ok(cudl_target_pool_acquire(pool, &target));
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    assert_ok(cudl_target_pool_release(pool, target));
    assert_ok(cudl_context_reset_primary(0));
    assert_ok(cudl_target_pool_acquire(pool, &second));
    assert_ok(cudl_target_allocate(second, 1, NULL, &address));
    assert_status(cudl_program_get_kernel(program, "fill", &fill_kernel),
                  CUDL_ERROR_CONTEXT_IS_DESTROYED);
    assert_ok(cudl_target_pool_release(pool, second));
    assert_ok(cudl_target_pool_destroy(pool));
}

TEST(a_fault_that_no_one_waited_for_keeps_a_pool_from_lending_the_target)
{
    need_simulator();
    cudl_target_pool *pool;
    assert_ok(cudl_target_pool_create(&(cudl_device){0}, 1, NULL, &pool));
    assert_ok(cudl_target_pool_acquire(pool, &target));
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    assert_ok(cudl_program_get_kernel(program, "fill", &fill_kernel));
    assert_ok(fill(0, 4, 1, lease()));
    sim->step(NULL, SIZE_MAX);
    assert_ok(cudl_target_pool_release(pool, target));
    assert_lost(cudl_target_pool_acquire(pool, &target), CUDL_ERROR_ILLEGAL_ADDRESS, "kernel fill");
    assert_null(target);
    assert_status(cudl_target_pool_destroy(pool), CUDL_ERROR_ILLEGAL_ADDRESS);
    sim->clear_failures();
}

/* A GPU serves no more work to a process after a fault, so this test comes last. */
TEST(after_a_fault_calls_fail_and_name_the_kernel)
{
    cudl_ndrange range = {.size = sizeof range, .extent = {1}};
    cudl_device_ptr nowhere = 0;
    use_everything(NULL);
    assert_ok(cudl_target_synchronize(target));
    assert_ok(cudl_program_get_kernel(program, "shape", &shape_kernel));
    assert_lost(cudl_kernel_ndrange(shape_kernel, &range, &SCALAR(nowhere), 1, NULL),
                CUDL_ERROR_ILLEGAL_ADDRESS, "the process must restart");
    assert_every_call_fails(CUDL_ERROR_ILLEGAL_ADDRESS, "kernel shape. CUDA does not recover");
    give_everything_up(CUDL_ERROR_ILLEGAL_ADDRESS);
    assert_lost(cudl_target_destroy(target), CUDL_ERROR_ILLEGAL_ADDRESS, "kernel shape");
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_reset_calls_fail_and_the_next_users_objects_are_left_alone),
        cmocka_unit_test(destroy_may_be_the_first_call_after_a_reset),
        cmocka_unit_test(a_reset_may_come_while_a_prefetch_is_under_way),
        cmocka_unit_test(a_borrowed_context_may_be_destroyed_and_its_handle_reused),
        cmocka_unit_test(a_target_pool_replaces_a_target_that_was_reset),
        cmocka_unit_test(a_fault_that_no_one_waited_for_keeps_a_pool_from_lending_the_target),
        cmocka_unit_test(after_a_fault_calls_fail_and_name_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
