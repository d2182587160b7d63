/* Instantiating, updating and launching graphs. A launch queues the nodes one after another. */
#include "graph.h"

#include <stdio.h>

struct sim_exec {
    struct sim_object object;
    struct sim_graph *graph; /* a clone of the instantiated graph */
    uint64_t flags;
};

/* Walks back along nodes that still wait for another. Enough such steps must end in a cycle. */
static const struct sim_node *find_in_cycle(const struct sim_graph *graph, const size_t *waiting)
{
    size_t place = 0;
    while (!waiting[place])
        place++;
    for (size_t step = 0; step < graph->node_count; step++) {
        const struct sim_link *link = graph->links;
        while (link->to != graph->nodes[place] || !waiting[sim_node_place(link->from)])
            link++;
        place = sim_node_place(link->from);
    }
    return graph->nodes[place];
}

/*
 * The nodes in an order that the edges allow, which the caller frees. A cycle is an error, and
 * then `blocked`, unless it is NULL, receives a node of the cycle.
 */
static cudl_status sort(const struct sim_graph *graph, size_t **sorted, cudl_graph_node *blocked)
{
    size_t *order = calloc(2 * graph->node_count + 1, sizeof *order);
    if (!order)
        return CUDL_ERROR_OUT_OF_MEMORY;
    size_t *waiting = order + graph->node_count;
    size_t count = 0;
    for (size_t i = 0; i < graph->link_count; i++)
        waiting[sim_node_place(graph->links[i].to)]++;
    /* The last root goes first, so that the order of adding cannot stand in for a missing edge. */
    for (size_t i = graph->node_count; i-- > 0;)
        if (!waiting[i])
            order[count++] = i;
    for (size_t done = 0; done < count; done++) {
        for (size_t i = graph->link_count; i-- > 0;) {
            const struct sim_link *link = &graph->links[i];
            if (link->from == graph->nodes[order[done]] && --waiting[sim_node_place(link->to)] == 0)
                order[count++] = sim_node_place(link->to);
        }
    }
    if (count < graph->node_count) {
        if (blocked)
            *blocked = find_in_cycle(graph, waiting)->object.handle;
        free(order);
        return CUDL_ERROR_INVALID_VALUE;
    }
    *sorted = order;
    return CUDL_SUCCESS;
}

static cudl_status check_structure(const struct sim_graph *graph)
{
    size_t *order;
    CUDLI_RETURN_ON_ERROR(sort(graph, &order, NULL));
    free(order);
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i]->work.type == CUDL_GRAPH_NODE_TYPE_GRAPH)
            CUDLI_RETURN_ON_ERROR(check_structure(graph->nodes[i]->work.child));
    return CUDL_SUCCESS;
}

static void release(void *object)
{
    sim_object_delete(((struct sim_exec *)object)->graph);
}

static cudl_status check_flags(uint64_t flags)
{
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_INSTANTIATE_FLAG, flags, 0));
    if (flags & CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD)
        return CUDL_ERROR_INVALID_VALUE;
    return flags & CUDL_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH ? CUDL_ERROR_NOT_SUPPORTED
                                                             : CUDL_SUCCESS;
}

