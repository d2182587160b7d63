/* Finding the parts in one install, and sorting them into sets that work together. */
#include "discovery.h"

#include "base/paths.h"
#include "base/settings.h"

#include <stdlib.h>

/* The parts whose file names hold the major version. */
enum {
    NAMED_BY_MAJOR = CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_NVRTC_BUILTINS | CUDL_TOOLKIT_NVJITLINK |
                     CUDL_TOOLKIT_RUNTIME
};

/* One set in the making. */
struct draft {
    const struct cudli_install *install;
    int major; /* 0 if no file name tells */
    unsigned required;
    unsigned wanted;
    bool thorough;
    cudl_toolkit *set;
};

static char *keep(cudl_toolkit *set, const char *text, size_t length)
{
    char *copy = malloc(length + 1);
    if (!copy) {
        set->out_of_memory = true;
        return NULL;
    }
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static size_t folder_length(const char *path)
{
    return (size_t)(cudli_path_name(path) - path) - 1;
}

cudl_toolkit *cudli_set_create(const char *origin, const char *root)
{
    cudl_toolkit *set = calloc(1, sizeof *set);
    if (!set)
        return NULL;
    set->origin = keep(set, origin, strlen(origin));
    set->root = keep(set, root, strlen(root));
    if (!set->out_of_memory)
        return set;
    cudl_toolkit_destroy(set);
    return NULL;
}

static bool exists(const char *path, enum cudli_file_kind kind)
{
    struct cudli_file_info info;
    return cudli_file_info(path, &info) == 0 && info.kind == kind &&
           (kind == CUDLI_FILE_FOLDER || info.size > 0);
}

static bool has(const cudl_toolkit *set, enum cudli_part part)
{
    return set->parts & 1U << part;
}

static void add(cudl_toolkit *set, enum cudli_part part, const char *path)
{
    bool is_folder = part == CUDLI_HEADERS || part == CUDLI_LIBDEVICE;
    set->paths[part] = keep(set, path, is_folder ? folder_length(path) : strlen(path));
    if (set->paths[part])
        set->parts |= 1U << part;
}

static void leave_out(cudl_toolkit *set, enum cudli_part part)
{
    free(set->paths[part]);
    set->paths[part] = NULL;
    set->parts &= ~(1U << part);
}

static bool locate(const struct draft *draft, enum cudli_part part, char path[CUDLI_PATH_MAX])
{
    for (const char *name = cudli_part_file_names(part, draft->major); *name;
         name = cudli_list_next(name))
        for (const char *folder = draft->install->layout->folders[part]; *folder;
             folder = cudli_list_next(folder))
            if (cudli_path_format(path, "%s/%s/%s", draft->install->root, folder, name) &&
                exists(path, CUDLI_FILE_REGULAR))
                return true;
    return false;
}

static bool has_builtins(const char *folder, int version, char path[CUDLI_PATH_MAX])
{
    return cudli_path_format(path, "%s/%s%d.%d", folder, cudli_builtins_prefix,
                             CUDLI_VERSION_PARTS(version)) &&
           exists(path, CUDLI_FILE_REGULAR);
}

/* Gives their version, which is NVRTC's. Ten guesses cost less than listing the folder does. */
static int builtins_beside(const char *nvrtc, int linked, int major, char path[CUDLI_PATH_MAX])
{
    char folder[CUDLI_PATH_MAX];
    cudli_path_format(folder, "%.*s", (int)folder_length(nvrtc), nvrtc);
    if (linked)
        return has_builtins(folder, linked, path) ? linked : 0;
    for (int minor = 9; minor >= 0; minor--)
        if (has_builtins(folder, major * 1000 + minor * 10, path))
            return major * 1000 + minor * 10;
    int version = cudli_version_of_entry(folder, cudli_builtins_prefix, major, path);
    return version && exists(path, CUDLI_FILE_REGULAR) ? version : 0;
}

static void add_nvrtc(const struct draft *draft, const char *path)
{
    char builtins[CUDLI_PATH_MAX];
    char real[CUDLI_PATH_MAX];
    int linked = cudli_version_of_link(path);
    int version = builtins_beside(path, linked, draft->major, builtins);
    if (!version && cudli_file_real_path(path, real) == 0)
        version = builtins_beside(real, linked, draft->major, builtins);
    draft->set->versions[CUDLI_NVRTC] = version ? version : linked;
    draft->set->versions[CUDLI_BUILTINS] = version;
    draft->set->lacks_builtins = !version;
    if (version) {
        add(draft->set, CUDLI_NVRTC, path);
        add(draft->set, CUDLI_BUILTINS, builtins);
    }
}

/* Only pip lets parts of several versions into one install, so only wheels are asked one by one. */
static int own_version(const struct draft *draft, enum cudli_part part)
{
    const char *site_packages = draft->install->site_packages;
    const char *path = draft->set->paths[part];
    if (!site_packages)
        return NAMED_BY_MAJOR & 1U << part ? cudli_version_of_link(path) : 0;
    if (part == CUDLI_HEADERS)
        return cudli_version_of_headers(path);
    if (part == CUDLI_LIBDEVICE && has(draft->set, CUDLI_NVVM))
        return draft->set->versions[CUDLI_NVVM];
    int version = cudli_version_of_wheel(site_packages, part, draft->major);
    return NAMED_BY_MAJOR & 1U << part && version / 1000 != draft->major ? 0 : version;
}

/* Looks for each of `parts`. False if it gave up. */
static bool gather(const struct draft *draft, unsigned parts)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        char path[CUDLI_PATH_MAX];
        if (!(parts & 1U << part))
            continue;
        bool found = locate(draft, part, path);
        if (found && part == CUDLI_NVRTC) {
            add_nvrtc(draft, path);
        } else if (found) {
            add(draft->set, part, path);
            if (has(draft->set, part))
                draft->set->versions[part] = own_version(draft, part);
        }
        if (!draft->thorough && draft->required & 1U << part && !has(draft->set, part))
            return false;
    }
    return true;
}

