#include "search.h"

#include "base/library.h"
#include "base/settings.h"
#include "bind.h"
#include "driver_paths.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static bool is_bare_name(const char *path)
{
    return cudli_path_name(path) == path;
}

/* Asks a library or a resolver for its CUDA version. If it has one, it becomes the driver. */
static bool accept(struct cudli_search *search, cudl_resolver_fn resolve, void *user,
                   const char *name, cudl_outcome success)
{
    typedef cudl_status version_fn(int *version);
    void *address = resolve("cuDriverGetVersion", user);
    int version = 0;
    cudl_status status = CUDL_ERROR_NOT_FOUND;
    if (address)
        status = ((version_fn *)cudli_entry_from_address(address))(&version);

    char path[CUDLI_PATH_MAX];
    if (!address || !cudli_library_path_of(address, path))
        cudli_path_copy(path, name);
    if (status != CUDL_SUCCESS || version <= 0) {
        bool stub = status == CUDL_ERROR_STUB_LIBRARY;
        cudli_candidate_add(search, path, stub ? CUDL_OUTCOME_STUB : CUDL_OUTCOME_NOT_A_DRIVER, "");
        return false;
    }
    /* A bare name opens a file of another name only if that file was already loaded. */
    if (is_bare_name(name) && strcmp(cudli_path_name(path), name) != 0)
        success = CUDL_OUTCOME_ADOPTED;
    cudli_candidate_add(search, path, success, "");
    search->path = cudli_candidate_at(search, search->candidate_count - 1).path;
    search->adopted = success == CUDL_OUTCOME_ADOPTED;
    search->version = version;
    search->resolve = resolve;
    search->user = user;
    return true;
}

/*
 * cudl's shared libcuda.so.1 is passed over, so that no call is bridged or traced twice. It stays
 * open: it must keep answering to the driver's name for the code in this process that relies on it.
 */
static bool is_forwarder(struct cudli_search *search, void *library)
{
    char path[CUDLI_PATH_MAX];
    const void *mark = cudli_library_resolve("cudl_forwarding_driver", library);
    if (mark && cudli_library_path_of(mark, path) && !cudli_candidate_seen(search, path))
        cudli_candidate_add(search, path, CUDL_OUTCOME_FORWARDER, "");
    return mark != NULL;
}

static bool accept_library(struct cudli_search *search, void *library, const char *path,
                           cudl_outcome success)
{
    if (is_forwarder(search, library))
        return false;
    if (accept(search, cudli_library_resolve, library, path, success))
        return true;
    /* The toolkit's stub has the driver's soname; left open, it would answer every later dlopen. */
    cudli_library_close(library);
    return false;
}

static bool adopt(const char *path, void *search)
{
    void *library = cudli_candidate_seen(search, path) ? NULL : cudli_library_open_loaded(path);
    return library && accept_library(search, library, path, CUDL_OUTCOME_ADOPTED);
}

/* Judges a file without loading it. CUDL_OUTCOME_LOADED means that loading it is worth a try. */
static cudl_outcome inspect(const char *path)
{
    struct cudli_file_info info;
    int error = cudli_file_info(path, &info);
    if (error && cudli_file_is_link(path))
        return CUDL_OUTCOME_DANGLING_LINK;
    if (error)
        return error == EACCES ? CUDL_OUTCOME_LOADED : CUDL_OUTCOME_ABSENT;
    if (info.kind != CUDLI_FILE_REGULAR)
        return CUDL_OUTCOME_NOT_A_LIBRARY;
    return info.size ? CUDL_OUTCOME_LOADED : CUDL_OUTCOME_EMPTY;
}

static bool try_path(const char *path, void *search)
{
    if (cudli_candidate_seen(search, path))
        return false;
    cudl_outcome outcome = is_bare_name(path) ? CUDL_OUTCOME_LOADED : inspect(path);
    char reason[512] = "";
    if (outcome == CUDL_OUTCOME_LOADED) {
        void *library = cudli_library_open(path, reason, sizeof reason);
        if (library)
            return accept_library(search, library, path, CUDL_OUTCOME_LOADED);
        outcome = cudli_library_refusal(path, reason);
    }
    cudli_candidate_add(search, path, outcome, outcome == CUDL_OUTCOME_UNLOADABLE ? reason : "");
    return false;
}

CUDLI_PRINTF(3)
static void fail(struct cudli_search *search, cudl_status status, const char *format, ...)
{
    size_t length = search->status == CUDL_SUCCESS ? 0 : strlen(search->failure);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(search->failure + length, sizeof search->failure - length, format, arguments);
    va_end(arguments);
    search->status = status;
    search->version = 0;
}

