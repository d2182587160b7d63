/* Finds kernels in what ptxas -v, nvlink -v and cuobjdump -res-usage print, amid anything else. */
#ifndef CLI_OCCUPANCY_BUILD_LOG_H
#define CLI_OCCUPANCY_BUILD_LOG_H

#include <stdbool.h>
#include <stddef.h>

enum log_tool {
    LOG_PTXAS,
    LOG_NVLINK,
    LOG_CUOBJDUMP,
};

struct log_kernel {
    const char *name;
    const char *target; /* such as "sm_90a"; empty where the log does not say */
    enum log_tool tool;
    size_t line; /* where it is first named */
    int registers;
    int shared;       /* as printed: see log_static_shared() */
    int barriers;     /* -1 where the log does not say */
    int spilled;      /* bytes stored */
    bool interleaved; /* another compiler's lines lay among its own, so figures may be swapped */
};

struct build_log {
    struct log_kernel *kernels; /* by name and then in the log's order, with no repeats */
    size_t count;
    size_t unfinished; /* kernels that are named, but whose figures never came */
    const char *problem;
    size_t problem_line;
};

/* Cuts up `text`, into which the kernels then point. Free `kernels` even after a failure. */
bool log_read(char *text, struct build_log *log);

/* From 9.0 on, a linked kernel's figure counts the bytes that the system reserves. */
static inline int log_static_shared(const struct log_kernel *kernel, int major, int reserved)
{
    bool counted = kernel->tool != LOG_PTXAS && major >= 9 && kernel->shared >= reserved;
    return counted ? kernel->shared - reserved : kernel->shared;
}

#endif
