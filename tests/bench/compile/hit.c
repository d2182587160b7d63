/*
 * The time from source to a launchable kernel on a cache hit, in a new process that has a context,
 * beside CuPy's.
 */
#include "fresh.h"

enum {
    ROUNDS = 5,
    OWN_RUNS_PER_ROUND = 2,
};

static const char cub_source[] =
    "#include <cub/block/block_reduce.cuh>\n"
    "extern \"C\" __global__ void saxpy(float a, float *x, float *y) {\n"
    "  typedef cub::BlockReduce<float, 256> reduce;\n"
    "  __shared__ reduce::TempStorage storage;\n"
    "  float sum = reduce(storage).Sum(x[blockIdx.x * 256 + threadIdx.x]);\n"
    "  if (threadIdx.x == 0) y[blockIdx.x] += a * sum; }\n";

/* A third argument is a kernel that CuPy builds first, so that its own start-up is not timed. */
static const char cupy_script[] = "import os, sys, time\n"
                                  "os.environ['CUPY_CACHE_DIR'] = sys.argv[1]\n"
                                  "import cupy\n"
                                  "cupy.cuda.runtime.free(0)\n"
                                  "for warm_up in sys.argv[3:]:\n"
                                  "    cupy.RawKernel(warm_up, 'saxpy').kernel\n"
                                  "start = time.perf_counter()\n"
                                  "cupy.RawKernel(sys.argv[2], 'saxpy').kernel\n"
                                  "print((time.perf_counter() - start) * 1e3)\n";

static int time_own(const char *cache, const char *source)
{
    cudl_context context;
    cudl_compile_options options = {.size = sizeof options, .cache_folder = cache};
    cudl_compilation *compilation;
    cudl_compilation_info info = {.size = sizeof info};
    cudl_module module;
    cudl_function function;
    require(cudl_context_retain_primary(0, &context));
    require(cudl_context_set_current(context));
    uint64_t start = cudli_clock_ns();
    require(cudl_compile(CUDL_CODE_CUDA, source, 0, &options, &compilation));
    require(cudl_compilation_get_info(compilation, &info));
    require(cudl_module_load(info.image, info.image_bytes, NULL, &module, NULL));
    require(cudl_module_get_function(module, "saxpy", &function));
    return print_time_since(start);
}

/* The host's speed drifts, so the two take turns. The first run of each fills its cache. */
static void compare(const char *folder, const char *self, const char *what, const char *source,
                    const char *peer_warm_up, double goal)
{
    const char *own_command[] = {self, folder, source, NULL};
    const char *peer_command[] = {"/usr/bin/env", "python3", "-c",         cupy_script,
                                  folder,         source,    peer_warm_up, NULL};
    double own_times[ROUNDS * OWN_RUNS_PER_ROUND] = {0};
    double peer_times[ROUNDS] = {0};
    bool own_runs = time_fresh(folder, own_command) > 0;
    bool peer_runs = time_fresh(folder, peer_command) > 0;
    for (size_t i = 0; own_runs && i < CUDLI_COUNT_OF(own_times); i++) {
        own_times[i] = time_fresh(folder, own_command);
        if (peer_runs && i % OWN_RUNS_PER_ROUND == 0)
            peer_times[i / OWN_RUNS_PER_ROUND] = time_fresh(folder, peer_command);
    }
    double own = bench_median(own_times, CUDLI_COUNT_OF(own_times));
    double peer = bench_median(peer_times, ROUNDS);
    if (own > 0 && peer > 0)
        bench_report(what, "ms", own, "CuPy's RawKernel", peer, goal);
    else if (own > 0)
        printf("%s: cudl %.4g ms; skipped, since CuPy did not run\n", what, own);
    else
        printf("%s: cudl failed MISSED\n", what);
}

static void measure(const char *folder, void *self)
{
    compare(folder, self, "a CUB kernel's second start", cub_source, SAXPY, 1.0);
    for (size_t i = 0; i < CUDLI_COUNT_OF(sources); i++) {
        char what[80];
        snprintf(what, sizeof what, "cache hit to launchable, %s", sources[i].title);
        compare(folder, self, what, sources[i].text, NULL, 1.0 / 25);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 3)
        return time_own(argv[1], argv[2]);
    int count = 0;
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) || driver.simulated || cudl_device_count(&count) || !count) {
        puts("skipped: needs a real GPU");
        return 77;
    }
    return cudli_with_temporary_folder(measure, argv[0]) != 0;
}
