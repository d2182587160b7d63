/*
 * Works out which headers `#include MACRO` may name.
 *
 * The scan of includes evaluates no #if, so it does not know which definition of a macro is in
 * force at an #include. It collects them all here. The operand is then expanded once for each
 * combination of definitions, where "not defined" counts as one more. The header that the compiler
 * reads is among the results, and the others only add dependencies.
 */
#ifndef CUDLI_COMPILE_CACHE_MACROS_H
#define CUDLI_COMPILE_CACHE_MACROS_H

#include "base/bytes.h"

/* A zeroed struct holds no macros. `definitions.failed` is true once memory has run out. */
struct cudli_macros {
    struct cudli_bytes definitions; /* a string list: the text that follows each #define */
    const char **sorted;            /* the distinct definitions, made when first needed */
    size_t sorted_count;
    size_t sorted_bytes; /* the size of `definitions` when `sorted` was made */
};

/* `definition` starts at the macro's name, and ends where its logical line does. */
void cudli_macros_add(struct cudli_macros *macros, struct cudli_view definition);

/* Receives a header's name without its quotes or angle brackets. It must add no macro. */
typedef void cudli_header_name_visitor(struct cudli_view name, bool quoted, void *user);

/*
 * Visits each header name that `operand` may expand to, some more than once. Returns NULL, or a
 * phrase that says why there may be other names.
 */
const char *cudli_macros_expand(struct cudli_macros *macros, const char *operand,
                                cudli_header_name_visitor *visit, void *user);

void cudli_macros_free(struct cudli_macros *macros);

#endif
