/* Every kind of node but kernels. */
#include "graph.h"
#include "region.h"

/* Adds a node with `member`. `node` may be NULL, or lie in `after`. */
#define ADD(member, what, ...)                                                              \
    __extension__({                                                                         \
        cudl_graph_node made = NULL;                                                        \
        cudl_status added = CUDLI_CALL(member, (&made, graph, after, count, ##__VA_ARGS__), \
                                       "add " what " to graph %p", (void *)graph);          \
        if (added == CUDL_SUCCESS)                                                          \
            CUDLI_OPTIONAL_OUTPUT(node, made);                                              \
        added;                                                                              \
    })

cudl_status cudli_require_nodes(const char *call, const cudl_graph_node *after, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!after || !after[i])
            return CUDLI_INVALID(call, "dependency %zu of %zu is NULL.", i, count);
    return CUDL_SUCCESS;
}

cudl_status cudli_node_begin(const char *call, cudl_graph graph, const cudl_graph_node *after,
                             size_t count, cudl_graph_node *node)
{
    cudl_status status =
        graph ? cudli_require_nodes(call, after, count) : CUDLI_INVALID(call, "graph is NULL.");

    /* In a chain, one variable is both the dependency and the output. */
    bool chained = status == CUDL_SUCCESS && count > 0 &&
                   (uintptr_t)node - (uintptr_t)after < count * sizeof *after;
    if (!chained)
        CUDLI_OPTIONAL_OUTPUT(node, NULL);
    return status;
}

cudl_status cudli_node_require(const char *call, cudl_graph_node node, cudl_graph_node_type type)
{
    cudl_graph_node_type found = type;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, node));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(call, GraphNodeGetType, (node, &found),
                                        "get the type of node %p", (void *)node));
    if (found != type)
        return CUDLI_INVALID(call, "node %p has cudl_graph_node_type %d, and this call is for %d.",
                             (void *)node, (int)found, (int)type);
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_node_destroy(cudl_graph_node node)
{
    if (!node)
        return CUDL_SUCCESS;
    return CUDLI_CALL(GraphDestroyNode, (node), "destroy node %p", (void *)node);
}

cudl_status cudl_graph_node_get_type(cudl_graph_node node, cudl_graph_node_type *type)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(type, CUDL_GRAPH_NODE_TYPE_EMPTY));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(node));
    return CUDLI_CALL(GraphNodeGetType, (node, type), "get the type of node %p", (void *)node);
}

static cudl_status get_context(const char *call, cudl_context *context)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(call, CtxGetCurrent, (context), "get the current context"));
    if (*context)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_INVALID_CONTEXT,
                      "%s: this thread has no current context for the node to run in.", call);
}

static cudl_status read_copy(const char *call, const cudl_copy_region *region,
                             struct cudli_copy3d *copy)
{
    CUDLI_RETURN_ON_ERROR(cudli_copy_read(call, region, copy));
    if (copy->width_bytes == 0 || copy->to.context || copy->from.context)
        return CUDLI_INVALID(call, "a node's copy may not be empty or name contexts.");
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_add_copy(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                const cudl_copy_region *region, cudl_graph_node *node)
{
    struct cudli_copy3d copy;
    cudl_context context = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(read_copy(__func__, region, &copy));
    CUDLI_RETURN_ON_ERROR(get_context(__func__, &context));
    return ADD(GraphAddMemcpyNode, "a copy", &copy, context);
}

cudl_status cudl_graph_node_get_copy(cudl_graph_node node, cudl_copy_region *region)
{
    struct cudli_copy3d copy = {0};
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(region, "cudl_copy_region")));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMCPY));
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(GraphMemcpyNodeGetParams, (node, &copy), "read node %p", (void *)node));
    cudl_copy_region own = cudli_copy_as_region(&copy);
    cudli_sized_write(region, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_node_set_copy(cudl_graph_node node, const cudl_copy_region *region)
{
    struct cudli_copy3d copy;
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMCPY));
    CUDLI_RETURN_ON_ERROR(read_copy(__func__, region, &copy));
    return CUDLI_CALL(GraphMemcpyNodeSetParams, (node, &copy), "change node %p", (void *)node);
}

cudl_status cudl_graph_exec_set_copy(cudl_graph_exec exec, cudl_graph_node node,
                                     const cudl_copy_region *region)
{
    struct cudli_copy3d copy;
    cudl_context context = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMCPY));
    CUDLI_RETURN_ON_ERROR(read_copy(__func__, region, &copy));
    CUDLI_RETURN_ON_ERROR(get_context(__func__, &context));
    return CUDLI_CALL(GraphExecMemcpyNodeSetParams, (exec, node, &copy, context), "change node %p",
                      (void *)node);
}

