/* Bridges for a graph's edges. Before CUDA 12.3 every edge is an ordinary one: all zeros. */
#include "bridges.h"

#include "abi/structs.h"

#include <string.h>

cudl_status cudli_require_plain_edges(size_t slot, const void *edges, size_t count)
{
    const struct cudli_edge *list = edges;
    for (size_t i = 0; list && i < count; i++)
        if (memcmp(&list[i], &(struct cudli_edge){0}, sizeof *list) != 0)
            return cudli_refuse(slot, "edge data that is not all zero");
    return CUDL_SUCCESS;
}

static cudl_status add_v2(cudl_graph graph, const cudl_graph_node *from, const cudl_graph_node *to,
                          const void *edges, size_t count)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(GraphAddDependencies_v2), edges, count));
    return cudli_direct.GraphAddDependencies(graph, from, to, count);
}

static cudl_status remove_v2(cudl_graph graph, const cudl_graph_node *from,
                             const cudl_graph_node *to, const void *edges, size_t count)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(GraphRemoveDependencies_v2), edges, count));
    return cudli_direct.GraphRemoveDependencies(graph, from, to, count);
}

/* Fills the caller's edge data, whose length is what `count` holds before the query. */
static cudl_status zero_edges(size_t slot, const void *nodes, struct cudli_edge *edges,
                              const size_t *count)
{
    if (edges && (!nodes || !count))
        return cudli_reject(slot, "edge data without nodes or a count");
    for (size_t i = 0; edges && i < *count; i++)
        edges[i] = (struct cudli_edge){0};
    return CUDL_SUCCESS;
}

static cudl_status get_edges_v2(cudl_graph graph, cudl_graph_node *from, cudl_graph_node *to,
                                void *edges, size_t *count)
{
    CUDLI_RETURN_ON_ERROR(zero_edges(CUDLI_SLOT(GraphGetEdges_v2), from, edges, count));
    return cudli_direct.GraphGetEdges(graph, from, to, count);
}

static cudl_status get_dependencies_v2(cudl_graph_node node, cudl_graph_node *nodes, void *edges,
                                       size_t *count)
{
    CUDLI_RETURN_ON_ERROR(zero_edges(CUDLI_SLOT(GraphNodeGetDependencies_v2), nodes, edges, count));
    return cudli_direct.GraphNodeGetDependencies(node, nodes, count);
}

static cudl_status get_dependents_v2(cudl_graph_node node, cudl_graph_node *nodes, void *edges,
                                     size_t *count)
{
    CUDLI_RETURN_ON_ERROR(
        zero_edges(CUDLI_SLOT(GraphNodeGetDependentNodes_v2), nodes, edges, count));
    return cudli_direct.GraphNodeGetDependentNodes(node, nodes, count);
}

void cudli_bridge_edges(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(GraphAddDependencies_v2, GraphAddDependencies))
        table->GraphAddDependencies_v2 = add_v2;
    if (FILLS(GraphRemoveDependencies_v2, GraphRemoveDependencies))
        table->GraphRemoveDependencies_v2 = remove_v2;
    if (FILLS(GraphGetEdges_v2, GraphGetEdges))
        table->GraphGetEdges_v2 = get_edges_v2;
    if (FILLS(GraphNodeGetDependencies_v2, GraphNodeGetDependencies))
        table->GraphNodeGetDependencies_v2 = get_dependencies_v2;
    if (FILLS(GraphNodeGetDependentNodes_v2, GraphNodeGetDependentNodes))
        table->GraphNodeGetDependentNodes_v2 = get_dependents_v2;
}
