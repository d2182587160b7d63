/* Gives a library a second path, for the system loader, in a folder of the user's own. */
#include "../run.h"

#include "base/bytes.h"
#include "base/paths.h"
#include "base/process.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder goes on the library path, so nobody else may be able to put a library in it. */
static int make_private_folder(const char *path)
{
    struct stat info;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &info) != 0)
        return errno;
    bool private = S_ISDIR(info.st_mode) && info.st_uid == geteuid() && !(info.st_mode & 077);
    return private ? 0 : EPERM;
}

int cli_make_private_link(const char *library, const char *name, char folder[CUDLI_PATH_MAX])
{
    char real[CUDLI_PATH_MAX];
    char link[CUDLI_PATH_MAX];
    int error = cudli_file_real_path(library, real);
    if (error)
        return error;
    const char *parent = cudli_process_getenv("TMPDIR");
    unsigned long long checksum = cudli_checksum(cudli_view_of(real));
    if (!cudli_path_format(folder, "%s/cudl-run-%ld-%016llx",
                           parent && *parent == '/' ? parent : "/tmp", (long)geteuid(), checksum) ||
        !cudli_path_format(link, "%s/%s", folder, name))
        return ENAMETOOLONG;
    error = make_private_folder(folder);
    if (!error && symlink(real, link) != 0 && errno != EEXIST)
        error = errno;
    return error || cudli_same_file(link, real) ? error : EEXIST;
}
