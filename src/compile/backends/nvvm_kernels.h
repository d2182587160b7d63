/* A link of LTO-IR silently drops each kernel of NVVM IR that @llvm.used does not list. */
#ifndef CUDLI_COMPILE_BACKENDS_NVVM_KERNELS_H
#define CUDLI_COMPILE_BACKENDS_NVVM_KERNELS_H

#include "base/bytes.h"

#include <cudl/compile.h>

/* Appends the name of each such kernel to the string list `names`. `text` must be valid NVVM IR. */
void cudli_nvvm_list_unkept(const char *text, struct cudli_bytes *names);

/* Whether the strings in bitcode show a kernel and no @llvm.used. */
bool cudli_nvvm_bitcode_keeps_none(struct cudli_view bitcode);

/*
 * Writes a module that adds the string list `kernels` to the @llvm.used of the module that it is
 * compiled with. Unless `variable` is NULL, it also defines and keeps a byte of that name.
 */
void cudli_nvvm_write_keeper(const cudl_nvvm_info *ir, const struct cudli_bytes *kernels,
                             const char *variable, struct cudli_bytes *module);

#endif
