/*
 * The newest form of each call, with real objects. The expectations are the same whether the call
 * is native or bridged, so running this under several caps on a GPU compares the two.
 */
#include "fixture.h"

#include <string.h>

TEST(contexts_take_flags_and_answer_while_not_current)
{
    cudl_context other;
    cudl_context current;
    unsigned flags = 0;
    cudl_device device = -1;
    assert_ok(cu->CtxCreate_v4(&other, &(struct cudli_context_params){0}, CUDL_CTX_SCHED_YIELD, 0));
    assert_ok(cu->CtxGetFlags(&flags));
    assert_int_equal(flags & 7, CUDL_CTX_SCHED_YIELD);
    assert_ok(cu->CtxGetDevice_v2(&device, context));
    assert_int_equal(device, 0);
    assert_ok(cu->CtxSynchronize_v2(context));
    assert_ok(cu->CtxGetCurrent(&current));
    assert_ptr_equal(current, other);
    assert_ok(cu->CtxDestroy_v2(other));
    assert_ok(cu->CtxCreate_v3(&other, NULL, 0, CUDL_CTX_SCHED_SPIN, 0));
    assert_ok(cu->CtxGetFlags(&flags));
    assert_int_equal(flags & 7, CUDL_CTX_SCHED_SPIN);
    assert_ok(cu->CtxDestroy_v2(other));
}

TEST(both_uuid_calls_agree_outside_mig)
{
    struct cudli_uuid first = {{1}};
    struct cudli_uuid second = {{2}};
    assert_ok(cu->DeviceGetUuid(&first, 0));
    assert_ok(cu->DeviceGetUuid_v2(&second, 0));
    assert_memory_equal(&first, &second, sizeof first);
}

TEST(a_stream_names_its_context)
{
    cudl_context found = NULL;
    cudl_green_context green = (cudl_green_context)&found;
    assert_ok(cu->StreamGetCtx_v2(stream, &found, &green));
    assert_true(found == context && !green);
    assert_ok(cu->StreamGetCtx_v2_ptsz(NULL, &found, &green));
    assert_true(found == context && !green);
}

TEST(both_event_time_calls_agree)
{
    cudl_event events[2];
    float first = -1;
    float second = -2;
    for (int i = 0; i < 2; i++) {
        assert_ok(cu->EventCreate(&events[i], 0));
        assert_ok(cu->EventRecord(events[i], stream));
        assert_ok(cu->MemsetD32Async(cells, 1, 64, stream));
    }
    assert_ok(cu->StreamSynchronize(stream));
    assert_ok(cu->EventElapsedTime(&first, events[0], events[1]));
    assert_ok(cu->EventElapsedTime_v2(&second, events[0], events[1]));
    assert_true(first >= 0 && first == second);
}

static void add_seven(void *total)
{
    *(int *)total += 7;
}

TEST(host_functions_run_on_either_default_stream)
{
    int total = 0;
    assert_ok(cu->LaunchHostFunc_v2(stream, add_seven, &total, CUDL_HOST_TASK_BLOCKING));
    assert_ok(cu->StreamSynchronize(stream));
    assert_ok(cu->LaunchHostFunc_v2_ptsz(NULL, add_seven, &total, CUDL_HOST_TASK_BLOCKING));
    assert_ok(cu->StreamSynchronize(CUDL_STREAM_PER_THREAD));
    assert_int_equal(total, 14);
}

static int attribute(int number)
{
    int value = -1;
    assert_ok(cu->DeviceGetAttribute(&value, number, 0));
    return value;
}

TEST(stream_values_work_exactly_when_the_attributes_say_so)
{
    bool on = attribute(CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1);
    assert_true(on || driver_version() < 11070);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS), on);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1), on);
    cudl_status expected = on ? CUDL_SUCCESS : CUDL_ERROR_NOT_SUPPORTED;
    struct cudli_memory_op write = {CUDL_STREAM_MEM_OP_WRITE_VALUE_32,
                                    cells + 16,
                                    15,
                                    CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER,
                                    {0}};
    assert_status(cu->StreamWriteValue32(stream, cells, 11, 0), expected);
    assert_status(cu->StreamWriteValue32_v2(stream, cells + 4, 12, 0), expected);
    assert_status(cu->StreamWriteValue64(stream, cells + 8, 14ULL << 32 | 13, 0), expected);
    assert_status(cu->StreamWaitValue32(stream, cells, 11, CUDL_STREAM_WAIT_VALUE_EQ), expected);
    assert_status(cu->StreamWaitValue64_v2(stream, cells + 8, 13, 0), expected);
    assert_status(cu->StreamBatchMemOp(stream, 1, &write, 0), expected);
    assert_status(cu->StreamWriteValue32_ptsz(NULL, cells + 20, 16,
                                              CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER),
                  expected);
    for (unsigned i = 0; i < 6; i++)
        assert_int_equal(cell(i), on ? 11 + i : 0);
}

