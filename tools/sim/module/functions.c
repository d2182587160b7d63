/* Functions (CUfunction): the kernels of a module, in that module's context. */
#include "library.h"

cudl_status sim_function_new(struct sim_module *module, const struct cudli_symbol *symbol,
                             struct sim_function **function)
{
    struct sim_context *context = module->object.context;
    struct sim_function *made = sim_object_new(SIM_FUNCTION, sizeof *made, context, NULL);
    if (!made)
        return CUDL_ERROR_OUT_OF_MEMORY;
    made->module = module;
    made->code = (struct sim_code){module->image, symbol, context->device};
    if (module->library)
        made->kernel = sim_library_find(module->library, symbol->name)->kernel;
    if (made->kernel)
        made->settings.inherited = &made->kernel->settings[context->device];
    *function = made;
    return CUDL_SUCCESS;
}

cudl_status sim_function_get(cudl_function handle, struct sim_function **function)
{
    *function = sim_object_find(SIM_FUNCTION, handle);
    return *function ? (*function)->object.context->fault : CUDL_ERROR_INVALID_HANDLE;
}

cudl_status sim_function_or_kernel(cudl_function handle, struct sim_context *context,
                                   struct sim_function **function)
{
    return sim_object_find(SIM_LIBRARY_KERNEL, handle)
               ? sim_kernel_function(handle, context, function)
               : sim_function_get(handle, function);
}

int sim_function_attribute(const struct sim_function *function, int attribute)
{
    int value = 0;
    sim_settings_get(&function->settings, &function->code, attribute, &value);
    return value;
}

static cudl_status query(const void *output, cudl_function handle, struct sim_function **function)
{
    return output ? sim_function_get(handle, function) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuFuncGetAttribute(int *value, int attribute, cudl_function handle)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(value, handle, &function));
    return sim_settings_get(&function->settings, &function->code, attribute, value);
}

cudl_status sim_cuFuncSetAttribute(cudl_function handle, int attribute, int value)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(handle, &function));
    return sim_settings_set(&function->settings, &function->code, attribute, value);
}

cudl_status sim_cuFuncSetCacheConfig(cudl_function handle, int config)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(handle, &function));
    return sim_settings_set_cache(&function->settings, config);
}

/* The shared-memory bank size affects only a kernel's speed, and no call reads it back. */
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
    *name = function->code.symbol->name;
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncGetParamCount(cudl_function handle, size_t *count)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(count, handle, &function));
    *count = function->code.symbol->parameter_count;
    return CUDL_SUCCESS;
}

cudl_status sim_parameter_get(const struct cudli_symbol *kernel, size_t index, size_t *offset,
                              size_t *bytes)
{
    if (index >= kernel->parameter_count)
        return CUDL_ERROR_INVALID_VALUE;
    *offset = kernel->parameters[index].offset;
    SIM_GIVE(bytes, kernel->parameters[index].bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_cuFuncGetParamInfo(cudl_function handle, size_t index, size_t *offset,
                                   size_t *bytes)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(query(offset, handle, &function));
    return sim_parameter_get(function->code.symbol, index, offset, bytes);
}

/* The simulator loads all of a module's functions with the module. */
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
