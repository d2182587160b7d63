/* Arrays, plain and mipmapped. */
#include "graph/graph.h"
#include "memory.h"

enum {
    MAX_LEVELS = 32,
    ORIGINAL_FLAGS = 0xf /* the CUDA_ARRAY3D_* flags that CUDA 11.0 allows on a new array */
};

struct sim_mipmap {
    struct sim_object object;
    cudl_array levels[MAX_LEVELS];
};

cudl_status sim_check_format(int format, unsigned channels)
{
    if (cudli_element_bytes(format, 1))
        return channels == 1 || channels == 2 || channels == 4 ? CUDL_SUCCESS
                                                               : CUDL_ERROR_INVALID_VALUE;
    /* The normalised, block-compressed and video formats are not modelled. */
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_ARRAY_FORMAT, format, 1, 1));
    return CUDL_ERROR_NOT_SUPPORTED;
}

/* The limits are attributes. A dimension whose attribute is 0 must be 0. */
static bool within(const struct cudli_array3d *shape, cudl_device device, int width, int height,
                   int depth)
{
    return shape->width && shape->width <= (size_t)sim_attribute(device, width) &&
           shape->height <= (size_t)sim_attribute(device, height) &&
           shape->depth <= (size_t)sim_attribute(device, depth) && (shape->depth || !depth);
}

static bool is_valid(const struct cudli_array3d *shape, cudl_device device)
{
    bool layered = shape->flags & CUDL_ARRAY3D_LAYERED;
    if (shape->flags & CUDL_ARRAY3D_TEXTURE_GATHER)
        return !layered && shape->height &&
               within(shape, device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH,
                      CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT, 0);
    if ((shape->flags & CUDL_ARRAY3D_CUBEMAP) &&
        (shape->width != shape->height || (layered ? shape->depth % 6 != 0 : shape->depth != 6)))
        return false;
    if (layered || (shape->flags & CUDL_ARRAY3D_CUBEMAP))
        return within(shape, device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                      CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
                      CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS);
    if (!shape->depth)
        return within(shape, device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                      CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 0);
    return shape->height &&
           (within(shape, device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                   CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
                   CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH) ||
            within(shape, device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
                   CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
                   CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE));
}

static void release(void *object)
{
    struct sim_array *array = object;
    sim.devices[array->device].used_bytes -= array->bytes;
    sim_store_free(array->contents, array->bytes);
}