static int range_attribute(cudl_device_ptr address, int which)
{
    int value = -9;
    assert_ok(cu->MemRangeGetAttribute(&value, sizeof value, which, address, 65536));
    return value;
}

TEST(advice_and_prefetch_reach_the_location_named)
{
    const cudl_memory_location places[] = {{CUDL_MEM_LOCATION_TYPE_DEVICE, 0},
                                           {CUDL_MEM_LOCATION_TYPE_HOST, 5}};
    cudl_device_ptr managed;
    assert_ok(cu->MemAllocManaged(&managed, 65536, CUDL_MEM_ATTACH_GLOBAL));
    for (int i = 0; i < 2; i++) {
        assert_ok(
            cu->MemAdvise_v2(managed, 65536, CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION, places[i]));
        assert_int_equal(range_attribute(managed, CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION), -i);
        assert_ok(cu->MemPrefetchAsync_v2(managed, 65536, places[i], 0, stream));
        assert_ok(cu->MemPrefetchAsync_v2_ptsz(managed, 65536, places[i], 0, NULL));
        assert_ok(cu->CtxSynchronize());
        assert_int_equal(range_attribute(managed, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION),
                         -i);
    }
    assert_ok(cu->MemAdvise_v2(managed, 65536, CUDL_MEM_ADVISE_SET_READ_MOSTLY, places[0]));
    assert_int_equal(range_attribute(managed, CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 1);
    assert_ok(cu->MemFree_v2(managed));
}

TEST(capture_info_gives_the_graph_and_plain_edges)
{
    int status = -1;
    uint64_t id = 0;
    cudl_graph building = NULL;
    cudl_graph captured;
    const cudl_graph_node *nodes = NULL;
    const struct cudli_edge *edges = NULL;
    size_t count = 9;
    assert_ok(cu->StreamGetCaptureInfo_v3(stream, &status, &id, &building, &nodes, &edges, &count));
    assert_int_equal(status, CUDL_STREAM_CAPTURE_STATUS_NONE);
    assert_ok(cu->StreamBeginCapture_v2(stream, CUDL_STREAM_CAPTURE_MODE_RELAXED));
    assert_ok(cu->MemsetD32Async(cells, 1, 1, stream));
    assert_ok(cu->StreamGetCaptureInfo_v3(stream, &status, &id, NULL, NULL, NULL, NULL));
    assert_true(status == CUDL_STREAM_CAPTURE_STATUS_ACTIVE && id != 0);
    cudl_status whole =
        cu->StreamGetCaptureInfo_v3(stream, &status, NULL, &building, &nodes, &edges, &count);
    assert_status(whole, driver_version() >= 11030 ? CUDL_SUCCESS : CUDL_ERROR_NOT_SUPPORTED);
    if (whole == CUDL_SUCCESS) {
        assert_int_equal(count, 1);
        assert_memory_equal(edges, &(struct cudli_edge){0}, sizeof *edges);
        assert_ok(cu->StreamUpdateCaptureDependencies_v2(stream, NULL, NULL, 0,
                                                         CUDL_STREAM_SET_CAPTURE_DEPENDENCIES));
        assert_ok(cu->StreamGetCaptureInfo_v3(stream, &status, NULL, NULL, NULL, NULL, &count));
        assert_int_equal(count, 0);
    }
    assert_ok(cu->StreamEndCapture(stream, &captured));
    assert_true(whole != CUDL_SUCCESS || captured == building);
    assert_ok(cu->GraphDestroy(captured));
}

TEST(a_capture_may_depend_on_very_many_nodes)
{
    NEEDS(StreamUpdateCaptureDependencies_v2);
    enum {
        MANY = 300
    };
    static const struct cudli_edge zeros[MANY];
    cudl_graph_node added[MANY];
    int status;
    cudl_graph building;
    const cudl_graph_node *nodes;
    const struct cudli_edge *edges;
    size_t count;
    assert_ok(cu->StreamBeginCapture_v2(stream, CUDL_STREAM_CAPTURE_MODE_RELAXED));
    assert_ok(cu->StreamGetCaptureInfo_v3(stream, &status, NULL, &building, NULL, NULL, NULL));
    for (int i = 0; i < MANY; i++)
        assert_ok(cu->GraphAddEmptyNode(&added[i], building, NULL, 0));
    assert_ok(cu->StreamUpdateCaptureDependencies_v2(stream, added, zeros, MANY, 0));
    assert_ok(cu->StreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &nodes, &edges, &count));
    assert_int_equal(count, MANY);
    assert_memory_equal(edges, zeros, sizeof zeros);
    assert_ok(cu->StreamEndCapture(stream, &building));
    assert_ok(cu->GraphDestroy(building));
}

