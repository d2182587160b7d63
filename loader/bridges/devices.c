/* Queries about a device: attributes that the driver predates, and features that it cannot have. */
#include "checks.h"

#include <string.h>

cudl_status cudli_require_device(cudl_device device)
{
    int unused = 0;
    return cudli_state->native.DeviceGetAttribute(&unused, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, device);
}

cudl_status cudli_require_location(size_t slot, cudl_memory_location location)
{
    if (location.type == CUDL_MEM_LOCATION_TYPE_DEVICE &&
        cudli_require_device(location.id) == CUDL_ERROR_INVALID_DEVICE)
        return cudli_reject(slot, "a device that does not exist");
    return CUDL_SUCCESS;
}

/*
 * Each version of the calls that wait for and write a value has attributes of its own, and CUDA 12
 * moved the plain names from the first version's numbers to the second's. Whichever number a
 * program asks for, the answer must describe the version that will serve its calls.
 */
static int serving_attribute(int attribute, bool second_version)
{
    switch (attribute) {
    case CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1:
    case CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
        return second_version ? CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS
                              : CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1;
    case CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1:
    case CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR:
        return second_version ? CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR
                              : CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1;
    default:
        return attribute;
    }
}

/* Called when the driver has rejected `attribute`, or the cap hides it. */
static cudl_status answer_unknown(int *value, int attribute, cudl_device device)
{
    /* Some drivers lack an attribute that their release's header has, so any release counts. */
    const struct cudli_value *known =
        cudli_value_too_new(CUDLI_KIND_DEVICE_ATTRIBUTE, (unsigned)attribute, 0);
    if (!value || !known)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(cudli_require_device(device));
    if (known->policy != CUDLI_POLICY_ANSWER)
        return known->since > cudli_state->version ? cudli_refuse_value(known)
                                                   : CUDL_ERROR_INVALID_VALUE;
    *value = known->answer;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_get_device_attribute(int *value, int attribute, cudl_device device)
{
    const struct cudli_state *state = cudli_state;
    bool second_version = state->states[CUDLI_SLOT(StreamWaitValue32_v2)] == CUDL_SYMBOL_NATIVE;
    attribute = serving_attribute(attribute, second_version);
    bool capped = state->version < state->search.version;
    if (capped && cudli_value_lacked(CUDLI_KIND_DEVICE_ATTRIBUTE, (unsigned)attribute))
        return answer_unknown(value, attribute, device);

    cudl_status status = state->native.DeviceGetAttribute(value, attribute, device);
    if (status != CUDL_SUCCESS)
        return status == CUDL_ERROR_INVALID_VALUE ? answer_unknown(value, attribute, device)
                                                  : status;
    /* The second version has no such attribute, because 32-bit values always work with it. */
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1 && second_version)
        *value = 1;
    /* Do not offer a handle type that a pool would then be refused. */
    const struct cudli_value *lacked;
    while (attribute == CUDL_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES &&
           (lacked = cudli_value_lacked(CUDLI_KIND_HANDLE_TYPE, (unsigned)*value)))
        *value &= ~(1 << lacked->number);
    return CUDL_SUCCESS;
}

/* For a MIG instance the first version returns the whole card's UUID. Only the name tells of MIG.
 */
cudl_status cudli_bridge_get_uuid(void *uuid, cudl_device device)
{
    char name[256] = "";
    CUDLI_RETURN_ON_ERROR(cudli_direct.DeviceGetName(name, (int)sizeof name - 1, device));
    if (strstr(name, " MIG "))
        return cudli_refuse(CUDLI_SLOT(DeviceGetUuid_v2), "a MIG instance");
    return cudli_direct.DeviceGetUuid(uuid, device);
}

cudl_status cudli_bridge_get_affinity_support(int *supported, int type, cudl_device device)
{
    (void)type; /* the native call also answers 0 for a type that it does not know */
    CUDLI_RETURN_ON_ERROR(cudli_require_device(device));
    if (!supported)
        return cudli_reject(CUDLI_SLOT(DeviceGetExecAffinitySupport), "a NULL pointer");
    *supported = 0;
    return CUDL_SUCCESS;
}

/* Before CUDA 11.4 no graph can allocate memory, so every count of it is zero. */
cudl_status cudli_bridge_get_graph_memory(cudl_device device, int attribute, void *bytes)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_device(device));
    if (!bytes || (unsigned)attribute > CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH)
        return cudli_reject(CUDLI_SLOT(DeviceGetGraphMemAttribute), "NULL or an unknown attribute");
    *(uint64_t *)bytes = 0;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_reset_graph_memory(cudl_device device, int attribute, void *bytes)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_device(device));
    bool is_peak = attribute == CUDL_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
                   attribute == CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
    if (!is_peak || !bytes || *(const uint64_t *)bytes != 0)
        return cudli_reject(CUDLI_SLOT(DeviceSetGraphMemAttribute),
                            "something other than 0 for a high watermark");
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_trim_graph_memory(cudl_device device)
{
    return cudli_require_device(device);
}
