/* Texture and surface objects. */
#include "calls.h"
#include "formats.h"

#include <cuda.h>
#include <string.h>

/* What a texture's format allows, which decides what the runtime's read mode means. */
enum texel {
    NARROW_INTEGER, /* read as it is, or as a normalized float */
    WIDE_INTEGER,   /* read only as it is */
    FLOAT,          /* read only as it is, and may be filtered */
    NORMALIZED,     /* read only as a normalized float */
};

static cudaError_t convert_resource(const struct cudaResourceDesc *given,
                                    struct cudli_resource *resource)
{
    if (!given)
        return cudaErrorInvalidValue;
    memset(resource, 0, sizeof *resource);
    resource->type = given->resType;
    switch (given->resType) {
    case CUDL_RESOURCE_TYPE_ARRAY:
        resource->array = given->res.array.array;
        return cudaSuccess;
    case CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        resource->mipmap = given->res.mipmap.mipmap;
        return cudaSuccess;
    case CUDL_RESOURCE_TYPE_LINEAR:
        resource->bytes = given->res.linear.sizeInBytes;
        break;
    case CUDL_RESOURCE_TYPE_PITCH2D:
        resource->width = given->res.pitch2D.width;
        resource->height = given->res.pitch2D.height;
        resource->pitch = given->res.pitch2D.pitchInBytes;
        break;
    default:
        return cudaErrorInvalidValue;
    }
    resource->address = cudli_rt_address(given->res.linear.devPtr);
    return cudli_rt_convert_format(&given->res.linear.desc, &resource->format, &resource->channels);
}

static cudaError_t restore_resource(const struct cudli_resource *resource,
                                    struct cudaResourceDesc *out)
{
    memset(out, 0, sizeof *out);
    out->resType = resource->type;
    /* The handle of an array lies where the address of linear memory does, in both structs. */
    out->res.linear.devPtr = cudli_rt_pointer(resource->address);
    if (resource->type == CUDL_RESOURCE_TYPE_LINEAR) {
        out->res.linear.sizeInBytes = resource->bytes;
    } else if (resource->type == CUDL_RESOURCE_TYPE_PITCH2D) {
        out->res.pitch2D.width = resource->width;
        out->res.pitch2D.height = resource->height;
        out->res.pitch2D.pitchInBytes = resource->pitch;
    } else {
        return cudaSuccess;
    }
    return cudli_rt_restore_format(resource->format, resource->channels, &out->res.linear.desc);
}

