/*
 * Finds kernels in what `ptxas -v`, `nvlink -v` and `cuobjdump -res-usage` print, amid any other
 * build output. A line of those tools is either understood or listed among the log's remarks.
 */
#ifndef CLI_OCCUPANCY_BUILD_LOG_H
#define CLI_OCCUPANCY_BUILD_LOG_H

#include <stdbool.h>
#include <stddef.h>

enum log_tool {
    LOG_PTXAS,
    LOG_NVLINK,
    LOG_CUOBJDUMP,
};

enum log_state {
    LOG_NAMED,     /* the log has named the function, and its figures are yet to come */
    LOG_DESCRIBED, /* ptxas has also started the function's properties */
    LOG_COMPLETE,
    LOG_DROPPED, /* not a kernel, or its figures are unreadable */
};

struct log_kernel {
    char *name;      /* empty where the log has figures only */
    char target[16]; /* such as "sm_90a"; empty where the log does not say */
    enum log_tool tool;
    enum log_state state;
    size_t line; /* where the kernel is first mentioned */
    int registers;
    int shared;       /* as printed: see log_static_shared() */
    int barriers;     /* -1 where the log does not say */
    int spilled;      /* bytes stored */
    bool interleaved; /* another compiler's lines lay among its own, so figures may be swapped */

    /* Not 0 if the figures on this line may have lost their end, and the shared memory with it. */
    size_t doubtful_line;
};

struct log_remark {
    size_t line;
    const char *text;
};

enum {
    LOG_MOST_REMARKS = 20
};

struct build_log {
    struct log_kernel *kernels; /* all complete; by name, then in the log's order; no repeats */
    size_t count;
    struct log_remark remarks[LOG_MOST_REMARKS];
    size_t remark_count; /* may exceed LOG_MOST_REMARKS; only that many are kept */
    bool is_damaged;     /* some remark is about a kernel's line that could not be read */
};

/*
 * Reads a log whose blanks are single spaces, as cli_clean_tool_output() leaves it. Returns false
 * if memory runs out. Call log_free() in either case.
 */
bool log_read(const char *text, struct build_log *log);
void log_free(struct build_log *log);

/* Sorts the kernels, keeps the complete ones, and merges reports of the same code. */
void log_merge_repeats(struct build_log *log);

/* From compute capability 9.0, a linked kernel's figure includes what the system reserves. */
static inline int log_static_shared(const struct log_kernel *kernel, int major, int reserved)
{
    bool counted = kernel->tool != LOG_PTXAS && major >= 9 && kernel->shared >= reserved;
    return counted ? kernel->shared - reserved : kernel->shared;
}

#endif
