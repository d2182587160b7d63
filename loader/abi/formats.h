/* The sizes of the driver's array formats. */
#ifndef CUDLI_ABI_FORMATS_H
#define CUDLI_ABI_FORMATS_H

#include <cudl/array.h>

/* 0 for a format that cudl does not know. */
static inline size_t cudli_element_bytes(int format, unsigned channels)
{
    switch (format) {
    case CUDL_AD_FORMAT_UNSIGNED_INT8:
    case CUDL_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CUDL_AD_FORMAT_UNSIGNED_INT16:
    case CUDL_AD_FORMAT_SIGNED_INT16:
    case CUDL_AD_FORMAT_HALF:
        return (size_t)2 * channels;
    case CUDL_AD_FORMAT_UNSIGNED_INT32:
    case CUDL_AD_FORMAT_SIGNED_INT32:
    case CUDL_AD_FORMAT_FLOAT:
        return (size_t)4 * channels;
    default:
        return 0;
    }
}

#endif
