/* The order of the search: what names a folder, and which installs a folder may hold. */
#include "discovery.h"

#include "base/paths.h"
#include "base/settings.h"

#include <stdlib.h>

/* What a folder may be. */
enum {
    TOOLKIT = 1,
    SITE_PACKAGES = 2,
    PYTHON_PREFIX = 4,
    ANYTHING = TOOLKIT | SITE_PACKAGES | PYTHON_PREFIX,
};

struct origin {
    const struct cudli_origin_walk *walk;
    const char *name;
    unsigned kinds;
};

static bool is_folder(const char *path)
{
    struct cudli_file_info info;
    return cudli_file_info(path, &info) == 0 && info.kind == CUDLI_FILE_FOLDER;
}

static void cut_name(char *path)
{
    size_t start = (size_t)(cudli_path_name(path) - path);
    path[start ? start - 1 : 0] = '\0';
}

struct numbered_entries {
    const char *prefix;
    size_t count;
    struct numbered_entry {
        int version;
        char name[60];
    } entries[64];
};

static bool note_numbered(const char *path, void *user)
{
    struct numbered_entries *list = user;
    struct numbered_entry *entry = &list->entries[list->count];
    const char *name = cudli_path_name(path);
    size_t length = strlen(list->prefix);
    if (strncmp(name, list->prefix, length) != 0 || strlen(name) >= sizeof entry->name)
        return false;
    entry->version = cudli_version_parse(name + length);
    memcpy(entry->name, name, strlen(name) + 1);
    return ++list->count == CUDLI_COUNT_OF(list->entries);
}

static int newest_first(const void *first, const void *second)
{
    const struct numbered_entry *a = first;
    const struct numbered_entry *b = second;
    return a->version != b->version ? b->version - a->version : strcmp(b->name, a->name);
}

/* Visits `root` followed by `pattern`. A final `*` in that stands for each version, newest first.
 */
static bool each_version(const char *root, const char *pattern, cudli_path_visitor *visit,
                         void *user)
{
    char folder[CUDLI_PATH_MAX];
    char path[CUDLI_PATH_MAX];
    if (!cudli_path_format(folder, "%s%s", root, pattern))
        return false;
    if (!strchr(pattern, '*'))
        return visit(folder, user);
    folder[strlen(folder) - 1] = '\0';
    struct numbered_entries list = {.prefix = cudli_path_name(folder)};
    cut_name(folder);
    cudli_folder_each(folder, note_numbered, &list);
    qsort(list.entries, list.count, sizeof *list.entries, newest_first);
    for (size_t i = 0; i < list.count; i++)
        if (cudli_path_format(path, "%s/%s", folder, list.entries[i].name) && visit(path, user))
            return true;
    return false;
}

static bool visit_install(const struct origin *origin, const char *root,
                          const struct cudli_toolkit_layout *layout, const char *site_packages)
{
    const struct cudli_install install = {origin->name, root, layout, site_packages};
    return is_folder(root) && origin->walk->install(&install, origin->walk->user);
}

static bool visit_site_packages(const struct origin *origin, const char *folder)
{
    char root[CUDLI_PATH_MAX];
    for (const struct cudli_toolkit_layout *each = cudli_wheel_layouts; each->wheel_root; each++)
        if (cudli_path_format(root, "%s%s", folder, each->wheel_root) &&
            visit_install(origin, root, each, folder))
            return true;
    return false;
}

static bool visit_python_version(const char *folder, void *origin)
{
    char path[CUDLI_PATH_MAX];
    for (const char *name = cudli_python_package_folders; *name; name = cudli_list_next(name))
        if (cudli_path_format(path, "%s/%s", folder, name) && visit_site_packages(origin, path))
            return true;
    return false;
}

