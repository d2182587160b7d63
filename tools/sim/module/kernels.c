/* A library's kernels. Each stands for one function in every context. */
#include "library.h"

cudl_status sim_kernel_new(struct sim_library *library, const struct cudli_symbol *symbol,
                           struct sim_kernel **kernel)
{
    size_t size = sizeof **kernel + (size_t)sim.device_count * sizeof(struct sim_settings);
    *kernel = sim_object_new(SIM_LIBRARY_KERNEL, size, NULL, NULL);
    if (!*kernel)
        return CUDL_ERROR_OUT_OF_MEMORY;
    (*kernel)->library = library;
    (*kernel)->symbol = symbol;
    return CUDL_SUCCESS;
}

static cudl_status get(const void *output, const void *handle, struct sim_kernel **kernel)
{
    *kernel = sim_object_find(SIM_LIBRARY_KERNEL, handle);
    if (!output)
        return CUDL_ERROR_INVALID_VALUE;
    return *kernel ? CUDL_SUCCESS : CUDL_ERROR_INVALID_HANDLE;
}

cudl_status sim_kernel_function(const void *handle, struct sim_context *context,
                                struct sim_function **function)
{
    struct sim_kernel *kernel;
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(function, handle, &kernel));
    CUDLI_RETURN_ON_ERROR(context ? context->fault : sim_current(&context));
    CUDLI_RETURN_ON_ERROR(sim_library_module(kernel->library, context, &module));
    *function = sim_module_function(module, kernel->symbol->name);
    return *function ? CUDL_SUCCESS : CUDL_ERROR_NOT_FOUND;
}

cudl_status sim_cuKernelGetFunction(cudl_function *found, cudl_library_kernel handle)
{
    struct sim_function *function;
    if (!found)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_kernel_function(handle, NULL, &function));
    *found = function->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuKernelGetLibrary(cudl_library *library, cudl_library_kernel handle)
{
    struct sim_kernel *kernel;
    CUDLI_RETURN_ON_ERROR(get(library, handle, &kernel));
    *library = kernel->library->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuKernelGetName(const char **name, cudl_library_kernel handle)
{
    struct sim_kernel *kernel;
    CUDLI_RETURN_ON_ERROR(get(handle ? name : NULL, handle, &kernel));
    *name = kernel->symbol->name;
    return CUDL_SUCCESS;
}

cudl_status sim_cuKernelGetParamCount(cudl_library_kernel handle, size_t *count)
{
    struct sim_kernel *kernel;
    CUDLI_RETURN_ON_ERROR(get(count, handle, &kernel));
    *count = kernel->symbol->parameter_count;
    return CUDL_SUCCESS;
}

cudl_status sim_cuKernelGetParamInfo(cudl_library_kernel handle, size_t index, size_t *offset,
                                     size_t *bytes)
{
    struct sim_kernel *kernel;
    CUDLI_RETURN_ON_ERROR(get(handle ? offset : NULL, handle, &kernel));
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    return sim_parameter_get(kernel->symbol, index, offset, bytes);
}

/* The kernel as it is compiled for `device`. */
static cudl_status get_on_device(const void *output, cudl_library_kernel handle, cudl_device device,
                                 struct sim_kernel **kernel, struct sim_code *code)
{
    CUDLI_RETURN_ON_ERROR(get(output, handle, kernel));
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(sim_library_image((*kernel)->library, device, &code->image));
    code->device = device;
    code->symbol = sim_image_find(code->image, (*kernel)->symbol->name);
    return code->symbol ? CUDL_SUCCESS : CUDL_ERROR_NOT_FOUND;
}

cudl_status sim_cuKernelGetAttribute(int *value, int attribute, cudl_library_kernel handle,
                                     cudl_device device)
{
    struct sim_kernel *kernel;
    struct sim_code code;
    CUDLI_RETURN_ON_ERROR(get_on_device(value, handle, device, &kernel, &code));
    return sim_settings_get(&kernel->settings[device], &code, attribute, value);
}

cudl_status sim_cuKernelSetAttribute(int attribute, int value, cudl_library_kernel handle,
                                     cudl_device device)
{
    struct sim_kernel *kernel;
    struct sim_code code;
    CUDLI_RETURN_ON_ERROR(get_on_device(&value, handle, device, &kernel, &code));
    return sim_settings_set(&kernel->settings[device], &code, attribute, value);
}

cudl_status sim_cuKernelSetCacheConfig(cudl_library_kernel handle, int config, cudl_device device)
{
    struct sim_kernel *kernel;
    struct sim_code code;
    CUDLI_RETURN_ON_ERROR(get_on_device(&config, handle, device, &kernel, &code));
    return sim_settings_set_cache(&kernel->settings[device], config);
}
