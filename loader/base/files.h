/* Reading files and folders. Paths are UTF-8. A function's int result is 0 or an errno. */
#ifndef CUDLI_BASE_FILES_H
#define CUDLI_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    CUDLI_PATH_MAX = 4096
};

/* Called for each path of a walk. Returning true stops the walk, and makes the walk return true. */
typedef bool cudli_path_visitor(const char *path, void *user);

enum cudli_file_kind {
    CUDLI_FILE_REGULAR,
    CUDLI_FILE_FOLDER,
    CUDLI_FILE_OTHER,
};

struct cudli_file_info {
    enum cudli_file_kind kind;
    uint64_t size;
    int64_t modified_ns;
    uint64_t volume; /* `volume` and `number` together identify the file, under any name */
    uint64_t number;
};

/* Describes the file that `path` leads to, after following links. */
int cudli_file_info(const char *path, struct cudli_file_info *info);

bool cudli_file_is_link(const char *path);

/* Whether this process may both read and write the file. */
bool cudli_file_is_usable(const char *path);

/* Like fopen() in binary mode, but child processes do not inherit the file. */
FILE *cudli_file_open(const char *path, const char *mode);

/* The absolute path, with every link followed. */
int cudli_file_real_path(const char *path, char real[CUDLI_PATH_MAX]);

/* Visits the whole path of each entry of `folder`, in no set order. */
bool cudli_folder_each(const char *folder, cudli_path_visitor *visit, void *user);

/* Copies a path, and cuts off what does not fit. snprintf() would slow the driver's first load. */
static inline void cudli_path_copy(char copy[CUDLI_PATH_MAX], const char *path)
{
    size_t length = strnlen(path, CUDLI_PATH_MAX - 1);
    memcpy(copy, path, length);
    copy[length] = '\0';
}

/* What follows the last separator in `path`. */
const char *cudli_path_name(const char *path);

#endif
