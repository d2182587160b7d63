/* Batches of copies. Nothing is queued unless every copy is valid. */
#include "graph/graph.h"
#include "memory.h"

static cudl_status check_attributes(int order, unsigned flags)
{
    bool valid = order >= CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM &&
                 order <= CUDL_MEMCPY_SRC_ACCESS_ORDER_ANY &&
                 flags <= CUDL_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE;
    return valid ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status get_stream(cudl_stream handle, size_t *failed, struct sim_stream **stream)
{
    SIM_GIVE(failed, SIZE_MAX);
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, stream));
    if (!handle || (*stream)->legacy)
        return CUDL_ERROR_INVALID_VALUE;
    /* Unlike most calls that cannot be captured, this leaves the capture valid. */
    return (*stream)->capture ? CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDL_SUCCESS;
}

static cudl_status enqueue(struct sim_stream *stream, const struct cudli_copy3d *copy, int order)
{
    struct sim_work work = {.type = CUDL_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy};
    if (order == CUDL_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL &&
        sim_copy_address(&copy->from) - 1 < SIM_DEVICE_SPACE)
        CUDLI_RETURN_ON_ERROR(sim_copy_stage(&work));
    return sim_enqueue(stream, &work);
}

static struct cudli_copy3d flat_copy(cudl_device_ptr to, cudl_device_ptr from, size_t bytes)
{
    return (struct cudli_copy3d){sim_linear_end(CUDL_MEMORYTYPE_UNIFIED, from),
                                 sim_linear_end(CUDL_MEMORYTYPE_UNIFIED, to), bytes, 1, 1};
}

cudl_status sim_cuMemcpyBatchAsync(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes,
                                   size_t count, void *given, size_t *starts,
                                   size_t attribute_count, size_t *failed, cudl_stream handle)
{
    const struct cudli_copy_attributes *attributes = given;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get_stream(handle, failed, &stream));
    if (!to || !from || !sizes || !attributes || !starts || !attribute_count ||
        attribute_count > count || starts[0])
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < attribute_count; i++) {
        CUDLI_RETURN_ON_ERROR(check_attributes(attributes[i].order, attributes[i].flags));
        if (starts[i] >= count || (i && starts[i] <= starts[i - 1]))
            return CUDL_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < count; i++) {
        struct cudli_copy3d copy = flat_copy(to[i], from[i], sizes[i]);
        SIM_GIVE(failed, i);
        CUDLI_RETURN_ON_ERROR(sim_copy_check(&copy));
    }
    SIM_GIVE(failed, SIZE_MAX);
    for (size_t i = 0, group = 0; i < count; i++) {
        struct cudli_copy3d copy = flat_copy(to[i], from[i], sizes[i]);
        group += group + 1 < attribute_count && starts[group + 1] == i;
        CUDLI_RETURN_ON_ERROR(enqueue(stream, &copy, attributes[group].order));
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemcpyBatchAsync_v2(cudl_device_ptr *to, cudl_device_ptr *from, size_t *sizes,
                                      size_t count, void *attributes, size_t *starts,
                                      size_t attribute_count, cudl_stream stream)
{
    return sim_cuMemcpyBatchAsync(to, from, sizes, count, attributes, starts, attribute_count, NULL,
                                  stream);
}

/* A row length or a layer height of 0 means that the rows or layers are packed. */
static struct cudli_copy_end end_of(const struct cudli_copy_operand *operand,
                                    const struct cudli_batch_copy *copy, size_t element)
{
    if (operand->type == CUDL_MEMCPY_OPERAND_TYPE_ARRAY)
        return (struct cudli_copy_end){.type = CUDL_MEMORYTYPE_ARRAY,
                                       .array = operand->array,
                                       .x_bytes = operand->x * element,
                                       .y = operand->y,
                                       .z = operand->z};
    struct cudli_copy_end end = sim_linear_end(
        operand->type == CUDL_MEMCPY_OPERAND_TYPE_POINTER ? CUDL_MEMORYTYPE_UNIFIED : 0,
        operand->address);
    end.pitch = (operand->row_length ? operand->row_length : copy->width) * element;
    end.height = operand->layer_height ? operand->layer_height : copy->height;
    return end;
}

static struct cudli_copy3d solid_copy(const struct cudli_batch_copy *copy)
{
    const struct cudli_copy_operand *operand =
        copy->from.type == CUDL_MEMCPY_OPERAND_TYPE_ARRAY ? &copy->from : &copy->to;
    const struct sim_array *array = operand->type == CUDL_MEMCPY_OPERAND_TYPE_ARRAY
                                        ? sim_object_find(SIM_ARRAY, operand->array)
                                        : NULL;
    size_t element = array ? cudli_element_bytes(array->shape.format, array->shape.channels) : 1;
    return (struct cudli_copy3d){end_of(&copy->from, copy, element),
                                 end_of(&copy->to, copy, element), copy->width * element,
                                 copy->height, copy->depth};
}

cudl_status sim_cuMemcpy3DBatchAsync(size_t count, void *given, size_t *failed,
                                     unsigned long long flags, cudl_stream handle)
{
    const struct cudli_batch_copy *list = given;
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get_stream(handle, failed, &stream));
    if (!list || !count || flags)
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++) {
        struct cudli_copy3d copy = solid_copy(&list[i]);
        SIM_GIVE(failed, i);
        CUDLI_RETURN_ON_ERROR(check_attributes(list[i].order, list[i].flags));
        CUDLI_RETURN_ON_ERROR(sim_copy_check(&copy));
    }
    SIM_GIVE(failed, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        struct cudli_copy3d copy = solid_copy(&list[i]);
        CUDLI_RETURN_ON_ERROR(enqueue(stream, &copy, list[i].order));
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemcpy3DBatchAsync_v2(size_t count, void *list, unsigned long long flags,
                                        cudl_stream stream)
{
    return sim_cuMemcpy3DBatchAsync(count, list, NULL, flags, stream);
}

cudl_status sim_cuMemcpyWithAttributesAsync(cudl_device_ptr to, cudl_device_ptr from, size_t bytes,
                                            void *attributes, cudl_stream stream)
{
    return sim_cuMemcpyBatchAsync(&to, &from, &bytes, 1, attributes, &(size_t){0}, 1, NULL, stream);
}

cudl_status sim_cuMemcpy3DWithAttributesAsync(void *copy, unsigned long long flags,
                                              cudl_stream stream)
{
    return sim_cuMemcpy3DBatchAsync(1, copy, NULL, flags, stream);
}
