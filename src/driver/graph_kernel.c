/* Kernel nodes. A launch's flags and cluster are attributes of the node, apart from the rest. */
#include "graph.h"
#include "launch.h"

/* The driver reads and writes a whole union, which grew from 32 bytes to these 64. */
static struct cudli_launch_attribute blank_attribute(void)
{
    return (struct cudli_launch_attribute){.whole = {0}};
}

static struct cudli_kernel_node as_node(const struct cudli_launch *launch)
{
    const cudl_launch_config *own = &launch->config;
    return (struct cudli_kernel_node){.launch = {own->function, own->grid, own->block,
                                                 (unsigned)own->shared_bytes, own->arguments,
                                                 launch->extra}};
}

static cudl_status checked(const char *call, cudl_status status, size_t slot,
                           const struct cudli_launch *launch)
{
    return status == CUDL_SUCCESS ? CUDL_SUCCESS
                                  : cudli_launch_fail(call, status, slot, &launch->config);
}

static cudl_status set_attributes(const char *call, cudl_graph_node node,
                                  const struct cudli_launch *launch)
{
    const size_t slot = CUDLI_SLOT(GraphKernelNodeSetAttribute);
    const cudl_table *table = cudli_begin_call();
    struct cudli_launch_attribute attribute = blank_attribute();
    attribute.number = 1;
    if (launch->config.flags & CUDL_LAUNCH_COOPERATIVE)
        CUDLI_RETURN_ON_ERROR(checked(call,
                                      table->GraphKernelNodeSetAttribute(
                                          node, CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE, attribute.whole),
                                      slot, launch));
    if (!launch->config.cluster.x)
        return CUDL_SUCCESS;
    if (!cudli_driver_has_clusters())
        return cudli_error_prefix(call, cudli_missing(CUDLI_SLOT(LaunchKernelEx)));
    attribute.cluster = launch->config.cluster;
    return checked(call,
                   table->GraphKernelNodeSetAttribute(node, CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                      attribute.whole),
                   slot, launch);
}

static cudl_status get_attributes(const char *call, cudl_graph_node node,
                                  cudl_launch_config *config)
{
    struct cudli_launch_attribute attribute = blank_attribute();
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(call, GraphKernelNodeGetAttribute,
                                        (node, CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE, attribute.whole),
                                        "read the flags of node %p", (void *)node));
    config->flags = attribute.number ? CUDL_LAUNCH_COOPERATIVE : 0;
    attribute = blank_attribute();
    if (cudli_driver_has_clusters())
        CUDLI_RETURN_ON_ERROR(
            CUDLI_CALL_AS(call, GraphKernelNodeGetAttribute,
                          (node, CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, attribute.whole),
                          "read the cluster of node %p", (void *)node));
    config->cluster = attribute.cluster;
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_add_kernel(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                  const cudl_launch_config *config, cudl_graph_node *node)
{
    cudl_graph_node made = NULL;
    struct cudli_launch launch;
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(cudli_launch_read(__func__, config, &launch));
    struct cudli_kernel_node params = as_node(&launch);
    CUDLI_RETURN_ON_ERROR(checked(
        __func__, cudli_begin_call()->GraphAddKernelNode_v2(&made, graph, after, count, &params),
        CUDLI_SLOT(GraphAddKernelNode_v2), &launch));
    cudl_status status = set_attributes(__func__, made, &launch);
    if (status == CUDL_SUCCESS)
        CUDLI_OPTIONAL_OUTPUT(node, made);
    else
        cudli_table()->GraphDestroyNode(made);
    return status;
}

static void unpack(void **extra, cudl_launch_config *config)
{
    for (; extra && (uintptr_t)extra[0] != CUDL_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CUDL_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            config->packed = extra[1];
        else if ((uintptr_t)extra[0] == CUDL_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            config->packed_bytes = *(const size_t *)extra[1];
    }
}

cudl_status cudl_graph_node_get_kernel(cudl_graph_node node, cudl_launch_config *config)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(config, "cudl_launch_config")));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_KERNEL));
    struct cudli_kernel_node params = {0};
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(GraphKernelNodeGetParams_v2, (node, &params), "read node %p", (void *)node));
    cudl_launch_config own = {
        .function = params.launch.function,
        .grid = params.launch.grid,
        .block = params.launch.block,
        .shared_bytes = params.launch.shared_bytes,
        .arguments = params.launch.arguments,
    };
    if (!own.arguments)
        unpack(params.launch.extra, &own);
    CUDLI_RETURN_ON_ERROR(get_attributes(__func__, node, &own));
    cudli_sized_write(config, &own, sizeof own);
    return CUDL_SUCCESS;
}

/* A change leaves the attributes as they are, so it may not ask for others. */
static cudl_status read_change(const char *call, cudl_graph_node node,
                               const cudl_launch_config *config, struct cudli_launch *launch)
{
    CUDLI_RETURN_ON_ERROR(cudli_node_require(call, node, CUDL_GRAPH_NODE_TYPE_KERNEL));
    CUDLI_RETURN_ON_ERROR(cudli_launch_read(call, config, launch));
    const cudl_launch_config *wanted = &launch->config;
    if (!wanted->flags && !wanted->cluster.x)
        return CUDL_SUCCESS;
    cudl_launch_config now = {0};
    CUDLI_RETURN_ON_ERROR(get_attributes(call, node, &now));
    if ((wanted->flags & ~now.flags) ||
        (wanted->cluster.x && !cudli_dim3_equal(wanted->cluster, now.cluster)))
        return CUDLI_INVALID(
            call, "the flags and cluster of node %p cannot change. Add a new node.", (void *)node);
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_node_set_kernel(cudl_graph_node node, const cudl_launch_config *config)
{
    struct cudli_launch launch;
    CUDLI_RETURN_ON_ERROR(read_change(__func__, node, config, &launch));
    struct cudli_kernel_node params = as_node(&launch);
    return checked(__func__, cudli_begin_call()->GraphKernelNodeSetParams_v2(node, &params),
                   CUDLI_SLOT(GraphKernelNodeSetParams_v2), &launch);
}

cudl_status cudl_graph_exec_set_kernel(cudl_graph_exec exec, cudl_graph_node node,
                                       const cudl_launch_config *config)
{
    struct cudli_launch launch;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    CUDLI_RETURN_ON_ERROR(read_change(__func__, node, config, &launch));
    struct cudli_kernel_node params = as_node(&launch);
    return checked(__func__,
                   cudli_begin_call()->GraphExecKernelNodeSetParams_v2(exec, node, &params),
                   CUDLI_SLOT(GraphExecKernelNodeSetParams_v2), &launch);
}
