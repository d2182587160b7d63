/* What one native call costs through each loader. It needs a real driver file, but no GPU. */
#include "bench.h"

#include "base/paths.h"
#include "bind.h"

#include <dlfcn.h>

enum {
    LCUDA,
    DROPIN,
    TABLE,
    SHARED,
    FFNVCODEC,
    WAYS,
    SAMPLES = 301,
    CALLS = 200000
};

typedef void loop_fn(long count);

static loop_fn *open_loop(const char *program, const char *way)
{
    char path[CUDLI_PATH_MAX];
    int folder = (int)(cudli_path_name(program) - program);
    void *module = NULL;
    if (cudli_path_format(path, "%.*sloop_%s.so", folder, program, way))
        module = dlopen(path, RTLD_NOW);
    return module ? (loop_fn *)cudli_entry_from_address(dlsym(module, "loop")) : NULL;
}

int main(int argc, char **argv)
{
    static const char *const names[WAYS] = {"lcuda", "dropin", "table", "shared", "ffnvcodec"};
    static double samples[WAYS][SAMPLES];
    cudl_driver_info driver = {.size = sizeof driver};
    if (argc < 1 || cudl_driver_get_info(&driver) != CUDL_SUCCESS || driver.simulated) {
        puts("skipped: needs a real driver file");
        return 77;
    }
    loop_fn *loops[WAYS];
    for (int way = 0; way < WAYS; way++) {
        loops[way] = open_loop(argv[0], names[way]);
        if (!loops[way] && way != FFNVCODEC)
            return fprintf(stderr, "%s\n", dlerror()) > 0;
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int way = 0; way < WAYS && loops[way]; way++) {
            uint64_t start = cudli_clock_ns();
            loops[way](CALLS);
            samples[way][sample] = (double)(cudli_clock_ns() - start) / CALLS;
        }
    }
    double linked = bench_median(samples[LCUDA], SAMPLES);
    bench_report("a call through the drop-in", "ns", bench_median(samples[DROPIN], SAMPLES),
                 "-lcuda", linked, (linked + 1) / linked);
    bench_report("a call through the table", "ns", bench_median(samples[TABLE], SAMPLES), "-lcuda",
                 linked, 1);
    bench_report("a call through the shared libcuda.so.1", "ns",
                 bench_median(samples[SHARED], SAMPLES), "-lcuda", linked, (linked + 1) / linked);
    if (!loops[FFNVCODEC]) {
        puts("a call beside ffnvcodec: skipped, since its headers were absent at the build");
        return 0;
    }
    /* Both call through one pointer, so the goal is "no slower", with a twentieth for noise. */
    bench_report("a call through the table", "ns", bench_median(samples[TABLE], SAMPLES),
                 "ffnvcodec", bench_median(samples[FFNVCODEC], SAMPLES), 1.05);
    return 0;
}
