/* Checks, queues and runs copies. Every copy is treated as three-dimensional. */
#include "graph/graph.h"
#include "memory.h"

/* Where the rows of a copy's source or destination lie in host memory. */
struct sim_layout {
    char *first;
    size_t pitch;
    size_t slice;
    bool on_host;
};

cudl_device_ptr sim_copy_address(const struct cudli_copy_end *end)
{
    if (end->type == CUDL_MEMORYTYPE_ARRAY)
        return 0;
    cudl_device_ptr base = end->type == CUDL_MEMORYTYPE_HOST ? (uintptr_t)end->host : end->device;
    return base ? base + (end->z * end->height + end->y) * end->pitch + end->x_bytes : 0;
}

struct cudli_copy_end sim_linear_end(int type, cudl_device_ptr address)
{
    if (type == CUDL_MEMORYTYPE_HOST)
        return (struct cudli_copy_end){.type = type, .host = (void *)(uintptr_t)address};
    return (struct cudli_copy_end){.type = type, .device = address};
}

static bool fits(size_t offset, size_t extent, size_t room)
{
    return offset <= room && extent <= room - offset;
}

static cudl_status locate_array(const struct cudli_copy3d *copy, const struct cudli_copy_end *end,
                                struct sim_layout *layout)
{
    const struct sim_array *array = sim_object_find(SIM_ARRAY, end->array);
    if (!array)
        return CUDL_ERROR_INVALID_HANDLE;
    size_t element = cudli_element_bytes(array->shape.format, array->shape.channels);
    if (!element || !fits(end->x_bytes, copy->width_bytes, array->row_bytes) ||
        !fits(end->y, copy->height, array->rows) || !fits(end->z, copy->depth, array->slices) ||
        end->x_bytes % element || copy->width_bytes % element)
        return CUDL_ERROR_INVALID_VALUE;
    *layout =
        (struct sim_layout){.pitch = array->row_bytes, .slice = array->row_bytes * array->rows};
    layout->first =
        array->contents + end->z * layout->slice + end->y * layout->pitch + end->x_bytes;
    return CUDL_SUCCESS;
}

/* The bytes from the first that is touched to the last. False if they cannot be counted. */
static bool measure(const struct cudli_copy3d *copy, const struct cudli_copy_end *end, size_t *span)
{
    size_t rows;
    return !__builtin_mul_overflow(copy->depth - 1, end->height, &rows) &&
           !__builtin_add_overflow(rows, copy->height - 1, &rows) &&
           !__builtin_mul_overflow(rows, end->pitch, span) &&
           !__builtin_add_overflow(*span, copy->width_bytes, span);
}

