/* Libraries and their kernels, and the launch shapes that a kernel's code demands. */
#include "fixture.h"

#define HEAD ".version 7.8\n.target sm_90\n.address_size 64\n"

static const char variables_ptx[] =
    HEAD ".visible .global .align 4 .u32 plain = 7;\n"
         ".visible .global .attribute(.managed) .align 4 .u32 shared_by_all = 9;\n"
         ".visible .entry k() { ret; }\n.visible .entry other() { ret; }\n";

static cudl_library load(const char *text)
{
    cudl_library library;
    assert_ok(cu->LibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0));
    return library;
}

static cudl_library_kernel kernel_of(cudl_library library, const char *name)
{
    cudl_library_kernel kernel;
    assert_ok(cu->LibraryGetKernel(&kernel, library, name));
    return kernel;
}

static cudl_function function_of(const char *text)
{
    cudl_function function;
    assert_ok(cu->ModuleLoadData(&module, text));
    assert_ok(cu->ModuleGetFunction(&function, module, "k"));
    return function;
}

static unsigned read_word(cudl_device_ptr address)
{
    unsigned value = 0;
    expect_ok(cu->MemcpyDtoH_v2(&value, address, sizeof value));
    return value;
}

TEST(a_kernel_is_found_and_launched_with_no_current_context)
{
    cudl_library_kernel absent;
    cudl_function function;
    cudl_library owner;
    const char *name;
    size_t offset;
    size_t bytes;
    int threads;
    assert_ok(cu->CtxPopCurrent_v2(NULL));
    cudl_library library = load(scale_ptx);
    cudl_library_kernel kernel = kernel_of(library, "scale");
    expect(cu->LibraryGetKernel(&absent, library, "table"), CUDL_ERROR_NOT_FOUND);
    expect(cu->KernelGetFunction(&function, kernel), CUDL_ERROR_INVALID_CONTEXT);
    expect_ok(cu->KernelGetAttribute(&threads, 0, kernel, 0));
    expect(threads, 1024);
    expect_ok(cu->KernelGetName(&name, kernel));
    expect(strcmp(name, "scale"), 0);
    expect_ok(cu->KernelGetLibrary(&owner, kernel));
    expect(owner == library, true);
    expect(cu->KernelGetParamInfo(kernel, 1, &offset, &bytes), CUDL_ERROR_INVALID_CONTEXT);
    expect_ok(cu->LaunchKernel((cudl_function)kernel, 1, 1, 1, 1, 1, 1, 0, stream,
                               (void *[]){&cells, &(unsigned){5}}, NULL));
    assert_ok(cu->CtxPushCurrent_v2(context));
    expect(cell(0), 5);
    expect_ok(cu->KernelGetParamInfo(kernel, 1, &offset, &bytes));
    expect(offset * 100 + bytes, 804);
    expect(cu->KernelGetParamInfo(kernel, 2, &offset, &bytes), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->LibraryUnload(library));
}

TEST(only_launches_and_occupancy_take_a_kernel_for_a_function)
{
    cudl_library library = load(scale_ptx);
    cudl_library_kernel kernel = kernel_of(library, "scale");
    cudl_graph graph;
    cudl_graph_node node;
    cudl_graph_exec exec;
    int value;
    expect(cu->FuncGetAttribute(&value, 0, (cudl_function)kernel), CUDL_ERROR_INVALID_HANDLE);
    expect_ok(cu->OccupancyMaxActiveBlocksPerMultiprocessor(&value, (cudl_function)kernel, 512, 0));
    expect(value, 4);
    struct cudli_kernel_node params = {
        {(cudl_function)kernel, {1, 1, 1}, {1, 1, 1}, 0, (void *[]){&cells, &(unsigned){3}}, NULL},
        NULL,
        NULL};
    assert_ok(cu->GraphCreate(&graph, 0));
    expect(cu->GraphAddKernelNode_v2(&node, graph, NULL, 0, &params), CUDL_ERROR_INVALID_HANDLE);
    params.launch.function = NULL;
    params.kernel = kernel;
    expect_ok(cu->GraphAddKernelNode_v2(&node, graph, NULL, 0, &params));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cell(0), 3);
    expect_ok(cu->GraphExecDestroy(exec));
    expect_ok(cu->GraphDestroy(graph));
    expect_ok(cu->LibraryUnload(library));
}