cudl_status sim_cuArray3DCreate_v2(cudl_array *handle, const void *given)
{
    const struct cudli_array3d *shape = given;
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    if (!handle || !shape || !is_valid(shape, context->device))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_ARRAY_FLAG, shape->flags, ORIGINAL_FLAGS));
    CUDLI_RETURN_ON_ERROR(sim_check_format(shape->format, shape->channels));
    if (shape->flags >= CUDL_ARRAY3D_TEXTURE_GATHER * 2)
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_array *array = sim_object_new(SIM_ARRAY, sizeof *array, context, release);
    if (!array)
        return CUDL_ERROR_OUT_OF_MEMORY;
    array->shape = *shape;
    array->device = context->device;
    array->row_bytes = shape->width * cudli_element_bytes(shape->format, shape->channels);
    array->rows = shape->height ? shape->height : 1;
    array->slices = shape->depth ? shape->depth : 1;
    size_t bytes = array->row_bytes * array->rows * array->slices;
    if (sim_charge(array->device, bytes) == CUDL_SUCCESS) {
        array->bytes = bytes;
        array->contents = sim_store_new(bytes);
    }
    if (!array->contents) {
        sim_object_delete(array);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    *handle = array->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuArrayCreate_v2(cudl_array *handle, const void *given)
{
    const struct cudli_array2d *flat = given;
    return flat ? sim_cuArray3DCreate_v2(handle,
                                         &(struct cudli_array3d){flat->width, flat->height, 0,
                                                                 flat->format, flat->channels, 0})
                : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuArray3DGetDescriptor_v2(void *shape, cudl_array handle)
{
    const struct sim_array *array = sim_object_find(SIM_ARRAY, handle);
    if (!array || !shape)
        return array ? CUDL_ERROR_INVALID_VALUE : CUDL_ERROR_INVALID_HANDLE;
    *(struct cudli_array3d *)shape = array->shape;
    return CUDL_SUCCESS;
}

cudl_status sim_cuArrayGetDescriptor_v2(void *flat, cudl_array handle)
{
    struct cudli_array3d shape;
    CUDLI_RETURN_ON_ERROR(sim_cuArray3DGetDescriptor_v2(&shape, handle));
    if (!flat || shape.depth)
        return CUDL_ERROR_INVALID_VALUE;
    *(struct cudli_array2d *)flat =
        (struct cudli_array2d){shape.width, shape.height, shape.format, shape.channels};
    return CUDL_SUCCESS;
}

static cudl_status wait_and_destroy(enum sim_kind kind, const void *handle)
{
    const struct sim_object *object = sim_object_find(kind, handle);
    if (object)
        CUDLI_RETURN_ON_ERROR(sim_wait(sim_context_point(object->context)));
    return sim_object_destroy(kind, handle, CUDL_ERROR_INVALID_HANDLE);
}

cudl_status sim_cuArrayDestroy(cudl_array handle)
{
    return wait_and_destroy(SIM_ARRAY, handle);
}

static void release_mipmap(void *object)
{
    const struct sim_mipmap *mipmap = object;
    for (size_t i = 0; i < MAX_LEVELS; i++)
        sim_object_delete(sim_object_find(SIM_ARRAY, mipmap->levels[i]));
}

static size_t halve(size_t extent)
{
    return extent > 1 ? extent / 2 : extent;
}

static cudl_status add_levels(struct sim_mipmap *mipmap, struct cudli_array3d shape, unsigned count)
{
    bool solid = !(shape.flags & (CUDL_ARRAY3D_LAYERED | CUDL_ARRAY3D_CUBEMAP));
    for (unsigned i = 0;; i++) {
        CUDLI_RETURN_ON_ERROR(sim_cuArray3DCreate_v2(&mipmap->levels[i], &shape));
        ((struct sim_object *)sim_object_find(SIM_ARRAY, mipmap->levels[i]))->internal = true;
        if (i + 1 >= count ||
            (shape.width == 1 && shape.height <= 1 && (!solid || shape.depth <= 1)))
            return CUDL_SUCCESS;
        shape.width = halve(shape.width);
        shape.height = halve(shape.height);
        shape.depth = solid ? halve(shape.depth) : shape.depth;
    }
}

cudl_status sim_cuMipmappedArrayCreate(cudl_mipmapped_array *handle, const void *shape,
                                       unsigned levels)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!handle || !shape)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_mipmap *mipmap = sim_object_new(SIM_MIPMAP, sizeof *mipmap, context, release_mipmap);
    cudl_status status = mipmap ? add_levels(mipmap, *(const struct cudli_array3d *)shape, levels)
                                : CUDL_ERROR_OUT_OF_MEMORY;
    if (status == CUDL_SUCCESS)
        *handle = mipmap->object.handle;
    else
        sim_object_delete(mipmap);
    return status;
}

cudl_status sim_cuMipmappedArrayGetLevel(cudl_array *array, cudl_mipmapped_array handle,
                                         unsigned level)
{
    const struct sim_mipmap *mipmap = sim_object_find(SIM_MIPMAP, handle);
    if (!mipmap)
        return CUDL_ERROR_INVALID_HANDLE;
    if (!array || level >= MAX_LEVELS || !mipmap->levels[level])
        return CUDL_ERROR_INVALID_VALUE;
    *array = mipmap->levels[level];
    return CUDL_SUCCESS;
}

cudl_status sim_cuMipmappedArrayDestroy(cudl_mipmapped_array handle)
{
    return wait_and_destroy(SIM_MIPMAP, handle);
}
