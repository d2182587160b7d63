/* C's macro expansion, for the operand of one #include. macros.c supplies the definitions. */
#ifndef CUDLI_COMPILE_CACHE_EXPANSION_H
#define CUDLI_COMPILE_CACHE_EXPANSION_H

#include "base/bytes.h"

/* Returns the text that follows the name in a macro's #define, or NULL if `name` is no macro. */
typedef const char *cudli_macro_lookup(struct cudli_view name, void *user);

/*
 * Appends the expansion of `text` to `result`, with one space wherever the preprocessor would keep
 * white space. Returns false if the expansion is too large, or uses a feature that is not modelled.
 */
bool cudli_expand(const char *text, cudli_macro_lookup *lookup, void *user,
                  struct cudli_bytes *result);

/* The length of the identifier that `text` starts with, which may be 0. */
size_t cudli_identifier_length(const char *text);

#endif
