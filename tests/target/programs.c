/* The kernel table. */
#include "fixture.h"

#include "base/process.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 8
};

static const char second_ptx[] = PTX_HEADER ".visible .entry nothing()\n{\nret;\n}\n";

static cudl_program *build(cudl_code_kind kind, const void *code, size_t size,
                           const cudl_compile_options *options)
{
    cudl_program *built;
    cudl_status status = cudl_program_create(target, kind, code, size, options, &built);
    if (status == CUDL_ERROR_NO_TOOLKIT || status == CUDL_ERROR_VERSION_MISMATCH)
        skip_because("no CUDA toolkit that suits this driver is installed");
    assert_ok(status);
    return built;
}

static cudl_program_info report_of(const cudl_program *subject)
{
    cudl_program_info info = {.size = sizeof info};
    assert_ok(cudl_program_get_info(subject, &info));
    return info;
}

TEST(programs_are_shared_by_content_and_counted)
{
    char copy[sizeof second_ptx];
    memcpy(copy, second_ptx, sizeof copy);
    cudl_program *first = build(CUDL_CODE_PTX, second_ptx, 0, NULL);
    assert_ptr_not_equal(first, program);
    assert_ptr_equal(build(CUDL_CODE_AUTO, copy, sizeof copy - 1, NULL), first);
    assert_int_equal(stats().builds, 2);
    assert_true(report_of(first).built);
    assert_ok(cudl_program_release(first));
    assert_int_equal(stats().programs, 2);
    assert_ok(cudl_program_release(first));
    assert_int_equal(stats().programs, 1);
    assert_ok(cudl_program_release(NULL));
}

static void *ask(void *result)
{
    cudl_program *asked;
    if (cudl_program_create(target, CUDL_CODE_PTX, second_ptx, 0, NULL, &asked) == CUDL_SUCCESS)
        cudl_program_get_kernel(asked, "nothing", result);
    return NULL;
}

