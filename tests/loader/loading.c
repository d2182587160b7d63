/* The first load, its options, and what calls do when there is nothing to call. */
#include "child.h"

#include "base/process.h"
#include "simulator.h"
#include "state.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static const cudl_table *table(void)
{
    const cudl_table *found;
    assert_ok(cudl_table_get(sizeof *found, &found));
    return found;
}

static cudl_driver_info info(void)
{
    cudl_driver_info found = {.size = sizeof found};
    assert_ok(cudl_driver_get_info(&found));
    return found;
}

static cudl_symbol_info symbol(const char *name)
{
    cudl_symbol_info found = {.size = sizeof found};
    assert_ok(cudl_symbol_find(name, &found));
    return found;
}

#define LOAD(...) cudl_driver_load(&(cudl_driver_options){sizeof(cudl_driver_options), __VA_ARGS__})

CHILD_TEST(loading_does_not_initialise)
{
    assert_ok(LOAD(.path = OLD_DRIVER));
    assert_int_equal(info().version, 11040);
    assert_string_equal(info().path, OLD_DRIVER);
    assert_int_equal(simulator()->calls("cuInit"), 0);
    assert_int_equal(simulator()->calls(NULL), 1);
}

CHILD_TEST(a_call_is_native_bridged_or_missing)
{
    assert_ok(LOAD(.path = OLD_DRIVER));
    assert_int_equal(symbol("cuMemAlloc_v2").state, CUDL_SYMBOL_NATIVE);
    assert_null(symbol("cuMemAlloc_v2").via);
    assert_int_equal(symbol("cuStreamGetCaptureInfo_v3").state, CUDL_SYMBOL_BRIDGED);
    assert_string_equal(symbol("cuStreamGetCaptureInfo_v3").via, "cuStreamGetCaptureInfo_v2");
    assert_int_equal(symbol("cuCtxGetId").state, CUDL_SYMBOL_MISSING);
    assert_status(table()->CtxGetId(NULL, NULL), CUDL_ERROR_NOT_SUPPORTED);
    assert_string_equal(cudl_last_error(), "cuCtxGetId needs CUDA 12.0; " OLD_DRIVER
                                           " is CUDA 11.4. Update the NVIDIA driver.");
    cudl_symbol_info none = {.size = sizeof none};
    assert_status(cudl_symbol_find("cuMemAlloc_v9", &none), CUDL_ERROR_NOT_FOUND);
    assert_status(cudl_symbol_get(cudl_symbol_count(), &none), CUDL_ERROR_INVALID_VALUE);
}

CHILD_TEST(the_lower_of_two_caps_binds_and_is_reported)
{
    int version;
    setenv("CUDL_MAX_CUDA", "12.0", 1);
    assert_ok(LOAD(.path = NEW_DRIVER, .max_version = 11020));
    assert_ok(table()->DriverGetVersion(&version));
    assert_true(version == 11020 && info().version == 11020 && info().uncapped_version == 13050);
    assert_string_equal(symbol("cuCtxCreate_v4").via, "cuCtxCreate_v2");
    assert_status(table()->CtxGetId(NULL, NULL), CUDL_ERROR_NOT_SUPPORTED);
    assert_contains(cudl_last_error(), "capped at CUDA 11.2");
}

CHILD_TEST(the_environment_beats_the_options)
{
    setenv("CUDL_DRIVER", NEW_DRIVER, 1);
    assert_ok(LOAD(.path = OLD_DRIVER));
    assert_int_equal(info().version, 13050);
}

CHILD_TEST(the_environment_can_be_ignored)
{
    setenv("CUDL_DRIVER", NEW_DRIVER, 1);
    setenv("CUDL_MAX_CUDA", "nonsense", 1);
    assert_ok(LOAD(.path = OLD_DRIVER, .flags = CUDL_DRIVER_IGNORE_ENVIRONMENT));
    assert_int_equal(info().version, 11040);
}

CHILD_TEST(a_handle_stays_loaded_after_its_owner_closes_it)
{
    int count = 0;
    void *handle = dlopen(FAKE_DRIVER, RTLD_NOW);
    assert_ok(LOAD(.handle = handle));
    assert_ok(LOAD(.handle = handle));
    assert_int_equal(dlclose(handle), 0);
    assert_ok(table()->DeviceGetCount(&count));
    assert_true(count == 1 && info().adopted && !info().simulated);
    assert_null(dlerror());
    assert_status(table()->CtxSynchronize(), CUDL_ERROR_NOT_SUPPORTED);
    assert_contains(cudl_last_error(), "cuCtxSynchronize is not exported by");
}

static void *all_but_one(const char *name, void *library)
{
    return strcmp(name, "cuCtxCreate_v4") == 0 ? NULL : dlsym(library, name);
}

