/* What a cubin's header says about the GPU and the toolkit that it was built for. */
#ifndef CUDLI_CODE_CUBIN_H
#define CUDLI_CODE_CUBIN_H

#include "elf.h"
#include "target.h"

struct cudli_code_target cudli_cubin_target(const struct cudli_elf *cubin);

/* The CUDA release whose assembler wrote the cubin, such as 12040. */
int cudli_cubin_release(const struct cudli_elf *cubin);

/*
 * Under a version cap the real driver still links in its own format, which the cap would then
 * refuse. So cudl notes the cap in the padding of the result's ELF identification, which drivers
 * ignore. The note lasts if a program stores the cubin for a later run.
 */
void cudli_cubin_note_cap(char *cubin, size_t size, int release);

/* The release that cudli_cubin_note_cap() noted, or 0. */
int cudli_cubin_noted_cap(const struct cudli_elf *cubin);

#endif
