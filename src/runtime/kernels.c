/* Launching the kernels that a program registered with libcudart, and their attributes. */
#include "runtime/call.h"

#include "base/sized.h"

static cudl_dim3 with_defaults(cudl_dim3 extents)
{
    return (cudl_dim3){extents.x, extents.y ? extents.y : 1, extents.z ? extents.z : 1};
}

static cudl_status about_kernel(cudl_status status, const void *kernel)
{
    if (status != CUDL_ERROR_INVALID_HANDLE)
        return status;
    return cudli_fail(status,
                      "%s This libcudart may not know the kernel at %p: that must be linked with "
                      "the same shared copy (`nvcc -cudart shared`).",
                      cudl_last_error(), kernel);
}

cudl_status cudl_runtime_launch(const cudl_runtime *runtime,
                                const cudl_runtime_launch_config *config, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(config));
    cudl_runtime_launch_config own;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&own, sizeof own, config, "cudl_runtime_launch_config"));
    const void *kernel = own.kernel;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(kernel));
    if (own.flags & ~(unsigned)CUDL_LAUNCH_COOPERATIVE || own.reserved)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the launch has an unknown flag.",
                          __func__);
    /* NVIDIA's libcudart would silently keep only the low 32 bits. */
    if (own.shared_bytes > UINT32_MAX)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: no device has %zu bytes of shared memory.",
                          __func__, own.shared_bytes);
    cudl_dim3 grid = with_defaults(own.grid);
    cudl_dim3 block = with_defaults(own.block);
    cudl_status status =
        own.flags & CUDL_LAUNCH_COOPERATIVE
            ? CUDLI_RUNTIME_CALL(runtime, LaunchCooperativeKernel,
                                 (kernel, grid, block, own.arguments, own.shared_bytes, stream))
            : CUDLI_RUNTIME_CALL(runtime, LaunchKernel,
                                 (kernel, grid, block, own.arguments, own.shared_bytes, stream));
    if (status == CUDL_SUCCESS)
        return status;
    cudli_set_error("%s It had %u x %u x %u blocks of %u x %u x %u threads, and %zu bytes of "
                    "dynamic shared memory.",
                    cudl_last_error(), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                    own.shared_bytes);
    return about_kernel(status, kernel);
}

/* After the cluster attributes, libcudart numbers its attributes differently from the driver. */
static cudl_status check_attribute(const char *caller, cudl_function_attribute attribute,
                                   cudl_function_attribute last)
{
    if ((unsigned)attribute <= (unsigned)last)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                      "%s: with this libcudart it takes attributes 0 to %d, and not %d.", caller,
                      (int)last, (int)attribute);
}

cudl_status cudl_runtime_function_get_attribute(const cudl_runtime *runtime, const void *kernel,
                                                cudl_function_attribute attribute, int *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(value));
    *value = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(kernel));
    cudl_function_attribute last = runtime->major >= 12
                                       ? CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
                                       : CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    CUDLI_RETURN_ON_ERROR(check_attribute(__func__, attribute, last));
    struct cudli_runtime_function all = {0};
    CUDLI_RETURN_ON_ERROR(
        about_kernel(CUDLI_RUNTIME_CALL(runtime, FuncGetAttributes, (&all, kernel)), kernel));
    const int values[] = {
        [CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.max_threads,
        [CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.shared_bytes,
        [CUDL_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constant_bytes,
        [CUDL_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.local_bytes,
        [CUDL_FUNC_ATTRIBUTE_NUM_REGS] = all.registers,
        [CUDL_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptx_version,
        [CUDL_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binary_version,
        [CUDL_FUNC_ATTRIBUTE_CACHE_MODE_CA] = all.caches_in_l1,
        [CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.max_dynamic_shared,
        [CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.carveout,
        [CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = all.needs_cluster,
        [CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = all.cluster_width,
        [CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = all.cluster_height,
        [CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = all.cluster_depth,
        [CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = all.large_clusters,
        [CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = all.cluster_policy,
    };
    *value = values[attribute];
    return CUDL_SUCCESS;
}

cudl_status cudl_runtime_function_set_attribute(const cudl_runtime *runtime, const void *kernel,
                                                cudl_function_attribute attribute, int value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(kernel));
    CUDLI_RETURN_ON_ERROR(check_attribute(
        __func__, attribute, CUDL_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE));
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, FuncSetAttribute, (kernel, attribute, value));
    if (status != CUDL_SUCCESS)
        cudli_set_error("%s It was to set attribute %d to %d.", cudl_last_error(), (int)attribute,
                        value);
    return about_kernel(status, kernel);
}

cudl_status cudl_runtime_function_set_cache_preference(const cudl_runtime *runtime,
                                                       const void *kernel,
                                                       cudl_l1_preference preference)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(kernel));
    return about_kernel(CUDLI_RUNTIME_CALL(runtime, FuncSetCacheConfig, (kernel, preference)),
                        kernel);
}
