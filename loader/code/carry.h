/* Carrying: turning an image that an older driver would refuse into an image that it loads. */
#ifndef CUDLI_CODE_CARRY_H
#define CUDLI_CODE_CARRY_H

#include "support.h"

/*
 * Leaves `carried` empty if the driver takes the image as it is. Otherwise fills it with an image
 * of the same form that holds, for each GPU, the best code that the driver can take: a cubin that
 * it loads, or else PTX, unpacked and lowered as needed. The caller zeroes and frees `carried`.
 *
 * If the code is too new and cannot be carried for any GPU, this fails with the status that the
 * driver would have returned, and a message that names the cause. An image with no code for the GPU
 * is left as it is, for the driver to judge; cudli_image_check() says what is wrong with it.
 * A host object or an archive is carried for the linker only.
 */
cudl_status cudli_image_carry(struct cudli_view image, const struct cudli_recipient *recipient,
                              struct cudli_bytes *carried);

/*
 * Carries the fatbins that `wrapper` points to, stores the results in `fatbin` and `inputs`, and
 * points `wrapper` at them. The caller zeroes and frees `fatbin` and `inputs`. A wrapper whose
 * code the driver already takes is not changed.
 */
cudl_status cudli_wrapper_carry(struct cudli_fatbin_wrapper *wrapper,
                                const struct cudli_recipient *recipient, struct cudli_bytes *fatbin,
                                struct cudli_bytes *inputs);

/* The part of cudli_image_carry() for a host object or an archive of them. */
cudl_status cudli_object_carry(struct cudli_view file, const struct cudli_recipient *recipient,
                               struct cudli_bytes *carried);

/* Fails with CUDL_ERROR_OUT_OF_MEMORY, for the parts of cudli_image_carry(). */
cudl_status cudli_carry_fail_memory(void);

#endif
