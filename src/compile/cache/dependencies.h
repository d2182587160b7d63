/* The files that a result depends on, those that were looked for in vain among them. */
#ifndef CUDLI_COMPILE_CACHE_DEPENDENCIES_H
#define CUDLI_COMPILE_CACHE_DEPENDENCIES_H

#include "base/bytes.h"
#include "compile/file_stat.h"

/* Starts zeroed. Both lists are records that cudli_dependencies_hold() checks. */
struct cudli_dependencies {
    struct cudli_bytes stored;  /* what a hit checks */
    struct cudli_bytes watched; /* stamps that show a change during the compile, even one undone */
    char doubt[512];            /* if not empty, why the result must not be cached */
};

/* Keeps the first reason. */
void cudli_dependencies_doubt(struct cudli_dependencies *dependencies, const char *subject,
                              const char *phrase);

/* Each of these notes a file, and must come before the compiler runs. */
void cudli_dependencies_add_absent(struct cudli_dependencies *dependencies, const char *path);
void cudli_dependencies_add_stamp(struct cudli_dependencies *dependencies, const char *path);
void cudli_dependencies_add_text(struct cudli_dependencies *dependencies, const char *path,
                                 struct cudli_view text);

/* Starts to watch a file or a folder. Whatever is read from it must be read after this. */
void cudli_dependencies_watch(struct cudli_dependencies *dependencies, const char *path);

bool cudli_dependencies_hold(struct cudli_view records);

void cudli_dependencies_free(struct cudli_dependencies *dependencies);

#endif
