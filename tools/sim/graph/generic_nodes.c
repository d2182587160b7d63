/* The calls that take CUgraphNodeParams, the struct that can describe any kind of node. */
#include "graph.h"

#include <stddef.h>

#define END_OF(member) \
    (offsetof(struct cudli_node, member) + sizeof((struct cudli_node *)NULL)->member)

/* Where the members of each modelled type end. The bytes after them must be zero. */
static const size_t ends[] = {
    [CUDL_GRAPH_NODE_TYPE_KERNEL] = END_OF(kernel),
    [CUDL_GRAPH_NODE_TYPE_MEMCPY] = END_OF(copy),
    [CUDL_GRAPH_NODE_TYPE_MEMSET] = END_OF(fill_context),
    [CUDL_GRAPH_NODE_TYPE_HOST] = END_OF(host_context),
    [CUDL_GRAPH_NODE_TYPE_GRAPH] = END_OF(ownership),
    [CUDL_GRAPH_NODE_TYPE_EMPTY] = END_OF(reserved),
    [CUDL_GRAPH_NODE_TYPE_WAIT_EVENT] = END_OF(event),
    [CUDL_GRAPH_NODE_TYPE_EVENT_RECORD] = END_OF(event_context),
    [CUDL_GRAPH_NODE_TYPE_MEM_ALLOC] = END_OF(allocation),
    [CUDL_GRAPH_NODE_TYPE_MEM_FREE] = END_OF(freed),
    [CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP] = END_OF(operations),
};

static cudl_status check_context(cudl_context handle)
{
    struct sim_context *context;
    return handle ? sim_context_get(handle, &context) : CUDL_SUCCESS;
}

/* The members that only CUgraphNodeParams has, and the calls for one type of node do not. */
static cudl_status check_extras(const struct cudli_node *params)
{
    switch (params->type) {
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        return params->copy_flags || params->copy_reserved ? CUDL_ERROR_INVALID_VALUE
                                                           : check_context(params->copy_context);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        return check_context(params->fill_context);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        CUDLI_RETURN_ON_ERROR(
            sim_check_enumerator(CUDLI_KIND_HOST_SYNC_MODE, (int)params->sync_mode, 0, 0));
        return sim_check_release(CUDLI_KIND_NODE_CONTEXT, params->host_context != NULL);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return sim_check_release(CUDLI_KIND_NODE_CONTEXT, params->event_context != NULL);
    case CUDL_GRAPH_NODE_TYPE_GRAPH: /* A child that is moved in, not cloned, is not modelled. */
        CUDLI_RETURN_ON_ERROR(
            sim_check_enumerator(CUDLI_KIND_CHILD_OWNERSHIP, params->ownership, 0, 0));
        return params->ownership ? CUDL_ERROR_NOT_SUPPORTED : CUDL_SUCCESS;
    default:
        return CUDL_SUCCESS;
    }
}

static void *inner_of(struct cudli_node *params)
{
    return params->type == CUDL_GRAPH_NODE_TYPE_MEMCPY ? (void *)&params->copy : params->whole;
}

cudl_status sim_node_unwrap(struct cudli_node *params, void **inner)
{
    if (!params)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_reserved(params->reserved, sizeof params->reserved));
    CUDLI_RETURN_ON_ERROR(
        sim_check_enumerator(CUDLI_KIND_NODE_TYPE, params->type, 0, CUDL_GRAPH_NODE_TYPE_EMPTY));
    size_t end = (size_t)params->type < CUDLI_COUNT_OF(ends) ? ends[params->type] : 0;
    if (!end)
        return CUDL_ERROR_NOT_SUPPORTED;
    CUDLI_RETURN_ON_ERROR(sim_check_reserved((char *)params + end, sizeof *params - end));
    *inner = inner_of(params);
    return check_extras(params);
}