TEST(threads_that_ask_at_once_share_one_build)
{
    pthread_t threads[THREADS];
    cudl_kernel *kernels[THREADS] = {0};
    uint64_t modules = sim ? sim->count(CUDL_SIM_MODULES) : 0;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask, &kernels[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_non_null(kernels[0]);
    for (size_t i = 1; i < THREADS; i++)
        assert_ptr_equal(kernels[i], kernels[0]);
    assert_int_equal(stats().builds, 2);
    if (sim)
        assert_int_equal(sim->count(CUDL_SIM_MODULES), modules + 1);
}

TEST(a_module_stays_loaded_while_a_launch_is_pending)
{
    cudl_program *second = build(CUDL_CODE_PTX, second_ptx, 0, NULL);
    cudl_kernel *kernel;
    assert_ok(cudl_program_get_kernel(second, "nothing", &kernel));
    cudl_ndrange range = {
        .size = sizeof range, .extent = {1}, .stream = lease(), .flags = CUDL_NDRANGE_ASYNC};
    stall(range.stream);
    assert_ok(cudl_kernel_ndrange(kernel, &range, NULL, 0, NULL));
    assert_ok(cudl_program_release(second));
    assert_int_equal(stats().programs, 2);
    assert_ptr_equal(build(CUDL_CODE_PTX, second_ptx, 0, NULL), second);
    assert_ok(cudl_program_release(second));
    assert_status(driver->StreamQuery(range.stream), CUDL_ERROR_NOT_READY);
    resume();
    assert_ok(cudl_target_synchronize(target));
    assert_int_equal(stats().programs, 1);
}

TEST(a_program_that_does_not_build_has_a_log_and_is_tried_again)
{
    const char bad[] = PTX_HEADER ".visible .entry broken(\n";
    cudl_program *first;
    cudl_program *second;
    cudl_kernel *kernel;
    assert_status(cudl_program_create(target, CUDL_CODE_PTX, bad, 0, NULL, &first),
                  CUDL_ERROR_INVALID_PTX);
    assert_false(report_of(first).built);
    assert_status(report_of(first).status, CUDL_ERROR_INVALID_PTX);
    assert_contains(report_of(first).log, "error");
    assert_status(cudl_program_get_kernel(first, "broken", &kernel), CUDL_ERROR_INVALID_PTX);
    assert_contains(cudl_last_error(), "did not build");
    assert_status(cudl_program_create(target, CUDL_CODE_PTX, bad, 0, NULL, &second),
                  CUDL_ERROR_INVALID_PTX);
    assert_int_equal(stats().builds, 3);
    assert_ok(cudl_program_release(first));
    assert_ok(cudl_program_release(second));
    assert_int_equal(stats().programs, 1);
}

TEST(bad_requests_give_no_program)
{
    cudl_program *none = program;
    cudl_kernel *kernel;
    cudl_compile_options options = {.size = sizeof options, .define_count = 1};
    assert_status(cudl_program_create(target, CUDL_CODE_PTX, NULL, 0, NULL, &none),
                  CUDL_ERROR_INVALID_VALUE);
    assert_null(none);
    assert_status(cudl_program_create(target, CUDL_CODE_CUBIN, "x", 0, NULL, &none),
                  CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_program_create(target, CUDL_CODE_LTO_IR, "x", 1, NULL, &none),
                  CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_program_create(target, CUDL_CODE_CUDA, "x", 1, &options, &none),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "defines");
    assert_status(cudl_program_get_kernel(program, "absent", &kernel), CUDL_ERROR_NOT_FOUND);
    assert_contains(cudl_last_error(), "absent");
}

static void check_fills(cudl_program *built, const char *name, uint32_t expected)
{
    cudl_kernel *kernel;
    uint32_t word = 0;
    cudl_buffer *buffer = tie(&word, sizeof word);
    assert_ok(cudl_program_get_kernel(built, name, &kernel));
    assert_ok(fill_buffer(kernel, buffer, 1, 40, NULL, NULL));
    assert_ok(cudl_buffer_destroy(buffer));
    assert_int_equal(word, expected);
}

static void need_gpu(void)
{
    if (sim)
        skip_because("the simulator runs no compiled code");
}

TEST(cuda_c_is_built_once_for_each_set_of_options)
{
    need_gpu();
    const char source[] = "template <class T> __global__ void put(T *out, T, T value)\n"
                          "{ *out = value + STEP; }\n";
    const char *define = "STEP=1";
    const char *name = "put<unsigned>";
    cudl_compile_options options = {.size = sizeof options,
                                    .defines = &define,
                                    .define_count = 1,
                                    .expressions = &name,
                                    .expression_count = 1};
    cudl_program *first = build(CUDL_CODE_CUDA, source, 0, &options);
    assert_ptr_equal(build(CUDL_CODE_AUTO, source, 0, &options), first);
    define = "STEP=2";
    check_fills(build(CUDL_CODE_CUDA, source, 0, &options), name, 42);
    check_fills(first, name, 41);

    cudl_program *bad;
    options.define_count = 0;
    assert_status(cudl_program_create(target, CUDL_CODE_CUDA, source, 0, &options, &bad),
                  CUDL_ERROR_COMPILE_FAILED);
    assert_contains(report_of(bad).log, "STEP");
}

TEST(nvvm_ir_becomes_a_program)
{
    need_gpu();
    const char source[] = "target triple = \"nvptx64-nvidia-cuda\"\n"
                          "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n"
                          "define void @put(i32* %out, i32 %n, i32 %value) {\n"
                          "  store i32 %value, i32* %out\n  ret void\n}\n"
                          "!nvvm.annotations = !{!0}\n"
                          "!0 = !{void (i32*, i32, i32)* @put, !\"kernel\", i32 1}\n"
                          "!nvvmir.version = !{!1}\n!1 = !{i32 2, i32 0}\n";
    check_fills(build(CUDL_CODE_NVVM_IR, source, 0, NULL), "put", 40);
}

TEST(a_cubin_becomes_a_program)
{
    cudl_linker *linker;
    const void *cubin;
    size_t bytes;
    assert_ok(cudl_linker_create(NULL, &linker));
    assert_ok(cudl_linker_add(linker, CUDL_CODE_PTX, kernels_ptx, sizeof kernels_ptx, NULL));
    assert_ok(cudl_linker_link(linker, &cubin, &bytes, NULL));
    cudl_program *built = build(CUDL_CODE_CUBIN, cubin, bytes, NULL);
    cudl_kernel *kernel;
    cudl_ndrange range = {.size = sizeof range, .extent = {1}};
    check_fills(built, "fill", 40);
    assert_ok(cudl_program_get_kernel(built, "fill", &kernel));
    assert_status(cudl_kernel_ndrange(kernel, &range, NULL, 0, NULL), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "takes 3 arguments");
    cudl_linker_destroy(linker);
}

static cudl_device_ptr variable_of(const cudl_program *subject)
{
    cudl_device_ptr address;
    assert_ok(cudl_module_get_global(report_of(subject).module, "gain", &address, NULL));
    return address;
}

static uint32_t value_of(const cudl_program *subject)
{
    uint32_t value;
    assert_ok(cudl_memory_download(&value, variable_of(subject), sizeof value));
    return value;
}

TEST(programs_of_one_source_have_variables_of_their_own)
{
    const char *const sources[] = {
        PTX_HEADER ".visible .global .u32 gain = 7;\n" PTX_FILL,
        PTX_HEADER ".visible .const .u32 gain = 7;\n" PTX_FILL,
    };
    for (size_t i = 0; i < 2; i++) {
        cudl_program *first = build(CUDL_CODE_PTX, sources[i], 0, NULL);
        cudl_program *second = build(CUDL_CODE_PTX, sources[i], 0, NULL);
        assert_ok(cudl_memory_fill(variable_of(first), 10, 4, 1));
        assert_ok(cudl_memory_fill(variable_of(second), 20, 4, 1));
        assert_int_equal(value_of(first), 10);
        assert_int_equal(value_of(second), 20);

        static uint32_t words[2];
        cudl_kernel *kernel;
        cudl_stream stream = lease();
        assert_ok(cudl_program_get_kernel(first, "fill", &kernel));
        assert_ok(linger(stream, 20000000));
        assert_ok(fill_buffer(kernel, tie(&words[i], 4), 1, 0, stream, NULL));
        assert_ok(cudl_program_release(first));
        assert_ok(cudl_program_release(second));
        assert_int_equal(value_of(build(CUDL_CODE_PTX, sources[i], 0, NULL)), 7);
    }
}

TEST(null_and_zeroed_options_give_the_same_program)
{
    const char source[] = "// caf\xc3\xa9\n" PTX_HEADER PTX_FILL;
    cudl_compile_options zeroed = {.size = sizeof zeroed};
    cudl_program *first;
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, source, 0, &zeroed, &first));
    assert_ptr_equal(build(CUDL_CODE_PTX, source, 0, NULL), first);
}

