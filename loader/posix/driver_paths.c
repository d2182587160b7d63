#include "driver_paths.h"

#include "base/paths.h"
#include "config.h"

#include <stdlib.h>
#include <string.h>

const char cudli_driver_name[] = "libcuda.so.1";
const char cudli_nvml_name[] = "libnvidia-ml.so.1";
const char cudli_driver_prefix[] = "libcuda.so";

/* Compat folders are left out: their driver fails on most machines, so users must ask for it. */
static const char folders[] = CUDL_DRIVER_DIRS /* the packager's */
    "/usr/lib/wsl/lib\0"                       /* WSL 2 */
    "/run/opengl-driver/lib\0"                 /* NixOS */
    "/usr/local/nvidia/lib64\0"                /* containers */
    "/usr/local/nvidia/lib\0"                  /* containers */
    "/usr/lib/*-linux-gnu/nvidia/current\0"    /* Debian */
    "/usr/lib/*-linux-gnu/nvidia\0"            /* Jetson */
    "/usr/lib/*-linux-gnu/tegra\0"             /* older Jetson */
    "/opt/nvidia/l4t-gpu-libs/*\0"             /* newer Jetson */
    "/var/lib/snapd/lib/gl\0"                  /* Snap */
    "/usr/lib/*-linux-gnu/GL/nvidia-*/lib\0";  /* Flatpak */

/*
 * The system loader opens only the first match in its cache, so the cache is read for the others.
 * Every format of ld.so.cache ends in a table of plain strings, and only that is used.
 */
bool cudli_each_cached_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user)
{
    char path[CUDLI_PATH_MAX];
    char *cache;
    size_t size;
    if (!cudli_path_format(path, "%s/etc/ld.so.cache", root) ||
        cudli_file_read(path, 64 << 20, &cache, &size) != 0)
        return false;
    bool stopped = false;
    for (const char *text = cache; text < cache + size && !stopped; text += strlen(text) + 1)
        if (text[0] == '/' && strcmp(cudli_path_name(text), name) == 0)
            stopped = cudli_path_format(path, "%s%s", root, text) && visit(path, user);
    free(cache);
    return stopped;
}

bool cudli_each_driver_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user)
{
    for (const char *folder = folders; *folder; folder += strlen(folder) + 1) {
        char pattern[CUDLI_PATH_MAX];
        if (cudli_path_format(pattern, "%s/%s", folder, name) &&
            cudli_path_match(root, pattern, visit, user))
            return true;
    }
    return false;
}
