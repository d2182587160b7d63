/* The many calls that copy, each put as a three-dimensional copy. */
#include "stream/work.h"

static struct cudli_copy_end on_host(const void *pointer)
{
    return sim_linear_end(CUDL_MEMORYTYPE_HOST, (uintptr_t)pointer);
}

static struct cudli_copy_end on_device(cudl_device_ptr address)
{
    return sim_linear_end(CUDL_MEMORYTYPE_DEVICE, address);
}

static struct cudli_copy_end anywhere(cudl_device_ptr address)
{
    return sim_linear_end(CUDL_MEMORYTYPE_UNIFIED, address);
}

static struct cudli_copy_end in_array(cudl_array array, size_t offset)
{
    return (struct cudli_copy_end){
        .type = CUDL_MEMORYTYPE_ARRAY, .array = array, .x_bytes = offset};
}

static cudl_status copy_now(struct cudli_copy_end to, struct cudli_copy_end from, size_t bytes)
{
    return sim_copy_submit(&(struct cudli_copy3d){from, to, bytes, 1, 1}, NULL, true);
}

static cudl_status copy_on(struct cudli_copy_end to, struct cudli_copy_end from, size_t bytes,
                           cudl_stream stream)
{
    return sim_copy_submit(&(struct cudli_copy3d){from, to, bytes, 1, 1}, stream, false);
}

cudl_status sim_cuMemcpy(cudl_device_ptr to, cudl_device_ptr from, size_t bytes)
{
    return copy_now(anywhere(to), anywhere(from), bytes);
}

cudl_status sim_cuMemcpyAsync(cudl_device_ptr to, cudl_device_ptr from, size_t bytes,
                              cudl_stream stream)
{
    return copy_on(anywhere(to), anywhere(from), bytes, stream);
}

cudl_status sim_cuMemcpyHtoD_v2(cudl_device_ptr to, const void *from, size_t bytes)
{
    return copy_now(on_device(to), on_host(from), bytes);
}

cudl_status sim_cuMemcpyHtoDAsync_v2(cudl_device_ptr to, const void *from, size_t bytes,
                                     cudl_stream stream)
{
    return copy_on(on_device(to), on_host(from), bytes, stream);
}

cudl_status sim_cuMemcpyDtoH_v2(void *to, cudl_device_ptr from, size_t bytes)
{
    return copy_now(on_host(to), on_device(from), bytes);
}

cudl_status sim_cuMemcpyDtoHAsync_v2(void *to, cudl_device_ptr from, size_t bytes,
                                     cudl_stream stream)
{
    return copy_on(on_host(to), on_device(from), bytes, stream);
}

cudl_status sim_cuMemcpyDtoD_v2(cudl_device_ptr to, cudl_device_ptr from, size_t bytes)
{
    return copy_now(on_device(to), on_device(from), bytes);
}

cudl_status sim_cuMemcpyDtoDAsync_v2(cudl_device_ptr to, cudl_device_ptr from, size_t bytes,
                                     cudl_stream stream)
{
    return copy_on(on_device(to), on_device(from), bytes, stream);
}

cudl_status sim_cuMemcpyHtoA_v2(cudl_array to, size_t offset, const void *from, size_t bytes)
{
    return copy_now(in_array(to, offset), on_host(from), bytes);
}

cudl_status sim_cuMemcpyHtoAAsync_v2(cudl_array to, size_t offset, const void *from, size_t bytes,
                                     cudl_stream stream)
{
    return copy_on(in_array(to, offset), on_host(from), bytes, stream);
}

cudl_status sim_cuMemcpyAtoH_v2(void *to, cudl_array from, size_t offset, size_t bytes)
{
    return copy_now(on_host(to), in_array(from, offset), bytes);
}

cudl_status sim_cuMemcpyAtoHAsync_v2(void *to, cudl_array from, size_t offset, size_t bytes,
                                     cudl_stream stream)
{
    return copy_on(on_host(to), in_array(from, offset), bytes, stream);
}

cudl_status sim_cuMemcpyDtoA_v2(cudl_array to, size_t offset, cudl_device_ptr from, size_t bytes)
{
    return copy_now(in_array(to, offset), on_device(from), bytes);
}

