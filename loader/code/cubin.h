/* What a cubin's header says about the GPU and the toolkit that it was built for. */
#ifndef CUDLI_CODE_CUBIN_H
#define CUDLI_CODE_CUBIN_H

#include "elf.h"
#include "target.h"

struct cudli_code_target cudli_cubin_target(const struct cudli_elf *cubin);

/* The CUDA release whose assembler wrote the cubin, such as 12040. */
int cudli_cubin_release(const struct cudli_elf *cubin);

#endif
