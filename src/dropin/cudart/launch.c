/* Kernel launches, and the configurations that <<<>>> hands to them. */
#include "calls.h"
#include "images.h"

#include <cuda.h>
#include <stdlib.h>

/*
 * <<<>>> pushes its configuration, evaluates the kernel's arguments, and pops it again. An argument
 * may launch kernels of its own, so the configurations form a stack.
 */
struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    struct configuration *below;
};

/* The bottom entry needs no allocation, and is nearly always the only one. */
static _Thread_local struct {
    struct configuration bottom, *top;
} stack;

unsigned cudli_rt_push_configuration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    struct configuration *top = stack.top ? malloc(sizeof *top) : &stack.bottom;
    if (!top) {
        cudli_rt_thread.last_error = cudaErrorMemoryAllocation;
        return cudaErrorMemoryAllocation;
    }
    *top = (struct configuration){grid, block, shared_bytes, stream, stack.top};
    stack.top = top;
    return cudaSuccess;
}

cudaError_t cudli_rt_pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream)
{
    struct configuration *top = stack.top;
    if (!top)
        return cudaErrorMissingConfiguration;
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *(cudaStream_t *)stream = top->stream;
    stack.top = top->below;
    if (top != &stack.bottom)
        free(top);
    return cudaSuccess;
}

/* The driver's count has 32 bits. A larger one must stay too large, and not wrap to a small one. */
static unsigned narrow(size_t shared_bytes)
{
    return shared_bytes > INT32_MAX ? INT32_MAX : (unsigned)shared_bytes;
}

static bool fits(dim3 size, int first_attribute)
{
    const unsigned extents[] = {size.x, size.y, size.z};
    for (int i = 0; i < 3; i++) {
        int most = 0;
        cudli_rt_table->DeviceGetAttribute(&most, first_attribute + i, cudli_rt_thread.device);
        if (extents[i] == 0 || extents[i] > (unsigned)most)
            return false;
    }
    return true;
}

/* CUDA 12 has a code of its own for a grid or block that no kernel can have. CUDA 13 does not. */
static cudaError_t explain_shape(cudaError_t status, dim3 grid, dim3 block)
{
    if (status != cudaErrorInvalidValue || cudli_rt_release.version >= 13000)
        return status;
    int most = 0;
    cudli_rt_table->DeviceGetAttribute(&most, CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                       cudli_rt_thread.device);
    bool valid = fits(grid, CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
                 fits(block, CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
                 block.x * block.y * block.z <= (unsigned)most;
    return valid ? status : cudaErrorInvalidConfiguration;
}

/* CUDA 13 also launches a cudaFunction_t. A driver from 12.0 checks such a handle itself. */
static cudaError_t function_to_launch(const void *kernel, cudl_function *function)
{
    cudaError_t status = cudli_rt_function_of(kernel, function);
    if (status != cudaErrorInvalidResourceHandle || cudli_rt_release.version < 13000)
        return status;
    *function = (cudl_function)kernel;
    return cudli_rt_driver_is_12 || cudli_rt_host_of_function(*function) ? cudaSuccess : status;
}

cudaError_t cudli_rt_launch(const void *kernel, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(function_to_launch(kernel, &function));
    cudaError_t status =
        cudli_rt_table->LaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                     narrow(shared_bytes), stream, arguments, NULL);
    return explain_shape(status, grid, block);
}

cudaError_t cudli_rt_launch_cooperative(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(function_to_launch(kernel, &function));
    cudaError_t status =
        cudli_rt_table->LaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                                block.z, narrow(shared_bytes), stream, arguments);
    return explain_shape(status, grid, block);
}

static cudaError_t convert_launch(const cudaLaunchConfig_t *given, const void *kernel,
                                  struct cudli_launch_config *config, cudl_function *function)
{
    if (!given)
        return cudaErrorInvalidValue;
    *config = (struct cudli_launch_config){
        .grid = given->gridDim,
        .block = given->blockDim,
        .shared_bytes = narrow(given->dynamicSmemBytes),
        .stream = given->stream,
        .attributes = given->attrs,
        .attribute_count = given->numAttrs,
    };
    return function_to_launch(kernel, function);
}

cudaError_t cudli_rt_launch_with_attributes(const cudaLaunchConfig_t *given, const void *kernel,
                                            void **arguments, cudaStream_t default_stream)
{
    struct cudli_launch_config config;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(convert_launch(given, kernel, &config, &function));
    if (!config.stream)
        config.stream = default_stream;
    cudaError_t status = cudli_rt_table->LaunchKernelEx(&config, function, arguments, NULL);
    return explain_shape(status, config.grid, config.block);
}

cudaError_t cudli_rt_active_clusters(int *count, const void *kernel,
                                     const cudaLaunchConfig_t *given)
{
    struct cudli_launch_config config;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(convert_launch(given, kernel, &config, &function));
    return cudli_rt_table->OccupancyMaxActiveClusters(count, function, &config);
}

cudaError_t cudli_rt_largest_cluster(int *size, const void *kernel, const cudaLaunchConfig_t *given)
{
    struct cudli_launch_config config;
    cudl_function function;
    CUDLI_RETURN_ON_ERROR(convert_launch(given, kernel, &config, &function));
    return cudli_rt_table->OccupancyMaxPotentialClusterSize(size, function, &config);
}

/* Leaves the context of the launch's stream current, since the kernel is looked up there. */
static cudaError_t convert_device_launch(const struct cudaLaunchParams *given,
                                         CUDA_LAUNCH_PARAMS *launch)
{
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->StreamGetCtx(given->stream, &context));
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->CtxSetCurrent(context));
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_context());
    *launch = (CUDA_LAUNCH_PARAMS){
        .gridDimX = given->gridDim.x,
        .gridDimY = given->gridDim.y,
        .gridDimZ = given->gridDim.z,
        .blockDimX = given->blockDim.x,
        .blockDimY = given->blockDim.y,
        .blockDimZ = given->blockDim.z,
        .sharedMemBytes = narrow(given->sharedMem),
        .hStream = given->stream,
        .kernelParams = given->args,
    };
    return function_to_launch(given->func, &launch->function);
}

cudaError_t cudli_rt_launch_on_devices(const struct cudaLaunchParams *given, unsigned count,
                                       unsigned flags)
{
    if (!given || count == 0 || count > (unsigned)cudli_rt_devices_count)
        return cudaErrorInvalidValue;
    CUDA_LAUNCH_PARAMS *launches = calloc(count, sizeof *launches);
    if (!launches)
        return cudaErrorMemoryAllocation;
    cudl_context before = cudli_rt_current_context();
    struct cudli_rt_thread thread = cudli_rt_thread;
    cudaError_t status = cudaSuccess;
    for (unsigned i = 0; i < count && status == cudaSuccess; i++)
        status = convert_device_launch(&given[i], &launches[i]);
    cudli_rt_table->CtxSetCurrent(before);
    cudli_rt_thread = thread;
    if (status == cudaSuccess)
        status = cudli_rt_table->LaunchCooperativeKernelMultiDevice(launches, count, flags);
    free(launches);
    return status;
}
