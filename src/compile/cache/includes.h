/*
 * Finds the directives in C++ text that make a compile depend on other files.
 *
 * The scan evaluates no #if, so it reports the directives of every branch. Reporting too many files
 * can only cost a cache miss, while reporting too few would serve stale code.
 */
#ifndef CUDLI_COMPILE_CACHE_INCLUDES_H
#define CUDLI_COMPILE_CACHE_INCLUDES_H

#include "base/bytes.h"

/* An #include, an #include_next or a __has_include. */
struct cudli_include {
    struct cudli_view name; /* without quotes or angle brackets; if `computed`, the whole operand */
    bool quoted;
    bool computed; /* the operand is macros, which have yet to be expanded */
    bool next;     /* the search may go on past the first file that it finds */
    bool tested;   /* by __has_include, so the file is not read */
};

enum {
    CUDLI_PASTED_NAMES = 5
};

/*
 * Tracks whether the ## operator could join identifiers of the scanned texts into a name that the
 * scan must see, such as __TIME__. Starts zeroed, and is shared by all the texts of one compile.
 */
struct cudli_pastes {
    bool any; /* some text has a ## */
    /* Bit j of ends[name][i] is set if letters i to j - 1 of that name were seen as an identifier.
     */
    uint32_t ends[CUDLI_PASTED_NAMES][20];
};

struct cudli_include_visitor {
    void (*include)(const struct cudli_include *include, void *user);
    /* Receives each #define, from the macro's name to the end of the logical line. */
    void (*macro)(struct cudli_view definition, void *user);
    void *user;
    bool in_toolkit; /* skip the branches that NVIDIA's headers mark as not for NVRTC */
    struct cudli_pastes *pastes;
};

/*
 * Returns NULL, or a phrase that says why the text's meaning depends on more than the files that
 * were reported. The scan joins continued lines in place, so it changes `text`.
 */
const char *cudli_includes_scan(struct cudli_bytes *text,
                                const struct cudli_include_visitor *visitor);

/* Returns NULL, or a name such as __TIME__ that ## could make from the texts scanned so far. */
const char *cudli_includes_pasted(const struct cudli_pastes *pastes);

#endif
