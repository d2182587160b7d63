/* Bridges for a graph's edges. Before CUDA 12.3 every edge is ordinary: its data is all zero. */
#include "bridges.h"

#include <string.h>

cudl_status cudli_require_plain_edges(size_t slot, const void *edges, size_t count)
{
    const struct cudli_edge *list = edges;
    for (size_t i = 0; list && i < count; i++) {
        if (memcmp(&list[i], &(struct cudli_edge){0}, sizeof *list) == 0)
            continue;
        if (list[i].type == CUDL_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC ||
            (!list[i].type && (list[i].from_port || list[i].to_port)))
            return cudli_refuse(slot, "edge data that is not all zero");
        return cudli_reject(slot, "invalid edge data");
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_add_edges(cudl_graph graph, const cudl_graph_node *from,
                                   const cudl_graph_node *to, const void *edges, size_t count)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(GraphAddDependencies_v2), edges, count));
    return cudli_direct.GraphAddDependencies(graph, from, to, count);
}

cudl_status cudli_bridge_remove_edges(cudl_graph graph, const cudl_graph_node *from,
                                      const cudl_graph_node *to, const void *edges, size_t count)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(GraphRemoveDependencies_v2), edges, count));
    return cudli_direct.GraphRemoveDependencies(graph, from, to, count);
}

/* Zeroes the caller's array of edge data. Its length is what `count` holds before the query. */
static cudl_status zero_edges(size_t slot, const void *nodes, struct cudli_edge *edges,
                              const size_t *count)
{
    if (edges && (!nodes || !count))
        return cudli_reject(slot, "edge data without nodes or a count");
    for (size_t i = 0; edges && i < *count; i++)
        edges[i] = (struct cudli_edge){0};
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_get_edges(cudl_graph graph, cudl_graph_node *from, cudl_graph_node *to,
                                   void *edges, size_t *count)
{
    CUDLI_RETURN_ON_ERROR(zero_edges(CUDLI_SLOT(GraphGetEdges_v2), from, edges, count));
    return cudli_direct.GraphGetEdges(graph, from, to, count);
}

cudl_status cudli_bridge_get_dependencies(cudl_graph_node node, cudl_graph_node *nodes, void *edges,
                                          size_t *count)
{
    CUDLI_RETURN_ON_ERROR(zero_edges(CUDLI_SLOT(GraphNodeGetDependencies_v2), nodes, edges, count));
    return cudli_direct.GraphNodeGetDependencies(node, nodes, count);
}

cudl_status cudli_bridge_get_dependents(cudl_graph_node node, cudl_graph_node *nodes, void *edges,
                                        size_t *count)
{
    CUDLI_RETURN_ON_ERROR(
        zero_edges(CUDLI_SLOT(GraphNodeGetDependentNodes_v2), nodes, edges, count));
    return cudli_direct.GraphNodeGetDependentNodes(node, nodes, count);
}
