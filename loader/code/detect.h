/* Tells the forms of code apart. */
#ifndef CUDLI_CODE_DETECT_H
#define CUDLI_CODE_DETECT_H

#include "base/bytes.h"

#include <cudl/module.h>

/* The binary form that the first bytes announce, or CUDL_CODE_AUTO if they announce none. */
cudl_code_kind cudli_code_binary_kind(struct cudli_view code);

/* LLVM bitcode, the binary form of NVVM IR. */
bool cudli_code_is_bitcode(struct cudli_view code);

/* Tile IR bytecode, which drivers compile from CUDA 13.1 on. cudl does not look inside it. */
bool cudli_code_is_tile_ir(struct cudli_view code);

/*
 * The form of any code. Text that is neither PTX nor NVVM IR counts as CUDA C. Returns
 * CUDL_CODE_AUTO for bytes that are neither text nor a known binary form.
 */
cudl_code_kind cudli_code_kind_of(struct cudli_view code);

/* The form that a file's extension suggests, or CUDL_CODE_AUTO. */
cudl_code_kind cudli_code_kind_of_name(const char *path);

/* A form's name for messages, such as "PTX" or "a cubin". */
const char *cudli_code_title(cudl_code_kind kind);

#endif
