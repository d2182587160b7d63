/* Finds the NVML library that belongs to this machine's driver. */
#include "base/library.h"
#include "base/paths.h"
#include "base/settings.h"
#include "driver_paths.h"
#include "state.h"

struct attempt {
    struct cudli_nvml_library *library;
    char reason[512]; /* why the last file failed to load */
};

static bool try_path(const char *path, void *user)
{
    struct attempt *attempt = user;
    void *handle = cudli_library_open(path, attempt->reason, sizeof attempt->reason);
    if (!handle)
        return false;
    void *address = cudli_library_resolve("nvmlInit_v2", handle);
    /* The toolkit's stub prints a warning when it is called, so only its folder can tell. */
    if (!address || !cudli_library_path_of(address, attempt->library->text) ||
        strstr(attempt->library->text, "/stubs/")) {
        snprintf(attempt->reason, sizeof attempt->reason, "it is %s",
                 address ? "the toolkit's stub" : "not NVML");
        cudli_library_close(handle);
        return false;
    }
    attempt->library->handle = handle;
    cudli_log(CUDL_LOG_INFO, "%s: loaded", attempt->library->text);
    return true;
}

/* A driver that was named, such as the simulator, may have an NVML of its own in its folder. */
static bool try_beside_named_driver(struct attempt *attempt)
{
    char driver[CUDLI_PATH_MAX];
    char path[CUDLI_PATH_MAX];
    if (!cudli_setting_path("CUDL_DRIVER", driver))
        return false;
    int folder = (int)(cudli_path_name(driver) - driver);
    return cudli_path_format(path, "%.*s%s", folder, driver, cudli_nvml_name) &&
           try_path(path, attempt);
}

static cudl_status open_library(struct attempt *attempt)
{
    const char *name = cudli_nvml_name;
    char path[CUDLI_PATH_MAX];
    if (cudli_setting_path("CUDL_NVML", path)) {
        if (try_path(path, attempt))
            return CUDL_SUCCESS;
        return cudli_fail(CUDL_ERROR_NO_DRIVER,
                          "CUDL_NVML names %s as NVML, but it cannot be used: %s. Correct it, or "
                          "leave it out to let cudl search.",
                          path, attempt->reason);
    }
    if (try_beside_named_driver(attempt) || try_path(name, attempt) ||
        cudli_library_each_preferred_path(NULL, name, try_path, attempt) ||
        cudli_each_cached_path("", name, try_path, attempt) ||
        cudli_library_each_search_path(name, try_path, attempt) ||
        cudli_each_driver_path("", name, try_path, attempt))
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_NO_DRIVER,
                      "No NVML (%s) was found. It is a part of the NVIDIA driver: install that "
                      "(libnvidia-ml1 on Debian), or set CUDL_NVML to the library's path.",
                      name);
}

void cudli_nvml_search(struct cudli_nvml_library *library)
{
    library->status = cudli_cap_read(&library->cap);
    if (library->status == CUDL_SUCCESS)
        library->status = open_library(&(struct attempt){.library = library});
    if (library->status != CUDL_SUCCESS)
        cudli_path_copy(library->text, cudl_last_error());
}
