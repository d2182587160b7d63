/* Attributes of streams and kernel nodes. Most affect only speed, so they are only remembered. */
#include "graph/graph.h"
#include "module/code.h"

/* Where an attribute's value is kept. */
struct sim_field {
    void *place;
    size_t size;
};

#define FIELD(member) ((struct sim_field){&(member), sizeof(member)})

/* The attributes that streams and kernel nodes both have. An unknown one gives an empty field. */
static struct sim_field common_field(struct sim_hints *hints, int attribute)
{
    switch (attribute) {
    case CUDL_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
        return FIELD(hints->window);
    case CUDL_LAUNCH_ATTRIBUTE_PRIORITY:
        return FIELD(hints->priority);
    case CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        return FIELD(hints->domain_map);
    case CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
        return FIELD(hints->domain);
    default:
        return (struct sim_field){0};
    }
}

static struct sim_field node_field(struct sim_node *node, int attribute)
{
    switch (attribute) {
    case CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE:
        return FIELD(node->work.kernel.cooperative);
    case CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return FIELD(node->work.kernel.cluster);
    case CUDL_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return FIELD(node->hints.cluster_policy);
    case CUDL_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return FIELD(node->hints.device_updatable);
    case CUDL_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING:
        return FIELD(node->hints.nvlink_scheduling);
    case CUDL_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return FIELD(node->hints.carveout);
    case CUDL_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE:
        return FIELD(node->hints.cluster_mode);
    case CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE:
        return FIELD(node->hints.shared_mode);
    default:
        return common_field(&node->hints, attribute);
    }
}

static cudl_status find_in_stream(cudl_stream handle, int attribute, const void *value,
                                  struct sim_field *field)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_LAUNCH_ATTRIBUTE, (uint64_t)attribute));
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_STREAM_ATTRIBUTE, (uint64_t)attribute));
    *field = attribute == CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY
                 ? FIELD(stream->hints.synchronization)
                 : common_field(&stream->hints, attribute);
    return value && field->place ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static struct sim_node *find_kernel_node(cudl_graph_node handle)
{
    struct sim_node *node = sim_object_find(SIM_NODE, handle);
    return node && node->work.type == CUDL_GRAPH_NODE_TYPE_KERNEL ? node : NULL;
}

static cudl_status find_in_node(cudl_graph_node handle, int attribute, const void *value,
                                struct sim_field *field)
{
    struct sim_node *node = find_kernel_node(handle);
    if (!node || !value)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_LAUNCH_ATTRIBUTE, (uint64_t)attribute));
    *field = node_field(node, attribute);
    return field->place ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status store(struct sim_field field, int attribute, const void *value)
{
    struct cudli_launch_attribute setting = {.id = attribute};
    memcpy(setting.whole, value, field.size);
    CUDLI_RETURN_ON_ERROR(sim_launch_attribute_check(&setting));
    if (attribute == CUDL_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE && setting.number)
        return CUDL_ERROR_NOT_SUPPORTED;
    memcpy(field.place, value, field.size);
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
    return store(field, attribute, value);
}

cudl_status sim_cuStreamCopyAttributes(cudl_stream to_handle, cudl_stream from_handle)
{
    struct sim_stream *to;
    struct sim_stream *from;
    CUDLI_RETURN_ON_ERROR(sim_stream_find(to_handle, &to));
    CUDLI_RETURN_ON_ERROR(sim_stream_find(from_handle, &from));
    if (to->object.context != from->object.context)
        return CUDL_ERROR_INVALID_VALUE;
    to->hints = from->hints;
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
    return store(field, attribute, value);
}

cudl_status sim_cuGraphKernelNodeCopyAttributes(cudl_graph_node to_handle,
                                                cudl_graph_node from_handle)
{
    struct sim_node *to = find_kernel_node(to_handle);
    const struct sim_node *from = find_kernel_node(from_handle);
    if (!to || !from)
        return CUDL_ERROR_INVALID_VALUE;
    to->hints = from->hints;
    to->work.kernel.cooperative = from->work.kernel.cooperative;
    to->work.kernel.cluster = from->work.kernel.cluster;
    return CUDL_SUCCESS;
}
