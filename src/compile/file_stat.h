/* Telling whether a file has changed, without reading it. */
#ifndef CUDLI_COMPILE_FILE_STAT_H
#define CUDLI_COMPILE_FILE_STAT_H

#include "base/files.h"

struct cudli_file_stat {
    enum cudli_file_kind kind;
    uint64_t size;
    uint64_t number;
    uint64_t modified_ns;
    uint64_t changed_ns; /* moves with every write, and no program can set it back */
};

/* Follows links. Gives 0 or an errno, which is ENOENT whenever there is no such file. */
int cudli_file_stat_get(const char *path, struct cudli_file_stat *file_stat);

/*
 * File times move in ticks, so a second write in the tick of the first leaves the stamp as it was.
 * This waits for that tick to end. False if that would take more than some milliseconds.
 */
bool cudli_file_stat_settle(const struct cudli_file_stat *file_stat);

/* The clock that file times follow, in nanoseconds since 1970. */
uint64_t cudli_file_time_now(void);

enum {
    CUDLI_BUILD_ID_MAX = 64
};

/* Reads the ID that the linker gave a library's file. Gives its length, or 0 if it has none. */
size_t cudli_build_id_read(const char *path, unsigned char id[CUDLI_BUILD_ID_MAX]);

/* Whether the loaded `library` is the build that `path` holds now, and not one that it replaced. */
bool cudli_library_is_current(void *library, const char *path);

#endif
