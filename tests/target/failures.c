/* Makes each driver call of one whole job fail in turn. */
#include "fixture.h"

enum {
    WORDS = 256,
    INJECTED = CUDL_ERROR_OPERATING_SYSTEM,
};

/* A failure is reported by name with its cause, and the same call then works. */
#define ATTEMPT(call)                                           \
    do {                                                        \
        cudl_status first = (call);                             \
        if (first == CUDL_SUCCESS)                              \
            break;                                              \
        assert_status(first, INJECTED);                         \
        assert_memory_equal(cudl_last_error(), "cudl_", 5);     \
        assert_contains(cudl_last_error(), "OPERATING_SYSTEM"); \
        assert_ok(call);                                        \
    } while (0)

static cudl_status build(void)
{
    cudl_status status = cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program);
    if (status != CUDL_SUCCESS)
        cudl_program_release(program);
    return status;
}

static void run_job(cudl_stream foreign)
{
    static uint32_t words[3][WORDS];
    memset(words, 0, sizeof words);
    cudl_target_options options = {.size = sizeof options, .memory_limit = 2 * sizeof *words};
    cudl_stream leased;
    cudl_device_ptr block;
    ATTEMPT(cudl_target_create(&options, &target));
    ATTEMPT(build());
    ATTEMPT(cudl_program_get_kernel(program, "mix", &mix_kernel));
    ATTEMPT(cudl_target_acquire_stream(target, &leased));
    ATTEMPT(cudl_target_allocate(target, 100, foreign, &block));
    ATTEMPT(cudl_target_order_streams(target, leased, foreign));
    ATTEMPT(cudl_target_free(target, block, leased));

    cudl_buffer *buffers[3];
    cudl_stream streams[] = {NULL, leased, foreign, NULL};
    for (size_t i = 0; i < 3; i++)
        ATTEMPT(cudl_buffer_create(target, words[i], sizeof *words, &buffers[i]));
    ATTEMPT(cudl_target_attach_stream(target, foreign));
    for (size_t i = 0; i < 4; i++)
        ATTEMPT(mix(buffers[(i + 1) % 3], buffers[(i + 1) % 3], buffers[i % 3], WORDS, 1, 1,
                    streams[i]));
    ATTEMPT(cudl_target_detach_stream(target, foreign));
    ATTEMPT(cudl_target_release_stream(target, leased));
    ATTEMPT(cudl_buffer_use_on_host(buffers[1], CUDL_BUFFER_READ));
    ATTEMPT(cudl_target_synchronize(target));
    assert_int_equal(words[1][WORDS - 1], 5);
}

TEST(any_one_failure_is_reported_and_loses_nothing)
{
    meet_driver();
    cudl_stream foreign;
    assert_ok(cudl_context_retain_primary(0, &context));
    assert_ok(cudl_context_set_current(context));
    assert_ok(driver->StreamCreate(&foreign, CUDL_STREAM_NON_BLOCKING));
    uint64_t nth = 1;
    for (; sim->count(CUDL_SIM_INJECTED) == nth - 1; nth++) {
        assert_ok(sim->inject(NULL, nth, INJECTED));
        run_job(foreign);
        sim->clear_failures();
        assert_ok(cudl_target_destroy(target));
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 2);
        assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), 1);
        assert_int_equal(sim->count(CUDL_SIM_FREED_IN_USE), 0);
        assert_int_equal(sim->count(CUDL_SIM_BAD_ACCESSES), 0);
    }
    assert_true(nth > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_one_failure_is_reported_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
