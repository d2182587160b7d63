/* The calls' contracts, through the mock NVRTC. */
#include "workspace.h"

#include "compile/backends/tools.h"

#include <stdlib.h>
#include <string.h>

static void assert_refused(const cudl_compile_options *options, cudl_status expected,
                           const char *part)
{
    cudl_compilation *compilation = (cudl_compilation *)&compilation;
    assert_status(cudl_compile(CUDL_CODE_CUDA, "int x;", 0, options, &compilation), expected);
    assert_null(compilation);
    assert_contains(cudl_last_error(), part);
}

static void assert_form(const char *arch, cudl_code_kind output, cudl_code_kind kind,
                        const char *made)
{
    cudl_compile_options options = mock_options();
    options.arch = arch;
    options.output = output;
    for (int round = 0; round < 2; round++) {
        cudl_compilation *compilation;
        assert_ok(cudl_compile(CUDL_CODE_AUTO, "int x;", 0, &options, &compilation));
        cudl_compilation_info info = info_of(compilation);
        assert_int_equal(info.kind, kind);
        assert_string_equal(info.arch, made);
        assert_string_equal(info.compiler, "NVRTC 12.4");
        assert_contains(info.image, made);
        assert_int_equal(info.cached, round);
        cudl_compilation_destroy(compilation);
    }
}

TEST(a_known_gpu_gets_a_cubin_and_a_newer_one_the_highest_ptx)
{
    assert_form("sm_86", CUDL_CODE_AUTO, CUDL_CODE_CUBIN, "sm_86");
    assert_form("SM_90A", CUDL_CODE_AUTO, CUDL_CODE_CUBIN, "sm_90a");
    assert_form("sm_120", CUDL_CODE_AUTO, CUDL_CODE_PTX, "compute_90");
    assert_form("sm_89", CUDL_CODE_AUTO, CUDL_CODE_PTX, "compute_86");
    assert_form("sm_80", CUDL_CODE_PTX, CUDL_CODE_PTX, "compute_80");
    assert_form("compute_75", CUDL_CODE_AUTO, CUDL_CODE_PTX, "compute_75");
    assert_form("sm_80", CUDL_CODE_LTO_IR, CUDL_CODE_LTO_IR, "compute_80");
}

TEST(a_mismatch_names_both_versions)
{
    cudl_compile_options options = mock_options();
    options.driver_version = 11040;
    options.output = CUDL_CODE_CUBIN;
    assert_refused(&options, CUDL_ERROR_VERSION_MISMATCH, "11.4");
    assert_contains(cudl_last_error(), "12.4");

    options = mock_options();
    options.output = CUDL_CODE_CUBIN;
    options.arch = "sm_120";
    assert_refused(&options, CUDL_ERROR_VERSION_MISMATCH, "12.4");
    assert_contains(cudl_last_error(), "12.8");
    options.arch = "sm_89";
    assert_refused(&options, CUDL_ERROR_VERSION_MISMATCH, "came with CUDA 11.8");
}

TEST(a_toolkit_that_is_newer_than_the_driver_makes_ptx_for_a_target_that_the_driver_knows)
{
    cudl_compile_options options = mock_options();
    options.driver_version = 12020;
    assert_false(compile_hits("int x;", &options, "=sm_80"));
    options.driver_version = 11040;
    assert_false(compile_hits("int x;", &options, "=compute_80"));
    options.driver_version = 11000;
    options.arch = "sm_90";
    assert_false(compile_hits("int x;", &options, "=compute_80"));
}

TEST(a_missing_compiler_says_what_to_install)
{
    cudl_compile_options options = mock_options();
    write_file(MOCK_NVRTC, "junk", 4);
    assert_refused(&options, CUDL_ERROR_NO_TOOLKIT, "cannot load");
    assert_int_equal(remove(MOCK_NVRTC), 0);
    assert_refused(&options, CUDL_ERROR_NO_TOOLKIT, "nvidia-cuda-nvrtc");
}

