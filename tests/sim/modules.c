#include "fixture.h"

#define HEAD ".version 7.0\n.target sm_52\n.address_size 64\n"

static char errors[1024];
static int log_options[] = {CUDL_JIT_ERROR_LOG_BUFFER, CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
static void *log_values[2];

static void **fresh_log(void)
{
    errors[0] = '\0';
    log_values[0] = errors;
    log_values[1] = (void *)sizeof errors;
    return log_values;
}

static cudl_status load(const char *text)
{
    return cu->ModuleLoadDataEx(&module, text, 2, log_options, fresh_log());
}

static cudl_function kernel_of(const char *text)
{
    cudl_function function;
    assert_ok(load(text));
    assert_ok(cu->ModuleGetFunction(&function, module, "k"));
    return function;
}

TEST(a_bad_image_is_refused_with_a_log)
{
    expect(load("no kind of image"), CUDL_ERROR_INVALID_IMAGE);
    expect(load(""), CUDL_ERROR_INVALID_IMAGE);
    expect(load(HEAD ".entry k() {\n frobnicate.u32 %r1;\n ret; }"), CUDL_ERROR_INVALID_PTX);
    expect(strstr(errors, "line 5") != NULL, true);
    expect((uintptr_t)log_values[1], strlen(errors));
    expect(load(HEAD ".entry k() { ret;"), CUDL_ERROR_INVALID_PTX);
    expect(load(".version 99.9\n.target sm_52\n"), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    expect(strstr(errors, "99.9") != NULL, true);
    expect(load(".version 8.7\n.target sm_100\n.address_size 64\n.entry k() { ret; }"),
           CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".extern .func absent();\n.entry k() { call absent, (); ret; }"),
           CUDL_ERROR_INVALID_PTX);
    expect(strstr(errors, "absent") != NULL, true);
    expect(load(HEAD ".extern .func unused();\n.entry k() { ret; }"), CUDL_SUCCESS);
    expect(cu->ModuleLoadData(&module, NULL), CUDL_ERROR_INVALID_VALUE);
    expect(cu->ModuleLoad(&module, "no such file.ptx"), CUDL_ERROR_FILE_NOT_FOUND);
    expect(cu->ModuleUnload(NULL), CUDL_ERROR_INVALID_HANDLE);
}

TEST(ptx_that_the_compiler_refuses_is_refused)
{
    expect(load("\xef\xbb\xbf" HEAD), CUDL_ERROR_INVALID_IMAGE);
    expect(load(HEAD "// caf\xc3\xa9\n"), CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".entry k() { ret; }\n.entry k() { ret; }"), CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".entry k() .reqntid 32 .maxntid 32 { ret; }"), CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".const .b8 a[70000];"), CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".entry k(.param .b8 a[5000]) { ret; }"), CUDL_ERROR_INVALID_PTX);
    expect(load(HEAD ".entry k() { .reg .b64 p; alloca.u64 p, 8; ret; }"), CUDL_ERROR_INVALID_PTX);
    expect(load(".version 7.0\n.target sm_90\n.address_size 64\n.entry k() { ret; }"),
           CUDL_ERROR_INVALID_PTX);
    expect_ok(load(".version 2.1\n.target sm_20\n.func f ()\n.func f ()\n{ ret; }\n"));
}

TEST(a_module_gives_its_kernels_and_variables)
{
    cudl_function function;
    cudl_device_ptr address;
    size_t bytes;
    size_t offset;
    int values[3];
    expect(cu->ModuleGetFunction(&function, module, "table"), CUDL_ERROR_NOT_FOUND);
    expect(cu->ModuleGetGlobal_v2(&address, &bytes, module, "scale"), CUDL_ERROR_INVALID_VALUE);
    expect(cu->ModuleGetGlobal_v2(&address, &bytes, module, "absent"), CUDL_ERROR_NOT_FOUND);
    assert_ok(cu->ModuleGetGlobal_v2(&address, &bytes, module, "table"));
    expect(bytes, sizeof values);
    expect_ok(cu->MemcpyDtoH_v2(values, address, sizeof values));
    expect(values[0] == 7 && values[1] == 16 && values[2] == -1, true);
    expect(cu->MemFree_v2(address), CUDL_ERROR_INVALID_VALUE);
    function = kernel_of(
        HEAD
        ".shared .align 4 .b8 outer[64];\n.shared .align 4 .b8 unused[64];\n"
        ".entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u64 .ptr.global.align 4 c)\n"
        ".maxntid 64, 2, 1\n{ .reg .b32 %r; .shared .align 4 .b8 inner[1024]; // a note\n"
        "ld.volatile.shared.u32 %r, [inner]; /* } */ st.volatile.shared.u32 [outer], %r; ret; }");
    expect_ok(cu->FuncGetParamInfo(function, 2, &offset, &bytes));
    expect(offset * 100 + bytes, 4008);
    expect(cu->FuncGetParamInfo(function, 3, &offset, &bytes), CUDL_ERROR_INVALID_VALUE);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 1088);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
           49152 - 1088);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 128);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_PTX_VERSION), 52);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_BINARY_VERSION), 90);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT), -1);
}

static cudl_status launch(cudl_function function, unsigned blocks, unsigned threads,
                          unsigned shared, struct cudli_launch_attribute attribute)
{
    struct cudli_launch_config config = {{blocks, 1, 1}, {threads, 1, 1}, shared,
                                         stream,         &attribute,      attribute.id != 0};
    return cu->LaunchKernelEx(&config, function, NULL, NULL);
}

