/* Adopts the libcudart that the process has loaded, or finds one, and reads its major version. */
#include "runtime/call.h"

#include "base/library.h"
#include "base/sized.h"
#include "toolkit/toolkit.h"
#include "toolkit/toolkits.h"

#include <stdlib.h>
#include <strings.h>

enum {
    OLDEST_MAJOR = 11,
    NEWEST_MAJOR = 13,
};

static const char caller[] = "cudl_runtime_open";
static const char version_call[] = "cudaRuntimeGetVersion";

/* Before CUDA 12 the version call initialises the driver, so those are told by their exports. */
static int major_of(void *library, const char *path)
{
    if (cudli_library_resolve("cudaBindTexture", library))
        return cudli_library_resolve("cudaCtxResetPersistingL2Cache", library) ? 11 : 10;
    int (*get_version)(int *) =
        (int (*)(int *))cudli_entry_from_address(cudli_library_resolve(version_call, library));
    int version = 0;
    if (get_version(&version) == 0)
        return version / 1000;
    /* On Windows, libcudart 13 needs a driver even for the version call. Use the file name. */
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if (strcasecmp(cudli_path_name(path), cudli_part_file_names(CUDLI_RUNTIME, major)) == 0)
            return major;
    return 0;
}

/* Takes over the reference to `library`. A libcudart that may have run is never closed. */
static cudl_status wrap(void *library, const char *name, bool adopted, cudl_runtime **runtime)
{
    char path[CUDLI_PATH_MAX];
    void *address = cudli_library_resolve(version_call, library);
    if (!address || !cudli_library_path_of(address, path)) {
        cudli_library_close(library);
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: %s is no libcudart, since it lacks %s.",
                          caller, name, version_call);
    }
    int major = major_of(library, path);
    if (major < OLDEST_MAJOR)
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is older than CUDA %d. Use libcudart %d to %d.", caller, path,
                          OLDEST_MAJOR, OLDEST_MAJOR, NEWEST_MAJOR);
    if (major > NEWEST_MAJOR)
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is of CUDA %d, and this cudl knows the layouts of %d to %d. "
                          "Update cudl.",
                          caller, path, major, OLDEST_MAJOR, NEWEST_MAJOR);
    size_t size = strlen(path) + 1;
    cudl_runtime *own = malloc(sizeof *own + size);
    if (!own)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host is out of memory.", caller);
    cudli_cudart_bind(&own->table, major * 1000, library);
    own->library = library;
    own->major = major;
    own->adopted = adopted;
    memcpy(own->path, path, size);
    *runtime = own;
    return CUDL_SUCCESS;
}

static cudl_status open_file(const char *path, cudl_runtime **runtime)
{
    char reason[512];
    void *loaded = cudli_library_open_loaded(path);
    void *library = loaded ? loaded : cudli_library_open(path, reason, sizeof reason);
    if (!library)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: cannot load %s: %s.", caller, path, reason);
    return wrap(library, path, loaded != NULL, runtime);
}

struct adoption {
    cudl_runtime **runtime;
    cudl_status status;
};

/* Stops the search at a real libcudart, and skips a library that only has a similar name. */
static bool adopt(const char *path, void *user)
{
    struct adoption *adoption = user;
    adoption->status = open_file(path, adoption->runtime);
    return adoption->status != CUDL_ERROR_NO_TOOLKIT;
}

static cudl_status open_from_toolkit(const char *root, int driver_version, cudl_runtime **runtime)
{
    const cudl_toolkit_options wanted = {
        .size = sizeof wanted,
        .root = root,
        .driver_version = driver_version,
        .required = CUDL_TOOLKIT_RUNTIME,
        .skipped = ~0U,
    };
    cudl_toolkit *toolkit;
    CUDLI_RETURN_ON_ERROR(cudli_toolkit_find(caller, &wanted, &toolkit));
    cudl_status status =
        open_file(cudl_toolkit_get_part_path(toolkit, CUDL_TOOLKIT_RUNTIME), runtime);
    cudl_toolkit_destroy(toolkit);
    return status;
}

static cudl_status search(const char *root, cudl_runtime **runtime)
{
    /* With no driver the version is 0. Any libcudart is then accepted, and reports the lack. */
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_driver_get_info(&driver);
    cudl_status status = open_from_toolkit(root, driver.version, runtime);
    if (status == CUDL_SUCCESS || root)
        return status;

    char first_failure[CUDLI_MESSAGE_SIZE];
    snprintf(first_failure, sizeof first_failure, "%s", cudl_last_error());
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if ((!driver.version || major <= driver.version / 1000) &&
            open_file(cudli_part_file_names(CUDLI_RUNTIME, major), runtime) == CUDL_SUCCESS)
            return CUDL_SUCCESS;
    return cudli_fail(status,
                      "%s The system loader has none that suits either. A libcudart that is "
                      "linked statically cannot be adopted: build with `nvcc -cudart shared`.",
                      first_failure);
}

static cudl_status adopt_or_search(const char *root, cudl_runtime **runtime)
{
    struct adoption adoption = {runtime, CUDL_SUCCESS};
    if (!root && cudli_library_each_loaded(cudli_runtime_prefix, adopt, &adoption))
        return adoption.status;
    return search(root, runtime);
}

cudl_status cudl_runtime_open(const cudl_runtime_options *options, cudl_runtime **runtime)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    *runtime = NULL;
    cudl_runtime_options own;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&own, sizeof own, options, "cudl_runtime_options"));
    if (own.path && own.root)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: set a path or a root, not both.", caller);
    if (own.path && !own.path[0])
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the path is empty.", caller);
    if (own.path)
        return open_file(own.path, runtime);

    /* A successful search must leave cudl_last_error() alone, although some places fail. */
    char earlier[CUDLI_MESSAGE_SIZE];
    snprintf(earlier, sizeof earlier, "%s", cudl_last_error());
    CUDLI_RETURN_ON_ERROR(adopt_or_search(own.root, runtime));
    cudli_set_error("%s", earlier);
    return CUDL_SUCCESS;
}

void cudl_runtime_close(cudl_runtime *runtime)
{
    free(runtime);
}

cudl_status cudl_runtime_get_info(const cudl_runtime *runtime, cudl_runtime_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_runtime_info"));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    const cudl_runtime_info own = {
        .path = runtime->path, .major = runtime->major, .adopted = runtime->adopted};
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_runtime_get_version(const cudl_runtime *runtime, int *version)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(version));
    *version = 0;
    return CUDLI_RUNTIME_CALL(runtime, RuntimeGetVersion, (version));
}

cudl_status cudl_runtime_get_driver_version(const cudl_runtime *runtime, int *version)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(version));
    *version = 0;
    return CUDLI_RUNTIME_CALL(runtime, DriverGetVersion, (version));
}

cudl_status cudl_runtime_get_symbol(const cudl_runtime *runtime, const char *symbol, void **address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(address));
    *address = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(symbol));
    *address = cudli_library_resolve(symbol, runtime->library);
    if (!*address)
        return cudli_fail(CUDL_ERROR_NOT_FOUND, "%s: %s does not export %s.", __func__,
                          runtime->path, symbol);
    return CUDL_SUCCESS;
}
