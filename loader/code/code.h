/* Looking into device code: its kind, its text and its kernels. */
#ifndef CUDLI_CODE_CODE_H
#define CUDLI_CODE_CODE_H

#include "detect.h"

#include <cudl/compile.h>

/* Adds text without a byte-order mark or final NULs, with plain line ends. False if it is binary.
 */
bool cudli_code_add_text(struct cudli_bytes *bytes, struct cudli_view text);

/* The first CUDA release that reads this PTX, or 0 if it states no version. */
int cudli_ptx_needs(const char *ptx);

/* The architecture in this PTX's .target, such as 90, or 0. */
int cudli_ptx_target(const char *ptx);

/* Adds the name of each kernel that PTX or a cubin defines. A NUL must follow PTX. */
void cudli_code_list_kernels(cudl_code_kind kind, struct cudli_view code,
                             struct cudli_bytes *words);

#endif
