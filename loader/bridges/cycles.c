/* Finds a cycle in a graph, for the bridge that must say why an instantiation failed. */
#include "bridges.h"

#include <stdlib.h>

struct vertex {
    cudl_graph_node node;
    size_t waiting_for; /* how many of the node's dependencies have not been visited */
};

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct vertex *)left)->node;
    uintptr_t b = (uintptr_t)((const struct vertex *)right)->node;
    return (a > b) - (a < b);
}

static struct vertex *find_vertex(struct vertex *vertices, size_t count, cudl_graph_node node)
{
    return bsearch(&(struct vertex){node, 0}, vertices, count, sizeof *vertices, by_handle);
}

/*
 * Visits the nodes in topological order, as Kahn's algorithm does, and returns the first node that
 * is never reached. `nodes` holds the graph's `count` nodes, and has room for twice as many more.
 */
static cudl_graph_node first_unreached(cudl_graph_node *nodes, struct vertex *vertices,
                                       size_t count)
{
    cudl_graph_node *ready = nodes + count;
    cudl_graph_node *dependents = ready + count;
    size_t ready_count = 0;
    for (size_t i = 0; i < count; i++) {
        vertices[i].node = nodes[i];
        cudli_direct.GraphNodeGetDependencies(nodes[i], NULL, &vertices[i].waiting_for);
        if (vertices[i].waiting_for == 0)
            ready[ready_count++] = nodes[i];
    }
    qsort(vertices, count, sizeof *vertices, by_handle);
    for (size_t visited = 0; visited < ready_count; visited++) {
        size_t length = 0;
        cudli_direct.GraphNodeGetDependentNodes(ready[visited], NULL, &length);
        if (length > count ||
            (length > 0 && cudli_direct.GraphNodeGetDependentNodes(ready[visited], dependents,
                                                                   &length) != CUDL_SUCCESS))
            return NULL;
        for (size_t i = 0; i < length; i++) {
            struct vertex *next = find_vertex(vertices, count, dependents[i]);
            if (next && --next->waiting_for == 0)
                ready[ready_count++] = next->node;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (find_vertex(vertices, count, nodes[i])->waiting_for > 0)
            return nodes[i];
    return NULL;
}

cudl_graph_node cudli_find_cycle(cudl_graph graph)
{
    size_t count = 0;
    if (cudli_direct.GraphGetNodes(graph, NULL, &count) != CUDL_SUCCESS || count == 0)
        return NULL;
    cudl_graph_node *nodes = calloc(count, 3 * sizeof(cudl_graph_node));
    struct vertex *vertices = calloc(count, sizeof *vertices);
    cudl_graph_node found = NULL;
    if (nodes && vertices && cudli_direct.GraphGetNodes(graph, nodes, &count) == CUDL_SUCCESS)
        found = first_unreached(nodes, vertices, count);
    free(nodes);
    free(vertices);
    return found;
}
