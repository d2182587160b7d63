#include "region.h"

#include <limits.h>

cudl_status cudl_memory_upload(cudl_device_ptr to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(from));
    return CUDLI_CALL(MemcpyHtoD_v2, (to, from, bytes), "copy %zu bytes to %#llx", bytes, to);
}

cudl_status cudl_memory_upload_async(cudl_device_ptr to, const void *from, size_t bytes,
                                     cudl_stream stream)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(from));
    return CUDLI_CALL(MemcpyHtoDAsync_v2, (to, from, bytes, stream), "copy %zu bytes to %#llx",
                      bytes, to);
}

cudl_status cudl_memory_download(void *to, cudl_device_ptr from, size_t bytes)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(to));
    return CUDLI_CALL(MemcpyDtoH_v2, (to, from, bytes), "copy %zu bytes from %#llx", bytes, from);
}

cudl_status cudl_memory_download_async(void *to, cudl_device_ptr from, size_t bytes,
                                       cudl_stream stream)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(to));
    return CUDLI_CALL(MemcpyDtoHAsync_v2, (to, from, bytes, stream), "copy %zu bytes from %#llx",
                      bytes, from);
}

/* A NULL `stream` means the synchronous call. */
static cudl_status copy_row(const char *call, cudl_device_ptr to, cudl_device_ptr from,
                            size_t bytes, const cudl_stream *stream)
{
    if (bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, to));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, from));
    if (stream)
        return CUDLI_CALL_AS(call, MemcpyAsync, (to, from, bytes, *stream),
                             "copy %zu bytes from %#llx to %#llx", bytes, from, to);
    return CUDLI_CALL_AS(call, Memcpy, (to, from, bytes), "copy %zu bytes from %#llx to %#llx",
                         bytes, from, to);
}

cudl_status cudl_memory_copy(cudl_device_ptr to, cudl_device_ptr from, size_t bytes)
{
    return copy_row(__func__, to, from, bytes, NULL);
}

cudl_status cudl_memory_copy_async(cudl_device_ptr to, cudl_device_ptr from, size_t bytes,
                                   cudl_stream stream)
{
    return copy_row(__func__, to, from, bytes, &stream);
}

static cudl_device_ptr start_of(const struct cudli_copy_end *end)
{
    return end->host ? (uintptr_t)end->host : end->device;
}

static cudl_status settle_end(const char *call, const char *name, const struct cudli_copy3d *copy,
                              struct cudli_copy_end *end)
{
    if ((end->host != NULL) + (end->device != 0) + (end->array != NULL) != 1)
        return CUDLI_INVALID(call, "set exactly one of %s_host, %s_address and %s_array.", name,
                             name, name);
    end->type = end->host    ? CUDL_MEMORYTYPE_HOST
                : end->array ? CUDL_MEMORYTYPE_ARRAY
                             : CUDL_MEMORYTYPE_DEVICE;
    size_t right;
    size_t bottom;
    size_t back;
    if (__builtin_add_overflow(end->x_bytes, copy->width_bytes, &right) ||
        __builtin_add_overflow(end->y, copy->height, &bottom) ||
        __builtin_add_overflow(end->z, copy->depth, &back))
        return CUDLI_INVALID(call, "the origin of the \"%s\" end overflows.", name);
    if (end->array)
        return CUDL_SUCCESS;

    end->pitch = end->pitch ? end->pitch : right;
    end->height = end->height ? end->height : bottom;
    if (end->pitch < right)
        return CUDLI_INVALID(call, "%s_pitch is %zu, but the copy reaches byte %zu of a row.", name,
                             end->pitch, right);
    if (end->height < bottom)
        return CUDLI_INVALID(call, "%s_height is %zu, but the copy reaches row %zu of a slice.",
                             name, end->height, bottom);
    if (cudli_box_overflows(start_of(end), end->pitch, end->height, back))
        return CUDLI_INVALID(call, "the \"%s\" end overflows the address space.", name);
    return CUDL_SUCCESS;
}

#define END(region, side)                                                                   \
    {                                                                                       \
        .host = (void *)(region).side##_host, .device = (region).side##_address,            \
        .array = (region).side##_array, .context = (region).side##_context,                 \
        .pitch = (region).side##_pitch, .height = (region).side##_height,                   \
        .x_bytes = (region).side##_x_bytes, .y = (region).side##_y, .z = (region).side##_z, \
    }

