/* Finds out whether the system loader will let `cudl run` put a library in front of a program. */
#include "../run.h"

#include "base/paths.h"
#include "driver_paths.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

bool cli_program_map(const char *path, struct cudli_elf *elf)
{
    struct stat info;
    void *bytes = MAP_FAILED;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    if (fstat(file, &info) == 0)
        bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes != MAP_FAILED &&
           cudli_elf_open((struct cudli_view){bytes, (size_t)info.st_size}, elf) == CUDL_SUCCESS;
}

static bool is_runnable(const char *path, struct stat *info)
{
    return stat(path, info) == 0 && S_ISREG(info->st_mode) && access(path, X_OK) == 0;
}

static bool locate(const char *command, char path[CUDLI_PATH_MAX], struct stat *info)
{
    if (strchr(command, '/'))
        return cudli_path_format(path, "%s", command) && is_runnable(path, info);
    const char *rest = getenv("PATH");
    for (rest = rest ? rest : "/bin:/usr/bin";; rest++) {
        int length = (int)strcspn(rest, ":"); /* an empty entry is the working folder */
        if (cudli_path_format(path, "%.*s%s%s", length, rest, length ? "/" : "", command) &&
            is_runnable(path, info))
            return true;
        rest += length;
        if (!*rest)
            return false;
    }
}

/* The text of the entry of the dynamic section after `skip` others with this tag, or NULL. */
static const char *dynamic_entry(const struct cudli_elf *elf, int64_t tag, size_t skip)
{
    struct cudli_elf_section section = cudli_elf_section_named(elf, ".dynamic");
    Elf64_Dyn entry;
    for (size_t at = 0; at + sizeof entry <= section.bytes.size; at += sizeof entry) {
        memcpy(&entry, section.bytes.data + at, sizeof entry);
        if (entry.d_tag == tag && skip-- == 0)
            return cudli_elf_string(elf, section.link, entry.d_un.d_val);
    }
    return NULL;
}

static const char *dynamic_text(const struct cudli_elf *elf, int64_t tag)
{
    return dynamic_entry(elf, tag, 0);
}

static bool map_command(const char *command, struct cudli_elf *elf)
{
    char path[CUDLI_PATH_MAX];
    struct stat info;
    return locate(command, path, &info) && cli_program_map(path, elf);
}

bool cli_program_exists(const char *command)
{
    char path[CUDLI_PATH_MAX];
    struct stat info;
    return locate(command, path, &info);
}

bool cli_program_needs(const char *command, const char *soname)
{
    struct cudli_elf elf;
    if (!map_command(command, &elf))
        return false;
    const char *name;
    for (size_t i = 0; (name = dynamic_entry(&elf, DT_NEEDED, i)); i++)
        if (strcmp(name, soname) == 0)
            return true;
    return false;
}

bool cli_program_has_kernels(const char *command)
{
    struct cudli_elf elf;
    return map_command(command, &elf) && cudli_elf_section_named(&elf, ".nvFatBinSegment").index;
}

static bool rpath_holds_driver(const struct cudli_elf *elf, const char *program)
{
    char origin[CUDLI_PATH_MAX];
    const char *rest = dynamic_text(elf, DT_RUNPATH) ? NULL : dynamic_text(elf, DT_RPATH);
    if (!rest || cudli_file_real_path(program, origin) != 0)
        return false;
    origin[cudli_path_name(origin) - origin - 1] = '\0';
    for (; *rest; rest += strspn(rest, ":")) {
        char path[CUDLI_PATH_MAX];
        int token = strncmp(rest, "$ORIGIN", 7) == 0     ? 7
                    : strncmp(rest, "${ORIGIN}", 9) == 0 ? 9
                                                         : 0;
        int length = (int)strcspn(rest, ":");
        if (cudli_path_format(path, "%s%.*s/%s", token ? origin : "", length - token, rest + token,
                              cudli_driver_name) &&
            access(path, F_OK) == 0)
            return true;
        rest += length;
    }
    return false;
}

enum cli_program_kind cli_program_inspect(const char *command)
{
    char path[CUDLI_PATH_MAX];
    struct stat info;
    struct cudli_elf elf;
    if (!locate(command, path, &info))
        return CLI_PROGRAM_ORDINARY;
    if (info.st_mode & (S_ISUID | S_ISGID) || getxattr(path, "security.capability", NULL, 0) > 0)
        return CLI_PROGRAM_PRIVILEGED;
    if (!cli_program_map(path, &elf) || elf.section_count == 0)
        return CLI_PROGRAM_ORDINARY;
    /* The system loader itself has no interpreter either, but it has a soname. */
    if (!cudli_elf_section_named(&elf, ".interp").index && !dynamic_text(&elf, DT_SONAME))
        return CLI_PROGRAM_STATIC;
    return rpath_holds_driver(&elf, path) ? CLI_PROGRAM_OWN_DRIVER : CLI_PROGRAM_ORDINARY;
}
