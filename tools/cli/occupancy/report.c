/* Builds a report, by calling the occupancy calculator for each of its figures. */
#include "report.h"

#include "base/error.h"

#include <stdio.h>

#define NOTE(report, ...)                             \
    (CUDLI_ASSERT((report)->note_count < MOST_NOTES), \
     snprintf((report)->notes[(report)->note_count++], SENTENCE_SIZE, __VA_ARGS__))

static cudl_kernel_needs gather_needs(const struct request *request, const cudl_architecture *sm,
                                      const struct log_kernel *kernel)
{
    cudl_kernel_needs needs = request->needs;
    if (kernel) {
        needs.registers = kernel->registers;
        needs.static_shared = (size_t)log_static_shared(kernel, sm->major, sm->shared_reserved);
        needs.barriers = kernel->barriers < 0 ? 0 : kernel->barriers;
        /* Only code for targets such as sm_90a has over 48 KiB, and it must opt in to launch. */
        if (needs.static_shared > (size_t)sm->shared_per_block && sm->major >= 9)
            needs.flags |= CUDL_NEEDS_OPTIN;
    }
    if (request->registers != NOT_GIVEN)
        needs.registers = request->registers;
    if (request->static_shared != NOT_GIVEN)
        needs.static_shared = (size_t)request->static_shared;
    if (request->barriers != NOT_GIVEN)
        needs.barriers = request->barriers;
    return needs;
}

static void word_advice(const struct report *report, int change, struct advice *advice)
{
    const cudl_occupancy_advice *after = &advice->after;
    uint64_t shared = (uint64_t)after->static_shared + after->dynamic_shared;
    uint64_t saved = (uint64_t)report->needs.static_shared + report->needs.dynamic_shared - shared;
    char *text = advice->text;
    if (change == CUDL_CHANGE_REGISTERS)
        snprintf(text, SENTENCE_SIZE, "Use at most %d registers, %d fewer (nvcc -maxrregcount=%d)",
                 after->registers, report->needs.registers - after->registers, after->registers);
    else if (change == CUDL_CHANGE_SHARED_MEMORY)
        snprintf(text, SENTENCE_SIZE, "Use at most %.32s of shared memory, %.32s less",
                 phrase_bytes(shared).text, phrase_bytes(saved).text);
    else if (change == CUDL_CHANGE_BLOCK_SIZE)
        snprintf(text, SENTENCE_SIZE, "Use blocks of %d threads", after->block_size);
    else
        snprintf(text, SENTENCE_SIZE, "Use at most %d registers and %.32s of shared memory",
                 after->registers, phrase_bytes(shared).text);
}

static cudl_status try_change(struct report *report, int change, const char *name)
{
    struct advice *advice = &report->advice[report->advice_count];
    *advice = (struct advice){.change = name, .after.size = sizeof advice->after};
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_advise(&report->sm, &report->needs, report->block_size,
                                                change, &advice->after));
    if (advice->after.blocks) {
        word_advice(report, change, advice);
        report->advice_count++;
    }
    return CUDL_SUCCESS;
}

/* Advises a setting that needs no change to the kernel's code, if it helps. */
static cudl_status try_setting(struct report *report, const cudl_kernel_needs *needs,
                               const char *name, const char *text)
{
    cudl_occupancy then = {.size = sizeof then};
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_calculate(&report->sm, needs, report->block_size, &then));
    if (then.warps <= report->occupancy.warps)
        return CUDL_SUCCESS;
    struct advice *advice = &report->advice[report->advice_count++];
    advice->change = name;
    advice->after = (cudl_occupancy_advice){
        sizeof advice->after, then.percent,       needs->static_shared, needs->dynamic_shared,
        needs->registers,     report->block_size, then.blocks,          then.warps};
    snprintf(advice->text, sizeof advice->text, "%s", text);
    return CUDL_SUCCESS;
}

static cudl_status gather_advice(struct report *report)
{
    CUDLI_RETURN_ON_ERROR(try_change(report, CUDL_CHANGE_REGISTERS, "registers"));
    CUDLI_RETURN_ON_ERROR(try_change(report, CUDL_CHANGE_SHARED_MEMORY, "shared_memory"));
    if (report->advice_count == 0)
        CUDLI_RETURN_ON_ERROR(try_change(report, CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY,
                                         "registers_and_shared_memory"));
    CUDLI_RETURN_ON_ERROR(try_change(report, CUDL_CHANGE_BLOCK_SIZE, "block_size"));

    cudl_kernel_needs needs = report->needs;
    needs.flags |= CUDL_NEEDS_OPTIN;
    CUDLI_RETURN_ON_ERROR(try_setting(report, &needs, "optin",
                                      "Opt in by raising the kernel's dynamic maximum (--optin)"));
    needs = report->needs;
    needs.carveout = -1;
    needs.cache_preference = CUDL_FUNC_CACHE_PREFER_NONE;
    return try_setting(report, &needs, "carveout",
                       "Leave the carve-out and the cache preference unset");
}