static cudl_program *build_with_header(const char *path, const char *name, uint64_t flags)
{
    char source[256];
    FILE *header = fopen(path, "w");
    assert_non_null(header);
    fprintf(header, "#define NAME %s\n", name);
    fclose(header);
    snprintf(source, sizeof source, "#include \"%s\"\nextern \"C\" __global__ void NAME() {}\n",
             path);
    cudl_compile_options options = {.size = sizeof options, .flags = flags};
    cudl_program *built;
    cudl_status status = cudl_program_create(target, CUDL_CODE_CUDA, source, 0, &options, &built);
    remove(path);
    if (status == CUDL_ERROR_NO_TOOLKIT || status == CUDL_ERROR_VERSION_MISMATCH)
        skip_because("no CUDA toolkit that suits this driver is installed");
    assert_ok(status);
    return built;
}

TEST(an_edited_header_gives_the_new_kernel)
{
    if (sim && (!getenv("CUDL_TEST_REFERENCES") || driver_version() < 13000))
        skip_because("it runs a real compiler, and so only once in a full test run");
    char path[64];
    snprintf(path, sizeof path, "edited-%ld.h", cudli_process_id());
    const uint64_t flags[] = {0, CUDL_COMPILE_NO_CACHE};
    for (size_t i = 0; i < 2; i++) {
        cudl_kernel *kernel;
        cudl_program *old = build_with_header(path, "first", flags[i]);
        cudl_program *edited = build_with_header(path, "other", flags[i]);
        assert_ok(cudl_program_get_kernel(old, "first", &kernel));
        assert_ok(cudl_program_get_kernel(edited, "other", &kernel));
    }
}

