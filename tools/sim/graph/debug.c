/* What tools ask of a graph: its ids, and a picture in Graphviz's DOT language. */
#include "graph.h"
#include "module/code.h"

#include <stdio.h>

static const char *label_of(const struct sim_work *work)
{
    static const char *const labels[] = {
        [CUDL_GRAPH_NODE_TYPE_KERNEL] = "KERNEL",
        [CUDL_GRAPH_NODE_TYPE_MEMCPY] = "MEMCPY",
        [CUDL_GRAPH_NODE_TYPE_MEMSET] = "MEMSET",
        [CUDL_GRAPH_NODE_TYPE_HOST] = "HOST",
        [CUDL_GRAPH_NODE_TYPE_GRAPH] = "GRAPH",
        [CUDL_GRAPH_NODE_TYPE_EMPTY] = "EMPTY",
        [CUDL_GRAPH_NODE_TYPE_WAIT_EVENT] = "EVENT_WAIT",
        [CUDL_GRAPH_NODE_TYPE_EVENT_RECORD] = "EVENT_RECORD",
        [CUDL_GRAPH_NODE_TYPE_MEM_ALLOC] = "MEM_ALLOC",
        [CUDL_GRAPH_NODE_TYPE_MEM_FREE] = "MEM_FREE",
        [CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP] = "BATCH_MEM_OP",
    };
    const struct sim_function *function =
        work->type == CUDL_GRAPH_NODE_TYPE_KERNEL
            ? sim_object_follow(SIM_FUNCTION, work->kernel.function)
            : NULL;
    return function ? function->code.symbol->name : labels[work->type];
}

static void print_graph(FILE *file, const struct sim_graph *graph)
{
    unsigned id = (unsigned)graph->object.id;
    fprintf(file, "subgraph cluster_%u {\nlabel=\"graph_%u\";\n", id, id);
    for (size_t i = 0; i < graph->node_count; i++)
        fprintf(file, "graph_%u_node_%u [label=\"%s\"];\n", id, (unsigned)i,
                label_of(&graph->nodes[i]->work));
    for (size_t i = 0; i < graph->link_count; i++)
        fprintf(file, "graph_%u_node_%u -> graph_%u_node_%u;\n", id,
                (unsigned)sim_node_place(graph->links[i].from), id,
                (unsigned)sim_node_place(graph->links[i].to));
    fputs("}\n", file);
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i]->work.type == CUDL_GRAPH_NODE_TYPE_GRAPH)
            print_graph(file, graph->nodes[i]->work.child);
}

/* The flags ask for more detail, which the simulator leaves out. The driver accepts unknown ones.
 */
cudl_status sim_cuGraphDebugDotPrint(cudl_graph handle, const char *path, unsigned flags)
{
    (void)flags;
    const struct sim_graph *graph = sim_object_find(SIM_GRAPH, handle);
    if (!graph || !path)
        return CUDL_ERROR_INVALID_VALUE;
    FILE *file = fopen(path, "w");
    if (!file)
        return CUDL_ERROR_OPERATING_SYSTEM;
    fputs("digraph dot {\n", file);
    print_graph(file, graph);
    fputs("}\n", file);
    return fclose(file) == 0 ? CUDL_SUCCESS : CUDL_ERROR_OPERATING_SYSTEM;
}

static cudl_status give_id(const struct sim_object *object, unsigned *id)
{
    if (!object || !id)
        return CUDL_ERROR_INVALID_VALUE;
    *id = (unsigned)object->id;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphGetId(cudl_graph handle, unsigned *id)
{
    return give_id(sim_object_find(SIM_GRAPH, handle), id);
}

cudl_status sim_cuGraphExecGetId(cudl_graph_exec handle, unsigned *id)
{
    return give_id(sim_object_find(SIM_EXEC, handle), id);
}

static cudl_status get(const void *output, cudl_graph_node handle, const struct sim_node **node)
{
    *node = sim_object_find(SIM_NODE, handle);
    return *node && output ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuGraphNodeGetContainingGraph(cudl_graph_node handle, cudl_graph *graph)
{
    const struct sim_node *node;
    CUDLI_RETURN_ON_ERROR(get(graph, handle, &node));
    *graph = node->graph->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphNodeGetLocalId(cudl_graph_node handle, unsigned *id)
{
    const struct sim_node *node;
    CUDLI_RETURN_ON_ERROR(get(id, handle, &node));
    *id = (unsigned)sim_node_place(node);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphNodeGetToolsId(cudl_graph_node handle, unsigned long long *id)
{
    const struct sim_node *node;
    CUDLI_RETURN_ON_ERROR(get(id, handle, &node));
    *id = node->graph->object.id << 32 | sim_node_place(node);
    return CUDL_SUCCESS;
}
