/* The public calls on a toolkit. */
#include "discovery.h"

#include "base/error.h"
#include "base/sized.h"
#include "large_stack.h"

#include <stdlib.h>

enum {
    SEARCH_STACK_BYTES = 8 << 20 /* the callback of a survey runs on it too */
};

/* The arguments of a search, and its status. */
struct search_call {
    const char *caller;
    const cudl_toolkit_options *options;
    cudl_toolkit **toolkit;
    cudl_toolkit_candidate_fn visit;
    void *user;
    cudl_status status;
};

cudl_status cudli_toolkit_find_here(const char *caller, const cudl_toolkit_options *options,
                                    cudl_toolkit **toolkit)
{
    return cudli_toolkit_find_under("", caller, options, toolkit);
}

static void find(void *user)
{
    struct search_call *call = user;
    call->status = cudli_toolkit_find_here(call->caller, call->options, call->toolkit);
}

static void survey(void *user)
{
    struct search_call *call = user;
    call->status = cudli_toolkit_survey_under("", call->options, call->visit, call->user);
}

static cudl_status search_on_large_stack(void (*search)(void *user), struct search_call call)
{
    if (call.toolkit)
        *call.toolkit = NULL;
    if (!cudli_call_on_stack(SEARCH_STACK_BYTES, search, &call))
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY,
                          "%s: the host ran out of memory in the search for a toolkit.",
                          call.caller);
    return call.status;
}

cudl_status cudli_toolkit_find(const char *caller, const cudl_toolkit_options *options,
                               cudl_toolkit **toolkit)
{
    return search_on_large_stack(
        find, (struct search_call){.caller = caller, .options = options, .toolkit = toolkit});
}

cudl_status cudl_toolkit_find(const cudl_toolkit_options *options, cudl_toolkit **toolkit)
{
    return cudli_toolkit_find(__func__, options, toolkit);
}

cudl_status cudl_toolkit_survey(const cudl_toolkit_options *options,
                                cudl_toolkit_candidate_fn visit, void *user)
{
    return search_on_large_stack(
        survey,
        (struct search_call){.caller = __func__, .options = options, .visit = visit, .user = user});
}

void cudl_toolkit_destroy(cudl_toolkit *toolkit)
{
    if (!toolkit)
        return;
    for (size_t i = 0; i < CUDLI_PART_COUNT; i++)
        free(toolkit->paths[i]);
    for (size_t i = 0; i < CUDLI_INCLUDES_MAX; i++)
        free(toolkit->includes[i]);
    free(toolkit->library_folder);
    free(toolkit->bin_folder);
    free(toolkit->origin);
    free(toolkit->root);
    free(toolkit);
}

cudl_status cudl_toolkit_get_info(const cudl_toolkit *toolkit, cudl_toolkit_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_toolkit_info"));
    if (!toolkit)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the toolkit is NULL.", __func__);
    const cudl_toolkit_info own = {
        .root = toolkit->root,
        .origin = toolkit->origin,
        .bin_folder = toolkit->bin_folder,
        .library_folder = toolkit->library_folder,
        .include_folders = (const char *const *)toolkit->includes,
        .version = toolkit->version,
        .parts = toolkit->parts,
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

/* Where the toolkit keeps `part`, or -1 if it lacks it or that is not exactly one part. */
static int place_of(const cudl_toolkit *toolkit, cudl_toolkit_part part)
{
    for (int place = 0; toolkit && place < CUDLI_PART_COUNT; place++)
        if (part == 1U << place && toolkit->paths[place])
            return place;
    return -1;
}

const char *cudl_toolkit_get_part_path(const cudl_toolkit *toolkit, cudl_toolkit_part part)
{
    int place = place_of(toolkit, part);
    return place < 0 ? NULL : toolkit->paths[place];
}

int cudl_toolkit_get_part_version(const cudl_toolkit *toolkit, cudl_toolkit_part part)
{
    int place = place_of(toolkit, part);
    return place < 0 ? 0 : toolkit->versions[place];
}
