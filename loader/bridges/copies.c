/*
 * Bridges for batched copies. The copies of a batch may run in any order, so one ordinary
 * asynchronous copy for each conforms. The work lies in honouring when each source may be read.
 */
#include "bridges.h"

#include "abi/formats.h"

cudl_status cudli_require_batch_stream(size_t slot, cudl_stream stream, bool per_thread)
{
    if (!stream || stream == CUDL_STREAM_LEGACY)
        return cudli_reject(slot, "the NULL or legacy stream");
    return cudli_require_no_capture(stream, per_thread);
}

cudl_status cudli_require_batch_groups(size_t slot, size_t count, const size_t *starts,
                                       size_t group_count)
{
    bool valid = starts && group_count > 0 && starts[0] == 0 && starts[group_count - 1] < count;
    for (size_t i = 1; valid && i < group_count; i++)
        valid = starts[i] > starts[i - 1];
    return valid ? CUDL_SUCCESS
                 : cudli_reject(slot, "indices that do not rise from 0 to below the count");
}

struct batch {
    cudl_stream stream;
    bool per_thread;
    bool waited;    /* the stream's earlier work has finished */
    bool must_wait; /* the caller may free a source on return, and its copy may still be queued */
};

static cudl_status wait_for_stream(const struct batch *batch)
{
    return CUDLI_VARIANT(cudli_direct, StreamSynchronize, batch->per_thread)(batch->stream);
}

static bool is_pageable(cudl_device_ptr address)
{
    int type = 0;
    return cudli_direct.PointerGetAttribute(&type, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE, address) !=
           CUDL_SUCCESS;
}

/*
 * An ordinary copy reads pageable memory before it returns, perhaps ahead of the stream's earlier
 * work, and reads any other memory in stream order. Where the caller asked for the opposite, the
 * host has to wait. `source` is 0 for an array.
 */
static cudl_status honour_order(struct batch *batch, int order, cudl_device_ptr source)
{
    if (order == CUDL_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL && !batch->must_wait)
        batch->must_wait = !source || !is_pageable(source);
    if (order != CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM || batch->waited || !source ||
        !is_pageable(source))
        return CUDL_SUCCESS;
    batch->waited = true;
    return wait_for_stream(batch);
}

/* Waits even after a failure, since the copies before it may still read their sources. */
static cudl_status finish(const struct batch *batch, cudl_status status)
{
    cudl_status waited = batch->must_wait ? wait_for_stream(batch) : CUDL_SUCCESS;
    return status != CUDL_SUCCESS ? status : waited;
}

static cudl_status require_attributes(size_t slot, int order, unsigned flags)
{
    if (order < CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM || order > CUDL_MEMCPY_SRC_ACCESS_ORDER_ANY ||
        (flags & ~(unsigned)CUDL_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE))
        return cudli_reject(slot, "an unknown access order or flag");
    return CUDL_SUCCESS;
}

/* The hint itself is dropped, but the native call checks it. */
static cudl_status require_hint(size_t slot, cudl_memory_location hint)
{
    if ((unsigned)hint.type > CUDL_MEM_LOCATION_TYPE_DEVICE_LOCALITY_DOMAIN)
        return cudli_reject(slot, "an unknown type of location");
    return cudli_require_location(slot, hint);
}

static void note_failed(size_t *failed, size_t index)
{
    if (failed)
        *failed = index;
}

