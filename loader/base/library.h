/* Opens shared libraries and finds out where the system loader looks. Paths are UTF-8. */
#ifndef CUDLI_BASE_LIBRARY_H
#define CUDLI_BASE_LIBRARY_H

#include "files.h"

#include <cudl/diagnosis.h>

/*
 * Opens a library, and keeps its symbols out of the process's global scope. For a name with no
 * folder, the system loader searches. On failure, returns NULL and the loader's words in `reason`.
 */
void *cudli_library_open(const char *path, char *reason, size_t reason_size);

/* Takes a reference to a library that is loaded already, or returns NULL. */
void *cudli_library_open_loaded(const char *path);

void cudli_library_close(void *library);

/* The address of an exported symbol, or NULL. The signature is that of cudl_resolver_fn. */
void *cudli_library_resolve(const char *symbol, void *library);

/* The file that holds the code or data at `address`. */
bool cudli_library_path_of(const void *address, char path[CUDLI_PATH_MAX]);

/* Visits each loaded library whose file name starts with `prefix`, in load order. */
bool cudli_library_each_loaded(const char *prefix, cudli_path_visitor *visit, void *user);

/* Visits the path of `name` in each place where the system loader would look, in its order. */
bool cudli_library_each_search_path(const char *name, cudli_path_visitor *visit, void *user);

/*
 * Visits the path of `name` in each folder that the system loader would search, before its cache
 * and its default folders, on behalf of the library that holds `address`: RPATH, LD_LIBRARY_PATH
 * and RUNPATH. A NULL `address` means the program. Only glibc can tell; elsewhere it visits none.
 */
bool cudli_library_each_preferred_path(const void *address, const char *name,
                                       cudli_path_visitor *visit, void *user);

/* Why cudli_library_open() failed on `path` with `reason`. */
cudl_outcome cudli_library_refusal(const char *path, const char *reason);

#endif
