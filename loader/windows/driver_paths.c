#include "driver_paths.h"

const char cudli_driver_name[] = "nvcuda.dll";
const char cudli_nvml_name[] = "nvml.dll";

/* The whole name: nvcuda64.dll is a part of the driver, which only nvcuda.dll may open. */
const char cudli_driver_prefix[] = "nvcuda.dll";

/* Every driver lies in System32, and a file of its name anywhere else may be anybody's. */
bool cudli_each_cached_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user)
{
    (void)root, (void)name, (void)visit, (void)user;
    return false;
}

bool cudli_each_driver_path(const char *root, const char *name, cudli_path_visitor *visit,
                            void *user)
{
    return cudli_each_cached_path(root, name, visit, user);
}
