/* A log may report one kernel many times: from several files, and from compiler and linker. */
#include "build_log.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_BUILDS_COMPARED = 64, /* of one name; keeps the merge linear */
    RESERVED_SHARED = 1024,
};

static int by_name(const void *first, const void *second)
{
    const struct log_kernel *a = first;
    const struct log_kernel *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Whether `later`, of the same name, reports the same code. If so, `kept` takes what it adds. */
static bool absorb(struct log_kernel *kept, const struct log_kernel *later)
{
    bool other_tool = kept->tool != later->tool;
    if (strcasecmp(kept->target, later->target) != 0 && (*later->target || !other_tool))
        return false;
    /* Before the link, ptxas knows neither the callees' registers nor external shared memory. */
    if (kept->tool == LOG_PTXAS && later->tool == LOG_NVLINK) {
        kept->tool = LOG_NVLINK;
        kept->registers = later->registers;
        kept->shared = later->shared;
        kept->barriers = later->barriers < 0 ? kept->barriers : later->barriers;
        return true;
    }
    if (other_tool)
        return kept->registers == later->registers &&
               (kept->shared == later->shared || kept->shared == later->shared - RESERVED_SHARED);
    return *kept->name && kept->registers == later->registers && kept->shared == later->shared &&
           kept->barriers == later->barriers;
}

void log_merge_repeats(struct build_log *log)
{
    struct log_kernel *kernels = log->kernels;
    size_t kept = 0;
    if (log->count)
        qsort(kernels, log->count, sizeof *kernels, by_name);
    for (size_t i = 0; i < log->count; i++) {
        bool drop = kernels[i].state != LOG_COMPLETE;
        for (size_t j = kept; !drop && j-- > 0 && kept - j <= MOST_BUILDS_COMPARED &&
                              strcmp(kernels[j].name, kernels[i].name) == 0;)
            drop = absorb(&kernels[j], &kernels[i]);
        if (drop)
            free(kernels[i].name);
        else
            kernels[kept++] = kernels[i];
    }
    log->count = kept;
}
