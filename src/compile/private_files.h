/* Files and folders that belong to this user alone. A call that returns int gives 0 or an errno. */
#ifndef CUDLI_COMPILE_PRIVATE_FILES_H
#define CUDLI_COMPILE_PRIVATE_FILES_H

#include "base/files.h"

/* Where this user's programs keep their caches. False if the environment does not tell. */
bool cudli_user_cache_folder(char path[CUDLI_PATH_MAX]);

/* Makes each missing folder above `path`. */
int cudli_private_make_parents(const char *path);

/*
 * Reads up to `most` bytes into a block that the caller frees. Gives EACCES for a link, for what is
 * no regular file, and for a file that another user owns or may write.
 */
int cudli_private_read(const char *path, size_t most, char **bytes, size_t *size);

/* Writes `path` followed by a dot and six characters, then renames that over `path`. */
int cudli_private_replace(const char *path, const void *bytes, size_t size);

/*
 * A tally is a number that processes add to with no lock: the length of a file. Adding gives the
 * new total, or 0 on failure.
 */
uint64_t cudli_tally_add(const char *path, uint64_t amount);

/* Sets the time of modification to now. */
void cudli_file_touch(const char *path);

int cudli_file_remove(const char *path);

#endif
