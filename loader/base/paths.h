/* Building and matching paths, and reading a whole file. */
#ifndef CUDLI_BASE_PATHS_H
#define CUDLI_BASE_PATHS_H

#include "error.h"
#include "files.h"

/* Like snprintf() into a path. Returns false if the result does not fit. */
CUDLI_PRINTF(2) bool cudli_path_format(char path[CUDLI_PATH_MAX], const char *format, ...);

/*
 * Visits `root` followed by `pattern`, in sorted order. Each name in `pattern` may hold one `*`,
 * while `root` is taken as it is. What follows the last `*` need not exist.
 */
bool cudli_path_match(const char *root, const char *pattern, cudli_path_visitor *visit, void *user);

bool cudli_same_file(const char *first, const char *second);

/*
 * Each reads all of its input into memory that the caller frees, with a NUL after the `size` bytes.
 * Returns 0 or an errno, which is EFBIG if there are more than `limit` bytes.
 */
int cudli_stream_read(FILE *stream, size_t limit, char **bytes, size_t *size);
int cudli_file_read(const char *path, size_t limit, char **bytes, size_t *size);

#endif
