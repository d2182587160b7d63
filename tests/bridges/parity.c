/*
 * The calls that old drivers lack altogether, on good input and bad. Every expected status is that
 * of the native call on driver 580, so running this under several caps compares bridge and driver.
 */
#include "fixture.h"

#include <string.h>
#include <time.h>

#define assert_invalid(call) assert_status(call, CUDL_ERROR_INVALID_VALUE)
#define AT(pointer) ((cudl_device_ptr)(uintptr_t)(pointer))

static const cudl_memory_location on_device = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0};
static const cudl_memory_location on_host = {CUDL_MEM_LOCATION_TYPE_HOST, 0};
static const cudl_memory_location on_no_device = {CUDL_MEM_LOCATION_TYPE_DEVICE, 99};

static void begin_capture(void)
{
    assert_ok(cu->StreamBeginCapture_v2(stream, CUDL_STREAM_CAPTURE_MODE_RELAXED));
}

static void end_capture(size_t expected_nodes)
{
    cudl_graph captured = NULL;
    size_t count = 99;
    assert_ok(cu->StreamEndCapture(stream, &captured));
    assert_ok(cu->GraphGetNodes(captured, NULL, &count));
    assert_int_equal(count, expected_nodes);
    assert_ok(cu->GraphDestroy(captured));
}

static cudl_status launch_with(int id, cudl_dim3 value)
{
    struct cudli_launch_attribute attributes[2];
    memset(attributes, 0, sizeof attributes);
    attributes[1].id = id;
    attributes[1].cluster = value;
    struct cudli_launch_config config = {{2, 1, 1}, {1, 1, 1}, 0, stream, attributes, 2};
    return cu->LaunchKernelEx(&config, put, putting(100 + (unsigned)id).launch.arguments, NULL);
}

TEST(a_launch_runs_with_any_hint)
{
    const int settings[][2] = {{0, 9},  {2, 1},   {5, 3},  {6, 1},  {8, 0}, {9, 0},
                               {10, 1}, {14, 50}, {16, 1}, {17, 0}, {18, 0}};
    for (size_t i = 0; i < CUDLI_COUNT_OF(settings); i++) {
        assert_ok(launch_with(settings[i][0], (cudl_dim3){(unsigned)settings[i][1], 0, 0}));
        assert_int_equal(cell(0), 100 + settings[i][0]);
    }
    assert_invalid(launch_with(CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, (cudl_dim3){1, 0, 0}));
    assert_invalid(launch_with(15, (cudl_dim3){0}));
    assert_invalid(cu->LaunchKernelEx(NULL, put, NULL, NULL));
    assert_ok(launch_with(CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, (cudl_dim3){1, 1, 1}));
    if (!NATIVE(LaunchKernelEx)) {
        assert_status(launch_with(4, (cudl_dim3){2, 1, 1}), CUDL_ERROR_NOT_SUPPORTED);
        assert_contains(cudl_last_error(), "CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION needs CUDA 11.8");
    }
}

static cudl_status copy_one(cudl_device_ptr to, cudl_device_ptr from, size_t bytes, int order)
{
    struct cudli_copy_attributes attributes = {.order = order};
    return cu->MemcpyWithAttributesAsync(to, from, bytes, &attributes, stream);
}

