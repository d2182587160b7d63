#include "element.h"

#include "abi/formats.h"
#include "border_colours.h"

static cudl_status read_linear(const char *call, cudl_texture_config *config,
                               struct cudli_resource *resource)
{
    CUDLI_RETURN_ON_ERROR(cudli_element_settle(call, &config->format, &config->channels));
    size_t element = cudli_element_bytes((int)config->format, config->channels);
    size_t row_bytes;
    if (element == 0)
        return CUDLI_INVALID(call, "%d is no cudl_array_format.", (int)config->format);
    if (config->width == 0 || __builtin_mul_overflow(config->width, element, &row_bytes))
        return CUDLI_INVALID(call, "a texture cannot be %zu elements wide.", config->width);
    resource->address = config->address;
    resource->format = (int)config->format;
    resource->channels = config->channels;
    if (config->height == 0) {
        resource->type = CUDL_RESOURCE_TYPE_LINEAR;
        resource->bytes = row_bytes;
    } else {
        resource->type = CUDL_RESOURCE_TYPE_PITCH2D;
        resource->width = config->width;
        resource->height = config->height;
        resource->pitch = config->pitch ? config->pitch : row_bytes;
    }
    return CUDL_SUCCESS;
}

static cudl_status read_resource(const char *call, cudl_texture_config *config,
                                 struct cudli_resource *resource)
{
    memset(resource, 0, sizeof *resource);
    if ((config->array != NULL) + (config->mipmap != NULL) + (config->address != 0) != 1)
        return CUDLI_INVALID(call, "set exactly one of array, mipmap and address.");
    if (config->address)
        return read_linear(call, config, resource);
    resource->type = config->array ? CUDL_RESOURCE_TYPE_ARRAY : CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    if (config->array)
        resource->array = config->array;
    else
        resource->mipmap = config->mipmap;
    return CUDL_SUCCESS;
}

static cudl_status read_sampler(const char *call, const cudl_texture_config *config,
                                struct cudli_sampler *sampler)
{
    *sampler = (struct cudli_sampler){
        .filter = (int)config->filter,
        .flags = config->flags,
        .max_anisotropy = config->max_anisotropy,
        .mipmap_filter = (int)config->mipmap_filter,
        .mipmap_bias = config->mipmap_bias,
        .min_mipmap_level = config->min_mipmap_level,
        .max_mipmap_level = config->max_mipmap_level,
    };
    memcpy(sampler->border, config->border, sizeof sampler->border);
    for (int axis = 0; axis < 3; axis++) {
        sampler->address_mode[axis] = (int)config->address_mode[axis];
        if ((unsigned)config->address_mode[axis] > CUDL_TR_ADDRESS_MODE_BORDER)
            return CUDLI_INVALID(call, "%d is no cudl_address_mode.", sampler->address_mode[axis]);
    }
    if ((unsigned)(sampler->filter | sampler->mipmap_filter) > CUDL_TR_FILTER_MODE_LINEAR)
        return CUDLI_INVALID(call, "filter and mipmap_filter must each be a cudl_filter_mode.");
    return CUDL_SUCCESS;
}

cudl_status cudl_texture_create(const cudl_texture_config *config, cudl_texture *texture)
{
    cudl_texture_config own;
    struct cudli_resource resource;
    struct cudli_sampler sampler;
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(texture, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(config));
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(
        __func__, cudli_sized_read(&own, sizeof own, config, "cudl_texture_config")));
    CUDLI_RETURN_ON_ERROR(read_resource(__func__, &own, &resource));
    CUDLI_RETURN_ON_ERROR(read_sampler(__func__, &own, &sampler));
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(CtxGetCurrent, (&context), "find the current context"));
    cudl_status status = CUDLI_CALL(TexObjectCreate, (texture, &resource, &sampler, NULL),
                                    "create a texture with flags %#x", own.flags);
    if (status == CUDL_ERROR_INVALID_VALUE && own.address)
        cudli_set_error("%s The address %#llx and the pitch %zu must be multiples of the device's "
                        "texture_alignment and texture_pitch_alignment.",
                        cudl_last_error(), own.address, resource.pitch);
    if (status != CUDL_SUCCESS || cudli_border_colour_set(context, *texture, own.border))
        return status;
    cudli_table()->TexObjectDestroy(*texture);
    *texture = 0;
    return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host has no room for a texture.",
                      __func__);
}

cudl_status cudl_texture_destroy(cudl_texture texture)
{
    if (!texture)
        return CUDL_SUCCESS;
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(CtxGetCurrent, (&context), "find the current context"));
    /* The colour goes first, since another thread may get the handle as soon as it is free. */
    cudli_border_colour_set(context, texture, NULL);
    return CUDLI_CALL(TexObjectDestroy, (texture), "destroy texture %llu", texture);
}

static void write_resource(const struct cudli_resource *resource, cudl_texture_config *config)
{
    if (resource->type == CUDL_RESOURCE_TYPE_ARRAY) {
        config->array = resource->array;
        return;
    }
    if (resource->type == CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        config->mipmap = resource->mipmap;
        return;
    }
    config->address = resource->address;
    config->format = resource->format;
    config->channels = resource->channels;
    size_t element = cudli_element_bytes(resource->format, resource->channels);
    if (resource->type == CUDL_RESOURCE_TYPE_PITCH2D) {
        config->width = resource->width;
        config->height = resource->height;
        config->pitch = resource->pitch;
    } else if (element > 0) {
        config->width = resource->bytes / element;
    }
}

cudl_status cudl_texture_get_config(cudl_texture texture, cudl_texture_config *config)
{
    struct cudli_resource resource = {0};
    struct cudli_sampler sampler = {0};
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(config, "cudl_texture_config")));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(texture));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(TexObjectGetResourceDesc, (&resource, texture),
                                     "describe texture %llu", texture));
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(TexObjectGetTextureDesc, (&sampler, texture), "describe texture %llu", texture));
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(CtxGetCurrent, (&context), "find the current context"));
    cudl_texture_config own = {
        .address_mode = {sampler.address_mode[0], sampler.address_mode[1], sampler.address_mode[2]},
        .filter = sampler.filter,
        .flags = sampler.flags,
        .max_anisotropy = sampler.max_anisotropy,
        .mipmap_filter = sampler.mipmap_filter,
        .mipmap_bias = sampler.mipmap_bias,
        .min_mipmap_level = sampler.min_mipmap_level,
        .max_mipmap_level = sampler.max_mipmap_level,
    };
    write_resource(&resource, &own);
    cudli_border_colour_get(context, texture, own.border);
    cudli_sized_write(config, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_surface_create(cudl_array array, cudl_surface *surface)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(surface, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(array));
    struct cudli_resource resource;
    memset(&resource, 0, sizeof resource);
    resource.type = CUDL_RESOURCE_TYPE_ARRAY;
    resource.array = array;
    return CUDLI_CALL(SurfObjectCreate, (surface, &resource), "create a surface on array %p",
                      (void *)array);
}

cudl_status cudl_surface_destroy(cudl_surface surface)
{
    if (!surface)
        return CUDL_SUCCESS;
    return CUDLI_CALL(SurfObjectDestroy, (surface), "destroy surface %llu", surface);
}

cudl_status cudl_surface_get_array(cudl_surface surface, cudl_array *array)
{
    struct cudli_resource resource = {0};
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(array, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(surface));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(SurfObjectGetResourceDesc, (&resource, surface),
                                     "describe surface %llu", surface));
    *array = resource.array;
    return CUDL_SUCCESS;
}
