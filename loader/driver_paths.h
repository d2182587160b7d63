/* Where this system keeps NVIDIA's driver. */
#ifndef CUDLI_DRIVER_PATHS_H
#define CUDLI_DRIVER_PATHS_H

#include "base/files.h"

/* The name that the system loader knows the driver by. */
extern const char cudli_driver_name[];

/* How the file name of any loaded driver starts. */
extern const char cudli_driver_prefix[];

/* Visits each path under `root` where a driver may lie unknown to the system loader's search. */
bool cudli_each_driver_path(const char *root, cudli_path_visitor *visit, void *user);

#endif
