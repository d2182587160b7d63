#include "region.h"

static cudl_status check_element(const char *call, const cudl_fill_region *fill)
{
    unsigned size = fill->element_size;
    if (size != 1 && size != 2 && size != 4)
        return CUDLI_INVALID(call, "element_size is %u. It must be 1, 2 or 4.", size);
    if (size < 4 && fill->value >> 8 * size)
        return CUDLI_INVALID(call, "the value %#x does not fit in %u bits.", fill->value, 8 * size);
    if (fill->address % size != 0 || fill->pitch % size != 0)
        return CUDLI_INVALID(call, "the address %#llx and the pitch %zu must be multiples of %u.",
                             fill->address, fill->pitch, size);
    return CUDL_SUCCESS;
}

cudl_status cudli_fill_read(const char *call, const cudl_fill_region *region,
                            cudl_fill_region *fill)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, region));
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(call, cudli_sized_read(fill, sizeof *fill, region, "cudl_fill_region")));
    fill->element_size = fill->element_size ? fill->element_size : 1;
    CUDLI_RETURN_ON_ERROR(check_element(call, fill));

    size_t row_bytes;
    bool overflows = __builtin_mul_overflow(fill->width, (size_t)fill->element_size, &row_bytes);
    fill->height = fill->height ? fill->height : 1;
    fill->depth = fill->depth ? fill->depth : 1;
    fill->pitch = fill->pitch ? fill->pitch : row_bytes;
    fill->slice_height = fill->slice_height ? fill->slice_height : fill->height;
    if (overflows ||
        cudli_box_overflows(fill->address, fill->pitch, fill->slice_height, fill->depth))
        return CUDLI_INVALID(call, "the fill at %#llx overflows the address space.", fill->address);
    if (fill->pitch < row_bytes)
        return CUDLI_INVALID(call, "pitch is %zu, but a row has %zu bytes.", fill->pitch,
                             row_bytes);
    if (fill->slice_height < fill->height)
        return CUDLI_INVALID(call, "slice_height is %zu, but height is %zu.", fill->slice_height,
                             fill->height);
    if (fill->slice_height == fill->height) {
        fill->slice_height = fill->height *= fill->depth;
        fill->depth = 1;
    }
    return CUDL_SUCCESS;
}

/* Calls the synchronous `member` if `stream` is NULL, and else its asynchronous variant. */
#define SET(member, ...)                                                                           \
    (stream ? CUDLI_CALL_AS(call, member##Async, (__VA_ARGS__, *stream),                           \
                            "fill %zu by %zu elements at %#llx", fill->width, fill->height, start) \
            : CUDLI_CALL_AS(call, member##_v2, (__VA_ARGS__), "fill %zu by %zu elements at %#llx", \
                            fill->width, fill->height, start))

static cudl_status fill_slice(const char *call, const cudl_fill_region *fill, cudl_device_ptr start,
                              const cudl_stream *stream)
{
    bool gaps = fill->height > 1 && fill->pitch > fill->width * fill->element_size;
    size_t count = fill->width * fill->height;
    switch (fill->element_size) {
    case 1:
        return gaps ? SET(MemsetD2D8, start, fill->pitch, (uint8_t)fill->value, fill->width,
                          fill->height)
                    : SET(MemsetD8, start, (uint8_t)fill->value, count);
    case 2:
        return gaps ? SET(MemsetD2D16, start, fill->pitch, (uint16_t)fill->value, fill->width,
                          fill->height)
                    : SET(MemsetD16, start, (uint16_t)fill->value, count);
    default:
        return gaps ? SET(MemsetD2D32, start, fill->pitch, fill->value, fill->width, fill->height)
                    : SET(MemsetD32, start, fill->value, count);
    }
}

static cudl_status fill_region(const char *call, const cudl_fill_region *region,
                               const cudl_stream *stream)
{
    cudl_fill_region fill;
    CUDLI_RETURN_ON_ERROR(cudli_fill_read(call, region, &fill));
    for (size_t z = 0; fill.width > 0 && z < fill.depth; z++)
        CUDLI_RETURN_ON_ERROR(
            fill_slice(call, &fill, fill.address + z * fill.slice_height * fill.pitch, stream));
    return CUDL_SUCCESS;
}

static cudl_fill_region one_row(cudl_device_ptr address, uint32_t value, unsigned element_size,
                                size_t count)
{
    return (cudl_fill_region){.size = sizeof(cudl_fill_region),
                              .address = address,
                              .value = value,
                              .element_size = element_size,
                              .width = count};
}

cudl_status cudl_memory_fill(cudl_device_ptr address, uint32_t value, unsigned int element_size,
                             size_t count)
{
    cudl_fill_region row = one_row(address, value, element_size, count);
    return fill_region(__func__, &row, NULL);
}

cudl_status cudl_memory_fill_async(cudl_device_ptr address, uint32_t value,
                                   unsigned int element_size, size_t count, cudl_stream stream)
{
    cudl_fill_region row = one_row(address, value, element_size, count);
    return fill_region(__func__, &row, &stream);
}

cudl_status cudl_memory_fill_region(const cudl_fill_region *region)
{
    return fill_region(__func__, region, NULL);
}

cudl_status cudl_memory_fill_region_async(const cudl_fill_region *region, cudl_stream stream)
{
    return fill_region(__func__, region, &stream);
}
