/* Bridges for launching kernels and asking about them. */
#include "checks.h"

/* Before CUDA 11.8 a launch can only be cooperative. The other attributes are hints, or too new. */
static cudl_status read_attributes(const struct cudli_launch_config *config, bool *cooperative)
{
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const struct cudli_launch_attribute *attribute = &config->attributes[i];
        bool known = false;
        CUDLI_RETURN_ON_ERROR(
            cudli_as_refusal(cudli_vet_launch_attribute(attribute->id, attribute->whole, &known)));
        if (attribute->id == CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE)
            *cooperative = attribute->number != 0;
        else if (known && attribute->id != CUDL_LAUNCH_ATTRIBUTE_IGNORE &&
                 attribute->id != CUDL_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW &&
                 attribute->id != CUDL_LAUNCH_ATTRIBUTE_PRIORITY)
            return cudli_reject(CUDLI_SLOT(LaunchKernelEx), "an attribute that no launch takes");
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_launch(const void *given, cudl_function function, void **arguments,
                                void **extra, bool per_thread)
{
    const struct cudli_launch_config *config = given;
    if (!config || (config->attribute_count && !config->attributes))
        return cudli_reject(CUDLI_SLOT(LaunchKernelEx), "a NULL pointer");
    bool cooperative = false;
    CUDLI_RETURN_ON_ERROR(read_attributes(config, &cooperative));
    cudl_dim3 grid = config->grid;
    cudl_dim3 block = config->block;
    if (!cooperative)
        return CUDLI_VARIANT(cudli_direct, LaunchKernel, per_thread)(
            function, grid.x, grid.y, grid.z, block.x, block.y, block.z, config->shared_bytes,
            config->stream, arguments, extra);
    if (extra)
        return cudli_refuse(CUDLI_SLOT(LaunchKernelEx), "packed arguments in a cooperative launch");
    return CUDLI_VARIANT(cudli_direct, LaunchCooperativeKernel,
                         per_thread)(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                     config->shared_bytes, config->stream, arguments);
}

cudl_status cudli_bridge_get_loading_mode(void *mode)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_device(0));
    if (!mode)
        return cudli_reject(CUDLI_SLOT(ModuleGetLoadingMode), "a NULL pointer");
    *(int *)mode = CUDL_MODULE_EAGER_LOADING;
    return CUDL_SUCCESS;
}

/*
 * Only cuModuleEnumerateFunctions hands out functions that are not yet loaded, and it came in the
 * same release as cuFuncLoad. So what is left to do is to check the handle.
 */
cudl_status cudli_bridge_load_function(cudl_function function)
{
    int unused = 0;
    return cudli_direct.FuncGetAttribute(&unused, CUDL_FUNC_ATTRIBUTE_NUM_REGS, function);
}

cudl_status cudli_bridge_function_is_loaded(void *state, cudl_function function)
{
    if (!state)
        return cudli_reject(CUDLI_SLOT(FuncIsLoaded), "a NULL pointer");
    CUDLI_RETURN_ON_ERROR(cudli_bridge_load_function(function));
    *(int *)state = CUDL_FUNCTION_LOADING_STATE_LOADED;
    return CUDL_SUCCESS;
}

/* The driver rejects the index after the last parameter. One of the two handles is NULL. */
static cudl_status count_parameters(size_t slot, cudl_function function, cudl_library_kernel kernel,
                                    size_t *count)
{
    if (!count || (!function && !kernel))
        return cudli_reject(slot, "a NULL pointer");
    for (size_t index = 0;; index++) {
        size_t offset = 0;
        size_t size = 0;
        cudl_status status = function
                                 ? cudli_direct.FuncGetParamInfo(function, index, &offset, &size)
                                 : cudli_direct.KernelGetParamInfo(kernel, index, &offset, &size);
        if (status == CUDL_ERROR_INVALID_VALUE) {
            *count = index;
            return CUDL_SUCCESS;
        }
        CUDLI_RETURN_ON_ERROR(status);
    }
}

cudl_status cudli_bridge_count_function_parameters(cudl_function function, size_t *count)
{
    return count_parameters(CUDLI_SLOT(FuncGetParamCount), function, NULL, count);
}

cudl_status cudli_bridge_count_kernel_parameters(cudl_library_kernel kernel, size_t *count)
{
    return count_parameters(CUDLI_SLOT(KernelGetParamCount), NULL, kernel, count);
}
