/* Copies and fills, checked and put in the driver's terms, for streams and graphs alike. */
#ifndef CUDLI_DRIVER_REGION_H
#define CUDLI_DRIVER_REGION_H

#include "call.h"

/* Fills in the defaults. The ends of an empty copy are not checked. */
cudl_status cudli_copy_read(const char *call, const cudl_copy_region *region,
                            struct cudli_copy3d *copy);

cudl_copy_region cudli_copy_as_region(const struct cudli_copy3d *copy);

/* Fills in the defaults, and makes one slice of slices that have no rows between them. */
cudl_status cudli_fill_read(const char *call, const cudl_fill_region *region,
                            cudl_fill_region *fill);

/* Whether `slices` of `rows` rows, `pitch` bytes apart, run from `start` past the last address. */
static inline bool cudli_box_overflows(cudl_device_ptr start, size_t pitch, size_t rows,
                                       size_t slices)
{
    size_t bytes;
    return __builtin_mul_overflow(pitch, rows, &bytes) ||
           __builtin_mul_overflow(bytes, slices, &bytes) ||
           __builtin_add_overflow(start, bytes, &start);
}

#endif
