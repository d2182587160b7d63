#include "support.h"

#include "toolkit/toolkit.h"

#include <stdlib.h>
#include <string.h>

TEST(a_compiler_targets_the_gpu_or_the_highest_architecture_below)
{
    static const int cases[][3] = {
        {11000, 80, 80},   {11000, 86, 80},   {11080, 35, 35},   {12000, 35, 0},
        {12040, 90, 90},   {12040, 120, 90},  {12080, 103, 101}, {12090, 121, 121},
        {13000, 70, 0},    {13000, 101, 100}, {13030, 107, 103}, {13040, 107, 107},
        {13050, 130, 121}, {13060, 130, 130}, {14000, 71, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(cudli_toolkit_target(cases[i][0], cases[i][1]), cases[i][2]);
}

static void assert_refused(cudl_toolkit_options options, const char *words)
{
    cudl_toolkit *toolkit = (cudl_toolkit *)&options;
    options.size = sizeof options;
    assert_status(cudl_toolkit_find(&options, &toolkit), CUDL_ERROR_INVALID_VALUE);
    assert_null(toolkit);
    assert_contains(cudl_last_error(), "cudl_toolkit_find: ");
    assert_contains(cudl_last_error(), words);
}

TEST(bad_options_are_refused_with_the_reason)
{
    static char long_root[5000];
    memset(long_root, 'a', sizeof long_root - 1);
    assert_refused((cudl_toolkit_options){.driver_version = 12}, "12.4 as 12040");
    assert_refused((cudl_toolkit_options){.driver_version = -12040}, "no driver version");
    assert_refused((cudl_toolkit_options){.architecture = 9}, "sm_90 as 90");
    assert_refused((cudl_toolkit_options){.required = 256}, "does not know");
    assert_refused((cudl_toolkit_options){.flags = 4}, "does not know");
    assert_refused((cudl_toolkit_options){.root = ""}, "empty");
    assert_refused((cudl_toolkit_options){.root = long_root}, "too long");
}

TEST(null_arguments_give_errors_or_nothing)
{
    cudl_toolkit_info info = {.size = sizeof info, .version = 7};
    assert_status(cudl_toolkit_find(NULL, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_toolkit_survey(NULL, NULL, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_toolkit_get_info(NULL, &info), CUDL_ERROR_INVALID_VALUE);
    assert_int_equal(info.version, 0);
    assert_null(cudl_toolkit_get_part_path(NULL, CUDL_TOOLKIT_NVRTC));
    assert_int_equal(cudl_toolkit_get_part_version(NULL, CUDL_TOOLKIT_NVRTC), 0);
    cudl_toolkit_destroy(NULL);
}

static bool count_candidate(const cudl_toolkit_candidate *candidate, void *count)
{
    *(int *)count += strcmp(candidate->origin, "usual folder") != 0;
    return false;
}

static bool stop_at_second(const cudl_toolkit_candidate *candidate, void *count)
{
    (void)candidate;
    return ++*(int *)count == 2;
}

TEST(a_survey_stops_when_its_callback_says_so)
{
    int count = 0;
    assert_ok(cudl_toolkit_survey(NULL, stop_at_second, &count));
    assert_int_equal(count, 2);
}

TEST(an_ignored_environment_names_no_candidate)
{
    int count = 0;
    static char setting[] = "CUDA_PATH=/nonexistent";
    putenv(setting);
    assert_ok(cudl_toolkit_survey(NULL, count_candidate, &count));
    assert_true(count > 0);
    cudl_environment_ignore();
    count = 0;
    assert_ok(cudl_toolkit_survey(NULL, count_candidate, &count));
    assert_int_equal(count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiler_targets_the_gpu_or_the_highest_architecture_below),
        cmocka_unit_test(bad_options_are_refused_with_the_reason),
        cmocka_unit_test(null_arguments_give_errors_or_nothing),
        cmocka_unit_test(a_survey_stops_when_its_callback_says_so),
        cmocka_unit_test(an_ignored_environment_names_no_candidate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