static cudaError_t texel_of(const struct cudli_resource *resource, enum texel *texel)
{
    struct cudli_array3d shape = {.format = resource->format};
    cudl_array array = resource->array;
    if (resource->type == CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        CUDLI_RETURN_ON_ERROR(cudli_rt_table->MipmappedArrayGetLevel(&array, resource->mipmap, 0));
    if (resource->type <= CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        CUDLI_RETURN_ON_ERROR(cudli_rt_table->Array3DGetDescriptor_v2(&shape, array));
    struct cudaChannelFormatDesc format;
    CUDLI_RETURN_ON_ERROR(cudli_rt_restore_format(shape.format, 1, &format));
    if (format.f == cudaChannelFormatKindFloat || shape.format == CUDL_AD_FORMAT_BC6H_UF16 ||
        shape.format == CUDL_AD_FORMAT_BC6H_SF16 ||
        shape.format == CUDL_AD_FORMAT_UNORM_INT_101010_2)
        *texel = FLOAT;
    else if (format.f > cudaChannelFormatKindNone)
        *texel = NORMALIZED;
    else
        *texel = format.x < 32 ? NARROW_INTEGER : WIDE_INTEGER;
    return cudaSuccess;
}

static cudaError_t convert_sampler(const struct cudaTextureDesc *given, enum texel texel,
                                   struct cudli_sampler *sampler)
{
    bool as_it_is = given->readMode == cudaReadModeElementType;
    bool as_integer = as_it_is && texel == NARROW_INTEGER;
    if ((as_integer || texel == WIDE_INTEGER) && given->filterMode == CUDL_TR_FILTER_MODE_LINEAR)
        return cudaErrorInvalidFilterSetting;
    if (as_it_is ? texel == NORMALIZED : (texel == WIDE_INTEGER || texel == FLOAT))
        return cudaErrorInvalidNormSetting;
    *sampler = (struct cudli_sampler){
        .filter = given->filterMode,
        .flags =
            (as_integer ? CUDL_TRSF_READ_AS_INTEGER : 0) |
            (given->normalizedCoords ? CUDL_TRSF_NORMALIZED_COORDINATES : 0) |
            (given->sRGB ? CUDL_TRSF_SRGB : 0) |
            (given->disableTrilinearOptimization ? CUDL_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
            (given->seamlessCubemap ? CUDL_TRSF_SEAMLESS_CUBEMAP : 0),
        .max_anisotropy = given->maxAnisotropy,
        .mipmap_filter = given->mipmapFilterMode,
        .mipmap_bias = given->mipmapLevelBias,
        .min_mipmap_level = given->minMipmapLevelClamp,
        .max_mipmap_level = given->maxMipmapLevelClamp,
    };
    memcpy(sampler->address_mode, given->addressMode, sizeof sampler->address_mode);
    memcpy(sampler->border, given->borderColor, sizeof sampler->border);
    return cudaSuccess;
}

cudaError_t cudli_rt_create_texture(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *given_resource,
                                    const struct cudaTextureDesc *given_sampler,
                                    const struct cudaResourceViewDesc *given_view)
{
    struct cudli_resource resource;
    struct cudli_sampler sampler;
    CUDA_RESOURCE_VIEW_DESC view = {0};
    enum texel texel;
    CUDLI_RETURN_ON_ERROR(convert_resource(given_resource, &resource));
    CUDLI_RETURN_ON_ERROR(texel_of(&resource, &texel));
    if (!given_sampler)
        return cudaErrorInvalidResourceHandle;
    CUDLI_RETURN_ON_ERROR(convert_sampler(given_sampler, texel, &sampler));
    if (given_view)
        memcpy(&view, given_view, sizeof *given_view);
    return cudli_rt_table->TexObjectCreate(texture, &resource, &sampler, given_view ? &view : NULL);
}

cudaError_t cudli_rt_texture_resource(struct cudaResourceDesc *out, cudaTextureObject_t texture)
{
    struct cudli_resource resource;
    if (!out)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->TexObjectGetResourceDesc(&resource, texture));
    return restore_resource(&resource, out);
}

cudaError_t cudli_rt_texture_sampler(struct cudaTextureDesc *out, cudaTextureObject_t texture)
{
    struct cudli_resource resource;
    struct cudli_sampler sampler = {0};
    enum texel texel;
    if (!out)
        return cudaErrorInvalidResourceHandle;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->TexObjectGetResourceDesc(&resource, texture));
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->TexObjectGetTextureDesc(&sampler, texture));
    CUDLI_RETURN_ON_ERROR(texel_of(&resource, &texel));
    bool normalized = texel == NORMALIZED ||
                      (texel == NARROW_INTEGER && !(sampler.flags & CUDL_TRSF_READ_AS_INTEGER));
    *out = (struct cudaTextureDesc){
        .filterMode = sampler.filter,
        .readMode = normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = (sampler.flags & CUDL_TRSF_SRGB) != 0,
        .normalizedCoords = (sampler.flags & CUDL_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = sampler.max_anisotropy,
        .mipmapFilterMode = sampler.mipmap_filter,
        .mipmapLevelBias = sampler.mipmap_bias,
        .minMipmapLevelClamp = sampler.min_mipmap_level,
        .maxMipmapLevelClamp = sampler.max_mipmap_level,
        .disableTrilinearOptimization =
            (sampler.flags & CUDL_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0,
        .seamlessCubemap = (sampler.flags & CUDL_TRSF_SEAMLESS_CUBEMAP) != 0,
    };
    memcpy(out->addressMode, sampler.address_mode, sizeof out->addressMode);
    memcpy(out->borderColor, sampler.border, sizeof out->borderColor);
    return cudaSuccess;
}

cudaError_t cudli_rt_texture_view(struct cudaResourceViewDesc *out, cudaTextureObject_t texture)
{
    CUDA_RESOURCE_VIEW_DESC view;
    if (!out)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->TexObjectGetResourceViewDesc(&view, texture));
    memcpy(out, &view, sizeof *out);
    return cudaSuccess;
}

cudaError_t cudli_rt_create_surface(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *given)
{
    struct cudli_resource resource;
    CUDLI_RETURN_ON_ERROR(convert_resource(given, &resource));
    if (resource.type == CUDL_RESOURCE_TYPE_ARRAY && !resource.array)
        return cudaErrorInvalidResourceHandle;
    return cudli_rt_table->SurfObjectCreate(surface, &resource);
}

cudaError_t cudli_rt_surface_resource(struct cudaResourceDesc *out, cudaSurfaceObject_t surface)
{
    struct cudli_resource resource;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->SurfObjectGetResourceDesc(&resource, surface));
    return out ? restore_resource(&resource, out) : cudaErrorInvalidValue;
}