static bool visit_python_prefix(struct origin *origin, const char *prefix)
{
    char path[CUDLI_PATH_MAX];
    char target[CUDLI_PATH_MAX];
    /* A link such as python3 -> python3.12 spares the listing of conda's long lib folder. */
    if (cudli_path_format(path, "%s%s", prefix, cudli_python_program) &&
        cudli_link_target(path, target) && strchr(cudli_path_name(target), '.') &&
        cudli_path_format(path, "%s%s", prefix, cudli_python_folders)) {
        char folder[CUDLI_PATH_MAX];
        cut_name(path);
        if (cudli_path_format(folder, "%s/%s", path, cudli_path_name(target)) && is_folder(folder))
            return visit_python_version(folder, origin);
    }
    return each_version(prefix, cudli_python_folders, visit_python_version, origin);
}

static bool visit_toolkit(const struct origin *origin, const char *root)
{
    /* A root inside site-packages is still made of wheels, whose records lie above it. */
    size_t length = strlen(root);
    for (const struct cudli_toolkit_layout *each = cudli_wheel_layouts; each->wheel_root; each++) {
        char above[CUDLI_PATH_MAX];
        size_t tail = strlen(each->wheel_root);
        if (length <= tail || strcmp(root + length - tail, each->wheel_root) != 0)
            continue;
        cudli_path_format(above, "%.*s", (int)(length - tail), root);
        if (visit_install(origin, root, each, above))
            return true;
        if (each->only_major)
            return false;
    }
    return visit_install(origin, root, &cudli_installed_layout, NULL);
}

static bool visit_folder(const char *given, void *user)
{
    struct origin *origin = user;
    char folder[CUDLI_PATH_MAX];
    /* A relative path would name something else after the program changes its working folder. */
    if (cudli_path_is_rooted(given) || cudli_file_real_path(given, folder) != 0)
        cudli_path_format(folder, "%s", given);
    while (folder[0] && folder[1] && !*cudli_path_name(folder))
        cut_name(folder);
    if ((origin->kinds & TOOLKIT && visit_toolkit(origin, folder)) ||
        (origin->kinds & SITE_PACKAGES && visit_site_packages(origin, folder)) ||
        (origin->kinds & PYTHON_PREFIX && visit_python_prefix(origin, folder)))
        return true;
    origin->walk->left(origin->name, folder, origin->walk->user);
    return false;
}

static bool visit_variable(const struct cudli_origin_walk *walk, const char *name, unsigned kinds)
{
    char folder[CUDLI_PATH_MAX];
    return cudli_setting_path(name, folder) &&
           visit_folder(folder, &(struct origin){walk, name, kinds});
}

/* Relative entries are passed over, since they would load code from the working folder. */
static bool each_listed(struct origin origin, cudli_path_visitor *visit)
{
    const char *rest = cudli_setting(origin.name);
    while (rest && *rest) {
        char folder[CUDLI_PATH_MAX];
        size_t length = strcspn(rest, cudli_search_path_separator);
        if (length < sizeof folder) {
            cudli_path_format(folder, "%.*s", (int)length, rest);
            folder[strcspn(folder, "\r\n")] = '\0';
            if (cudli_path_is_rooted(folder) && visit(folder, &origin))
                return true;
        }
        rest += length + (rest[length] != '\0');
    }
    return false;
}

static bool visit_root_of_nvcc(const char *folder, void *origin)
{
    char path[CUDLI_PATH_MAX];
    char root[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    if (!cudli_path_format(path, "%s/%s", folder, cudli_part_file_names(CUDLI_NVCC, 0)) ||
        cudli_file_info(path, &info) != 0 || cudli_file_real_path(path, root) != 0)
        return false;
    cut_name(root);
    cut_name(root);
    return root[0] && visit_folder(root, origin);
}

/* Links are not followed: that of a virtual environment leads out of it. */
static bool visit_prefix_of_python(const char *folder, void *origin)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    if (!cudli_path_format(path, "%s/%s", folder, cudli_path_name(cudli_python_program)) ||
        cudli_file_info(path, &info) != 0)
        return false;
    cut_name(path);
    /* On Windows only a virtual environment keeps its interpreter in a folder of its own. */
    bool at_top = cudli_path_name(cudli_python_program) == cudli_python_program + 1;
    if (at_top && visit_folder(path, origin))
        return true;
    cut_name(path);
    return path[0] && visit_folder(path, origin);
}

