/* Finds a cycle in a graph, for the bridge that must say why an instantiation failed. */
#include "bridges.h"

#include <stdlib.h>

struct vertex {
    cudl_graph_node node;
    size_t waiting_for; /* how many of the node's dependencies have not been visited */
    bool on_path;       /* the walk back towards the cycle has passed this node */
};

struct search {
    size_t count;
    struct vertex *vertices;     /* sorted by handle */
    cudl_graph_node *nodes;      /* in the graph's order */
    cudl_graph_node *ready;      /* those with nothing left to wait for, in the order found */
    cudl_graph_node *neighbours; /* the result of list_neighbours() */
};

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct vertex *)left)->node;
    uintptr_t b = (uintptr_t)((const struct vertex *)right)->node;
    return (a > b) - (a < b);
}

static struct vertex *find_vertex(const struct search *search, cudl_graph_node node)
{
    return bsearch(&(struct vertex){.node = node}, search->vertices, search->count,
                   sizeof *search->vertices, by_handle);
}

typedef cudl_status list_fn(cudl_graph_node, cudl_graph_node *, size_t *);

/* Lists a node's dependencies or its dependents, and returns their number. 0 on failure. */
static size_t list_neighbours(const struct search *search, list_fn *list, cudl_graph_node node)
{
    size_t length = 0;
    list(node, NULL, &length);
    if (length == 0 || length > search->count ||
        list(node, search->neighbours, &length) != CUDL_SUCCESS)
        return 0;
    return length;
}

/* Kahn's algorithm. Afterwards, only the nodes in or after a cycle are still waiting. */
static void visit_in_order(const struct search *search)
{
    size_t ready_count = 0;
    for (size_t i = 0; i < search->count; i++) {
        struct vertex *vertex = &search->vertices[i];
        vertex->node = search->nodes[i];
        cudli_direct.GraphNodeGetDependencies(vertex->node, NULL, &vertex->waiting_for);
        if (vertex->waiting_for == 0)
            search->ready[ready_count++] = vertex->node;
    }
    qsort(search->vertices, search->count, sizeof *search->vertices, by_handle);
    for (size_t visited = 0; visited < ready_count; visited++) {
        size_t length = list_neighbours(search, cudli_direct.GraphNodeGetDependentNodes,
                                        search->ready[visited]);
        for (size_t i = 0; i < length; i++) {
            struct vertex *next = find_vertex(search, search->neighbours[i]);
            if (next && --next->waiting_for == 0)
                search->ready[ready_count++] = next->node;
        }
    }
}

static struct vertex *first_waiting(const struct search *search, const cudl_graph_node *nodes,
                                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct vertex *vertex = find_vertex(search, nodes[i]);
        if (vertex && vertex->waiting_for > 0)
            return vertex;
    }
    return NULL;
}

/* Each waiting node has a waiting dependency, so a walk along those must come round in a cycle. */
static cudl_graph_node walk_to_cycle(const struct search *search)
{
    struct vertex *vertex = first_waiting(search, search->nodes, search->count);
    while (vertex && !vertex->on_path) {
        vertex->on_path = true;
        size_t length =
            list_neighbours(search, cudli_direct.GraphNodeGetDependencies, vertex->node);
        vertex = first_waiting(search, search->neighbours, length);
    }
    return vertex ? vertex->node : NULL;
}

cudl_graph_node cudli_find_cycle(cudl_graph graph)
{
    size_t count = 0;
    if (cudli_direct.GraphGetNodes(graph, NULL, &count) != CUDL_SUCCESS || count == 0)
        return NULL;
    cudl_graph_node *lists = calloc(count, 3 * sizeof(cudl_graph_node));
    struct vertex *vertices = calloc(count, sizeof *vertices);
    cudl_graph_node found = NULL;
    if (lists && vertices && cudli_direct.GraphGetNodes(graph, lists, &count) == CUDL_SUCCESS) {
        struct search search = {count, vertices, lists, lists + count, lists + 2 * count};
        visit_in_order(&search);
        found = walk_to_cycle(&search);
    }
    free(lists);
    free(vertices);
    return found;
}
