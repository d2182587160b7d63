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

/* Collects the parts of one major version from one install. */
struct set_builder {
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

static bool locate(const struct set_builder *builder, enum cudli_part part,
                   char path[CUDLI_PATH_MAX])
{
    const char *root = builder->install->root;
    for (const char *name = cudli_part_file_names(part, builder->major); *name;
         name = cudli_list_next(name))
        for (const char *folder = builder->install->layout->folders[part]; *folder;
             folder = cudli_list_next(folder))
            if ((strcmp(folder, ".") == 0
                     ? cudli_path_format(path, "%s/%s", root, name)
                     : cudli_path_format(path, "%s/%s/%s", root, folder, name)) &&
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

/* Returns their version, which is NVRTC's. Ten guesses cost less than listing the folder does. */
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

static void add_nvrtc(const struct set_builder *builder, const char *path)
{
    char builtins[CUDLI_PATH_MAX];
    char real[CUDLI_PATH_MAX];
    int linked = cudli_version_of_link(path);
    int version = builtins_beside(path, linked, builder->major, builtins);
    if (!version && cudli_file_real_path(path, real) == 0)
        version = builtins_beside(real, linked, builder->major, builtins);
    builder->set->versions[CUDLI_NVRTC] = version ? version : linked;
    builder->set->versions[CUDLI_BUILTINS] = version;
    builder->set->lacks_builtins = !version;
    if (version) {
        add(builder->set, CUDLI_NVRTC, path);
        add(builder->set, CUDLI_BUILTINS, builtins);
    }
}

/* Only pip lets parts of several versions into one install, so only wheels are asked one by one. */
static int own_version(const struct set_builder *builder, enum cudli_part part)
{
    const char *site_packages = builder->install->site_packages;
    const char *path = builder->set->paths[part];
    if (!site_packages)
        return NAMED_BY_MAJOR & 1U << part ? cudli_version_of_link(path) : 0;
    if (part == CUDLI_HEADERS)
        return cudli_version_of_headers(path);
    if (part == CUDLI_LIBDEVICE && has(builder->set, CUDLI_NVVM))
        return builder->set->versions[CUDLI_NVVM];
    int version = cudli_version_of_wheel(site_packages, part, builder->major);
    return NAMED_BY_MAJOR & 1U << part && version / 1000 != builder->major ? 0 : version;
}

/* Looks for each of `parts`. False if it gave up. */
static bool gather(const struct set_builder *builder, unsigned parts)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        char path[CUDLI_PATH_MAX];
        if (!(parts & 1U << part))
            continue;
        bool found = locate(builder, part, path);
        if (found && part == CUDLI_NVRTC) {
            add_nvrtc(builder, path);
        } else if (found) {
            add(builder->set, part, path);
            if (has(builder->set, part))
                builder->set->versions[part] = own_version(builder, part);
        }
        if (!builder->thorough && builder->required & 1U << part && !has(builder->set, part))
            return false;
    }
    return true;
}

static int first_version(const struct set_builder *builder, unsigned parts)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        int version = builder->set->versions[part];
        if (parts & 1U << part && version && (!builder->major || version / 1000 == builder->major))
            return version;
    }
    return 0;
}

