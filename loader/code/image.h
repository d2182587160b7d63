/* Device code on its way to the driver, which is given no length and so trusts what it reads. */
#ifndef CUDLI_CODE_IMAGE_H
#define CUDLI_CODE_IMAGE_H

#include "base/error.h"

#include <cudl/module.h>

/* Bytes from malloc(), with a NUL after them. */
struct cudli_image {
    char *bytes;
    size_t size;
};

/* A size of 0 means up to the NUL. */
cudl_status cudli_image_copy(const char *call, const void *code, size_t size,
                             struct cudli_image *image);
cudl_status cudli_image_read(const char *call, const char *path, struct cudli_image *image);

/* By its first bytes. What is no binary counts as PTX. */
cudl_code_kind cudli_image_kind(const struct cudli_image *image);

/* Refuses a cubin or fatbin that is cut short. Anything else must be text, and is made plain PTX.
 */
cudl_status cudli_image_prepare(const char *call, const char *name, struct cudli_image *image);

#endif
