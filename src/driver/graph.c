/* Whole graphs, their edges, and executable graphs. */
#include "graph.h"

#include <stdlib.h>

cudl_status cudl_graph_create(cudl_graph *graph)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(graph, NULL));
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    return CUDLI_CALL(GraphCreate, (graph, 0), "create a graph");
}

cudl_status cudl_graph_destroy(cudl_graph graph)
{
    if (!graph)
        return CUDL_SUCCESS;
    return CUDLI_CALL(GraphDestroy, (graph), "destroy graph %p", (void *)graph);
}

cudl_status cudl_graph_clone(cudl_graph graph, cudl_graph *clone)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(clone, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(graph));
    return CUDLI_CALL(GraphClone, (clone, graph), "clone graph %p", (void *)graph);
}

cudl_status cudl_graph_find_in_clone(cudl_graph clone, cudl_graph_node original,
                                     cudl_graph_node *node)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(node, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(clone));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(original));
    return CUDLI_CALL(GraphNodeFindInClone, (node, original, clone), "find node %p in graph %p",
                      (void *)original, (void *)clone);
}

/* A query for a list of nodes. For edges, `first` receives their starts and `second` their ends. */
struct list {
    const char *call;
    enum {
        NODES,
        ROOTS,
        EDGES,
        DEPENDENCIES,
        DEPENDENTS
    } kind;
    void *owner;
    cudl_graph_node *first;
    cudl_graph_node *second;
};

static cudl_status ask(const struct list *list, struct cudli_edge *edges, size_t *count)
{
    const char *call = list->call;
    void *owner = list->owner;
    switch (list->kind) {
    case NODES:
        return CUDLI_CALL_AS(call, GraphGetNodes, (owner, list->first, count),
                             "list the nodes of %p", owner);
    case ROOTS:
        return CUDLI_CALL_AS(call, GraphGetRootNodes, (owner, list->first, count),
                             "list the roots of %p", owner);
    case EDGES:
        return CUDLI_CALL_AS(call, GraphGetEdges_v2,
                             (owner, list->first, list->second, edges, count),
                             "list the edges of %p", owner);
    case DEPENDENCIES:
        return CUDLI_CALL_AS(call, GraphNodeGetDependencies_v2, (owner, list->first, edges, count),
                             "list the dependencies of %p", owner);
    default:
        return CUDLI_CALL_AS(call, GraphNodeGetDependentNodes_v2,
                             (owner, list->first, edges, count), "list the dependents of %p",
                             owner);
    }
}

static cudl_status get_list(struct list list, size_t capacity, size_t *count)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(list.call, count));
    *count = 0;
    if (!list.owner)
        return CUDLI_INVALID(list.call, "the %s is NULL.",
                             list.kind < DEPENDENCIES ? "graph" : "node");
    if (capacity > 0 && (!list.first || (list.kind == EDGES && !list.second)))
        return CUDLI_INVALID(list.call, "capacity is %zu, but the list is NULL.", capacity);
    size_t whole = 0;
    CUDLI_RETURN_ON_ERROR(ask(
        &(struct list){.call = list.call, .kind = list.kind, .owner = list.owner}, NULL, &whole));

    size_t wanted = whole < capacity ? whole : capacity;
    if (wanted > 0) {
        /* The driver fails on an edge with non-default data unless that data is asked for too. */
        struct cudli_edge *edges = calloc(wanted, sizeof *edges);
        if (!edges)
            return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY,
                              "%s: the host has no room for %zu edges.", list.call, wanted);
        cudl_status status = ask(&list, edges, &wanted);
        free(edges);
        CUDLI_RETURN_ON_ERROR(status);
    }
    *count = whole;
    return CUDL_SUCCESS;
}

cudl_status cudl_graph_get_nodes(cudl_graph graph, size_t capacity, cudl_graph_node *nodes,
                                 size_t *count)
{
    return get_list((struct list){__func__, NODES, graph, nodes, NULL}, capacity, count);
}

cudl_status cudl_graph_get_roots(cudl_graph graph, size_t capacity, cudl_graph_node *nodes,
                                 size_t *count)
{
    return get_list((struct list){__func__, ROOTS, graph, nodes, NULL}, capacity, count);
}

