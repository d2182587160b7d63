/* Attributes of streams and kernel nodes. Most are hints, which are kept and change nothing. */
#include "graph/graph.h"

struct sim_field {
    void *place;
    size_t size;
};

static cudl_status find_hint(struct sim_hints *hints, int attribute, struct sim_field *field)
{
    if (attribute == CUDL_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        *field = (struct sim_field){hints->window, sizeof hints->window};
    else if (attribute == CUDL_LAUNCH_ATTRIBUTE_PRIORITY && sim_release >= 11070)
        *field = (struct sim_field){&hints->priority, sizeof(int)};
    else
        return attribute > CUDL_LAUNCH_ATTRIBUTE_PRIORITY && sim_release >= 12000
                   ? CUDL_ERROR_NOT_SUPPORTED
                   : CUDL_ERROR_INVALID_VALUE;
    return CUDL_SUCCESS;
}

static cudl_status find_in_stream(cudl_stream handle, int attribute, const void *value,
                                  struct sim_field *field)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, &stream));
    if (!value)
        return CUDL_ERROR_INVALID_VALUE;
    *field = (struct sim_field){&stream->hints.synchronization, sizeof(int)};
    return attribute == CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY
               ? CUDL_SUCCESS
               : find_hint(&stream->hints, attribute, field);
}

static cudl_status find_in_node(cudl_graph_node handle, int attribute, const void *value,
                                struct sim_field *field)
{
    struct sim_node *node = sim_object_find(SIM_NODE, handle);
    if (!node || !value || node->work.type != CUDL_GRAPH_NODE_TYPE_KERNEL)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_kernel_work *kernel = &node->work.kernel;
    if (attribute == CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE)
        *field = (struct sim_field){&kernel->cooperative, sizeof(int)};
    else if (attribute == CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && sim_release >= 11080)
        *field = (struct sim_field){&kernel->cluster, sizeof(cudl_dim3)};
    else
        return find_hint(&node->hints, attribute, field);
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetAttribute(cudl_stream stream, int attribute, void *value)
{
    struct sim_field field;
    CUDLI_RETURN_ON_ERROR(find_in_stream(stream, attribute, value, &field));
    memcpy(value, field.place, field.size);
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamSetAttribute(cudl_stream stream, int attribute, const void *value)
{
    struct sim_field field;
    CUDLI_RETURN_ON_ERROR(find_in_stream(stream, attribute, value, &field));
    memcpy(field.place, value, field.size);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphKernelNodeGetAttribute(cudl_graph_node node, int attribute, void *value)
{
    struct sim_field field;
    CUDLI_RETURN_ON_ERROR(find_in_node(node, attribute, value, &field));
    memcpy(value, field.place, field.size);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphKernelNodeSetAttribute(cudl_graph_node node, int attribute,
                                              const void *value)
{
    struct sim_field field;
    CUDLI_RETURN_ON_ERROR(find_in_node(node, attribute, value, &field));
    memcpy(field.place, value, field.size);
    return CUDL_SUCCESS;
}
