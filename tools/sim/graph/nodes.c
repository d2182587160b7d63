/* Each kind of graph node: adding one, and reading and changing its parameters. */
#include "graph.h"
#include "module/library.h"

static cudl_status read_kernel(const struct cudli_kernel_node_v1 *launch, struct sim_work *work)
{
    return launch ? sim_kernel_prepare(launch, (struct sim_launch_options){.in_graph = true}, work)
                  : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status read_kernel_v2(const struct cudli_kernel_node *params, struct sim_work *work)
{
    if (!params || params->launch.function || !params->kernel)
        return read_kernel(params ? &params->launch : NULL, work);
    struct sim_context *context;
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_context_get(params->context, &context));
    CUDLI_RETURN_ON_ERROR(sim_kernel_function(params->kernel, context, &function));
    struct cudli_kernel_node_v1 launch = params->launch;
    launch.function = function->object.handle;
    return read_kernel(&launch, work);
}

static cudl_status read_copy(const struct cudli_copy3d *copy, struct sim_work *work)
{
    CUDLI_RETURN_ON_ERROR(sim_copy_check(copy));
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy};
    return CUDL_SUCCESS;
}

static cudl_status read_fill(const struct cudli_fill_node *fill, struct sim_work *work)
{
    CUDLI_RETURN_ON_ERROR(sim_fill_check(fill));
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEMSET, .fill = *fill};
    return CUDL_SUCCESS;
}

static cudl_status read_host(const struct cudli_host_node *host, struct sim_work *work)
{
    if (!host || !host->function)
        return CUDL_ERROR_INVALID_VALUE;
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_HOST,
                              .host = {.function = host->function, .user = host->user}};
    return CUDL_SUCCESS;
}

static cudl_status read_child(const cudl_graph *handle, struct sim_work *work)
{
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, *handle);
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_GRAPH};
    if (graph && sim_graph_has_memory(graph))
        return CUDL_ERROR_NOT_SUPPORTED;
    return graph ? sim_graph_clone(graph, &work->child) : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status read_event(int type, const cudl_event *handle, struct sim_work *work)
{
    const struct sim_event *event = sim_object_find(SIM_EVENT, *handle);
    if (!event)
        return CUDL_ERROR_INVALID_VALUE;
    *work = (struct sim_work){.type = type, .event.event = sim_refer(event)};
    return CUDL_SUCCESS;
}

static cudl_status read_work(int type, const void *params, struct sim_work *work)
{
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY};
    switch (type) {
    case SIM_FIRST_KERNEL_NODE:
        return read_kernel(params, work);
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel_v2(params, work);
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        return read_copy(params, work);
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        return read_fill(params, work);
    case CUDL_GRAPH_NODE_TYPE_HOST:
        return read_host(params, work);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return read_child(params, work);
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return read_event(type, params, work);
    case CUDL_GRAPH_NODE_TYPE_EMPTY:
        return CUDL_SUCCESS;
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return sim_values_prepare(params, work);
    default: /* An allocation or free node cannot be changed. */
        return CUDL_ERROR_INVALID_VALUE;
    }
}

cudl_status sim_node_describe(struct sim_placement place, int type, const void *params)
{
    struct sim_work work;
    CUDLI_RETURN_ON_ERROR(read_work(type, params, &work));
    return sim_node_add(place.graph, place.after, place.edges, place.count, &work, place.added);
}

static cudl_status add_in_context(struct sim_placement place, int type, const void *params,
                                  cudl_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(handle, &context));
    return sim_node_describe(place, type, params);
}

cudl_status sim_node_set(struct sim_node *node, int type, const void *params)
{
    struct sim_work work;
    if (!node ||
        node->work.type != (type == SIM_FIRST_KERNEL_NODE ? CUDL_GRAPH_NODE_TYPE_KERNEL : type))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(read_work(type, params, &work));
    if (work.type == CUDL_GRAPH_NODE_TYPE_KERNEL) {
        work.kernel.cooperative = node->work.kernel.cooperative;
        work.kernel.cluster =
            work.kernel.cluster.x ? work.kernel.cluster : node->work.kernel.cluster;
    }
    sim_work_clear(&node->work);
    node->work = work;
    return CUDL_SUCCESS;
}

static cudl_status set(cudl_graph_node handle, int type, const void *params)
{
    return sim_node_set(sim_object_find(SIM_NODE, handle), type, params);
}

cudl_status sim_node_work(cudl_graph_node handle, int type, const void *output,
                          const struct sim_work **work)
{
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    if (!node || !output || node->work.type != type)
        return CUDL_ERROR_INVALID_VALUE;
    *work = &node->work;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphNodeGetType(cudl_graph_node handle, void *type)
{
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    if (!node || !type)
        return CUDL_ERROR_INVALID_VALUE;
    *(int *)type = node->work.type;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphAddEmptyNode(cudl_graph_node *added, cudl_graph graph,
                                    const cudl_graph_node *after, size_t count)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_EMPTY, NULL);
}

cudl_status sim_cuGraphAddKernelNode(cudl_graph_node *added, cudl_graph graph,
                                     const cudl_graph_node *after, size_t count, const void *params)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             SIM_FIRST_KERNEL_NODE, params);
}

cudl_status sim_cuGraphAddKernelNode_v2(cudl_graph_node *added, cudl_graph graph,
                                        const cudl_graph_node *after, size_t count,
                                        const void *params)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_KERNEL, params);
}