static bool note_loaded(const cudl_toolkit_candidate *candidate, void *found)
{
    *(bool *)found |=
        strcmp(candidate->origin, "loaded library") == 0 && candidate->version == 12040;
    return false;
}

TEST(an_nvrtc_that_is_loaded_already_is_found)
{
    cudl_compile_options options = mock_options();
    bool found = false;
    assert_false(compile_hits("int x;", &options, "edition 1"));
    assert_ok(cudl_toolkit_survey(NULL, note_loaded, &found));
    assert_true(found);
}

TEST(a_failure_keeps_its_whole_log_and_is_not_cached)
{
    struct cudli_bytes source = {0};
    for (int i = 1; i < 5000; i++)
        cudli_bytes_print(&source, "#warning number %d\n", i);
    cudli_bytes_print(&source, "#error the last\n");
    cudl_compile_options options = mock_options();
    options.name = "long.cu";
    cudl_compilation *compilation;
    assert_status(cudl_compile(CUDL_CODE_CUDA, source.data, 0, &options, &compilation),
                  CUDL_ERROR_COMPILE_FAILED);
    assert_contains(cudl_last_error(), "long.cu(5000): error the last");
    assert_contains(cudl_compilation_get_log(compilation), "long.cu(1): warning number 1\n");
    assert_contains(cudl_compilation_get_log(compilation), "long.cu(5000): error the last\n");
    assert_null(info_of(compilation).image);
    assert_int_equal(entry_count(), 0);
    cudl_compilation_destroy(compilation);
    cudli_bytes_free(&source);
}

TEST(warnings_and_names_survive_the_cache)
{
    cudl_compile_options options = mock_options();
    options.expressions = (const char *[]){"f<int>", "lowered_f<int>"};
    options.expression_count = 2;
    for (int round = 0; round < 2; round++) {
        cudl_compilation *compilation;
        const char *name;
        assert_ok(cudl_compile(CUDL_CODE_CUDA, "#warning mind", 0, &options, &compilation));
        assert_int_equal(info_of(compilation).cached, round);
        assert_string_equal(cudl_compilation_get_log(compilation), "source(1): warning mind\n");
        assert_ok(cudl_compilation_get_lowered_name(compilation, "lowered_f<int>", &name));
        assert_string_equal(name, "lowered_lowered_f<int>");
        assert_status(cudl_compilation_get_lowered_name(compilation, "g", &name),
                      CUDL_ERROR_NOT_FOUND);
        assert_null(name);
        cudl_compilation_destroy(compilation);
    }
}

TEST(a_header_in_memory_is_in_the_key_and_its_includes_are_followed)
{
    const char *texts[] = {"one\n#include \"disk.h\""};
    cudl_compile_options options = mock_options();
    options.header_names = (const char *[]){"memory.h"};
    options.header_texts = texts;
    options.header_count = 1;
    write_file("disk.h", "first", 5);
    assert_false(compile_hits("#include <memory.h>", &options, "first"));
    assert_true(compile_hits("#include <memory.h>", &options, "first"));
    write_file("disk.h", "other", 5);
    assert_false(compile_hits("#include <memory.h>", &options, "other"));
    texts[0] = "two";
    assert_false(compile_hits("#include <memory.h>", &options, "two"));
}

TEST(lists_that_join_to_the_same_text_have_different_keys)
{
    cudl_compile_options options = mock_options();
    options.defines = (const char *[]){"AB", "C"};
    options.define_count = 2;
    assert_false(compile_hits("", &options, "=AB\n"));
    options.defines = (const char *[]){"A", "BC"};
    assert_false(compile_hits("", &options, "=BC\n"));
}

