/* Bridges between the versions of the calls that add, change and read a graph's nodes. */
#include "bridges.h"

/*
 * A kernel node's newer parameters are the older ones followed by `kern` and `ctx`. The driver
 * ignores those two if a function is given.
 */
static cudl_status require_function(size_t slot, const struct cudli_kernel_node *params)
{
    if (params && !params->launch.function && params->kernel)
        return cudli_refuse(slot, "a library kernel in place of a function");
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_add_kernel_node(cudl_graph_node *node, cudl_graph graph,
                                         const cudl_graph_node *after, size_t count,
                                         const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphAddKernelNode_v2), params));
    return cudli_direct.GraphAddKernelNode(node, graph, after, count, params);
}

cudl_status cudli_bridge_set_kernel_node(cudl_graph_node node, const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphKernelNodeSetParams_v2), params));
    return cudli_direct.GraphKernelNodeSetParams(node, params);
}

cudl_status cudli_bridge_set_exec_kernel_node(cudl_graph_exec exec, cudl_graph_node node,
                                              const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphExecKernelNodeSetParams_v2), params));
    return cudli_direct.GraphExecKernelNodeSetParams(exec, node, params);
}

cudl_status cudli_bridge_get_kernel_node(cudl_graph_node node, void *given)
{
    struct cudli_kernel_node *params = given;
    CUDLI_RETURN_ON_ERROR(cudli_direct.GraphKernelNodeGetParams(node, params));
    params->kernel = NULL;
    params->context = NULL;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_add_node_v2(cudl_graph_node *node, cudl_graph graph,
                                     const cudl_graph_node *after, const void *edges, size_t count,
                                     void *params)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_plain_edges(CUDLI_SLOT(GraphAddNode_v2), edges, count));
    return cudli_direct.GraphAddNode(node, graph, after, count, params);
}

/*
 * Returns the context that a kernel node's function was loaded into, or NULL if the driver does not
 * tell. No call asks that of a function, but from CUDA 12.0 a node that holds the function tells.
 */
static cudl_context context_of_function(const struct cudli_kernel_node *params)
{
    cudl_graph graph = NULL;
    cudl_graph_node node = NULL;
    struct cudli_kernel_node read = {0};
    if (cudli_direct.GraphCreate(&graph, 0) != CUDL_SUCCESS)
        return NULL;
    if (cudli_direct.GraphAddKernelNode_v2(&node, graph, NULL, 0, params) == CUDL_SUCCESS)
        cudli_direct.GraphKernelNodeGetParams_v2(node, &read);
    cudli_direct.GraphDestroy(graph);
    return read.context;
}

/* The newest calls check a kernel node's context against its function's. The older ones ignore it.
 */
static cudl_status require_one_context(size_t slot, const struct cudli_node *params)
{
    if (!params || params->type != CUDL_GRAPH_NODE_TYPE_KERNEL || !params->kernel.launch.function ||
        !params->kernel.context)
        return CUDL_SUCCESS;
    cudl_context given = params->kernel.context;
    cudl_context own = context_of_function(&params->kernel);
    if (!own || own == given)
        return CUDL_SUCCESS;
    /* A green context may share the function's device context, but only the newest calls use it. */
    cudl_green_context green = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_enter_context(given));
    CUDLI_RETURN_ON_ERROR(cudli_leave_context(given, cudli_direct.StreamGetGreenCtx(NULL, &green)));
    if (green)
        return cudli_refuse(slot, "both a function and a green context");
    return cudli_fail_entry(CUDL_ERROR_INVALID_CONTEXT,
                            "The node's function was not loaded into the node's context.");
}

cudl_status cudli_bridge_add_node_v3(cudl_graph_node *node, cudl_graph graph,
                                     const cudl_graph_node *after, const void *edges, size_t count,
                                     void *params)
{
    CUDLI_RETURN_ON_ERROR(require_one_context(CUDLI_SLOT(GraphAddNode_v3), params));
    return cudli_direct.GraphAddNode_v2(node, graph, after, edges, count, params);
}

cudl_status cudli_bridge_set_node_v2(cudl_graph_node node, void *params)
{
    CUDLI_RETURN_ON_ERROR(require_one_context(CUDLI_SLOT(GraphNodeSetParams_v2), params));
    return cudli_direct.GraphNodeSetParams(node, params);
}
