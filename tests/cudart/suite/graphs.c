/* Graphs whose nodes the runtime must convert: kernels, copies, fills and the generic form. */
#include "suite.h"

static cudaGraph_t graph;
static cudaGraphExec_t exec;
static cudaGraphNode_t node;
static int *out;

static void begin(void)
{
    out = device_memory(4096);
    DO(cudaGraphCreate(&graph, 0));
}

static unsigned run(void)
{
    DO(cudaGraphLaunch(exec, NULL));
    return device_checksum(out, 4096);
}

static unsigned instantiate_and_run(void)
{
    if (exec)
        DO(cudaGraphExecDestroy(exec));
    exec = NULL;
    DO(cudaGraphInstantiate(&exec, graph, 0));
    return run();
}

static void kernel_nodes(void)
{
    begin();
    int value = 1;
    struct cudaKernelNodeParams got = {0};
    struct cudaKernelNodeParams params = {
        (void *)store, ONE, {2, 1, 1}, 16, (void *[]){&out, &value}, NULL};
    SEE(cudaGraphAddKernelNode(&node, graph, NULL, 0, &params));
    SEE(instantiate_and_run());
    SEE(cudaGraphKernelNodeGetParams(node, &got));
    SEE((got.func == store) + 10 * got.blockDim.x + 100 * got.sharedMemBytes);
    value = 2;
    SEE(cudaGraphExecKernelNodeSetParams(exec, node, &params));
    SEE(run());
    value = 3;
    SEE(cudaGraphKernelNodeSetParams(node, &params));
    struct cudli_update_result result = {.result = -1};
    SEE(cudaGraphExecUpdate(exec, graph, (void *)&result) + result.result);
    SEE(run());
    params.gridDim.x = 0;
    SEE(cudaGraphKernelNodeSetParams(node, &params));
    SEE(cudaGraphAddKernelNode(&node, graph, NULL, 0, &params));
    params.gridDim.x = 1;
    params.func = pattern();
    SEE(cudaGraphAddKernelNode(&node, graph, NULL, 0, &params));

    DO(cudaStreamBeginCapture(CUDL_STREAM_PER_THREAD, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    DO(launch_store(store, out, 4, CUDL_STREAM_PER_THREAD));
    DO(cudaStreamEndCapture(CUDL_STREAM_PER_THREAD, &graph));
    DO(cudaGraphGetNodes(graph, &node, &(size_t){1}));
    SEE(cudaGraphKernelNodeGetParams(node, &got) + (got.func == store));

    /* A kernel that the runtime never registered, as those of cuBLAS are. */
    cudl_module module;
    struct cudli_kernel_node_v1 foreign = {.grid = ONE, .block = ONE};
    DO(driver()->ModuleLoadData(&module, test_ptx));
    DO(driver()->ModuleGetFunction(&foreign.function, module, "idle"));
    DO(driver()->GraphAddKernelNode(&node, graph, NULL, 0, &foreign));
    got.func = NULL;
    SEE(cudaGraphKernelNodeGetParams(node, &got));
    SEE(got.func == foreign.function);
    SEE(cudaGraphKernelNodeSetParams(node, &got));
}

static void describe_copy(void)
{
    struct cudaMemcpy3DParms got = {0};
    int status = cudaGraphMemcpyNodeGetParams(node, &got);
    say("copy node",
        "%d: kind %d, %zux%zux%zu; from %d %zu,%zu,%zu %d %zu %zu %zu; to %d %zu %d %zu %zu %zu",
        status, got.kind, got.extent.width, got.extent.height, got.extent.depth,
        got.srcArray != NULL, got.srcPos.x, got.srcPos.y, got.srcPos.z, got.srcPtr.ptr != NULL,
        got.srcPtr.pitch, got.srcPtr.xsize, got.srcPtr.ysize, got.dstArray != NULL, got.dstPos.x,
        got.dstPtr.ptr != NULL, got.dstPtr.pitch, got.dstPtr.xsize, got.dstPtr.ysize);
    SEE(cudaGraphMemcpyNodeSetParams(node, &got));
}

static void copy_nodes(void)
{
    begin();
    const int up = cudaMemcpyHostToDevice;
    const int across = cudaMemcpyDeviceToDevice;
    SEE(cudaGraphAddMemcpyNode1D(&node, graph, NULL, 0, out, pattern(), 0, up));
    SEE(cudaGraphAddMemcpyNode1D(&node, graph, NULL, 0, out, pattern(), 8, 9));
    SEE(cudaGraphAddMemcpyNode1D(&node, graph, NULL, 0, out, pattern(), 8, up));
    describe_copy();
    SEE(instantiate_and_run());
    SEE(cudaGraphExecMemcpyNodeSetParams1D(exec, node, out + 4, pattern(), 8, up));
    SEE(run());
    SEE(cudaGraphMemcpyNodeSetParams1D(node, out + 8, out, 8, cudaMemcpyDefault));
    describe_copy();
    SEE(cudaGraphMemcpyNodeSetParamsFromSymbol(node, out + 12, counter, 8, 4, across));
    SEE(instantiate_and_run());
    SEE(cudaGraphExecMemcpyNodeSetParamsFromSymbol(exec, node, out + 16, counter, 8, 8, across));
    SEE(run());
    SEE(cudaGraphMemcpyNodeSetParamsToSymbol(node, counter, out, 8, 12, across));
    SEE(cudaGraphMemcpyNodeSetParamsToSymbol(node, counter, out, 8, 0, cudaMemcpyDeviceToHost));
    if (MAJOR > 12) /* NVIDIA's 12.9 crashes. */
        SEE(cudaGraphMemcpyNodeSetParamsToSymbol(node, out, out, 8, 0, across));
    DO(cudaGraphDestroyNode(node));
    cudaGraphNode_t first;
    SEE(cudaGraphAddMemcpyNodeToSymbol(&first, graph, NULL, 0, counter, pattern(), 8, 0, up));
    SEE(cudaGraphAddMemcpyNodeFromSymbol(&node, graph, &first, 1, out + 20, counter, 16, 0,
                                         across));
    SEE(instantiate_and_run());
    SEE(cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, first, counter, pattern() + 9, 8, 4, up));
    SEE(run());

    const struct cudaChannelFormatDesc ints = {32, 0, 0, 0, cudaChannelFormatKindSigned};
    struct cudaMemcpy3DParms copy = {.srcPtr = {out, 64, 16, 4},
                                     .srcPos = {4, 1, 0},
                                     .dstPos = {2, 0, 0},
                                     .extent = {3, 2, 2},
                                     .kind = across};
    DO(cudaMalloc3DArray(&copy.dstArray, &ints, (struct cudaExtent){8, 4, 3}, 0));
    SEE(cudaGraphAddMemcpyNode(&node, graph, NULL, 0, &copy));
    describe_copy();
}

static void fill_nodes_and_edges(void)
{
    begin();
    struct cudaMemsetParams fill = {out, 0, 7, 4, 3, 1};
    cudaGraphNode_t empty;
    size_t count = 0;
    SEE(cudaGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    DO(cudaGraphAddEmptyNode(&empty, graph, NULL, 0));
    SEE(NEWEST(cudaGraphAddDependencies, _v2)(graph, &node, &empty, NULL, 1));
    SEE(NEWEST(cudaGraphGetEdges, _v2)(graph, NULL, NULL, NULL, &count) + count);
    SEE(NEWEST(cudaGraphNodeGetDependencies, _v2)(empty, NULL, NULL, &count) + count);
    SEE(instantiate_and_run());
    fill.value = 8;
    SEE(cudaGraphExecMemsetNodeSetParams(exec, node, &fill));
    SEE(run());
    SEE(cudaGraphMemsetNodeGetParams(node, &fill) + fill.value);
    SEE(cudaGraphKernelNodeGetParams(node, &(struct cudaKernelNodeParams){0}));
    SEE(NEWEST(cudaGraphRemoveDependencies, _v2)(graph, &node, &empty, NULL, 1));
}

static void generic_nodes(void)
{
    begin();
    int value = 5;
    struct cudaGraphNodeParams kernel = {CUDL_GRAPH_NODE_TYPE_KERNEL, .reserved1 = {0}};
    struct cudaGraphNodeParams copy = {CUDL_GRAPH_NODE_TYPE_MEMCPY, .reserved1 = {0}};
    struct cudaGraphNodeParams fill = {CUDL_GRAPH_NODE_TYPE_MEMSET, .reserved1 = {0}};
    kernel.kernel =
        (struct cudaKernelNodeParams){(void *)store, ONE, ONE, 0, (void *[]){&out, &value}, NULL};
    copy.memcpy.copyParams = (struct cudaMemcpy3DParms){.srcPtr = {out, 4, 4, 1},
                                                        .dstPtr = {out + 1, 4, 4, 1},
                                                        .extent = {4, 1, 1},
                                                        .kind = cudaMemcpyDeviceToDevice};
    fill.memset = (struct cudaMemsetParams){out + 2, 0, 7, 4, 3, 1};
    cudaGraphNode_t first;
    SEE(NEWEST(cudaGraphAddNode, _v2)(&first, graph, NULL, NULL, 0, &kernel));
    SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, &first, NULL, 1, &copy));
    SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, NULL, NULL, 0, &fill));
    fill.memset.value = 9;
    SEE(cudaGraphNodeSetParams(node, &fill));
    SEE(cudaGraphNodeSetParams(node, &kernel));
    SEE(instantiate_and_run());
    value = 6;
    SEE(cudaGraphExecNodeSetParams(exec, first, &kernel));
    SEE(run());
    SEE(kernel.kernel.func == store);
    fill.reserved2 = 1;
    SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, NULL, NULL, 0, &fill));
    SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, NULL, NULL, 0,
                                      &(struct cudaGraphNodeParams){.type = 99}));
}