cudl_status cudli_bridge_copy_batch(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes,
                                    size_t count, void *given, size_t *starts, size_t group_count,
                                    size_t *failed, cudl_stream stream, bool per_thread)
{
    const size_t slot = CUDLI_SLOT(MemcpyBatchAsync);
    const struct cudli_copy_attributes *groups = given;
    note_failed(failed, SIZE_MAX);
    if (!to || !from || !sizes || !groups)
        return cudli_reject(slot, "a NULL pointer");
    CUDLI_RETURN_ON_ERROR(cudli_require_batch_groups(slot, count, starts, group_count));
    CUDLI_RETURN_ON_ERROR(cudli_require_batch_stream(slot, stream, per_thread));
    for (size_t i = 0; i < group_count; i++) {
        CUDLI_RETURN_ON_ERROR(require_attributes(slot, groups[i].order, groups[i].flags));
        CUDLI_RETURN_ON_ERROR(require_hint(slot, groups[i].from_hint));
        CUDLI_RETURN_ON_ERROR(require_hint(slot, groups[i].to_hint));
    }

    struct batch batch = {.stream = stream, .per_thread = per_thread};
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0, group = 0; i < count && status == CUDL_SUCCESS; i++) {
        group += group + 1 < group_count && starts[group + 1] == i;
        status = sizes[i] ? honour_order(&batch, groups[group].order, from[i])
                          : cudli_reject(slot, "a copy of 0 bytes");
        if (status == CUDL_SUCCESS)
            status = CUDLI_VARIANT(cudli_direct, MemcpyAsync, per_thread)(to[i], from[i], sizes[i],
                                                                          stream);
        if (status != CUDL_SUCCESS)
            note_failed(failed, i);
    }
    return finish(&batch, status);
}

/* The normalised formats come in runs of six: 8 bits with 1, 2 or 4 channels, then 16 bits. */
static size_t element_size(const struct cudli_array3d *shape)
{
    if (shape->format == CUDL_AD_FORMAT_UNORM_INT_101010_2)
        return 4;
    if (shape->format < CUDL_AD_FORMAT_UNORM_INT8X1 || shape->format > CUDL_AD_FORMAT_SNORM_INT16X4)
        return cudli_element_bytes(shape->format, shape->channels);
    return (size_t)shape->channels *
           ((shape->format - CUDL_AD_FORMAT_UNORM_INT8X1) % 6 < 3 ? 1 : 2);
}

/* A 3-D batch counts in elements: those of its array, or bytes if neither operand is an array. */
static cudl_status read_element_size(const struct cudli_copy_operand *operand, size_t *bytes)
{
    const size_t slot = CUDLI_SLOT(Memcpy3DBatchAsync);
    if (operand->type == CUDL_MEMCPY_OPERAND_TYPE_POINTER)
        return CUDL_SUCCESS;
    if (operand->type != CUDL_MEMCPY_OPERAND_TYPE_ARRAY)
        return cudli_reject(slot, "an unknown type of operand");
    struct cudli_array3d shape = {0};
    CUDLI_RETURN_ON_ERROR(cudli_direct.Array3DGetDescriptor_v2(&shape, operand->array));
    size_t own = element_size(&shape);
    if (own == 0)
        return cudli_refuse(slot, "a block-compressed or video array");
    if (*bytes != 0 && *bytes != own)
        return cudli_reject(slot, "arrays whose elements differ in size");
    *bytes = own;
    return CUDL_SUCCESS;
}

/* Returns false if the operand is smaller than the copy, or a size in bytes overflows. */
static bool describe_operand(const struct cudli_batch_copy *copy,
                             const struct cudli_copy_operand *operand, size_t element,
                             struct cudli_copy_end *end)
{
    if (operand->type == CUDL_MEMCPY_OPERAND_TYPE_ARRAY) {
        end->type = CUDL_MEMORYTYPE_ARRAY;
        end->array = operand->array;
        end->y = operand->y;
        end->z = operand->z;
        return !__builtin_mul_overflow(operand->x, element, &end->x_bytes);
    }
    size_t row_length = operand->row_length ? operand->row_length : copy->width;
    end->type = CUDL_MEMORYTYPE_UNIFIED;
    end->device = operand->address;
    end->height = operand->layer_height ? operand->layer_height : copy->height;
    return row_length >= copy->width && end->height >= copy->height &&
           !__builtin_mul_overflow(row_length, element, &end->pitch);
}

