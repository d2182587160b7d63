/* Allocates, frees and describes CUDA arrays. */
#include "calls.h"
#include "formats.h"

cudaError_t cudli_rt_allocate_array_3d(cudl_array *array,
                                       const struct cudaChannelFormatDesc *format,
                                       struct cudaExtent extent, unsigned flags)
{
    struct cudli_array3d shape;
    if (!array)
        return cudaErrorInvalidValue;
    *array = NULL;
    if (!extent.width)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_shape(format, extent, flags, &shape));
    return cudli_rt_table->Array3DCreate_v2(array, &shape);
}

cudaError_t cudli_rt_allocate_array(cudl_array *array, const struct cudaChannelFormatDesc *format,
                                    size_t width, size_t height, unsigned flags)
{
    return cudli_rt_allocate_array_3d(array, format, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t cudli_rt_allocate_mipmap(cudl_mipmapped_array *mipmap,
                                     const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent extent, unsigned levels, unsigned flags)
{
    struct cudli_array3d shape;
    if (!mipmap)
        return cudaErrorInvalidValue;
    *mipmap = NULL;
    if (!extent.width)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_shape(format, extent, flags, &shape));
    return cudli_rt_table->MipmappedArrayCreate(mipmap, &shape, levels);
}

cudaError_t cudli_rt_free_array(cudl_array array)
{
    return array ? cudli_rt_table->ArrayDestroy(array) : cudaSuccess;
}

cudaError_t cudli_rt_free_mipmap(cudl_mipmapped_array mipmap)
{
    return mipmap ? cudli_rt_table->MipmappedArrayDestroy(mipmap) : cudaSuccess;
}

cudaError_t cudli_rt_array_info(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                                unsigned *flags, cudl_array array)
{
    struct cudli_array3d shape;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->Array3DGetDescriptor_v2(&shape, array));
    if (extent)
        *extent = (struct cudaExtent){shape.width, shape.height, shape.depth};
    if (flags)
        *flags = shape.flags;
    return format ? cudli_rt_restore_format(shape.format, shape.channels, format) : cudaSuccess;
}

cudaError_t cudli_rt_array_channels(struct cudaChannelFormatDesc *format, cudl_array array)
{
    return format ? cudli_rt_array_info(format, NULL, NULL, array) : cudaErrorInvalidValue;
}

cudaError_t cudli_rt_linear_texture_width(size_t *width, const struct cudaChannelFormatDesc *given,
                                          int device)
{
    int format;
    unsigned channels;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_format(given, &format, &channels));
    return cudli_rt_table->DeviceGetTexture1DLinearMaxWidth(width, format, channels, device);
}
