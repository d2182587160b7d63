/* The life of targets, and the pool that lends them. On the simulator there are three devices. */
#include "fixture.h"

#include <pthread.h>
#include <sched.h>

static cudl_target_info facts_of(const cudl_target *subject)
{
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_get_info(subject, &info));
    return info;
}

static void assert_current(cudl_context expected)
{
    cudl_context current;
    assert_ok(cudl_context_get_current(&current));
    assert_ptr_equal(current, expected);
}

static void assert_nothing_left(void)
{
    if (sim) {
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
        assert_int_equal(sim->count(CUDL_SIM_FREED_IN_USE), 0);
    }
}

/* Leaves work pending and everything unreleased. */
static void use(cudl_target *subject, cudl_stream stream)
{
    static uint32_t arrays[2][64];
    static size_t turn;
    uint32_t *words = arrays[turn++ % 2];
    cudl_program *built;
    cudl_kernel *kernel;
    cudl_buffer *buffer;
    cudl_completion *completion;
    cudl_device_ptr address;
    assert_ok(cudl_program_create(subject, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &built));
    assert_ok(cudl_program_get_kernel(built, "fill", &kernel));
    assert_ok(cudl_buffer_create(subject, words, sizeof *arrays, &buffer));
    assert_ok(cudl_target_allocate(subject, 100, stream, &address));
    assert_ok(fill_buffer(kernel, buffer, 64, 0, stream, &completion));
}

TEST(the_default_target_is_the_best_device_and_describes_itself)
{
    cudl_device best;
    cudl_context primary;
    assert_ok(cudl_target_create(NULL, &target));
    cudl_target_info info = facts_of(target);
    assert_ok(cudl_device_choose(NULL, &best));
    assert_int_equal(info.device, sim ? 1 : best);
    assert_ok(cudl_context_retain_primary(best, &primary));
    assert_ptr_equal(info.context, primary);
    assert_ok(cudl_context_release_primary(best));

    int units;
    assert_ok(cudl_device_get_attribute(best, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &units));
    assert_int_equal(info.compute_units, units);
    assert_contains(info.description, info.name);
    assert_null(strchr(info.description, '\n'));
    use(target, NULL);
    assert_current(NULL);
    assert_ok(cudl_target_destroy(target));
    assert_nothing_left();
}