cudl_status sim_cuGraphInstantiateWithFlags(cudl_graph_exec *handle, cudl_graph graph_handle,
                                            unsigned long long flags)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, graph_handle);
    if (!handle || !graph)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(check_flags(flags));
    CUDLI_RETURN_ON_ERROR(check_structure(graph));
    if (sim_graph_has_memory(graph) && sim_object_follow(SIM_EXEC, graph->exec))
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_exec *exec = sim_object_new(SIM_EXEC, sizeof *exec, context, release);
    if (!exec || sim_graph_clone(graph, &exec->graph) != CUDL_SUCCESS) {
        sim_object_delete(exec);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    exec->flags = flags;
    graph->exec = sim_refer(exec);
    *handle = exec->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphInstantiate_v2(cudl_graph_exec *exec, cudl_graph handle,
                                      cudl_graph_node *failed, char *log, size_t log_size)
{
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    SIM_GIVE(failed, NULL);
    if (log)
        snprintf(log, log_size, "%s",
                 graph && check_structure(graph) == CUDL_ERROR_INVALID_VALUE
                     ? "The graph has a cycle."
                     : "");
    return sim_cuGraphInstantiateWithFlags(exec, handle, 0);
}

cudl_status sim_cuGraphInstantiateWithParams(cudl_graph_exec *exec, cudl_graph handle, void *given)
{
    struct cudli_instantiation *params = given;
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    struct sim_stream *stream;
    if (!params)
        return CUDL_ERROR_INVALID_VALUE;
    size_t *order = NULL;
    params->failed_node = NULL;
    if (graph && sort(graph, &order, &params->failed_node) == CUDL_SUCCESS)
        free(order);
    params->result = graph && check_structure(graph) == CUDL_ERROR_INVALID_VALUE
                         ? CUDL_GRAPH_INSTANTIATE_INVALID_STRUCTURE
                         : CUDL_GRAPH_INSTANTIATE_ERROR;
    if (params->flags & CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD)
        CUDLI_RETURN_ON_ERROR(sim_stream_get(params->upload_stream, &stream));
    CUDLI_RETURN_ON_ERROR(sim_cuGraphInstantiateWithFlags(
        exec, handle, params->flags & ~(uint64_t)CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    params->result = CUDL_GRAPH_INSTANTIATE_SUCCESS;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphExecDestroy(cudl_graph_exec handle)
{
    return sim_object_destroy(SIM_EXEC, handle, CUDL_ERROR_INVALID_VALUE);
}

cudl_status sim_cuGraphExecGetFlags(cudl_graph_exec handle, uint64_t *flags)
{
    const struct sim_exec *exec = sim_object_find(SIM_EXEC, handle);
    if (!exec || !flags)
        return CUDL_ERROR_INVALID_VALUE;
    *flags = exec->flags;
    return CUDL_SUCCESS;
}

static cudl_status launch(const struct sim_graph *graph, struct sim_stream *stream);

static cudl_status launch_node(const struct sim_node *node, struct sim_stream *stream)
{
    const struct sim_work *work = &node->work;
    if (node->disabled)
        return CUDL_SUCCESS;
    if (work->type == CUDL_GRAPH_NODE_TYPE_GRAPH)
        return launch(work->child, stream);
    if (work->type == CUDL_GRAPH_NODE_TYPE_EVENT_RECORD ||
        work->type == CUDL_GRAPH_NODE_TYPE_WAIT_EVENT) {
        struct sim_event *event = sim_object_follow(SIM_EVENT, work->event.event);
        if (!event)
            return CUDL_ERROR_INVALID_HANDLE;
        return work->type == CUDL_GRAPH_NODE_TYPE_WAIT_EVENT ? sim_event_wait(event, stream)
                                                             : sim_event_record(event, stream);
    }
    if (work->type == CUDL_GRAPH_NODE_TYPE_MEM_ALLOC || work->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE)
        return sim_graph_memory_launch(work);
    struct sim_work clone;
    CUDLI_RETURN_ON_ERROR(sim_work_clone(work, &clone));
    return sim_enqueue(stream, &clone);
}

static cudl_status launch(const struct sim_graph *graph, struct sim_stream *stream)
{
    size_t *order;
    CUDLI_RETURN_ON_ERROR(sort(graph, &order, NULL));
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < graph->node_count && status == CUDL_SUCCESS; i++)
        status = launch_node(graph->nodes[order[i]], stream);
    sim_user_objects_note_launch(graph);
    free(order);
    return status;
}

static cudl_status get(cudl_graph_exec handle, cudl_stream stream_handle,
                       const struct sim_exec **exec, struct sim_stream **stream)
{
    CUDLI_RETURN_ON_ERROR(sim_stream_get(stream_handle, stream));
    *exec = sim_object_find(SIM_EXEC, handle);
    return *exec ? sim_capture_forbid(*stream) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGraphLaunch(cudl_graph_exec handle, cudl_stream stream_handle)
{
    const struct sim_exec *exec;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get(handle, stream_handle, &exec, &stream));
    CUDLI_RETURN_ON_ERROR(sim_graph_memory_prepare(
        exec->graph, exec->flags & CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    return launch(exec->graph, stream);
}

cudl_status sim_cuGraphUpload(cudl_graph_exec handle, cudl_stream stream_handle)
{
    const struct sim_exec *exec;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get(handle, stream_handle, &exec, &stream));
    return sim_enqueue(stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY});
}

static struct sim_node *find_node(cudl_graph_exec handle, cudl_graph_node node)
{
    const struct sim_exec *exec = sim_object_find(SIM_EXEC, handle);
    return exec ? sim_graph_find_clone(exec->graph, node) : NULL;
}

/* The `nth` node that `node` depends on, or NULL. */
static const struct sim_node *dependency(const struct sim_node *node, size_t nth)
{
    for (size_t i = 0; i < node->graph->link_count; i++)
        if (node->graph->links[i].to == node && nth-- == 0)
            return node->graph->links[i].from;
    return NULL;
}

static struct cudli_update_result compare(const struct sim_graph *old, const struct sim_graph *new);

static struct cudli_update_result compare_nodes(const struct sim_node *old,
                                                const struct sim_node *new)
{
    struct cudli_update_result result = {.node = new->object.handle};
    for (size_t i = 0; dependency(old, i) || dependency(new, i); i++) {
        const struct sim_node *from = dependency(new, i);
        if (!from || !dependency(old, i) ||
            sim_node_place(dependency(old, i)) != sim_node_place(from))
            return (struct cudli_update_result){
                CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, result.node,
                from && dependency(old, i) ? from->object.handle : NULL};
    }
    if (old->work.type != new->work.type)
        result.result = CUDL_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    else if (old->work.type == CUDL_GRAPH_NODE_TYPE_GRAPH)
        result.result = compare(old->work.child, new->work.child).result;
    else if (old->work.type == CUDL_GRAPH_NODE_TYPE_KERNEL && sim_release < 11020 &&
             old->work.kernel.function.id != new->work.kernel.function.id)
        result.result = CUDL_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED;
    else if (old->work.type == CUDL_GRAPH_NODE_TYPE_KERNEL &&
             old->work.kernel.cooperative != new->work.kernel.cooperative)
        result.result = CUDL_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    return result;
}

/* Nodes are paired in the order in which they were added. */
static struct cudli_update_result compare(const struct sim_graph *old, const struct sim_graph *new)
{
    if (old->node_count != new->node_count)
        return (struct cudli_update_result){.result =
                                                CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    for (size_t i = 0; i < old->node_count; i++) {
        struct cudli_update_result result = compare_nodes(old->nodes[i], new->nodes[i]);
        if (result.result != CUDL_GRAPH_EXEC_UPDATE_SUCCESS)
            return result;
    }
    return (struct cudli_update_result){0};
}

cudl_status sim_cuGraphExecUpdate_v2(cudl_graph_exec handle, cudl_graph graph_handle, void *given)
{
    struct cudli_update_result *result = given;
    struct sim_exec *exec = sim_object_find(SIM_EXEC, handle);
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, graph_handle);
    struct sim_graph *clone;
    if (!result || !exec || !graph)
        return CUDL_ERROR_INVALID_VALUE;
    *result = compare(exec->graph, graph);
    if (result->result != CUDL_GRAPH_EXEC_UPDATE_SUCCESS)
        return CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    CUDLI_RETURN_ON_ERROR(sim_graph_clone(graph, &clone));
    for (size_t i = 0; i < clone->node_count; i++) {
        clone->nodes[i]->original = exec->graph->nodes[i]->original;
        clone->nodes[i]->disabled = exec->graph->nodes[i]->disabled;
    }
    sim_object_delete(exec->graph);
    exec->graph = clone;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphExecUpdate(cudl_graph_exec exec, cudl_graph graph, cudl_graph_node *failed,
                                  void *outcome)
{
    struct cudli_update_result result = {.result = CUDL_GRAPH_EXEC_UPDATE_ERROR};
    if (!failed || !outcome)
        return CUDL_ERROR_INVALID_VALUE;
    cudl_status status = sim_cuGraphExecUpdate_v2(exec, graph, &result);
    *failed = result.node;
    /* In CUDA 13, this older call reports a changed number of nodes as NOT_SUPPORTED. */
    bool resized = result.result == CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && !result.node;
    *(int *)outcome = resized && sim_release >= 13000 ? CUDL_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED
                                                      : result.result;
    return status;
}

static cudl_status set(cudl_graph_exec exec, cudl_graph_node handle, int type, const void *params)
{
    struct sim_node *node = find_node(exec, handle);
    if (node && type == CUDL_GRAPH_NODE_TYPE_GRAPH && node->work.type == type) {
        const struct sim_graph *child = sim_object_find(SIM_GRAPH, *(const cudl_graph *)params);
        if (!child || compare(node->work.child, child).result != CUDL_GRAPH_EXEC_UPDATE_SUCCESS)
            return CUDL_ERROR_INVALID_VALUE;
    }
    return sim_node_set(node, type, params);
}

cudl_status sim_cuGraphExecNodeSetParams(cudl_graph_exec exec, cudl_graph_node node, void *given)
{
    struct cudli_node *params = given;
    void *inner;
    CUDLI_RETURN_ON_ERROR(sim_node_unwrap(params, &inner));
    return set(exec, node, params->type, inner);
}

cudl_status sim_cuGraphExecKernelNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                               const void *params)
{
    return set(exec, node, SIM_FIRST_KERNEL_NODE, params);
}

cudl_status sim_cuGraphExecKernelNodeSetParams_v2(cudl_graph_exec exec, cudl_graph_node node,
                                                  const void *params)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_KERNEL, params);
}

cudl_status sim_cuGraphExecMemcpyNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                               const void *params, cudl_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(handle, &context));
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_MEMCPY, params);
}