cudl_status sim_cuGraphAddMemcpyNode(cudl_graph_node *added, cudl_graph graph,
                                     const cudl_graph_node *after, size_t count, const void *params,
                                     cudl_context context)
{
    return add_in_context((struct sim_placement){added, graph, after, count, NULL},
                          CUDL_GRAPH_NODE_TYPE_MEMCPY, params, context);
}

cudl_status sim_cuGraphAddMemsetNode(cudl_graph_node *added, cudl_graph graph,
                                     const cudl_graph_node *after, size_t count, const void *params,
                                     cudl_context context)
{
    return add_in_context((struct sim_placement){added, graph, after, count, NULL},
                          CUDL_GRAPH_NODE_TYPE_MEMSET, params, context);
}

cudl_status sim_cuGraphAddHostNode(cudl_graph_node *added, cudl_graph graph,
                                   const cudl_graph_node *after, size_t count, const void *params)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_HOST, params);
}

cudl_status sim_cuGraphAddChildGraphNode(cudl_graph_node *added, cudl_graph graph,
                                         const cudl_graph_node *after, size_t count,
                                         cudl_graph child)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_GRAPH, &child);
}

cudl_status sim_cuGraphAddEventRecordNode(cudl_graph_node *added, cudl_graph graph,
                                          const cudl_graph_node *after, size_t count,
                                          cudl_event event)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

cudl_status sim_cuGraphAddEventWaitNode(cudl_graph_node *added, cudl_graph graph,
                                        const cudl_graph_node *after, size_t count,
                                        cudl_event event)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

cudl_status sim_cuGraphKernelNodeSetParams(cudl_graph_node node, const void *params)
{
    return set(node, SIM_FIRST_KERNEL_NODE, params);
}

cudl_status sim_cuGraphKernelNodeSetParams_v2(cudl_graph_node node, const void *params)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_KERNEL, params);
}

cudl_status sim_cuGraphMemcpyNodeSetParams(cudl_graph_node node, const void *params)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_MEMCPY, params);
}

cudl_status sim_cuGraphMemsetNodeSetParams(cudl_graph_node node, const void *params)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_MEMSET, params);
}

cudl_status sim_cuGraphHostNodeSetParams(cudl_graph_node node, const void *params)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_HOST, params);
}

cudl_status sim_cuGraphEventRecordNodeSetEvent(cudl_graph_node node, cudl_event event)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

cudl_status sim_cuGraphEventWaitNodeSetEvent(cudl_graph_node node, cudl_event event)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

cudl_status sim_cuGraphKernelNodeGetParams(cudl_graph_node node, void *params)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_KERNEL, params, &work));
    const struct sim_kernel_work *kernel = &work->kernel;
    *(struct cudli_kernel_node_v1 *)params =
        (struct cudli_kernel_node_v1){kernel->function.handle, kernel->grid, kernel->block,
                                      kernel->shared_bytes,    work->data,   NULL};
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphKernelNodeGetParams_v2(cudl_graph_node node, void *given)
{
    struct cudli_kernel_node *params = given;
    CUDLI_RETURN_ON_ERROR(sim_cuGraphKernelNodeGetParams(node, params));
    const struct sim_function *function = sim_object_find(SIM_FUNCTION, params->launch.function);
    params->kernel = function && function->kernel ? function->kernel->object.handle : NULL;
    params->context = function ? function->object.context->object.handle : NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphMemcpyNodeGetParams(cudl_graph_node node, void *params)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_MEMCPY, params, &work));
    *(struct cudli_copy3d *)params = work->copy;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphMemsetNodeGetParams(cudl_graph_node node, void *params)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_MEMSET, params, &work));
    *(struct cudli_fill_node *)params = work->fill;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphHostNodeGetParams(cudl_graph_node node, void *params)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_HOST, params, &work));
    *(struct cudli_host_node *)params =
        (struct cudli_host_node){work->host.function, work->host.user};
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphChildGraphNodeGetGraph(cudl_graph_node node, cudl_graph *child)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_GRAPH, child, &work));
    *child = work->child->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status get_event(cudl_graph_node node, int type, cudl_event *event)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, type, event, &work));
    *event = work->event.event.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphEventRecordNodeGetEvent(cudl_graph_node node, cudl_event *event)
{
    return get_event(node, CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, event);
}

cudl_status sim_cuGraphEventWaitNodeGetEvent(cudl_graph_node node, cudl_event *event)
{
    return get_event(node, CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, event);
}

cudl_status sim_cuGraphAddBatchMemOpNode(cudl_graph_node *added, cudl_graph graph,
                                         const cudl_graph_node *after, size_t count,
                                         const void *params)
{
    return sim_node_describe((struct sim_placement){added, graph, after, count, NULL},
                             CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

cudl_status sim_cuGraphBatchMemOpNodeSetParams(cudl_graph_node node, const void *params)
{
    return set(node, CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

cudl_status sim_cuGraphBatchMemOpNodeGetParams(cudl_graph_node handle, void *params)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(handle, CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP, params, &work));
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    *(struct cudli_operations_node *)params = (struct cudli_operations_node){
        node->context, (unsigned)(work->data_bytes / sizeof(struct cudli_memory_op)), work->data,
        0};
    return CUDL_SUCCESS;
}
