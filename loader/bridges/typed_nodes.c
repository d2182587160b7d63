/* Serves the calls that take a node of any type, CUgraphNodeParams, through each type's own call.
 */
#include "checks.h"

#include <string.h>

#define BYTES_UP_TO(field) \
    (offsetof(struct cudli_node, field) + sizeof(((struct cudli_node *)0)->field))

/* Where each type's parameters end in the struct. Later types have no call of their own. */
static const uint8_t end_of_parameters[] = {
    [CUDL_GRAPH_NODE_TYPE_KERNEL] = BYTES_UP_TO(kernel),
    [CUDL_GRAPH_NODE_TYPE_MEMCPY] = BYTES_UP_TO(copy),
    [CUDL_GRAPH_NODE_TYPE_MEMSET] = offsetof(struct cudli_node, fill_context) + sizeof(void *),
    [CUDL_GRAPH_NODE_TYPE_HOST] = BYTES_UP_TO(host),
    [CUDL_GRAPH_NODE_TYPE_GRAPH] = offsetof(struct cudli_node, child) + 2 * sizeof(void *),
    [CUDL_GRAPH_NODE_TYPE_EMPTY] = offsetof(struct cudli_node, whole),
    [CUDL_GRAPH_NODE_TYPE_WAIT_EVENT] = offsetof(struct cudli_node, event_context),
    [CUDL_GRAPH_NODE_TYPE_EVENT_RECORD] = offsetof(struct cudli_node, event_context),
    [CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL] = BYTES_UP_TO(semaphores),
    [CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT] = BYTES_UP_TO(semaphores),
    [CUDL_GRAPH_NODE_TYPE_MEM_ALLOC] = BYTES_UP_TO(allocation),
    [CUDL_GRAPH_NODE_TYPE_MEM_FREE] = BYTES_UP_TO(freed),
    [CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP] = BYTES_UP_TO(operations),
};

static bool unused_bytes_are_zero(const struct cudli_node *params)
{
    const unsigned char *bytes = (const unsigned char *)params;
    for (size_t i = end_of_parameters[params->type]; i < sizeof *params; i++)
        if (bytes[i])
            return false;
    if (params->type == CUDL_GRAPH_NODE_TYPE_MEMCPY &&
        (params->copy_flags || params->copy_reserved))
        return false;
    return !params->reserved[0] && !params->reserved[1] && !params->reserved[2];
}

