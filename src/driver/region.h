/* Checks the public structs for copies and fills, for calls on streams and for graph nodes. */
#ifndef CUDLI_DRIVER_REGION_H
#define CUDLI_DRIVER_REGION_H

#include "call.h"

/*
 * Checks `region`, applies its defaults and converts it to the driver's struct. The source and the
 * destination of an empty copy are not checked.
 */
cudl_status cudli_copy_read(const char *call, const cudl_copy_region *region,
                            struct cudli_copy3d *copy);

/* The reverse of cudli_copy_read(). */
cudl_copy_region cudli_copy_as_region(const struct cudli_copy3d *copy);

/* Checks `region` and applies its defaults. Slices with no gap between them become one slice. */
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
