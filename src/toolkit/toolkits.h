/*
 * Where this system keeps the parts of a CUDA toolkit, and what it calls them. A list is a run of
 * strings that ends in an empty one.
 */
#ifndef CUDLI_TOOLKIT_TOOLKITS_H
#define CUDLI_TOOLKIT_TOOLKITS_H

#include "base/files.h"

#include <string.h>

static inline const char *cudli_list_next(const char *item)
{
    return item + strlen(item) + 1;
}

/* In the order of cudl_toolkit_part's bits. */
enum cudli_part {
    CUDLI_NVRTC,
    CUDLI_BUILTINS,
    CUDLI_NVVM,
    CUDLI_NVCC,
    CUDLI_NVJITLINK,
    CUDLI_RUNTIME,
    CUDLI_HEADERS,
    CUDLI_LIBDEVICE,
    CUDLI_PART_COUNT
};

/* One way to arrange a toolkit. The builtins always lie beside NVRTC. */
struct cudli_toolkit_layout {
    const char *wheel_root; /* its root under site-packages; NULL if it is not made of wheels */
    int only_major;         /* 0 if it may hold any */
    const char *folders[CUDLI_PART_COUNT]; /* for each part, a list of folders under the root */
    const char *extra_includes;            /* a list of folders under the root */
};

extern const struct cudli_toolkit_layout cudli_installed_layout;

/* The layouts of pip's wheels, newest first. The array ends with one whose wheel_root is NULL. */
extern const struct cudli_toolkit_layout cudli_wheel_layouts[];

/* A list of a part's file names in a major version. Empty if that version has none. */
const char *cudli_part_file_names(enum cudli_part part, int major);

/* How the file name of the builtins starts; the major and minor version follow. */
extern const char cudli_builtins_prefix[];

/* How the file names of any loaded NVRTC and of any loaded libcudart start. */
extern const char cudli_nvrtc_prefix[];
extern const char cudli_runtime_prefix[];

/* Lists of the fixed folders to search. A final `*` stands for a version. */
extern const char cudli_usual_toolkit_folders[];
extern const char cudli_usual_python_prefixes[];

/* The variable that names the user's own folder, and the prefix of pip's installs under it. */
extern const char cudli_home_variable[];
extern const char cudli_user_python_prefix[];

/* The interpreter and its version folders, under a Python prefix; then the package folders in
 * those. */
extern const char cudli_python_program[];
extern const char cudli_python_folders[];
extern const char cudli_python_package_folders[];

/* The character between the folders of PATH. */
extern const char cudli_search_path_separator[];

bool cudli_path_is_rooted(const char *path);

/* Reads a symbolic link's target. Returns false if `path` is not a link. */
bool cudli_link_target(const char *path, char target[CUDLI_PATH_MAX]);

#endif
