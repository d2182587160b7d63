/* Loads the NVRTC that suits the driver, for programs that make raw NVRTC calls. */
#include "base/error.h"
#include "base/library.h"
#include "toolkit.h"

#include <cudl/libraries.h>
#include <cudl/loader.h>

#include <stdatomic.h>

static cudl_status find(cudl_toolkit **toolkit)
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_status loaded = cudl_driver_get_info(&driver);
    if (loaded != CUDL_SUCCESS && loaded != CUDL_ERROR_NO_DRIVER)
        return loaded;
    cudl_toolkit_options options = {
        .size = sizeof options,
        .driver_version = driver.version,
        .required = CUDL_TOOLKIT_NVRTC,
        .flags = CUDL_TOOLKIT_NEED_PTX,
    };
    *toolkit = cudli_toolkit_find_if(&options, NULL, NULL);
    options.flags = CUDL_TOOLKIT_DEFAULT;
    return *toolkit ? CUDL_SUCCESS : cudli_toolkit_find("NVRTC", &options, toolkit);
}

static cudl_status open_part(const cudl_toolkit *toolkit, cudl_toolkit_part part, void **library)
{
    const char *path = cudl_toolkit_get_part_path(toolkit, part);
    char reason[512];
    *library = cudli_library_open(path, reason, sizeof reason);
    if (!*library)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "Cannot load %s: %s. Reinstall that toolkit.",
                          path, reason);
    cudli_log(CUDL_LOG_INFO, "%s: loaded", path);
    return CUDL_SUCCESS;
}

/* Threads that race may each open a library, but all use the first that was stored. */
static cudl_status load(void **library)
{
    static void *_Atomic chosen;
    if ((*library = chosen))
        return CUDL_SUCCESS;
    cudl_toolkit *toolkit;
    CUDLI_RETURN_ON_ERROR(find(&toolkit));
    /* NVRTC asks for its builtins by bare name, and finds them only if they are loaded already. */
    cudl_status status = open_part(toolkit, CUDL_TOOLKIT_NVRTC_BUILTINS, library);
    if (status == CUDL_SUCCESS)
        status = open_part(toolkit, CUDL_TOOLKIT_NVRTC, library);
    cudl_toolkit_destroy(toolkit);
    void *earlier = NULL;
    if (status == CUDL_SUCCESS && !atomic_compare_exchange_strong(&chosen, &earlier, *library))
        *library = earlier;
    return status;
}

cudl_status cudl_nvrtc_get_address(const char *symbol, void **address)
{
    if (address)
        *address = NULL;
    if (!symbol || !address)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_nvrtc_get_address: an argument is NULL.");
    void *library;
    CUDLI_RETURN_ON_ERROR(load(&library));
    *address = strncmp(symbol, "nvrtc", 5) == 0 ? cudli_library_resolve(symbol, library) : NULL;
    if (*address)
        return CUDL_SUCCESS;
    char path[CUDLI_PATH_MAX];
    cudli_library_path_of(cudli_library_resolve("nvrtcVersion", library), path);
    return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                      "%s has no call named %s. It may need a newer CUDA toolkit, and a driver "
                      "that suits it.",
                      path, symbol);
}
