/* The words that the terminal, JSON and the plot share. */
#include "report.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static CUDLI_PRINTF(2) void append(struct phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

struct phrase phrase_bytes(uint64_t bytes)
{
    struct phrase phrase = {""};
    if (bytes && bytes % 1024 == 0)
        append(&phrase, "%llu KiB", (unsigned long long)bytes / 1024);
    else
        append(&phrase, "%llu byte%s", (unsigned long long)bytes, bytes == 1 ? "" : "s");
    return phrase;
}

struct phrase phrase_percent(double percent)
{
    struct phrase phrase = {""};
    append(&phrase, "%.*f%%", percent != (int)percent, percent);
    return phrase;
}

struct phrase phrase_count(int count, const char *noun)
{
    struct phrase phrase = {""};
    append(&phrase, "%d %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}

struct phrase phrase_capability(const cudl_architecture *sm)
{
    struct phrase phrase = {""};
    append(&phrase, "%d.%d", sm->major, sm->minor);
    return phrase;
}

struct phrase phrase_device(const struct report *report)
{
    const cudl_architecture *sm = &report->sm;
    struct phrase phrase = {""};
    if (report->card)
        append(&phrase, "%s, ", report->card);
    append(&phrase, "compute capability %d.%d (%s)", sm->major, sm->minor,
           report->occupancy.estimated ? "estimated" : sm->name);
    if (sm->sm_count)
        append(&phrase, ", %s", phrase_count(sm->sm_count, "SM").text);
    return phrase;
}

struct phrase phrase_launch(const struct report *report)
{
    const cudl_kernel_needs *needs = &report->needs;
    struct phrase phrase = phrase_count(report->block_size, "thread");
    if (needs->registers)
        append(&phrase, ", %s", phrase_count(needs->registers, "register").text);
    if (needs->static_shared || needs->dynamic_shared)
        append(&phrase, ", %s of shared memory",
               phrase_bytes((uint64_t)needs->static_shared + needs->dynamic_shared).text);
    if (needs->barriers)
        append(&phrase, ", %s", phrase_count(needs->barriers, "barrier").text);
    if (needs->flags & CUDL_NEEDS_CARVEOUT && needs->carveout >= 0)
        append(&phrase, ", carve-out %d%%", needs->carveout);
    if (needs->flags & (CUDL_NEEDS_OPTIN | CUDL_NEEDS_OVERSIZED))
        append(&phrase, ", opted in");
    return phrase;
}

const char *bound_name(int bound)
{
    static const char *const names[BOUND_COUNT] = {"warp slots",  "registers", "shared memory",
                                                   "block slots", "barriers",  "virtual resources"};
    return names[bound];
}

struct phrase phrase_limiters(const struct report *report)
{
    struct phrase phrase = {""};
    for (int i = 0; i < BOUND_COUNT; i++) {
        unsigned left = report->occupancy.limiters >> i;
        if (left & 1)
            append(&phrase, "%s%s", !*phrase.text ? "" : left > 1 ? ", " : " and ", bound_name(i));
    }
    return phrase;
}

const char *kernel_name(const struct report *report)
{
    return !report->kernel ? NULL : *report->kernel->name ? report->kernel->name : "(unnamed)";
}

static void append_figures(struct phrase *phrase, const struct report *report)
{
    const cudl_architecture *sm = &report->sm;
    const cudl_kernel_needs *needs = &report->needs;
    struct phrase shared = phrase_bytes((uint64_t)needs->static_shared + needs->dynamic_shared);
    bool oversized = needs->flags & CUDL_NEEDS_OVERSIZED && sm->shared_per_block_oversized;
    int most_shared = oversized ? sm->shared_per_block_oversized : sm->shared_per_block_optin;
    switch (report->occupancy.obstacle) {
    case CUDL_OBSTACLE_BLOCK_SIZE:
        append(phrase, " (%d; the limit is %d)", report->block_size, sm->threads_per_block);
        break;
    case CUDL_OBSTACLE_REGISTERS_PER_THREAD:
        append(phrase, " (%d; the limit is %d)", needs->registers, sm->registers_per_thread);
        break;
    case CUDL_OBSTACLE_REGISTERS_PER_BLOCK:
        append(phrase, " (%d threads of %d, once rounded up; the limit is %d)", report->block_size,
               needs->registers, sm->registers_per_block);
        break;
    case CUDL_OBSTACLE_NO_OPTIN:
        most_shared = sm->shared_per_block;
        __attribute__((fallthrough));
    case CUDL_OBSTACLE_SHARED_MEMORY:
        append(phrase, " (%s; the limit is %s)", shared.text,
               phrase_bytes((uint64_t)most_shared).text);
        break;
    case CUDL_OBSTACLE_BARRIERS:
        append(phrase, " (%d; an SM has %d)", needs->barriers, sm->barriers_per_sm);
        break;
    default:
        break;
    }
}

void report_word_reason(struct report *report)
{
    struct phrase phrase = {""};
    if (report->occupancy.blocks == 0) {
        append(&phrase, "%s", cudl_occupancy_obstacle_description(report->occupancy.obstacle));
        append_figures(&phrase, report);
    } else if (report->cluster_size && !report->sm.portable_cluster_size) {
        append(&phrase, "clusters need compute capability 9.0");
    } else if (report->cluster_size && !report->clusters.clusters) {
        append(&phrase, "no group of SMs can hold a cluster of %d blocks", report->cluster_size);
    }
    snprintf(report->reason, sizeof report->reason, "%.*s", SENTENCE_SIZE - 1, phrase.text);
}
