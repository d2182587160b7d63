/* Loading and binding everything, in new processes, beside a bare dlopen() of the same driver. */
#include "bench.h"

#include <cudl/loader.h>

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HAVE_FFNVCODEC
#include <ffnvcodec/dynlink_loader.h>
#endif

enum {
    BARE,
    CUDL,
    FFNVCODEC,
    WAYS,
    SAMPLES = 201
};

static bool load(int way)
{
#ifdef HAVE_FFNVCODEC
    static CudaFunctions *functions;
    if (way == FFNVCODEC)
        return cuda_load_functions(&functions, NULL) == 0;
#endif
    return way == CUDL ? cudl_driver_available() : way == BARE && dlopen("libcuda.so.1", RTLD_LAZY);
}

/* Microseconds, or 0 if it did not load. */
static double time_in_new_process(const char *program, int way)
{
    int ends[2];
    double time = 0;
    if (pipe(ends) != 0)
        return 0;
    if (fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, (char[]){(char)('0' + way), '\0'}, (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    bool told = read(ends[0], &time, sizeof time) == sizeof time;
    close(ends[0]);
    wait(NULL);
    return told ? time : 0;
}

int main(int argc, char **argv)
{
    static double samples[WAYS][SAMPLES];
    if (argc == 2) {
        uint64_t start = cudli_clock_ns();
        bool loaded = load(argv[1][0] - '0');
        double time = (double)(cudli_clock_ns() - start) / 1000;
        return !loaded || fwrite(&time, sizeof time, 1, stdout) != 1;
    }
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) != CUDL_SUCCESS || driver.simulated ||
        time_in_new_process(argv[0], BARE) == 0) {
        puts("skipped: needs a real driver file on the system loader's path");
        return 77;
    }
    for (int sample = 0; sample < SAMPLES; sample++)
        for (int way = 0; way < WAYS; way++)
            samples[way][sample] = time_in_new_process(argv[0], way);
    bench_report("loading and binding everything", "us", bench_median(samples[CUDL], SAMPLES),
                 "dlopen", bench_median(samples[BARE], SAMPLES), 1.15);
    if (bench_median(samples[FFNVCODEC], SAMPLES) > 0)
        bench_report("loading and binding everything", "us", bench_median(samples[CUDL], SAMPLES),
                     "ffnvcodec", bench_median(samples[FFNVCODEC], SAMPLES), 1.15);
    else
        puts("loading beside ffnvcodec: skipped, since its headers were absent at the build");
    return 0;
}
