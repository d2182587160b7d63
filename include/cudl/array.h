/** @file
 * Arrays: device memory laid out for textures and surfaces. cudl_memory_copy_region() fills and
 * reads them. Every call here is thread-safe and works in the current context.
 */
#ifndef CUDL_ARRAY_H
#define CUDL_ARRAY_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** The type of one channel of an element. Mirrors CUarray_format. */
typedef enum cudl_array_format {
    CUDL_AD_FORMAT_UNSIGNED_INT8 = 1,
    CUDL_AD_FORMAT_UNSIGNED_INT16 = 2,
    CUDL_AD_FORMAT_UNSIGNED_INT32 = 3,
    CUDL_AD_FORMAT_SIGNED_INT8 = 8,
    CUDL_AD_FORMAT_SIGNED_INT16 = 9,
    CUDL_AD_FORMAT_SIGNED_INT32 = 10,
    CUDL_AD_FORMAT_HALF = 16,
    CUDL_AD_FORMAT_FLOAT = 32,
} cudl_array_format;

/** How a CUDA array is laid out and may be used. Mirrors macros of cuda.h. */
typedef enum cudl_array_flags {
    CUDL_ARRAY3D_LAYERED = 1,
    CUDL_ARRAY3D_SURFACE_LDST = 2,
    CUDL_ARRAY3D_CUBEMAP = 4,
    CUDL_ARRAY3D_TEXTURE_GATHER = 8,
} cudl_array_flags;

/** An array's shape. */
typedef struct cudl_array_shape {
    size_t size;              /**< sizeof(cudl_array_shape). */
    size_t width;             /**< Elements of a row. */
    size_t height;            /**< Rows, or 0 in one dimension. */
    size_t depth;             /**< Slices or layers, or 0 in fewer than three dimensions. */
    cudl_array_format format; /**< The type of each channel. Default: float. */
    unsigned int channels;    /**< 1, 2 or 4. Default: 1. */
    unsigned int flags;       /**< cudl_array_flags. A surface needs CUDL_ARRAY3D_SURFACE_LDST. */
    unsigned int reserved;    /**< Must be 0. */
} cudl_array_shape;

/** Create a CUDA array. Free it with cudl_array_destroy(). */
CUDL_API cudl_status cudl_array_create(const cudl_array_shape *shape, cudl_array *array);

/** Destroy an array. */
CUDL_API cudl_status cudl_array_destroy(cudl_array array);

/** Get an array's shape. */
CUDL_API cudl_status cudl_array_get_shape(cudl_array array, cudl_array_shape *shape);

/**
 * Create a mipmapped array of `levels` levels, each half as long on every axis as the level before.
 * Free it with cudl_mipmap_destroy().
 */
CUDL_API cudl_status cudl_mipmap_create(const cudl_array_shape *shape, unsigned int levels,
                                        cudl_mipmapped_array *mipmap);

/** Destroy a mipmapped array and all its levels. */
CUDL_API cudl_status cudl_mipmap_destroy(cudl_mipmapped_array mipmap);

/**
 * Get one level of a mipmapped array, where 0 is the largest. The mipmapped array owns the level.
 */
CUDL_API cudl_status cudl_mipmap_get_level(cudl_mipmapped_array mipmap, unsigned int level,
                                           cudl_array *array);

CUDL_END_DECLS

#endif
