/* Reads the declaration of one PTX variable or parameter, such as `.param .align 8 .b8 p[24]`. */
#ifndef CUDLI_CODE_PTX_VARIABLE_H
#define CUDLI_CODE_PTX_VARIABLE_H

#include "ptx_lexer.h"

/* No GPU has this much memory, and sums of such sizes cannot overflow. */
#define CUDLI_VARIABLE_LIMIT ((uint64_t)1 << 44)

struct cudli_ptx_variable {
    struct cudli_view name;
    size_t element_bytes;
    size_t lanes; /* 4 for .v4, 1 for a scalar */
    size_t alignment;
    size_t bytes; /* 0 for an array whose length is left open */
    bool managed;
    bool floating;
};

/*
 * Reads from `*token` up to any initial value, and moves `*token` past it. Returns false, with
 * `*token` at the fault, if there is no type or no name, or if a size is above the limit.
 */
bool cudli_ptx_read_variable(struct cudli_view *token, struct cudli_ptx_variable *variable);

/*
 * Reads a further name of a declaration, such as `b[4]` in `.u32 a, b[4]`. `variable` holds the
 * type that cudli_ptx_read_variable() read, and the result is as for that function.
 */
bool cudli_ptx_read_next_variable(struct cudli_view *token, struct cudli_ptx_variable *variable);

/* Places the variable after `*end` bytes of others. Moves `*end`, and returns the offset. */
size_t cudli_ptx_place(const struct cudli_ptx_variable *variable, size_t *end);

#endif