/* If `folder` is where `layout` keeps NVRTC, cuts it back to the root of that install. */
static bool cut_to_root(char *folder, const struct cudli_toolkit_layout *layout)
{
    for (const char *name = layout->folders[CUDLI_NVRTC]; *name; name = cudli_list_next(name)) {
        char tail[CUDLI_PATH_MAX];
        cudli_path_format(tail, "%s/%s", layout->wheel_root ? layout->wheel_root : "", name);
        size_t length = strlen(folder);
        if (length > strlen(tail) && strcmp(folder + length - strlen(tail), tail) == 0) {
            folder[length - strlen(name) - 1] = '\0';
            return true;
        }
    }
    return false;
}

static bool visit_bundle(const char *name, const char *folder, void *walk)
{
    static const struct cudli_toolkit_layout flat_layout = {
        .folders =
            {
                [CUDLI_NVRTC] = ".\0",
                [CUDLI_NVVM] = ".\0",
                [CUDLI_NVCC] = "",
                [CUDLI_NVJITLINK] = ".\0",
                [CUDLI_RUNTIME] = ".\0",
                [CUDLI_HEADERS] = "include\0",
                [CUDLI_LIBDEVICE] = ".\0",
            },
        .extra_includes = "",
    };
    struct origin origin = {walk, name, TOOLKIT};
    char root[CUDLI_PATH_MAX];
    cudli_path_copy(root, folder);
    const struct cudli_toolkit_layout *layout = cudli_wheel_layouts;
    while (layout->wheel_root && !cut_to_root(root, layout))
        layout++;
    if (layout->wheel_root || cut_to_root(root, &cudli_installed_layout))
        return visit_folder(root, &origin);
    if (visit_install(&origin, folder, &flat_layout, NULL))
        return true;
    origin.walk->left(name, folder, origin.walk->user);
    return false;
}

static bool visit_usual(const struct cudli_origin_walk *walk, const char *list, unsigned kinds)
{
    struct origin origin = {walk, "usual folder", kinds};
    for (const char *pattern = list; *pattern; pattern = cudli_list_next(pattern))
        if (each_version(walk->system, pattern, visit_folder, &origin))
            return true;
    return false;
}

static bool visit_versioned_variables(const struct cudli_origin_walk *walk)
{
    for (int major = 30; major > 0; major--) {
        for (int minor = 20; minor >= 0; minor--) {
            char name[48];
            snprintf(name, sizeof name, "CUDA_PATH_V%d_%d", major, minor);
            if (visit_variable(walk, name, TOOLKIT))
                return true;
        }
    }
    return false;
}

static bool visit_home(const struct cudli_origin_walk *walk)
{
    char home[CUDLI_PATH_MAX];
    struct origin origin = {walk, cudli_home_variable, PYTHON_PREFIX};
    return cudli_setting_path(origin.name, home) && cudli_path_is_rooted(home) &&
           each_version(home, cudli_user_python_prefix, visit_folder, &origin);
}

bool cudli_each_install(const struct cudli_origin_walk *walk, const char *root)
{
    if (root)
        return visit_folder(root, &(struct origin){walk, "given root", ANYTHING});
    return visit_variable(walk, "CUDA_PATH", ANYTHING) ||
           visit_variable(walk, "CUDA_HOME", ANYTHING) ||
           visit_variable(walk, "VIRTUAL_ENV", PYTHON_PREFIX) ||
           visit_variable(walk, "CONDA_PREFIX", TOOLKIT | PYTHON_PREFIX) ||
           each_listed((struct origin){walk, "PYTHONPATH", SITE_PACKAGES}, visit_folder) ||
           cudli_each_bundle(visit_bundle, (void *)walk) ||
           each_listed((struct origin){walk, "PATH", TOOLKIT}, visit_root_of_nvcc) ||
           visit_usual(walk, cudli_usual_toolkit_folders, TOOLKIT) ||
           visit_versioned_variables(walk) ||
           each_listed((struct origin){walk, "PATH", PYTHON_PREFIX}, visit_prefix_of_python) ||
           visit_home(walk) || visit_usual(walk, cudli_usual_python_prefixes, PYTHON_PREFIX);
}
