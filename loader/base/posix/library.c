#include "base/library.h"

#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* musl would accept a library that needs glibc's own calls, and crash at the first of them. */
#ifdef __GLIBC__
#define BINDING RTLD_LAZY
#else
#define BINDING RTLD_NOW
#endif

void *cudli_library_open(const char *path, char *reason, size_t reason_size)
{
    void *library = dlopen(path, BINDING | RTLD_LOCAL);
    if (!library)
        snprintf(reason, reason_size, "%s", dlerror());
    return library;
}

/* A miss is no error of the host's, so it must not show in the host's next dlerror(). */
static void *quietly(void *result)
{
    if (result)
        return result;
#ifdef __GLIBC__
    /* Any call that succeeds forgets the error, without the 30 us that translating it first costs.
     */
    if (dlsym(RTLD_DEFAULT, "free"))
        return NULL;
#endif
    dlerror();
    return NULL;
}

void *cudli_library_open_loaded(const char *path)
{
    return quietly(dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD));
}

void cudli_library_close(void *library)
{
    dlclose(library);
}

void *cudli_library_resolve(const char *symbol, void *library)
{
    return quietly(dlsym(library, symbol));
}

struct owner_search {
    uintptr_t address;
    char *path;
};

static int match_owner(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct owner_search *search = user;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            cudli_path_copy(search->path, object->dlpi_name);
            return 1;
        }
    }
    return 0;
}

/* dladdr() would do, but it also walks the library's whole symbol table. */
bool cudli_library_path_of(const void *address, char path[CUDLI_PATH_MAX])
{
    path[0] = '\0';
    dl_iterate_phdr(match_owner, &(struct owner_search){(uintptr_t)address, path});
    return path[0] || cudli_file_real_path("/proc/self/exe", path) == 0;
}

struct name_search {
    const char *prefix;
    unsigned skip;
    char *path;
};

static int match_name(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct name_search *search = user;
    const char *name = cudli_path_name(object->dlpi_name);
    if (strncmp(name, search->prefix, strlen(search->prefix)) != 0 || search->skip-- > 0)
        return 0;
    cudli_path_copy(search->path, object->dlpi_name);
    return 1;
}

/* One pass for each match: the visitor may call dlopen(), which is not safe inside a pass. */
bool cudli_library_each_loaded(const char *prefix, cudli_path_visitor *visit, void *user)
{
    for (unsigned seen = 0;; seen++) {
        char path[CUDLI_PATH_MAX];
        struct name_search search = {prefix, seen, path};
        if (!dl_iterate_phdr(match_name, &search))
            return false;
        if (visit(path, user))
            return true;
    }
}

static bool visit_in(const char *folder, size_t length, const char *name, cudli_path_visitor *visit,
                     void *user)
{
    char path[CUDLI_PATH_MAX];
    return length > 0 && length < sizeof path &&
           snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, name) < (int)sizeof path &&
           visit(path, user);
}

#ifdef __GLIBC__
/* The folders that are searched on behalf of a loaded library, or of the program for NULL. */
static Dl_serinfo *folders_of(const char *path)
{
    void *library = quietly(dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
    if (!library)
        return NULL;
    Dl_serinfo sizes;
    Dl_serinfo *folders = NULL;
    if (dlinfo(library, RTLD_DI_SERINFOSIZE, &sizes) == 0 && (folders = malloc(sizes.dls_size))) {
        folders->dls_size = sizes.dls_size;
        folders->dls_cnt = sizes.dls_cnt;
        if (dlinfo(library, RTLD_DI_SERINFO, folders) != 0)
            folders->dls_cnt = 0;
    }
    dlclose(library);
    return folders;
}

static const char *folder_at(const Dl_serinfo *folders, unsigned index)
{
    const Dl_serpath *each = folders->dls_serpath;
    return each[index].dls_name;
}

/* Visits `name` in the first `count` folders, and frees the list. */
static bool visit_folders(Dl_serinfo *folders, unsigned count, const char *name,
                          cudli_path_visitor *visit, void *user)
{
    bool stopped = false;
    for (unsigned i = 0; i < count && !stopped; i++)
        stopped = visit_in(folder_at(folders, i), strlen(folder_at(folders, i)), name, visit, user);
    free(folders);
    return stopped;
}

bool cudli_library_each_search_path(const char *name, cudli_path_visitor *visit, void *user)
{
    Dl_serinfo *folders = folders_of(NULL);
    return folders && visit_folders(folders, folders->dls_cnt, name, visit, user);
}

/* glibc does not mark its default folders. They end every library's list, so also libc's. */
static unsigned count_before_defaults(const Dl_serinfo *folders)
{
    Dl_serinfo *common = folders_of("libc.so.6");
    unsigned count = folders->dls_cnt;
    for (unsigned rest = common ? common->dls_cnt : 0; count > 0 && rest > 0; count--, rest--) {
        const char *folder = folder_at(folders, count - 1);
        bool system = strncmp(folder, "/lib", 4) == 0 || strncmp(folder, "/usr/lib", 8) == 0;
        if (!system || strcmp(folder, folder_at(common, rest - 1)) != 0)
            break;
    }
    free(common);
    return count;
}

bool cudli_library_each_preferred_path(const void *address, const char *name,
                                       cudli_path_visitor *visit, void *user)
{
    char owner[CUDLI_PATH_MAX] = ""; /* stays empty for the program */
    dl_iterate_phdr(match_owner, &(struct owner_search){(uintptr_t)address, owner});
    Dl_serinfo *folders = folders_of(owner[0] ? owner : NULL);
    return folders && visit_folders(folders, count_before_defaults(folders), name, visit, user);
}
#else
bool cudli_library_each_preferred_path(const void *address, const char *name,
                                       cudli_path_visitor *visit, void *user)
{
    (void)address, (void)name, (void)visit, (void)user;
    return false;
}

/* musl's loader cannot be asked for its folders. */
bool cudli_library_each_search_path(const char *name, cudli_path_visitor *visit, void *user)
{
    const char *lists[] = {cudli_process_getenv("LD_LIBRARY_PATH"), "/lib:/usr/local/lib:/usr/lib"};
    for (size_t i = 0; i < 2; i++) {
        for (const char *rest = lists[i]; rest && *rest; rest += strspn(rest, ":")) {
            size_t length = strcspn(rest, ":");
            if (visit_in(rest, length, name, visit, user))
                return true;
            rest += length;
        }
    }
    return false;
}
#endif

static bool read_header(const char *path, Elf64_Ehdr *header)
{
    *header = (Elf64_Ehdr){0};
    FILE *file = cudli_file_open(path, "r");
    if (!file)
        return false;
    bool read = fread(header, 1, sizeof *header, file) > 0;
    fclose(file);
    return read;
}

cudl_outcome cudli_library_refusal(const char *path, const char *reason)
{
    if (!strchr(path, '/')) {
        /* A missing dependency gives the same words, but after its own name. */
        bool absent = strstr(reason, path) && strstr(reason, strerror(ENOENT)) &&
                      !strstr(reason, "needed by");
        return absent ? CUDL_OUTCOME_ABSENT : CUDL_OUTCOME_UNLOADABLE;
    }
    Elf64_Ehdr header;
    Elf64_Ehdr own;
    if (!read_header(path, &header))
        return CUDL_OUTCOME_UNLOADABLE;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return CUDL_OUTCOME_NOT_A_LIBRARY;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (read_header("/proc/self/exe", &own) && header.e_machine != own.e_machine))
        return CUDL_OUTCOME_WRONG_ARCHITECTURE;
    return CUDL_OUTCOME_UNLOADABLE;
}