TEST(a_target_may_own_its_context_and_leaves_the_current_one_alone)
{
    cudl_context mine;
    assert_ok(cudl_context_create(0, 0, &mine));
    assert_ok(cudl_context_push(mine));
    cudl_device device = 0;
    cudl_target_options options = {
        .size = sizeof options, .device = &device, .flags = CUDL_TARGET_OWN_CONTEXT};
    assert_ok(cudl_target_create(&options, &target));
    assert_ptr_not_equal(facts_of(target).context, mine);
    use(target, lease());
    use(target, CUDL_STREAM_PER_THREAD);
    assert_status(cudl_target_free(target, 256, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_current(mine);
    assert_ok(cudl_target_destroy(target));
    assert_current(mine);
    assert_ok(cudl_context_destroy(mine));
    assert_nothing_left();
}

TEST(a_borrowed_context_outlives_the_target_which_waits_for_its_work)
{
    cudl_target_options options = {.size = sizeof options};
    cudl_stream stream;
    assert_ok(cudl_context_create(0, 0, &options.context));
    assert_ok(cudl_context_push(options.context));
    assert_ok(driver->StreamCreate(&stream, CUDL_STREAM_NON_BLOCKING));
    assert_ok(cudl_target_create(&options, &target));
    assert_ptr_equal(facts_of(target).context, options.context);
    use(target, stream);
    assert_ok(cudl_target_destroy(target));
    assert_ok(driver->StreamQuery(stream));
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 2);
    assert_ok(cudl_context_destroy(options.context));
}

TEST(bad_options_are_refused)
{
    cudl_device absent = 99;
    cudl_target_options options = {.size = sizeof options, .device = &absent};
    assert_status(cudl_target_create(&options, &target), CUDL_ERROR_INVALID_DEVICE);
    assert_null(target);
    options = (cudl_target_options){.size = sizeof options, .flags = 2};
    assert_status(cudl_target_create(&options, &target), CUDL_ERROR_INVALID_VALUE);
    options = (cudl_target_options){0};
    assert_status(cudl_target_create(&options, &target), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_target_synchronize(NULL), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_destroy(NULL));

    cudl_target_pool *pool;
    assert_status(cudl_target_pool_create(&absent, 1, NULL, &pool), CUDL_ERROR_INVALID_DEVICE);
    assert_status(cudl_target_pool_create((cudl_device[]){0, 0}, 2, NULL, &pool),
                  CUDL_ERROR_INVALID_VALUE);
    assert_nothing_left();
}

static cudl_status fault(__attribute__((unused)) const cudl_sim_launch *launch,
                         __attribute__((unused)) void *user)
{
    return CUDL_ERROR_ILLEGAL_ADDRESS;
}

TEST(a_fault_is_reported_and_the_target_is_still_freed)
{
    need_simulator();
    assert_ok(cudl_target_create(NULL, &target));
    sim->set_kernel("fill", fault, NULL);
    use(target, NULL);
    assert_status(cudl_target_synchronize(target), CUDL_ERROR_ILLEGAL_ADDRESS);
    assert_status(cudl_target_destroy(target), CUDL_ERROR_ILLEGAL_ADDRESS);
    assert_status(cudl_target_create(NULL, &target), CUDL_ERROR_ILLEGAL_ADDRESS);
    assert_contains(cudl_last_error(), "the process must restart");
    assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
    sim->clear_failures();
}

TEST(a_pool_lends_each_device_once_and_the_best_first)
{
    need_simulator();
    cudl_target_pool *pool;
    cudl_target *lent[4];
    assert_ok(cudl_target_pool_create(NULL, 0, NULL, &pool));
    assert_int_equal(sim->count(CUDL_SIM_CONTEXTS), 0);
    for (size_t i = 0; i < 4; i++)
        assert_ok(cudl_target_pool_try_acquire(pool, &lent[i]));
    assert_int_equal(facts_of(lent[0]).device, 1);
    assert_int_equal(facts_of(lent[1]).device, 2);
    assert_int_equal(facts_of(lent[2]).device, 0);
    assert_null(lent[3]);
    assert_status(cudl_target_destroy(lent[0]), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_target_pool_destroy(pool), CUDL_ERROR_ILLEGAL_STATE);
    for (size_t i = 0; i < 4; i++)
        assert_ok(cudl_target_pool_release(pool, lent[i]));
    assert_status(cudl_target_pool_release(pool, lent[0]), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudl_target_pool_acquire(pool, &lent[3]));
    assert_ptr_equal(lent[3], lent[0]);
    assert_ok(cudl_target_pool_release(pool, lent[3]));
    assert_ok(cudl_target_pool_destroy(pool));
    assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
}

TEST(a_pool_passes_over_a_device_that_fails)
{
    need_simulator();
    cudl_target_pool *pool;
    cudl_target *second;
    assert_ok(cudl_target_pool_create((cudl_device[]){0, 1}, 2, NULL, &pool));
    assert_ok(sim->inject("cuDevicePrimaryCtxRetain", 1, CUDL_ERROR_DEVICE_UNAVAILABLE));
    assert_ok(cudl_target_pool_acquire(pool, &target));
    assert_int_equal(facts_of(target).device, 1);
    assert_ok(sim->inject("cuDevicePrimaryCtxRetain", 1, CUDL_ERROR_DEVICE_UNAVAILABLE));
    assert_status(cudl_target_pool_acquire(pool, &second), CUDL_ERROR_DEVICE_UNAVAILABLE);
    assert_ok(cudl_target_pool_acquire(pool, &second));
    assert_ok(cudl_target_pool_release(pool, second));
    assert_ok(cudl_target_pool_release(pool, target));
    assert_ok(cudl_target_pool_destroy(pool));
}

static cudl_target_pool *contested;
static size_t served; /* guarded by the loan itself */

static void *wait_for_turn(void *turn)
{
    cudl_target *lent;
    if (cudl_target_pool_acquire(contested, &lent) == CUDL_SUCCESS)
        *(size_t *)turn = ++served;
    cudl_target_pool_release(contested, lent);
    return NULL;
}

TEST(waiters_are_served_in_order)
{
    pthread_t threads[6];
    size_t turns[6] = {0};
    cudl_target_pool_info info = {.size = sizeof info};
    assert_ok(cudl_target_pool_create(&(cudl_device){0}, 1, NULL, &contested));
    assert_ok(cudl_target_pool_acquire(contested, &target));
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, wait_for_turn, &turns[i]), 0);
        while (info.waiters <= i) {
            sched_yield();
            assert_ok(cudl_target_pool_get_info(contested, &info));
        }
    }
    assert_ok(cudl_target_pool_release(contested, target));
    assert_ok(cudl_target_pool_acquire(contested, &target));
    assert_int_equal(served, 6);
    assert_ok(cudl_target_pool_release(contested, target));
    for (size_t i = 0; i < 6; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(turns[i], i + 1);
    }
    assert_ok(cudl_target_pool_destroy(contested));
}

static int start(__attribute__((unused)) void **state)
{
    meet_driver();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_target_is_the_best_device_and_describes_itself),
        cmocka_unit_test(a_target_may_own_its_context_and_leaves_the_current_one_alone),
        cmocka_unit_test(a_borrowed_context_outlives_the_target_which_waits_for_its_work),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(a_fault_is_reported_and_the_target_is_still_freed),
        cmocka_unit_test(a_pool_lends_each_device_once_and_the_best_first),
        cmocka_unit_test(a_pool_passes_over_a_device_that_fails),
        cmocka_unit_test(waiters_are_served_in_order),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