static cudl_status count_clusters(const struct request *request, struct report *report)
{
    const cudl_architecture *sm = &report->sm;
    cudl_cluster_occupancy *found = &report->clusters;
    found->size = sizeof *found;
    if (sm->portable_cluster_size)
        CUDLI_RETURN_ON_ERROR(cudl_occupancy_clusters(
            sm, report->occupancy.blocks, report->cluster_size,
            request->group_count ? request->groups : NULL, request->group_count, found));
    if (found->clusters && !found->portable)
        NOTE(report, "A kernel must opt in to clusters of more than %d blocks.",
             sm->portable_cluster_size);
    return CUDL_SUCCESS;
}

static void gather_notes(const struct request *request, struct report *report)
{
    const cudl_architecture *sm = &report->sm;
    const struct log_kernel *kernel = report->kernel;
    if (kernel && kernel->spilled)
        NOTE(report, "The kernel spills %d bytes of registers to local memory.", kernel->spilled);
    if (kernel && kernel->interleaved)
        NOTE(report,
             "Compilers wrote to the log at once, so these figures may be another kernel's.");
    if (kernel && kernel->doubtful_line)
        NOTE(report, "Line %zu of the log may be cut short, so shared memory may be missing.",
             kernel->doubtful_line);
    report->kernel_note_count = report->note_count;
    if (report->occupancy.estimated)
        NOTE(report, "Compute capability %d.%d is unknown to cudl, so this is an estimate.",
             sm->major, sm->minor);
    if (report->needs.partitioned_caching && !report->occupancy.partitioned_caching)
        NOTE(report, "Partitioned caching is not in effect.");
    if (!kernel && request->registers == NOT_GIVEN)
        NOTE(report, "Registers were not counted; give --regs or a build log.");
    if (kernel && kernel->barriers < 0 && request->barriers == NOT_GIVEN &&
        sm->flags & CUDL_ARCHITECTURE_BARRIERS_LIMIT)
        NOTE(report, "The log does not count barriers; give --barriers if there are several.");
}

cudl_status report_make(const struct request *request, const cudl_architecture *sm,
                        const struct log_kernel *kernel, struct report *report)
{
    *report = (struct report){
        .sm = *sm,
        .card = *request->device_name ? request->device_name : sm->card,
        .kernel = kernel,
        .needs = gather_needs(request, sm, kernel),
        .block_size = request->block_size,
        .occupancy.size = sizeof report->occupancy,
        .best.size = sizeof report->best,
        .cluster_size = request->cluster_size,
    };
    const cudl_kernel_needs *needs = &report->needs;
    sm = &report->sm;
    if (request->sm_count)
        report->sm.sm_count = request->sm_count;
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_best_block_size(sm, needs, NULL, &report->best));
    if (report->block_size == 0) {
        /* Where no size fits, one warp shows why. */
        report->recommended = report->best.block_size > 0;
        report->block_size = report->recommended ? report->best.block_size : 32;
    }
    int size = report->block_size;
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_calculate(sm, needs, size, &report->occupancy));
    int blocks = report->occupancy.blocks;
    if (blocks) {
        CUDLI_RETURN_ON_ERROR(
            cudl_occupancy_max_registers(sm, needs, size, blocks, &report->max_registers));
        report->max_dynamic_shared = needs->dynamic_shared;
        size_t most;
        /* This fails where the blocks fit only because their size forced a larger pool. */
        if (cudl_occupancy_max_dynamic_shared(sm, needs, size, blocks, &most) == CUDL_SUCCESS &&
            most > needs->dynamic_shared)
            report->max_dynamic_shared = most;
    }
    gather_notes(request, report);
    if (report->cluster_size)
        CUDLI_RETURN_ON_ERROR(count_clusters(request, report));
    report_word_reason(report);
    if (blocks == 0 || !*report->reason)
        return gather_advice(report);
    /* Blocks would fit, but their cluster does not, so none is active. */
    cudl_occupancy *found = &report->occupancy;
    found->blocks = found->warps = found->threads = 0;
    found->percent = 0;
    found->limiters = 0;
    return CUDL_SUCCESS;
}