static cudl_status locate(const struct cudli_copy3d *copy, const struct cudli_copy_end *end,
                          struct sim_layout *layout)
{
    if (end->type == CUDL_MEMORYTYPE_ARRAY)
        return locate_array(copy, end, layout);
    size_t span;
    if (end->type < CUDL_MEMORYTYPE_HOST || end->type > CUDL_MEMORYTYPE_UNIFIED ||
        !measure(copy, end, &span))
        return CUDL_ERROR_INVALID_VALUE;
    if ((copy->height > 1 || copy->depth > 1) && !fits(end->x_bytes, copy->width_bytes, end->pitch))
        return CUDL_ERROR_INVALID_VALUE;
    if (copy->depth > 1 && !fits(end->y, copy->height, end->height))
        return CUDL_ERROR_INVALID_VALUE;
    cudl_device_ptr address = sim_copy_address(end);
    const struct sim_region *region = sim_region_at(address);
    *layout = (struct sim_layout){sim_view(address, span), end->pitch, end->pitch * end->height,
                                  !region || region->kind >= SIM_REGION_PINNED};
    if (end->type != CUDL_MEMORYTYPE_DEVICE && sim_is_pageable(address) && span <= SIM_MAX_MEMORY)
        layout->first = (char *)(uintptr_t)address;
    if (end == &copy->to && region && region->kind == SIM_REGION_MAPPED && !region->writers)
        return CUDL_ERROR_INVALID_VALUE;
    return layout->first ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static bool is_empty(const struct cudli_copy3d *copy)
{
    return !copy->width_bytes || !copy->height || !copy->depth;
}

cudl_status sim_copy_check(const struct cudli_copy3d *copy)
{
    struct sim_layout layout;
    if (!copy || is_empty(copy))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(locate(copy, &copy->from, &layout));
    return locate(copy, &copy->to, &layout);
}

static void move(const struct cudli_copy3d *copy, const struct sim_layout *to,
                 const struct sim_layout *from)
{
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            memmove(to->first + z * to->slice + y * to->pitch,
                    from->first + z * from->slice + y * from->pitch, copy->width_bytes);
}

cudl_status sim_copy_run(const struct sim_work *work)
{
    struct sim_layout from;
    struct sim_layout to;
    if (locate(&work->copy, &work->copy.from, &from) != CUDL_SUCCESS ||
        locate(&work->copy, &work->copy.to, &to) != CUDL_SUCCESS)
        return CUDL_ERROR_ILLEGAL_ADDRESS;
    move(&work->copy, &to, &from);
    sim.uploads += from.on_host && !to.on_host && !work->looks_done;
    sim.downloads += !from.on_host && to.on_host;
    return CUDL_SUCCESS;
}

cudl_status sim_copy_stage(struct sim_work *work)
{
    struct cudli_copy3d *copy = &work->copy;
    struct sim_layout from;
    CUDLI_RETURN_ON_ERROR(locate(copy, &copy->from, &from));
    struct sim_layout staged = {.pitch = copy->width_bytes,
                                .slice = copy->width_bytes * copy->height};
    work->data = staged.first = malloc(staged.slice * copy->depth);
    if (!work->data)
        return CUDL_ERROR_OUT_OF_MEMORY;
    move(copy, &staged, &from);
    copy->from = (struct cudli_copy_end){.type = CUDL_MEMORYTYPE_HOST,
                                         .host = work->data,
                                         .pitch = staged.pitch,
                                         .height = copy->height};
    return CUDL_SUCCESS;
}

static bool is_host_visible(const struct cudli_copy_end *end)
{
    cudl_device_ptr address = sim_copy_address(end);
    return address && address < SIM_DEVICE_SPACE;
}

/* A blocking upload of pageable memory returns once the driver has staged the data. */
static cudl_status upload_pageable(struct sim_work *work, cudl_stream handle)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_wait(sim_stream_point(stream)));
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_copy_stage(work));
    work->looks_done = true;
    CUDLI_RETURN_ON_ERROR(sim_enqueue(stream, work));
    sim.uploads++;
    return CUDL_SUCCESS;
}

/* CUDL_POINTER_ATTRIBUTE_SYNC_MEMOPS makes a blocking copy to an allocation wait to the end. */
static bool demands_wait(const struct cudli_copy_end *end)
{
    const struct sim_region *region = sim_region_at(sim_copy_address(end));
    return is_host_visible(end) || (region && region->sync_memops);
}

/*
 * As in the driver: no copy between device addresses blocks, any copy to pageable memory does, and
 * a pageable source is read before the call returns but reaches the device later.
 */
cudl_status sim_copy_submit(const struct cudli_copy3d *copy, cudl_stream handle, bool wait)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    if (copy && is_empty(copy))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(sim_copy_check(copy));
    struct sim_work work = {.type = CUDL_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy};
    if (wait)
        CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    if (stream->capture)
        return sim_capture_add(stream, &work);
    if (wait && sim_is_pageable(sim_copy_address(&copy->from)) && !demands_wait(&copy->to))
        return upload_pageable(&work, handle);
    wait = (wait && (is_host_visible(&copy->from) || demands_wait(&copy->to))) ||
           sim_is_pageable(sim_copy_address(&copy->to));
    if (!wait && sim_is_pageable(sim_copy_address(&copy->from)))
        CUDLI_RETURN_ON_ERROR(sim_copy_stage(&work));
    CUDLI_RETURN_ON_ERROR(sim_enqueue(stream, &work));
    return wait ? sim_wait(sim_stream_point(stream)) : CUDL_SUCCESS;
}
