/** @file
 * Texture and surface objects, which a kernel takes as 64-bit arguments.
 *
 * The memory behind an object must outlive the object. Every call here is thread-safe and works in
 * the current context.
 */
#ifndef CUDL_TEXTURE_H
#define CUDL_TEXTURE_H

#include <cudl/array.h>

CUDL_BEGIN_DECLS

/** A texture object, which reads memory through a sampler. The same type as CUtexObject. */
typedef unsigned long long cudl_texture;

/** A surface object, which reads and writes a CUDA array. The same type as CUsurfObject. */
typedef unsigned long long cudl_surface;

/** What a texture returns for coordinates beyond its edge. Mirrors CUaddress_mode. */
typedef enum cudl_address_mode {
    CUDL_TR_ADDRESS_MODE_WRAP = 0,
    CUDL_TR_ADDRESS_MODE_CLAMP = 1,
    CUDL_TR_ADDRESS_MODE_MIRROR = 2,
    CUDL_TR_ADDRESS_MODE_BORDER = 3,
} cudl_address_mode;

/** What a texture returns for coordinates between its elements. Mirrors CUfilter_mode. */
typedef enum cudl_filter_mode {
    CUDL_TR_FILTER_MODE_POINT = 0,
    CUDL_TR_FILTER_MODE_LINEAR = 1,
} cudl_filter_mode;

/** How a texture is read. Mirrors macros of cuda.h. */
typedef enum cudl_texture_flags {
    CUDL_TRSF_READ_AS_INTEGER = 1,
    CUDL_TRSF_NORMALIZED_COORDINATES = 2,
    CUDL_TRSF_SRGB = 16,
} cudl_texture_flags;

/** What a texture reads, and how. Set one of `array`, `mipmap` and `address`. */
typedef struct cudl_texture_config {
    size_t size;                       /**< sizeof(cudl_texture_config). */
    cudl_array array;                  /**< An array to read. */
    cudl_mipmapped_array mipmap;       /**< A mipmap to read. */
    cudl_device_ptr address;           /**< Device memory to read, of the shape given below. */
    size_t width;                      /**< Elements of a row. */
    size_t height;                     /**< Rows, or 0 in one dimension. */
    size_t pitch;                      /**< Bytes from row to row. Default: no gap. */
    cudl_array_format format;          /**< The type of each channel. Default: float. */
    unsigned int channels;             /**< 1, 2 or 4. Default: 1. */
    cudl_address_mode address_mode[3]; /**< Default: wrap, which clamps unless normalized. */
    cudl_filter_mode filter;           /**< Default: the nearest element. */
    unsigned int flags; /**< cudl_texture_flags. By default, short integers read as fractions. */
    unsigned int max_anisotropy;    /**< Up to 16. Default: 1. */
    float border[4];                /**< What CUDL_TR_ADDRESS_MODE_BORDER returns. */
    cudl_filter_mode mipmap_filter; /**< Between levels. Default: the nearest level. */
    float mipmap_bias;              /**< Added to the level. */
    float min_mipmap_level;         /**< The lowest level to read. */
    float max_mipmap_level;         /**< The highest level to read. */
} cudl_texture_config;

/** Create a texture object. Free it with cudl_texture_destroy(). */
CUDL_API cudl_status cudl_texture_create(const cudl_texture_config *config, cudl_texture *texture);

/** Destroy a texture, but not its memory. 0 succeeds. */
CUDL_API cudl_status cudl_texture_destroy(cudl_texture texture);

/**
 * Get what a texture reads, and how. The driver does not report the border colour, so `border` is
 * known for textures that cudl_texture_create() made, and is zero for others.
 */
CUDL_API cudl_status cudl_texture_get_config(cudl_texture texture, cudl_texture_config *config);

/**
 * Create a surface object on an array that has CUDL_ARRAY3D_SURFACE_LDST. Free it with
 * cudl_surface_destroy().
 */
CUDL_API cudl_status cudl_surface_create(cudl_array array, cudl_surface *surface);

/** Destroy a surface, but not its array. 0 succeeds. */
CUDL_API cudl_status cudl_surface_destroy(cudl_surface surface);

/** Get the array that a surface object was created on. */
CUDL_API cudl_status cudl_surface_get_array(cudl_surface surface, cudl_array *array);

CUDL_END_DECLS

#endif
