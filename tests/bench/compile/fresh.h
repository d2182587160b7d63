/* Timing something in a new process, which prints its milliseconds as its last line. */
#ifndef BENCH_COMPILE_FRESH_H
#define BENCH_COMPILE_FRESH_H

#include "base/paths.h"
#include "bench.h"
#include "compile/subprocess.h"

#include <cudl/cudl.h>

#include <string.h>

#define SAXPY                                                                    \
    "extern \"C\" __global__ void saxpy(int n, float a, float *x, float *y) {\n" \
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"                         \
    "  if (i < n) y[i] += a * x[i]; }\n"

static const struct {
    const char *title;
    const char *text;
} sources[] = {
    {"a plain kernel", SAXPY},
    {"a kernel with cuda_fp16.h", "#include <cuda_fp16.h>\n" SAXPY},
};

static inline void require(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s\n", cudl_last_error());
        exit(1);
    }
}

static inline int print_time_since(uint64_t start)
{
    printf("%.6f\n", (double)(cudli_clock_ns() - start) / 1e6);
    return 0;
}

/* Gives 0, and shows what it printed, if the command fails. */
static inline double time_fresh(const char *folder, const char *const *command)
{
    char log[CUDLI_PATH_MAX];
    char *text = NULL;
    size_t size = 0;
    int exit_status = 1;
    double time = 0;
    cudli_path_format(log, "%s/log", folder);
    if (cudli_subprocess_run(command, folder, log, &exit_status) == 0 &&
        cudli_file_read(log, 1 << 20, &text, &size) == 0 && size > 0) {
        text[size - 1] = '\0';
        const char *last = strrchr(text, '\n');
        time = exit_status == 0 ? strtod(last ? last : text, NULL) : 0;
    }
    if (time <= 0)
        fprintf(stderr, "%s failed: %s\n", command[0], text ? text : "");
    free(text);
    return time;
}

#endif