TEST(a_compiler_that_was_upgraded_under_the_process_stores_nothing)
{
    if (ON_MUSL)
        skip_because("musl loads the new file beside the old one");
    if (ON_WINDOWS)
        skip_because("Windows lets nobody replace a loaded DLL");
    cudl_compile_options options = mock_options();
    assert_false(compile_hits("int x;", &options, "edition 1"));
    install_mock(2);
    assert_false(compile_hits("int x;", &options, "edition 1"));
    assert_int_equal(entry_count(), 1);
}

TEST(text_is_the_same_however_it_was_saved)
{
    cudl_compile_options options = mock_options();
    assert_false(compile_hits("a\nb\n", &options, "a\nb\n"));
    assert_true(compile_hits("\357\273\277a\r\nb\r\n", &options, "a\nb\n"));
    assert_true(compile_hits("a\rb\r", &options, "a\nb\n"));
    cudl_compilation *compilation;
    assert_ok(cudl_compile(CUDL_CODE_CUDA, "a\nb\n", sizeof "a\nb\n", &options, &compilation));
    assert_true(info_of(compilation).cached);
    cudl_compilation_destroy(compilation);
    assert_status(cudl_compile(CUDL_CODE_CUDA, "a\0b", 3, &options, &compilation),
                  CUDL_ERROR_INVALID_VALUE);
}

TEST(source_over_the_limit_is_refused_unread)
{
    cudl_compile_options options = mock_options();
    cudl_compilation *compilation;
    assert_status(cudl_compile(CUDL_CODE_AUTO, "", (size_t)CUDL_COMPILE_INPUT_LIMIT + 1, &options,
                               &compilation),
                  CUDL_ERROR_TOO_LARGE);
    assert_contains(cudl_last_error(), "256 MiB");
}

TEST(bad_options_are_named)
{
    const cudl_compile_options good = mock_options();
    cudl_compile_options options = good;
    options.size = 0;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "sizeof");
    options = good;
    options.flags = 1 << 20;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "flag");
    options = good;
    options.output = CUDL_CODE_CUDA;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "output");
    options = good;
    options.arch = "pentium";
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "pentium");
    options = good;
    options.define_count = 1;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "defines[0]");
    options = good;
    options.arguments = (const char *[]){"-arch=sm_75"};
    options.argument_count = 1;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "-arch=sm_75");
    options = good;
    options.libdevice_bytes = 4;
    assert_refused(&options, CUDL_ERROR_INVALID_VALUE, "libdevice");
    cudl_compilation_destroy(NULL);
    assert_string_equal(cudl_compilation_get_log(NULL), "");
}

TEST(ptx_needs_no_toolkit_and_is_lowered_for_the_driver)
{
    static const char ptx[] = "// made by hand\n.version 8.7\n.target sm_80\n";
    cudl_compile_options options = mock_options();
    cudl_compilation *compilation;
    options.driver_version = 12080;
    cudli_set_error("earlier");
    assert_ok(cudl_compile(CUDL_CODE_AUTO, ptx, 0, &options, &compilation));
    assert_string_equal(cudl_last_error(), "earlier");
    assert_int_equal(info_of(compilation).kind, CUDL_CODE_PTX);
    assert_string_equal(info_of(compilation).image, ptx);
    cudl_compilation_destroy(compilation);

    options.driver_version = 11040;
    assert_ok(cudl_compile(CUDL_CODE_AUTO, ptx, 0, &options, &compilation));
    assert_contains(info_of(compilation).image, ".version 7.4\n");
    cudl_compilation_destroy(compilation);
    static const char too_new[] = ".version 8.7\n.target sm_80\n.address_size 64\n"
                                  ".entry k() { .reg .b64 a; mov.u64 a, %current_graph_exec; }";
    assert_status(cudl_compile(CUDL_CODE_AUTO, too_new, 0, &options, &compilation),
                  CUDL_ERROR_VERSION_MISMATCH);
    assert_contains(cudl_last_error(), "PTX of CUDA 12.8, which a driver of CUDA 11.4");
    assert_contains(cudl_last_error(), "current_graph_exec");
    options.arch = "sm_90";
    assert_status(
        cudl_compile(CUDL_CODE_AUTO, ".version 8.7\n.target sm_90\n", 0, &options, &compilation),
        CUDL_ERROR_VERSION_MISMATCH);
    assert_contains(cudl_last_error(), "sm_90, which a driver of CUDA 11.4 does not know");
}

