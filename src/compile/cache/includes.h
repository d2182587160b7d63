/*
 * Finds the files that C++ text may ask for. It expands no macro, so it reports every branch:
 * too many files only cost a miss, while too few would give stale code.
 */
#ifndef CUDLI_COMPILE_CACHE_INCLUDES_H
#define CUDLI_COMPILE_CACHE_INCLUDES_H

#include "base/bytes.h"

struct cudli_include {
    struct cudli_view name;
    bool quoted;
    bool next;   /* the search may go on past the first match */
    bool tested; /* by __has_include: the file is not read, and macros may expand in the name */
};

enum {
    CUDLI_PASTED_NAMES = 5
};

/* What ## could make of the words in all the texts of one compile. Starts zeroed. */
struct cudli_pastes {
    bool any;
    uint32_t ends[CUDLI_PASTED_NAMES][20]; /* for each place in a name, a bit where a word ends */
};

struct cudli_include_visitor {
    void (*include)(const struct cudli_include *include, void *user);
    void (*macro)(struct cudli_view name, void *user); /* each macro without parameters */
    void *user;
    bool in_toolkit; /* skip the branches that are plainly marked as not for NVRTC */
    struct cudli_pastes *pastes;
};

/*
 * Gives NULL, or a phrase that says why the text's meaning depends on more than the files reported.
 * It works in place, and leaves `text` garbled.
 */
const char *cudli_includes_scan(struct cudli_bytes *text,
                                const struct cudli_include_visitor *visitor);

/* Gives NULL, or a name such as __TIME__ that the words scanned so far could be pasted into. */
const char *cudli_includes_pasted(const struct cudli_pastes *pastes);

#endif