static cudl_status describe_copy(const struct cudli_batch_copy *copy, struct cudli_copy3d *plain)
{
    const size_t slot = CUDLI_SLOT(Memcpy3DBatchAsync);
    size_t element = 0;
    CUDLI_RETURN_ON_ERROR(require_attributes(slot, copy->order, copy->flags));
    CUDLI_RETURN_ON_ERROR(read_element_size(&copy->from, &element));
    CUDLI_RETURN_ON_ERROR(read_element_size(&copy->to, &element));
    element = element ? element : 1;
    *plain = (struct cudli_copy3d){.height = copy->height, .depth = copy->depth};
    if (!copy->width || !copy->height || !copy->depth ||
        __builtin_mul_overflow(copy->width, element, &plain->width_bytes) ||
        !describe_operand(copy, &copy->from, element, &plain->from) ||
        !describe_operand(copy, &copy->to, element, &plain->to))
        return cudli_reject(slot, "an extent that is empty or does not fit its operands");
    return CUDL_SUCCESS;
}

static cudl_status copy_3d(struct batch *batch, const struct cudli_batch_copy *copy)
{
    struct cudli_copy3d plain;
    CUDLI_RETURN_ON_ERROR(describe_copy(copy, &plain));
    CUDLI_RETURN_ON_ERROR(honour_order(batch, copy->order, plain.from.device));
    /* One row between pointers may be longer than the widest pitch that a 3-D copy takes. */
    if (plain.height == 1 && plain.depth == 1 && !plain.from.array && !plain.to.array)
        return CUDLI_VARIANT(cudli_direct, MemcpyAsync, batch->per_thread)(
            plain.to.device, plain.from.device, plain.width_bytes, batch->stream);
    return CUDLI_VARIANT(cudli_direct, Memcpy3DAsync_v2, batch->per_thread)(&plain, batch->stream);
}

cudl_status cudli_bridge_copy_3d_batch(size_t count, void *given, size_t *failed,
                                       unsigned long long flags, cudl_stream stream,
                                       bool per_thread)
{
    const size_t slot = CUDLI_SLOT(Memcpy3DBatchAsync);
    const struct cudli_batch_copy *copies = given;
    note_failed(failed, SIZE_MAX);
    if (!copies || count == 0 || flags)
        return cudli_reject(slot, "no copies, or flags");
    CUDLI_RETURN_ON_ERROR(cudli_require_batch_stream(slot, stream, per_thread));
    for (size_t i = 0; i < count; i++) {
        struct cudli_copy3d unused;
        note_failed(failed, i);
        CUDLI_RETURN_ON_ERROR(describe_copy(&copies[i], &unused));
    }

    struct batch batch = {.stream = stream, .per_thread = per_thread};
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < count && status == CUDL_SUCCESS; i++) {
        status = copy_3d(&batch, &copies[i]);
        note_failed(failed, status == CUDL_SUCCESS ? SIZE_MAX : i);
    }
    return finish(&batch, status);
}

cudl_status cudli_bridge_copy_batch_v2(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes,
                                       size_t count, void *groups, size_t *starts,
                                       size_t group_count, cudl_stream stream, bool per_thread)
{
    size_t failed = 0;
    return CUDLI_VARIANT(cudli_direct, MemcpyBatchAsync, per_thread)(
        to, from, sizes, count, groups, starts, group_count, &failed, stream);
}

cudl_status cudli_bridge_copy_3d_batch_v2(size_t count, void *copies, unsigned long long flags,
                                          cudl_stream stream, bool per_thread)
{
    size_t failed = 0;
    return CUDLI_VARIANT(cudli_direct, Memcpy3DBatchAsync, per_thread)(count, copies, &failed,
                                                                       flags, stream);
}

cudl_status cudli_bridge_copy_with_attributes(cudl_device_ptr to, cudl_device_ptr from,
                                              size_t bytes, void *attributes, cudl_stream stream,
                                              bool per_thread)
{
    size_t start = 0;
    return CUDLI_VARIANT(cudli_direct, MemcpyBatchAsync_v2,
                         per_thread)(&to, &from, &bytes, 1, attributes, &start, 1, stream);
}

cudl_status cudli_bridge_copy_3d_with_attributes(void *copy, unsigned long long flags,
                                                 cudl_stream stream, bool per_thread)
{
    return CUDLI_VARIANT(cudli_direct, Memcpy3DBatchAsync_v2, per_thread)(1, copy, flags, stream);
}
