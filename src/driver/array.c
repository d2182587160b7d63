#include "allocation.h"
#include "element.h"

cudl_status cudli_element_settle(const char *call, cudl_array_format *format, unsigned *channels)
{
    *format = *format ? *format : CUDL_AD_FORMAT_FLOAT;
    *channels = *channels ? *channels : 1;
    if (*channels == 3 || *channels > 4)
        return CUDLI_INVALID(call, "channels is %u. It must be 1, 2 or 4.", *channels);
    return CUDL_SUCCESS;
}

static cudl_status read_shape(const char *call, const cudl_array_shape *shape,
                              struct cudli_array3d *layout)
{
    cudl_array_shape own;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, shape));
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(call, cudli_sized_read(&own, sizeof own, shape, "cudl_array_shape")));
    CUDLI_RETURN_ON_ERROR(cudli_element_settle(call, &own.format, &own.channels));
    if (own.reserved)
        return CUDLI_INVALID(call, "the shape's reserved field must be 0.");
    *layout = (struct cudli_array3d){own.width,       own.height,   own.depth,
                                     (int)own.format, own.channels, own.flags};
    return CUDL_SUCCESS;
}

cudl_status cudl_array_create(const cudl_array_shape *shape, cudl_array *array)
{
    struct cudli_array3d layout;
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(array, NULL));
    CUDLI_RETURN_ON_ERROR(read_shape(__func__, shape, &layout));
    return cudli_hint_at_free_memory(
        CUDLI_CALL(Array3DCreate_v2, (array, &layout),
                   "create an array of %zux%zux%zu elements of format %d with flags %#x",
                   layout.width, layout.height, layout.depth, layout.format, layout.flags));
}

cudl_status cudl_array_destroy(cudl_array array)
{
    if (!array)
        return CUDL_SUCCESS;
    return CUDLI_CALL(ArrayDestroy, (array), "destroy array %p", (void *)array);
}

cudl_status cudl_array_get_shape(cudl_array array, cudl_array_shape *shape)
{
    struct cudli_array3d layout = {0};
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(shape, "cudl_array_shape")));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(array));
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(Array3DGetDescriptor_v2, (&layout, array), "describe array %p", (void *)array));
    cudl_array_shape own = {
        .width = layout.width,
        .height = layout.height,
        .depth = layout.depth,
        .format = layout.format,
        .channels = layout.channels,
        .flags = layout.flags,
    };
    cudli_sized_write(shape, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_mipmap_create(const cudl_array_shape *shape, unsigned int levels,
                               cudl_mipmapped_array *mipmap)
{
    struct cudli_array3d layout;
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(mipmap, NULL));
    CUDLI_RETURN_ON_ERROR(read_shape(__func__, shape, &layout));
    return cudli_hint_at_free_memory(
        CUDLI_CALL(MipmappedArrayCreate, (mipmap, &layout, levels),
                   "create %u levels from %zux%zux%zu elements of format %d", levels, layout.width,
                   layout.height, layout.depth, layout.format));
}

cudl_status cudl_mipmap_destroy(cudl_mipmapped_array mipmap)
{
    if (!mipmap)
        return CUDL_SUCCESS;
    return CUDLI_CALL(MipmappedArrayDestroy, (mipmap), "destroy mipmap %p", (void *)mipmap);
}

cudl_status cudl_mipmap_get_level(cudl_mipmapped_array mipmap, unsigned int level,
                                  cudl_array *array)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(array, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(mipmap));
    return CUDLI_CALL(MipmappedArrayGetLevel, (array, mipmap, level), "get level %u of mipmap %p",
                      level, (void *)mipmap);
}
