/* Judging each set against the driver and the GPU, and choosing one. */
#include "discovery.h"

#include "base/paths.h"
#include "base/sized.h"

#include <stdlib.h>

/* Sets that suit are compared by the sum of these. */
enum {
    RANK_KNOWS_GPU = 1,
    RANK_HAS_WHAT_IS_MEANT = 2,
    RANK_BEST = RANK_KNOWS_GPU + RANK_HAS_WHAT_IS_MEANT,
};

struct search {
    cudl_toolkit_options options;
    bool thorough; /* it goes on to the end, and keeps every verdict */
    bool out_of_memory;
    bool folder_has_set;
    struct cudli_toolkit_verdict *verdicts;
    struct cudli_toolkit_verdict *best;
    int best_rank;
    bool (*accept)(const cudl_toolkit *toolkit, const void *user); /* may be NULL */
    const void *user;
};

static const char *const outcome_names[] = {
    [CUDL_TOOLKIT_CHOSEN] = "chosen",
    [CUDL_TOOLKIT_OUTRANKED] = "outranked",
    [CUDL_TOOLKIT_ABSENT] = "absent",
    [CUDL_TOOLKIT_INCOMPLETE] = "incomplete",
    [CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER] = "too_new_for_driver",
    [CUDL_TOOLKIT_TOO_NEW_FOR_GPU] = "too_new_for_gpu",
    [CUDL_TOOLKIT_TOO_OLD_FOR_GPU] = "too_old_for_gpu",
    [CUDL_TOOLKIT_DUPLICATE] = "duplicate",
};

static bool knows_gpu(const cudl_toolkit *set, int architecture)
{
    return !architecture || cudli_toolkit_target(set->version, architecture) == architecture;
}

/* Returns CUDL_TOOLKIT_OUTRANKED for a set that suits. */
static cudl_toolkit_outcome judge(const cudl_toolkit *set, const cudl_toolkit_options *options)
{
    if (!set->parts || options->required & ~set->parts)
        return set->parts || set->lacks_builtins ? CUDL_TOOLKIT_INCOMPLETE : CUDL_TOOLKIT_ABSENT;
    if (!set->version)
        return CUDL_TOOLKIT_OUTRANKED;

    int architecture = options->architecture;
    bool exact = knows_gpu(set, architecture);
    if (!exact) {
        int since = cudli_architecture_since(architecture);
        bool has_lower = cudli_toolkit_target(set->version, architecture) != 0;
        bool dropped = since ? set->version >= since : !has_lower;
        if (!has_lower || options->flags & CUDL_TOOLKIT_NEED_CUBIN)
            return dropped ? CUDL_TOOLKIT_TOO_NEW_FOR_GPU : CUDL_TOOLKIT_TOO_OLD_FOR_GPU;
    }

    /* A cubin loads on every driver of its major version, but PTX on no older driver at all. */
    int driver = options->driver_version;
    int version = cudli_set_newest_version(set, options->required);
    bool needs_ptx = !exact || options->flags & CUDL_TOOLKIT_NEED_PTX;
    if (driver && (needs_ptx ? version > driver : version / 1000 > driver / 1000))
        return CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER;
    return CUDL_TOOLKIT_OUTRANKED;
}

static int rank_of(const cudl_toolkit *set, const cudl_toolkit_options *options)
{
    bool meant = options->required || set->parts & CUDL_TOOLKIT_NVRTC;
    return meant * RANK_HAS_WHAT_IS_MEANT + knows_gpu(set, options->architecture) * RANK_KNOWS_GPU;
}

static bool same_set(const cudl_toolkit *a, const cudl_toolkit *b)
{
    return a->version == b->version && a->parts == b->parts &&
           (strcmp(a->root, b->root) == 0 || cudli_same_file(a->root, b->root));
}

static bool consider(cudl_toolkit *set, void *user)
{
    struct search *search = user;
    struct cudli_toolkit_verdict *verdict = set ? malloc(sizeof *verdict) : NULL;
    if (!verdict) {
        cudl_toolkit_destroy(set);
        search->out_of_memory = true;
        return true;
    }
    *verdict = (struct cudli_toolkit_verdict){set, judge(set, &search->options), NULL};
    struct cudli_toolkit_verdict **end = &search->verdicts;
    for (; *end; end = &(*end)->next)
        if (search->thorough && verdict->outcome != CUDL_TOOLKIT_ABSENT &&
            same_set((*end)->set, set))
            verdict->outcome = CUDL_TOOLKIT_DUPLICATE;
    *end = verdict;
    search->folder_has_set = true;

    int rank = rank_of(set, &search->options);
    if (verdict->outcome == CUDL_TOOLKIT_OUTRANKED && (!search->best || rank > search->best_rank) &&
        (!search->accept || search->accept(set, search->user))) {
        search->best = verdict;
        search->best_rank = rank;
    }
    return !search->thorough && search->best_rank == RANK_BEST;
}

static bool consider_install(const struct cudli_install *install, void *user)
{
    struct search *search = user;
    return cudli_install_each_set(install, &search->options, search->thorough, consider, search);
}

