/* Resolving hundreds of one library's names, faster than the system's own call can. */
#ifndef CUDLI_EXPORTS_H
#define CUDLI_EXPORTS_H

#include <stdbool.h>
#include <stdint.h>

struct cudli_exports {
    void *library;
    uintptr_t base;
    const void *symbols;
    const char *names;
    bool whole;           /* no library that it needs can supply a name that it lacks */
    const uint32_t *hash; /* NULL if every name must go to the system */
};

struct cudli_exports cudli_exports_of(void *library);

/* Gives what cudli_library_resolve() would. `hash` is the symbol's GNU hash. */
void *cudli_exports_find(const struct cudli_exports *exports, const char *symbol, uint32_t hash);

#endif
