/* The attributes of a kernel: what its code implies, and what the program has set. */
#include "code.h"

/* The largest block whose registers fit an SM. A block shape from .reqntid does not lower it. */
static int max_threads(const struct sim_code *code)
{
    const cudl_architecture *architecture = &sim.devices[code->device].architecture;
    cudl_kernel_needs needs = {.size = sizeof needs, .registers = code->symbol->registers};
    int most = sim_attribute(code->device, CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    for (int blocks; most > 32 &&
                     cudl_occupancy_blocks(architecture, &needs, most, &blocks) == CUDL_SUCCESS &&
                     !blocks;)
        most -= 32;
    unsigned own = code->symbol->max_threads;
    return own && own < (unsigned)most ? (int)own : most;
}

static int default_value(const struct sim_code *code, int attribute)
{
    const struct cudli_symbol *symbol = code->symbol;
    int shared = (int)(symbol->shared_bytes & INT32_MAX);
    int room = sim_attribute(code->device, CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    switch (attribute) {
    case CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return max_threads(code);
    case CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return shared;
    case CUDL_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
        return (int)(code->image->constant_bytes & INT32_MAX);
    case CUDL_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return (int)(symbol->local_bytes & INT32_MAX);
    case CUDL_FUNC_ATTRIBUTE_NUM_REGS:
        return symbol->registers;
    case CUDL_FUNC_ATTRIBUTE_PTX_VERSION:
        return symbol->target;
    case CUDL_FUNC_ATTRIBUTE_BINARY_VERSION:
        return sim_capability(code->device);
    case CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        if (shared > room)
            room = sim_attribute(code->device,
                                 CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
        return room > shared ? room - shared : 0;
    case CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return -1;
    case CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
        return symbol->needs_cluster;
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
        return (int)symbol->cluster.x;
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
        return (int)symbol->cluster.y;
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return (int)symbol->cluster.z;
    default:
        return 0;
    }
}

static cudl_status check_attribute(int attribute)
{
    return sim_check_enumerator(CUDLI_KIND_FUNCTION_ATTRIBUTE, attribute, 0,
                                CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
}

cudl_status sim_settings_get(const struct sim_settings *settings, const struct sim_code *code,
                             int attribute, int *value)
{
    CUDLI_RETURN_ON_ERROR(check_attribute(attribute));
    while (settings && !(settings->is_set >> attribute & 1))
        settings = settings->inherited;
    *value = settings ? settings->values[attribute] : default_value(code, attribute);
    return CUDL_SUCCESS;
}

static cudl_status check_range(int value, int least, int most)
{
    return value >= least && value <= most ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status check_setting(const struct sim_code *code, int attribute, int value)
{
    int optin =
        sim_attribute(code->device, CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    switch (attribute) {
    case CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return check_range(value, 0,
                           optin - default_value(code, CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    case CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return check_range(value, -1, 100);
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        if (code->symbol->cluster.x)
            return value == default_value(code, attribute) ? CUDL_SUCCESS
                                                           : CUDL_ERROR_INVALID_VALUE;
        return check_range(value, 0,
                           code->symbol->max_cluster ? (int)code->symbol->max_cluster : INT32_MAX);
    case CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        return CUDL_SUCCESS;
    case CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return sim_check_enumerator(CUDLI_KIND_CLUSTER_POLICY, value, 0, 2);
    case CUDL_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE:
        return sim_check_enumerator(CUDLI_KIND_SHARED_MEMORY_MODE, value, 0, SIM_MODE_NON_PORTABLE);
    default:
        return CUDL_ERROR_INVALID_VALUE;
    }
}

cudl_status sim_settings_set(struct sim_settings *settings, const struct sim_code *code,
                             int attribute, int value)
{
    CUDLI_RETURN_ON_ERROR(check_attribute(attribute));
    CUDLI_RETURN_ON_ERROR(check_setting(code, attribute, value));
    settings->values[attribute] = value;
    settings->is_set |= 1U << attribute;
    return CUDL_SUCCESS;
}

cudl_status sim_settings_set_cache(struct sim_settings *settings, int config)
{
    CUDLI_RETURN_ON_ERROR(check_range(config, 0, CUDL_FUNC_CACHE_PREFER_EQUAL));
    settings->cache_config = config;
    return CUDL_SUCCESS;
}