TEST(a_launch_must_fit_the_device_and_the_kernel)
{
    const struct cudli_launch_attribute plain = {0};
    const struct cudli_launch_attribute cooperative = {.id = CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                       .number = 1};
    cudl_function function = kernel_of(HEAD ".entry k() .maxntid 512, 1, 1 { ret; }");
    int blocks;
    expect(launch(NULL, 1, 1, 0, plain), CUDL_ERROR_INVALID_HANDLE);
    expect(launch(function, 0, 1, 0, plain), CUDL_ERROR_INVALID_VALUE);
    expect(launch(function, 1, 1025, 0, plain), CUDL_ERROR_INVALID_VALUE);
    expect(launch(function, 1, 513, 0, plain), CUDL_ERROR_INVALID_VALUE);
    expect(launch(function, 1, 1, 49153, plain), CUDL_ERROR_INVALID_VALUE);
    expect(
        cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 232449),
        CUDL_ERROR_INVALID_VALUE);
    expect(cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_NUM_REGS, 8),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(
        cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    expect_ok(launch(function, 1, 1, 100000, plain));
    expect_ok(cu->OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 256, 100000));
    expect(blocks, 2);
    size_t available;
    expect_ok(cu->OccupancyAvailableDynamicSMemPerBlock(&available, function, 4, 256));
    expect(available, driver_version() <= 13000 ? 58368 : 57344);
    expect_ok(launch(function, 2 * 132, 256, 100000, cooperative));
    expect(launch(function, 2 * 132 + 1, 256, 100000, cooperative),
           CUDL_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    expect_ok(cu->OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 1024, 0));
    expect(blocks, 2);
    struct cudli_launch_attribute cluster = {.id = CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                             .cluster = {2, 1, 1}};
    expect_ok(launch(function, 4, 1, 0, cluster));
    expect(launch(function, 3, 1, 0, cluster), CUDL_ERROR_INVALID_CLUSTER_SIZE);
    cluster.cluster.x = 16;
    expect(launch(function, 16, 1, 0, cluster), CUDL_ERROR_INVALID_CLUSTER_SIZE);
    expect_ok(
        cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    expect_ok(launch(function, 16, 1, 0, cluster));
    expect(launch(kernel_of(HEAD ".entry k() .reqntid 32, 1, 1 { ret; }"), 1, 16, 0, plain),
           CUDL_ERROR_INVALID_VALUE);
}

TEST(arguments_come_by_pointer_or_packed)
{
    struct {
        cudl_device_ptr address;
        unsigned term;
        unsigned spare[8];
    } packed = {cells, 4, {0}};
    size_t bytes = 12;
    void *extra[] = {(void *)1, &packed, (void *)2, &bytes, NULL};
    expect_ok(cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra));
    expect(cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL),
           CUDL_ERROR_INVALID_VALUE);
    expect(cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&cells, &bytes}, extra),
           CUDL_ERROR_INVALID_VALUE);
    packed.address += 4;
    bytes = 16;
    expect(cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra),
           CUDL_ERROR_LAUNCH_OUT_OF_RESOURCES);
    bytes = 8;
    expect(cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra), CUDL_SUCCESS);
    expect(cell(0), 4);
}

static cudl_status link_all(const char *const *texts, size_t count)
{
    cudl_link_state linker;
    void *image;
    size_t bytes;
    assert_ok(cu->LinkCreate_v2(2, log_options, fresh_log(), &linker));
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < count && status == CUDL_SUCCESS; i++)
        status = cu->LinkAddData_v2(linker, CUDL_JIT_INPUT_PTX, (void *)texts[i],
                                    strlen(texts[i]) + 1, "part", 0, NULL, NULL);
    if (status == CUDL_SUCCESS)
        status = cu->LinkComplete(linker, &image, &bytes);
    if (status == CUDL_SUCCESS) {
        expect(memcmp(image, "\177ELF", 4), 0);
        expect_ok(cu->ModuleLoadData(&module, image));
    }
    expect_ok(cu->LinkDestroy(linker));
    return status;
}

TEST(the_linker_wants_each_symbol_defined_once)
{
    const char *const texts[] = {
        HEAD ".extern .func helper();\n.visible .entry k() { call helper, (); ret; }",
        HEAD ".visible .func helper() { ret; }", HEAD ".visible .func helper() { exit; }"};
    cudl_function function;
    expect(link_all(texts, 1), CUDL_ERROR_UNKNOWN);
    expect(strstr(errors, "helper") != NULL, true);
    expect(link_all(texts, 3), CUDL_ERROR_UNKNOWN);
    expect(strstr(errors, "helper") != NULL, true);
    expect(link_all((const char *[]){"no kind of image"}, 1), CUDL_ERROR_INVALID_IMAGE);
    expect_ok(link_all(texts, 2));
    expect_ok(cu->ModuleGetFunction(&function, module, "k"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIGHT_CASE(a_bad_image_is_refused_with_a_log),
        LIGHT_CASE(ptx_that_the_compiler_refuses_is_refused),
        LIGHT_CASE(a_module_gives_its_kernels_and_variables),
        LIGHT_CASE(a_launch_must_fit_the_device_and_the_kernel),
        LIGHT_CASE(arguments_come_by_pointer_or_packed),
        LIGHT_CASE(the_linker_wants_each_symbol_defined_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