TEST(kernel_nodes_are_added_read_changed_and_updated)
{
    cudl_graph_node node;
    cudl_graph_node extra;
    cudl_graph_exec exec;
    struct cudli_kernel_node params = putting(31);
    struct cudli_kernel_node read;
    struct cudli_update_result result;
    assert_ok(cu->GraphAddKernelNode_v2(&node, graph, NULL, 0, &params));
    assert_ok(cu->GraphKernelNodeGetParams_v2(node, &read));
    assert_memory_equal(&read, &params,
                        offsetof(struct cudli_kernel_node, launch.shared_bytes) + 4);
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    assert_int_equal(launched(exec), 31);
    params = putting(32);
    assert_ok(cu->GraphExecKernelNodeSetParams_v2(exec, node, &params));
    assert_int_equal(launched(exec), 32);
    params = putting(33);
    assert_ok(cu->GraphKernelNodeSetParams_v2(node, &params));
    assert_ok(cu->GraphExecUpdate_v2(exec, graph, &result));
    assert_int_equal(result.result, CUDL_GRAPH_EXEC_UPDATE_SUCCESS);
    assert_int_equal(launched(exec), 33);
    assert_ok(cu->GraphAddEmptyNode(&extra, graph, &node, 1));
    assert_status(cu->GraphExecUpdate_v2(exec, graph, &result),
                  CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    /* Driver 580's first version gives the vaguer reason. */
    assert_true(result.result == CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED ||
                (result.result == CUDL_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED &&
                 !NATIVE(GraphExecUpdate_v2)));
    assert_ok(cu->GraphExecDestroy(exec));
}

TEST(a_graph_is_instantiated_with_parameters)
{
    cudl_graph_node node;
    cudl_graph_exec exec;
    struct cudli_kernel_node params = putting(41);
    struct cudli_instantiation how = {.upload_stream = stream, .result = -1};
    how.flags =
        CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    assert_ok(cu->GraphAddKernelNode_v2(&node, graph, NULL, 0, &params));
    assert_ok(cu->GraphInstantiateWithParams(&exec, graph, &how));
    assert_int_equal(how.result, CUDL_GRAPH_INSTANTIATE_SUCCESS);
    assert_int_equal(launched(exec), 41);
    assert_ok(cu->GraphExecDestroy(exec));
}

TEST(nodes_of_any_type_are_added_and_changed)
{
    cudl_graph_node nodes[2];
    cudl_graph_exec exec;
    struct cudli_node params;
    memset(&params, 0, sizeof params);
    params.type = CUDL_GRAPH_NODE_TYPE_KERNEL;
    params.kernel = putting(51);
    assert_ok(cu->GraphAddNode_v2(&nodes[0], graph, NULL, NULL, 0, &params));
    assert_ok(cu->GraphAddNode_v3(&nodes[1], graph, nodes, &(struct cudli_edge){0}, 1, &params));
    put_value = 52;
    params.kernel.context = context;
    assert_ok(cu->GraphNodeSetParams_v2(nodes[1], &params));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    assert_int_equal(launched(exec), 52);
    assert_ok(cu->GraphExecDestroy(exec));
}

TEST(edges_are_added_listed_and_removed)
{
    cudl_graph_node nodes[2];
    cudl_graph_node from;
    cudl_graph_node to;
    struct cudli_edge edge = {0};
    size_t count = 1;
    for (int i = 0; i < 2; i++)
        assert_ok(cu->GraphAddEmptyNode(&nodes[i], graph, NULL, 0));
    assert_ok(cu->GraphAddDependencies_v2(graph, &nodes[0], &nodes[1], &edge, 1));
    edge.type = 9;
    assert_ok(cu->GraphGetEdges_v2(graph, &from, &to, &edge, &count));
    assert_true(count == 1 && from == nodes[0] && to == nodes[1] && edge.type == 0);
    assert_ok(cu->GraphNodeGetDependencies_v2(nodes[1], &to, &edge, &count));
    assert_ptr_equal(to, nodes[0]);
    assert_ok(cu->GraphNodeGetDependentNodes_v2(nodes[0], &to, &edge, &count));
    assert_ptr_equal(to, nodes[1]);
    assert_status(cu->GraphGetEdges_v2(graph, NULL, NULL, &edge, &count), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cu->GraphRemoveDependencies_v2(graph, &nodes[0], &nodes[1], NULL, 1));
    assert_ok(cu->GraphGetEdges_v2(graph, NULL, NULL, NULL, &count));
    assert_int_equal(count, 0);
}

/* Headers before 11.8 give this union 32 bytes, and later ones 64, under the same symbols. */
TEST(an_attribute_stays_within_the_older_smaller_union)
{
    enum {
        ACCESS_POLICY_WINDOW = 1,
        SYNCHRONIZATION_POLICY = 3
    };
    cudl_graph_node node;
    struct cudli_kernel_node params = putting(61);
    uint64_t values[3][8];
    memset(values, 0xab, sizeof values);
    assert_ok(cu->GraphAddKernelNode_v2(&node, graph, NULL, 0, &params));
    assert_ok(cu->StreamGetAttribute(stream, ACCESS_POLICY_WINDOW, values[0]));
    assert_ok(cu->StreamGetAttribute(stream, SYNCHRONIZATION_POLICY, values[1]));
    assert_ok(cu->GraphKernelNodeGetAttribute(node, ACCESS_POLICY_WINDOW, values[2]));
    for (size_t i = 0; i < 12; i++)
        assert_int_equal(values[i / 4][4 + i % 4], 0xabababababababab);
    assert_int_equal(values[0][0], 0);
}

TEST(lookup_gives_the_table_entry_for_the_version_asked)
{
    void *address;
    int outcome = -1;
    assert_ok(cu->GetProcAddress_v2("cuCtxCreate", &address, 12050, 0, &outcome));
    assert_true(address == cudli_entry_to_address((cudl_entry_fn)cu->CtxCreate_v4) && outcome == 0);
    assert_ok(cu->GetProcAddress("cuCtxCreate", &address, 11030, 0));
    assert_ptr_equal(address, cudli_entry_to_address((cudl_entry_fn)cu->CtxCreate_v2));
    assert_ok(cu->GetProcAddress("cuStreamGetCaptureInfo", &address, 13000, 2));
    assert_ptr_equal(address,
                     cudli_entry_to_address((cudl_entry_fn)cu->StreamGetCaptureInfo_v3_ptsz));
    assert_ok(cu->GetProcAddress_v2("cuMemAllocAsync", &address, 11010, 0, &outcome));
    assert_true(!address && outcome == CUDL_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    assert_ok(cu->GetProcAddress_v2("cuMemAlloc_v2", &address, 13050, 0, &outcome));
    assert_true(!address && outcome == CUDL_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    assert_status(cu->GetProcAddress("cuCtxGetId", &address, 13000, 0),
                  NATIVE(CtxGetId) ? CUDL_SUCCESS : CUDL_ERROR_NOT_FOUND);
    assert_status(cu->GetProcAddress("cuInit", &address, 11000, 4), CUDL_ERROR_INVALID_VALUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(contexts_take_flags_and_answer_while_not_current),
        WITH_FIXTURE(both_uuid_calls_agree_outside_mig),
        WITH_FIXTURE(a_stream_names_its_context),
        WITH_FIXTURE(both_event_time_calls_agree),
        WITH_FIXTURE(host_functions_run_on_either_default_stream),
        WITH_FIXTURE(stream_values_work_exactly_when_the_attributes_say_so),
        WITH_FIXTURE(advice_and_prefetch_reach_the_location_named),
        WITH_FIXTURE(capture_info_gives_the_graph_and_plain_edges),
        WITH_FIXTURE(a_capture_may_depend_on_very_many_nodes),
        WITH_FIXTURE(kernel_nodes_are_added_read_changed_and_updated),
        WITH_FIXTURE(a_graph_is_instantiated_with_parameters),
        WITH_FIXTURE(nodes_of_any_type_are_added_and_changed),
        WITH_FIXTURE(edges_are_added_listed_and_removed),
        WITH_FIXTURE(an_attribute_stays_within_the_older_smaller_union),
        WITH_FIXTURE(lookup_gives_the_table_entry_for_the_version_asked),
    };
    return cmocka_run_group_tests(tests, start_driver, stop_driver);
}
