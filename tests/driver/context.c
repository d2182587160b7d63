#include "fixture.h"

TEST(a_new_context_does_not_become_current)
{
    cudl_context own;
    cudl_device device;
    unsigned flags;
    assert_ok(cudl_context_create(0, CUDL_CTX_SCHED_BLOCKING_SYNC, &own));
    assert_ptr_equal(current_context(), given.context);
    assert_ok(cudl_context_get_flags(own, &flags));
    assert_int_equal(flags & CUDL_CTX_SCHED_MASK, CUDL_CTX_SCHED_BLOCKING_SYNC);
    assert_ok(cudl_context_get_device(own, &device));
    assert_int_equal(device, 0);
    assert_ok(cudl_context_destroy(own));
}

TEST(contexts_stack)
{
    cudl_context own;
    cudl_context popped;
    assert_ok(cudl_context_create(0, 0, &own));
    assert_ok(cudl_context_push(own));
    assert_ptr_equal(current_context(), own);
    assert_ok(cudl_context_pop(&popped));
    assert_ptr_equal(popped, own);
    assert_ok(cudl_context_set_current(own));
    assert_ok(cudl_context_pop(NULL));
    assert_null(current_context());
    assert_ok(cudl_context_push(given.context));
    assert_ok(cudl_context_push(own));
    assert_ok(cudl_context_destroy(own));
}

TEST(settings_reach_the_named_context_alone)
{
    cudl_context own;
    size_t limit;
    cudl_l1_preference preference;
    assert_ok(cudl_context_create(0, 0, &own));
    assert_ok(cudl_context_set_limit(own, CUDL_LIMIT_STACK_SIZE, 2048));
    assert_ok(cudl_context_set_cache_preference(own, CUDL_FUNC_CACHE_PREFER_L1));
    assert_ok(cudl_context_get_limit(own, CUDL_LIMIT_STACK_SIZE, &limit));
    assert_int_equal(limit, 2048);
    assert_ok(cudl_context_get_limit(NULL, CUDL_LIMIT_STACK_SIZE, &limit));
    assert_int_equal(limit, 1024);
    assert_ok(cudl_context_get_cache_preference(own, &preference));
    assert_int_equal(preference, CUDL_FUNC_CACHE_PREFER_L1);
    assert_ok(cudl_context_get_cache_preference(NULL, &preference));
    assert_int_equal(preference, CUDL_FUNC_CACHE_PREFER_NONE);
    assert_invalid(cudl_context_set_limit(own, 999, 1), "limit 999");
    assert_ok(cudl_context_destroy(own));
}

TEST(fixed_banks_keep_their_size)
{
    cudl_bank_size size;
    assert_ok(cudl_context_set_bank_size(NULL, CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE));
    assert_ok(cudl_context_get_bank_size(NULL, &size));
    assert_int_equal(size, CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
    assert_invalid(cudl_context_set_bank_size(NULL, 77), "77");
}

TEST(an_unknown_preference_or_flag_is_refused)
{
    cudl_context own;
    assert_invalid(cudl_context_set_cache_preference(NULL, 77), "77");
    assert_invalid(cudl_context_create(0, 1U << 30, &own), "0x40000000");
    assert_null(own);
}

TEST(the_primary_context_cannot_be_destroyed)
{
    assert_refused(cudl_context_destroy(given.context), CUDL_ERROR_INVALID_CONTEXT,
                   "cudl_context_release_primary");
    assert_int_equal(word_at(given.words), 0);
}

TEST(a_context_that_is_not_current_can_be_waited_for)
{
    int calls = 0;
    assert_ok(cudl_stream_add_host_function(given.stream, count_call, &calls));
    assert_ok(cudl_context_pop(NULL));
    assert_ok(cudl_context_synchronize(given.context));
    assert_int_equal(calls, 1);
    assert_null(current_context());
    assert_ok(cudl_context_push(given.context));
}

TEST(the_profiler_starts_and_stops)
{
    const cudl_sim *sim = simulator();
    assert_ok(cudl_profiler_start());
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_PROFILING), 1);
    assert_ok(cudl_profiler_stop());
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_PROFILING), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_new_context_does_not_become_current),
        CASE(contexts_stack),
        CASE(settings_reach_the_named_context_alone),
        CASE(fixed_banks_keep_their_size),
        CASE(an_unknown_preference_or_flag_is_refused),
        CASE(the_primary_context_cannot_be_destroyed),
        CASE(a_context_that_is_not_current_can_be_waited_for),
        CASE(the_profiler_starts_and_stops),
    };
    return RUN(tests);
}
