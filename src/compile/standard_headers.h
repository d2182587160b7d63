/*
 * cudl's own small versions of <stdint.h>, <math.h> and the like, because NVRTC comes with no C
 * library. Their text is in the folder standard_headers/, which the build embeds.
 */
#ifndef CUDLI_COMPILE_STANDARD_HEADERS_H
#define CUDLI_COMPILE_STANDARD_HEADERS_H

#include "base/bytes.h"

struct cudli_standard_header {
    const char *name; /* as #include spells it */
    const char *text;
};

/* Ends with an element whose name is NULL. */
extern const struct cudli_standard_header cudli_standard_headers[];

/* A digest of every name and text, which tells one release's headers from another's. */
extern const char cudli_standard_headers_digest[];

/* Returns NULL if cudl has no header of that name. */
static inline const struct cudli_standard_header *cudli_standard_header_find(struct cudli_view name)
{
    for (const struct cudli_standard_header *each = cudli_standard_headers; each->name; each++)
        if (cudli_view_equal(name, cudli_view_of(each->name)))
            return each;
    return NULL;
}

#endif