CHILD_TEST(a_resolver_decides_what_is_there)
{
    assert_ok(LOAD(.resolver = all_but_one, .resolver_user = dlopen(NEW_DRIVER, RTLD_NOW)));
    assert_string_equal(symbol("cuCtxCreate_v4").via, "cuCtxCreate_v3");
    assert_int_equal(symbol("cuCtxSynchronize_v2").state, CUDL_SYMBOL_NATIVE);
}

static void *let_another_load_finish(const char *name, void *library)
{
    static bool overtaken;
    if (!overtaken) {
        overtaken = true;
        assert_ok(LOAD(.handle = library, .max_version = 11040));
    }
    return dlsym(library, name);
}

CHILD_TEST(the_load_that_ends_first_decides)
{
    assert_ok(
        LOAD(.resolver = let_another_load_finish, .resolver_user = dlopen(NEW_DRIVER, RTLD_NOW)));
    assert_int_equal(info().version, 11040);
    assert_string_equal(info().path, NEW_DRIVER);
    assert_string_equal(symbol("cuCtxCreate_v4").via, "cuCtxCreate_v3");
    assert_ok(table()->Init(0));
}

CHILD_TEST(bad_options_decide_nothing)
{
    assert_status(LOAD(.path = OLD_DRIVER, .resolver = all_but_one), CUDL_ERROR_INVALID_VALUE);
    assert_status(LOAD(.path = ""), CUDL_ERROR_INVALID_VALUE);
    assert_status(LOAD(.max_version = 114), CUDL_ERROR_INVALID_VALUE);
    assert_status(LOAD(.flags = 64), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_driver_load(&(cudl_driver_options){0}), CUDL_ERROR_INVALID_VALUE);
    assert_ok(LOAD(.path = NEW_DRIVER));
}

CHILD_TEST(a_later_load_cannot_change_the_first)
{
    assert_ok(LOAD(.path = NEW_DRIVER));
    assert_ok(LOAD(.path = NEW_DRIVER, .max_version = 14000));
    assert_status(LOAD(.path = OLD_DRIVER), CUDL_ERROR_DRIVER_CONFLICT);
    assert_contains(cudl_last_error(), OLD_DRIVER);
    assert_contains(cudl_last_error(), NEW_DRIVER);
    assert_status(LOAD(.max_version = 11000), CUDL_ERROR_DRIVER_CONFLICT);
    assert_int_equal(info().version, 13050);
}

static void check_error_names(void)
{
    const char *text;
    assert_ok(table()->GetErrorName(CUDL_ERROR_FABRIC_NOT_READY, &text));
    assert_string_equal(text, "CUDA_ERROR_FABRIC_NOT_READY");
    assert_ok(table()->GetErrorString(CUDL_ERROR_LOSSY_QUERY, &text));
    assert_string_equal(text, cudl_status_description(CUDL_ERROR_LOSSY_QUERY));
    assert_status(table()->GetErrorName(4242, &text), CUDL_ERROR_INVALID_VALUE);
    assert_null(text);
    assert_string_equal(cudl_status_name(4242), "unknown");
    assert_string_equal(cudl_status_name(CUDL_ERROR_NO_DRIVER), "CUDL_ERROR_NO_DRIVER");
}

CHILD_TEST(codes_newer_than_the_driver_have_names)
{
    assert_ok(LOAD(.path = OLD_DRIVER));
    check_error_names();
}

CHILD_TEST(with_only_the_stub_every_call_says_no_device)
{
    assert_status(LOAD(.path = FAKE_STUB), CUDL_ERROR_NO_DRIVER);
    assert_status(LOAD(.path = OLD_DRIVER), CUDL_ERROR_NO_DRIVER);
    assert_contains(cudl_last_error(), "first load is final");
    assert_true(ON_MUSL /* which unloads nothing */ || !dlopen(FAKE_STUB, RTLD_NOW | RTLD_NOLOAD));
    assert_false(cudl_driver_available());
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
        if (slot != CUDLI_SLOT(GetErrorName) && slot != CUDLI_SLOT(GetErrorString))
            assert_status(((cudl_status(*)(void))cudl_table_entry(slot))(), CUDL_ERROR_NO_DEVICE);
    assert_contains(cudl_last_error(), "stub");
    check_error_names();
}