cudl_status sim_cuGraphExecMemsetNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                               const void *params, cudl_context handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(handle, &context));
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_MEMSET, params);
}

cudl_status sim_cuGraphExecHostNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                             const void *params)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_HOST, params);
}

cudl_status sim_cuGraphExecChildGraphNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                                   cudl_graph child)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_GRAPH, &child);
}

cudl_status sim_cuGraphExecEventRecordNodeSetEvent(cudl_graph_exec exec, cudl_graph_node node,
                                                   cudl_event event)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

cudl_status sim_cuGraphExecEventWaitNodeSetEvent(cudl_graph_exec exec, cudl_graph_node node,
                                                 cudl_event event)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

cudl_status sim_cuGraphExecBatchMemOpNodeSetParams(cudl_graph_exec exec, cudl_graph_node node,
                                                   const void *params)
{
    return set(exec, node, CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

cudl_status sim_cuGraphNodeSetEnabled(cudl_graph_exec exec, cudl_graph_node handle,
                                      unsigned enabled)
{
    struct sim_node *node = find_node(exec, handle);
    if (!node || node->work.type > CUDL_GRAPH_NODE_TYPE_MEMSET)
        return CUDL_ERROR_INVALID_VALUE;
    node->disabled = !enabled;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphNodeGetEnabled(cudl_graph_exec exec, cudl_graph_node handle,
                                      unsigned *enabled)
{
    const struct sim_node *node = find_node(exec, handle);
    if (!node || !enabled || node->work.type > CUDL_GRAPH_NODE_TYPE_MEMSET)
        return CUDL_ERROR_INVALID_VALUE;
    *enabled = !node->disabled;
    return CUDL_SUCCESS;
}