static cudl_status read_fill(const char *call, const cudl_fill_region *region,
                             struct cudli_fill_node *params)
{
    cudl_fill_region fill;
    CUDLI_RETURN_ON_ERROR(cudli_fill_read(call, region, &fill));
    if (fill.width == 0 || fill.depth > 1)
        return CUDLI_INVALID(call, "a node's fill may not be empty or skip rows between slices.");
    *params = (struct cudli_fill_node){fill.address,      fill.pitch, fill.value,
                                       fill.element_size, fill.width, fill.height};
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_add_fill(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                const cudl_fill_region *region, cudl_graph_node *node)
{
    struct cudli_fill_node fill;
    cudl_context context = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(read_fill(__func__, region, &fill));
    CUDLI_RETURN_ON_ERROR(get_context(__func__, &context));
    return ADD(GraphAddMemsetNode, "a fill", &fill, context);
}

cudl_status cudl_graph_node_get_fill(cudl_graph_node node, cudl_fill_region *region)
{
    struct cudli_fill_node fill = {0};
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(region, "cudl_fill_region")));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMSET));
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(GraphMemsetNodeGetParams, (node, &fill), "read node %p", (void *)node));
    cudl_fill_region own = {
        .address = fill.address,
        .value = fill.value,
        .element_size = fill.element_size,
        .width = fill.width,
        .height = fill.height,
        .depth = 1,
        .pitch = fill.pitch,
    };
    cudli_sized_write(region, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_node_set_fill(cudl_graph_node node, const cudl_fill_region *region)
{
    struct cudli_fill_node fill;
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMSET));
    CUDLI_RETURN_ON_ERROR(read_fill(__func__, region, &fill));
    return CUDLI_CALL(GraphMemsetNodeSetParams, (node, &fill), "change node %p", (void *)node);
}

cudl_status cudl_graph_exec_set_fill(cudl_graph_exec exec, cudl_graph_node node,
                                     const cudl_fill_region *region)
{
    struct cudli_fill_node fill;
    cudl_context context = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_MEMSET));
    CUDLI_RETURN_ON_ERROR(read_fill(__func__, region, &fill));
    CUDLI_RETURN_ON_ERROR(get_context(__func__, &context));
    return CUDLI_CALL(GraphExecMemsetNodeSetParams, (exec, node, &fill, context), "change node %p",
                      (void *)node);
}

cudl_status cudl_graph_add_host_function(cudl_graph graph, const cudl_graph_node *after,
                                         size_t count, cudl_host_fn function, void *user,
                                         cudl_graph_node *node)
{
    struct cudli_host_node host = {function, user};
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return ADD(GraphAddHostNode, "a host function", &host);
}

cudl_status cudl_graph_node_get_host_function(cudl_graph_node node, cudl_host_fn *function,
                                              void **user)
{
    struct cudli_host_node host = {0};
    cudl_status status = cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_HOST);
    if (status == CUDL_SUCCESS)
        status = CUDLI_CALL(GraphHostNodeGetParams, (node, &host), "read node %p", (void *)node);
    CUDLI_OPTIONAL_OUTPUT(function, host.function);
    CUDLI_OPTIONAL_OUTPUT(user, host.user);
    return status;
}

cudl_status cudl_graph_node_set_host_function(cudl_graph_node node, cudl_host_fn function,
                                              void *user)
{
    struct cudli_host_node host = {function, user};
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_HOST));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(GraphHostNodeSetParams, (node, &host), "change node %p", (void *)node);
}

cudl_status cudl_graph_exec_set_host_function(cudl_graph_exec exec, cudl_graph_node node,
                                              cudl_host_fn function, void *user)
{
    struct cudli_host_node host = {function, user};
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_HOST));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(GraphExecHostNodeSetParams, (exec, node, &host), "change node %p",
                      (void *)node);
}

cudl_status cudl_graph_add_child(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                 cudl_graph child, cudl_graph_node *node)
{
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(child));
    return ADD(GraphAddChildGraphNode, "a child", child);
}

cudl_status cudl_graph_node_get_child(cudl_graph_node node, cudl_graph *child)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(child, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_node_require(__func__, node, CUDL_GRAPH_NODE_TYPE_GRAPH));
    return CUDLI_CALL(GraphChildGraphNodeGetGraph, (node, child), "read node %p", (void *)node);
}

cudl_status cudl_graph_add_empty(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                 cudl_graph_node *node)
{
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    return ADD(GraphAddEmptyNode, "an empty node");
}

cudl_status cudl_graph_add_event_record(cudl_graph graph, const cudl_graph_node *after,
                                        size_t count, cudl_event event, cudl_graph_node *node)
{
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return ADD(GraphAddEventRecordNode, "an event record", event);
}

cudl_status cudl_graph_add_event_wait(cudl_graph graph, const cudl_graph_node *after, size_t count,
                                      cudl_event event, cudl_graph_node *node)
{
    CUDLI_RETURN_ON_ERROR(cudli_node_begin(__func__, graph, after, count, node));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(event));
    return ADD(GraphAddEventWaitNode, "an event wait", event);
}
