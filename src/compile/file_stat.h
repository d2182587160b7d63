/* Tells whether a file has changed, without reading its content. */
#ifndef CUDLI_COMPILE_FILE_STAT_H
#define CUDLI_COMPILE_FILE_STAT_H

#include "base/files.h"

struct cudli_file_stat {
    enum cudli_file_kind kind;
    uint64_t size;
    uint64_t number; /* the inode */
    uint64_t modified_ns;
    uint64_t changed_ns; /* moves with every write, and no program can set it back */
};

/* Follows links. Returns 0 or an errno, which is ENOENT whenever there is no such file. */
int cudli_file_stat_get(const char *path, struct cudli_file_stat *file_stat);

/*
 * Opens a folder for cudli_file_stat_get_in(), which then has only a file's own name to look up.
 * Returns -1 if that fails, or if the system gains nothing from it.
 */
int cudli_folder_handle_open(const char *folder);
void cudli_folder_handle_close(int handle);

/* As cudli_file_stat_get(). `handle` is the folder of `path`, or -1. */
int cudli_file_stat_get_in(int handle, const char *path, struct cudli_file_stat *file_stat);

/*
 * File times advance in steps of the system's clock, so a second write within the step of the first
 * would leave them as they were. This waits for that step to end. Returns false, without waiting,
 * if that would take more than some milliseconds.
 */
bool cudli_file_stat_settle(const struct cudli_file_stat *file_stat);

/* The clock that file times follow, in nanoseconds since 1970. */
uint64_t cudli_file_time_now(void);

enum {
    CUDLI_BUILD_ID_MAX = 64
};

/* Reads the GNU build ID of a library's file. Returns its length, or 0 if the file has none. */
size_t cudli_build_id_read(const char *path, unsigned char id[CUDLI_BUILD_ID_MAX]);

/* Whether the loaded `library` is the build that `path` holds now, and not one that it replaced. */
bool cudli_library_is_current(void *library, const char *path);

#endif
