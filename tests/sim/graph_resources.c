/* What graphs can own: memory, user objects and stream operations. */
#include "fixture.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static cudl_graph capture_allocation(cudl_device_ptr *address, bool then_free)
{
    cudl_graph graph;
    assert_ok(cu->StreamBeginCapture_v2(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    expect_ok(cu->MemAllocAsync(address, 256, stream));
    expect_ok(cu->MemsetD32Async(*address, 6, 64, stream));
    expect_ok(cu->MemcpyDtoDAsync_v2(cells, *address, 4, stream));
    if (then_free)
        expect_ok(cu->MemFreeAsync(*address, stream));
    assert_ok(cu->StreamEndCapture(stream, &graph));
    return graph;
}

static uint64_t graph_memory(int attribute)
{
    uint64_t bytes = 1;
    expect_ok(cu->DeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

TEST(a_captured_allocation_becomes_nodes_and_can_be_launched_again)
{
    cudl_device_ptr address;
    cudl_graph graph = capture_allocation(&address, true);
    cudl_graph_exec exec;
    cudl_graph_exec second;
    cudl_graph clone;
    cudl_graph_node root;
    struct cudli_allocation_node params;
    expect_ok(cu->GraphGetRootNodes(graph, &root, &(size_t){1}));
    expect_ok(cu->GraphMemAllocNodeGetParams(root, &params));
    expect(params.address, address);
    expect(params.bytes, 256);
    expect(cu->GraphClone(&clone, graph), CUDL_ERROR_NOT_SUPPORTED);
    expect(cu->GraphDestroyNode(root), CUDL_ERROR_NOT_SUPPORTED);
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect(cu->GraphInstantiateWithFlags(&second, graph, 0), CUDL_ERROR_NOT_SUPPORTED);
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphExecDestroy(exec));
    expect_ok(cu->GraphDestroy(graph));
    expect(cell(0), 6);
    expect(graph_memory(CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 32 << 20);
    expect_ok(cu->DeviceGraphMemTrim(0));
    expect(graph_memory(CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 0);
    expect(graph_memory(CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH), 32 << 20);
}

TEST(memory_that_a_graph_leaves_allocated_must_be_freed_before_the_next_launch)
{
    cudl_device_ptr address;
    cudl_graph graph = capture_allocation(&address, false);
    cudl_graph_exec exec;
    unsigned value = 0;
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cu->GraphLaunch(exec, stream), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemFreeAsync(address, stream));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->MemFreeAsync(address, stream));
    expect_ok(cu->GraphExecDestroy(exec));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph,
                                            CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect_ok(cu->GraphExecDestroy(exec));
    expect_ok(cu->GraphDestroy(graph));
    expect_ok(cu->MemcpyDtoH_v2(&value, address, sizeof value));
    expect(value, 6);
    expect_ok(cu->MemFree_v2(address));
}

static void count_destruction(void *counter)
{
    ++*(atomic_int *)counter;
}

TEST(a_user_object_lives_as_long_as_a_graph_holds_it)
{
    static atomic_int destroyed;
    cudl_user_object object;
    cudl_graph graph;
    cudl_graph clone;
    expect(cu->UserObjectCreate(&object, &destroyed, count_destruction, 1, 0),
           CUDL_ERROR_INVALID_VALUE);
    assert_ok(cu->UserObjectCreate(&object, &destroyed, count_destruction, 1,
                                   CUDL_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    assert_ok(cu->GraphCreate(&graph, 0));
    expect_ok(cu->GraphRetainUserObject(graph, object, 1, CUDL_GRAPH_USER_OBJECT_MOVE));
    assert_ok(cu->GraphClone(&clone, graph));
    expect_ok(cu->GraphDestroy(graph));
    expect(destroyed, 0);
    expect_ok(cu->GraphDestroy(clone));
    for (int i = 0; i < 5000 && !destroyed; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    expect(destroyed, 1);
}

TEST(a_node_of_stream_operations_writes_its_value)
{
    struct cudli_memory_op write = {
        .operation = CUDL_STREAM_MEM_OP_WRITE_VALUE_32, .address = cells, .value = 8};
    struct cudli_operations_node params = {context, 1, &write, 0};
    cudl_graph graph;
    cudl_graph_node node;
    cudl_graph_exec exec;
    assert_ok(cu->GraphCreate(&graph, 0));
    assert_ok(cu->GraphAddBatchMemOpNode(&node, graph, NULL, 0, &params));
    assert_ok(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cell(0), 8);
    write.value = 9;
    expect_ok(cu->GraphExecBatchMemOpNodeSetParams(exec, node, &params));
    expect_ok(cu->GraphLaunch(exec, stream));
    expect(cell(0), 9);
    expect_ok(cu->GraphBatchMemOpNodeGetParams(node, &params));
    expect((unsigned)params.list[0].value, 8);
    expect_ok(cu->GraphExecDestroy(exec));
    expect_ok(cu->GraphDestroy(graph));
}

TEST(a_graph_is_drawn_whatever_the_flags)
{
    char text[4096] = "";
    char path[] = "cudl-graph-XXXXXX";
    cudl_graph graph;
    close(mkstemp(path));
    assert_ok(cu->StreamBeginCapture_v2(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(launch_scale(stream, 0, 2));
    assert_ok(cu->StreamEndCapture(stream, &graph));
    expect_ok(cu->GraphDebugDotPrint(graph, path, 1 << 20));
    expect_ok(cu->GraphDestroy(graph));
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    expect(fread(text, 1, sizeof text - 1, file) > 0, true);
    fclose(file);
    remove(path);
    expect(strstr(text, "digraph") && strstr(text, "scale") && strstr(text, "->"), true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIGHT_CASE(a_captured_allocation_becomes_nodes_and_can_be_launched_again),
        LIGHT_CASE(memory_that_a_graph_leaves_allocated_must_be_freed_before_the_next_launch),
        LIGHT_CASE(a_user_object_lives_as_long_as_a_graph_holds_it),
        LIGHT_CASE(a_node_of_stream_operations_writes_its_value),
        LIGHT_CASE(a_graph_is_drawn_whatever_the_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
