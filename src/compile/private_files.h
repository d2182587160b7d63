/*
 * Reads and writes files and folders that only the current user can access. Each function that
 * returns int returns 0 or an errno.
 */
#ifndef CUDLI_COMPILE_PRIVATE_FILES_H
#define CUDLI_COMPILE_PRIVATE_FILES_H

#include "base/files.h"

/* The folder in which the user's programs keep caches. Returns false if there is none. */
bool cudli_user_cache_folder(char path[CUDLI_PATH_MAX]);

/* Makes each missing folder above `path`. */
int cudli_private_make_parents(const char *path);

/*
 * Reads up to `most` bytes into a block that the caller frees. Returns EACCES for a link, for
 * anything but a regular file, and for a file that another user owns or may write.
 */
int cudli_private_read(const char *path, size_t most, char **bytes, size_t *size);

/* Writes a temporary file, named `path` plus a dot and six characters, and renames it to `path`. */
int cudli_private_replace(const char *path, const void *bytes, size_t size);

/*
 * Adds to a counter that processes share without a lock. The counter is the length of the file at
 * `path`. Returns the new total, or 0 on failure.
 */
uint64_t cudli_tally_add(const char *path, uint64_t amount);

/* Sets the time of modification to now. */
void cudli_file_touch(const char *path);

int cudli_file_remove(const char *path);

#endif