TEST(libdevice_before_cuda_9_is_chosen_by_family_and_highest_version)
{
    static const struct {
        int architecture;
        const char *file;
    } cases[] = {
        {20, "old/libdevice.compute_20.10.bc"}, {21, "old/libdevice.compute_20.10.bc"},
        {30, "old/libdevice.compute_30.10.bc"}, {32, "old/libdevice.compute_30.10.bc"},
        {35, "old/libdevice.compute_35.11.bc"}, {37, "old/libdevice.compute_35.11.bc"},
        {50, "old/libdevice.compute_50.10.bc"}, {62, "old/libdevice.compute_50.10.bc"},
    };
    char path[CUDLI_PATH_MAX];
    write_file("old/libdevice.compute_35.9.bc", "", 0);
    write_file("old/libdevice.compute_35.12.bc.old", "", 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        write_file(cases[i].file, "", 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(cudli_libdevice_find("test", "old", cases[i].architecture, path));
        assert_string_equal(path, cases[i].file);
    }
    assert_status(cudli_libdevice_find("test", "old", 70, path), CUDL_ERROR_NO_TOOLKIT);
    assert_status(cudli_libdevice_find("test", "old", 13, path), CUDL_ERROR_NO_TOOLKIT);
    write_file("old/libdevice.10.bc", "", 0);
    assert_ok(cudli_libdevice_find("test", "old", 70, path));
    assert_string_equal(path, "old/libdevice.10.bc");
}

TEST(a_capability_has_a_name_and_a_lowest_ptx_version)
{
    cudl_ptx_target target = {.size = sizeof target};
    assert_ok(cudl_ptx_get_target(9, 0, &target));
    assert_string_equal(target.name, "sm_90");
    assert_int_equal(target.ptx_version, 78);
    assert_int_equal(target.cuda_version, 11080);
    assert_status(cudl_ptx_get_target(8, 10, &target), CUDL_ERROR_NOT_FOUND);
    assert_int_equal(target.ptx_version, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(a_known_gpu_gets_a_cubin_and_a_newer_one_the_highest_ptx),
        IN_WORKSPACE(a_mismatch_names_both_versions),
        IN_WORKSPACE(
            a_toolkit_that_is_newer_than_the_driver_makes_ptx_for_a_target_that_the_driver_knows),
        IN_WORKSPACE(a_missing_compiler_says_what_to_install),
        IN_WORKSPACE(an_nvrtc_that_is_loaded_already_is_found),
        IN_WORKSPACE(a_failure_keeps_its_whole_log_and_is_not_cached),
        IN_WORKSPACE(warnings_and_names_survive_the_cache),
        IN_WORKSPACE(a_header_in_memory_is_in_the_key_and_its_includes_are_followed),
        IN_WORKSPACE(lists_that_join_to_the_same_text_have_different_keys),
        IN_WORKSPACE(a_compiler_that_was_upgraded_under_the_process_stores_nothing),
        IN_WORKSPACE(text_is_the_same_however_it_was_saved),
        IN_WORKSPACE(source_over_the_limit_is_refused_unread),
        IN_WORKSPACE(bad_options_are_named),
        IN_WORKSPACE(ptx_needs_no_toolkit_and_is_lowered_for_the_driver),
        IN_WORKSPACE(libdevice_before_cuda_9_is_chosen_by_family_and_highest_version),
        IN_WORKSPACE(a_capability_has_a_name_and_a_lowest_ptx_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
