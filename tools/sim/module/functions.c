/* A kernel's attributes and parameters. */
#include "code.h"

static int max_threads(const struct sim_symbol *symbol, cudl_device device)
{
    const cudl_architecture *architecture = &sim.devices[device].architecture;
    cudl_kernel_needs needs = {.size = sizeof needs, .registers = symbol->registers};
    int most = sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    for (int blocks; most > 32 &&
                     cudl_occupancy_blocks(architecture, &needs, most, &blocks) == CUDL_SUCCESS &&
                     !blocks;)
        most -= 32;
    uint64_t own = symbol->block.x ? sim_volume(symbol->block) : symbol->max_threads;
    return own && own < (uint64_t)most ? (int)own : most;
}

cudl_status sim_function_new(struct sim_module *module, const struct sim_symbol *symbol)
{
    struct sim_function *function =
        sim_object_new(SIM_FUNCTION, sizeof *function, module->object.context, NULL);
    if (!function)
        return CUDL_ERROR_OUT_OF_MEMORY;
    cudl_device device = module->object.context->device;
    int *attributes = function->attributes;
    function->module = module;
    function->symbol = symbol;
    attributes[CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = max_threads(symbol, device);
    attributes[CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)(symbol->shared_bytes & INT32_MAX);
    attributes[CUDL_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)(symbol->local_bytes & INT32_MAX);
    attributes[CUDL_FUNC_ATTRIBUTE_NUM_REGS] = symbol->registers;
    attributes[CUDL_FUNC_ATTRIBUTE_PTX_VERSION] = symbol->target;
    attributes[CUDL_FUNC_ATTRIBUTE_BINARY_VERSION] = sim_capability(device);
    int room = sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) -
               attributes[CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES];
    attributes[CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = room > 0 ? room : 0;
    attributes[CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1;
    attributes[CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = symbol->needs_cluster;
    attributes[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = (int)symbol->cluster.x;
    attributes[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = (int)symbol->cluster.y;
    attributes[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = (int)symbol->cluster.z;
    size_t constant = 0;
    for (size_t i = 0; i < module->image.count; i++)
        constant += module->image.symbols[i].constant ? module->image.symbols[i].bytes : 0;
    attributes[CUDL_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)(constant & INT32_MAX);
    return CUDL_SUCCESS;
}

cudl_status sim_function_get(cudl_function handle, struct sim_function **function)
{
    *function = sim_object_find(SIM_FUNCTION, handle);
    return *function ? (*function)->object.context->fault : CUDL_ERROR_INVALID_HANDLE;
}

static cudl_status query(const void *output, cudl_function handle, struct sim_function **function)
{
    return output ? sim_function_get(handle, function) : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status check_attribute(int attribute)
{
    int last = sim_release >= 11080 ? CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
                                    : CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    return attribute >= 0 && attribute <= last ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuFuncGetAttribute(int *value, int attribute, cudl_function handle)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(value, handle, &function));
    CUDLI_RETURN_ON_ERROR(check_attribute(attribute));
    *value = function->attributes[attribute];
    return CUDL_SUCCESS;
}

static cudl_status check_setting(const struct sim_function *function, int attribute, int value)
{
    int optin = sim_attribute(function->object.context->device,
                              CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    switch (attribute) {
    case CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return value >= 0 &&
                       value <= optin - function->attributes[CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES]
                   ? CUDL_SUCCESS
                   : CUDL_ERROR_INVALID_VALUE;
    case CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value >= -1 && value <= 100 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        if (function->symbol->cluster.x)
            return CUDL_ERROR_NOT_PERMITTED;
        return value >= 0 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        return CUDL_SUCCESS;
    case CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return value >= 0 && value <= 2 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    default:
        return CUDL_ERROR_INVALID_VALUE;
    }
}

cudl_status sim_cuFuncSetAttribute(cudl_function handle, int attribute, int value)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(handle, &function));
    CUDLI_RETURN_ON_ERROR(check_attribute(attribute));
    CUDLI_RETURN_ON_ERROR(check_setting(function, attribute, value));
    function->attributes[attribute] = value;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncSetCacheConfig(cudl_function handle, int config)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(handle, &function));
    if (config < 0 || config > CUDL_FUNC_CACHE_PREFER_EQUAL)
        return CUDL_ERROR_INVALID_VALUE;
    function->cache_config = config;
    return CUDL_SUCCESS;
}

/* The size of the banks changes only a kernel's speed, and no call reads it back. */
cudl_status sim_cuFuncSetSharedMemConfig(cudl_function handle, int config)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(handle, &function));
    return config >= 0 && config <= CUDL_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE
               ? CUDL_SUCCESS
               : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuFuncGetModule(cudl_module *module, cudl_function handle)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(module, handle, &function));
    *module = function->module->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncGetName(const char **name, cudl_function handle)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(name, handle, &function));
    *name = function->symbol->name;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncGetParamCount(cudl_function handle, size_t *count)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(count, handle, &function));
    *count = function->symbol->parameter_count;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncGetParamInfo(cudl_function handle, size_t index, size_t *offset,
                                   size_t *bytes)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(offset, handle, &function));
    if (index >= function->symbol->parameter_count)
        return CUDL_ERROR_INVALID_VALUE;
    *offset = function->symbol->parameters[index].offset;
    SIM_GIVE(bytes, function->symbol->parameters[index].bytes);
    return CUDL_SUCCESS;
}

/* Modules load whole. */
cudl_status sim_cuFuncIsLoaded(void *loaded, cudl_function handle)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(loaded, handle, &function));
    *(int *)loaded = 1;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncLoad(cudl_function handle)
{
    struct sim_function *function;
    return sim_function_get(handle, &function);
}
