#include "fixture.h"

static void begin(int mode)
{
    assert_ok(cu->StreamBeginCapture_v2(stream, mode));
}

/* Ends the capture, and destroys any graph. */
static cudl_status end(void)
{
    cudl_graph graph = NULL;
    cudl_status status = cu->StreamEndCapture(stream, &graph);
    if (graph)
        expect_ok(cu->GraphDestroy(graph));
    return status;
}

static cudl_graph_node add_scale(cudl_graph graph, cudl_graph_node after, unsigned term)
{
    cudl_graph_node node;
    struct cudli_kernel_node params = {
        .launch = {scale, {1, 1, 1}, {1, 1, 1}, 0, (void *[]){&cells, &term}, NULL}};
    assert_ok(cu->GraphAddKernelNode_v2(&node, graph, &after, after != NULL, &params));
    return node;
}

TEST(a_capture_forks_joins_and_replays)
{
    cudl_stream other;
    cudl_event event;
    cudl_graph graph;
    cudl_graph_exec exec;
    size_t count = 0;
    assert_ok(cu->StreamCreate(&other, CUDL_STREAM_NON_BLOCKING));
    assert_ok(cu->EventCreate(&event, 0));
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(cu->EventRecord(event, stream));
    expect_ok(cu->StreamWaitEvent(other, event, 0));
    expect_ok(launch_scale(other, 0, 2));
    expect_ok(cu->MemsetD32Async(cells + 4, 9, 1, stream));
    expect_ok(cu->EventRecord(event, other));
    expect_ok(cu->StreamWaitEvent(stream, event, 0));
    expect_ok(cu->MemcpyDtoDAsync_v2(cells + 8, cells, 4, stream));
    assert_ok(cu->StreamEndCapture(stream, &graph));
    expect(cu->EventQuery(event), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->GraphGetEdges(graph, NULL, NULL, &count));
    expect(count, 4);
    expect(cell(0), 0);
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect_ok(cu->GraphDestroy(graph));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphExecDestroy(exec));
    expect(cell(2), 1212);
    expect(cell(1), 9);
}

