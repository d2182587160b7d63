/* The attributes that cuLaunchKernelEx, the occupancy calls, streams and kernel nodes take. */
#include "code.h"

static cudl_status check_most(int value, int most)
{
    return value >= 0 && value <= most ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_launch_attribute_check(const struct cudli_launch_attribute *attribute)
{
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_LAUNCH_ATTRIBUTE, attribute->id, 0,
                                               CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY));
    switch (attribute->id) {
    case CUDL_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return sim_check_enumerator(CUDLI_KIND_CLUSTER_POLICY, attribute->number, 0, 2);
    case CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
        return attribute->number ? check_most(attribute->number, CUDL_SYNC_POLICY_BLOCKING_SYNC)
                                 : CUDL_ERROR_INVALID_VALUE;
    case CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: /* two bytes, each one of four domains */
        return check_most((attribute->number | attribute->number >> 8) & 0xff, 3);
    case CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CUDL_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING:
        return check_most(attribute->number, 1);
    case CUDL_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return attribute->number == -1 ? CUDL_SUCCESS : check_most(attribute->number, 100);
    case CUDL_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE:
        return check_most(attribute->number, SIM_MODE_NON_PORTABLE);
    case CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE:
        return sim_check_enumerator(CUDLI_KIND_SHARED_MEMORY_MODE, attribute->number, 0,
                                    SIM_MODE_NON_PORTABLE);
    default:
        return CUDL_SUCCESS;
    }
}

/* The event is the first member of its attribute's value, and must not take timings. */
static cudl_status read_event(const struct cudli_launch_attribute *attribute, cudl_event *handle)
{
    memcpy(handle, attribute->whole, sizeof *handle);
    const struct sim_event *event = sim_object_find(SIM_EVENT, *handle);
    if (!event)
        return CUDL_ERROR_INVALID_HANDLE;
    return event->flags & CUDL_EVENT_DISABLE_TIMING && !(event->flags & CUDL_EVENT_INTERPROCESS)
               ? CUDL_SUCCESS
               : CUDL_ERROR_NOT_SUPPORTED;
}

static cudl_status read_attribute(const struct cudli_launch_attribute *attribute,
                                  struct sim_launch_options *options)
{
    switch (attribute->id) {
    case CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE:
        options->cooperative = attribute->number != 0;
        return CUDL_SUCCESS;
    case CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        options->cluster = attribute->cluster;
        return CUDL_SUCCESS;
    case CUDL_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE:
        options->cluster_mode = attribute->number;
        return CUDL_SUCCESS;
    case CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE:
        options->shared_mode = attribute->number;
        return CUDL_SUCCESS;
    case CUDL_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
        return read_event(attribute, &options->events[0]);
    case CUDL_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
        return read_event(attribute, &options->events[1]);
    case CUDL_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return CUDL_ERROR_NOT_SUPPORTED;
    case CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY: /* Only a stream has this. */
        return CUDL_ERROR_INVALID_VALUE;
    case CUDL_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
        options->prefers_cluster = attribute->cluster.x != 0;
        return CUDL_SUCCESS;
    default: /* The others affect only speed. */
        return CUDL_SUCCESS;
    }
}

cudl_status sim_launch_attributes(const struct cudli_launch_config *config,
                                  struct sim_launch_options *options)
{
    *options = (struct sim_launch_options){0};
    if (!config || (config->attribute_count && !config->attributes))
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < config->attribute_count; i++) {
        CUDLI_RETURN_ON_ERROR(sim_launch_attribute_check(&config->attributes[i]));
        CUDLI_RETURN_ON_ERROR(read_attribute(&config->attributes[i], options));
    }
    return CUDL_SUCCESS;
}
