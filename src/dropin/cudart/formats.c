/* The table of formats that the runtime and the driver both have. */
#include "formats.h"

#include "calls.h"

static const struct format {
    unsigned char kind;        /* cudaChannelFormatKind */
    unsigned char driver;      /* CUarray_format */
    unsigned char bits;        /* of each channel */
    unsigned char channels;    /* 0 if the format comes with 1, 2 or 4 */
    unsigned char block_bytes; /* of 4 by 4 texels, if the format is compressed */
} formats[] = {
    {cudaChannelFormatKindSigned, CUDL_AD_FORMAT_SIGNED_INT8, 8, 0, 0},
    {cudaChannelFormatKindSigned, CUDL_AD_FORMAT_SIGNED_INT16, 16, 0, 0},
    {cudaChannelFormatKindSigned, CUDL_AD_FORMAT_SIGNED_INT32, 32, 0, 0},
    {cudaChannelFormatKindUnsigned, CUDL_AD_FORMAT_UNSIGNED_INT8, 8, 0, 0},
    {cudaChannelFormatKindUnsigned, CUDL_AD_FORMAT_UNSIGNED_INT16, 16, 0, 0},
    {cudaChannelFormatKindUnsigned, CUDL_AD_FORMAT_UNSIGNED_INT32, 32, 0, 0},
    {cudaChannelFormatKindFloat, CUDL_AD_FORMAT_HALF, 16, 0, 0},
    {cudaChannelFormatKindFloat, CUDL_AD_FORMAT_FLOAT, 32, 0, 0},
    {4, CUDL_AD_FORMAT_NV12, 8, 3, 0},
    {5, CUDL_AD_FORMAT_UNORM_INT8X1, 8, 1, 0},
    {6, CUDL_AD_FORMAT_UNORM_INT8X2, 8, 2, 0},
    {7, CUDL_AD_FORMAT_UNORM_INT8X4, 8, 4, 0},
    {8, CUDL_AD_FORMAT_UNORM_INT16X1, 16, 1, 0},
    {9, CUDL_AD_FORMAT_UNORM_INT16X2, 16, 2, 0},
    {10, CUDL_AD_FORMAT_UNORM_INT16X4, 16, 4, 0},
    {11, CUDL_AD_FORMAT_SNORM_INT8X1, 8, 1, 0},
    {12, CUDL_AD_FORMAT_SNORM_INT8X2, 8, 2, 0},
    {13, CUDL_AD_FORMAT_SNORM_INT8X4, 8, 4, 0},
    {14, CUDL_AD_FORMAT_SNORM_INT16X1, 16, 1, 0},
    {15, CUDL_AD_FORMAT_SNORM_INT16X2, 16, 2, 0},
    {16, CUDL_AD_FORMAT_SNORM_INT16X4, 16, 4, 0},
    {17, CUDL_AD_FORMAT_BC1_UNORM, 8, 4, 8},
    {18, CUDL_AD_FORMAT_BC1_UNORM_SRGB, 8, 4, 8},
    {19, CUDL_AD_FORMAT_BC2_UNORM, 8, 4, 16},
    {20, CUDL_AD_FORMAT_BC2_UNORM_SRGB, 8, 4, 16},
    {21, CUDL_AD_FORMAT_BC3_UNORM, 8, 4, 16},
    {22, CUDL_AD_FORMAT_BC3_UNORM_SRGB, 8, 4, 16},
    {23, CUDL_AD_FORMAT_BC4_UNORM, 8, 1, 8},
    {24, CUDL_AD_FORMAT_BC4_SNORM, 8, 1, 8},
    {25, CUDL_AD_FORMAT_BC5_UNORM, 8, 2, 16},
    {26, CUDL_AD_FORMAT_BC5_SNORM, 8, 2, 16},
    {27, CUDL_AD_FORMAT_BC6H_UF16, 16, 3, 16},
    {28, CUDL_AD_FORMAT_BC6H_SF16, 16, 3, 16},
    {29, CUDL_AD_FORMAT_BC7_UNORM, 8, 4, 16},
    {30, CUDL_AD_FORMAT_BC7_UNORM_SRGB, 8, 4, 16},
    {31, CUDL_AD_FORMAT_UNORM_INT_101010_2, 10, 4, 0}, /* The last channel has 2 bits. */
};

struct cudaChannelFormatDesc cudli_rt_channels(int x, int y, int z, int w, int kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static struct cudaChannelFormatDesc describe(const struct format *format, unsigned channels)
{
    int bits = format->bits;
    int last_bits = bits == 10 ? 2 : bits;
    return cudli_rt_channels(bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                             channels > 3 ? last_bits : 0, format->kind);
}

cudaError_t cudli_rt_convert_format(const struct cudaChannelFormatDesc *given, int *format,
                                    unsigned *channels)
{
    if (!given)
        return cudaErrorInvalidValue;
    *channels = 1U + (given->y != 0) + (given->z != 0) + (given->w != 0);
    for (const struct format *each = formats; each < formats + CUDLI_COUNT_OF(formats); each++) {
        struct cudaChannelFormatDesc own = describe(each, *channels);
        bool has_count = each->channels ? each->channels == *channels : *channels != 3;
        if (has_count && own.f == given->f && own.x == given->x && own.y == given->y &&
            own.z == given->z && own.w == given->w) {
            *format = each->driver;
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidChannelDescriptor;
}

static const struct format *find_format(int driver_format)
{
    for (size_t i = 0; i < CUDLI_COUNT_OF(formats); i++) {
        if (formats[i].driver == driver_format)
            return &formats[i];
    }
    return NULL;
}

cudaError_t cudli_rt_restore_format(int format, unsigned channels,
                                    struct cudaChannelFormatDesc *out)
{
    const struct format *found = find_format(format);
    if (!found)
        return cudaErrorInvalidChannelDescriptor;
    *out = describe(found, found->channels ? found->channels : channels);
    return cudaSuccess;
}

cudaError_t cudli_rt_convert_shape(const struct cudaChannelFormatDesc *format,
                                   struct cudaExtent extent, unsigned flags,
                                   struct cudli_array3d *shape)
{
    *shape = (struct cudli_array3d){extent.width, extent.height, extent.depth, .flags = flags};
    return cudli_rt_convert_format(format, &shape->format, &shape->channels);
}

cudaError_t cudli_rt_measure_array(cudl_array array, struct cudli_array3d *shape,
                                   struct cudli_rt_element *element)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->Array3DGetDescriptor_v2(shape, array));
    const struct format *format = find_format(shape->format);
    if (!format)
        return cudaErrorInvalidChannelDescriptor;
    unsigned channels = format->channels ? format->channels : shape->channels;
    *element = format->block_bytes
                   ? (struct cudli_rt_element){format->block_bytes, 4}
                   : (struct cudli_rt_element){(size_t)(format->bits / 8) * channels, 1};
    return cudaSuccess;
}
