/* Where this system keeps NVIDIA's driver. */
#ifndef CUDLI_DRIVER_PATHS_H
#define CUDLI_DRIVER_PATHS_H

#include "base/files.h"

/* The name that the system loader knows the driver by. */
extern const char cudli_driver_name[];

/* The name of NVML, which is installed beside the driver. */
extern const char cudli_nvml_name[];

/* How the file name of any loaded driver starts. */
extern const char cudli_driver_prefix[];

/* Visits each path of the driver's library `name` that the system loader's cache lists. */
bool cudli_each_cached_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user);

/* Visits `name` in each folder under `root` that holds drivers but is not searched by default. */
bool cudli_each_driver_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user);

#endif
