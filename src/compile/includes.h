/*
 * Finds the files that C++ text may ask for. It expands no macro, so it reports every branch:
 * too many files only cost a miss, while too few would give stale code.
 */
#ifndef CUDLI_COMPILE_INCLUDES_H
#define CUDLI_COMPILE_INCLUDES_H

#include "bytes.h"

struct cudli_include {
    struct cudli_view name;
    bool quoted;
    bool next;   /* the search may go on past the first match */
    bool tested; /* by __has_include: the file is not read, and macros may expand in the name */
};

struct cudli_include_visitor {
    void (*include)(const struct cudli_include *include, void *user);
    void (*macro)(struct cudli_view name, void *user); /* each macro without parameters */
    void *user;
    bool in_toolkit; /* skip the branches that are plainly marked as not for NVRTC */
};

/*
 * Gives NULL, or a phrase that says why the text's meaning depends on more than the files reported.
 * It works in place, and leaves `text` garbled.
 */
const char *cudli_includes_scan(struct cudli_bytes *text,
                                const struct cudli_include_visitor *visitor);

#endif
