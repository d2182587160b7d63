/* cudaMemset in one, two and three dimensions. */
#include "calls.h"
#include "copies.h"

cudaError_t cudli_rt_fill(void *to, int value, size_t bytes, cudaStream_t stream, bool async)
{
    if (!bytes)
        return cudaSuccess;
    return CUDLI_RT_ISSUE(stream, async, MemsetD8_v2, MemsetD8Async, cudli_rt_address(to),
                          (unsigned char)value, bytes);
}

cudaError_t cudli_rt_fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                             cudaStream_t stream, bool async)
{
    if (!width || !height)
        return cudaSuccess;
    return CUDLI_RT_ISSUE(stream, async, MemsetD2D8_v2, MemsetD2D8Async, cudli_rt_address(to),
                          pitch, (unsigned char)value, width, height);
}

cudaError_t cudli_rt_fill_3d(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                             cudaStream_t stream, bool async)
{
    if (!extent.width || !extent.height || !extent.depth)
        return cudaSuccess;
    size_t rows;
    size_t slice_bytes;
    if (extent.height > to.ysize || (extent.depth > 1 && extent.width > to.pitch) ||
        __builtin_mul_overflow(extent.height, extent.depth, &rows) ||
        __builtin_mul_overflow(to.pitch, to.ysize, &slice_bytes))
        return cudaErrorInvalidValue;
    if (extent.depth == 1 || extent.height == to.ysize)
        return cudli_rt_fill_2d(to.ptr, to.pitch, value, extent.width, rows, stream, async);
    cudl_device_ptr slice = cudli_rt_address(to.ptr);
    for (size_t z = 0; z < extent.depth; z++, slice += slice_bytes)
        CUDLI_RETURN_ON_ERROR(cudli_rt_fill_2d(cudli_rt_pointer(slice), to.pitch, value,
                                               extent.width, extent.height, stream, async));
    return cudaSuccess;
}
