/* Copies of boxes. The runtime counts an array's elements, where the driver counts bytes. */
#include "calls.h"
#include "copies.h"
#include "formats.h"

/*
 * The unit of a copy's width and positions: the element of its arrays, or with none a byte.
 * NVIDIA's library applies that unit to a position in linear memory too, although its manual says
 * bytes.
 */
static cudaError_t element_of(cudl_array from, cudl_array to, struct cudli_rt_element *element)
{
    struct cudli_array3d shape;
    *element = (struct cudli_rt_element){1, 1};
    if (from)
        CUDLI_RETURN_ON_ERROR(cudli_rt_measure_array(from, &shape, element));
    size_t from_bytes = element->bytes;
    if (to)
        CUDLI_RETURN_ON_ERROR(cudli_rt_measure_array(to, &shape, element));
    return from && from_bytes != element->bytes ? cudaErrorInvalidValue : cudaSuccess;
}

static size_t in_blocks(size_t count, struct cudli_rt_element element)
{
    return count / element.side + (count % element.side != 0);
}

static cudaError_t in_bytes(size_t count, struct cudli_rt_element element, size_t *bytes)
{
    bool overflow = __builtin_mul_overflow(in_blocks(count, element), element.bytes, bytes);
    return overflow ? cudaErrorInvalidValue : cudaSuccess;
}

static cudaError_t convert_end(struct cudli_copy_end *end, bool is_source,
                               const struct cudaMemcpy3DParms *given,
                               struct cudli_rt_element element)
{
    cudl_array array = is_source ? given->srcArray : given->dstArray;
    struct cudaPitchedPtr memory = is_source ? given->srcPtr : given->dstPtr;
    struct cudaPos position = is_source ? given->srcPos : given->dstPos;
    struct cudaExtent extent = given->extent;
    if (!array == !memory.ptr)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_set_end(end, is_source, given->kind, NULL, memory.ptr, memory.pitch));
    if (array) {
        /* NVIDIA's library overlooks a kind that calls the target array host memory. */
        if (is_source && end->type == CUDL_MEMORYTYPE_HOST)
            return cudaErrorInvalidValue;
        *end = (struct cudli_copy_end){.type = CUDL_MEMORYTYPE_ARRAY, .array = array};
    } else {
        bool several_rows = extent.height > 1 || extent.depth > 1;
        if ((several_rows && extent.width > memory.pitch) ||
            (extent.depth > 1 && extent.height > memory.ysize))
            return cudaErrorInvalidPitchValue;
        end->height = memory.ysize;
    }
    end->y = in_blocks(position.y, element);
    end->z = position.z;
    return in_bytes(position.x, element, &end->x_bytes);
}

cudaError_t cudli_rt_convert_copy(const struct cudaMemcpy3DParms *given, struct cudli_copy3d *copy)
{
    if (!given)
        return cudaErrorInvalidValue;
    struct cudli_rt_element element;
    CUDLI_RETURN_ON_ERROR(element_of(given->srcArray, given->dstArray, &element));
    CUDLI_RETURN_ON_ERROR(convert_end(&copy->from, true, given, element));
    CUDLI_RETURN_ON_ERROR(convert_end(&copy->to, false, given, element));
    copy->height = in_blocks(given->extent.height, element);
    copy->depth = given->extent.depth;
    return in_bytes(given->extent.width, element, &copy->width_bytes);
}

static cudl_array array_of(const struct cudli_copy_end *end)
{
    return end->type == CUDL_MEMORYTYPE_ARRAY ? end->array : NULL;
}

static struct cudaPitchedPtr memory_of(const struct cudli_copy_end *end)
{
    if (end->type == CUDL_MEMORYTYPE_ARRAY)
        return (struct cudaPitchedPtr){0};
    void *pointer = end->type == CUDL_MEMORYTYPE_HOST ? end->host : cudli_rt_pointer(end->device);
    return (struct cudaPitchedPtr){.ptr = pointer, .pitch = end->pitch, .ysize = end->height};
}

static struct cudaPos position_of(const struct cudli_copy_end *end, struct cudli_rt_element element)
{
    return (struct cudaPos){end->x_bytes / element.bytes * element.side, end->y * element.side,
                            end->z};
}

static int kind_of(const struct cudli_copy3d *copy)
{
    if (copy->from.type == CUDL_MEMORYTYPE_UNIFIED || copy->to.type == CUDL_MEMORYTYPE_UNIFIED)
        return cudaMemcpyDefault;
    bool to_host = copy->to.type == CUDL_MEMORYTYPE_HOST;
    if (copy->from.type == CUDL_MEMORYTYPE_HOST)
        return to_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    return to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

cudaError_t cudli_rt_restore_copy(const struct cudli_copy3d *copy, struct cudaMemcpy3DParms *out)
{
    struct cudli_rt_element element;
    CUDLI_RETURN_ON_ERROR(element_of(array_of(&copy->from), array_of(&copy->to), &element));
    *out = (struct cudaMemcpy3DParms){
        .srcArray = array_of(&copy->from),
        .srcPos = position_of(&copy->from, element),
        .srcPtr = memory_of(&copy->from),
        .dstArray = array_of(&copy->to),
        .dstPos = position_of(&copy->to, element),
        .dstPtr = memory_of(&copy->to),
        .extent = {copy->width_bytes / element.bytes * element.side, copy->height * element.side,
                   copy->depth},
        .kind = kind_of(copy),
    };
    return cudaSuccess;
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

cudaError_t cudli_rt_copy_3d(const struct cudaMemcpy3DParms *given, cudaStream_t stream, bool async)
{
    struct cudli_copy3d copy;
    if (given && is_empty(given->extent))
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_copy(given, &copy));
    return CUDLI_RT_ISSUE(stream, async, Memcpy3D_v2, Memcpy3DAsync_v2, &copy);
}

cudaError_t cudli_rt_copy_3d_peer(const struct cudaMemcpy3DPeerParms *given, cudaStream_t stream,
                                  bool async)
{
    if (!given)
        return cudaErrorInvalidValue;
    if (is_empty(given->extent))
        return cudaSuccess;
    const struct cudaMemcpy3DParms plain = {
        given->srcArray, given->srcPos, given->srcPtr, given->dstArray,
        given->dstPos,   given->dstPtr, given->extent, cudaMemcpyDeviceToDevice,
    };
    struct cudli_copy3d copy;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_copy(&plain, &copy));
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(given->srcDevice, &copy.from.context));
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(given->dstDevice, &copy.to.context));
    return CUDLI_RT_ISSUE(stream, async, Memcpy3DPeer, Memcpy3DPeerAsync, &copy);
}
