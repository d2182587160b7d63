/* Finds an NVRTC that came with the program, and belongs to no install that the user has named. */
#include "discovery.h"

#include "base/library.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/settings.h"

struct bundle_search {
    const char *origin;
    cudli_bundle_visitor *visit;
    void *user;
};

static bool holds_nvrtc(const char *folder)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    for (int major = CUDLI_NEWEST_TOOLKIT_MAJOR; major >= CUDLI_OLDEST_TOOLKIT_MAJOR; major--)
        for (const char *name = cudli_part_file_names(CUDLI_NVRTC, major); *name;
             name = cudli_list_next(name))
            if (cudli_path_format(path, "%s/%s", folder, name) && cudli_file_info(path, &info) == 0)
                return true;
    return false;
}

/* A distribution's NVRTC lies beside every other library, and has its own place in the search. */
static bool is_systems_folder(const char *folder)
{
    char path[CUDLI_PATH_MAX];
    for (const char *name = cudli_installed_layout.folders[CUDLI_NVRTC]; *name;
         name = cudli_list_next(name))
        if (cudli_path_format(path, "/usr/%s", name) && cudli_same_file(path, folder))
            return true;
    return false;
}

/* A relative folder is passed over, because it would load code from the working folder. */
static bool visit_relative_to(const char *file, const char *relative, struct bundle_search *search)
{
    char folder[CUDLI_PATH_MAX];
    char real[CUDLI_PATH_MAX];
    return cudli_path_is_rooted(file) &&
           cudli_path_format(folder, "%.*s%s", (int)(cudli_path_name(file) - file), file,
                             relative) &&
           holds_nvrtc(folder) && !is_systems_folder(folder) &&
           cudli_file_real_path(folder, real) == 0 &&
           search->visit(search->origin, real, search->user);
}

static bool visit_beside(const char *file, void *search)
{
    return visit_relative_to(file, ".", search);
}

static bool visit_loaded(const char *file, void *search)
{
    return !strstr(cudli_path_name(file), "builtins") && visit_beside(file, search);
}

/* `address` is NULL for the program, or lies in the library or the plugin that holds cudl. */
static bool visit_for_module(const void *address, struct bundle_search *search)
{
    char module[CUDLI_PATH_MAX];
    search->origin = "program's folder";
    if (cudli_library_path_of(address, module) &&
        (visit_beside(module, search) || visit_relative_to(module, "lib", search) ||
         visit_relative_to(module, "../lib", search)))
        return true;
    /* The loader's list cannot be had without the variable's folders in it. */
    if (cudli_process_getenv("LD_LIBRARY_PATH") && !cudli_setting("LD_LIBRARY_PATH"))
        return false;
    search->origin = "library search path";
    return cudli_library_each_preferred_path(address, "nvrtc", visit_beside, search);
}

static bool is_linked_into_program(const void *address)
{
    char program[CUDLI_PATH_MAX];
    char module[CUDLI_PATH_MAX];
    return cudli_library_path_of(NULL, program) && cudli_library_path_of(address, module) &&
           strcmp(program, module) == 0;
}

bool cudli_each_bundle(cudli_bundle_visitor *visit, void *user)
{
    const void *cudl = &cudli_installed_layout;
    struct bundle_search search = {"loaded library", visit, user};
    return cudli_library_each_loaded(cudli_nvrtc_prefix, visit_loaded, &search) ||
           visit_for_module(NULL, &search) ||
           (!is_linked_into_program(cudl) && visit_for_module(cudl, &search));
}
