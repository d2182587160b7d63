/* What a cudl_compilation holds: the result of a compile or a link. */
#ifndef CUDLI_COMPILE_COMPILATION_H
#define CUDLI_COMPILE_COMPILATION_H

#include "base/bytes.h"

#include <cudl/compile.h>

struct cudl_compilation {
    cudl_code_kind kind;
    bool cached;
    char arch[24];
    char compiler[64];
    struct cudli_bytes image;
    struct cudli_bytes log;
    struct cudli_bytes names; /* a string list: each expression, then its lowered name */
};

/* Whether memory ran out while the image, the log or the names were being filled. */
bool cudli_compilation_is_short(const cudl_compilation *compilation);

/* Frees what the compilation holds, and zeroes the struct. */
void cudli_compilation_reset(cudl_compilation *compilation);

#endif