/* From CUDA 13.4, the newest calls hold a kernel's context to its function's. */
static cudl_status check_one_context(const struct cudli_node *params)
{
    const struct sim_object *function =
        params && params->type == CUDL_GRAPH_NODE_TYPE_KERNEL
            ? sim_object_find(SIM_FUNCTION, params->kernel.launch.function)
            : NULL;
    return function && params->kernel.context &&
                   params->kernel.context != function->context->object.handle
               ? CUDL_ERROR_INVALID_CONTEXT
               : CUDL_SUCCESS;
}

cudl_status sim_cuGraphAddNode_v2(cudl_graph_node *added, cudl_graph graph,
                                  const cudl_graph_node *after, const void *edges, size_t count,
                                  void *given)
{
    struct cudli_node *params = given;
    struct sim_placement place = {added, graph, after, count, edges};
    void *inner;
    CUDLI_RETURN_ON_ERROR(sim_node_unwrap(params, &inner));
    if (params->type == CUDL_GRAPH_NODE_TYPE_MEM_ALLOC)
        return sim_allocation_node_add(place, inner);
    if (params->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE)
        return sim_free_node_add(place, params->freed);
    return sim_node_describe(place, params->type, inner);
}

cudl_status sim_cuGraphAddNode(cudl_graph_node *added, cudl_graph graph,
                               const cudl_graph_node *after, size_t count, void *params)
{
    return sim_cuGraphAddNode_v2(added, graph, after, NULL, count, params);
}

cudl_status sim_cuGraphAddNode_v3(cudl_graph_node *added, cudl_graph graph,
                                  const cudl_graph_node *after, const void *edges, size_t count,
                                  void *params)
{
    CUDLI_RETURN_ON_ERROR(check_one_context(params));
    return sim_cuGraphAddNode_v2(added, graph, after, edges, count, params);
}

cudl_status sim_cuGraphNodeSetParams(cudl_graph_node node, void *given)
{
    struct cudli_node *params = given;
    void *inner;
    CUDLI_RETURN_ON_ERROR(sim_node_unwrap(params, &inner));
    if (params->type == CUDL_GRAPH_NODE_TYPE_MEM_ALLOC ||
        params->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE)
        return CUDL_ERROR_NOT_SUPPORTED;
    return sim_node_set(sim_object_find(SIM_NODE, node), params->type, inner);
}

cudl_status sim_cuGraphNodeSetParams_v2(cudl_graph_node node, void *params)
{
    CUDLI_RETURN_ON_ERROR(check_one_context(params));
    return sim_cuGraphNodeSetParams(node, params);
}

cudl_status sim_cuGraphNodeGetParams(cudl_graph_node handle, void *given)
{
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    struct cudli_node *params = given;
    if (!node || !params)
        return CUDL_ERROR_INVALID_VALUE;
    memset(params, 0, sizeof *params);
    params->type = node->work.type;
    switch (params->type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return sim_cuGraphKernelNodeGetParams_v2(handle, &params->kernel);
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        params->copy_context = node->context;
        return sim_cuGraphMemcpyNodeGetParams(handle, &params->copy);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        params->fill_context = node->context;
        return sim_cuGraphMemsetNodeGetParams(handle, &params->fill);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return sim_cuGraphHostNodeGetParams(handle, &params->host);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return sim_cuGraphChildGraphNodeGetGraph(handle, &params->child);
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
        return sim_cuGraphEventWaitNodeGetEvent(handle, &params->event);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return sim_cuGraphEventRecordNodeGetEvent(handle, &params->event);
    case CUDL_GRAPH_NODE_TYPE_MEM_ALLOC:
        return sim_cuGraphMemAllocNodeGetParams(handle, &params->allocation);
    case CUDL_GRAPH_NODE_TYPE_MEM_FREE:
        return sim_cuGraphMemFreeNodeGetParams(handle, &params->freed);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return sim_cuGraphBatchMemOpNodeGetParams(handle, &params->operations);
    default:
        return CUDL_SUCCESS;
    }
}
