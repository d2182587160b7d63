/* Calls from a forked child, and while the process exits. */
#include "child.h"

#include "driver.h"

#include <pthread.h>

static void fails_and_says_fork(void)
{
    cudl_diagnosis diagnosis = {.size = sizeof diagnosis};
    cudl_device_ptr address;
    assert_status(cudli_table()->Init(0), CUDL_ERROR_NOT_INITIALIZED);
    assert_contains(cudl_last_error(), "fork");
    assert_status(cudli_table()->MemAlloc_v2(&address, 8), CUDL_ERROR_NOT_INITIALIZED);
    cudli_fail_call(CUDL_ERROR_NOT_INITIALIZED, CUDLI_SLOT(MemAlloc_v2), "x");
    assert_contains(cudl_last_error(), "fork");
    assert_ok(cudl_diagnose(&diagnosis));
    assert_int_equal(diagnosis.problem, CUDL_PROBLEM_FORKED);
}

static void works(void)
{
    assert_ok(cudli_table()->Init(0));
}

CHILD_TEST(a_child_works_after_a_load_but_not_after_initialising)
{
    assert_true(cudl_driver_available());
    run_in_child(works);
    works();
    run_in_child(fails_and_says_fork);
    works();
}

CHILD_TEST(a_child_is_kept_from_a_driver_whose_start_failed)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_status(cudli_table()->Init(0), CUDL_ERROR_NO_DEVICE);
    run_in_child(fails_and_says_fork);
}

static void *call_for_ever(void *unused)
{
    for (cudl_context context;;) {
        cudli_table()->CtxGetCurrent(&context);
        cudli_log(CUDL_LOG_INFO, "%s", cudl_status_name(cudl_driver_load(NULL)));
    }
    return unused;
}

static void start_busy_threads(void)
{
    works();
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, call_for_ever, NULL), 0);
        pthread_detach(thread);
    }
}

CHILD_TEST(a_child_of_busy_threads_never_deadlocks)
{
    start_busy_threads();
    for (int i = 0; i < 20; i++)
        run_in_child(fails_and_says_fork);
}

static void call_after_the_driver_left(void)
{
    cudl_device_ptr address;
    bool refused = cudli_table()->MemAlloc_v2(&address, 8) != CUDL_SUCCESS;
    _exit(refused && cudl_driver_available() ? 0 : 1);
}

CHILD_TEST(calls_during_exit_return_an_error)
{
    cudl_context context;
    assert_int_equal(atexit(call_after_the_driver_left), 0); /* first in, so last out */
    start_busy_threads();
    assert_ok(cudli_table()->CtxCreate_v4(&context, NULL, 0, 0));
    exit(1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_works_after_a_load_but_not_after_initialising),
        cmocka_unit_test(a_child_is_kept_from_a_driver_whose_start_failed),
        cmocka_unit_test(a_child_of_busy_threads_never_deadlocks),
        cmocka_unit_test(calls_during_exit_return_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
