/* Allocates, frees and describes linear memory. */
#include "calls.h"

cudaError_t cudli_rt_allocate(void **pointer, size_t bytes)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    cudl_device_ptr address = 0;
    cudaError_t status = bytes ? cudli_rt_table->MemAlloc_v2(&address, bytes) : cudaSuccess;
    *pointer = cudli_rt_pointer(address);
    return status;
}

cudaError_t cudli_rt_allocate_managed(void **pointer, size_t bytes, unsigned flags)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    cudl_device_ptr address = 0;
    cudaError_t status =
        bytes ? cudli_rt_table->MemAllocManaged(&address, bytes, flags) : cudaSuccess;
    *pointer = cudli_rt_pointer(address);
    return status;
}

cudaError_t cudli_rt_allocate_host(void **pointer, size_t bytes, unsigned flags)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    return bytes ? cudli_rt_table->MemHostAlloc(pointer, bytes, flags) : cudaSuccess;
}

cudaError_t cudli_rt_allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (!pointer || !pitch)
        return cudaErrorInvalidValue;
    cudl_device_ptr address = 0;
    cudaError_t status = cudaSuccess;
    *pitch = 0;
    if (width && height)
        status = cudli_rt_table->MemAllocPitch_v2(&address, pitch, width, height, 4);
    *pointer = cudli_rt_pointer(address);
    return status;
}

cudaError_t cudli_rt_allocate_3d(struct cudaPitchedPtr *block, struct cudaExtent extent)
{
    size_t rows;
    if (!block)
        return cudaErrorInvalidValue;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorMemoryAllocation;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_allocate_pitched(&block->ptr, &block->pitch, extent.width, rows));
    block->xsize = extent.width;
    block->ysize = extent.height;
    return cudaSuccess;
}

cudaError_t cudli_rt_free(void *pointer)
{
    return pointer ? cudli_rt_table->MemFree_v2(cudli_rt_address(pointer)) : cudaSuccess;
}

cudaError_t cudli_rt_free_host(void *pointer)
{
    return pointer ? cudli_rt_table->MemFreeHost(pointer) : cudaSuccess;
}

cudaError_t cudli_rt_pointer_attributes(struct cudaPointerAttributes *out, const void *pointer)
{
    if (!out)
        return cudaErrorInvalidValue;
    unsigned type = 0;
    unsigned managed = 0;
    int device = cudaInvalidDeviceId;
    cudl_device_ptr on_device = 0;
    void *on_host = NULL;
    int attributes[] = {
        CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE,    CUDL_POINTER_ATTRIBUTE_IS_MANAGED,
        CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CUDL_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CUDL_POINTER_ATTRIBUTE_HOST_POINTER,
    };
    void *values[] = {&type, &managed, &device, &on_device, &on_host};
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->PointerGetAttributes(
        CUDLI_COUNT_OF(attributes), attributes, values, cudli_rt_address(pointer)));
    out->type = managed ? cudaMemoryTypeManaged : (int)type;
    out->device = type ? device : cudaInvalidDeviceId;
    out->devicePointer = cudli_rt_pointer(on_device);
    out->hostPointer = on_host;
    return cudaSuccess;
}