static void fail_choice(struct cudli_search *search, const char *chooser, const char *choice)
{
    const char *detail = "the name is too long";
    if (search->candidate_count > 0)
        detail = cudli_candidate_at(search, search->candidate_count - 1).detail;
    fail(search, CUDL_ERROR_NO_DRIVER,
         "%s names %s as the NVIDIA driver, but it cannot be used: %s. Correct it, or leave it "
         "out to let cudl search.",
         chooser, choice, detail);
}

bool cudli_search_found(const struct cudli_search *search, const char *path)
{
    void *named = cudli_library_open_loaded(path);
    if (!named)
        return false;
    const char *probe = "cuDriverGetVersion";
    char found_in[CUDLI_PATH_MAX];
    void *address = cudli_library_resolve(probe, named);
    bool same =
        address && cudli_library_path_of(address, found_in) && strcmp(found_in, search->path) == 0;
    cudli_library_close(named);
    return same;
}

/*
 * Adopts a driver that the process has loaded. It goes by file name, because a stub that was loaded
 * earlier would answer to the soname.
 */
static bool adopt_by_file_name(struct cudli_search *search)
{
    return cudli_library_each_loaded(cudli_driver_prefix, adopt, search);
}

static void use_path(struct cudli_search *search, const char *chooser, const char *path)
{
    if (!adopt_by_file_name(search) && !adopt(cudli_driver_name, search)) {
        /* The message quotes the last record, which must be this file's even if it was seen. */
        search->candidate_count = 0;
        if (!try_path(path, search))
            fail_choice(search, chooser, path);
    } else if (!cudli_search_found(search, path)) {
        search->candidates[search->candidate_count - 1].outcome = CUDL_OUTCOME_CONFLICT;
        fail(search, CUDL_ERROR_DRIVER_CONFLICT,
             "%s names %s as the NVIDIA driver, but this process has already loaded %s, and can "
             "hold only one. Name that file, or leave it out.",
             chooser, path, search->path);
    }
}

static void use_resolver(struct cudli_search *search, cudl_resolver_fn resolve, void *user)
{
    if (!accept(search, resolve, user, "(the caller's)", CUDL_OUTCOME_ADOPTED))
        fail_choice(search, "The program", "a handle or resolver");
    else /* keeps the driver loaded even if the caller closes its handle */
        cudli_library_open_loaded(search->path);
}

/* Like try_path(), but leaves no record of a file that is not there. */
static bool try_if_present(const char *path, void *search)
{
    return inspect(path) != CUDL_OUTCOME_ABSENT && try_path(path, search);
}

/*
 * dlopen() searches the RUNPATH of the library that calls it. A static cudl is part of its caller,
 * so that is the right one. libcudl.so has to search its caller's RUNPATH itself.
 */
static bool try_callers_folders(struct cudli_search *search)
{
    return search->in_shared_library &&
           (adopt(cudli_driver_name, search) ||
            cudli_library_each_preferred_path(search->caller, cudli_driver_name, try_if_present,
                                              search));
}

/* The system loader stops at its first match. This goes on, in the same order, past a wrong one. */
static bool try_other_folders(struct cudli_search *search)
{
    const char *name = cudli_driver_name;
    return cudli_library_each_preferred_path(NULL, name, try_if_present, search) ||
           cudli_each_cached_path(search->root, name, try_path, search) ||
           cudli_library_each_search_path(name, try_path, search) ||
           cudli_each_driver_path(search->root, name, try_path, search);
}

static void use_any(struct cudli_search *search)
{
    if (adopt_by_file_name(search) || try_callers_folders(search) ||
        try_path(cudli_driver_name, search) || try_other_folders(search))
        return;
    fail(search, CUDL_ERROR_NO_DRIVER,
         "No NVIDIA driver (%s) was found. Install it, or set CUDL_DRIVER to its path.",
         cudli_driver_name);
    for (size_t i = 0; i < search->candidate_count; i++) {
        cudl_candidate candidate = cudli_candidate_at(search, i);
        if (cudli_outcome_is_fault(candidate.outcome))
            fail(search, CUDL_ERROR_NO_DRIVER, " Passed over %s: %s.", candidate.path,
                 candidate.detail);
    }
}

void cudli_search(struct cudli_search *search, const cudl_driver_options *options)
{
    char path[CUDLI_PATH_MAX];
    /* The first library to load under the driver's name keeps it, so `cudl run`'s goes first. */
    char reason[1];
    if (cudli_setting_path("CUDL_RUN_LIBRARY", path))
        cudli_library_open(path, reason, sizeof reason);
    bool named = cudli_setting_path("CUDL_DRIVER", path);
    search->chosen = named || options->path || options->handle || options->resolver;
    if (named)
        use_path(search, "CUDL_DRIVER", path);
    else if (options->path)
        use_path(search, "The program", options->path);
    else if (options->handle)
        use_resolver(search, cudli_library_resolve, options->handle);
    else if (options->resolver)
        use_resolver(search, options->resolver, options->resolver_user);
    else
        use_any(search);
}
