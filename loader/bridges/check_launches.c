/* Holds the attributes of launches, streams, kernel nodes and functions to the driver's version. */
#include "checks.h"

/* Refuses an attribute that the driver lacks, unless it may be dropped when set to `setting`. */
static cudl_status require_droppable(const struct cudli_value *lacked, int setting)
{
    if (lacked->policy == CUDLI_POLICY_DROP ||
        (lacked->policy == CUDLI_POLICY_DROP_ZERO && setting == 0))
        return CUDL_SUCCESS;
    return cudli_refuse_value(lacked);
}

/* Clusters of one block are what a driver without clusters runs. All zeros ask for no cluster. */
static bool is_no_cluster(const cudl_dim3 *cluster)
{
    return cluster->x <= 1 && cluster->y == cluster->x && cluster->z == cluster->x;
}

cudl_status cudli_vet_launch_attribute(int id, const void *value, bool *keep)
{
    const int *setting = value;
    const struct cudli_value *lacked =
        cudli_value_lacked(CUDLI_KIND_LAUNCH_ATTRIBUTE, (unsigned)id);
    if (!lacked && id == CUDL_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
        lacked = cudli_value_lacked(CUDLI_KIND_CLUSTER_POLICY, (unsigned)*setting);
    if (!lacked && id == CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE)
        lacked = cudli_value_lacked(CUDLI_KIND_SHARED_MEMORY_MODE, (unsigned)*setting);
    *keep = !lacked;
    if (!lacked || (id == CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && is_no_cluster(value)))
        return CUDL_SUCCESS;
    return require_droppable(lacked, *setting);
}

/* Copies the attributes that the driver has. cudli_check_launch() has vetted them all. */
static cudl_status copy_kept(const struct cudli_launch_config *given, union cudli_scratch *scratch)
{
    struct cudli_launch_config *copy = &scratch->launch.config;
    *copy = *given;
    copy->attributes = scratch->launch.attributes;
    copy->attribute_count = 0;
    for (unsigned i = 0; i < given->attribute_count; i++) {
        const struct cudli_launch_attribute *attribute = &given->attributes[i];
        bool keep = false;
        cudli_vet_launch_attribute(attribute->id, attribute->whole, &keep);
        if (!keep || attribute->id == CUDL_LAUNCH_ATTRIBUTE_IGNORE)
            continue;
        if (copy->attribute_count == CUDLI_COUNT_OF(scratch->launch.attributes))
            return cudli_reject(CUDLI_SLOT(LaunchKernelEx), "more than 32 attributes");
        copy->attributes[copy->attribute_count++] = *attribute;
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_check_launch(const void **config, union cudli_scratch *scratch)
{
    const struct cudli_launch_config *given = *config;
    bool keep_all = true;
    for (unsigned i = 0; given && given->attributes && i < given->attribute_count; i++) {
        const struct cudli_launch_attribute *attribute = &given->attributes[i];
        bool keep = false;
        CUDLI_RETURN_ON_ERROR(cudli_vet_launch_attribute(attribute->id, attribute->whole, &keep));
        keep_all = keep_all && keep;
    }
    if (keep_all)
        return CUDL_SUCCESS;
    *config = &scratch->launch.config;
    return copy_kept(given, scratch);
}

/* Launches take a library kernel in place of a function from CUDA 12.0, occupancy calls from 12.5.
 */
bool cudli_check_library_kernel(cudl_function *function)
{
    cudl_function found = NULL;
    if (!*function ||
        cudli_direct.KernelGetFunction(&found, (cudl_library_kernel)*function) != CUDL_SUCCESS)
        return false;
    *function = found;
    return true;
}

cudl_status cudli_check_cluster_query(cudl_function *function, const void **config,
                                      union cudli_scratch *scratch)
{
    int threads = 0;
    if (cudli_state->version >= 12000 && cudli_state->version < 12050 &&
        cudli_direct.FuncGetAttribute(&threads, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                      *function) == CUDL_ERROR_INVALID_HANDLE)
        cudli_check_library_kernel(function);
    return cudli_check_launch(config, scratch);
}

/* Streams take the numbers of launch attributes, but gained one of them later than launches did. */
static const struct cudli_value *lacked_by_streams(int id)
{
    const struct cudli_value *lacked =
        cudli_value_lacked(CUDLI_KIND_STREAM_ATTRIBUTE, (unsigned)id);
    return lacked ? lacked : cudli_value_lacked(CUDLI_KIND_LAUNCH_ATTRIBUTE, (unsigned)id);
}

cudl_status cudli_check_stream_attribute(int id)
{
    const struct cudli_value *lacked = lacked_by_streams(id);
    return lacked ? cudli_refuse_value(lacked) : CUDL_SUCCESS;
}

/* Each setter below reads an attribute in place of setting a hint, so a bad handle still fails. */

cudl_status cudli_bridge_set_stream_attribute(cudl_stream stream, int id, const void *value,
                                              bool per_thread)
{
    bool is_hint = id == CUDL_LAUNCH_ATTRIBUTE_PRIORITY ||
                   id == CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP ||
                   id == CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN ||
                   id == CUDL_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING;
    if (!value || !is_hint || !lacked_by_streams(id)) {
        CUDLI_RETURN_ON_ERROR(cudli_check_stream_attribute(id));
        return CUDLI_VARIANT(cudli_state->native, StreamSetAttribute, per_thread)(stream, id,
                                                                                  value);
    }
    unsigned flags = 0;
    return CUDLI_VARIANT(cudli_direct, StreamGetFlags, per_thread)(stream, &flags);
}

cudl_status cudli_bridge_set_node_attribute(cudl_graph_node node, int id, const void *value)
{
    bool keep = true;
    if (value)
        CUDLI_RETURN_ON_ERROR(cudli_vet_launch_attribute(id, value, &keep));
    if (keep)
        return cudli_state->native.GraphKernelNodeSetAttribute(node, id, value);
    struct cudli_launch_attribute unused;
    return cudli_direct.GraphKernelNodeGetAttribute(node, CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                    unused.whole);
}

static const struct cudli_value *lacked_by_functions(int attribute, int setting)
{
    const struct cudli_value *lacked =
        cudli_value_lacked(CUDLI_KIND_FUNCTION_ATTRIBUTE, (unsigned)attribute);
    if (!lacked && attribute == CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
        return cudli_value_lacked(CUDLI_KIND_CLUSTER_POLICY, (unsigned)setting);
    return lacked;
}

cudl_status cudli_bridge_set_function_attribute(cudl_function function, int attribute, int setting)
{
    const struct cudli_value *lacked = lacked_by_functions(attribute, setting);
    if (!lacked)
        return cudli_state->native.FuncSetAttribute(function, attribute, setting);
    CUDLI_RETURN_ON_ERROR(require_droppable(lacked, setting));
    return cudli_direct.FuncGetAttribute(&setting, CUDL_FUNC_ATTRIBUTE_NUM_REGS, function);
}

cudl_status cudli_bridge_set_kernel_attribute(int attribute, int setting,
                                              cudl_library_kernel kernel, cudl_device device)
{
    const struct cudli_value *lacked = lacked_by_functions(attribute, setting);
    if (!lacked)
        return cudli_state->native.KernelSetAttribute(attribute, setting, kernel, device);
    CUDLI_RETURN_ON_ERROR(require_droppable(lacked, setting));
    return cudli_direct.KernelGetAttribute(&setting, CUDL_FUNC_ATTRIBUTE_NUM_REGS, kernel, device);
}
