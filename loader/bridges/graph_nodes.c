/* Bridges for a graph's nodes. The older kernel parameters are the start of the newer ones. */
#include "bridges.h"

#include "abi/constants.h"
#include "abi/structs.h"

/* With a function given, the driver ignores the two newer fields. */
static cudl_status require_function(size_t slot, const struct cudli_kernel_node *params)
{
    if (params && !params->launch.function && params->kernel)
        return cudli_refuse(slot, "a library kernel in place of a function");
    return CUDL_SUCCESS;
}

static cudl_status add_kernel_v2(cudl_graph_node *node, cudl_graph graph,
                                 const cudl_graph_node *after, size_t count, const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphAddKernelNode_v2), params));
    return cudli_direct.GraphAddKernelNode(node, graph, after, count, params);
}

static cudl_status set_kernel_v2(cudl_graph_node node, const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphKernelNodeSetParams_v2), params));
    return cudli_direct.GraphKernelNodeSetParams(node, params);
}

static cudl_status set_exec_kernel_v2(cudl_graph_exec exec, cudl_graph_node node,
                                      const void *params)
{
    CUDLI_RETURN_ON_ERROR(require_function(CUDLI_SLOT(GraphExecKernelNodeSetParams_v2), params));
    return cudli_direct.GraphExecKernelNodeSetParams(exec, node, params);
}

static cudl_status get_kernel_v2(cudl_graph_node node, void *given)
{
    struct cudli_kernel_node *params = given;
    CUDLI_RETURN_ON_ERROR(cudli_direct.GraphKernelNodeGetParams(node, params));
    params->kernel = NULL;
    params->context = NULL;
    return CUDL_SUCCESS;
}

static cudl_status add_v2(cudl_graph_node *node, cudl_graph graph, const cudl_graph_node *after,
                          const void *edges, size_t count, void *params)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_plain_edges(CUDLI_SLOT(GraphAddNode_v2), edges, count));
    return cudli_direct.GraphAddNode(node, graph, after, count, params);
}

/* The newest calls check a kernel's context against its function's. The older ones ignore it. */
static cudl_status require_one_context(size_t slot, const struct cudli_node *params)
{
    if (params && params->type == CUDL_GRAPH_NODE_TYPE_KERNEL && params->kernel.launch.function &&
        params->kernel.context)
        return cudli_refuse(slot, "both a function and a context");
    return CUDL_SUCCESS;
}

static cudl_status add_v3(cudl_graph_node *node, cudl_graph graph, const cudl_graph_node *after,
                          const void *edges, size_t count, void *params)
{
    CUDLI_RETURN_ON_ERROR(require_one_context(CUDLI_SLOT(GraphAddNode_v3), params));
    return cudli_direct.GraphAddNode_v2(node, graph, after, edges, count, params);
}

static cudl_status set_v2(cudl_graph_node node, void *params)
{
    CUDLI_RETURN_ON_ERROR(require_one_context(CUDLI_SLOT(GraphNodeSetParams_v2), params));
    return cudli_direct.GraphNodeSetParams(node, params);
}

void cudli_bridge_graph_nodes(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(GraphAddKernelNode_v2, GraphAddKernelNode))
        table->GraphAddKernelNode_v2 = add_kernel_v2;
    if (FILLS(GraphKernelNodeSetParams_v2, GraphKernelNodeSetParams))
        table->GraphKernelNodeSetParams_v2 = set_kernel_v2;
    if (FILLS(GraphExecKernelNodeSetParams_v2, GraphExecKernelNodeSetParams))
        table->GraphExecKernelNodeSetParams_v2 = set_exec_kernel_v2;
    if (FILLS(GraphKernelNodeGetParams_v2, GraphKernelNodeGetParams))
        table->GraphKernelNodeGetParams_v2 = get_kernel_v2;
    if (FILLS(GraphAddNode_v2, GraphAddNode))
        table->GraphAddNode_v2 = add_v2;
    if (FILLS(GraphAddNode_v3, GraphAddNode_v2))
        table->GraphAddNode_v3 = add_v3;
    if (FILLS(GraphNodeSetParams_v2, GraphNodeSetParams))
        table->GraphNodeSetParams_v2 = set_v2;
}