cudl_status sim_cuMemcpyAtoD_v2(cudl_device_ptr to, cudl_array from, size_t offset, size_t bytes)
{
    return copy_now(on_device(to), in_array(from, offset), bytes);
}

cudl_status sim_cuMemcpyAtoA_v2(cudl_array to, size_t to_offset, cudl_array from,
                                size_t from_offset, size_t bytes)
{
    return copy_now(in_array(to, to_offset), in_array(from, from_offset), bytes);
}

static cudl_status check_peers(cudl_context to, cudl_context from)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_context_get(to, &context));
    return sim_context_get(from, &context);
}

cudl_status sim_cuMemcpyPeer(cudl_device_ptr to, cudl_context to_context, cudl_device_ptr from,
                             cudl_context from_context, size_t bytes)
{
    CUDLI_RETURN_ON_ERROR(check_peers(to_context, from_context));
    return sim_cuMemcpyDtoD_v2(to, from, bytes);
}

cudl_status sim_cuMemcpyPeerAsync(cudl_device_ptr to, cudl_context to_context, cudl_device_ptr from,
                                  cudl_context from_context, size_t bytes, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(check_peers(to_context, from_context));
    return sim_cuMemcpyDtoDAsync_v2(to, from, bytes, stream);
}

/* Even a copy of one row must fit a pitch that is given. */
static bool is_too_narrow(const struct cudli_copy_end *end, size_t width)
{
    return end->type != CUDL_MEMORYTYPE_ARRAY && end->pitch && end->pitch < width;
}

static cudl_status copy2d(const struct sim_copy2d *flat, cudl_stream stream, bool wait)
{
    if (!flat)
        return CUDL_ERROR_INVALID_VALUE;
    struct cudli_copy3d copy = {
        .from = {.x_bytes = flat->from_x_bytes,
                 .y = flat->from_y,
                 .type = flat->from_type,
                 .host = flat->from_host,
                 .device = flat->from_device,
                 .array = flat->from_array,
                 .pitch = flat->from_pitch},
        .to = {.x_bytes = flat->to_x_bytes,
               .y = flat->to_y,
               .type = flat->to_type,
               .host = flat->to_host,
               .device = flat->to_device,
               .array = flat->to_array,
               .pitch = flat->to_pitch},
        .width_bytes = flat->width_bytes,
        .height = flat->height,
        .depth = 1,
    };
    if (is_too_narrow(&copy.from, copy.width_bytes) || is_too_narrow(&copy.to, copy.width_bytes))
        return CUDL_ERROR_INVALID_VALUE;
    return sim_copy_submit(&copy, stream, wait);
}

cudl_status sim_cuMemcpy2D_v2(const void *copy)
{
    return copy2d(copy, NULL, true);
}

cudl_status sim_cuMemcpy2DUnaligned_v2(const void *copy)
{
    return copy2d(copy, NULL, true);
}

cudl_status sim_cuMemcpy2DAsync_v2(const void *copy, cudl_stream stream)
{
    return copy2d(copy, stream, false);
}

static cudl_status copy3d(const struct cudli_copy3d *copy, bool peer, cudl_stream stream, bool wait)
{
    if (!copy || copy->from.level || copy->to.level ||
        (!peer && (copy->from.context || copy->to.context)))
        return CUDL_ERROR_INVALID_VALUE;
    if (peer)
        CUDLI_RETURN_ON_ERROR(check_peers(copy->to.context, copy->from.context));
    return sim_copy_submit(copy, stream, wait);
}

cudl_status sim_cuMemcpy3D_v2(const void *copy)
{
    return copy3d(copy, false, NULL, true);
}

cudl_status sim_cuMemcpy3DAsync_v2(const void *copy, cudl_stream stream)
{
    return copy3d(copy, false, stream, false);
}

cudl_status sim_cuMemcpy3DPeer(const void *copy)
{
    return copy3d(copy, true, NULL, true);
}

cudl_status sim_cuMemcpy3DPeerAsync(const void *copy, cudl_stream stream)
{
    return copy3d(copy, true, stream, false);
}
