/*
 * Holds device code on its way to the driver. Most driver calls take no length and trust what they
 * read, so code whose size is known is checked here first.
 */
#ifndef CUDLI_CODE_IMAGE_H
#define CUDLI_CODE_IMAGE_H

#include "base/bytes.h"

#include <cudl/module.h>

/* Bytes from malloc(), with a NUL after them. */
struct cudli_image {
    char *bytes;
    size_t size;
};

/* `call` starts each message. A `size` of 0 means up to the NUL. */
cudl_status cudli_image_copy(const char *call, const void *code, size_t size,
                             struct cudli_image *image);
cudl_status cudli_image_read(const char *call, const char *path, struct cudli_image *image);

/* The form that the first bytes announce. Anything that is no known binary counts as PTX. */
cudl_code_kind cudli_image_kind(const struct cudli_image *image);

/* Fails with CUDL_ERROR_INVALID_IMAGE if the image is a cubin or fatbin that is cut short. */
cudl_status cudli_image_check_whole(struct cudli_view image);

/* Checks that a binary image is whole. Anything else must be text, and becomes clean PTX. */
cudl_status cudli_image_prepare(const char *call, const char *name, struct cudli_image *image);

#endif
