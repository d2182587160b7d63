/* The shape of graphs: making, cloning, linking and querying them. */
#include "graph.h"

bool sim_edge_is_plain(const struct cudli_edge *edge)
{
    return memcmp(edge, &(struct cudli_edge){0}, sizeof *edge) == 0;
}

void sim_work_clear(struct sim_work *work)
{
    if (work->type == CUDL_GRAPH_NODE_TYPE_GRAPH)
        sim_object_delete(work->child);
    sim_graph_memory_release(work);
    free(work->data);
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY};
}

cudl_status sim_work_clone(const struct sim_work *work, struct sim_work *clone)
{
    *clone = *work;
    if (work->type == CUDL_GRAPH_NODE_TYPE_GRAPH)
        return sim_graph_clone(work->child, &clone->child);
    clone->data = work->data ? sim_duplicate(work->data, work->data_bytes) : NULL;
    if (work->data && !clone->data)
        return CUDL_ERROR_OUT_OF_MEMORY;
    sim_graph_memory_retain(clone);
    char **pointers = clone->data;
    for (size_t i = 0;
         pointers && work->type == CUDL_GRAPH_NODE_TYPE_KERNEL && i < work->kernel.argument_count;
         i++)
        pointers[i] = (char *)clone->data + (pointers[i] - (char *)work->data);
    return CUDL_SUCCESS;
}

static void release_node(void *object)
{
    sim_work_clear(&((struct sim_node *)object)->work);
}

static void release(void *object)
{
    struct sim_graph *graph = object;
    for (size_t i = 0; i < graph->node_count; i++)
        sim_object_delete(graph->nodes[i]);
    sim_user_objects_release(graph);
    free(graph->nodes);
    free(graph->links);
}

struct sim_graph *sim_graph_new(void)
{
    return sim_object_new(SIM_GRAPH, sizeof(struct sim_graph), NULL, release);
}

static struct sim_node *node_in(const struct sim_graph *graph, cudl_graph_node handle)
{
    struct sim_node *node = sim_object_find(SIM_NODE, handle);
    return node && node->graph == graph ? node : NULL;
}

size_t sim_node_place(const struct sim_node *node)
{
    size_t low = 0;
    for (size_t high = node->graph->node_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (node->graph->nodes[middle]->object.id < node->object.id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct sim_link *find_link(const struct sim_graph *graph, const struct sim_node *from,
                                  const struct sim_node *to)
{
    for (size_t i = 0; i < graph->link_count; i++)
        if (graph->links[i].from == from && graph->links[i].to == to)
            return &graph->links[i];
    return NULL;
}

static cudl_status append_link(struct sim_graph *graph, struct sim_link link)
{
    if (!sim_grow(&graph->links, graph->link_count, sizeof link))
        return CUDL_ERROR_OUT_OF_MEMORY;
    graph->links[graph->link_count++] = link;
    return CUDL_SUCCESS;
}

/* Only an edge between kernels may be other than plain. */
static cudl_status add_link(struct sim_graph *graph, struct sim_node *from, struct sim_node *to,
                            const struct cudli_edge *data)
{
    if (!from || !to || from == to || find_link(graph, from, to))
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_link link = {from, to, data ? *data : (struct cudli_edge){0}};
    struct cudli_edge known = {.from_port = link.data.from_port, .type = link.data.type};
    if (memcmp(&known, &link.data, sizeof known) != 0 || known.from_port > 2 || known.type > 1 ||
        (known.from_port == 1 && known.type == 0))
        return CUDL_ERROR_INVALID_VALUE;
    if (!sim_edge_is_plain(&known) &&
        (from->work.type != CUDL_GRAPH_NODE_TYPE_KERNEL ||
         (known.type && to->work.type != CUDL_GRAPH_NODE_TYPE_KERNEL)))
        return CUDL_ERROR_INVALID_VALUE;
    return append_link(graph, link);
}

static void remove_node(struct sim_node *node)
{
    struct sim_graph *graph = node->graph;
    size_t kept = 0;
    for (size_t i = 0; i < graph->link_count; i++)
        if (graph->links[i].from != node && graph->links[i].to != node)
            graph->links[kept++] = graph->links[i];
    graph->link_count = kept;
    size_t place = sim_node_place(node);
    memmove(graph->nodes + place, graph->nodes + place + 1,
            (--graph->node_count - place) * sizeof *graph->nodes);
    sim_object_delete(node);
}

cudl_status sim_node_add(cudl_graph handle, const cudl_graph_node *after,
                         const struct cudli_edge *edges, size_t count, struct sim_work *work,
                         cudl_graph_node *added)
{
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    bool valid = graph && added && (after || !count);
    struct sim_node *node = NULL;
    if (valid && sim_grow(&graph->nodes, graph->node_count, sizeof *graph->nodes))
        node = sim_object_new(SIM_NODE, sizeof *node, NULL, release_node);
    if (!node) {
        sim_work_clear(work);
        return valid ? CUDL_ERROR_OUT_OF_MEMORY : CUDL_ERROR_INVALID_VALUE;
    }
    node->graph = graph;
    node->work = *work;
    node->hints = SIM_DEFAULT_HINTS;
    sim_cuCtxGetCurrent(&node->context);
    graph->nodes[graph->node_count++] = node;
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < count && status == CUDL_SUCCESS; i++)
        status = add_link(graph, node_in(graph, after[i]), node, edges ? &edges[i] : NULL);
    if (status == CUDL_SUCCESS)
        *added = node->object.handle;
    else
        remove_node(node);
    return status;
}

static cudl_status copy_into(const struct sim_graph *graph, struct sim_graph *clone)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        struct sim_work work;
        cudl_graph_node added;
        CUDLI_RETURN_ON_ERROR(sim_work_clone(&graph->nodes[i]->work, &work));
        CUDLI_RETURN_ON_ERROR(sim_node_add(clone->object.handle, NULL, NULL, 0, &work, &added));
        clone->nodes[i]->context = graph->nodes[i]->context;
        clone->nodes[i]->hints = graph->nodes[i]->hints;
        clone->nodes[i]->original = graph->nodes[i]->object.id;
    }
    for (size_t i = 0; i < graph->link_count; i++) {
        const struct sim_link *link = &graph->links[i];
        CUDLI_RETURN_ON_ERROR(append_link(
            clone, (struct sim_link){clone->nodes[sim_node_place(link->from)],
                                     clone->nodes[sim_node_place(link->to)], link->data}));
    }
    return sim_user_objects_share(graph, clone);
}

