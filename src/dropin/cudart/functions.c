/* Questions about kernels and variables: handles, attributes and occupancy. */
#include "calls.h"
#include "images.h"

/* The kernels that this thread used last, so that launching one again takes no lock. */
static _Thread_local struct recent_kernel {
    const void *host;
    uint64_t context_id;
    unsigned images_version;
    cudl_function function;
} recent_kernels[13];

cudaError_t cudli_rt_function_of(const void *kernel, cudl_function *function)
{
    if (!kernel)
        return cudaErrorInvalidDeviceFunction;
    struct recent_kernel *recent =
        &recent_kernels[(uintptr_t)kernel % CUDLI_COUNT_OF(recent_kernels)];
    struct recent_kernel wanted = {kernel, cudli_rt_thread.context_id, cudli_rt_images_version,
                                   NULL};
    *function = recent->function;
    if (recent->host == kernel && recent->context_id == wanted.context_id &&
        recent->images_version == wanted.images_version)
        return cudaSuccess;

    bool known;
    struct cudli_rt_location location = {0};
    CUDLI_RETURN_ON_ERROR(cudli_rt_locate(kernel, true, &known, &location));
    if (known) {
        *function = wanted.function = location.address;
        *recent = wanted;
        return cudaSuccess;
    }
    if (!cudli_rt_driver_is_12)
        return cudaErrorInvalidResourceHandle;
    return cudli_rt_table->KernelGetFunction(function, (cudl_library_kernel)kernel);
}

cudaError_t cudli_rt_get_function(cudl_function *function, const void *kernel)
{
    if (!cudli_rt_find_symbol(kernel, true))
        return cudaErrorInvalidDeviceFunction;
    return function ? cudli_rt_function_of(kernel, function) : cudaErrorInvalidValue;
}

/* The compiler keeps this handle for good, for every device and across resets. */
cudaError_t cudli_rt_kernel_handle(cudaKernel_t *handle, const void *kernel)
{
    *handle = (cudaKernel_t)kernel;
    return cudaSuccess;
}

cudaError_t cudli_rt_get_kernel(cudaKernel_t *handle, const void *kernel)
{
    if (!handle)
        return cudaErrorInvalidValue;
    const struct cudli_rt_symbol *symbol = cudli_rt_find_symbol(kernel, true);
    if (!symbol)
        return cudaErrorInvalidDeviceFunction;
    if (cudli_rt_driver_is_12)
        return cudli_rt_load_kernel(symbol, handle);
    /* An older driver has no such handles, and every runtime call takes the host address too. */
    return cudli_rt_kernel_handle(handle, kernel);
}