cudl_status cudli_copy_read(const char *call, const cudl_copy_region *region,
                            struct cudli_copy3d *copy)
{
    cudl_copy_region own;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, region));
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(call, cudli_sized_read(&own, sizeof own, region, "cudl_copy_region")));
    *copy = (struct cudli_copy3d){
        .to = END(own, to),
        .from = END(own, from),
        .width_bytes = own.width_bytes,
        .height = own.height ? own.height : 1,
        .depth = own.depth ? own.depth : 1,
    };
    if (copy->width_bytes == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(settle_end(call, "to", copy, &copy->to));
    return settle_end(call, "from", copy, &copy->from);
}

/* The driver leaves anything in the fields that an end's type does not use. */
#define FIELDS(side, end)                                                                        \
    .side##_host = (end).type == CUDL_MEMORYTYPE_HOST ? (end).host : NULL,                       \
    .side##_array = (end).type == CUDL_MEMORYTYPE_ARRAY ? (end).array : NULL,                    \
    .side##_address =                                                                            \
        (end).type == CUDL_MEMORYTYPE_DEVICE || (end).type == CUDL_MEMORYTYPE_UNIFIED            \
            ? (end).device                                                                       \
            : 0,                                                                                 \
    .side##_pitch = (end).pitch, .side##_height = (end).height, .side##_x_bytes = (end).x_bytes, \
    .side##_y = (end).y, .side##_z = (end).z

cudl_copy_region cudli_copy_as_region(const struct cudli_copy3d *copy)
{
    return (cudl_copy_region){
        .width_bytes = copy->width_bytes,
        .height = copy->height,
        .depth = copy->depth,
        FIELDS(to, copy->to),
        FIELDS(from, copy->from),
    };
}

static cudl_device_ptr row_of(const struct cudli_copy_end *end, size_t y, size_t z)
{
    return start_of(end) + ((end->z + z) * end->height + end->y + y) * end->pitch + end->x_bytes;
}

static cudl_status copy_row_by_row(const char *call, const struct cudli_copy3d *copy,
                                   const cudl_stream *stream)
{
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            CUDLI_RETURN_ON_ERROR(copy_row(call, row_of(&copy->to, y, z), row_of(&copy->from, y, z),
                                           copy->width_bytes, stream));
    return CUDL_SUCCESS;
}

#define COPY_BOX(member, arguments)                                                    \
    CUDLI_CALL_AS(call, member, arguments, "copy %zu bytes by %zu rows by %zu slices", \
                  copy.width_bytes, copy.height, copy.depth)

static cudl_status copy_region(const char *call, const cudl_copy_region *region,
                               const cudl_stream *stream)
{
    struct cudli_copy3d copy;
    CUDLI_RETURN_ON_ERROR(cudli_copy_read(call, region, &copy));
    if (copy.width_bytes == 0)
        return CUDL_SUCCESS;

    /* The driver takes only pitches below 2 GiB. Memory holds few rows that are further apart. */
    if (!copy.to.array && !copy.from.array &&
        (copy.to.pitch > INT_MAX || copy.from.pitch > INT_MAX))
        return copy_row_by_row(call, &copy, stream);
    if (!copy.to.context && !copy.from.context)
        return stream ? COPY_BOX(Memcpy3DAsync_v2, (&copy, *stream))
                      : COPY_BOX(Memcpy3D_v2, (&copy));

    cudl_context current;
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(call, cudl_context_get_current(&current)));
    copy.to.context = copy.to.context ? copy.to.context : current;
    copy.from.context = copy.from.context ? copy.from.context : current;
    return stream ? COPY_BOX(Memcpy3DPeerAsync, (&copy, *stream)) : COPY_BOX(Memcpy3DPeer, (&copy));
}

cudl_status cudl_memory_copy_region(const cudl_copy_region *region)
{
    return copy_region(__func__, region, NULL);
}

cudl_status cudl_memory_copy_region_async(const cudl_copy_region *region, cudl_stream stream)
{
    return copy_region(__func__, region, &stream);
}