/* The compiler in use speaks for the set. Failing that, any part or note does. */
static int set_version(const struct set_builder *builder)
{
    char path[CUDLI_PATH_MAX];
    int version = first_version(builder, builder->required & CUDLI_COMPILERS);
    if (!version)
        version = first_version(builder, CUDLI_ALL_PARTS);
    if (!version && locate(builder, CUDLI_HEADERS, path)) {
        path[folder_length(path)] = '\0';
        version = cudli_version_of_headers(path);
    }
    if (!version)
        version = cudli_version_of_root(builder->install->root);
    return builder->major && version / 1000 != builder->major ? builder->major * 1000 : version;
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

static void list_includes(const struct set_builder *builder)
{
    cudl_toolkit *set = builder->set;
    char path[CUDLI_PATH_MAX];
    size_t count = 0;
    set->includes[count++] =
        keep(set, set->paths[CUDLI_HEADERS], strlen(set->paths[CUDLI_HEADERS]));
    if (set->version >= 13000 && cudli_path_format(path, "%s/cccl", set->paths[CUDLI_HEADERS]) &&
        exists(path, CUDLI_FILE_FOLDER))
        set->includes[count++] = keep(set, path, strlen(path));
    for (const char *folder = builder->install->layout->extra_includes; *folder;
         folder = cudli_list_next(folder))
        if (count < CUDLI_INCLUDES_MAX && cudli_path_format(path, "%s/%s", set->root, folder) &&
            exists(path, CUDLI_FILE_FOLDER))
            set->includes[count++] = keep(set, path, strlen(path));
}

static void name_folders(const struct set_builder *builder)
{
    static const enum cudli_part libraries[] = {CUDLI_NVRTC, CUDLI_RUNTIME, CUDLI_NVJITLINK,
                                                CUDLI_NVVM};
    cudl_toolkit *set = builder->set;
    for (size_t i = 0; i < CUDLI_COUNT_OF(libraries) && !set->library_folder; i++) {
        const char *path = set->paths[libraries[i]];
        if (path)
            set->library_folder = keep(set, path, folder_length(path));
    }
    const char *nvcc = set->paths[CUDLI_NVCC];
    if (nvcc)
        set->bin_folder = keep(set, nvcc, folder_length(nvcc));
    if (set->paths[CUDLI_HEADERS])
        list_includes(builder);
}

/* False if there is no such set, or if it gave up. */
static bool fill(const struct set_builder *builder)
{
    cudl_toolkit *set = builder->set;
    unsigned libraries = builder->wanted & NAMED_BY_MAJOR;
    if (!gather(builder, libraries) || (libraries && !set->parts && !set->lacks_builtins))
        return false;
    if (!gather(builder, builder->wanted & ~libraries) || (!libraries && !set->parts))
        return false;
    set->version = set_version(builder);
    leave_out_mismatches(set, builder->required);
    name_folders(builder);
    return true;
}

/* Visits the builder's set if there is one, and adds its parts to `placed`. */
static bool visit_set(struct set_builder builder, unsigned *placed, cudli_set_visitor *visit,
                      void *user)
{
    builder.set = cudli_set_create(builder.install->origin, builder.install->root);
    bool found = builder.set && fill(&builder);
    bool failed = !builder.set || builder.set->out_of_memory;
    if (failed || !found) {
        cudl_toolkit_destroy(builder.set);
        return failed && visit(NULL, user);
    }
    *placed |= builder.set->parts | CUDL_TOOLKIT_NVRTC;
    return visit(builder.set, user);
}

/* cudl-sdk looks like a toolkit to build systems, but holds no part of one. */
static bool is_cudl_sdk(const char *root)
{
    char path[CUDLI_PATH_MAX];
    return cudli_path_format(path, "%s/cudl-sdk.txt", root) && exists(path, CUDLI_FILE_REGULAR);
}

bool cudli_install_each_set(const struct cudli_install *install,
                            const cudl_toolkit_options *options, bool thorough,
                            cudli_set_visitor *visit, void *user)
{
    if (is_cudl_sdk(install->root))
        return false;
    /* NVRTC is always looked for, as it is the quickest way to the version. */
    unsigned wanted =
        (CUDLI_ALL_PARTS & ~options->skipped) | options->required | CUDL_TOOLKIT_NVRTC;
    struct set_builder builder = {install, 0, options->required, wanted, thorough, NULL};
    int only = install->layout->only_major;
    unsigned placed = 0;
    for (int major = CUDLI_NEWEST_TOOLKIT_MAJOR; major >= CUDLI_OLDEST_TOOLKIT_MAJOR; major--) {
        builder.major = major;
        if ((!only || major == only) && visit_set(builder, &placed, visit, user))
            return true;
    }

    /* The parts that went with none of those libraries make a set of their own. */
    builder.major = only;
    builder.wanted &= ~(placed | NAMED_BY_MAJOR);
    if (builder.required & ~builder.wanted && (placed || !thorough))
        return false;
    return visit_set(builder, &placed, visit, user);
}