cudaError_t cudli_rt_function_attributes(struct cudaFuncAttributes *out, const void *kernel)
{
    if (!out)
        return cudaErrorInvalidValue;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(cudli_rt_function_of(kernel, &function));
    int values[CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1] = {0};
    for (int i = 0; i < (int)CUDLI_COUNT_OF(values); i++) {
        cudaError_t status = cudli_rt_table->FuncGetAttribute(&values[i], i, function);
        /* A driver before 11.8 knows no clusters, for which 0 is the true answer. */
        if (status != cudaSuccess && i < CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)
            return status;
    }
    *out = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)values[CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .constSizeBytes = (size_t)values[CUDL_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
        .localSizeBytes = (size_t)values[CUDL_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .maxThreadsPerBlock = values[CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = values[CUDL_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion = values[CUDL_FUNC_ATTRIBUTE_PTX_VERSION],
        .binaryVersion = values[CUDL_FUNC_ATTRIBUTE_BINARY_VERSION],
        .cacheModeCA = values[CUDL_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .maxDynamicSharedSizeBytes = values[CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = values[CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
        .clusterDimMustBeSet = values[CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
        .requiredClusterWidth = values[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
        .requiredClusterHeight = values[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
        .requiredClusterDepth = values[CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
        .clusterSchedulingPolicyPreference =
            values[CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
        .nonPortableClusterSizeAllowed =
            values[CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED],
    };
    return cudaSuccess;
}

cudaError_t cudli_rt_function_name(const char **name, const void *kernel)
{
    if (!name)
        return cudaErrorInvalidValue;
    const struct cudli_rt_symbol *symbol = cudli_rt_find_symbol(kernel, true);
    if (symbol) {
        *name = symbol->name;
        return cudaSuccess;
    }
    if (!cudli_rt_driver_is_12)
        return cudaErrorInvalidResourceHandle;
    return cudli_rt_table->KernelGetName(name, (cudl_library_kernel)kernel);
}

cudaError_t cudli_rt_function_parameter(const void *kernel, size_t index, size_t *offset,
                                        size_t *size)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(cudli_rt_function_of(kernel, &function));
    return cudli_rt_table->FuncGetParamInfo(function, index, offset, size);
}

cudaError_t cudli_rt_set_function_attribute(const void *kernel, int attribute, int value)
{
    if (attribute < CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return cudaErrorInvalidValue;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(cudli_rt_function_of(kernel, &function));
    return cudli_rt_table->FuncSetAttribute(function, attribute, value);
}

cudaError_t cudli_rt_set_kernel_attribute(cudaKernel_t kernel, int attribute, int value, int device)
{
    if (attribute < CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return cudaErrorInvalidValue;
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->KernelSetAttribute(attribute, value, kernel, device);
    cudl_context before = cudli_rt_current_context();
    struct cudli_rt_thread thread = cudli_rt_thread;
    cudaError_t status = cudli_rt_enter_device(device);
    if (status == cudaSuccess)
        status = cudli_rt_set_function_attribute(kernel, attribute, value);
    cudli_rt_table->CtxSetCurrent(before);
    cudli_rt_thread = thread;
    return status;
}

/* For two calls, CUDA 12 has another code for a pointer that is no kernel. */
static cudaError_t function_to_configure(const void *kernel, cudl_function *function)
{
    cudaError_t status = cudli_rt_function_of(kernel, function);
    bool renamed = status == cudaErrorInvalidResourceHandle && cudli_rt_release.version < 13000;
    return renamed ? cudaErrorInvalidDeviceFunction : status;
}

cudaError_t cudli_rt_set_function_cache(const void *kernel, int config)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(function_to_configure(kernel, &function));
    return cudli_rt_table->FuncSetCacheConfig(function, config);
}

cudaError_t cudli_rt_set_function_banks(const void *kernel, int config)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(function_to_configure(kernel, &function));
    return cudli_rt_table->FuncSetSharedMemConfig(function, config);
}

cudaError_t cudli_rt_active_blocks(int *blocks, const void *kernel, int block_size,
                                   size_t shared_bytes, unsigned flags)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(cudli_rt_function_of(kernel, &function));
    return cudli_rt_table->OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, function, block_size, shared_bytes, flags);
}

cudaError_t cudli_rt_available_shared_memory(size_t *bytes, const void *kernel, int blocks,
                                             int block_size)
{
    if (kernel && cudli_rt_release.version >= 13000 && (blocks <= 0 || block_size <= 0))
        return cudaErrorInvalidValue;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(cudli_rt_function_of(kernel, &function));
    return cudli_rt_table->OccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks,
                                                                 block_size);
}

static cudaError_t locate_variable(const void *symbol, struct cudli_rt_location *location)
{
    bool known;
    cudaError_t status = cudli_rt_locate(symbol, false, &known, location);
    return known && status != cudaErrorSymbolNotFound ? status : cudaErrorInvalidSymbol;
}

cudaError_t cudli_rt_symbol_address(void **address, const void *symbol)
{
    struct cudli_rt_location location;
    CUDLI_RETURN_ON_ERROR(locate_variable(symbol, &location));
    if (!address)
        return cudaErrorInvalidValue;
    *address = location.address;
    return cudaSuccess;
}

cudaError_t cudli_rt_symbol_size(size_t *size, const void *symbol)
{
    struct cudli_rt_location location;
    CUDLI_RETURN_ON_ERROR(locate_variable(symbol, &location));
    if (!size)
        return cudaErrorInvalidValue;
    *size = location.size;
    return cudaSuccess;
}

cudaError_t cudli_rt_symbol_range(const void *symbol, size_t offset, size_t bytes, int kind,
                                  int host_kind, void **address)
{
    struct cudli_rt_location location;
    CUDLI_RETURN_ON_ERROR(locate_variable(symbol, &location));
    if (offset > location.size || bytes > location.size - offset)
        return cudaErrorInvalidValue;
    if (kind != host_kind && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    *address = (char *)location.address + offset;
    return cudaSuccess;
}
