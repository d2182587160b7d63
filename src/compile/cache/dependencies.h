/*
 * The files that a compilation depends on. That includes the places where a header was searched
 * for and not found, because a file that appears there would change the result.
 */
#ifndef CUDLI_COMPILE_CACHE_DEPENDENCIES_H
#define CUDLI_COMPILE_CACHE_DEPENDENCIES_H

#include "base/bytes.h"
#include "compile/file_stat.h"

/* Starts zeroed. `stored` and `watched` are lists of records for cudli_dependencies_hold(). */
struct cudli_dependencies {
    struct cudli_bytes stored; /* goes into the cache entry, and is checked on each hit */
    /* Checked once, after the compile. Shows a file that changed meanwhile, even if it changed
     * back. */
    struct cudli_bytes watched;
    char uncacheable[512]; /* if not empty, why the result must not be cached */
};

/* Sets `uncacheable` to the subject and the phrase, unless it holds an earlier reason. */
void cudli_dependencies_forbid_caching(struct cudli_dependencies *dependencies, const char *subject,
                                       const char *phrase);

/*
 * The functions that add a file must be called before the compiler runs. Otherwise they could
 * record a later state of the file than the one that was compiled.
 */

/* The result holds while there is no file at `path`. A folder there does no harm. */
void cudli_dependencies_add_absent(struct cudli_dependencies *dependencies, const char *path);

/* The result holds while there is no folder at `path`, and so no file below it. */
void cudli_dependencies_add_absent_folder(struct cudli_dependencies *dependencies,
                                          const char *path);

/* The result holds while the file keeps its size, inode and times. */
void cudli_dependencies_add_file_stat(struct cudli_dependencies *dependencies, const char *path);

/* The result holds while the file's content is `text`. */
void cudli_dependencies_add_text(struct cudli_dependencies *dependencies, const char *path,
                                 struct cudli_view text);

/* The result holds while cudl's standard headers are those of this release. */
void cudli_dependencies_add_standard_headers(struct cudli_dependencies *dependencies);

/* Adds a file or a folder to `watched`. Call this before reading from it. */
void cudli_dependencies_watch(struct cudli_dependencies *dependencies, const char *path);

/* Puts the stored records of each folder side by side, which makes them quicker to check. */
void cudli_dependencies_sort(struct cudli_dependencies *dependencies);

/* Whether every record still describes the file system. */
bool cudli_dependencies_hold(struct cudli_view records);

void cudli_dependencies_free(struct cudli_dependencies *dependencies);

#endif
