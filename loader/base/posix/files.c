#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(PATH_MAX <= CUDLI_PATH_MAX, "realpath() writes up to PATH_MAX bytes");

int cudli_file_info(const char *path, struct cudli_file_info *info)
{
    struct stat status;
    *info = (struct cudli_file_info){.kind = CUDLI_FILE_OTHER};
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISREG(status.st_mode))
        info->kind = CUDLI_FILE_REGULAR;
    else if (S_ISDIR(status.st_mode))
        info->kind = CUDLI_FILE_FOLDER;
    info->size = (uint64_t)status.st_size;
    info->modified_ns =
        (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec);
    info->volume = status.st_dev;
    info->number = status.st_ino;
    return 0;
}

bool cudli_file_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool cudli_file_is_usable(const char *path)
{
    return access(path, R_OK | W_OK) == 0;
}

FILE *cudli_file_open(const char *path, const char *mode)
{
    char private_mode[8];
    snprintf(private_mode, sizeof private_mode, "%se", mode);
    return fopen(path, private_mode);
}

int cudli_file_real_path(const char *path, char real[CUDLI_PATH_MAX])
{
    return realpath(path, real) ? 0 : errno;
}

bool cudli_folder_each(const char *folder, cudli_path_visitor *visit, void *user)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool stopped = false;
    const struct dirent *entry;
    while (!stopped && (entry = readdir(listing))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char path[CUDLI_PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < (int)sizeof path)
            stopped = visit(path, user);
    }
    closedir(listing);
    return stopped;
}

const char *cudli_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
