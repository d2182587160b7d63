/* Lets a program under `cudl run` reach the exports of a driver that is newer than cudl. */
#include "../run.h"

#include "base/paths.h"
#include "base/process.h"
#include "dropin/cuda/undeclared.h"
#include "state.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_known(const char *name)
{
#define LISTED(call) " " #call
    char word[128];
    snprintf(word, sizeof word, " %s ", name);
    return cudli_slot_find(name) < CUDLI_SLOT_COUNT ||
           strstr(CUDLI_UNDECLARED_CALLS(LISTED) " ", word);
}

bool cli_driver_has_newer_calls(const char *driver)
{
    struct cudli_elf elf;
    if (!cli_program_map(driver, &elf))
        return false;
    struct cudli_elf_section table = cudli_elf_section_named(&elf, ".dynsym");
    for (size_t i = 0; i < cudli_elf_symbol_count(&table); i++) {
        struct cudli_elf_symbol symbol = cudli_elf_symbol_at(&elf, &table, i);
        const char *name = symbol.name;
        bool is_call = strncmp(name, "cu", 2) == 0 && name[2] >= 'A' && name[2] <= 'Z';
        if (symbol.section && is_call && !is_known(name))
            return true;
    }
    return false;
}

/* The folder goes on the library path, so nobody else may be able to put a library in it. */
static int make_private_folder(const char *path)
{
    struct stat info;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &info) != 0)
        return errno;
    bool private = S_ISDIR(info.st_mode) && info.st_uid == geteuid() && !(info.st_mode & 077);
    return private ? 0 : EPERM;
}

int cli_driver_make_link(const char *driver, const char *name, char folder[CUDLI_PATH_MAX])
{
    char real[CUDLI_PATH_MAX];
    char link[CUDLI_PATH_MAX];
    int error = cudli_file_real_path(driver, real);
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
