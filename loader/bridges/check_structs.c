/* Holds the fields of the driver's argument structs to the driver's version. */
#include "checks.h"

/* Returns from the calling function if the driver lacks `value`. */
#define RETURN_IF_LACKED(kind, value) \
    CUDLI_RETURN_ON_ERROR(cudli_require_value(CUDLI_KIND_##kind, (unsigned)(value)))

/* Checks one int field in each of the `count` structs of `list`. */
#define REQUIRE_EACH(kind, list, count, field) \
    cudli_require_values(CUDLI_KIND_##kind, (list) ? &(list)->field : NULL, count, sizeof *(list))

cudl_status cudli_check_sm_groups(const struct cudli_sm_group *groups, unsigned count)
{
    return REQUIRE_EACH(SM_GROUP_FLAG, groups, count, flags);
}

/* CUstreamCigCaptureParams starts with a pointer to a struct that starts with the data's type. */
cudl_status cudli_check_graphics_capture(const int *const *params)
{
    return cudli_require_values(CUDLI_KIND_STREAM_CIG_DATA, params ? *params : NULL, 1, 0);
}

cudl_status cudli_check_operations(const struct cudli_memory_op *list, unsigned count)
{
    return REQUIRE_EACH(STREAM_OPERATION, list, count, operation);
}

cudl_status cudli_check_locations(const cudl_memory_location *locations, size_t count)
{
    return REQUIRE_EACH(LOCATION, locations, count, type);
}

cudl_status cudli_check_access(const struct cudli_access *list, size_t count)
{
    return REQUIRE_EACH(LOCATION, list, count, location.type);
}

static cudl_status require_placement(int type, cudl_memory_location location)
{
    RETURN_IF_LACKED(ALLOCATION_TYPE, type);
    RETURN_IF_LACKED(ALLOCATION_LOCATION, location.type);
    return cudli_require_value(CUDLI_KIND_LOCATION, (unsigned)location.type);
}

cudl_status cudli_check_allocation(const struct cudli_allocation_properties *properties)
{
    if (!properties)
        return CUDL_SUCCESS;
    RETURN_IF_LACKED(HANDLE_TYPE, properties->handle_types);
    RETURN_IF_LACKED(ALLOCATION_USAGE, properties->usage);
    return require_placement(properties->type, properties->location);
}

/*
 * A program may ask for the granularity of fabric memory, and fall back to another handle type only
 * when cuMemCreate fails. So the handle type and the usage are not checked here.
 */
cudl_status cudli_check_granularity(const struct cudli_allocation_properties *properties)
{
    return REQUIRE_EACH(LOCATION, properties, 1, location.type);
}

cudl_status cudli_check_pool(const struct cudli_pool_properties *properties)
{
    if (!properties)
        return CUDL_SUCCESS;
    RETURN_IF_LACKED(HANDLE_TYPE, properties->handle_types);
    RETURN_IF_LACKED(POOL_MAX_SIZE, properties->max_size != 0);
    RETURN_IF_LACKED(POOL_USAGE, properties->usage);
    RETURN_IF_LACKED(POOL_RDMA, properties->rdma_capable != 0);
    return require_placement(properties->type, properties->location);
}

cudl_status cudli_check_multicast(const struct cudli_multicast_properties *properties)
{
    return cudli_require_value(CUDLI_KIND_HANDLE_TYPE, properties ? properties->handle_types : 0);
}

cudl_status cudli_check_decompressions(const struct cudli_decompression *list, size_t count)
{
    return REQUIRE_EACH(DECOMPRESS_ALGORITHM, list, count, algorithm);
}

cudl_status cudli_check_array_2d(const struct cudli_array2d *array)
{
    return REQUIRE_EACH(ARRAY_FORMAT, array, 1, format);
}

cudl_status cudli_check_array_3d(const struct cudli_array3d *array)
{
    CUDLI_RETURN_ON_ERROR(REQUIRE_EACH(ARRAY_FORMAT, array, 1, format));
    return REQUIRE_EACH(ARRAY_FLAG, array, 1, flags);
}

cudl_status cudli_check_external_array(const struct cudli_external_array *external)
{
    return cudli_check_array_3d(external ? &external->array : NULL);
}

cudl_status cudli_check_texture(const struct cudli_resource *resource,
                                const struct cudli_sampler *sampler)
{
    if (resource && (resource->type == CUDL_RESOURCE_TYPE_LINEAR ||
                     resource->type == CUDL_RESOURCE_TYPE_PITCH2D))
        RETURN_IF_LACKED(ARRAY_FORMAT, resource->format);
    return REQUIRE_EACH(TEXTURE_FLAG, sampler, 1, flags);
}

cudl_status cudli_check_tensor(int type, int swizzle)
{
    RETURN_IF_LACKED(TENSOR_TYPE, type);
    return cudli_require_value(CUDLI_KIND_TENSOR_SWIZZLE, (unsigned)swizzle);
}

cudl_status cudli_check_dot_flags(unsigned *flags)
{
    const struct cudli_value *lacked;
    while ((lacked = cudli_value_lacked(CUDLI_KIND_DOT_FLAG, *flags)))
        *flags &= ~(1U << lacked->number);
    return CUDL_SUCCESS;
}

cudl_status cudli_check_allocation_node(const struct cudli_allocation_node *node)
{
    if (!node)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_check_pool(&node->pool));
    return cudli_check_access(node->access, node->access_count);
}

cudl_status cudli_check_operations_node(const struct cudli_operations_node *node)
{
    return node ? cudli_check_operations(node->list, node->count) : CUDL_SUCCESS;
}

/* Before CUDA 13.4 a node's context is the current one, so naming that context changes nothing. */
static cudl_status drop_context(cudl_context *context)
{
    const struct cudli_value *lacked =
        cudli_value_lacked(CUDLI_KIND_NODE_CONTEXT, *context != NULL);
    if (!lacked)
        return CUDL_SUCCESS;
    cudl_context current = NULL;
    cudli_direct.CtxGetCurrent(&current);
    if (*context != current)
        return cudli_refuse_value(lacked);
    *context = NULL;
    return CUDL_SUCCESS;
}

/* Only for node types that have no output, which the caller would not see in a copy. */
static struct cudli_node *use_copy(void **params, union cudli_scratch *scratch)
{
    scratch->node = *(const struct cudli_node *)*params;
    *params = &scratch->node;
    return &scratch->node;
}

cudl_status cudli_check_node(void **params, union cudli_scratch *scratch)
{
    const struct cudli_node *node = *params;
    if (!node)
        return CUDL_SUCCESS;
    RETURN_IF_LACKED(NODE_TYPE, node->type);
    switch (node->type) {
    case CUDL_GRAPH_NODE_TYPE_HOST:
        use_copy(params, scratch);
        if (cudli_value_lacked(CUDLI_KIND_HOST_SYNC_MODE, node->sync_mode))
            scratch->node.sync_mode = CUDL_HOST_TASK_BLOCKING;
        return drop_context(&scratch->node.host_context);
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        return drop_context(&use_copy(params, scratch)->event_context);
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return drop_context(&use_copy(params, scratch)->semaphore_context);
    case CUDL_GRAPH_NODE_TYPE_GRAPH:
        return cudli_require_value(CUDLI_KIND_CHILD_OWNERSHIP, (unsigned)node->ownership);
    case CUDL_GRAPH_NODE_TYPE_MEM_ALLOC:
        return cudli_check_allocation_node(&node->allocation);
    case CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return cudli_check_operations_node(&node->operations);
    case CUDL_GRAPH_NODE_TYPE_CONDITIONAL:
        if (node->conditional_type == CUDL_GRAPH_COND_TYPE_IF)
            RETURN_IF_LACKED(CONDITIONAL_BODIES, node->body_count);
        return cudli_require_value(CUDLI_KIND_CONDITIONAL_TYPE, (unsigned)node->conditional_type);
    default:
        return CUDL_SUCCESS;
    }
}

cudl_status cudli_check_coredump(int setting, const void *value, const size_t *size)
{
    RETURN_IF_LACKED(COREDUMP_SETTING, setting);
    bool has_flags = setting == CUDL_COREDUMP_GENERATION_FLAGS && size && *size >= sizeof(int);
    return cudli_require_values(CUDLI_KIND_COREDUMP_FLAG, value, has_flags, 0);
}

/* CUcheckpointCheckpointArgs starts with customStorageInfo_out. */
cudl_status cudli_check_checkpoint(void *const *custom_storage)
{
    return cudli_require_value(CUDLI_KIND_CHECKPOINT_STORAGE, custom_storage && *custom_storage);
}

cudl_status cudli_check_restore(const struct cudli_restore_arguments *arguments)
{
    if (!arguments)
        return CUDL_SUCCESS;
    RETURN_IF_LACKED(CHECKPOINT_GPU_PAIRS, arguments->gpu_pair_count != 0);
    return cudli_check_checkpoint(&arguments->custom_storage);
}