static int first_version(const struct draft *draft, unsigned parts)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        int version = draft->set->versions[part];
        if (parts & 1U << part && version && (!draft->major || version / 1000 == draft->major))
            return version;
    }
    return 0;
}

/* The compiler in use speaks for the set. Failing that, any part or note does. */
static int set_version(const struct draft *draft)
{
    char path[CUDLI_PATH_MAX];
    int version = first_version(draft, draft->required & CUDLI_COMPILERS);
    if (!version)
        version = first_version(draft, CUDLI_ALL_PARTS);
    if (!version && locate(draft, CUDLI_HEADERS, path)) {
        path[folder_length(path)] = '\0';
        version = cudli_version_of_headers(path);
    }
    if (!version)
        version = cudli_version_of_root(draft->install->root);
    return draft->major && version / 1000 != draft->major ? draft->major * 1000 : version;
}

int cudli_set_newest_version(const cudl_toolkit *set, unsigned required)
{
    int newest = set->version;
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++)
        if (required & set->parts & CUDLI_COMPILERS & 1U << part && set->versions[part] > newest)
            newest = set->versions[part];
    return newest;
}

static void leave_out_mismatches(cudl_toolkit *set, unsigned required)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        if (has(set, part) && !set->versions[part])
            set->versions[part] = set->version;
        if (set->versions[part] / 1000 != set->version / 1000)
            leave_out(set, part);
    }
    /* nvJitLink reads the output of compilers up to its own version. */
    if (set->versions[CUDLI_NVJITLINK] < cudli_set_newest_version(set, required))
        leave_out(set, CUDLI_NVJITLINK);
}

static void list_includes(const struct draft *draft)
{
    cudl_toolkit *set = draft->set;
    char path[CUDLI_PATH_MAX];
    size_t count = 0;
    set->includes[count++] =
        keep(set, set->paths[CUDLI_HEADERS], strlen(set->paths[CUDLI_HEADERS]));
    if (set->version >= 13000 && cudli_path_format(path, "%s/cccl", set->paths[CUDLI_HEADERS]) &&
        exists(path, CUDLI_FILE_FOLDER))
        set->includes[count++] = keep(set, path, strlen(path));
    for (const char *folder = draft->install->layout->extra_includes; *folder;
         folder = cudli_list_next(folder))
        if (count < CUDLI_INCLUDES_MAX && cudli_path_format(path, "%s/%s", set->root, folder) &&
            exists(path, CUDLI_FILE_FOLDER))
            set->includes[count++] = keep(set, path, strlen(path));
}

static void name_folders(const struct draft *draft)
{
    static const enum cudli_part libraries[] = {CUDLI_NVRTC, CUDLI_RUNTIME, CUDLI_NVJITLINK,
                                                CUDLI_NVVM};
    cudl_toolkit *set = draft->set;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries && !set->library_folder; i++) {
        const char *path = set->paths[libraries[i]];
        if (path)
            set->library_folder = keep(set, path, folder_length(path));
    }
    const char *nvcc = set->paths[CUDLI_NVCC];
    if (nvcc)
        set->bin_folder = keep(set, nvcc, folder_length(nvcc));
    if (set->paths[CUDLI_HEADERS])
        list_includes(draft);
}

/* False if there is no such set, or if it gave up. */
static bool fill(const struct draft *draft)
{
    cudl_toolkit *set = draft->set;
    unsigned libraries = draft->wanted & NAMED_BY_MAJOR;
    if (!gather(draft, libraries) || (libraries && !set->parts && !set->lacks_builtins))
        return false;
    if (!gather(draft, draft->wanted & ~libraries) || (!libraries && !set->parts))
        return false;
    set->version = set_version(draft);
    leave_out_mismatches(set, draft->required);
    name_folders(draft);
    return true;
}

/* Visits the draft's set if there is one, and adds its parts to `placed`. */
static bool visit_set(struct draft draft, unsigned *placed, cudli_set_visitor *visit, void *user)
{
    draft.set = cudli_set_create(draft.install->origin, draft.install->root);
    bool found = draft.set && fill(&draft);
    bool failed = !draft.set || draft.set->out_of_memory;
    if (failed || !found) {
        cudl_toolkit_destroy(draft.set);
        return failed && visit(NULL, user);
    }
    *placed |= draft.set->parts | CUDL_TOOLKIT_NVRTC;
    return visit(draft.set, user);
}

bool cudli_install_each_set(const struct cudli_install *install,
                            const cudl_toolkit_options *options, bool thorough,
                            cudli_set_visitor *visit, void *user)
{
    /* NVRTC is always looked for, as it is the quickest way to the version. */
    unsigned wanted =
        (CUDLI_ALL_PARTS & ~options->skipped) | options->required | CUDL_TOOLKIT_NVRTC;
    struct draft draft = {install, 0, options->required, wanted, thorough, NULL};
    int only = install->layout->only_major;
    unsigned placed = 0;
    for (int major = CUDLI_NEWEST_TOOLKIT_MAJOR; major >= CUDLI_OLDEST_TOOLKIT_MAJOR; major--) {
        draft.major = major;
        if ((!only || major == only) && visit_set(draft, &placed, visit, user))
            return true;
    }

    /* The parts that went with none of those libraries make a set of their own. */
    draft.major = only;
    draft.wanted &= ~(placed | NAMED_BY_MAJOR);
    if (draft.required & ~draft.wanted && (placed || !thorough))
        return false;
    return visit_set(draft, &placed, visit, user);
}
