/* Converts between the runtime's channel formats and the driver's array formats. */
#ifndef CUDLI_CUDART_FORMATS_H
#define CUDLI_CUDART_FORMATS_H

#include "state.h"

#pragma GCC visibility push(hidden)

/* The unit in which an array is stored: one texel, or a compressed block of `side` by `side`. */
struct cudli_rt_element {
    size_t bytes;
    size_t side;
};

/* These two fail with cudaErrorInvalidChannelDescriptor if the other API has no such format. */
cudaError_t cudli_rt_convert_format(const struct cudaChannelFormatDesc *given, int *format,
                                    unsigned *channels);
cudaError_t cudli_rt_restore_format(int format, unsigned channels,
                                    struct cudaChannelFormatDesc *out);

cudaError_t cudli_rt_convert_shape(const struct cudaChannelFormatDesc *format,
                                   struct cudaExtent extent, unsigned flags,
                                   struct cudli_array3d *shape);

cudaError_t cudli_rt_measure_array(cudl_array array, struct cudli_array3d *shape,
                                   struct cudli_rt_element *element);

#pragma GCC visibility pop

#endif
