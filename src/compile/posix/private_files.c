#include "compile/private_files.h"

#include "base/paths.h"
#include "base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A pipe under the name must not block the open. */
    WARY = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK
};

bool cudli_user_cache_folder(char path[CUDLI_PATH_MAX])
{
    char home[CUDLI_PATH_MAX];
    if (cudli_setting_path("XDG_CACHE_HOME", path) && path[0] == '/')
        return true;
    return cudli_setting_path("HOME", home) && cudli_path_format(path, "%s/.cache", home);
}

int cudli_private_make_parents(const char *path)
{
    char folder[CUDLI_PATH_MAX];
    if (!cudli_path_format(folder, "%.*s", (int)(cudli_path_name(path) - path), path))
        return ENAMETOOLONG;
    if (!folder[0] || access(folder, F_OK) == 0)
        return 0;
    int error = 0;
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        error = mkdir(folder, 0700) == 0 || errno == EEXIST ? 0 : errno;
        *slash = '/';
    }
    return error;
}

static bool is_private(int descriptor, struct stat *status)
{
    return fstat(descriptor, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int read_up_to(int descriptor, size_t wanted, char **bytes, size_t *size)
{
    if (!(*bytes = malloc(wanted + 1)))
        return ENOMEM;
    while (*size < wanted) {
        ssize_t got = read(descriptor, *bytes + *size, wanted - *size);
        if (got > 0)
            *size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return 0;
}

int cudli_private_read(const char *path, size_t most, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    int descriptor = open(path, O_RDONLY | WARY);
    if (descriptor < 0)
        return errno == ELOOP ? EACCES : errno;
    struct stat status;
    int error = EACCES;
    if (is_private(descriptor, &status)) {
        size_t whole = (size_t)status.st_size;
        error = read_up_to(descriptor, whole < most ? whole : most, bytes, size);
    }
    close(descriptor);
    return error;
}

/* A write beyond the limit would raise SIGXFSZ, which ends the process. */
static bool may_grow_to(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static int write_all(int descriptor, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t done = write(descriptor, bytes, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return done < 0 ? errno : EIO;
        bytes += done;
        size -= (size_t)done;
    }
    return 0;
}

int cudli_private_replace(const char *path, const void *bytes, size_t size)
{
    char draft[CUDLI_PATH_MAX];
    if (!cudli_path_format(draft, "%s.XXXXXX", path))
        return ENAMETOOLONG;
    if (!may_grow_to(size))
        return EFBIG;
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = write_all(descriptor, bytes, size);
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

uint64_t cudli_tally_add(const char *path, uint64_t amount)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | WARY, 0600);
    if (descriptor < 0)
        return 0;
    struct stat status;
    char *marks = calloc(amount + 1, 1);
    bool added = marks && is_private(descriptor, &status) &&
                 may_grow_to((uint64_t)status.st_size + amount) &&
                 write_all(descriptor, marks, amount) == 0 && fstat(descriptor, &status) == 0;
    free(marks);
    close(descriptor);
    return added ? (uint64_t)status.st_size : 0;
}

void cudli_file_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

int cudli_file_remove(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}