CHILD_TEST(a_newer_program_gets_a_clean_error)
{
    const cudl_table *found = &cudli_direct;
    assert_ok(LOAD(.path = OLD_DRIVER));
    assert_status(cudl_table_get(sizeof *found + 8, &found), CUDL_ERROR_LIBRARY_TOO_OLD);
    assert_null(found);
    assert_ok(cudl_table_get(sizeof *found - 80, &found));
    assert_true(CUDL_TABLE_HAS(found, TensorMapSetAllocationClass));
    assert_false(CUDL_TABLE_HAS(&(cudl_table){.size = offsetof(cudl_table, Init)}, Init));
    assert_status(((cudl_status(*)(void))cudl_table_entry(CUDLI_SLOT_COUNT))(),
                  CUDL_ERROR_NOT_SUPPORTED);
    assert_contains(cudl_last_error(), "Update cudl");
}

enum {
    THREADS = 32
};
static pthread_barrier_t start;

static void *use_first(void *copy)
{
    pthread_barrier_wait(&start);
    *(cudl_table *)copy = *cudli_table();
    return NULL;
}

static void race(void)
{
    static cudl_table copies[THREADS];
    pthread_t threads[THREADS];
    setenv("CUDL_DRIVER", OLD_DRIVER, 1);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_first, &copies[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_memory_equal(&copies[i], table(), sizeof(cudl_table));
    }
    assert_ok(copies[0].Init(0));
}

TEST(threads_that_come_first_at_once_all_see_the_whole_table)
{
    for (int round = 0; round < 20; round++)
        run_in_child(race);
}

static char logged[4096];

static void keep_trace(cudl_log_level level, const char *message, void *user)
{
    if (level == *(cudl_log_level *)user)
        snprintf(logged, sizeof logged, "%s", message);
}

CHILD_TEST(the_callback_hears_of_the_load_and_no_call_unless_traced)
{
    cudl_log_level level = CUDL_LOG_INFO;
    cudl_log_set_callback(keep_trace, &level);
    assert_ok(LOAD(.path = OLD_DRIVER));
    assert_string_equal(logged, OLD_DRIVER ": loaded");
    assert_ptr_equal(cudli_entry_to_address((cudl_entry_fn)table()->MemAlloc_v2),
                     dlsym(dlopen(OLD_DRIVER, RTLD_NOW), "cuMemAlloc_v2"));
}

#if CUDL_WITH_TRACE
static void trace_calls(void)
{
    cudl_log_level level = CUDL_LOG_TRACE;
    cudl_context context;
    cudl_module module;
    char expected[128];
    cudl_log_set_callback(keep_trace, &level);
    assert_ok(LOAD(.path = OLD_DRIVER, .flags = CUDL_DRIVER_TRACE));
    assert_ok(table()->Init(0));
    assert_ok(table()->CtxCreate_v4(&context, NULL, 2, 0));
    snprintf(expected, sizeof expected,
             "[thread %ld] cuCtxCreate_v4(%#zx -> %#zx, 0, 2, 0) = CUDA_SUCCESS (0) in ",
             ON_WINDOWS ? cudli_thread_id() : getpid(), (size_t)&context, (size_t)context);
    assert_contains(logged, expected);
    assert_contains(logged, " us via cuCtxCreate_v3");
    table()->ModuleLoad(&module, "a\"\n%s");
    assert_contains(logged, ", \"a\\x22\\x0a%s\") = CUDA_ERROR_FILE_NOT_FOUND (301)");
    cudl_log_set_callback(NULL, NULL);
    table()->Init(0);
    assert_contains(logged, "cuModuleLoad");
}
#endif

TEST(a_trace_shows_arguments_result_thread_and_bridge)
{
#if CUDL_WITH_TRACE
    run_in_child(trace_calls);
#else
    skip_because("tracing is built out");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_does_not_initialise),
        cmocka_unit_test(a_call_is_native_bridged_or_missing),
        cmocka_unit_test(the_lower_of_two_caps_binds_and_is_reported),
        cmocka_unit_test(the_environment_beats_the_options),
        cmocka_unit_test(the_environment_can_be_ignored),
        cmocka_unit_test(a_handle_stays_loaded_after_its_owner_closes_it),
        cmocka_unit_test(a_resolver_decides_what_is_there),
        cmocka_unit_test(the_load_that_ends_first_decides),
        cmocka_unit_test(bad_options_decide_nothing),
        cmocka_unit_test(a_later_load_cannot_change_the_first),
        cmocka_unit_test(codes_newer_than_the_driver_have_names),
        cmocka_unit_test(with_only_the_stub_every_call_says_no_device),
        cmocka_unit_test(a_newer_program_gets_a_clean_error),
        cmocka_unit_test(threads_that_come_first_at_once_all_see_the_whole_table),
        cmocka_unit_test(the_callback_hears_of_the_load_and_no_call_unless_traced),
        cmocka_unit_test(a_trace_shows_arguments_result_thread_and_bridge),
    };
    unsetenv("CUDL_DRIVER");
    unsetenv("CUDL_MAX_CUDA");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