TEST(a_fault_in_a_librarys_code_shows_when_the_code_is_needed)
{
    cudl_library library = load(HEAD ".entry k() { frobnicate; }");
    cudl_library_kernel kernel;
    expect(cu->LibraryGetKernel(&kernel, library, "k"), CUDL_ERROR_INVALID_PTX);
    expect(cu->LibraryGetModule(&module, library), CUDL_ERROR_INVALID_PTX);
    expect_ok(cu->LibraryUnload(library));
    library = load("no kind of image");
    expect(cu->LibraryGetKernel(&kernel, library, "k"), CUDL_ERROR_INVALID_IMAGE);
    expect_ok(cu->LibraryUnload(library));
    expect(cu->LibraryLoadData(&library, scale_ptx, NULL, NULL, 0, (int[]){9}, (void *[]){NULL}, 1),
           CUDL_ERROR_INVALID_VALUE);
    expect(cu->LibraryLoadFromFile(&library, "no such file", NULL, NULL, 0, NULL, NULL, 0),
           CUDL_ERROR_FILE_NOT_FOUND);
}

TEST(each_context_has_a_librarys_variables_but_managed_ones_are_shared)
{
    cudl_library library = load(variables_ptx);
    cudl_device_ptr plain[2];
    cudl_device_ptr managed[2];
    cudl_context second;
    unsigned count;
    expect_ok(cu->LibraryGetKernelCount(&count, library));
    expect(count, 2);
    assert_ok(cu->LibraryGetGlobal(&plain[0], NULL, library, "plain"));
    assert_ok(cu->LibraryGetManaged(&managed[0], NULL, library, "shared_by_all"));
    expect(cu->LibraryGetManaged(&managed[1], NULL, library, "plain"), CUDL_ERROR_NOT_FOUND);
    expect_ok(cu->MemsetD32_v2(plain[0], 1, 1));
    expect(*(unsigned *)(uintptr_t)managed[0], 9);
    assert_ok(cu->CtxCreate_v2(&second, 0, 0));
    assert_ok(cu->LibraryGetGlobal(&plain[1], NULL, library, "plain"));
    assert_ok(cu->LibraryGetManaged(&managed[1], NULL, library, "shared_by_all"));
    expect(read_word(plain[1]), 7);
    expect(managed[0] == managed[1], true);
    expect_ok(cu->CtxDestroy_v2(second));
    expect(read_word(plain[0]), 1);
    assert_ok(cu->LibraryGetModule(&module, library));
    expect(cu->ModuleUnload(module), CUDL_ERROR_NOT_PERMITTED);
    expect_ok(cu->LibraryUnload(library));
}

TEST(two_modules_of_one_image_have_variables_of_their_own)
{
    cudl_module second;
    cudl_device_ptr tables[2];
    assert_ok(cu->ModuleGetGlobal_v2(&tables[0], NULL, module, "table"));
    expect_ok(cu->MemsetD32_v2(tables[0], 1, 1));
    assert_ok(cu->ModuleLoadData(&second, scale_ptx));
    assert_ok(cu->ModuleGetGlobal_v2(&tables[1], NULL, second, "table"));
    expect(read_word(tables[0]), 1);
    expect(read_word(tables[1]), 7);
}

