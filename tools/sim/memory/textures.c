/* Texture and surface objects. They are checked and remembered; nothing samples them. */
#include "memory.h"

enum {
    ORIGINAL_FLAGS =
        0x3f /* the CU_TRSF_* flags of CUDA 11.0, and two bits that the driver ignores */
};

struct sim_texture {
    struct sim_object object;
    struct cudli_resource resource;
    struct cudli_sampler sampler;
};

static cudl_status check_linear(const struct cudli_resource *resource, cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_check_format(resource->format, resource->channels));
    size_t element = cudli_element_bytes(resource->format, resource->channels);
    if (!element ||
        (resource->address &
         (size_t)(sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) - 1)) ||
        !sim_region_at(resource->address))
        return CUDL_ERROR_INVALID_VALUE;
    if (resource->type == CUDL_RESOURCE_TYPE_LINEAR)
        return resource->bytes / element <=
                       (size_t)sim_attribute(device,
                                             CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH)
                   ? CUDL_SUCCESS
                   : CUDL_ERROR_INVALID_VALUE;
    bool valid =
        resource->width &&
        resource->width <=
            (size_t)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
        resource->height &&
        resource->height <=
            (size_t)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
        resource->pitch >= resource->width * element &&
        resource->pitch <=
            (size_t)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
        !(resource->pitch &
          (size_t)(sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) - 1));
    return valid ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status check_resource(const struct cudli_resource *resource, cudl_device device)
{
    switch (resource->flags ? -1 : resource->type) {
    case CUDL_RESOURCE_TYPE_ARRAY:
        return sim_object_find(SIM_ARRAY, resource->array) ? CUDL_SUCCESS
                                                           : CUDL_ERROR_INVALID_HANDLE;
    case CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        return sim_object_find(SIM_MIPMAP, resource->mipmap) ? CUDL_SUCCESS
                                                             : CUDL_ERROR_INVALID_HANDLE;
    case CUDL_RESOURCE_TYPE_LINEAR:
    case CUDL_RESOURCE_TYPE_PITCH2D:
        return check_linear(resource, device);
    default:
        return CUDL_ERROR_INVALID_VALUE;
    }
}

static cudl_status create(enum sim_kind kind, const struct cudli_resource *resource,
                          const struct cudli_sampler *sampler, unsigned long long *handle)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!handle || !resource)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(check_resource(resource, context->device));
    struct sim_texture *texture = sim_object_new(kind, sizeof *texture, context, NULL);
    if (!texture)
        return CUDL_ERROR_OUT_OF_MEMORY;
    texture->resource = *resource;
    texture->sampler = *sampler;
    /* The driver does not give the colour back. */
    memset(texture->sampler.border, 0, sizeof sampler->border);
    *handle = (uintptr_t)texture->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuTexObjectCreate(unsigned long long *handle, const void *resource,
                                  const void *given, const void *view)
{
    const struct cudli_sampler *sampler = given;
    if (!sampler || (unsigned)sampler->filter > CUDL_TR_FILTER_MODE_LINEAR ||
        (unsigned)sampler->mipmap_filter > CUDL_TR_FILTER_MODE_LINEAR)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_TEXTURE_FLAG, sampler->flags, ORIGINAL_FLAGS));
    CUDLI_RETURN_ON_ERROR(sim_check_reserved(sampler->reserved, sizeof sampler->reserved));
    if (sampler->flags & CUDL_TRSF_SEAMLESS_CUBEMAP && resource &&
        ((const struct cudli_resource *)resource)->type >= CUDL_RESOURCE_TYPE_LINEAR)
        return CUDL_ERROR_INVALID_VALUE;
    for (int i = 0; i < 3; i++)
        if ((unsigned)sampler->address_mode[i] > CUDL_TR_ADDRESS_MODE_BORDER)
            return CUDL_ERROR_INVALID_VALUE;
    return view ? CUDL_ERROR_NOT_SUPPORTED : create(SIM_TEXTURE, resource, sampler, handle);
}

cudl_status sim_cuSurfObjectCreate(unsigned long long *handle, const void *given)
{
    const struct cudli_resource *resource = given;
    if (!resource || resource->type != CUDL_RESOURCE_TYPE_ARRAY)
        return CUDL_ERROR_INVALID_VALUE;
    return create(SIM_SURFACE, resource, &(struct cudli_sampler){0}, handle);
}

static cudl_status describe(enum sim_kind kind, unsigned long long handle,
                            struct cudli_resource *resource, struct cudli_sampler *sampler)
{
    const struct sim_texture *texture = sim_object_find(kind, (void *)(uintptr_t)handle);
    if (!texture || (!resource && !sampler))
        return CUDL_ERROR_INVALID_VALUE;
    SIM_GIVE(resource, texture->resource);
    SIM_GIVE(sampler, texture->sampler);
    return CUDL_SUCCESS;
}

cudl_status sim_cuTexObjectGetResourceDesc(void *resource, unsigned long long handle)
{
    return describe(SIM_TEXTURE, handle, resource, NULL);
}

cudl_status sim_cuTexObjectGetTextureDesc(void *sampler, unsigned long long handle)
{
    return describe(SIM_TEXTURE, handle, NULL, sampler);
}

cudl_status sim_cuSurfObjectGetResourceDesc(void *resource, unsigned long long handle)
{
    return describe(SIM_SURFACE, handle, resource, NULL);
}

cudl_status sim_cuTexObjectDestroy(unsigned long long handle)
{
    return sim_object_destroy(SIM_TEXTURE, (void *)(uintptr_t)handle,
                              handle ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS);
}

cudl_status sim_cuSurfObjectDestroy(unsigned long long handle)
{
    return sim_object_destroy(SIM_SURFACE, (void *)(uintptr_t)handle,
                              handle ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS);
}
