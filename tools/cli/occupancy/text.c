/* One report in full, and several as a table. */
#include "report.h"

#include "../command.h"

#include <string.h>

enum {
    BAR_WIDTH = 32,
};

static const char *style_of(const struct report *report)
{
    return cli_style(*report->reason                  ? CLI_BAD
                     : report->occupancy.percent < 50 ? CLI_WARN
                                                      : CLI_GOOD);
}

static void print_heading(const char *text)
{
    printf("\n%s%s%s\n", cli_style(CLI_BOLD), text, cli_style(CLI_PLAIN));
}

static void print_outcome(const struct report *report)
{
    const cudl_occupancy *found = &report->occupancy;
    const cudl_cluster_occupancy *clusters = &report->clusters;
    printf("Occupancy  %s%s%s: %s, %d of %d warps and %s on each SM\n", style_of(report),
           phrase_percent(found->percent).text, cli_style(CLI_PLAIN),
           phrase_count(found->blocks, "block").text, found->warps, report->sm.warps_per_sm,
           phrase_count(found->threads, "thread").text);
    if (*report->reason)
        printf("           %sCannot run: %s%s\n", style_of(report), report->reason,
               cli_style(CLI_PLAIN));
    if (found->blocks == 0)
        return;
    printf("Limiter    %s\n", phrase_limiters(report).text);
    if (report->sm.sm_count)
        printf("Full grid  %s\n", phrase_count(found->blocks * report->sm.sm_count, "block").text);
    if (clusters->clusters)
        printf("Clusters   %d of %s on %d SMs%s\n", clusters->clusters,
               phrase_count(report->cluster_size, "block").text, clusters->sm_count,
               clusters->estimated ? " (an estimate; see --groups)" : "");
    printf("Headroom   up to %s and %s of dynamic shared memory\n",
           phrase_count(report->max_registers, "register").text,
           phrase_bytes(report->max_dynamic_shared).text);
}

static void print_bounds(const struct report *report)
{
    const cudl_occupancy *found = &report->occupancy;
    print_heading("Blocks that each resource allows");
    for (int i = 0; i < BOUND_COUNT; i++) {
        int bound = found->bounds[i];
        bool limits = found->limiters >> i & 1;
        if (bound == CUDL_UNBOUNDED)
            continue;
        printf("  %-14s %3d %s", bound_name(i), bound, limits ? style_of(report) : "");
        for (int cell = 0; cell < bound && cell < BAR_WIDTH; cell++)
            fputs(chart_cell(7), stdout);
        printf("%s%s\n",
               limits              ? " < limit"
               : bound > BAR_WIDTH ? "..."
                                   : "",
               limits ? cli_style(CLI_PLAIN) : "");
    }
}

static void print_advice(const struct report *report)
{
    if (report->advice_count)
        print_heading("Advice");
    for (size_t i = 0; i < report->advice_count; i++)
        printf("  %s: %s\n", report->advice[i].text,
               phrase_percent(report->advice[i].after.percent).text);
}

void print_report(const struct report *report)
{
    if (report->kernel)
        printf("Kernel     %s\n", kernel_name(report));
    printf("GPU        %s\n", phrase_device(report).text);
    printf("Launch     %s\n", phrase_launch(report).text);
    if (report->recommended)
        printf("Block      %d threads is the recommended size\n", report->block_size);
    print_outcome(report);
    for (size_t i = 0; i < report->note_count; i++)
        printf("Note       %s\n", report->notes[i]);
    print_bounds(report);
    print_advice(report);
    print_charts(report);
}

static struct phrase gpu_label(const struct report *report)
{
    struct phrase label;
    const char *name = report->card                  ? report->card
                       : report->occupancy.estimated ? "(estimate)"
                                                     : report->sm.name;
    snprintf(label.text, sizeof label.text, "%d.%d%.1s %.256s", report->sm.major, report->sm.minor,
             (char[]){(char)report->sm.suffix, '\0'}, name);
    return label;
}

static void print_row(const struct report *report, int width)
{
    const cudl_occupancy *found = &report->occupancy;
    printf("  %-*s %5d %4d %7llu %6d %5d %s%9s%s", width, gpu_label(report).text,
           report->block_size, report->needs.registers,
           (unsigned long long)report->needs.static_shared + report->needs.dynamic_shared,
           found->blocks, found->warps, style_of(report), phrase_percent(found->percent).text,
           cli_style(CLI_PLAIN));
    if (report->cluster_size)
        printf(" %7d%s", report->clusters.clusters, report->clusters.estimated ? "*" : " ");
    printf("  %s%s\n", *report->reason ? "cannot run: " : "",
           *report->reason ? report->reason : phrase_limiters(report).text);
    if (report->kernel && report->advice_count)
        printf("      %s: %s\n", report->advice[0].text,
               phrase_percent(report->advice[0].after.percent).text);
    for (size_t i = 0; i < report->kernel_note_count; i++)
        printf("      %s\n", report->notes[i]);
}

/* Notes that many rows share are said once. */
static void print_footnotes(const struct report *reports, size_t count)
{
    const char *said[16];
    size_t said_count = 0;
    bool estimated = false;
    bool recommended = false;
    for (const struct report *report = reports; report < reports + count; report++) {
        estimated |= report->clusters.estimated;
        recommended |= report->recommended;
        for (size_t i = report->kernel_note_count; i < report->note_count && said_count < 16; i++) {
            bool fresh = true;
            for (size_t j = 0; j < said_count; j++)
                fresh &= strcmp(said[j], report->notes[i]) != 0;
            if (fresh)
                said[said_count++] = report->notes[i];
        }
    }
    if (said_count || estimated || recommended)
        putchar('\n');
    if (recommended)
        puts("Each block size is the recommended one; give --block to choose.");
    if (estimated)
        puts("* An estimate, from assumed groups of SMs; see --groups.");
    for (size_t i = 0; i < said_count; i++)
        puts(said[i]);
}

void print_table(const struct report *reports, size_t count)
{
    int width = 0;
    for (size_t i = 0; i < count; i++) {
        int length = (int)strlen(gpu_label(&reports[i]).text);
        width = length > width ? length : width;
    }
    printf("%s  %-*s Block Regs  Shared Blocks Warps Occupancy%s  Limiter%s\n", cli_style(CLI_BOLD),
           width, "GPU", reports->cluster_size ? " Clusters" : "", cli_style(CLI_PLAIN));
    for (size_t i = 0; i < count; i++) {
        const char *name = kernel_name(&reports[i]);
        if (name && (i == 0 || strcmp(name, kernel_name(&reports[i - 1])) != 0))
            print_heading(name);
        print_row(&reports[i], width);
    }
    print_footnotes(reports, count);
}