static void leave_folder(const char *origin, const char *folder, void *user)
{
    struct search *search = user;
    bool known = search->folder_has_set;
    for (struct cudli_toolkit_verdict *each = search->verdicts; each && !known; each = each->next)
        known = strcmp(each->set->root, folder) == 0;
    if (search->thorough && !known)
        consider(cudli_set_create(origin, folder), search);
    search->folder_has_set = false;
}

static void forget(struct search *search)
{
    while (search->verdicts) {
        struct cudli_toolkit_verdict *verdict = search->verdicts;
        search->verdicts = verdict->next;
        cudl_toolkit_destroy(verdict->set);
        free(verdict);
    }
    *search = (struct search){.options = search->options};
}

static cudl_status read_options(const char *caller, const cudl_toolkit_options *given,
                                cudl_toolkit_options *options)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_sized_read(options, sizeof *options, given, "cudl_toolkit_options"));
    unsigned flags = CUDL_TOOLKIT_NEED_PTX | CUDL_TOOLKIT_NEED_CUBIN;
    if (options->required & ~(unsigned)CUDLI_ALL_PARTS || options->flags & ~flags ||
        options->reserved)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the options hold a part or a flag that this cudl does not know.",
                          caller);
    if (options->driver_version && options->driver_version < 1000)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: %d is no driver version. Write 12.4 as 12040.", caller,
                          options->driver_version);
    if (options->architecture && (options->architecture < 10 || options->architecture > 999))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %d is no architecture. Write sm_90 as 90.",
                          caller, options->architecture);
    if (options->root && (!options->root[0] || strlen(options->root) >= CUDLI_PATH_MAX))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the toolkit's root is %s.", caller,
                          options->root[0] ? "too long for a path" : "empty");
    if (options->required & CUDL_TOOLKIT_NVRTC_BUILTINS)
        options->required |= CUDL_TOOLKIT_NVRTC;
    options->required &= ~(unsigned)CUDL_TOOLKIT_NVRTC_BUILTINS;
    return CUDL_SUCCESS;
}

static cudl_status run(const char *system, const char *caller, struct search *search)
{
    const struct cudli_origin_walk walk = {system, consider_install, leave_folder, search};
    cudli_each_install(&walk, search->options.root);
    if (search->out_of_memory)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY,
                          "%s: the host ran out of memory in the search for a toolkit.", caller);
    if (search->best)
        search->best->outcome = CUDL_TOOLKIT_CHOSEN;
    return CUDL_SUCCESS;
}

cudl_status cudli_toolkit_find_under(const char *system, const char *caller,
                                     const cudl_toolkit_options *options, cudl_toolkit **toolkit)
{
    if (!toolkit)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the place for the toolkit is NULL.",
                          caller);
    *toolkit = NULL;
    struct search search = {0};
    CUDLI_RETURN_ON_ERROR(read_options(caller, options, &search.options));
    cudl_status status = run(system, caller, &search);
    if (status == CUDL_SUCCESS && !search.best) {
        /* The quick search kept too little to explain itself. */
        forget(&search);
        search.thorough = true;
        search.options.skipped = 0;
        status = run(system, caller, &search);
    }
    if (status == CUDL_SUCCESS && search.best) {
        *toolkit = search.best->set;
        search.best->set = NULL;
    } else if (status == CUDL_SUCCESS) {
        status = cudli_fail_no_toolkit(caller, search.verdicts, &search.options);
    }
    forget(&search);
    return status;
}

cudl_toolkit *cudli_toolkit_find_if(const cudl_toolkit_options *options,
                                    bool (*accept)(const cudl_toolkit *toolkit, const void *user),
                                    const void *user)
{
    struct search search = {.accept = accept, .user = user};
    cudl_toolkit *toolkit = NULL;
    if (read_options(__func__, options, &search.options) == CUDL_SUCCESS &&
        run("", __func__, &search) == CUDL_SUCCESS && search.best) {
        toolkit = search.best->set;
        search.best->set = NULL;
    }
    forget(&search);
    return toolkit;
}

cudl_status cudli_toolkit_survey_under(const char *system, const cudl_toolkit_options *options,
                                       cudl_toolkit_candidate_fn visit, void *user)
{
    static const char caller[] = "cudl_toolkit_survey";
    if (!visit)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the callback is NULL.", caller);
    struct search search = {.thorough = true};
    CUDLI_RETURN_ON_ERROR(read_options(caller, options, &search.options));
    cudl_status status = run(system, caller, &search);
    for (const struct cudli_toolkit_verdict *each = search.verdicts; each && status == CUDL_SUCCESS;
         each = each->next) {
        char detail[CUDLI_DETAIL_SIZE];
        cudli_verdict_describe(each, &search.options, detail);
        const cudl_toolkit_candidate candidate = {
            .size = sizeof candidate,
            .root = each->set->root,
            .origin = each->set->origin,
            .name = outcome_names[each->outcome],
            .detail = detail,
            .outcome = each->outcome,
            .version = each->set->version,
        };
        if (visit(&candidate, user))
            break;
    }
    forget(&search);
    return status;
}
