/* Filling memory. On device memory even the calls without a stream return before it is done. */
#include "graph/graph.h"
#include "memory.h"

static char *view(const struct cudli_fill_node *fill)
{
    size_t row;
    size_t span;
    if (__builtin_mul_overflow(fill->width, fill->element_size, &row) ||
        (fill->height > 1 && fill->pitch < row) ||
        __builtin_mul_overflow(fill->height - 1, fill->pitch, &span) ||
        __builtin_add_overflow(span, row, &span))
        return NULL;
    return sim_view(fill->address, span);
}

cudl_status sim_fill_check(const struct cudli_fill_node *fill)
{
    unsigned size = fill ? fill->element_size : 0;
    if ((size != 1 && size != 2 && size != 4) || !fill->width || !fill->height)
        return CUDL_ERROR_INVALID_VALUE;
    bool aligned = fill->address % size == 0 && (fill->height == 1 || fill->pitch % size == 0);
    return aligned && view(fill) ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_fill_run(const struct cudli_fill_node *fill)
{
    char *first = view(fill);
    size_t bytes = fill->width * fill->element_size;
    for (size_t y = 0; first && y < fill->height; y++) {
        char *row = first + y * fill->pitch;
        memcpy(row, &fill->value, fill->element_size);
        for (size_t done = fill->element_size; done < bytes; done *= 2)
            memcpy(row + done, row, done < bytes - done ? done : bytes - done);
    }
    return first ? CUDL_SUCCESS : CUDL_ERROR_ILLEGAL_ADDRESS;
}

static cudl_status fill_on(struct cudli_fill_node fill, cudl_stream handle)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    if (!fill.width || !fill.height)
        return CUDL_SUCCESS;
    /* The driver captures a fill without looking at its range. */
    if (!stream->capture)
        CUDLI_RETURN_ON_ERROR(sim_fill_check(&fill));
    return sim_submit(stream,
                      &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEMSET, .fill = fill});
}

static cudl_status fill_now(struct cudli_fill_node fill)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(NULL, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    CUDLI_RETURN_ON_ERROR(fill_on(fill, NULL));
    return fill.width && fill.address < SIM_DEVICE_SPACE ? sim_wait(sim_stream_point(stream))
                                                         : CUDL_SUCCESS;
}

cudl_status sim_cuMemsetD8_v2(cudl_device_ptr to, unsigned char value, size_t count)
{
    return fill_now((struct cudli_fill_node){to, 0, value, 1, count, 1});
}

cudl_status sim_cuMemsetD8Async(cudl_device_ptr to, unsigned char value, size_t count,
                                cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, 0, value, 1, count, 1}, stream);
}

cudl_status sim_cuMemsetD2D8_v2(cudl_device_ptr to, size_t pitch, unsigned char value, size_t width,
                                size_t height)
{
    return fill_now((struct cudli_fill_node){to, pitch, value, 1, width, height});
}

cudl_status sim_cuMemsetD2D8Async(cudl_device_ptr to, size_t pitch, unsigned char value,
                                  size_t width, size_t height, cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, pitch, value, 1, width, height}, stream);
}

cudl_status sim_cuMemsetD16_v2(cudl_device_ptr to, unsigned short value, size_t count)
{
    return fill_now((struct cudli_fill_node){to, 0, value, 2, count, 1});
}

cudl_status sim_cuMemsetD16Async(cudl_device_ptr to, unsigned short value, size_t count,
                                 cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, 0, value, 2, count, 1}, stream);
}

cudl_status sim_cuMemsetD2D16_v2(cudl_device_ptr to, size_t pitch, unsigned short value,
                                 size_t width, size_t height)
{
    return fill_now((struct cudli_fill_node){to, pitch, value, 2, width, height});
}

cudl_status sim_cuMemsetD2D16Async(cudl_device_ptr to, size_t pitch, unsigned short value,
                                   size_t width, size_t height, cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, pitch, value, 2, width, height}, stream);
}

cudl_status sim_cuMemsetD32_v2(cudl_device_ptr to, unsigned value, size_t count)
{
    return fill_now((struct cudli_fill_node){to, 0, value, 4, count, 1});
}

cudl_status sim_cuMemsetD32Async(cudl_device_ptr to, unsigned value, size_t count,
                                 cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, 0, value, 4, count, 1}, stream);
}

cudl_status sim_cuMemsetD2D32_v2(cudl_device_ptr to, size_t pitch, unsigned value, size_t width,
                                 size_t height)
{
    return fill_now((struct cudli_fill_node){to, pitch, value, 4, width, height});
}

cudl_status sim_cuMemsetD2D32Async(cudl_device_ptr to, size_t pitch, unsigned value, size_t width,
                                   size_t height, cudl_stream stream)
{
    return fill_on((struct cudli_fill_node){to, pitch, value, 4, width, height}, stream);
}
