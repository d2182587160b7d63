/* The calls for OpenGL and EGL whose arguments differ from the driver's. */
#include "calls.h"
#include "formats.h"

#include <string.h>

/* Interop has needed no context of its own since CUDA 5, so this only chooses the device. */
cudaError_t cudli_rt_set_interop_device(int device)
{
    unsigned flags;
    int active;
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(device));
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->DevicePrimaryCtxGetState(device, &flags, &active));
    return active ? cudaErrorSetOnActiveProcess : cudli_rt_set_device(device);
}

cudaError_t cudli_rt_gl_devices(unsigned *count, int *devices, unsigned capacity, int list)
{
    if (list < CUDL_GL_DEVICE_LIST_ALL || list > CUDL_GL_DEVICE_LIST_NEXT_FRAME)
        return cudaErrorInvalidValue;
    return cudli_rt_table->GLGetDevices_v2(count, devices, capacity, list);
}

cudaError_t cudli_rt_map_gl_buffer(void **pointer, unsigned buffer, cudaStream_t stream, bool async)
{
    cudl_device_ptr *address = (cudl_device_ptr *)pointer;
    size_t size;
    return async ? cudli_rt_table->GLMapBufferObjectAsync_v2(address, &size, buffer, stream)
                 : cudli_rt_table->GLMapBufferObject_v2(address, &size, buffer);
}

/*
 * The driver describes only the first plane of an EGL frame, and the runtime describes each. The
 * colour format says how the chroma planes are subsampled, and whether U and V share one plane.
 */
static const struct chroma {
    unsigned char across, down, channels;
    unsigned char format_count;
    unsigned char formats[16]; /* cudaEglColorFormat */
} chromas[] = {
    {2, 2, 1, 8, {0, 35, 41, 67, 85, 86, 89, 90}},                                      /* 4:2:0 */
    {2, 2, 2, 16, {1, 21, 23, 25, 38, 44, 83, 84, 87, 88, 91, 92, 106, 107, 110, 111}}, /* 4:2:0 */
    {2, 1, 1, 4, {2, 34, 40, 66}},                                                      /* 4:2:2 */
    {2, 1, 2, 7, {3, 20, 37, 43, 93, 94, 95}},                                          /* 4:2:2 */
    {1, 1, 2, 10, {11, 19, 22, 24, 36, 42, 108, 109, 112, 113}},                        /* 4:4:4 */
};

static cudaEglPlaneDesc describe_plane(const struct cudli_egl_planes *frame, unsigned index)
{
    cudaEglPlaneDesc plane = {
        .width = frame->width,
        .height = frame->height,
        .depth = frame->depth,
        .pitch = frame->pitch,
        .numChannels = frame->channels,
    };
    for (size_t i = 0; index > 0 && i < CUDLI_COUNT_OF(chromas); i++) {
        const struct chroma *chroma = &chromas[i];
        if (memchr(chroma->formats, frame->color_format, chroma->format_count)) {
            plane.width /= chroma->across;
            plane.height /= chroma->down;
            plane.pitch = plane.pitch / chroma->across * chroma->channels;
            plane.numChannels = chroma->channels;
        }
    }
    return plane;
}

static cudaError_t restore_frame(const struct cudli_egl_planes *frame, cudaEglFrame *out)
{
    *out = (cudaEglFrame){.planeCount = frame->plane_count,
                          .frameType = frame->type,
                          .eglColorFormat = frame->color_format};
    for (unsigned i = 0; i < frame->plane_count && i < CUDLI_COUNT_OF(frame->planes); i++) {
        cudaEglPlaneDesc *plane = &out->planeDesc[i];
        *plane = describe_plane(frame, i);
        struct cudaChannelFormatDesc *bits = &plane->channelDesc;
        CUDLI_RETURN_ON_ERROR(cudli_rt_restore_format(frame->format, plane->numChannels, bits));
        size_t row_bytes =
            (size_t)plane->width * (size_t)(bits->x + bits->y + bits->z + bits->w) / 8;
        if (frame->type == cudaEglFrameTypeArray)
            out->frame.pArray[i] = frame->planes[i];
        else
            out->frame.pPitch[i] =
                (struct cudaPitchedPtr){frame->planes[i], plane->pitch, row_bytes, plane->height};
    }
    return cudaSuccess;
}

cudaError_t cudli_rt_present_egl_frame(cudl_egl_connection *connection, cudaEglFrame given,
                                       cudaStream_t *stream)
{
    const cudaEglPlaneDesc *first = &given.planeDesc[0];
    struct cudli_egl_planes frame = {
        .width = first->width,
        .height = first->height,
        .depth = first->depth,
        .pitch = first->pitch,
        .plane_count = given.planeCount,
        .channels = first->numChannels,
        .type = given.frameType,
        .color_format = given.eglColorFormat,
    };
    for (unsigned i = 0; i < given.planeCount && i < CUDLI_COUNT_OF(frame.planes); i++) {
        bool in_arrays = given.frameType == cudaEglFrameTypeArray;
        frame.planes[i] = in_arrays ? given.frame.pArray[i] : given.frame.pPitch[i].ptr;
    }
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_convert_format(&first->channelDesc, &frame.format, &(unsigned){0}));
    cudl_egl_frame by_value;
    memcpy(&by_value, &frame, sizeof by_value);
    return cudli_rt_table->EGLStreamProducerPresentFrame(connection, by_value, stream);
}

cudaError_t cudli_rt_return_egl_frame(cudl_egl_connection *connection, cudaEglFrame *out,
                                      cudaStream_t *stream)
{
    struct cudli_egl_planes frame = {0};
    if (!out)
        return cudaErrorInvalidResourceHandle;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->EGLStreamProducerReturnFrame(connection, &frame, stream));
    return restore_frame(&frame, out);
}

cudaError_t cudli_rt_mapped_egl_frame(cudaEglFrame *out, cudl_graphics_resource resource,
                                      unsigned index, unsigned level)
{
    struct cudli_egl_planes frame = {0};
    if (!out)
        return cudaErrorInvalidResourceHandle;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_table->GraphicsResourceGetMappedEglFrame(&frame, resource, index, level));
    return restore_frame(&frame, out);
}