cudl_status cudl_graph_get_edges(cudl_graph graph, size_t capacity, cudl_graph_node *from,
                                 cudl_graph_node *to, size_t *count)
{
    return get_list((struct list){__func__, EDGES, graph, from, to}, capacity, count);
}

cudl_status cudl_graph_node_get_dependencies(cudl_graph_node node, size_t capacity,
                                             cudl_graph_node *nodes, size_t *count)
{
    return get_list((struct list){__func__, DEPENDENCIES, node, nodes, NULL}, capacity, count);
}

cudl_status cudl_graph_node_get_dependents(cudl_graph_node node, size_t capacity,
                                           cudl_graph_node *nodes, size_t *count)
{
    return get_list((struct list){__func__, DEPENDENTS, node, nodes, NULL}, capacity, count);
}

cudl_status cudl_graph_add_edge(cudl_graph graph, cudl_graph_node from, cudl_graph_node to)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(graph));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(from));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(to));
    return CUDLI_CALL(GraphAddDependencies_v2, (graph, &from, &to, NULL, 1),
                      "add an edge from %p to %p", (void *)from, (void *)to);
}

cudl_status cudl_graph_remove_edge(cudl_graph graph, cudl_graph_node from, cudl_graph_node to)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(graph));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(from));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(to));
    return CUDLI_CALL(GraphRemoveDependencies_v2, (graph, &from, &to, NULL, 1),
                      "remove the edge from %p to %p", (void *)from, (void *)to);
}

cudl_status cudl_graph_instantiate(cudl_graph graph, unsigned int flags, cudl_graph_exec *exec)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(exec, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(graph));
    struct cudli_instantiation params = {.flags = flags};
    cudl_status status = CUDLI_CALL(GraphInstantiateWithParams, (exec, graph, &params),
                                    "instantiate graph %p with flags %#x", (void *)graph, flags);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *exec = NULL;
    if (params.result == CUDL_GRAPH_INSTANTIATE_INVALID_STRUCTURE)
        cudli_set_error("%s Its structure is invalid; look for a cycle.", cudl_last_error());
    if (params.failed_node)
        cudli_set_error("%s The node at fault is %p.", cudl_last_error(),
                        (void *)params.failed_node);
    return status;
}

cudl_status cudl_graph_exec_destroy(cudl_graph_exec exec)
{
    if (!exec)
        return CUDL_SUCCESS;
    return CUDLI_CALL(GraphExecDestroy, (exec), "destroy %p", (void *)exec);
}

cudl_status cudl_graph_exec_launch(cudl_graph_exec exec, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    return CUDLI_CALL(GraphLaunch, (exec, stream), "launch %p on stream %p", (void *)exec,
                      (void *)stream);
}

cudl_status cudl_graph_exec_upload(cudl_graph_exec exec, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    return CUDLI_CALL(GraphUpload, (exec, stream), "upload %p on stream %p", (void *)exec,
                      (void *)stream);
}

static const char *explain(int outcome)
{
    switch (outcome) {
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED:
        return "The nodes or edges differ";
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED:
        return "A node's type differs";
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED:
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE:
        return "A node's kernel differs";
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED:
        return "A node's parameters differ too much";
    case CUDL_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED:
        return "A node's attributes differ";
    default:
        return "The driver cannot update a node";
    }
}

cudl_status cudl_graph_exec_update(cudl_graph_exec exec, cudl_graph graph,
                                   cudl_graph_update_info *info)
{
    cudl_graph_update_info own = {.outcome = CUDL_GRAPH_EXEC_UPDATE_ERROR};
    if (info) {
        CUDLI_RETURN_ON_ERROR(
            cudli_error_prefix(__func__, cudli_sized_clear(info, "cudl_graph_update_info")));
        cudli_sized_write(info, &own, sizeof own);
    }
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(exec));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(graph));
    struct cudli_update_result result = {.result = CUDL_GRAPH_EXEC_UPDATE_ERROR};
    cudl_status status = CUDLI_CALL(GraphExecUpdate_v2, (exec, graph, &result),
                                    "update %p from graph %p", (void *)exec, (void *)graph);
    if (status == CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        cudli_set_error("%s %s; instantiate the graph instead.", cudl_last_error(),
                        explain(result.result));
    own = (cudl_graph_update_info){
        .node = result.node, .from_node = result.from_node, .outcome = result.result};
    if (info)
        cudli_sized_write(info, &own, sizeof own);
    return status;
}
