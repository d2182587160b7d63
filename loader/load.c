/* Loads the driver once, and publishes its table. */
#include "base/library.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/sized.h"
#include "base/status_names.h"
#include "bridges/bridges.h"
#include "state.h"
#include "trace.h"

#include <stdlib.h>
#include <string.h>

const cudl_table *_Atomic cudli_published;
cudl_table cudli_direct;
struct cudli_state *cudli_state;

/*
 * Several threads may load at once; see cudli_publish_claim(). The first to start works in
 * `first_state`, which saves the page faults of a copy. Any other works on the heap, and copies its
 * result to `second_state` if it is the first to finish.
 */
static struct cudli_state first_state;
static struct cudli_state second_state;

static void find_and_bind(struct cudli_state *state, const cudl_driver_options *options)
{
    struct cudli_search *search = &state->search;
    int cap = options->max_version;
    search->status = cudli_cap_read(&cap);
    if (search->status == CUDL_SUCCESS)
        cudli_search(search, options);
    else
        snprintf(search->failure, sizeof search->failure, "%s", cudl_last_error());
    if (search->status != CUDL_SUCCESS)
        return;
    state->version = cap && cap < search->version ? cap : search->version;
    state->simulated = search->resolve("cudl_sim_version", search->user) != NULL;
    cudli_bind(&cudli_driver_registry, state->version, search->resolve, search->user,
               &state->native, state->states);
}

/*
 * Returns the winning state in static storage. `candidate` is NULL if the heap had no room for it.
 * A table must be published even then, so the state records that failure.
 */
static struct cudli_state *keep(struct cudli_state *candidate, const char *root)
{
    struct cudli_search *kept = &second_state.search;
    if (candidate == &first_state)
        return candidate;
    if (candidate) {
        second_state = *candidate;
        if (kept->path[0])
            kept->path = kept->text + (candidate->search.path - candidate->search.text);
    } else {
        kept->root = root;
        kept->path = "";
        kept->status = CUDL_ERROR_OUT_OF_HOST_MEMORY;
        snprintf(kept->failure, sizeof kept->failure, "The host had no memory to load the driver.");
        cudli_fill_missing(&second_state.native);
    }
    return &second_state;
}

static const char *describe_by_driver(cudl_status status, bool description)
{
    const char *text = NULL;
    (description ? cudli_direct.GetErrorString : cudli_direct.GetErrorName)(status, &text);
    return text;
}

static void publish(struct cudli_state *state, bool traced)
{
    CUDLI_ASSERT(!cudli_is_published());
    cudli_state = state;
    cudli_direct = state->native;
    cudli_bridge_all(state, &cudli_direct);
    cudli_guard_all(state, &cudli_direct);
    cudli_guard_images(state, &cudli_direct);
    cudli_status_set_fallback(describe_by_driver);
    const cudl_table *table = traced ? cudli_traced_table() : &cudli_direct;
    atomic_store_explicit(&cudli_published, table, memory_order_release);
}

/* Loads the driver. Returns false if another thread published its table first. */
static bool load(const char *root, const void *caller, const cudl_driver_options *options)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    bool later = atomic_flag_test_and_set(&begun);
    struct cudli_state *candidate = later ? calloc(1, sizeof *candidate) : &first_state;
    if (candidate) {
        candidate->search.path = "";
        candidate->search.root = root;
        candidate->search.caller = caller;
#ifdef CUDLI_SHARED_LIBRARY
        candidate->search.in_shared_library = true;
#endif
        cudli_fill_missing(&candidate->native);
        find_and_bind(candidate, options);
    }
    static atomic_long claimant;
    bool won = cudli_publish_claim(&claimant, cudli_is_published);
    if (won)
        publish(keep(candidate, root),
                (options->flags & CUDL_DRIVER_TRACE) || cudli_trace_requested());
    if (later)
        free(candidate);
    return won;
}

const cudl_table *cudli_load_for(const void *caller)
{
    if (!cudli_is_published())
        load("", caller, &(cudl_driver_options){0});
    return cudli_published;
}

const cudl_table *cudli_load_by_default(void)
{
    return cudli_load_for(NULL);
}

static cudl_status check_options(const cudl_driver_options *options)
{
    if ((options->path != NULL) + (options->handle != NULL) + (options->resolver != NULL) > 1)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_driver_load: set only one of path, handle and resolver.");
    if (options->path && !options->path[0])
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_driver_load: path is empty.");
    if (options->max_version != 0 && options->max_version < CUDLI_OLDEST_DRIVER)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_driver_load: max_version is %d. Give 11000 (CUDA 11.0) or more.",
                          options->max_version);
    if (options->flags & ~(unsigned)(CUDL_DRIVER_IGNORE_ENVIRONMENT | CUDL_DRIVER_TRACE))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_driver_load: unknown flags in %#x.",
                          options->flags);
    return CUDL_SUCCESS;
}

static bool asks_for_loaded_driver(const cudl_driver_options *options)
{
    if (cudli_setting("CUDL_DRIVER"))
        return true;
    if (options->path)
        return cudli_search_found(&cudli_state->search, options->path);
    if (!options->handle && !options->resolver)
        return true;
    const char *probe = "cuDriverGetVersion";
    void *address = options->handle ? cudli_library_resolve(probe, options->handle)
                                    : options->resolver(probe, options->resolver_user);
    return address == cudli_entry_to_address((cudl_entry_fn)cudli_state->native.DriverGetVersion);
}

static cudl_status check_agreement(const cudl_driver_options *options)
{
    const char *wish = NULL;
    if (!asks_for_loaded_driver(options))
        wish = options->path ? options->path : "another driver";
    else if (options->max_version && options->max_version < cudli_state->version)
        wish = "a lower version";
    else if (CUDL_WITH_TRACE && (options->flags & CUDL_DRIVER_TRACE) &&
             cudli_published == &cudli_direct)
        wish = "a trace";
    if (!wish)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_DRIVER_CONFLICT,
                      "cudl_driver_load: it is too late to ask for %s, since %s is loaded as CUDA "
                      "%d.%d. Make this call before any other.",
                      wish, cudli_state->search.path, CUDLI_VERSION_PARTS(cudli_state->version));
}

cudl_status cudli_load_under(const char *root, const cudl_driver_options *given)
{
    cudl_driver_options options;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&options, sizeof options, given, "cudl_driver_options"));
    CUDLI_RETURN_ON_ERROR(check_options(&options));
    if (options.flags & CUDL_DRIVER_IGNORE_ENVIRONMENT)
        cudl_environment_ignore();
    bool first = !cudli_is_published() && load(root, NULL, &options);
    bool retry = !first && (options.path || options.handle || options.resolver);
    if (cudli_state->search.status != CUDL_SUCCESS)
        return cudli_fail(cudli_state->search.status, "%s%s",
                          retry ? "cudl_driver_load: the first load is final, and it failed. " : "",
                          cudli_state->search.failure);
    return first ? CUDL_SUCCESS : check_agreement(&options);
}

cudl_status cudl_driver_load(const cudl_driver_options *options)
{
    return cudli_load_under("", options);
}
