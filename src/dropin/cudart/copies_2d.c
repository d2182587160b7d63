/* Copies of rectangles, and the older calls that treat an array's rows as one run of bytes. */
#include "calls.h"
#include "copies.h"
#include "formats.h"

#include <cuda.h>

cudaError_t cudli_rt_set_end(struct cudli_copy_end *end, bool is_source, int kind, cudl_array array,
                             const void *pointer, size_t pitch)
{
    if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    bool on_host = kind == cudaMemcpyHostToHost ||
                   kind == (is_source ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
    if (array) {
        *end = (struct cudli_copy_end){.type = CUDL_MEMORYTYPE_ARRAY, .array = array};
        return on_host ? cudaErrorInvalidMemcpyDirection : cudaSuccess;
    }
    *end = (struct cudli_copy_end){.type = CUDL_MEMORYTYPE_HOST, .pitch = pitch};
    if (on_host) {
        end->host = (void *)pointer;
    } else {
        end->type = kind == cudaMemcpyDefault ? CUDL_MEMORYTYPE_UNIFIED : CUDL_MEMORYTYPE_DEVICE;
        end->device = cudli_rt_address(pointer);
    }
    return cudaSuccess;
}

/* One end of a copy as the caller names it: a place in an array, or linear memory. */
struct place {
    bool in_array;
    cudl_array array;
    size_t x_bytes, y;
    const void *pointer;
    size_t pitch;
};

static struct place in_array(cudl_array array, size_t x_bytes, size_t y)
{
    return (struct place){.in_array = true, .array = array, .x_bytes = x_bytes, .y = y};
}

static struct place in_memory(const void *pointer, size_t pitch)
{
    return (struct place){.pointer = pointer, .pitch = pitch};
}

static cudaError_t convert_end(const struct place *place, bool is_source, int kind,
                               struct cudli_copy_end *end)
{

    if (place->in_array && !place->array)
        return cudaErrorInvalidResourceHandle;
    return cudli_rt_set_end(end, is_source, kind, place->array, place->pointer, place->pitch);
}

static cudaError_t copy_rectangle(struct place to, struct place from, size_t width, size_t height,
                                  int kind, cudaStream_t stream, bool async)
{
    if (!width || !height)
        return cudaSuccess;
    if (height > 1 &&
        ((!to.in_array && width > to.pitch) || (!from.in_array && width > from.pitch)))
        return cudaErrorInvalidPitchValue;
    struct cudli_copy_end source;
    struct cudli_copy_end target;
    CUDLI_RETURN_ON_ERROR(convert_end(&from, true, kind, &source));
    CUDLI_RETURN_ON_ERROR(convert_end(&to, false, kind, &target));
    const CUDA_MEMCPY2D copy = {
        .srcXInBytes = from.x_bytes,
        .srcY = from.y,
        .srcMemoryType = (CUmemorytype)source.type,
        .srcHost = source.host,
        .srcDevice = source.device,
        .srcArray = source.array,
        .srcPitch = source.pitch,
        .dstXInBytes = to.x_bytes,
        .dstY = to.y,
        .dstMemoryType = (CUmemorytype)target.type,
        .dstHost = target.host,
        .dstDevice = target.device,
        .dstArray = target.array,
        .dstPitch = target.pitch,
        .WidthInBytes = width,
        .Height = height,
    };
    return CUDLI_RT_ISSUE(stream, async, Memcpy2DUnaligned_v2, Memcpy2DAsync_v2, &copy);
}

cudaError_t cudli_rt_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                             size_t width, size_t height, int kind, cudaStream_t stream, bool async)
{
    return copy_rectangle(in_memory(to, to_pitch), in_memory(from, from_pitch), width, height, kind,
                          stream, async);
}

cudaError_t cudli_rt_copy_2d_to_array(cudl_array to, size_t x, size_t y, const void *from,
                                      size_t pitch, size_t width, size_t height, int kind,
                                      cudaStream_t stream, bool async)
{
    return copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind, stream,
                          async);
}

