/* Linking with a toolkit that has no nvJitLink, on the simulator. */
#include "samples.h"
#include "workspace.h"

static const cudl_compile_input inputs[] = {
    {.size = sizeof *inputs, .code = PTX_TRIPLE},
    {.size = sizeof *inputs,
     .code = ".version 7.0\n.target sm_50\n.address_size 64\n"
             ".visible .entry other() { ret; }\n"},
};

TEST(the_driver_links_and_the_current_context_stays_as_it_was)
{
    cudl_compile_options options = mock_options();
    cudl_compilation *linked;
    cudl_context current;
    options.arch = NULL;
    assert_ok(cudl_compile_link(inputs, 2, &options, &linked));
    assert_contains(info_of(linked).compiler, "simulated driver");
    assert_int_equal(info_of(linked).kind, CUDL_CODE_CUBIN);
    cudl_compilation_destroy(linked);
    assert_ok(cudl_context_get_current(&current));
    assert_null(current);
    assert_int_equal(entry_count(), 0);
}

TEST(an_undefined_function_fails_with_the_drivers_log)
{
    cudl_compile_options options = mock_options();
    cudl_compilation *linked;
    cudl_compile_input input = {
        .size = sizeof input,
        .code = ".version 7.0\n.target sm_50\n.address_size 64\n.extern .func absent();\n"
                ".visible .entry k() { call absent, (); ret; }\n",
    };
    options.arch = NULL;
    assert_status(cudl_compile_link(&input, 1, &options, &linked), CUDL_ERROR_LINK_FAILED);
    assert_contains(cudl_compilation_get_log(linked), "absent");
    cudl_compilation_destroy(linked);
}

TEST(lto_ir_asks_for_nvjitlink_and_source_for_a_compile)
{
    cudl_compile_options options = mock_options();
    cudl_compilation *linked;
    cudl_compile_input input = {
        .size = sizeof input, .code = "int x;", .code_bytes = 6, .kind = CUDL_CODE_LTO_IR};
    assert_status(cudl_compile_link(&input, 1, &options, &linked), CUDL_ERROR_NO_TOOLKIT);
    assert_contains(cudl_last_error(), "nvJitLink");
    input.kind = CUDL_CODE_AUTO;
    assert_status(cudl_compile_link(&input, 1, &options, &linked), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "Compile it first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(the_driver_links_and_the_current_context_stays_as_it_was),
        IN_WORKSPACE(an_undefined_function_fails_with_the_drivers_log),
        IN_WORKSPACE(lto_ir_asks_for_nvjitlink_and_source_for_a_compile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
