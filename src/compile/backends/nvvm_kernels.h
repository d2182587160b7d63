/* A link drops each kernel of NVVM IR that @llvm.used does not list, and says nothing. */
#ifndef CUDLI_COMPILE_BACKENDS_NVVM_KERNELS_H
#define CUDLI_COMPILE_BACKENDS_NVVM_KERNELS_H

#include "base/bytes.h"

/* Adds the name of each such kernel, as a word. The text must be valid, with plain line ends. */
void cudli_nvvm_list_unkept(const char *text, struct cudli_bytes *words);

/* Whether the strings in bitcode show a kernel and no such list. */
bool cudli_nvvm_bitcode_keeps_none(struct cudli_view bitcode);

#endif