TEST(a_batch_copies_each_pair_and_checks_its_attributes_first)
{
    struct cudli_copy_attributes groups[] = {{.order = 1, .flags = 1}, {.order = 3}};
    cudl_device_ptr from[] = {cells, cells + 4, cells};
    cudl_device_ptr to[] = {cells + 64, cells + 32, cells + 96};
    size_t sizes[] = {4, 8, 4};
    size_t bad_starts[][2] = {{1, 2}, {0, 0}, {0, 3}};
    size_t starts[] = {0, 2};
    size_t failed = 0;
    assert_ok(cu->MemcpyHtoD_v2(cells, (unsigned[]){21, 22, 23}, 12));
    for (size_t i = 0; i < CUDLI_COUNT_OF(bad_starts); i++)
        assert_invalid(
            cu->MemcpyBatchAsync_v2(to, from, sizes, 3, groups, bad_starts[i], 2, stream));
    assert_invalid(cu->MemcpyBatchAsync_v2(to, from, sizes, 0, groups, starts, 0, stream));
    assert_invalid(cu->MemcpyBatchAsync_v2(to, from, sizes, 3, groups, starts, 2, NULL));
    assert_invalid(cu->MemcpyBatchAsync_v2_ptsz(to, from, sizes, 3, groups, starts, 2, NULL));
    assert_invalid(copy_one(to[0], from[0], 4, 0));
    assert_invalid(copy_one(to[0], from[0], 0, 1));
    begin_capture();
    assert_status(copy_one(to[0], from[0], 4, 1), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    end_capture(0);
    assert_int_equal(cell(16), 0);

    assert_ok(cu->MemcpyBatchAsync_v2(to, from, sizes, 3, groups, starts, 2, stream));
    assert_true(cell(16) == 21 && cell(17) == 0 && cell(8) == 22 && cell(9) == 23 &&
                cell(24) == 21);
    sizes[1] = (size_t)1 << 30;
    assert_invalid(cu->MemcpyBatchAsync(to, from, sizes, 3, groups, starts, 2, &failed, stream));
    assert_int_equal(failed, 1);
}

static void write_77_slowly(void *word)
{
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    if (word)
        *(unsigned *)word = 77;
}

TEST(a_source_is_read_when_its_order_says)
{
    unsigned pageable = 1;
    void *pinned = NULL;
    assert_ok(cu->MemAllocHost_v2(&pinned, 4));
    unsigned *sources[] = {&pageable, pinned};
    for (size_t i = 0; i < 2; i++) {
        *sources[i] = 1;
        assert_ok(cu->LaunchHostFunc(stream, write_77_slowly, sources[i]));
        assert_ok(copy_one(cells, AT(sources[i]), 4, CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM));
        assert_int_equal(cell(0), 77);

        *sources[i] = 5;
        assert_ok(cu->LaunchHostFunc(stream, write_77_slowly, NULL));
        assert_ok(copy_one(cells, AT(sources[i]), 4, CUDL_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL));
        *sources[i] = 6;
        assert_int_equal(cell(0), 5);
    }
    assert_ok(cu->MemFreeHost(pinned));
}

TEST(a_3d_batch_counts_in_the_elements_of_its_array)
{
    unsigned words[2][6] = {{1, 2, 3, 4, 5, 6}, {7, 8, 9, 10, 11, 12}};
    struct cudli_array3d shape = {8, 4, 4, CUDL_AD_FORMAT_UNSIGNED_INT32, 2, 0};
    struct cudli_batch_copy in = {.width = 2, .height = 2, .depth = 1, .order = 1};
    in.from = (struct cudli_copy_operand){.type = 1, .address = AT(words), .row_length = 3};
    in.to = (struct cudli_copy_operand){.type = 2, .x = 5, .y = 1, .z = 3};
    assert_ok(cu->Array3DCreate_v2(&in.to.array, &shape));
    struct cudli_batch_copy out = in;
    out.from = in.to;
    out.to = (struct cudli_copy_operand){.type = 1, .address = cells};
    assert_ok(cu->Memcpy3DBatchAsync_v2(1, &in, 0, stream));
    assert_ok(cu->Memcpy3DWithAttributesAsync(&out, 0, stream));
    const unsigned expected[] = {1, 2, 3, 4, 7, 8, 9, 10, 0};
    for (size_t i = 0; i < CUDLI_COUNT_OF(expected); i++)
        assert_int_equal(cell(i), expected[i]);

    assert_invalid(cu->Memcpy3DBatchAsync_v2(1, &in, 1, stream));
    out.height = 0;
    assert_invalid(cu->Memcpy3DBatchAsync_v2(1, &out, 0, stream));
    in.from.row_length = 1;
    assert_invalid(cu->Memcpy3DBatchAsync_v2(1, &in, 0, stream));
    assert_ok(cu->ArrayDestroy(in.to.array));
}

static int last_prefetch(cudl_device_ptr address)
{
    int device = -9;
    assert_ok(cu->CtxSynchronize());
    assert_ok(cu->MemRangeGetAttribute(&device, 4, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
                                       address, 65536));
    return device;
}

TEST(prefetch_and_discard_batches_take_only_managed_ranges)
{
    cudl_device_ptr ranges[2];
    size_t sizes[] = {65536, 65536};
    size_t starts[] = {0, 1};
    cudl_memory_location places[] = {on_device, on_host};
    for (size_t i = 0; i < 2; i++)
        assert_ok(cu->MemAllocManaged(&ranges[i], sizes[i], CUDL_MEM_ATTACH_GLOBAL));
    assert_ok(cu->MemPrefetchBatchAsync(ranges, sizes, 2, places, starts, 2, 0, stream));
    assert_true(last_prefetch(ranges[0]) == 0 && last_prefetch(ranges[1]) == CUDL_DEVICE_CPU);
    assert_ok(cu->MemPrefetchBatchAsync_ptsz(ranges, sizes, 1, places, starts, 1, 0, NULL));
    assert_ok(cu->MemDiscardBatchAsync_ptsz(ranges, sizes, 1, 0, NULL));
    assert_ok(cu->CtxSynchronize());
    assert_ok(cu->MemDiscardBatchAsync(ranges, sizes, 2, 0, stream));
    assert_ok(cu->MemDiscardAndPrefetchBatchAsync(ranges, sizes, 2, places, starts, 1, 0, stream));
    assert_int_equal(last_prefetch(ranges[1]), 0);

    assert_invalid(cu->MemPrefetchBatchAsync(ranges, sizes, 2, places, starts, 2, 1, stream));
    assert_invalid(cu->MemPrefetchBatchAsync(ranges, sizes, 2, places, starts, 2, 0, NULL));
    assert_invalid(cu->MemDiscardBatchAsync(&cells, (size_t[]){64}, 1, 0, stream));
    places[1] = on_no_device;
    assert_invalid(cu->MemPrefetchBatchAsync(ranges, sizes, 2, places, starts, 2, 0, stream));
    for (size_t i = 0; i < 2; i++)
        assert_ok(cu->MemFree_v2(ranges[i]));
}

TEST(a_bad_location_fails_as_it_does_natively)
{
    cudl_device_ptr managed;
    cudl_memory_location below_zero = {CUDL_MEM_LOCATION_TYPE_DEVICE, -1};
    assert_ok(cu->MemAllocManaged(&managed, 65536, CUDL_MEM_ATTACH_GLOBAL));
    for (int advice = 1; advice <= 6; advice++) {
        bool ignores = advice == 1 || advice == 2 || advice == 4;
        assert_invalid(cu->MemAdvise_v2(managed, 65536, advice, (cudl_memory_location){0, 0}));
        assert_invalid(cu->MemAdvise_v2(managed, 65536, advice, (cudl_memory_location){99, 0}));
        assert_status(cu->MemAdvise_v2(managed, 65536, advice, on_no_device),
                      ignores ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE);
    }
    assert_invalid(cu->MemPrefetchAsync_v2(managed, 65536, on_device, 1, stream));
    assert_status(cu->MemPrefetchAsync_v2(managed, 65536, on_no_device, 0, stream),
                  CUDL_ERROR_INVALID_DEVICE);
    assert_status(cu->MemPrefetchAsync_v2(managed, 65536, below_zero, 0, stream),
                  CUDL_ERROR_INVALID_DEVICE);
    assert_ok(cu->MemFree_v2(managed));
}

TEST(a_devices_pools_are_found_by_location)
{
    NEEDS(MemGetMemPool);
    cudl_memory_pool expected = NULL;
    cudl_memory_pool found = NULL;
    assert_ok(cu->DeviceGetDefaultMemPool(&expected, 0));
    assert_ok(cu->MemGetDefaultMemPool(&found, (void *)&on_device, 1));
    assert_ptr_equal(found, expected);
    assert_ok(cu->MemSetMemPool((void *)&on_device, 1, expected));
    found = NULL;
    assert_ok(cu->MemGetMemPool(&found, (void *)&on_device, 1));
    assert_ptr_equal(found, expected);
    assert_invalid(cu->MemGetDefaultMemPool(&found, (void *)&on_no_device, 1));
    assert_invalid(cu->MemGetMemPool(&found, (void *)&on_device, 0));
}

static struct cudli_node blank_node(int type)
{
    struct cudli_node node;
    memset(&node, 0, sizeof node);
    node.type = type;
    return node;
}

static void count_call(void *count)
{
    ++*(int *)count;
}

TEST(nodes_of_any_type_are_added_read_and_changed)
{
    int host_calls = 0;
    cudl_graph_node nodes[3];
    cudl_graph_exec exec;
    struct cudli_node params[] = {blank_node(CUDL_GRAPH_NODE_TYPE_MEMSET),
                                  blank_node(CUDL_GRAPH_NODE_TYPE_MEMCPY),
                                  blank_node(CUDL_GRAPH_NODE_TYPE_HOST)};
    params[0].fill = (struct cudli_fill_node){cells + 4, 0, 31, 4, 1, 1};
    params[0].fill_context = params[1].copy_context = params[2].host_context = context;
    params[1].copy = (struct cudli_copy3d){.from = {.type = 2, .device = cells + 4},
                                           .to = {.type = 2, .device = cells},
                                           .width_bytes = 4,
                                           .height = 1,
                                           .depth = 1};
    params[2].host = (struct cudli_host_node){count_call, &host_calls};
    params[2].sync_mode = CUDL_HOST_TASK_SPINWAIT;
    for (size_t i = 0; i < 3; i++)
        assert_ok(cu->GraphAddNode_v2(&nodes[i], graph, i ? &nodes[i - 1] : NULL, NULL, i > 0,
                                      &params[i]));
    params[0].fill.value = 32;
    assert_ok(cu->GraphNodeSetParams(nodes[0], &params[0]));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    assert_ok(cu->GraphUpload(exec, stream));
    assert_int_equal(launched(exec), 32);
    params[0].fill.value = 33;
    assert_ok(cu->GraphExecNodeSetParams(exec, nodes[0], &params[0]));
    assert_int_equal(launched(exec), 33);
    assert_int_equal(host_calls, 2);

    struct cudli_node read;
    assert_ok(cu->GraphNodeGetParams(nodes[0], &read));
    assert_true(read.type == CUDL_GRAPH_NODE_TYPE_MEMSET && read.fill.value == 32);
    assert_invalid(cu->GraphNodeSetParams(nodes[0], &params[1]));
    params[0].whole[6] = 1;
    assert_invalid(cu->GraphAddNode_v2(nodes, graph, NULL, NULL, 0, &params[0]));
    params[1].reserved[1] = 1;
    assert_invalid(cu->GraphAddNode_v2(nodes, graph, NULL, NULL, 0, &params[1]));
    read = blank_node(99);
    assert_invalid(cu->GraphAddNode_v2(nodes, graph, NULL, NULL, 0, &read));
    assert_ok(cu->GraphExecDestroy(exec));
}

TEST(an_allocation_node_returns_its_address)
{
    NEEDS(GraphAddMemAllocNode);
    cudl_graph_node nodes[2];
    struct cudli_node allocate = blank_node(CUDL_GRAPH_NODE_TYPE_MEM_ALLOC);
    struct cudli_node release = blank_node(CUDL_GRAPH_NODE_TYPE_MEM_FREE);
    allocate.allocation.pool.type = CUDL_MEM_ALLOCATION_TYPE_PINNED;
    allocate.allocation.pool.location = on_device;
    allocate.allocation.bytes = 256;
    assert_ok(cu->GraphAddNode(&nodes[0], graph, NULL, 0, &allocate));
    release.freed = allocate.allocation.address;
    assert_int_not_equal(release.freed, 0);
    assert_ok(cu->GraphAddNode(&nodes[1], graph, nodes, 1, &release));
    assert_status(cu->GraphNodeSetParams(nodes[0], &allocate), CUDL_ERROR_NOT_SUPPORTED);
}

TEST(a_kernel_node_in_another_context_than_its_function_is_refused)
{
    if (!NATIVE(GraphKernelNodeGetParams_v2))
        skip_because("the driver does not tell a function's context");
    cudl_graph_node node;
    struct cudli_node params = blank_node(CUDL_GRAPH_NODE_TYPE_KERNEL);
    params.kernel = putting(1);
    assert_ok(cu->DevicePrimaryCtxRetain(&params.kernel.context, 0));
    assert_status(cu->GraphAddNode_v3(&node, graph, NULL, NULL, 0, &params),
                  CUDL_ERROR_INVALID_CONTEXT);
    assert_ok(cu->DevicePrimaryCtxRelease_v2(0));
}

TEST(a_failed_instantiation_names_a_node_of_the_cycle)
{
    cudl_graph_node nodes[3];
    cudl_graph_exec exec;
    for (size_t i = 0; i < 3; i++)
        assert_ok(cu->GraphAddEmptyNode(&nodes[i], graph, i ? &nodes[i - 1] : NULL, i > 0));
    assert_ok(cu->GraphAddDependencies(graph, &nodes[2], &nodes[1], 1));
    /* The first node now only depends on the cycle, so it is not to blame. */
    assert_ok(cu->GraphRemoveDependencies(graph, &nodes[0], &nodes[1], 1));
    assert_ok(cu->GraphAddDependencies(graph, &nodes[2], &nodes[0], 1));
    for (uint64_t flags = 0; flags < 3; flags++) {
        struct cudli_instantiation params = {.flags = flags};
        assert_invalid(cu->GraphInstantiateWithParams(&exec, graph, &params));
        assert_int_equal(params.result, CUDL_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
        assert_true(params.failed_node == nodes[1] || params.failed_node == nodes[2]);
    }
}

TEST(an_external_event_needs_a_capture)
{
    cudl_event event;
    assert_ok(cu->EventCreate(&event, 0));
    assert_ok(cu->EventRecordWithFlags(event, stream, 0));
    assert_status(cu->EventRecordWithFlags(event, stream, 1), CUDL_ERROR_ILLEGAL_STATE);
    assert_invalid(cu->EventRecordWithFlags(event, stream, 2));
    begin_capture();
    bool native = NATIVE(EventRecordWithFlags);
    assert_status(cu->EventRecordWithFlags(event, stream, 1),
                  native ? CUDL_SUCCESS : CUDL_ERROR_NOT_SUPPORTED);
    end_capture(native);
    assert_ok(cu->EventDestroy_v2(event));
}

TEST(small_queries_give_the_native_answers)
{
    int number = -1;
    uint64_t bytes = 0;
    cudl_green_context green = (cudl_green_context)&number;
    assert_ok(cu->StreamGetDevice(stream, &number));
    assert_int_equal(number, 0);
    assert_ok(cu->StreamGetGreenCtx(stream, &green));
    assert_null(green);
    assert_ok(cu->FuncLoad(put));
    assert_ok(cu->FuncIsLoaded(&number, put));
    assert_int_equal(number, CUDL_FUNCTION_LOADING_STATE_LOADED);
    assert_status(cu->FuncLoad(NULL), CUDL_ERROR_INVALID_HANDLE);
    assert_ok(cu->DeviceGetExecAffinitySupport(&number, 0, 0));
    assert_int_equal(number, 0);
    assert_ok(cu->ModuleGetLoadingMode(&number));
    assert_in_range(number, CUDL_MODULE_EAGER_LOADING, NATIVE(ModuleGetLoadingMode) ? 2 : 1);
    assert_ok(cu->DeviceGraphMemTrim(0));
    assert_ok(cu->DeviceSetGraphMemAttribute(0, CUDL_GRAPH_MEM_ATTR_USED_MEM_HIGH, &bytes));
    assert_invalid(cu->DeviceSetGraphMemAttribute(0, CUDL_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &bytes));
    bytes = 9;
    assert_ok(cu->DeviceGetGraphMemAttribute(0, CUDL_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &bytes));
    assert_int_equal(bytes, 0);
    assert_status(cu->DeviceGraphMemTrim(99), CUDL_ERROR_INVALID_DEVICE);
}

TEST(parameters_are_counted)
{
    NEEDS(FuncGetParamCount);
    size_t count = 0;
    assert_ok(cu->FuncGetParamCount(put, &count));
    assert_int_equal(count, 2);
}

TEST(a_module_loads_with_the_newest_jit_hints)
{
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.entry k(){ret;}\n";
    char log[64] = "";
    int options[] = {CUDL_JIT_BINARY_LOADER_THREAD_COUNT, CUDL_JIT_SPLIT_COMPILE,
                     CUDL_JIT_ERROR_LOG_BUFFER, CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    for (unsigned count = 2; count <= 4; count += 2) {
        void *values[] = {(void *)2, (void *)2, log, (void *)sizeof log};
        cudl_module module;
        assert_ok(cu->ModuleLoadDataEx(&module, ptx, count, options, values));
        assert_int_equal((uintptr_t)values[3], count == 4 ? 0 : sizeof log);
        assert_ok(cu->ModuleUnload(module));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_launch_runs_with_any_hint),
        WITH_FIXTURE(a_batch_copies_each_pair_and_checks_its_attributes_first),
        WITH_FIXTURE(a_source_is_read_when_its_order_says),
        WITH_FIXTURE(a_3d_batch_counts_in_the_elements_of_its_array),
        WITH_FIXTURE(prefetch_and_discard_batches_take_only_managed_ranges),
        WITH_FIXTURE(a_bad_location_fails_as_it_does_natively),
        WITH_FIXTURE(a_devices_pools_are_found_by_location),
        WITH_FIXTURE(nodes_of_any_type_are_added_read_and_changed),
        WITH_FIXTURE(an_allocation_node_returns_its_address),
        WITH_FIXTURE(a_kernel_node_in_another_context_than_its_function_is_refused),
        WITH_FIXTURE(a_failed_instantiation_names_a_node_of_the_cycle),
        WITH_FIXTURE(an_external_event_needs_a_capture),
        WITH_FIXTURE(small_queries_give_the_native_answers),
        WITH_FIXTURE(parameters_are_counted),
        WITH_FIXTURE(a_module_loads_with_the_newest_jit_hints),
    };
    return cmocka_run_group_tests(tests, start_driver, stop_driver);
}
