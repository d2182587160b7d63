/* Resolving hundreds of one library's names, faster than the system's own call can. */
#ifndef CUDLI_PLATFORM_EXPORTS_H
#define CUDLI_PLATFORM_EXPORTS_H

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

/* A cudl_resolver_fn that gives what cudli_library_resolve() would. `user` is the exports. */
void *cudli_exports_resolve(const char *symbol, void *user);

#endif