TEST(a_functions_attribute_overrides_its_kernels)
{
    const int shared = CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    cudl_library library = load(variables_ptx);
    cudl_library_kernel kernel = kernel_of(library, "k");
    cudl_function function;
    int value;
    assert_ok(cu->KernelGetFunction(&function, kernel));
    expect_ok(cu->KernelSetAttribute(shared, 60000, kernel, 0));
    expect(function_attribute(function, shared), 60000);
    expect_ok(cu->FuncSetAttribute(function, shared, 70000));
    expect_ok(cu->KernelSetAttribute(shared, 80000, kernel, 0));
    expect(function_attribute(function, shared), 70000);
    expect_ok(cu->KernelGetAttribute(&value, shared, kernel, 0));
    expect(value, 80000);
    expect(cu->KernelSetAttribute(shared, 300000, kernel, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->KernelSetAttribute(shared, 1, kernel, 99), CUDL_ERROR_INVALID_DEVICE);
    expect_ok(cu->LibraryUnload(library));
}

static cudl_status launch(cudl_function function, unsigned blocks, cudl_dim3 block)
{
    return cu->LaunchKernel(function, blocks, 1, 1, block.x, block.y, block.z, 0, stream, NULL,
                            NULL);
}

TEST(a_required_block_is_enforced_and_not_reported)
{
    cudl_function function = function_of(HEAD ".entry k() .reqntid 96 { ret; }");
    int grid;
    int block;
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
    expect_ok(cu->OccupancyMaxPotentialBlockSize(&grid, &block, function, NULL, 0, 0));
    expect(block, 1024);
    expect_ok(launch(function, 1, (cudl_dim3){96, 1, 1}));
    expect_ok(launch(function, 1, (cudl_dim3){1, 1, 1}));
    expect(launch(function, 1, (cudl_dim3){64, 1, 1}), CUDL_ERROR_INVALID_VALUE);
    expect(launch(function, 1, (cudl_dim3){128, 1, 1}), CUDL_ERROR_INVALID_VALUE);
    expect(launch(function, 1, (cudl_dim3){48, 2, 1}), CUDL_ERROR_INVALID_VALUE);
    function = function_of(HEAD ".entry k() .maxntid 16, 4 { ret; }");
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 64);
    expect_ok(launch(function, 1, (cudl_dim3){64, 1, 1}));
    expect(launch(function, 1, (cudl_dim3){13, 5, 1}), CUDL_ERROR_INVALID_VALUE);
}

TEST(a_required_cluster_is_reported_and_enforced)
{
    const cudl_dim3 warp = {32, 1, 1};
    cudl_function function =
        function_of(HEAD ".entry k() .explicitcluster .reqnctapercluster 2 { ret; }");
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 2);
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH), 1);
    expect_ok(launch(function, 4, warp));
    expect(launch(function, 3, warp), CUDL_ERROR_INVALID_CLUSTER_SIZE);
    expect_ok(cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
    expect(cu->FuncSetAttribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4),
           CUDL_ERROR_INVALID_VALUE);
    function = function_of(HEAD ".entry k() .maxclusterrank 2 { ret; }");
    struct cudli_launch_attribute cluster = {.id = CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                             .cluster = {2, 1, 1}};
    struct cudli_launch_config config = {{4, 1, 1}, warp, 0, stream, &cluster, 1};
    expect_ok(cu->LaunchKernelEx(&config, function, NULL, NULL));
    cluster.cluster.x = 4;
    expect(cu->LaunchKernelEx(&config, function, NULL, NULL), CUDL_ERROR_INVALID_CLUSTER_SIZE);
    function = function_of(HEAD ".entry k() .explicitcluster { ret; }");
    expect(function_attribute(function, CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET), 1);
    expect(launch(function, 4, warp), CUDL_ERROR_INVALID_CLUSTER_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIGHT_CASE(a_kernel_is_found_and_launched_with_no_current_context),
        LIGHT_CASE(only_launches_and_occupancy_take_a_kernel_for_a_function),
        LIGHT_CASE(a_fault_in_a_librarys_code_shows_when_the_code_is_needed),
        LIGHT_CASE(each_context_has_a_librarys_variables_but_managed_ones_are_shared),
        LIGHT_CASE(two_modules_of_one_image_have_variables_of_their_own),
        LIGHT_CASE(a_functions_attribute_overrides_its_kernels),
        LIGHT_CASE(a_required_block_is_enforced_and_not_reported),
        LIGHT_CASE(a_required_cluster_is_reported_and_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