/* Makes the native call's checks, and drops the hints that the typed calls have no place for. */
static cudl_status prepare(size_t slot, void **given, union cudli_scratch *scratch)
{
    CUDLI_RETURN_ON_ERROR(cudli_as_refusal(cudli_check_node(given, scratch)));
    const struct cudli_node *params = *given;
    if (!params || (unsigned)params->type >= CUDLI_COUNT_OF(end_of_parameters))
        return cudli_reject(slot, "no parameters, or an unknown type of node");
    if (params->type == CUDL_GRAPH_NODE_TYPE_GRAPH && params->ownership)
        return cudli_refuse(slot, "a child graph that is not cloned");
    if (!unused_bytes_are_zero(params))
        return cudli_reject(slot, "unused bytes that are not zero");
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_add_node(cudl_graph_node *node, cudl_graph graph,
                                  const cudl_graph_node *after, size_t count, void *given)
{
    union cudli_scratch scratch;
    CUDLI_RETURN_ON_ERROR(prepare(CUDLI_SLOT(GraphAddNode), &given, &scratch));
    struct cudli_node *params = given;
    const cudl_table *cu = &cudli_direct;
    switch (params->type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return cu->GraphAddKernelNode_v2(node, graph, after, count, &params->kernel);
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        return cu->GraphAddMemcpyNode(node, graph, after, count, &params->copy,
                                      params->copy_context);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        return cu->GraphAddMemsetNode(node, graph, after, count, &params->fill,
                                      params->fill_context);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return cu->GraphAddHostNode(node, graph, after, count, &params->host);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return cu->GraphAddChildGraphNode(node, graph, after, count, params->child);
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cu->GraphAddEventWaitNode(node, graph, after, count, params->event);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cu->GraphAddEventRecordNode(node, graph, after, count, params->event);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        return cu->GraphAddExternalSemaphoresSignalNode(node, graph, after, count,
                                                        &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return cu->GraphAddExternalSemaphoresWaitNode(node, graph, after, count,
                                                      &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_MEM_ALLOC:
        return cu->GraphAddMemAllocNode(node, graph, after, count, &params->allocation);
    case CUDL_GRAPH_NODE_TYPE_MEM_FREE:
        return cu->GraphAddMemFreeNode(node, graph, after, count, params->freed);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return cu->GraphAddBatchMemOpNode(node, graph, after, count, &params->operations);
    default:
        return cu->GraphAddEmptyNode(node, graph, after, count);
    }
}

/* prepare(), and a check that the parameters are of the node's own type. */
static cudl_status prepare_change(size_t slot, cudl_graph_node node, void **given,
                                  union cudli_scratch *scratch)
{
    int type = 0;
    CUDLI_RETURN_ON_ERROR(prepare(slot, given, scratch));
    CUDLI_RETURN_ON_ERROR(cudli_direct.GraphNodeGetType(node, &type));
    const struct cudli_node *params = *given;
    if (!params || params->type != type)
        return cudli_reject(slot, "parameters for another type of node");
    return CUDL_SUCCESS;
}

static cudl_status fail_unchangeable(void)
{
    return cudli_fail_entry(CUDL_ERROR_NOT_SUPPORTED, "A node of this type cannot be changed.");
}

cudl_status cudli_bridge_set_node(cudl_graph_node node, void *given)
{
    union cudli_scratch scratch;
    CUDLI_RETURN_ON_ERROR(prepare_change(CUDLI_SLOT(GraphNodeSetParams), node, &given, &scratch));
    const struct cudli_node *params = given;
    const cudl_table *cu = &cudli_direct;
    switch (params->type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return cu->GraphKernelNodeSetParams_v2(node, &params->kernel);
    /* These two typed calls take the current context where the generic call has a field. */
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        CUDLI_RETURN_ON_ERROR(cudli_enter_context(params->copy_context));
        return cudli_leave_context(params->copy_context,
                                   cu->GraphMemcpyNodeSetParams(node, &params->copy));
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        CUDLI_RETURN_ON_ERROR(cudli_enter_context(params->fill_context));
        return cudli_leave_context(params->fill_context,
                                   cu->GraphMemsetNodeSetParams(node, &params->fill));
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return cu->GraphHostNodeSetParams(node, &params->host);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return cudli_refuse(CUDLI_SLOT(GraphNodeSetParams), "a child graph");
    case CUDL_GRAPH_NODE_TYPE_EMPTY:
        return CUDL_SUCCESS;
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cu->GraphEventWaitNodeSetEvent(node, params->event);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cu->GraphEventRecordNodeSetEvent(node, params->event);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        return cu->GraphExternalSemaphoresSignalNodeSetParams(node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return cu->GraphExternalSemaphoresWaitNodeSetParams(node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return cu->GraphBatchMemOpNodeSetParams(node, &params->operations);
    default:
        return fail_unchangeable();
    }
}

cudl_status cudli_bridge_set_exec_node(cudl_graph_exec exec, cudl_graph_node node, void *given)
{
    union cudli_scratch scratch;
    CUDLI_RETURN_ON_ERROR(
        prepare_change(CUDLI_SLOT(GraphExecNodeSetParams), node, &given, &scratch));
    const struct cudli_node *params = given;
    const cudl_table *cu = &cudli_direct;
    switch (params->type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return cu->GraphExecKernelNodeSetParams_v2(exec, node, &params->kernel);
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        return cu->GraphExecMemcpyNodeSetParams(exec, node, &params->copy, params->copy_context);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        return cu->GraphExecMemsetNodeSetParams(exec, node, &params->fill, params->fill_context);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return cu->GraphExecHostNodeSetParams(exec, node, &params->host);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return cu->GraphExecChildGraphNodeSetParams(exec, node, params->child);
    case CUDL_GRAPH_NODE_TYPE_EMPTY:
        return CUDL_SUCCESS;
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cu->GraphExecEventWaitNodeSetEvent(exec, node, params->event);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cu->GraphExecEventRecordNodeSetEvent(exec, node, params->event);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        return cu->GraphExecExternalSemaphoresSignalNodeSetParams(exec, node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return cu->GraphExecExternalSemaphoresWaitNodeSetParams(exec, node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return cu->GraphExecBatchMemOpNodeSetParams(exec, node, &params->operations);
    default:
        return fail_unchangeable();
    }
}

cudl_status cudli_bridge_get_node(cudl_graph_node node, void *given)
{
    struct cudli_node *params = given;
    const cudl_table *cu = &cudli_direct;
    int type = 0;
    if (!params)
        return cudli_reject(CUDLI_SLOT(GraphNodeGetParams), "a NULL pointer");
    CUDLI_RETURN_ON_ERROR(cu->GraphNodeGetType(node, &type));
    memset(params, 0, sizeof *params);
    params->type = type;
    switch (type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return cu->GraphKernelNodeGetParams_v2(node, &params->kernel);
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        return cu->GraphMemcpyNodeGetParams(node, &params->copy);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        return cu->GraphMemsetNodeGetParams(node, &params->fill);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return cu->GraphHostNodeGetParams(node, &params->host);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        params->ownership = CUDL_GRAPH_CHILD_GRAPH_OWNERSHIP_INVALID;
        return cu->GraphChildGraphNodeGetGraph(node, &params->child);
    case CUDL_GRAPH_NODE_TYPE_EMPTY:
        return CUDL_SUCCESS;
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cu->GraphEventWaitNodeGetEvent(node, &params->event);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cu->GraphEventRecordNodeGetEvent(node, &params->event);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        return cu->GraphExternalSemaphoresSignalNodeGetParams(node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return cu->GraphExternalSemaphoresWaitNodeGetParams(node, &params->semaphores);
    case CUDL_GRAPH_NODE_TYPE_MEM_ALLOC:
        return cu->GraphMemAllocNodeGetParams(node, &params->allocation);
    case CUDL_GRAPH_NODE_TYPE_MEM_FREE:
        return cu->GraphMemFreeNodeGetParams(node, &params->freed);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return cu->GraphBatchMemOpNodeGetParams(node, &params->operations);
    default:
        return cudli_refuse(CUDLI_SLOT(GraphNodeGetParams), "a conditional node");
    }
}
