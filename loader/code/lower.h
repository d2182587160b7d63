/* Lowering: rewriting PTX so that the compiler of an older driver takes it. */
#ifndef CUDLI_CODE_LOWER_H
#define CUDLI_CODE_LOWER_H

#include "base/bytes.h"

/*
 * Appends `ptx` to `out` as PTX of `version` (74 for 7.4) for `architecture`, which is the PTX's
 * own or a later one. Each statement stays on its line, and the same input gives the same bytes.
 *
 * Fails with CUDL_ERROR_UNSUPPORTED_PTX_VERSION if a construct has no older form. The message names
 * the construct that needs the newest driver, its kernel and that CUDA release.
 */
cudl_status cudli_ptx_lower(const char *ptx, int version, int architecture,
                            struct cudli_bytes *out);

/*
 * Fails with CUDL_ERROR_INVALID_PTX, as a driver of CUDA `release` does, if `ptx` uses a construct
 * that is newer than its own .version or that this driver lacks. Only the constructs in rules.c
 * are checked.
 */
cudl_status cudli_ptx_check(const char *ptx, int release);

/* Appends "kernel K", or "function F, which kernel K calls,", for the code on a line of `ptx`. */
void cudli_ptx_add_owner(struct cudli_bytes *words, const char *ptx, size_t line);

#endif
