/** @file
 * Loading the driver, and asking what was loaded.
 *
 * Any call that needs the driver loads it, so cudl_driver_load() is optional. The first load
 * decides for good, whether it works or not. Loading never initialises the driver.
 *
 * A CUDA version is major * 1000 + minor * 10, so 11040 is 11.4. Every call here is thread-safe,
 * and the strings that they give are cudl's and never change.
 */
#ifndef CUDL_LOADER_H
#define CUDL_LOADER_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Gives the address of the export `symbol`, or NULL. Called only while the driver loads. */
typedef void *(*cudl_resolver_fn)(const char *symbol, void *user);

/** Flags for cudl_driver_options. */
enum {
    CUDL_DRIVER_DEFAULT = 0,
    CUDL_DRIVER_IGNORE_ENVIRONMENT = 1, /**< Call cudl_environment_ignore() first. */
    CUDL_DRIVER_TRACE = 2,              /**< Send each driver call to the log callback. */
};

/** How to load. Set at most one of `path`, `handle` and `resolver`; CUDL_DRIVER beats all three. */
typedef struct cudl_driver_options {
    size_t size;               /**< sizeof(cudl_driver_options). */
    const char *path;          /**< The one file to load. Default: search. */
    void *handle;              /**< A driver from dlopen() or LoadLibrary(). It stays loaded. */
    cudl_resolver_fn resolver; /**< Supplies every symbol, in place of a file. */
    void *resolver_user;       /**< Passed to `resolver`. */
    int max_version;    /**< Act as if the driver were no newer. CUDL_MAX_CUDA can lower it. */
    unsigned int flags; /**< CUDL_DRIVER_* flags. */
} cudl_driver_options;

/**
 * Load the driver now. `options` may be NULL.
 *
 * Fails with CUDL_ERROR_NO_DRIVER if none loads, after which driver calls return
 * CUDL_ERROR_NO_DEVICE. Once the driver is loaded this repeats the first result, or fails with
 * CUDL_ERROR_DRIVER_CONFLICT if `options` ask for another driver, a lower version or a trace.
 */
CUDL_API cudl_status cudl_driver_load(const cudl_driver_options *options);

/** Whether a driver is loaded. If not, cudl_last_error() says why. A driver may have no GPU. */
CUDL_API bool cudl_driver_available(void);

/** The driver that was loaded. */
typedef struct cudl_driver_info {
    size_t size;          /**< Set to sizeof(cudl_driver_info) before the call. */
    const char *path;     /**< The file that holds it. */
    int version;          /**< The CUDA version that cudl binds by, after any cap. */
    int uncapped_version; /**< The version that the driver itself reports. */
    bool adopted;         /**< The process had loaded it before cudl looked. */
    bool simulated;       /**< It is cudl's simulator, and runs no device code. */
    bool reserved[6];     /**< Zero. */
} cudl_driver_info;

/** Describe the driver. With none it fails like cudl_driver_load(), and zeroes `info`. */
CUDL_API cudl_status cudl_driver_get_info(cudl_driver_info *info);

/** How a driver call is served. */
typedef enum cudl_symbol_state {
    CUDL_SYMBOL_MISSING = 0, /**< Not at all: it returns CUDL_ERROR_NOT_SUPPORTED. */
    CUDL_SYMBOL_NATIVE = 1,  /**< By the driver's export of that name. */
    CUDL_SYMBOL_BRIDGED = 2, /**< Through another version of the call. */
} cudl_symbol_state;

/** One exported name of the driver. */
typedef struct cudl_symbol_info {
    size_t size;             /**< Set to sizeof(cudl_symbol_info) before the call. */
    const char *symbol;      /**< Such as "cuCtxCreate_v4". */
    const char *via;         /**< If bridged, the export that serves it, or "cudl"; else NULL. */
    int since;               /**< The first CUDA version that exports it. */
    cudl_symbol_state state; /**< Missing when there is no driver. */
} cudl_symbol_info;

/** How many names this release of cudl knows. Loads no driver. */
CUDL_API size_t cudl_symbol_count(void);

/** Describe the name in slot `index` of the table. */
CUDL_API cudl_status cudl_symbol_get(size_t index, cudl_symbol_info *info);

/** Describe the export with exactly this name, or fail with CUDL_ERROR_NOT_FOUND. */
CUDL_API cudl_status cudl_symbol_find(const char *symbol, cudl_symbol_info *info);

/**
 * Get the address of the driver call with exactly this exported name, such as "cuMemAlloc_v2".
 *
 * Use it in place of dlsym() on the driver. The function that it returns is the table's, so it is
 * bridged, capped and traced. A call that is newer than this cudl is the driver's own.
 * On failure `*address` is NULL: with CUDL_ERROR_NOT_SUPPORTED if the driver is too old for the
 * call, CUDL_ERROR_NOT_FOUND for an unknown name, or the error of cudl_driver_load().
 */
CUDL_API cudl_status cudl_symbol_get_address(const char *symbol, void **address);

/** From now on, read no environment variable. The driver still reads its own. */
CUDL_API void cudl_environment_ignore(void);

/** The release of cudl that is running, such as "1.0.0". */
CUDL_API const char *cudl_version(void);

CUDL_END_DECLS

#endif
