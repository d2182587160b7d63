/* Carrying: making an image that an older driver takes out of one that it would refuse. */
#ifndef CUDLI_CODE_CARRY_H
#define CUDLI_CODE_CARRY_H

#include "support.h"

/*
 * Leaves `carried` empty if the driver takes the image as it is. Otherwise fills it with an image of
 * the same form that holds, for each GPU, the best code that the driver can take: a cubin that it
 * loads, or else PTX, unpacked and lowered as needed. The caller zeroes and frees `carried`.
 *
 * If no GPU can be served, this fails with the code that the driver would have returned, and a
 * message that names the cause. A host object or archive is carried for the linker only.
 */
cudl_status cudli_image_carry(struct cudli_view image, const struct cudli_recipient *recipient,
                              struct cudli_bytes *carried);

/* The part of cudli_image_carry() for a host object or an archive of them. */
cudl_status cudli_object_carry(struct cudli_view file, const struct cudli_recipient *recipient,
                               struct cudli_bytes *carried);

#endif