static void newer_nodes(void)
{
    begin();
    struct cudaGraphNodeParams branch = {CUDL_GRAPH_NODE_TYPE_CONDITIONAL, .reserved1 = {0}};
    branch.conditional.size = 1;
    SEE(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1, 1));
    if (SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, NULL, NULL, 0, &branch)))
        return;
    SEE(cudaGraphAddMemsetNode(&node, branch.conditional.phGraph_out[0], NULL, 0,
                               &(struct cudaMemsetParams){out, 0, 7, 4, 3, 1}));
    SEE(instantiate_and_run());

    /* Words 0, 1 and 13 are the pool's type, its location and the size; 14 is the address. */
    struct cudaGraphNodeParams allocation = {CUDL_GRAPH_NODE_TYPE_MEM_ALLOC,
                                             .reserved1 = {1, 1, [13] = 64}};
    DO(cudaGraphCreate(&graph, 0));
    SEE(NEWEST(cudaGraphAddNode, _v2)(&node, graph, NULL, NULL, 0, &allocation));
    SEE(allocation.reserved1[14] != 0);

    cudaGraphNode_t nodes[2];
    int value[16] = {1};
    struct cudaKernelNodeParams params = {.func = (void *)idle, .gridDim = ONE, .blockDim = ONE};
    DO(cudaGraphAddKernelNode(&nodes[0], graph, NULL, 0, &params));
    DO(cudaGraphAddKernelNode(&nodes[1], graph, NULL, 0, &params));
    SEE(cudaGraphKernelNodeSetAttribute(nodes[1], CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                        (void *)value));
    SEE(cudaGraphKernelNodeCopyAttributes(nodes[0], nodes[1]));
    SEE(cudaGraphKernelNodeGetAttribute(nodes[0], CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                        (void *)value));
    SEE(value[0]);
}

const struct scenario graph_scenarios[] = {
    {"graphs/kernel nodes", kernel_nodes, false},
    {"graphs/copy nodes", copy_nodes, false},
    {"graphs/fill nodes and edges", fill_nodes_and_edges, false},
    {"graphs/generic nodes", generic_nodes, false},
    {"graphs/newer nodes", newer_nodes, false},
    {0},
};