cudaError_t cudli_rt_copy_2d_from_array(void *to, size_t pitch, cudl_array from, size_t x, size_t y,
                                        size_t width, size_t height, int kind, cudaStream_t stream,
                                        bool async)
{
    return copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind, stream,
                          async);
}

cudaError_t cudli_rt_copy_2d_between_arrays(cudl_array to, size_t to_x, size_t to_y,
                                            cudl_array from, size_t from_x, size_t from_y,
                                            size_t width, size_t height, int kind,
                                            cudaStream_t stream)
{
    return copy_rectangle(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height,
                          kind, stream, false);
}

/* The length of an array's rows, after checking that `bytes` from `place` on lie in the array. */
static cudaError_t measure_rows(const struct place *place, size_t bytes, size_t *row_bytes)
{
    *row_bytes = 0;
    if (!place->in_array)
        return cudaSuccess;
    struct cudli_array3d shape;
    struct cudli_rt_element element;
    CUDLI_RETURN_ON_ERROR(cudli_rt_measure_array(place->array, &shape, &element));
    size_t rows = shape.height ? (shape.height + element.side - 1) / element.side : 1;
    *row_bytes = (shape.width + element.side - 1) / element.side * element.bytes;
    bool inside = place->x_bytes < *row_bytes && place->y < rows &&
                  bytes <= (rows - place->y) * *row_bytes - place->x_bytes;
    return inside ? cudaSuccess : cudaErrorInvalidValue;
}

static void advance(struct place *place, size_t row_bytes, size_t bytes)
{
    if (place->in_array) {
        place->y += (place->x_bytes + bytes) / row_bytes;
        place->x_bytes = (place->x_bytes + bytes) % row_bytes;
    } else {
        place->pointer = cudli_rt_pointer(cudli_rt_address(place->pointer) + bytes);
    }
}

/* Copies piece by piece, each up to the nearest end of a row. Whole rows go as one rectangle. */
static cudaError_t copy_run(struct place to, struct place from, size_t bytes, int kind,
                            cudaStream_t stream, bool async)
{
    size_t to_row;
    size_t from_row;
    if (!bytes)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(measure_rows(&to, bytes, &to_row));
    CUDLI_RETURN_ON_ERROR(measure_rows(&from, bytes, &from_row));
    while (bytes) {
        size_t width = bytes;
        if (to.in_array && to_row - to.x_bytes < width)
            width = to_row - to.x_bytes;
        if (from.in_array && from_row - from.x_bytes < width)
            width = from_row - from.x_bytes;
        bool whole = (!to.in_array || width == to_row) && (!from.in_array || width == from_row);
        size_t height = whole ? bytes / width : 1;
        to.pitch = from.pitch = width;
        CUDLI_RETURN_ON_ERROR(copy_rectangle(to, from, width, height, kind, stream, async));
        advance(&to, to_row, width * height);
        advance(&from, from_row, width * height);
        bytes -= width * height;
    }
    return cudaSuccess;
}

cudaError_t cudli_rt_copy_to_array(cudl_array to, size_t x, size_t y, const void *from,
                                   size_t bytes, int kind, cudaStream_t stream, bool async)
{
    return copy_run(in_array(to, x, y), in_memory(from, 0), bytes, kind, stream, async);
}

cudaError_t cudli_rt_copy_from_array(void *to, cudl_array from, size_t x, size_t y, size_t bytes,
                                     int kind, cudaStream_t stream, bool async)
{
    return copy_run(in_memory(to, 0), in_array(from, x, y), bytes, kind, stream, async);
}

cudaError_t cudli_rt_copy_between_arrays(cudl_array to, size_t to_x, size_t to_y, cudl_array from,
                                         size_t from_x, size_t from_y, size_t bytes, int kind,
                                         cudaStream_t stream)
{
    return copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind, stream,
                    false);
}