TEST(a_release_does_not_wait_for_an_unrelated_kernel)
{
    cudl_program *second = build(CUDL_CODE_PTX, second_ptx, 0, NULL);
    cudl_stream stream = lease();
    stall(stream);
    assert_ok(cudl_program_release(second));
    assert_status(driver->StreamQuery(stream), CUDL_ERROR_NOT_READY);
    resume();
}

TEST(released_modules_do_not_pile_up)
{
    need_simulator();
    for (int i = 0; i < 200; i++) {
        char source[256];
        cudl_kernel *kernel;
        cudl_ndrange range = {.size = sizeof range, .extent = {1}, .flags = CUDL_NDRANGE_ASYNC};
        snprintf(source, sizeof source, "// %d\n%s", i, second_ptx);
        cudl_program *built = build(CUDL_CODE_PTX, source, 0, NULL);
        assert_ok(cudl_program_get_kernel(built, "nothing", &kernel));
        assert_ok(cudl_kernel_ndrange(kernel, &range, NULL, 0, NULL));
        assert_ok(cudl_program_release(built));
        assert_ok(driver->CtxSynchronize());
        assert_in_range(sim->count(CUDL_SIM_MODULES), 1, 40);
    }
    assert_ok(cudl_target_trim(target, SIZE_MAX));
    assert_int_equal(sim->count(CUDL_SIM_MODULES), 1);
}

TEST(parameters_are_known_however_the_text_was_saved)
{
    const char plain[] = PTX_HEADER PTX_FILL;
    const char marked[] = "\xef\xbb\xbf// caf\xc3\xa9\r\n" PTX_HEADER PTX_FILL;
    char wide[2 * sizeof plain] = "\xff\xfe";
    for (size_t i = 0; plain[i]; i++)
        wide[2 + 2 * i] = plain[i];
    cudl_program *programs[] = {build(CUDL_CODE_PTX, plain, sizeof plain, NULL),
                                build(CUDL_CODE_AUTO, marked, 0, NULL),
                                build(CUDL_CODE_PTX, wide, sizeof wide, NULL)};
    for (size_t i = 0; i < 3; i++) {
        cudl_kernel *kernel;
        cudl_kernel_info info = {.size = sizeof info};
        assert_ok(cudl_program_get_kernel(programs[i], "fill", &kernel));
        assert_ok(cudl_kernel_get_info(kernel, &info));
        assert_int_equal(info.parameter_count, 3);
    }
}

TEST(code_for_a_named_architecture_suits_the_driver)
{
    if (sim && !getenv("CUDL_TEST_REFERENCES"))
        skip_because("it runs a real compiler, and so only in a full test run");
    char arch[16];
    cudl_kernel *kernel;
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_get_info(target, &info));
    snprintf(arch, sizeof arch, "sm_%d%d", info.properties->major, info.properties->minor);
    cudl_compile_options options = {.size = sizeof options, .arch = arch};
    cudl_program *built = build(CUDL_CODE_CUDA, "extern \"C\" __global__ void k() {}", 0, &options);
    assert_ok(cudl_program_get_kernel(built, "k", &kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(programs_are_shared_by_content_and_counted),
        TARGET_TEST(threads_that_ask_at_once_share_one_build),
        TARGET_TEST(a_module_stays_loaded_while_a_launch_is_pending),
        TARGET_TEST(a_program_that_does_not_build_has_a_log_and_is_tried_again),
        TARGET_TEST(bad_requests_give_no_program),
        TARGET_TEST(cuda_c_is_built_once_for_each_set_of_options),
        TARGET_TEST(nvvm_ir_becomes_a_program),
        TARGET_TEST(a_cubin_becomes_a_program),
        TARGET_TEST(programs_of_one_source_have_variables_of_their_own),
        TARGET_TEST(null_and_zeroed_options_give_the_same_program),
        TARGET_TEST(an_edited_header_gives_the_new_kernel),
        TARGET_TEST(a_release_does_not_wait_for_an_unrelated_kernel),
        TARGET_TEST(released_modules_do_not_pile_up),
        TARGET_TEST(parameters_are_known_however_the_text_was_saved),
        TARGET_TEST(code_for_a_named_architecture_suits_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