TEST(what_cannot_be_captured_spoils_the_capture)
{
    cudl_device_ptr address;
    int status = 0;
    expect(cu->StreamBeginCapture_v2(NULL, 0), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect(end(), CUDL_ERROR_ILLEGAL_STATE);
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect(cu->StreamBeginCapture_v2(stream, 0), CUDL_ERROR_ILLEGAL_STATE);
    expect(cu->StreamIsCapturing(NULL, &status), CUDL_ERROR_STREAM_CAPTURE_IMPLICIT);
    expect_ok(end());
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect_ok(cu->StreamIsCapturing(stream, &status));
    expect(status, CUDL_STREAM_CAPTURE_STATUS_INVALIDATED);
    expect(launch_scale(stream, 0, 1), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect_ok(cu->MemAlloc_v2(&address, 4));
    expect(cu->StreamSynchronize(stream), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect(cu->CtxSynchronize(), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect(launch_scale(NULL, 0, 1), CUDL_ERROR_STREAM_CAPTURE_IMPLICIT);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect(cu->LaunchKernel(scale, 0, 1, 1, 1, 1, 1, 0, stream, (void *[]){&cells, &status}, NULL),
           CUDL_ERROR_INVALID_VALUE);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect(cu->MemcpyDtoDAsync_v2(cells, cells, 1 << 30, stream), CUDL_ERROR_INVALID_VALUE);
    expect_ok(end());
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect_ok(cu->MemsetD8Async(cells, 0, 1 << 30, stream));
    expect_ok(end());
}

TEST(a_capture_keeps_apart_from_other_work)
{
    cudl_stream other;
    cudl_event event;
    cudl_graph graph;
    assert_ok(cu->StreamCreate(&other, CUDL_STREAM_NON_BLOCKING));
    assert_ok(cu->EventCreate(&event, 0));
    expect_ok(cu->EventRecord(event, other));
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect(cu->StreamWaitEvent(stream, event, 0), CUDL_ERROR_STREAM_CAPTURE_ISOLATION);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect(cu->StreamQuery(other), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect(cu->EventQuery(event), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_RELAXED);
    expect_ok(cu->EventRecord(event, stream));
    expect(cu->EventQuery(event), CUDL_ERROR_CAPTURED_EVENT);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(cu->EventRecord(event, stream));
    expect_ok(cu->StreamWaitEvent(other, event, 0));
    expect_ok(launch_scale(other, 0, 1));
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_UNJOINED);
    begin(CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(cu->EventRecord(event, stream));
    expect_ok(cu->StreamWaitEvent(other, event, 0));
    expect(cu->StreamEndCapture(other, &graph), CUDL_ERROR_STREAM_CAPTURE_UNMATCHED);
    expect(end(), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
}

TEST(edges_are_checked_and_listed)
{
    cudl_graph graph;
    cudl_graph_exec exec;
    cudl_graph_node found[3];
    size_t count = 3;
    assert_ok(cu->GraphCreate(&graph, 0));
    cudl_graph_node first = add_scale(graph, NULL, 1);
    cudl_graph_node second = add_scale(graph, first, 2);
    expect(cu->GraphAddDependencies(graph, &first, &second, 1), CUDL_ERROR_INVALID_VALUE);
    expect(cu->GraphAddDependencies(graph, &first, &first, 1), CUDL_ERROR_INVALID_VALUE);
    expect(cu->GraphRemoveDependencies(graph, &second, &first, 1), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->GraphGetNodes(graph, found, &count));
    expect(count == 2 && found[0] == first && found[1] == second && !found[2], true);
    count = 0;
    expect(cu->GraphGetNodes(graph, found, &count), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->GraphAddDependencies(graph, &second, &first, 1));
    struct cudli_instantiation params = {0};
    expect(cu->GraphInstantiateWithParams(&exec, graph, &params), CUDL_ERROR_INVALID_VALUE);
    expect(params.result, CUDL_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
    expect_ok(cu->GraphRemoveDependencies(graph, &first, &second, 1));
    expect_ok(cu->GraphRemoveDependencies(graph, &second, &first, 1));
    expect_ok(cu->GraphAddDependencies_v2(graph, &first, &second,
                                          &(struct cudli_edge){.from_port = 1, .type = 1}, 1));
    count = 1;
    expect(cu->GraphNodeGetDependencies(second, found, &count), CUDL_ERROR_LOSSY_QUERY);
    expect_ok(cu->GraphDestroyNode(first));
    expect_ok(cu->GraphGetRootNodes(graph, found, &count));
    expect(count == 1 && found[0] == second, true);
    expect(cu->GraphMemsetNodeGetParams(second, &(struct cudli_fill_node){0}),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->GraphDestroy(graph));
    expect(cu->GraphDestroy(NULL), CUDL_ERROR_INVALID_VALUE);
}

TEST(an_update_needs_the_same_shape)
{
    cudl_graph graph;
    cudl_graph clone;
    cudl_graph_exec exec;
    cudl_graph_node twin;
    struct cudli_kernel_node params;
    struct cudli_update_result result;
    unsigned term = 5;
    assert_ok(cu->GraphCreate(&graph, 0));
    cudl_graph_node first = add_scale(graph, NULL, 1);
    cudl_graph_node second = add_scale(graph, first, 2);
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    assert_ok(cu->GraphClone(&clone, graph));
    assert_ok(cu->GraphNodeFindInClone(&twin, second, clone));
    assert_ok(cu->GraphKernelNodeGetParams_v2(twin, &params));
    expect(*(unsigned *)params.launch.arguments[1], 2);
    params.launch.arguments = (void *[]){&cells, &term};
    expect_ok(cu->GraphKernelNodeSetParams_v2(twin, &params));
    expect_ok(cu->GraphExecUpdate_v2(exec, clone, &result));
    expect_ok(cu->GraphLaunch(exec, stream));
    term = 7;
    expect_ok(cu->GraphExecKernelNodeSetParams_v2(exec, first, &params));
    expect_ok(cu->GraphNodeSetEnabled(exec, second, 0));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cell(0), 157);
    add_scale(clone, twin, 3);
    expect(cu->GraphExecUpdate_v2(exec, clone, &result), CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    expect(result.result, CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    expect_ok(cu->GraphAddChildGraphNode(&twin, graph, &second, 1, clone));
    expect(cu->GraphExecUpdate_v2(exec, graph, &result), CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    expect_ok(cu->GraphDestroy(clone));
    expect_ok(cu->GraphExecDestroy(exec));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cell(0), 15712153);
    expect_ok(cu->GraphExecDestroy(exec));
    expect_ok(cu->GraphDestroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_capture_forks_joins_and_replays),
        CASE(what_cannot_be_captured_spoils_the_capture),
        CASE(a_capture_keeps_apart_from_other_work),
        CASE(edges_are_checked_and_listed),
        CASE(an_update_needs_the_same_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