cudl_status sim_graph_clone(const struct sim_graph *graph, struct sim_graph **clone)
{
    *clone = sim_graph_new();
    if (!*clone)
        return CUDL_ERROR_OUT_OF_MEMORY;
    (*clone)->object.internal = true;
    cudl_status status = copy_into(graph, *clone);
    if (status != CUDL_SUCCESS) {
        sim_object_delete(*clone);
        *clone = NULL;
    }
    return status;
}

struct sim_node *sim_graph_find_clone(const struct sim_graph *clone, cudl_graph_node handle)
{
    const struct sim_node *original = sim_object_find(SIM_NODE, handle);
    for (size_t i = 0; clone && original && i < clone->node_count; i++)
        if (clone->nodes[i]->original == original->object.id)
            return clone->nodes[i];
    return NULL;
}

cudl_status sim_cuGraphCreate(cudl_graph *handle, unsigned flags)
{
    if (!handle || flags)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_graph *graph = sim_graph_new();
    if (!graph)
        return CUDL_ERROR_OUT_OF_MEMORY;
    *handle = graph->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphDestroy(cudl_graph handle)
{
    return sim_object_destroy(SIM_GRAPH, handle, CUDL_ERROR_INVALID_VALUE);
}

cudl_status sim_cuGraphClone(cudl_graph *handle, cudl_graph original)
{
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, original);
    struct sim_graph *clone;
    if (!handle || !graph)
        return CUDL_ERROR_INVALID_VALUE;
    if (sim_graph_has_memory(graph))
        return CUDL_ERROR_NOT_SUPPORTED;
    CUDLI_RETURN_ON_ERROR(sim_graph_clone(graph, &clone));
    clone->object.internal = false;
    *handle = clone->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphNodeFindInClone(cudl_graph_node *found, cudl_graph_node original,
                                       cudl_graph clone)
{
    const struct sim_node *node = sim_graph_find_clone(sim_object_find(SIM_GRAPH, clone), original);
    if (!found || !node)
        return CUDL_ERROR_INVALID_VALUE;
    *found = node->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphDestroyNode(cudl_graph_node handle)
{
    struct sim_node *node = sim_object_find(SIM_NODE, handle);
    if (!node)
        return CUDL_ERROR_INVALID_VALUE;
    if (sim_graph_has_memory(node->graph))
        return CUDL_ERROR_NOT_SUPPORTED;
    remove_node(node);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphAddDependencies_v2(cudl_graph handle, const cudl_graph_node *from,
                                          const cudl_graph_node *to, const void *given,
                                          size_t count)
{
    const struct cudli_edge *edges = given;
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    if (!graph || (count && (!from || !to)))
        return CUDL_ERROR_INVALID_VALUE;
    size_t before = graph->link_count;
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < count && status == CUDL_SUCCESS; i++)
        status = add_link(graph, node_in(graph, from[i]), node_in(graph, to[i]),
                          edges ? &edges[i] : NULL);
    if (status != CUDL_SUCCESS)
        graph->link_count = before;
    return status;
}

cudl_status sim_cuGraphAddDependencies(cudl_graph graph, const cudl_graph_node *from,
                                       const cudl_graph_node *to, size_t count)
{
    return sim_cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

cudl_status sim_cuGraphRemoveDependencies_v2(cudl_graph handle, const cudl_graph_node *from,
                                             const cudl_graph_node *to, const void *given,
                                             size_t count)
{
    const struct cudli_edge *edges = given;
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    if (!graph || (count && (!from || !to)))
        return CUDL_ERROR_INVALID_VALUE;
    if (sim_graph_has_memory(graph))
        return CUDL_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < count; i++) {
        struct sim_link *link = find_link(graph, node_in(graph, from[i]), node_in(graph, to[i]));
        if (!link ||
            memcmp(&link->data, edges ? &edges[i] : &(struct cudli_edge){0}, sizeof *edges) != 0)
            return CUDL_ERROR_INVALID_VALUE;
        memmove(link, link + 1, (size_t)(graph->links + --graph->link_count - link) * sizeof *link);
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphRemoveDependencies(cudl_graph graph, const cudl_graph_node *from,
                                          const cudl_graph_node *to, size_t count)
{
    return sim_cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

/* A query's outputs. With arrays, `*count` is their length, and what is left of them is zeroed. */
struct sim_answer {
    cudl_graph_node *from;
    cudl_graph_node *to;
    struct cudli_edge *edges;
    size_t *count;
    size_t found;
};

static void put(struct sim_answer *answer, cudl_graph_node from, cudl_graph_node to,
                struct cudli_edge data)
{
    size_t place = answer->found++;
    if (answer->from && place < *answer->count)
        answer->from[place] = from;
    if (answer->to && place < *answer->count)
        answer->to[place] = to;
    if (answer->edges && place < *answer->count)
        answer->edges[place] = data;
}

static cudl_status conclude(struct sim_answer *answer)
{
    size_t found = answer->found;
    bool filling = answer->from || answer->to;
    while (filling && answer->found < *answer->count)
        put(answer, NULL, NULL, (struct cudli_edge){0});
    if (!filling || found < *answer->count)
        *answer->count = found;
    return CUDL_SUCCESS;
}

static cudl_status list_nodes(cudl_graph handle, bool only_roots, struct sim_answer answer)
{
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    if (!graph || !answer.count || (answer.from && !*answer.count))
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < graph->node_count; i++) {
        bool wanted = true;
        for (size_t k = 0; only_roots && wanted && k < graph->link_count; k++)
            wanted = graph->links[k].to != graph->nodes[i];
        if (wanted)
            put(&answer, graph->nodes[i]->object.handle, NULL, (struct cudli_edge){0});
    }
    return conclude(&answer);
}

cudl_status sim_cuGraphGetNodes(cudl_graph graph, cudl_graph_node *nodes, size_t *count)
{
    return list_nodes(graph, false, (struct sim_answer){.from = nodes, .count = count});
}

cudl_status sim_cuGraphGetRootNodes(cudl_graph graph, cudl_graph_node *nodes, size_t *count)
{
    return list_nodes(graph, true, (struct sim_answer){.from = nodes, .count = count});
}

/* A NULL `from` or `to` is any node. */
static cudl_status list_links(const struct sim_graph *graph, const struct sim_node *from,
                              const struct sim_node *to, struct sim_answer answer)
{
    bool filling = answer.from || answer.to;
    if (!graph || !answer.count || (answer.edges && !filling) || (filling && !*answer.count))
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < graph->link_count; i++) {
        const struct sim_link *link = &graph->links[i];
        if ((from && link->from != from) || (to && link->to != to))
            continue;
        if (filling && !answer.edges && !sim_edge_is_plain(&link->data))
            return CUDL_ERROR_LOSSY_QUERY;
        put(&answer, link->from->object.handle, link->to->object.handle, link->data);
    }
    return conclude(&answer);
}

cudl_status sim_cuGraphGetEdges_v2(cudl_graph graph, cudl_graph_node *from, cudl_graph_node *to,
                                   void *edges, size_t *count)
{
    if (!from != !to)
        return CUDL_ERROR_INVALID_VALUE;
    return list_links(sim_object_find(SIM_GRAPH, graph), NULL, NULL,
                      (struct sim_answer){from, to, edges, count, 0});
}

cudl_status sim_cuGraphGetEdges(cudl_graph graph, cudl_graph_node *from, cudl_graph_node *to,
                                size_t *count)
{
    return sim_cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

cudl_status sim_cuGraphNodeGetDependencies_v2(cudl_graph_node handle, cudl_graph_node *nodes,
                                              void *edges, size_t *count)
{
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    return node ? list_links(node->graph, NULL, node,
                             (struct sim_answer){nodes, NULL, edges, count, 0})
                : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGraphNodeGetDependencies(cudl_graph_node node, cudl_graph_node *nodes,
                                           size_t *count)
{
    return sim_cuGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

cudl_status sim_cuGraphNodeGetDependentNodes_v2(cudl_graph_node handle, cudl_graph_node *nodes,
                                                void *edges, size_t *count)
{
    const struct sim_node *node = sim_object_find(SIM_NODE, handle);
    return node ? list_links(node->graph, node, NULL,
                             (struct sim_answer){NULL, nodes, edges, count, 0})
                : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGraphNodeGetDependentNodes(cudl_graph_node node, cudl_graph_node *nodes,
                                             size_t *count)
{
    return sim_cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}
