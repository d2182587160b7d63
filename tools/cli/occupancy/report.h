/* A report holds the answers for one kernel on one GPU. It is shown as text, JSON or a plot. */
#ifndef CLI_OCCUPANCY_REPORT_H
#define CLI_OCCUPANCY_REPORT_H

#include "build_log.h"
#include "request.h"

enum {
    BOUND_COUNT = CUDL_BOUND_VIRTUAL_RESOURCES + 1,
    MOST_ADVICE = 5,
    MOST_NOTES = 8,
    SENTENCE_SIZE = 256,
};

struct advice {
    const char *change; /* the kind of change, as JSON names it */
    char text[SENTENCE_SIZE];
    cudl_occupancy_advice after;
};

struct report {
    cudl_architecture sm;
    const char *card;                /* or NULL */
    const struct log_kernel *kernel; /* or NULL */
    cudl_kernel_needs needs;
    int block_size;
    bool recommended; /* `block_size` is cudl's choice */
    cudl_occupancy occupancy;
    cudl_block_choice best;
    int cluster_size;
    cudl_cluster_occupancy clusters;

    /* The most that the kernel can use and lose no active block. Unset if the launch cannot run. */
    int max_registers;
    size_t max_dynamic_shared;

    char reason[SENTENCE_SIZE]; /* why the launch cannot run; empty if it can */
    struct advice advice[MOST_ADVICE];
    size_t advice_count;
    char notes[MOST_NOTES][SENTENCE_SIZE];
    size_t note_count;
    size_t kernel_note_count; /* the first notes are about this kernel alone */
};

/* Fills `report`. `kernel` comes from a build log, or is NULL if options describe the kernel. */
cudl_status report_make(const struct request *request, const cudl_architecture *sm,
                        const struct log_kernel *kernel, struct report *report);

/* Words for a report's parts. A phrase is returned by value, so that it can sit in a printf(). */
struct phrase {
    char text[SENTENCE_SIZE + 64];
};

struct phrase phrase_bytes(uint64_t bytes);
struct phrase phrase_percent(double percent);
struct phrase phrase_count(int count, const char *noun);
struct phrase phrase_capability(const cudl_architecture *sm);
struct phrase phrase_device(const struct report *report);
struct phrase phrase_launch(const struct report *report);
struct phrase phrase_limiters(const struct report *report);
const char *bound_name(int bound);
const char *kernel_name(const struct report *report);

/* Sets `report->reason` to why the launch cannot run, or to "" if it can. */
void report_word_reason(struct report *report);

/* Occupancy as one input varies and the rest stay. */
enum axis {
    AXIS_BLOCK_SIZE,
    AXIS_REGISTERS,
    AXIS_SHARED,
    AXIS_COUNT,
};

struct curve {
    const char *title;
    int step;    /* the first value, and the distance between those worth trying */
    int last;    /* the largest value that can run */
    int tick;    /* a round distance between labels */
    int unit;    /* what a label counts in */
    int present; /* the report's own value, or `last` if it is beyond that */
};

struct curve curve_along(const struct report *report, enum axis axis);
double curve_percent(const struct report *report, enum axis axis, int value);

void print_gpu_list(bool json);
void print_report(const struct report *report);
void print_charts(const struct report *report);
void print_table(const struct report *reports, size_t count);
void print_json(const struct report *reports, size_t count);

/* Draws the reports' curves into an SVG file. Returns 0 or an errno. */
int write_plot(const char *path, const struct report *reports, size_t count);

/* The character that fills `eighths` of a cell from the bottom, in the terminal's encoding. */
const char *chart_cell(int eighths);

#endif
